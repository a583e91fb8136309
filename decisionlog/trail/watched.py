"""What a watched row says of the command that it ran."""

import re

from decisionlog.testruns.model import Summary
from decisionlog.trail.exec_result import read_result
from decisionlog.trail.row import Row, is_watched, kept_summary

_COMMIT = re.compile(r"(?:^|; )commit ([0-9a-f]{4,64})$")


def summary_of(row: Row) -> Summary | None:
    """The counts and failing tests in the kept output. If that is missing or altered, the counts in the result."""
    result = read_result(row.result) if is_watched(row) else None
    if result is None:
        return None
    return kept_summary(row) or result.summary


def exit_status(row: Row) -> int | None:
    result = read_result(row.result) if is_watched(row) else None
    return result.status if result else None


def commit_of(row: Row) -> str:
    """The short id of the commit that was checked out. Empty if there was none."""
    match = _COMMIT.search(row.evidence) if is_watched(row) else None
    return match[1] if match else ""
