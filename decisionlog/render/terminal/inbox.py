"""The runs that await a person."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.render.first_screen import waiting_lines
from decisionlog.render.symbols import VERDICT_STYLES, verdict_title
from decisionlog.render.terminal.findings import screen_line
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.review.waiting import Waiting
from decisionlog.trail.paths import slug

if TYPE_CHECKING:
    from decisionlog.actions.inbox import WaitingRun


def inbox_lines(writer: TerminalWriter, runs: Sequence["WaitingRun"]) -> Iterator[str]:
    digits = len(str(len(runs)))
    indent = " " * (digits + 4)
    for number, run in enumerate(runs, 1):
        symbol, colour = VERDICT_STYLES[run.verdict.state]
        verdict = (f"{symbol} {verdict_title(run.verdict)}  ", f"bold {colour}")
        place = f" on {run.branch} in {run.root}" if run.branch else f" in {run.root}"
        yield from writer.lines(verdict, (slug(run.trail), "bold"), place, lead=f"{number:>{digits}}  ")
        if run.goal_line:
            yield from screen_line(writer, run.goal_line, indent[2:])
        yield from writer.lines(run.verdict.reasons[0], lead=indent)
        if (proof := run.verdict.proof).sentence not in ("", run.verdict.reasons[0]):
            yield from writer.lines(proof.brief, lead=indent)
        for line in waiting_lines([each for each in run.waiting if each.kind == "proposal"]):
            yield from screen_line(writer, line, indent)
        yield from writer.lines((run.summary, "dim"), lead=indent)
        if run.sign_off:
            yield from writer.lines((run.sign_off, "dim"), lead=indent)


def proposal_lines(writer: TerminalWriter, proposals: Mapping[Path, Sequence[Waiting]]) -> Iterator[str]:
    for root, waiting in proposals.items():
        yield from writer.lines(("Left by finished runs", "bold"), f" in {root}")
        for line in waiting_lines(waiting):
            yield from screen_line(writer, line)
