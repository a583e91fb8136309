"""A trail's runs, and how each one ended."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from decisionlog.text import plural
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, is_proposal
from decisionlog.trail.times import span

_ENDINGS: dict[Outcome, str] = {
    "pass": "ended on a pass",
    "fail": "ended on a failure",
    "open": "ended unfinished",
    "unverified": "ended unverified",
    "reverted": "ended on a reversal",
    "unknown": "ended with no verdict",
}


class Run(NamedTuple):
    """The rows of one stretch of work, with their earliest and latest times."""

    rows: Sequence[Row]
    start: datetime | None
    end: datetime | None

    @property
    def last(self) -> Row:
        """The row that the run ended on."""
        return next(filter(_is_own_work, reversed(self.rows)), self.rows[-1])

    @property
    def ending(self) -> str:
        if is_proposal(self.last):
            return "ended on a proposal"
        ending = _ENDINGS[self.last.outcome]
        if self.last.state != "standing":
            ending += f", since {self.last.state}"
        return ending

    @property
    def summary(self) -> str:
        parts = [plural(len(self.rows), "row")]
        if self.start and self.end and self.end > self.start:
            parts.append(span(self.end - self.start))
        return " · ".join([*parts, self.ending])


def split_runs(rows: Sequence[Row]) -> list[Run]:
    """Phase `start` opens a new run, unless it only closes an earlier row or follows another start."""
    stretches: list[list[Row]] = []
    starting = False
    for row in rows:
        was_starting = starting
        starting = row.phase.lower() == "start" and "resolves" not in row.fields
        if not stretches or (starting and not was_starting):
            stretches.append([])
        stretches[-1].append(row)
    return [_run(stretch) for stretch in stretches]


def _is_own_work(row: Row) -> bool:
    """A proposal waits on a person, a rating is a person's, and the base's tests are not the run's."""
    return not (is_proposal(row) or "rating" in row.fields or "tests-from" in row.fields)


def _run(rows: list[Row]) -> Run:
    times = [time for row in rows if (time := row.time)]
    return Run(rows, min(times, default=None), max(times, default=None))
