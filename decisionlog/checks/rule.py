"""A rule: its name, default level, explanation and logic, in one place."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, Subject, fingerprint
from decisionlog.config import Level
from decisionlog.trail.row import Row

Logic = Callable[[CheckContext], Iterable[Finding]]


@dataclass(frozen=True)
class Rule:
    """One kind of finding, and the function that looks for it."""

    name: str
    level: Level
    explanation: str
    find: Logic
    subject: Subject = "rows"

    def on_rows(
        self, rows: Sequence[Row], reason: str, remedy: str, *, level: Level | None = None, key: str = ""
    ) -> Finding:
        """A finding on rows of one trail. `key` tells it from this rule's other findings on the same rows."""
        ids = tuple(row.id for row in rows)
        return Finding(
            rule=self.name,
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
            level=self.level,
            trail=trail,
            lines=tuple(lines),
            rows=(),
            reason=reason,
            remedy=remedy,
            fingerprint=fingerprint(self.name, trail, reason),
            subject=self.subject,
        )


def rule(name: str, level: Level, explanation: str, *, subject: Subject = "rows") -> Callable[[Logic], Rule]:
    """Turn a function into a rule. List the result in `registry.py`."""
    return lambda find: Rule(name, level, explanation, find, subject)
