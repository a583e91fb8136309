"""Rows, printed for a person."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from decisionlog.render import symbols as words
from decisionlog.render.symbols import OUTCOME_STYLES, details, final_outcome_line, sign
from decisionlog.render.terminal.writer import Span, TerminalWriter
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
        trail, shown = trailset.by_name[name], list(group)
        runs = split_runs(trail.rows)
        summary = runs[0].summary if len(runs) == 1 else f"{len(runs)} runs · the last: {runs[-1].summary}"
        part = f" · showing {len(shown):,}" if len(shown) < len(trail.rows) else ""
        yield from writer.lines((name, "bold"), (f"  {summary}{part}", "dim"))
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
    for row in rows:
        yield ""
        yield from card(writer, trailset, row, where(row) if place else f"line {row.line}")
    yield ""


def card(writer: TerminalWriter, trailset: TrailSet, row: Row, place: str) -> Iterator[str]:
    """The whole row."""
    mark, colour = sign(row)
    yield from writer.lines((row.decision, "bold" if row.state == "standing" else "dim"), lead=(f"{mark} ", colour))
    when = f"{row.time:%Y-%m-%d %H:%M}" if row.time and ":" in row.ts else row.ts
    yield from writer.lines((" · ".join(filter(None, (row.phase, when, row.id, place))), "dim"), lead="  ")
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
        facts.append((label, ", ".join(f"{o.id} ({words.place(o, row)})" for o in others[:20])))
    if damage := trailset.by_name[row.trail].damage.get(row.line):
        facts.append(("malformed", (_DAMAGE[damage.kind], "yellow")))
    for label, value in facts:
        if value if isinstance(value, str) else value[0]:
            yield from writer.lines(value, lead=(f"  {label:<9} ", "dim"))


def recalled_lines(writer: TerminalWriter, rows: "Sequence[Recalled]") -> Iterator[str]:
    for row in rows:
        mark, colour = OUTCOME_STYLES[row.outcome]
        yield from writer.lines((row.decision, "bold"), lead=(f"{row.score:6.2f}  ", "cyan"))
        for spans in (
            [row.why],
            [(f"{mark} {final_outcome_line(row)}", colour)],
            [(f"{row.id} · {where(row)}", "dim")],
        ):
            yield from writer.lines(*spans, lead=" " * 8) if spans[0] else ()
