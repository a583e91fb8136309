"""Rows, printed for a person."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from decisionlog.render.symbols import OUTCOME_STYLES, details, final_outcome_line, location, run_summary, sign
from decisionlog.render.terminal.writer import Span, TerminalWriter, text_and_style
from decisionlog.text import plural
from decisionlog.trail.row import Row, where
from decisionlog.trailset.filters import values
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.runs import split_runs

if TYPE_CHECKING:
    from decisionlog.search.recall import Recalled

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
        runs = split_runs(trail.rows)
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
    """A card for each row. With `place`, each card also names its trail."""
    for row in rows:
        yield ""
        yield from card(writer, trailset, row, where(row) if place else f"line {row.line}")
    yield ""


def card(writer: TerminalWriter, trailset: TrailSet, row: Row, source: str) -> Iterator[str]:
    """The whole row."""
    symbol, colour = sign(row)
    yield from writer.lines((row.decision, "bold" if row.state == "standing" else "dim"), lead=(f"{symbol} ", colour))
    when = f"{row.time:%Y-%m-%d %H:%M}" if row.time and ":" in row.ts else row.ts
    yield from writer.lines((" · ".join(filter(None, (row.phase, when, row.id, source))), "dim"), lead="  ")
    facts: list[tuple[str, Span]] = [
        ("why", row.why),
        ("evidence", row.evidence),
        ("result", (row.result, colour)),
    ]
    facts += details(row)
    for label, others in (
        ("replaces", trailset.earlier(row)),
        ("maybe replaces", trailset.earlier(row, maybe=True)),
        (f"{row.state} by", trailset.later(row)),
    ):
        facts.append((label, ", ".join(f"{other.id} ({location(other, row)})" for other in others[:20])))
    if damage := trailset.by_name[row.trail].damage.get(row.line):
        facts.append(("malformed", (_DAMAGE[damage.kind], "yellow")))
    for label, value in facts:
        text, _ = text_and_style(value)
        if text:
            yield from writer.lines(value, lead=(f"  {label:<9} ", "dim"))


def recalled_lines(writer: TerminalWriter, rows: "Sequence[Recalled]") -> Iterator[str]:
    for row in rows:
        symbol, colour = OUTCOME_STYLES[row.outcome]
        yield from writer.lines((row.decision, "bold"), lead=(f"{row.score:6.2f}  ", "cyan"))
        indent = " " * 8
        if row.why:
            yield from writer.lines(row.why, lead=indent)
        yield from writer.lines((f"{symbol} {final_outcome_line(row)}", colour), lead=indent)
        yield from writer.lines((f"{row.id} · {where(row)}", "dim"), lead=indent)
