"""The order of rulings and marks, which must not depend on how git merged their lines.

Each is written with a `clock` field: the time in milliseconds, or one more than the highest clock that its writer
could see, whichever is greater. So it follows all that it answers, even within one second or on a slow machine.
"""

from collections.abc import Iterable
from datetime import datetime

from decisionlog.regex import Regex
from decisionlog.trail.row import Row, field

_CLOCK = Regex(r"[0-9]{12,18}")


class RowOrder:
    """The rows of several files, or of several copies of one, each once and oldest first.

    A row with no clock, from an earlier version or written by hand, follows every row above it in its file.
    A row that is repeated keeps its first place, so copying it undoes nothing.
    """

    def __init__(self, files: Iterable[Iterable[Row]]) -> None:
        self._places: dict[str, tuple[int, int, str]] = {}
        self._last = 0
        found = [row for rows in files for row in self._place(rows)]
        self.rows = sorted(found, key=lambda row: self._places[row.id])

    def _place(self, rows: Iterable[Row]) -> list[Row]:
        """Give each of a file's rows its place, and return those that had none."""
        new = []
        highest = 0
        for row in rows:
            if row.id not in self._places:
                self._places[row.id] = self._place_of(row, highest)
                new.append(row)
            highest = max(highest, self._places[row.id][0])
        self._last = max(self._last, highest)
        return new

    def _place_of(self, row: Row, highest_above: int) -> tuple[int, int, str]:
        clock = field(row, "clock")
        if _CLOCK.fullmatch(clock):
            return int(clock), 0, row.id
        return max(_milliseconds(row.time), highest_above), len(self._places) + 1, row.id

    def next_clock(self, time: datetime | None) -> str:
        """The clock for a row that is written at this time. Each call gives a higher one."""
        self._last = max(_milliseconds(time), self._last + 1)
        return f"{self._last:012}"


def _milliseconds(time: datetime | None) -> int:
    return int(time.timestamp() * 1000) if time else 0
