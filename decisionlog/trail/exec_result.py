"""The result cell of a watched row, such as "exit 0 after 0.8 s; 1 failed, 11 passed", and the outcome that follows."""

import re
from functools import lru_cache
from typing import NamedTuple

from decisionlog.testruns.model import Summary
from decisionlog.trail.outcome import Outcome

_RESULT = re.compile(r"exit (\d{1,3})(?: \([^()]*\))? after [\d.]+ s(?:; ([^;]*).*)?")
_COUNT = re.compile(r"(\d{1,12}) (failed|passed|skipped)")

# The statuses that mean only "there was no test to run". pytest and unittest share theirs.
_NO_TESTS = 5
_NO_TESTS_IN_NEXTEST = 4


class ExecResult(NamedTuple):
    """What the cell says: the exit status, and the counts of tests if it has them."""

    status: int
    summary: Summary | None


def read_result(result: str) -> ExecResult | None:
    """None unless the text has the form that `exec` writes."""
    match = _RESULT.fullmatch(result)
    if not match:
        return None
    return ExecResult(int(match[1]), _read_counts(match[2] or ""))


def outcome_of(status: int, summary: Summary | None, command: str) -> Outcome:
    """A failure in either the status or the summary is a failure."""
    if summary is None:
        return "fail" if status else "pass"
    if status == 0:
        return summary.outcome
    no_tests = _NO_TESTS_IN_NEXTEST if "nextest" in command else _NO_TESTS
    if status == no_tests and summary.outcome == "unverified":
        return "unverified"
    return "fail"


@lru_cache(maxsize=1000)
def _read_counts(text: str) -> Summary | None:
    counts = {word: int(number) for number, word in _COUNT.findall(text)}
    summary = Summary("", counts.get("passed", 0), counts.get("failed", 0), counts.get("skipped", 0))
    return summary if summary.text == text else None
