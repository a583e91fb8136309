"""The findings on a conversation's own work that its agent can still answer, in words for that agent."""

import re
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decisionlog.checks.context import CheckContext
from decisionlog.checks.engine import check
from decisionlog.checks.finding import Finding
from decisionlog.checks.registry import RULES
from decisionlog.checks.timeline import Timeline
from decisionlog.trail.cells import clean
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import field
from decisionlog.trail.times import now
from decisionlog.trailset.load import load_trailset
from decisionlog.trailset.runs import split_runs
from decisionlog.transcripts.effects import effects_of
from decisionlog.transcripts.model import Command, Edit

# A rule that is not here is one that only a person can clear, or that is not about the agent's work.
_ANSWERABLE = (
    "resurfaced",
    "refuted",
    "failed",
    "unlogged-failure",
    "never-ran",
    "guard-broken",
    "tests-weakened",
    "gate-changed",
    "base-tests-fail",
    "placeholder",
    "unchanged",
    "untested",
    "unfinished",
    "evidence-missing",
    "unsupported",
    "unlogged-commits",
)
# Each is cleared by undoing the change. Once a row explains the change, it is for a reviewer to judge.
_LOOSENINGS = ("tests-weakened", "gate-changed", "guard-broken")
# These are about the code as it stands, so they pass to whoever carries the run on.
_INHERITED = ("failed", "untested")
_EDITED_SINCE = re.compile(r"(.+) changed after the last test run in the transcript, ")


class Answerable(NamedTuple):
    """One finding, with what to do about it."""

    fingerprint: str
    text: str


def answerable_findings(root: ProjectPaths, transcript: Path, last_message: str = "") -> list[Answerable]:
    """Worst first. Empty for a conversation that logged no row. The transcript may not hold `last_message` yet."""
    with closing(CheckContext(root, load_trailset(root), now(), transcripts=[str(transcript)])) as context:
        timeline = context.shared(Timeline)
        if not timeline.own_rows:
            return []
        [session] = timeline.transcripts
        is_behind = bool(last_message) and not session.final_message
        if is_behind:
            session.final_message = last_message
        findings = check(context, steps=[RULES[name] for name in _ANSWERABLE]).open
        if is_behind:
            # The run that the message speaks of may be among the records that are still to come.
            findings = [each for each in findings if (each.rule, each.subject) != ("never-ran", "transcript")]
        work = _OwnWork(context)
        return [_for_the_agent(each) for each in findings if each.needs_attention and work.includes(each)]


class _OwnWork:
    """Tells a conversation's work from earlier runs, other agents' rows and the user's own edits."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._timeline = context.shared(Timeline)
        self._rows = {(row.trail, row.id) for row in self._timeline.own_rows}

    def includes(self, finding: Finding) -> bool:
        if finding.subject == "transcript":
            return True
        if finding.rule in _LOOSENINGS:
            return not finding.rows and finding.path in self._edited_paths
        rows = self._rows_of_its_runs if finding.rule in _INHERITED else self._rows
        return any((finding.trail, id) in rows for id in finding.rows)

    @cached_property
    def _rows_of_its_runs(self) -> set[tuple[str, str]]:
        """Without the rows that are stamped as another agent's."""
        own = self._timeline.own_rows
        agents = {field(row, "agent") for row in own}
        runs = [run for trail in self._context.trails for run in split_runs(trail.rows) if own.intersection(run.rows)]
        return {(row.trail, row.id) for run in runs for row in run.rows if field(row, "agent") in agents}

    @cached_property
    def _edited_paths(self) -> set[str | None]:
        paths: set[str | None] = set()
        for step in self._timeline.steps:
            if isinstance(step.event, Edit):
                paths.add(step.relative(step.event.path))
            elif isinstance(step.event, Command):
                effects = effects_of(step.event)
                paths.update(map(step.relative, (*effects.paths, *effects.deleted)))
        return paths


def _for_the_agent(finding: Finding) -> Answerable:
    reason = finding.reason
    if finding.subject == "transcript":
        reason = reason.replace("The agent's final message", "Your final message")
        if edited := _EDITED_SINCE.match(reason):
            reason = f"You edited {edited[1]} after the last test run, {reason[edited.end() :]}"
    advice = RULES[finding.rule].advice_on(finding)
    return Answerable(finding.fingerprint, clean(f"{reason} {advice}"))
