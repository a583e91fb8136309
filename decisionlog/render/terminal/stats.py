"""Statistics as bars in a terminal."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from rich.cells import set_cell_size

from decisionlog.printable import clean
from decisionlog.render.symbols import OUTCOME_STYLES
from decisionlog.render.terminal.writer import Span, TerminalWriter
from decisionlog.text import plural
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.times import span

_FILL: dict[Outcome, str] = {"pass": "█", "fail": "▓", "reverted": "▒", "open": "░", "unverified": "░", "unknown": "·"}
_LEGEND = "  █ pass ▓ fail ▒ reverted ░ open · unknown"
_WIDTH = 20
_MOST_GROUPS = 12


def bars(writer: TerminalWriter, stats: dict[str, Any]) -> Iterator[str]:
    yield from writer.lines((plural(stats["decisions"], "decision"), "bold"), _LEGEND)
    yield from _outcomes(writer, "all", stats, stats["decisions"])
    for name in ("week", "phase", "tag", "agent"):
        yield from _groups(writer, name, stats[f"by_{name}"])
    yield from _follow_through(writer, stats)
    if stats["actions_by_owner"]:
        yield from _heading(writer, "Action items completed")
    for owner, actions in stats["actions_by_owner"].items():
        yield from _share(writer, owner, actions["share"], f"{actions['completed']} of {actions['assigned']}")
    if stats["calibration"]:
        yield from _heading(writer, "Confidence against how things turned out")
    for band, group in stats["calibration"].items():
        caption = f"went well; {group['stated']:.0%} stated ({plural(group['decisions'], 'decision')})"
        yield from _share(writer, band, group["turned_out_well"], caption)


def _groups(writer: TerminalWriter, name: str, groups: dict[str, Any]) -> Iterator[str]:
    """A bar for each of the latest weeks, or for each of the largest groups of any other kind."""
    if not groups:
        return
    if name == "week":
        labels = list(groups)[-_MOST_GROUPS:]
    else:
        labels = sorted(groups, key=lambda label: -groups[label]["decisions"])[:_MOST_GROUPS]
    title = f"By {name}"
    if cut := len(groups) - len(labels):
        title += f" ({cut:,} more in --json)"
    yield from _heading(writer, title)
    largest = max(groups[label]["decisions"] for label in labels)
    for label in labels:
        yield from _outcomes(writer, label, groups[label], largest)


def _follow_through(writer: TerminalWriter, stats: dict[str, Any]) -> Iterator[str]:
    yield from _heading(writer, "Follow-through")
    yield from _share(writer, "reversed", stats["reversal_rate"], "of decisions were reverted or replaced")
    evidence = stats["evidence"]
    yield from _share(writer, "evidence", evidence["share_resolving"], f"resolves; {evidence['missing']:,} missing")
    waits = stats["time_to_resolve"]
    if waits["resolved"]:
        median = span(timedelta(seconds=waits["median_seconds"]))
        slow = span(timedelta(seconds=waits["p90_seconds"]))
        text = f"median {median}, 90% within {slow} ({waits['resolved']:,} resolved)"
        yield from writer.lines(text, lead=_label("time to resolve"))


def _heading(writer: TerminalWriter, title: str) -> Iterator[str]:
    yield ""
    yield from writer.lines((title, "bold"))


def _label(text: str) -> str:
    return f"  {set_cell_size(clean(text), 15)} "


def _outcomes(writer: TerminalWriter, label: str, group: dict[str, Any], most: int) -> Iterator[str]:
    """One bar, split by outcome. A group of `most` decisions fills the width."""
    parts: list[Span] = []
    counted = drawn = 0
    for outcome, fill in _FILL.items():
        counted += group["outcomes"][outcome]
        edge = math.ceil(counted * _WIDTH / max(most, 1))
        parts.append((fill * (edge - drawn), OUTCOME_STYLES[outcome][1]))
        drawn = edge
    tallies = [f"{n:,} {name}" for key in ("outcomes", "ratings") for name, n in group[key].items() if n]
    yield from writer.lines(*parts, " " * (_WIDTH - drawn + 1), (", ".join(tallies), "dim"), lead=_label(label))


def _share(writer: TerminalWriter, label: str, share: float | None, caption: str) -> Iterator[str]:
    if share is not None:
        bar = ("█" * round(share * _WIDTH)).ljust(_WIDTH, "·")
        yield from writer.lines((bar, "cyan"), f" {share:.0%} ", (caption, "dim"), lead=_label(label))
