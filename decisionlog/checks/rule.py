"""A rule: its name, default level, wording and logic, in one place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from decisionlog.changes.hunks import hunks_at
from decisionlog.changes.model import Observation
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, Subject, fingerprint
from decisionlog.checks.masking import masked
from decisionlog.checks.run_changes import RunChanges
from decisionlog.checks.timeline import Timeline
from decisionlog.config import Level
from decisionlog.trail.row import Row

_MOST_HUNKS = 5

Logic = Callable[[CheckContext], Iterable[Finding]]


@dataclass(frozen=True)
class Rule:
    """One kind of finding, and the function that looks for it."""

    name: str
    level: Level
    explanation: str
    find: Logic
    title: str
    advice: str = ""  # for the agent; empty where only a person can act. It may hold {row} and {superseding}
    subject: Subject = "rows"

    def advice_on(self, finding: Finding) -> str:
        """What the agent can do about the finding."""
        row = finding.rows[-1] if finding.rows else ""
        superseding = f", with `--supersedes {row}`" if row else ""
        return self.advice.format(row=row, superseding=superseding)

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
        self, changes: RunChanges, path: str, reason: str, remedy: str, *, key: str, seen: Sequence[Observation] = ()
    ) -> Finding:
        """A finding on a changed file, with the hunks of what was `seen` and the row that explains it.

        Its fingerprint depends only on the path and `key`, so a mark outlives later rows and a rebase.
        """
        row = changes.explaining_row(path)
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
        )


def rule(
    name: str, level: Level, explanation: str, *, title: str, advice: str = "", subject: Subject = "rows"
) -> Callable[[Logic], Rule]:
    """Turn a function into a rule. List the result in `registry.py`."""
    return lambda find: Rule(name, level, explanation, find, title, advice, subject)
