"""What the rows of `exec` and `verify` say of the commands that they ran."""

from typing import Literal, NamedTuple

from decisionlog.readers.commands.model import Summary
from decisionlog.regex import Regex
from decisionlog.trail.exec_result import read_result
from decisionlog.trail.fields import Fields, collect
from decisionlog.trail.row import Row, field, is_watched, kept_summary

_COMMIT = Regex(r"(?:^|; )commit ([0-9a-f]{4,64})$")

BaseTestsState = Literal["pass", "fail", "not-checked"]

PROOF_OF = "proof-of"  # the field in which a proof's row names the gate's, whose content it was made on
ROUND = "run-round"  # the field in which each row of `declog run` gives its round
CHECK_OF = "check-of"  # the field in which the row of a brief's check names the brief's row and the ask
PASS_ON_BASE = "pass-on-base"  # the field that lists the rows of checks that pass on the base too
RAN_THE_GATE = "ran the gate: "  # how the decision of each command's row starts

_STATES: dict[str, BaseTestsState] = {"pass": "pass", "fail": "fail"}
# Worded so that no version of declog reads the row as a pass or a failure of the run itself.
_RESULTS: dict[BaseTestsState, str] = {
    "pass": "the base's tests hold",
    "fail": "the base's tests do not hold",
    "not-checked": "the base's tests gave no answer",
}
_SEPARATOR = " | "  # names of tests hold commas
_MOST_NAMES = 50
_LONGEST_NAME = 200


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


class BaseTests(NamedTuple):
    """How the tests of one commit fared against later code."""

    commit: str
    state: BaseTestsState
    detail: str  # a clause: the commands and their counts, or why there is no answer
    failing: tuple[str, ...] = ()

    @property
    def result(self) -> str:
        return _RESULTS[self.state]

    @property
    def fields(self) -> Fields:
        names = _SEPARATOR.join(name[:_LONGEST_NAME] for name in self.failing[:_MOST_NAMES])
        facts = {"tests-from": self.commit, "base-tests": self.state, "detail": self.detail, "failing": names}
        return collect(facts.items())


def base_tests_of(row: Row) -> BaseTests | None:
    if "tests-from" not in row.fields:
        return None
    state = _STATES.get(field(row, "base-tests"), "not-checked")
    failing = tuple(filter(None, field(row, "failing").split(_SEPARATOR)))
    return BaseTests(field(row, "tests-from"), state, field(row, "detail"), failing)


def is_from_a_copy(row: Row) -> bool:
    """Whether the row tells of what `verify` ran in a scratch copy, which is no part of the run's own work."""
    return "tests-from" in row.fields or PROOF_OF in row.fields or PASS_ON_BASE in row.fields


def is_from_verify(row: Row) -> bool:
    is_gate_or_check = row.decision.startswith(RAN_THE_GATE) or CHECK_OF in row.fields
    return is_from_a_copy(row) or (is_watched(row) and is_gate_or_check)


def is_from_run(row: Row) -> bool:
    """Whether `declog run` wrote the row. It says what happened, and cannot say why a file changed."""
    return ROUND in row.fields
