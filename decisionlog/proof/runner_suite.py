"""Suites that start their runner anew for each run: what the known runners share, and the one for any other."""

import re
import shlex
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from decisionlog.process import Finished
from decisionlog.proof.gate_tests import BUILD_FAILED, TestCommand, unquoted
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import Suite, SuiteRun, TestResult
from decisionlog.readers.commands.output import read_output
from decisionlog.regex import Regex

Outcome = Literal["pass", "fail", "skip"]

MOST_SELECTED = 500  # with more names or files, a command line grows too long, so all the tests run

_CANNOT_RUN = (BUILD_FAILED, 126, 127)
# What compilers and interpreters print for code that they cannot compile or load.
LOAD_ERROR = Regex(
    r"^.*(?:\b(?:ImportError|ModuleNotFoundError|IndentationError|LoadError|NoClassDefFoundError)\b"
    r"|\bSyntaxError\b(?!.*JSON)|\bERR_MODULE_NOT_FOUND\b|Cannot find (?:module|package) |Failed to (?:load|resolve) "
    r"|\berror (?:TS|CS)\d+|^\S+:\d+(?::\d+)?: (?:fatal )?error\b|^\S+\.go:\d+:\d+: "
    r"|^error\[E\d+\]|could not compile |^e: \S+\.kt"
    r"|COMPILATION ERROR|Compilation failed|\[(?:build|setup) failed\]|undefined reference to |[Pp]arse error:"
    r"|\bsyntax error\b|occurred while loading |errors? during collection|Transform failed).*",
    re.MULTILINE,
)
_SOURCE_FILE = Regex(r"\S+\.(?:py|rb|[cm]?[jt]sx?)")
_LONGEST_DETAIL = 200


class PlainSuite(Suite):
    """Any runner. It runs the whole command, and gives one result that stands for it."""

    names_tests = False

    def __init__(self, copy: ScratchCopy, command: TestCommand) -> None:
        self._copy = copy
        self._command = command
        self._prints_counts = False

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        finished = self._copy.run(self._command.line(), seconds)
        self._prints_counts = read_output(printed_by(finished)) is not None
        return self._judge(finished)

    def run(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun:
        return self._judge(self._copy.run(self._command.line(), seconds))

    def _judge(self, finished: Finished) -> SuiteRun:
        if finished.out_of_time:
            return SuiteRun("out of time")
        output = printed_by(finished)
        summary = read_output(output)
        failed = bool(summary and summary.failed)
        # Some runners count a file that does not load as a failure, though they have no test to name.
        failing = [name for name in (summary.failing if summary else ()) if not _SOURCE_FILE.fullmatch(name)]
        failing = [name for name in failing if f"{name} (unittest.loader._FailedTest" not in output]
        result = TestResult(self._command.text, "", self._command.text, "pass", finished.seconds)
        if not finished.status and not failed:
            return SuiteRun("passed", [result])
        did_not_load = not failing and LOAD_ERROR.search(output)
        if finished.status in _CANNOT_RUN or did_not_load or (self._prints_counts and not failed):
            return SuiteRun("broken", detail=why_broken(output))
        return SuiteRun("failed", [result._replace(outcome="fail", name=failing[0] if failing else result.name)])


class RunnerSuite(Suite):
    """A runner that reports each test. Its exit status is not used, since a coverage floor or a linter may set it."""

    def __init__(self, copy: ScratchCopy, command: TestCommand) -> None:
        self._copy = copy
        self._command = command
        self._report = copy.workspace / "report"
        self._variables: dict[str, str] = {}
        self._deadline = 0.0

    @abstractmethod
    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        """Run these tests, or with none, all. Gives the results, and why some code did not load, if any did not.

        `in_haste` allows what may leave tests without a result, such as stopping at the first failure.
        """

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        self._deadline = time.monotonic() + seconds
        try:
            results, fault = self._attempt((), in_haste=False)
        except TimeoutError:
            return SuiteRun("out of time")
        if any(result.outcome == "fail" for result in results):
            return SuiteRun("failed", results, fault)
        return SuiteRun("broken" if fault else "passed", results, fault)

    def run(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun:
        self._deadline = time.monotonic() + seconds
        wanted = {test.id for test in tests}
        to_pass = {test.id for test in tests if test.outcome != "skip"}
        if not tests:
            return SuiteRun("passed")
        for in_haste in (True, False):
            try:
                results, fault = self._attempt(tests, in_haste=in_haste)
            except TimeoutError:
                return SuiteRun("out of time")
            own = [result for result in results if result.id in wanted]
            if any(result.outcome == "fail" for result in own):
                return SuiteRun("failed", own)
            missing = to_pass - {result.id for result in own if result.outcome == "pass"}
            if not missing and not fault:
                return SuiteRun("passed", own)
            if not self._haste_may_hide(tests, results):
                break
        return SuiteRun("broken", own, fault or f"{min(missing)} did not run")

    def _haste_may_hide(self, tests: Sequence[TestResult], results: Sequence[TestResult]) -> bool:
        """Whether the runner may have stopped at another test's failure, or at one of several files."""
        return any(result.outcome == "fail" for result in results) or len({test.path for test in tests}) > 1

    def _launch(self, words: Sequence[str]) -> tuple[str, str]:
        """Run the gate's line with these words for its command. Gives the report, and what was printed."""
        self._report.unlink(missing_ok=True)
        line = self._command.line(" ".join(words))
        finished = self._copy.run(line, self._deadline - time.monotonic(), self._variables)
        if finished.out_of_time:
            raise TimeoutError
        report = self._report.read_text("utf-8", "replace") if self._report.exists() else ""
        return report, printed_by(finished)

    def _from_root(self, path: str | Path) -> str:
        return Path(path).relative_to(self._copy.path).as_posix() if Path(path).is_relative_to(self._copy.path) else ""


def printed_by(finished: Finished) -> str:
    return finished.output.kept().decode("utf-8", "replace")


def why_broken(output: str) -> str:
    """The line that best says why no test ran."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = LOAD_ERROR.findall(output) or [line for line in lines if "error" in line.lower()]
    return str((errors or lines[-1:] or ["no test ran"])[0]).strip()[:_LONGEST_DETAIL]


def numbered(results: Sequence[TestResult]) -> list[TestResult]:
    """Tests that share an id get a number from the second on."""
    seen: Counter[str] = Counter()
    distinct = []
    for result in results:
        seen[result.id] += 1
        distinct.append(result if seen[result.id] == 1 else result._replace(id=f"{result.id} #{seen[result.id]}"))
    return distinct


def split_options(arguments: Sequence[str], valued: str, dropped: str) -> tuple[list[str], list[str]]:
    """The options with their values, and the other words.

    `valued` matches the flags that take the next word as their value. Flags that match `dropped` are left out.
    """
    options: list[str] = []
    others = []
    remaining = list(arguments)
    while remaining:
        word = remaining.pop(0)
        flag, has_value, _ = unquoted(word).partition("=")
        if not flag.startswith("-"):
            others.append(word)
            continue
        option = [word]
        if not has_value and re.fullmatch(valued, flag) and remaining and not remaining[0].startswith("-"):
            option.append(remaining.pop(0))
        if not re.fullmatch(dropped, flag):
            options += option
    return options, others


def quoted(value: str | Path) -> str:
    return shlex.quote(str(value))
