"""Which commit `HEAD` stood for when a row cited a range such as `abc1234..HEAD`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from decisionlog.git.log import Commit
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact


def written_by(row: Row) -> datetime | None:
    """The latest moment that the row's timestamp can stand for. None if it has no time."""
    time = row.time
    if time is None:
        return None
    if not is_exact(row.ts):
        slack = timedelta(days=1)
    elif time.second == 0:
        slack = timedelta(seconds=59)  # the writer may have left out the seconds
    else:
        slack = timedelta(0)
    try:
        return time + slack
    except OverflowError:
        return None


def head_at(moment: datetime | None, start: str, later: Sequence[Commit]) -> str:
    """The newest commit that existed at this moment, out of `start` and the commits after it.

    `later` lists parents before children. Author dates are compared, because a rebase keeps them.
    """
    # Work merged in from another branch was not HEAD. If a rebase replaced `start`, nothing descends from it.
    candidates = _descendants(start, later) or later
    too_new: set[str] = set()
    heads: dict[str, datetime] = {}
    for commit in candidates:
        if (moment and commit.authored > moment) or too_new.intersection(commit.parents):
            too_new.add(commit.sha)
            continue
        for parent in commit.parents:
            heads.pop(parent, None)
        heads[commit.sha] = commit.authored
    return max(heads, key=heads.__getitem__, default=start)


def _descendants(start: str, later: Sequence[Commit]) -> list[Commit]:
    reached = {start}
    for commit in later:
        if reached.intersection(commit.parents):
            reached.add(commit.sha)
    return [commit for commit in later if commit.sha in reached]
