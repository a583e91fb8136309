"""Statistics as bars in a terminal."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from rich.cells import set_cell_size

from decisionlog.render.symbols import OUTCOME_STYLES
from decisionlog.render.terminal.writer import Span, TerminalWriter
from decisionlog.text import plural
from decisionlog.trail.cells import clean
from decisionlog.trail.times import span

_FILL = {"pass": "█", "fail": "▓", "reverted": "▒", "open": "░", "unverified": "░", "unknown": "·"}
_WIDTH, _MOST_GROUPS = 20, 12


def bars(writer: TerminalWriter, stats: dict[str, Any]) -> Iterator[str]:
    waits, evidence = stats["time_to_resolve"], stats["evidence"]
    yield from writer.lines(
        (plural(stats["decisions"], "decision"), "bold"), "  █ pass ▓ fail ▒ reverted ░ open · unknown"
    )
    yield from _outcomes(writer, "all", stats, stats["decisions"])
    for name in ("week", "phase", "tag", "agent"):
        groups = list(stats[f"by_{name}"].items())
        groups = (
            groups[-_MOST_GROUPS:]
            if name == "week"
            else sorted(groups, key=lambda g: -g[1]["decisions"])[:_MOST_GROUPS]
        )
        cut = len(stats[f"by_{name}"]) - len(groups)
        yield from _heading(writer, f"By {name}" + (f" ({cut:,} more in --json)" if cut else ""), groups)
        for label, group in groups:
            yield from _outcomes(writer, label, group, max(other["decisions"] for _, other in groups))
    yield from _heading(writer, "Follow-through", stats)
    yield from _share(writer, "reversed", stats["reversal_rate"], "of decisions were reverted or replaced")
    yield from _share(writer, "evidence", evidence["share_resolving"], f"resolves; {evidence['missing']:,} missing")
    if waits["resolved"]:
        median, slow = (span(timedelta(seconds=waits[key])) for key in ("median_seconds", "p90_seconds"))
        yield from writer.lines(
            f"median {median}, 90% within {slow} ({waits['resolved']:,} resolved)", lead=_label("time to resolve")
        )
    yield from _heading(writer, "Action items completed", stats["actions_by_owner"])
    for owner, done in stats["actions_by_owner"].items():
        yield from _share(writer, owner, done["share"], f"{done['completed']} of {done['assigned']}")
    yield from _heading(writer, "Confidence against how things turned out", stats["calibration"])
    for band, group in stats["calibration"].items():
        said = f"went well; {group['stated']:.0%} stated ({plural(group['decisions'], 'decision')})"
        yield from _share(writer, band, group["turned_out_well"], said)


def _heading(writer: TerminalWriter, title: str, contents: object) -> Iterator[str]:
    yield from ("", *writer.lines((title, "bold"))) if contents else ()


def _label(text: str) -> str:
    return f"  {set_cell_size(clean(text), 15)} "


def _outcomes(writer: TerminalWriter, label: str, group: dict[str, Any], most: int) -> Iterator[str]:
    parts: list[Span] = []
    done = drawn = 0
    for outcome, fill in _FILL.items():
        done += group["outcomes"][outcome]
        edge = -(-done * _WIDTH // max(most, 1))
        parts.append((fill * (edge - drawn), OUTCOME_STYLES[outcome][1]))
        drawn = edge
    tallies = [f"{n:,} {name}" for key in ("outcomes", "ratings") for name, n in group[key].items() if n]
    yield from writer.lines(*parts, " " * (_WIDTH - drawn + 1), (", ".join(tallies), "dim"), lead=_label(label))


def _share(writer: TerminalWriter, label: str, share: float | None, said: str) -> Iterator[str]:
    if share is not None:
        bar = ("█" * round(share * _WIDTH)).ljust(_WIDTH, "·")
        yield from writer.lines((bar, "cyan"), f" {share:.0%} ", (said, "dim"), lead=_label(label))
