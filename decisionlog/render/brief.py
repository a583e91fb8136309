"""A brief and its asks in words, for every front end."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.printable import clean
from decisionlog.readers.brief import Brief
from decisionlog.redaction import redacted_line

if TYPE_CHECKING:
    from decisionlog.run.asks import AskState, JudgedBrief
    from decisionlog.trail.row import Row

_STYLES: "dict[AskState, tuple[str, str]]" = {
    "met": ("✓", "green"),
    "shown": ("✓", "green"),
    "claimed": ("?", "yellow"),
    "unchecked": ("?", "yellow"),
    "missing": ("✗", "yellow"),
    "failed": ("✗", "red"),
}


class AskLine(NamedTuple):
    """One ask as it is shown. Its texts are masked, and on one line."""

    symbol: str
    colour: str
    label: str  # such as "2. claimed"
    text: str
    evidence: str
    row: "Row"  # where to look


class AskList(NamedTuple):
    """One brief as it is shown."""

    goal: str  # empty if an ask says the same
    origin: str
    lines: Sequence[AskLine]


def ask_lists(briefs: "Sequence[JudgedBrief]") -> Iterator[AskList]:
    for brief in briefs:
        lines = []
        for ask in brief.asks:
            symbol, colour = _STYLES[ask.state]
            text = redacted_line(ask.text, 200)
            evidence = redacted_line(ask.evidence, 400)
            lines.append(
                AskLine(symbol, colour, f"{ask.number}. {ask.state}", text, evidence, [brief.row, *ask.rows][-1])
            )
        goal = redacted_line(brief.goal, 200)
        yield AskList("" if any(line.text == goal for line in lines) else goal, brief.origin, lines)


def brief_lines(brief: Brief) -> list[str]:
    """What was understood. Nothing is cut short, since a check is about to be run."""
    lines = [f"Goal: {brief.goal}"]
    for number, ask in enumerate(brief.asks, 1):
        lines.append(f"{number}. {ask.text}")
        for index, line in enumerate(ask.check.splitlines()):
            lines.append(f"   {'      ' if index else 'Check:'} {line}")
    if brief.only:
        lines.append(f"Only: {', '.join(brief.only)}")
    return list(map(clean, lines))
