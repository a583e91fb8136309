"""The filters that every listing shares."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from decisionlog.trail.row import Row, field_items


class Filters(NamedTuple):
    """Values of one filter are alternatives; different filters must all hold."""

    phase: Sequence[str] = ()
    outcome: Sequence[str] = ()
    state: Sequence[str] = ()
    tag: Sequence[str] = ()
    owner: Sequence[str] = ()
    agent: Sequence[str] = ()
    run: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    last: int | None = None

    def admits(self, row: Row) -> bool:
        for name in ("phase", "outcome", "state", "tag", "owner", "agent", "run"):
            wanted = getattr(self, name)
            if wanted and not {w.casefold() for w in wanted} & {v.casefold() for v in values(row, name)}:
                return False
        if not (self.since or self.until):
            return True
        time = row.time
        return time is not None and (self.since or time) <= time <= (self.until or time)

    def apply(self, rows: Iterable[Row]) -> list[Row]:
        kept = [row for row in rows if self.admits(row)] if any(self) else list(rows)
        return kept if self.last is None else kept[max(len(kept) - self.last, 0) :]


def values(row: Row, name: str) -> list[str]:
    """What a row has under a filter's name. A column of that name serves as well as a field."""
    if name in ("phase", "outcome", "state"):
        return [getattr(row, name)]
    name = "tags" if name == "tag" else name
    columns = [value for key, value in row.extra.items() if key.lower() == name and value]
    return field_items(row, name) or columns
