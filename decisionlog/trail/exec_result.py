"""The result cell of a watched row, such as "exit 0 after 0.8 s; 1 failed, 11 passed", and the outcome that follows."""

from functools import lru_cache
from typing import NamedTuple

from decisionlog.readers.commands.model import INTERRUPTED, Invocation, Summary
from decisionlog.regex import Regex
from decisionlog.trail.outcome import Outcome

_RESULT = Regex(r"exit (\d{1,3})(?: \(([^()]*)\))? after (\d+(?:\.\d+)?) s(?:; ([^;]*).*)?")
_COUNT = Regex(r"(\d{1,12}) (failed|passed|package|skipped)")
_TIMEOUT = Regex(r"(?<![\w-])g?timeout(?: +(?:(?:-[sk]|--signal|--kill-after) +|-)\S+)* +(\d+(?:\.\d+)?)([smhd]?)\s")
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

# The statuses that mean only "there was no test to run". pytest and unittest share theirs.
_NO_TESTS = 5
_NO_TESTS_IN_NEXTEST = 4


class ExecResult(NamedTuple):
    """What the cell says: the exit status, and the counts of tests if it has them."""

    status: int
    summary: Summary | None
    seconds: float
    stopped: bool  # by a signal or by the gate's time limit


def read_result(result: str) -> ExecResult | None:
    """None unless the text has the form that `exec` writes."""
    match = _RESULT.fullmatch(result)
    if not match:
        return None
    status, cause, seconds, counts = match.groups("")
    return ExecResult(int(status), _read_counts(counts), float(seconds), cause.startswith(INTERRUPTED))


def outcome_of(
    status: int, summary: Summary | None, command: str, seconds: float = 0, stopped: bool = False
) -> Outcome:
    """A failure in either the status or the summary is a failure. A run that did not finish is no pass."""
    if stopped:
        return "fail" if summary and summary.failed else "unverified"
    if status == 0 and not (summary and summary.failed) and _may_have_timed_out(command, seconds):
        return "unverified"
    if status == 0 and summary and summary.may_be_fixed and _is_one_run(command):
        return "pass"  # a test printed the failure, or the runner itself tried again
    if summary is None:
        return "fail" if status else "pass"
    if status == 0:
        return summary.outcome
    no_tests = _NO_TESTS_IN_NEXTEST if "nextest" in command else _NO_TESTS
    if status == no_tests and summary.outcome == "unverified":
        return "unverified"
    return "fail"


def _may_have_timed_out(command: str, seconds: float) -> bool:
    """Whether it lasted as long as its `timeout` allows, with the status hidden. Many runners leave no other sign."""
    limits = [float(number) * _SECONDS_IN[unit] for number, unit in _TIMEOUT.findall(command)]
    if not any(0 < limit <= seconds for limit in limits):
        return False
    return any(each.status_masked and each.is_check for each in _invocations(command))


def _is_one_run(command: str) -> bool:
    """Whether the exit status is that of a test runner, which ran once."""
    work = [each for each in _invocations(command) if each.purpose not in ("probe", "setup")]
    return len(work) == 1 and bool(work[0].runner) and not work[0].status_masked


def _invocations(command: str) -> tuple[Invocation, ...]:
    from decisionlog.readers.commands.parse import parse_command  # slow to import, and seldom needed here

    return parse_command(command)


@lru_cache(maxsize=1000)
def _read_counts(text: str) -> Summary | None:
    counts = {word: int(number) for number, word in _COUNT.findall(text)}
    packages = counts.get("package", 0)
    numbers = (counts.get("passed", 0) + packages, counts.get("failed", 0), counts.get("skipped", 0))
    summary = Summary("", *numbers, interrupted=text.endswith(INTERRUPTED), packages=packages)
    return summary if summary.text == text else None
