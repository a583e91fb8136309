"""The findings on a conversation's own work that its agent can still answer, in words for that agent."""

from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decisionlog.printable import clean
from decisionlog.readers.transcripts.effects import effects_of
from decisionlog.readers.transcripts.model import Command, Edit
from decisionlog.review.engine import check
from decisionlog.review.finding import Finding
from decisionlog.review.registry import RULES
from decisionlog.review.rules.proof import RUN_VERIFY
from decisionlog.run.project import Project
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import now
from decisionlog.trail.trees import Tree, load_tree


class Answerable(NamedTuple):
    """One finding, with what to do about it."""

    fingerprint: str
    text: str


def answerable_findings(root: ProjectPaths, transcript: Path, last_message: str = "") -> list[Answerable]:
    """Worst first. Empty for a conversation that logged no row. The transcript may not hold `last_message` yet."""
    with closing(Project(load_tree(Tree(root)), now(), transcripts=[str(transcript)])) as project:
        timeline = project.timeline
        if not timeline.own_rows:
            return []
        [session] = timeline.transcripts
        is_behind = bool(last_message) and not session.final_message
        if is_behind:
            session.final_message = last_message
        project.set_aside = frozenset(run for run in project.runs.checked if timeline.own_rows.isdisjoint(run.rows))
        findings = check(project, steps=[rule for rule in RULES.values() if rule.answered_by != "person"]).open
        if is_behind:
            # The run that the message speaks of may be among the records that are still to come.
            findings = [each for each in findings if (each.rule, each.subject) != ("never-ran", "transcript")]
        work = _OwnWork(project)
        if not project.gate.commands:
            findings = [each for each in findings if each.advice != RUN_VERIFY]  # it would refuse to run
        return [for_the_agent(each) for each in findings if each.awaits_answer and work.includes(each)]


class _OwnWork:
    """Tells a conversation's work from earlier runs, other agents' rows and the user's own edits."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._timeline = project.timeline
        self._rows = {(row.trail, row.id) for row in self._timeline.own_rows}
        self._agents = {field(row, "agent") for row in self._timeline.own_rows}

    def includes(self, finding: Finding) -> bool:
        if finding.subject == "transcript":
            return True
        if finding.withholds and finding.path in self._edited_paths:
            return True
        answered_by = RULES[finding.rule].answered_by
        if answered_by == "editor":
            return not finding.rows and finding.path in self._edited_paths
        rows = self._rows_of_its_runs if answered_by == "run" else self._rows
        return any((finding.trail, id) in rows for id in finding.rows)

    @cached_property
    def _rows_of_its_runs(self) -> set[tuple[str, str]]:
        """With their briefs, and without the rows of other agents that share the trail."""
        own = self._timeline.own_rows
        runs = [run for run in self._project.runs.checked if own.intersection(run.rows)]
        rows = [row for run in runs for row in run.rows if row is run.brief_row or self._may_have_logged(row)]
        return self._rows | {(row.trail, row.id) for row in rows}

    def _may_have_logged(self, row: Row) -> bool:
        """A script that the agent ran may log rows, whose words are then in none of its calls."""
        agent = field(row, "agent")
        return agent in self._agents and (bool(agent) or self._timeline.was_running_a_command(row))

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


def for_the_agent(finding: Finding) -> Answerable:
    reason = finding.to_agent or finding.reason
    advice = RULES[finding.rule].advice_on(finding)
    # The agent is sent to `verify` once, however its changes grow.
    key = fingerprint(RUN_VERIFY, finding.trail) if advice == RUN_VERIFY else finding.fingerprint
    return Answerable(key, clean(f"{reason} {advice}"))
