"""One scratch copy with the gate's tests in it, which says whether a test notices an edit."""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from decisionlog.proof.isolation import can_confine
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import Suite, SuiteRun, TestResult
from decisionlog.proof.suites import suites_of
from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.code.new_tests import NewTest
from decisionlog.readers.languages import language_of
from decisionlog.run.proof import CitedTest

# Each file's new text. None stands for a file that is absent.
Edit = Mapping[str, str | None]

_MOST_FLAKY = 3  # tests that one trial may set aside


class Unusable(Exception):
    """Nothing can be tried in this copy. The message is a clause that says why."""


class OutOfTime(Exception):
    """The time for all trials is used up."""


class Notice(NamedTuple):
    """What the tests made of an edit."""

    answer: Literal["noticed", "unnoticed", "broken", "unclear"]
    test: str = ""  # the one that noticed
    detail: str = ""


class Bench:
    """For one thread at a time."""

    def __init__(self, copy: ScratchCopy, new_tests: Sequence[NewTest], deadline: float) -> None:
        self._copy = copy
        self._new_tests = new_tests
        self._deadline = deadline
        self._surveys: dict[Suite, SuiteRun] = {}
        self._passing: dict[Suite, list[TestResult]] = {}
        self._seconds: dict[Suite, float] = {}
        self._steady: set[TestResult] = set()  # seen to pass alone on the untouched copy

    def survey(self, commands: Sequence[str], changed: Mapping[str, Collection[int]]) -> None:
        """Tests that need the network, or write elsewhere, fail when confined. They are then run as the gate is."""
        self._copy.is_confined = can_confine()
        self._survey(commands, changed)
        if self._copy.is_confined and any(survey.ending != "passed" for survey in self._surveys.values()):
            self.close()
            self._copy.is_confined = False
            self._survey(commands, changed)
        if not self._surveys:
            raise Unusable("the gate runs no tests")
        if not any(self._passing.values()):
            detail = next((f" ({survey.detail})" for survey in self._surveys.values() if survey.detail), "")
            raise Unusable(f"no test passes in a scratch copy{detail}")

    def _survey(self, commands: Sequence[str], changed: Mapping[str, Collection[int]]) -> None:
        for suite in suites_of(self._copy, commands):
            self._surveys[suite] = SuiteRun("broken")  # so that it is closed, whatever happens next
            started = time.monotonic()
            survey = suite.survey(changed, self._time_left())
            self._seconds[suite] = time.monotonic() - started
            if survey.ending == "out of time":
                raise OutOfTime
            self._surveys[suite] = survey
            self._passing[suite] = [test for test in survey.results if test.outcome == "pass"]

    def close(self) -> None:
        for suite in self._surveys:
            suite.close()
        self._surveys = {}
        self._passing = {}

    @property
    def is_confined(self) -> bool:
        return self._copy.is_confined

    @property
    def why_unconfined(self) -> str:
        """A clause, if trials can reach the network and write anywhere."""
        if self.is_confined:
            return ""
        return "the tests fail under bubblewrap" if can_confine() else "bubblewrap is missing, or does not work here"

    @property
    def names_tests(self) -> bool:
        return all(suite.names_tests for suite in self._surveys)

    @property
    def gap(self) -> str:
        """A clause, if some of the gate's tests cannot be used here, so that an unnoticed edit shows nothing."""
        failing = [test.id for survey in self._surveys.values() for test in survey.failing]
        if failing:
            return f"{failing[0]} fails in an untouched scratch copy"
        broken = [survey for survey in self._surveys.values() if survey.ending != "passed"]
        return f"some tests do not run in a scratch copy ({broken[0].detail})" if broken else ""

    def foreign_code(self) -> str:
        return next(filter(None, (suite.foreign_code() for suite in self._surveys)), "")

    def passing(self, new_test: NewTest) -> list[TestResult]:
        """What the survey saw of a test that the diff added."""
        return [test for tests in self._passing.values() for test in tests if _is_same(test, new_test)]

    def has_passes_in(self, path: str) -> bool:
        return any(test.path == path for tests in self._passing.values() for test in tests)

    def lines_not_run(self, change: CodeChange) -> list[int]:
        """Those of its changed lines that no test runs. Empty if that is not known."""
        run = [suite.lines_run(change.path) for suite in self._surveys]
        if None in run:
            return []
        return [line for line in change.changed_lines if not any(line in lines for lines in run if lines)]

    def attempt(self, edit: Edit, changes: Collection[CodeChange], *, is_quick: bool = False) -> Notice:
        """Run the tests that could reach these changes. A quick attempt waits less, and confirms nothing."""
        answers = []
        for suite in self._surveys:
            notice = self._attempt_in(suite, edit, self._in_order(suite, changes), is_quick)
            if notice.answer == "noticed":
                return notice
            answers.append(notice)
        return next((notice for notice in answers if notice.answer != "unnoticed"), Notice("unnoticed"))

    def attempt_with(self, edit: Edit, tests: Collection[TestResult]) -> Notice:
        """Run only these tests."""
        notices = (
            self._attempt_in(suite, edit, [[test for test in passing if test in tests]], is_quick=False)
            for suite, passing in self._passing.items()
        )
        return next((notice for notice in notices if notice.answer != "unnoticed"), Notice("unnoticed"))

    def citable_tests(self) -> dict[CitedTest, list[TestResult]]:
        """Each passing test, with its cases."""
        tests = [test for suite, passing in self._passing.items() if suite.names_tests for test in passing]
        new = self._new(tests)
        found: dict[CitedTest, list[TestResult]] = {}
        for test in tests:
            path = new[test].path if test in new else test.path
            found.setdefault(CitedTest(test.id.partition("[")[0], path, test.name, test in new), []).append(test)
        return found

    def reaching(self, change: CodeChange) -> set[TestResult]:
        return {test for suite in self._surveys for stage in self._in_order(suite, [change]) for test in stage}

    def older_tests(self) -> set[TestResult]:
        tests = [test for tests in self._passing.values() for test in tests]
        return set(tests) - self._new(tests).keys()

    def _attempt_in(self, suite: Suite, edit: Edit, stages: Sequence[list[TestResult]], is_quick: bool) -> Notice:
        set_aside: set[TestResult] = set()
        unclear = None
        for stage in stages:
            while tests := [test for test in stage if test not in set_aside]:
                with self._edited(edit):
                    run = self._run(suite, tests, is_quick)
                    failing = {test.id for test in run.failing}
                    failed = next((test for test in tests if test.id in failing), None)
                    fails_again = is_quick or (failed is not None and self._fails(suite, failed))
                if run.ending == "passed":
                    break
                if run.ending == "out of time" and is_quick:
                    return Notice("noticed", failed.id if failed else "")
                if failed is None:
                    answer: Literal["broken", "unclear"] = "broken" if run.ending == "broken" else "unclear"
                    unclear = Notice(answer, detail=run.detail or "the tests did not finish")
                    break
                if is_quick or (fails_again and self._is_steady(suite, failed)):
                    return Notice("noticed", failed.id)
                set_aside.add(failed)
                unclear = Notice("unclear", detail=f"{failed.id} is flaky")
                if len(set_aside) >= _MOST_FLAKY:
                    return unclear
        return unclear or Notice("unnoticed")

    def _fails(self, suite: Suite, test: TestResult) -> bool:
        return any(each.id == test.id for each in self._run(suite, [test]).failing)

    def _is_steady(self, suite: Suite, test: TestResult) -> bool:
        if test not in self._steady and self._run(suite, [test]).ending == "passed":
            self._steady.add(test)
        return test in self._steady

    def _run(self, suite: Suite, tests: Sequence[TestResult], is_quick: bool = False) -> SuiteRun:
        # A planted fault can loop, so each run has a limit of its own.
        limit = self._seconds[suite] * 1.5 + 1 if is_quick else self._seconds[suite] * 3 + 5
        run = suite.run(tests, min(limit, self._time_left()))
        if run.ending == "out of time":
            self._time_left()
        return run

    def _time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return left

    def _in_order(self, suite: Suite, changes: Collection[CodeChange]) -> list[list[TestResult]]:
        """The run's new tests first, then the others that could reach the changes."""
        tests = self._passing[suite]
        reach = [None if each.kind == "deleted" else suite.reaching(each.path, span_of(each)) for each in changes]
        if None not in reach:
            ids = {id for each in reach for id in each or ()}
            tests = [test for test in tests if test.id in ids]
        new = self._new(tests)
        names = {change.name.rpartition(".")[2] for change in changes}
        first = sorted(new, key=lambda test: names.isdisjoint(new[test].calls))
        rest = sorted((test for test in tests if test not in new), key=lambda test: test.seconds)
        return [first, rest]

    def _new(self, tests: Sequence[TestResult]) -> dict[TestResult, NewTest]:
        by_name: dict[str, list[NewTest]] = {}
        for new_test in self._new_tests:
            by_name.setdefault(new_test.name, []).append(new_test)
        return {test: new for test in tests for new in by_name.get(test.name, ()) if _is_same(test, new)}

    @contextmanager
    def _edited(self, edit: Edit) -> Iterator[None]:
        files = {path: self._copy.path / path for path in edit}
        before = {path: file.read_bytes() if file.is_file() else None for path, file in files.items()}
        try:
            for path, text in edit.items():
                self._copy.write(path, None if text is None else _with_lost_lines(path, text, before[path]).encode())
            yield
        finally:
            for path, data in before.items():
                self._copy.write(path, data)


def _with_lost_lines(path: str, text: str, before: bytes | None) -> str:
    """What an edit takes out stays as comments, so a test that only searches the file's text notices nothing."""
    language = language_of(path)
    if language is None or before is None:
        return text
    sign = "//" if re.match(language.comments, "// text") else "#"
    kept = set(text.splitlines())
    lost = [line for line in before.decode(errors="replace").splitlines() if line not in kept]
    return text + "".join(f"\n{sign} {line}" for line in lost) + "\n"


def span_of(change: CodeChange) -> range:
    return range(change.lines[0], change.lines[1] + 1)


def _is_same(test: TestResult, new_test: NewTest) -> bool:
    return test.name == new_test.name and test.path in ("", new_test.path)
