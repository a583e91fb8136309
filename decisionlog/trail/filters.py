"""The filters that every listing shares."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from decisionlog.trail.row import Row, field, field_items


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
            if wanted and not any_wanted(wanted, _matchable(row, name)):
                return False
        if not (self.since or self.until):
            return True
        time = row.time
        return time is not None and (self.since or time) <= time <= (self.until or time)

    def apply(self, rows: Iterable[Row]) -> list[Row]:
        kept = [row for row in rows if self.admits(row)] if any(self) else list(rows)
        if self.last is None:
            return kept
        return kept[max(len(kept) - self.last, 0) :]


def any_wanted(wanted: Sequence[str], found: Iterable[str]) -> bool:
    """Whether a filter lets one of these values through, ignoring case. An empty filter lets anything through."""
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, found))


def _matchable(row: Row, name: str) -> list[str]:
    # "Smith, J" may be one name or a list of two, so the whole field matches as well as each part.
    if name in ("owner", "agent", "run") and name in row.fields:
        return [field(row, name), *values(row, name)]
    return values(row, name)


def values(row: Row, name: str) -> list[str]:
    """What a row has under a filter's name. A column of that name serves as well as a field."""
    if name in ("phase", "outcome", "state"):
        return [getattr(row, name)]
    if name == "tag":
        name = "tags"
    columns = [value for key, value in row.extra.items() if key.lower() == name and value]
    return field_items(row, name) or columns
