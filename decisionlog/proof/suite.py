"""The gate's tests in a scratch copy, whichever runner they use."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

# "broken" means that the code did not import, compile or load, which proves nothing.
Ending = Literal["passed", "failed", "broken", "out of time"]


class TestResult(NamedTuple):
    """How one test ended."""

    id: str  # as the runner names it, so that a person can run it again
    path: str  # its file, from the root; empty if the runner does not say
    name: str  # its own name in that file, without its class, group or parameters
    outcome: Literal["pass", "fail", "skip"]
    seconds: float = 0


class SuiteRun(NamedTuple):
    """One run of some or all of the tests."""

    ending: Ending
    results: Sequence[TestResult] = ()
    detail: str = ""  # for "broken", a line that says why

    @property
    def failing(self) -> list[TestResult]:
        return [result for result in self.results if result.outcome == "fail"]


class Suite(ABC):
    """One test command of the gate. Between calls, the caller rewrites files in the copy."""

    names_tests = True  # False for a runner that is not known, whose one result stands for the whole command

    @abstractmethod
    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        """Run every test on the untouched copy. `changed` has the lines that `reaching` will be asked about."""

    @abstractmethod
    def run(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun:
        """Run at least these tests of the survey, in this order if the runner can, and stop at the first failure.

        The ending is "failed" only if one of these failed, and "passed" only if all of them passed.
        """

    def reaching(self, path: str, lines: Collection[int]) -> Collection[str] | None:
        """The ids of all the tests that could be affected by these lines. None if that is not known."""
        return None

    def lines_run(self, path: str) -> Collection[int] | None:
        """Which of a changed file's lines the survey ran, a statement's later lines too. None if that is not known."""
        return None

    def foreign_code(self) -> str:
        """After the survey, a clause that names a changed file which the user's own gate loads from elsewhere."""
        return ""

    def close(self) -> None:  # noqa: B027
        """End any process that is kept between runs."""
