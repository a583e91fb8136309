"""A rule: its name, default level, wording and logic, in one place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypedDict, Unpack

from decisionlog.config import Level
from decisionlog.readers.diff import Observation, hunks_at, masked
from decisionlog.review.finding import Finding, Subject
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Executions
from decisionlog.run.project import Project
from decisionlog.run.timeline import Timeline
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row

_MOST_HUNKS = 5

Logic = Callable[[Project], Iterable[Finding]]
DiffLogic = Callable[[Diff, Executions], Iterable[Finding]]  # with the commands that were watched on it

# Whose findings the stop hook hands to an agent: those on its own rows; also those of the run that it carries on;
# or those on files that it edited, until a row explains the edit. A person clears the rest.
Answerer = Literal["person", "writer", "run", "editor"]


class Options(TypedDict, total=False):
    """What a rule may declare besides its name, level and wording. `Rule` says what each means."""

    advice: str
    subject: Subject
    answered_by: Answerer
    is_worth_reading: bool
    outlives_run: bool
    withholds: bool


@dataclass(frozen=True)
class Rule:
    """One kind of finding, and the function that looks for it."""

    name: str
    level: Level
    explanation: str
    findings: Logic
    title: str
    advice: str = ""  # for the agent; empty where only a person can act. It may hold {row} and {superseding}
    subject: Subject = "rows"
    answered_by: Answerer = "person"
    is_worth_reading: bool = False  # it is listed under "Worth reading", not among the problems
    outlives_run: bool = False  # it is about the record, and stays in the headline once its run is finished
    withholds: bool = False  # even as a note, it keeps the verdict from `confirmed`

    def advice_on(self, finding: Finding) -> str:
        """What the agent can do about the finding."""
        row = finding.rows[-1] if finding.rows else ""
        superseding = f", with `--supersedes {row}`" if row else ""
        return (finding.advice or self.advice).format(row=row, superseding=superseding)

    def on_rows(
        self, rows: Sequence[Row], reason: str, remedy: str, *, level: Level | None = None, key: str = ""
    ) -> Finding:
        """A finding on rows of one trail. `key` tells it from this rule's other findings on the same rows."""
        ids = tuple(row.id for row in rows)
        return Finding(
            rule=self.name,
            title=self.title,
            level=level or self.level,
            trail=rows[0].trail,
            lines=tuple(row.line for row in rows),
            rows=ids,
            reason=reason,
            remedy=remedy,
            fingerprint=fingerprint(self.name, key, *ids),
            subject=self.subject,
        )

    def on_file(self, trail: str, reason: str, remedy: str, lines: Iterable[int] = ()) -> Finding:
        """A finding on a trail's file as a whole."""
        return Finding(
            rule=self.name,
            title=self.title,
            level=self.level,
            trail=trail,
            lines=tuple(lines),
            rows=(),
            reason=reason,
            remedy=remedy,
            fingerprint=fingerprint(self.name, trail, reason),
            subject=self.subject,
        )

    def on_transcript(self, timeline: Timeline, reason: str, remedy: str, *, key: str) -> Finding:
        """A finding on something in the transcript that no row speaks of."""
        began = str(min((each.start for each in timeline.transcripts if each.start), default=""))
        finding = self.on_file(timeline.trail, reason, remedy)
        return replace(finding, fingerprint=fingerprint(self.name, began, key), subject="transcript")

    def on_change(
        self, changes: Diff, path: str, reason: str, remedy: str, *, key: str, seen: Sequence[Observation] = ()
    ) -> Finding:
        """A finding on a changed file, with the hunks of what was `seen` and the row that is closest to it.

        Its fingerprint depends only on the path and `key`, so a mark outlives later rows and a rebase.
        """
        row = changes.closest_row(path)
        hunks = []
        if seen and path in changes.files and path not in changes.untracked:
            hunks = hunks_at(masked(changes.files[path]), seen[:_MOST_HUNKS])
        return Finding(
            rule=self.name,
            title=self.title,
            level=self.level,
            trail=row.trail if row else changes.trail,
            lines=(row.line,) if row else (),
            rows=(row.id,) if row else (),
            reason=reason,
            remedy=remedy,
            fingerprint=fingerprint(self.name, path, key),
            subject=self.subject,
            path=path,
            hunks=tuple(hunks),
            is_explained=row is not None and changes.explains(row, path),
        )


def rule(
    name: str, level: Level, explanation: str, *, title: str, **options: Unpack[Options]
) -> Callable[[Logic], Rule]:
    """Turn a function that judges the project into a rule. List the result in `registry.py`."""
    return lambda find: Rule(name, level, explanation, find, title, **options)


def diff_rule(
    name: str, level: Level, explanation: str, *, title: str, **options: Unpack[Options]
) -> Callable[[DiffLogic], Rule]:
    """As `rule`, for a function that judges one diff."""

    def on_each_diff(find: DiffLogic) -> Logic:
        return lambda project: (each for diff in project.diffs for each in find(diff, project.executions))

    return lambda find: Rule(name, level, explanation, on_each_diff(find), title, **options)
