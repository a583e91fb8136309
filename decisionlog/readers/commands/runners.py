"""What each test runner prints. To add a runner, add an entry to `RUNNERS` and a sample to the tests."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Counts(NamedTuple):
    """The numbers in one summary."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    packages: int = 0  # how many of the passes are whole packages


_PASSED = {"passed", "pass", "passing", "succeeded", "flaky", "xpassed"}
_FAILED = {"failed", "fail", "failing", "failure", "failures", "error", "errors", "cancelled", "timed", "exec"}
_SKIPPED = {"skipped", "skip", "skips", "pending", "todo", "ignored", "xfailed", "did", "interrupted"}
_TOTAL = {"run", "ran", "example", "examples", "test", "tests", "runs"}


def _tally(pairs: list[tuple[str, str]]) -> Counts:
    """Add up (number, word) pairs. Where no word counts the passes, they are what the total leaves."""

    def count(words: set[str]) -> int:
        return sum(int(number) for number, word in pairs if word.lower() in words)

    failed = count(_FAILED)
    skipped = count(_SKIPPED)
    if any(word.lower() in _PASSED for _, word in pairs):
        return Counts(count(_PASSED), failed, skipped)
    return Counts(max(count(_TOTAL) - failed - skipped, 0), failed, skipped)


def _number_first(summary: str, before: str) -> Counts:
    """Read counts such as "1 failed, 11 passed"."""
    return _tally(re.findall(r"(?<![\d.])(\d{1,9}) ([a-z]+)", summary))


def _word_first(summary: str, before: str) -> Counts:
    """Read counts such as "Failed: 1, Passed: 11"."""
    return _tally([(number, word) for word, number in re.findall(r"\b([A-Za-z]+)[:= ] *(\d{1,9})\b", summary)])


def _unittest(summary: str, before: str) -> Counts:
    summary = summary.replace("expected failures", "skipped").replace("unexpected successes", "failures")
    return _word_first(summary, before)


def _jest(summary: str, before: str) -> Counts:
    """Jest and Vitest count a file that cannot be loaded on the line for files, and not on the line for tests."""
    files, _, tests = summary.rpartition("Tests")
    counts = _number_first(tests, before)
    return counts._replace(failed=counts.failed or _number_first(files, before).failed)


def _bun(summary: str, before: str) -> Counts:
    """Bun counts an error between tests both as an error and as a failure."""
    counts = _number_first(summary.replace("error", ""), before)
    return counts._replace(failed=counts.failed or int("error" in summary))


def _go(summary: str, before: str) -> Counts:
    """Without `-v`, Go names only the tests that fail. A package that passes then counts as one test."""
    results = re.findall(r"(?m)^--- (PASS|FAIL|SKIP): ", before)
    passed = results.count("PASS")
    skipped = results.count("SKIP")
    if summary.startswith("FAIL"):
        return Counts(passed, results.count("FAIL") or 1, skipped)
    if "[no test" in summary:
        return Counts()
    return Counts(passed, 0, skipped) if passed or skipped else Counts(passed=1, packages=1)


def _gradle(summary: str, before: str) -> Counts | None:
    """Gradle gives no counts when every test passes."""
    return None if summary.startswith("BUILD") else _number_first(summary, before)


def _cargo(summary: str, before: str) -> Counts | None:
    """The empty run of doc tests that ends most output says nothing, and is often all that `tail` leaves."""
    counts = _number_first(summary, before)
    if any(counts) or " Running " in before or " 0 filtered out" not in summary:
        return counts
    return None


def _playwright(summary: str, before: str) -> Counts | None:
    if re.search(r"(?m)^    \S.* › .*\n\Z", before[-1000:]):
        return None  # the line that says whether these tests failed or were flaky was cut off
    if "passed" not in summary and "›" not in summary and " worker" not in before:
        return None  # "2 skipped" alone could be anyone's
    return _number_first(" ".join(re.findall(r"(?m)^  \d+ [a-z]+", summary)), before)


def _prove(summary: str, before: str) -> Counts:
    total = _word_first(summary, before).passed
    failed = sum(int(number) for number in re.findall(r" Failed: (\d{1,9})\)", before))
    failed = max(failed, int(summary.endswith("FAIL")))
    return Counts(max(total - failed, 0), failed)


def _tap(summary: str, before: str) -> Counts | None:
    """Count the test lines. Where the start was cut off, the closing comments still give the totals."""
    lines = re.findall(r"(?m)^(?:not )?ok \d.*", before + summary)
    counted = [line for line in lines if not re.search(r"(?i)# (?:skip|todo)", line)]
    failed = sum(line.startswith("not") for line in counted)
    plan = re.search(r"(?m)^1\.\.(\d{1,9})", summary)
    if plan is None or len(lines) < int(plan[1]):
        if "# pass " in summary:
            return _word_first(summary, before)
        if "# Looks like you failed" in summary:
            failed = max(failed, 1)
        if not failed:
            return None
    return Counts(len(counted) - failed, failed, len(lines) - len(counted))


class Runner(NamedTuple):
    """How to read one runner's output. Patterns are matched line by line, on text without colour."""

    name: str
    hints: tuple[str, ...]  # its output has one of these; looking for them is much quicker than matching
    summary: str
    # Given the summary and the text since the last one. None means that it gives no counts.
    read_counts: Callable[[str, str], Counts | None] = _number_first
    failing: str = ""  # captures a failing test's name
    broken: str = ""  # shows a failure without counts: the tests did not load, or the summary was cut off
    stopped: str = ""  # shows that a run was interrupted, though it printed a summary
    running: str = ""  # shows tests under way; after the last summary, it means that a run never ended
    files: str = ""  # captures a file that ran; runs with no file in common are different suites
    part: str = ""  # captures the binary, package or module that a summary is for; such summaries add up
    ends: str = ""  # closes a run that has parts
    opens: str = ""  # starts a run; a summary between this and the run's own was printed by a test
    quotes: str = ""  # another runner, whose summaries this one prints inside its own output


_PYTEST_COUNT = r"\d+ (?:subtests? )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|reruns?)"
_SCRIPT = r"\S+\.[cm]?[jt]sx?"

RUNNERS = (
    Runner(
        "pytest",
        hints=("passed", "failed", " skipped", "selected", " error", "no tests ran", "conftest", "warning"),
        summary=rf"^(?:=+ )?(?:no tests ran|{_PYTEST_COUNT}(?:, \d+ [a-z ]{{1,30}})*)"
        r" in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
        failing=r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$|^(\S+\.py::.+?) (?:FAILED|ERROR)\b",
        broken=r"^ImportError while loading conftest ",
        stopped=r"^!+ (?:KeyboardInterrupt|\S*Interrupted:|_pytest\.outcomes\.Exit:)|^INTERNALERROR>"
        r"|^\(to show a full traceback on KeyboardInterrupt",
        running=r"= test session starts =+$",
        files=r"^(\S+\.py)(?: [.FEsxX]+(?: |$)|::\S+ (?:PASSED|FAILED))",
        opens=r"= test session starts =+$",
    ),
    Runner(
        "unittest",
        hints=("Ran ", "FAILED ("),
        summary=r"^Ran \d+ tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$"
        r"|^FAILED \((?:failures|errors)=\d+.*\)$",
        read_counts=_unittest,
        failing=r"^(?:FAIL|ERROR): (\w+) \([\w.]+\)",
    ),
    Runner(
        "Jest",
        hints=("Tests: ", "No tests found, "),
        summary=r"^(?:Test Suites: .*total\n)?Tests: +(?:\d+ [a-z]+, )*\d+ total$|^No tests found, exiting with code",
        read_counts=_jest,
        failing=r"^  ● (?!Console$|Test suite failed to run)(.+)",
        stopped=r"^Test run was interrupted\.$",
        files=rf"^ ?(?:PASS|FAIL) +({_SCRIPT})",
    ),
    Runner(
        "Vitest",
        hints=(" Tests  ", "No test files found"),
        summary=r"^(?: *Test Files  .*\n)? *Tests  (?:no tests|\d+ [a-z].*\(\d+\))$(?:\n *Errors  \d+ errors?$)?"
        r"|^No test files found, exiting with code",
        read_counts=_jest,
        failing=rf"^ FAIL  (?:\|\S+\| )?({_SCRIPT}(?: > .+)?)",
        stopped=r"^ *Cancelling test run\.",
        running=r"^ RUN  v\d",
        files=rf"^ [✓❯↓] ({_SCRIPT}) ",
    ),
    Runner(
        "Mocha",
        hints=(" passing (", "Exception during run:", "\n      at "),
        summary=r"^ *\d+ passing \(\d+m?[smh]\)$(?:\n +\d+ pending$)?(?:\n +\d+ failing$)?",
        failing=r"^  \d+\) ((?:.+\n {7,}(?=\S)){0,9}.+):$",
        # Mocha lists the failures last, and ends the last stack trace with three empty lines.
        broken=r"^ ?Exception during run: |^      at \S.*:\d+:\d+\)?\n{5}\Z",
    ),
    Runner(
        "node --test",
        hints=(" cancelled ", "\n✖ "),
        summary=r"^(?:[#ℹ] pass \d+\n|(?=. fail [1-9]))[#ℹ] fail \d+\n"
        r"[#ℹ] cancelled \d+\n[#ℹ] skipped \d+\n[#ℹ] todo \d+$",
        read_counts=_word_first,
        failing=r"^ *not ok \d+ - (?!.*# TODO)(.+)|^ *✖ (.+) \([\d.]+ms\)$",
        # A `todo` test is listed too, but with a comment after its time.
        broken=r"^(?:✖ failing tests:\n|test at \S+:\d+:\d+)\n✖ .* \([\d.]+ms\)$",
    ),
    Runner(
        "Bun",
        hints=(" fail\n",),
        summary=r"^ *\d+ pass\n(?: *\d+ (?:skip|todo|filtered out)\n)* *\d+ fail$(?:\n *\d+ errors?$)?"
        r"|^ *[1-9]\d* fail(?=\n(?: *\d+ .*\n){0,3}Ran \d+ tests? across )",
        read_counts=_bun,
        failing=r"^(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$",
    ),
    Runner(
        "go test",
        hints=("ok  ", "FAIL", "[no test files]"),
        summary=r"^(?:ok|FAIL|\?)(?: *\t| {2,})\S+[ \t]+"
        r"(?:\d+\.\d{3}s\b|\(cached\)|\[(?:build failed|setup failed|no test files)\]).*",
        read_counts=_go,
        failing=r"^ *--- FAIL: (\S+)",
        # A bare FAIL closes a run in which any package failed.
        broken=r"^--- FAIL: \S+ \([\d.]+s\)$|(?:\A|^=== RUN .*)\nFAIL$",
        running=r"^=== RUN |^signal: (?:interrupt|terminated|killed)$",
        part=r"^(?:ok|FAIL|\?)(?: *\t| {2,})(\S+)",
    ),
    Runner(
        "cargo test",
        hints=("test result: ", "error: could not compile", "error: test failed", " failed:\n"),
        summary=r"^test result: (?:ok|FAILED)\. \d+ passed; \d+ failed; \d+ ignored.*",
        read_counts=_cargo,
        failing=r"^test (.+) \.\.\. FAILED$|^---- (.+) stdout ----$",
        broken=r"^error: (?:could not compile `\S+` \((?:.* test|test .*)\)"
        r"|test failed, to rerun|\d+ targets? failed:)",
        running=r"^running [1-9]\d* tests?$",
        part=r"^ +(?:Running .*[/\\]deps[/\\](\w+-\w+)|(Doc-tests \S+))",
        ends=r"^error: (?:doc)?test failed, to rerun.*\n(?!\nrunning (?s:.{0,20000}?)^error: \d+ targets? failed:)"
        r"|^error: \d+ targets? failed:",
    ),
    Runner(
        "nextest",
        hints=("Summary [",),
        summary=r"^ *Summary \[ *[\d.]+s\] [\d/]+ tests? run: .*",
        failing=r"^ +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\] (?:\([ \d/]+\) )?\S+ (\S+)",
        stopped=r"^ *Summary \[.*\] \d+/\d+ tests? run: ",
        quotes="cargo test",
    ),
    Runner(
        "RSpec",
        hints=(" example", "rspec ./"),
        summary=r"^\d+ examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?$",
        failing=r"^rspec '?\./\S+ # (.+)",
        broken=r"^rspec '?\./\S+ # ",
        stopped=r"^RSpec is shutting down ",
    ),
    Runner(
        "minitest",
        hints=(" assertions, ",),
        summary=r"^\d+ runs, \d+ assertions, \d+ failures, \d+ errors, \d+ skips$",
        failing=r"^(?: +\d+\) )?(?:Failure|Error):\n(\S.*#.+?)(?: \[.*\])?:$",
        stopped=r"^Interrupted\. Exiting\.\.\.$",
    ),
    Runner(
        "Maven",
        hints=("Tests run: ", "Failed to execute goal", "-reports for "),
        summary=r"^(?:\[[A-Z]+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",
        read_counts=_word_first,
        failing=r"^(?:\[ERROR\] )?(?!Tests run)(\S+) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!",
        broken=r"^\[ERROR\] Failed to execute goal \S+(?::testCompile |(?:surefire|failsafe)-plugin)"
        r"|^\[ERROR\] (?:Please refer to|See) \S+(?:surefire|failsafe)-reports for the individual test results",
        running=r"^\[INFO\]  T E S T S$",
        part=r"^\[INFO\] --- \S*(?:surefire|failsafe)\S* (\(\S+\) @ \S+)",
        ends=r"^\[INFO\] BUILD (?:SUCCESS|FAILURE)|^\[ERROR\] Failed to execute goal",
    ),
    Runner(
        "Gradle",
        hints=(" completed, ", "Execution failed for task", "There were failing tests"),
        summary=r"^\d+ tests? completed, \d+ failed(?:, \d+ skipped)?$|^BUILD SUCCESSFUL in ",
        read_counts=_gradle,
        failing=r"^(\S+ > .+) FAILED$",
        broken=r"^Execution failed for task '\S*:(?:test|compileTest\w+)'|^> There were failing tests",
        part=r"^> Task (\S*[tT]est)\b",
        ends=r"^BUILD (?:FAILED|SUCCESSFUL) in ",
    ),
    Runner(
        "dotnet test",
        hints=("!  - Failed:", "! - Failed:", "Test summary: ", "Total tests: ", "Test run summary: "),
        summary=r"^(?:Passed|Failed|Skipped)! +- Failed: +\d+, Passed: +\d+, Skipped: +\d+.*"
        r"|^Test summary: total: \d+[,;] failed: .*"
        r"|^Total tests: \d+(?:\n +(?:Passed|Failed|Skipped): \d+)+"
        r"|^ +total: \d+\n +failed: \d+\n +succeeded: \d+\n +skipped: \d+",
        read_counts=_word_first,
        failing=r"^  Failed (.+) \[[^\]]{1,20}\]$",
        stopped=r"^Test Run (?:Aborted|Canceled)\b|^The active test run was aborted",
        part=r" - (\S+\.dll \(\S+\))$",
    ),
    Runner(
        "Playwright",
        hints=(" › ", " passed (", " skipped\n", "Error: No tests found"),
        summary=r"^(?:  \d+ (?:failed|interrupted|flaky)\n(?:    \S.* › .*\n)+)+"
        r"(?:  \d+ (?:skipped|did not run)\n)*(?:  \d+ passed \([\d.]+m?[smh]\)$)?"
        r"|^(?:  \d+ (?:skipped|did not run)\n){0,2}  \d+ passed \([\d.]+m?[smh]\)$|^  \d+ skipped$",
        broken=r"^Error: No tests found\.?$",
        stopped=r"^  \d+ (?:interrupted|did not run)$",
        read_counts=_playwright,
        failing=r"^    (\S.*:\d+:\d+ › .*[^ ─\n])",
    ),
    Runner(
        "prove",
        hints=("\nResult: ",),
        summary=r"^Files=\d+, Tests=\d+,.*\nResult: (?:PASS|FAIL|NOTESTS)$",
        read_counts=_prove,
        failing=r"^(\S+) +\(Wstat: ",
        stopped=r"^Bailout called\.",
        quotes="TAP",
    ),
    Runner(
        "TAP",
        hints=("1..", "# pass "),
        # The plan comes before the test lines or after them.
        summary=r"^(?:1\.\.\d+\n)?(?:# tests \d+\n)?# pass  \d+(?:\n# (?:fail|skip|todo) +\d+)*"
        r"|^(?:not )?ok \d.*\n(?:[# ].*\n)*1\.\.\d+$(?!\n# tests )(?:\n# Looks like you.*)?"
        r"|^1\.\.\d+$(?!\n# tests \d+\n# suites )(?:\n(?:(?:not )?ok \d|#|  ).*)*",
        read_counts=_tap,
        stopped=r"^Bail out!",
        failing=r"^not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+)",
    ),
)
