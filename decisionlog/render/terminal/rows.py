"""Rows, printed for a person."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from decisionlog.render.symbols import OUTCOME_STYLES, details, final_outcome_line, location, run_summary, sign
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.text import plural
from decisionlog.trail.filters import values
from decisionlog.trail.row import Row, where
from decisionlog.trail.times import is_standard
from decisionlog.trail.trailset import TrailSet

if TYPE_CHECKING:
    from decisionlog.ledger.recall import Recalled

_DAMAGE = {
    "short": "too few cells",
    "long": "too many cells",
    "literal-tabs": "\\t typed for tabs",
    "encoding": "not UTF-8",
}


def by_trail(writer: TerminalWriter, trailset: TrailSet, rows: Sequence[Row]) -> Iterator[str]:
    for name, group in groupby(rows, key=lambda row: row.trail):
        trail = trailset.by_name[name]
        shown = list(group)
        runs = trailset.runs_of(trail)
        summary = run_summary(runs[-1])
        if len(runs) > 1:
            summary = f"{len(runs)} runs · the last: {summary}"
        if len(shown) < len(trail.rows):
            summary += f" · showing {len(shown):,}"
        yield from writer.lines((name, "bold"), (f"  {summary}", "dim"))
        for damage in trail.damage.values():
            if damage.kind == "conflict":
                yield from writer.lines((f"malformed: merge conflict marker on line {damage.line}", "yellow"))
        yield from listed(writer, trailset, shown, place=False)


def by_group(writer: TerminalWriter, trailset: TrailSet, rows: Sequence[Row], name: str) -> Iterator[str]:
    for title, group in grouped(rows, name).items():
        yield from writer.lines((title or f"(no {name})", "bold"), (f"  {plural(len(group), 'row')}", "dim"))
        yield from listed(writer, trailset, group, place=True)


def grouped(rows: Sequence[Row], name: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        for value in values(row, name) or [""]:
            groups.setdefault(value, []).append(row)
    return groups


def listed(writer: TerminalWriter, trailset: TrailSet, rows: Iterable[Row], *, place: bool) -> Iterator[str]:
    """A card for each row, as one text after a blank line. With `place`, each card also names its trail."""
    for row in rows:
        yield "\n" + "\n".join(card(writer, trailset, row, where(row) if place else f"line {row.line}"))
    yield ""


def card(writer: TerminalWriter, trailset: TrailSet, row: Row, source: str) -> list[str]:
    """The whole row."""
    symbol, colour = sign(row)
    lines = [
        *writer.line(f"{symbol} ", colour, row.decision, "bold" if row.state == "standing" else "dim"),
        *writer.line("  ", "", " · ".join(filter(None, (row.phase, _when(row), row.id, source))), "dim"),
    ]
    facts = [("why", row.why, ""), ("evidence", row.evidence, ""), ("result", row.result, colour)]
    if row.fields or row.extra:
        facts += [(label, text, "") for label, text in details(row)]
    if row.supersedes or row.superseded_by or row.maybe_supersedes:
        facts += [(label, text, "") for label, text in _links(trailset, row)]
    if damage := trailset.by_name[row.trail].damage.get(row.line):
        facts.append(("malformed", _DAMAGE[damage.kind], "yellow"))
    for label, text, style in facts:
        if text:
            lines += writer.line(f"  {label.ljust(9)} ", "dim", text, style)
    return lines


def _when(row: Row) -> str:
    if not (row.time and ":" in row.ts):
        return row.ts
    if is_standard(row.ts):  # cutting is quicker than formatting
        return f"{row.ts[:10]} {row.ts[11:16]}"
    return f"{row.time:%Y-%m-%d %H:%M}"


def _links(trailset: TrailSet, row: Row) -> Iterator[tuple[str, str]]:
    for label, others in (
        ("replaces", trailset.earlier(row)),
        ("maybe replaces", trailset.earlier(row, maybe=True)),
        (f"{row.state} by", trailset.later(row)),
    ):
        yield label, ", ".join(f"{other.id} ({location(other, row)})" for other in others[:20])


def recalled_lines(writer: TerminalWriter, rows: "Sequence[Recalled]") -> Iterator[str]:
    for row in rows:
        symbol, colour = OUTCOME_STYLES[row.outcome]
        yield from writer.lines((row.decision, "bold"), lead=(f"{row.score:6.2f}  ", "cyan"))
        indent = " " * 8
        if row.why:
            yield from writer.lines(row.why, lead=indent)
        yield from writer.lines((f"{symbol} {final_outcome_line(row)}", colour), lead=indent)
        yield from writer.lines((f"{row.id} · {where(row)}", "dim"), lead=indent)
