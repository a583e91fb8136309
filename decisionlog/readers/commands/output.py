"""What a test runner's output or report says."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from decisionlog.grouping import group_by
from decisionlog.readers.commands.model import Summary
from decisionlog.readers.commands.runners import RUNNERS, Counts, Runner
from decisionlog.regex import Regex

_ROOT = Regex(r"(?m)^(?:<\?xml[^>\n]{0,200}>)?(<(testsuites?)[ >])")

MAX_NAMES = 200
MAX_LINE = 1000  # no summary is longer, and cutting lines keeps every pattern linear

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])"
# What GitHub Actions puts before every line.
_TIMESTAMP = r"(?m)^(?:[^\t\n]+\t[^\t\n]+\t)?\d{4}-\d\d-\d\dT[\d:.]+Z "
# What pnpm and Turborepo put before every line of a workspace's output.
_WORKSPACE_PREFIX = r"([\w@./-]+[ :]test(?::[\w-]+)?):(?: |$)(.*)"
# The line with which npm, tox, nox or make says which suite comes next.
_SUITE_HEADING = (
    r"(?m)^(?:> (\S+@\S* \S+)|(\S+: commands\[\d+\])>|nox > Running session (\S+)"
    r"|make\[?\d*\]?: Entering directory (.+))"
)
# What Python, a shell or make prints when a signal ends a program.
_SIGNALLED = r"^(?:KeyboardInterrupt|Terminated|Killed)$|^make\S*: \*\*\* .* (?:Interrupt|Terminated|Killed)$"


def read_junit(text: str) -> Summary | None:
    """The counts in the last report, with the failures of earlier ones. None if the text holds no whole report."""
    reports = [report for part in re.split(r"(?=<\?xml )", text) if (report := _read_report(part))]
    if not reports:
        return None
    last = reports[-1]
    failures = [report for report in reports if report.failed]
    return replace(
        last,
        failed=sum(report.failed for report in failures),
        failing=tuple(name for report in failures for name in report.failing),
        may_be_fixed=bool(failures) and all(last.passed >= each.passed + each.failed for each in failures),
    )


def _read_report(text: str) -> Summary | None:
    root = _ROOT.search(text)
    if root is None:
        return None
    closing = f"</{root[2]}>"
    end = text.rfind(closing)
    if end < 0:
        return None

    from junitparser import JUnitXml, JUnitXmlError  # slow to import, and seldom needed

    try:
        # Starting at the root element leaves out any DOCTYPE, so no entity is ever expanded.
        report = JUnitXml.fromstring(text[root.start(1) : end] + closing)
        cases = [case for suite in report for case in suite]
    except (SyntaxError, ValueError, RecursionError, JUnitXmlError):
        return None
    failing = [case for case in cases if case.is_failure or case.is_error]
    skipped = sum(case.is_skipped and not (case.is_failure or case.is_error) for case in cases)
    names = tuple(".".join(filter(None, (case.classname, case.name))) for case in failing)
    return Summary("JUnit XML", len(cases) - len(failing) - skipped, len(failing), skipped, names)


class _Result(NamedTuple):
    """One summary in the output, and where it ends."""

    position: int
    counts: Counts | None  # None where it gives no counts
    failing: tuple[str, ...] = ()
    files: frozenset[str] = frozenset()
    part: str = ""
    stopped: bool = False


def read_output(text: str) -> Summary | None:
    """The tests' counts and the failing tests' names, or None if the text has no runner's summary.

    A later run of a suite replaces an earlier pass, but never a failure. Different suites, packages and runners add up.
    """
    text = _plain(text)
    summaries = [summary for output in _by_workspace(text) for summary in _summaries(output)]
    if not summaries:
        return read_junit(text) if "<testsuite" in text else None
    names = dict.fromkeys(name for summary in summaries for name in summary.failing)
    failures = [summary for summary in summaries if summary.failed]
    return Summary(
        runner=", ".join(dict.fromkeys(summary.runner for summary in summaries)),
        passed=sum(summary.passed for summary in summaries),
        packages=sum(summary.packages for summary in summaries),
        failed=sum(summary.failed for summary in summaries),
        skipped=sum(summary.skipped for summary in summaries),
        failing=tuple(names)[:MAX_NAMES],
        interrupted=not failures and any(summary.interrupted for summary in summaries),
        may_be_fixed=bool(failures) and all(summary.may_be_fixed for summary in failures),
    )


def _plain(text: str) -> str:
    """The text without colour, carriage returns or a CI log's timestamps."""
    if "\x1b" in text:
        text = re.sub(_ESCAPE, "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "Z " in text:
        text = re.sub(_TIMESTAMP, "", text)
    return text


def _by_workspace(text: str) -> list[str]:
    """Separate the lines of workspaces that ran side by side."""
    if '"Action":"output"' in text:
        return _by_go_package(text)
    if " test: " not in text and ":test: " not in text:
        return [text]
    prefixed = re.compile(_WORKSPACE_PREFIX)
    workspaces: dict[str, list[str]] = {}
    for line in text.split("\n"):
        if match := prefixed.match(line):
            workspaces.setdefault(match[1], []).append(match[2])
        else:
            workspaces.setdefault("", []).append(line)
    return ["\n".join(lines) for lines in workspaces.values()]


def _by_go_package(text: str) -> list[str]:
    """What each package printed under `go test -json`, and then all other lines."""
    packages: dict[str, list[str]] = {}
    others = []
    for line in text.split("\n"):
        try:
            event = json.loads(line) if line.startswith("{") else None
        except (ValueError, RecursionError):
            event = None
        match event:
            case {"Action": "output", "Package": str(package), "Output": str(printed)}:
                packages.setdefault(package, []).append(printed)
            case _:
                others.append(line)
    return [*("".join(printed) for printed in packages.values()), "\n".join(others)]


def _summaries(text: str) -> Iterator[Summary]:
    """The summaries that no later run replaced."""
    text += "\n"
    runners = [runner for runner in RUNNERS if any(hint in text for hint in runner.hints)]
    if not runners:
        return
    text = "\n".join([line[:MAX_LINE].rstrip() for line in text.split("\n")])
    found = {runner: _results(runner, text) for runner in runners}
    last_end = max((result.position for results in found.values() for result in results), default=0)
    rest = text[last_end:]
    for runner, results in _without_quoted(found, text).items():
        summaries = [summary for suite in _by_suite(results, text) for summary in _of_suite(runner, suite, text)]
        yield from summaries
        if runner.broken and not any(summary.failed for summary in summaries):
            yield from _uncounted_failure(runner, rest)
        if summaries and _was_interrupted(runner, results, rest):
            yield Summary(runner.name, interrupted=True)


def _of_suite(runner: Runner, results: list[_Result], text: str) -> Iterator[Summary]:
    """The summaries of one suite's last run, and of each earlier run that failed."""
    standing = _standing(runner, results, text)
    positions = {result.position for result in standing}
    passed_since = sum(result.counts.passed for result in standing if result.counts)
    # Gradle gives no counts for a pass.
    is_uncounted = not any(result.counts for result in standing)
    for result in results:
        if result.counts is None:
            continue
        if result.position in positions:
            yield Summary(runner.name, failing=result.failing, **result.counts._asdict())
        elif result.counts.failed:
            may_be_fixed = is_uncounted or passed_since >= result.counts.passed + result.counts.failed
            yield Summary(runner.name, failed=result.counts.failed, failing=result.failing, may_be_fixed=may_be_fixed)


def _was_interrupted(runner: Runner, results: list[_Result], rest: str) -> bool:
    """`rest` is the text after the last summary of any runner."""
    if any(result.stopped for result in results):
        return True
    return any(_captures(sign, rest) for sign in (runner.stopped, runner.running, _SIGNALLED))


def _uncounted_failure(runner: Runner, rest: str) -> Iterator[Summary]:
    """A failure that shows after the last summary: the tests did not load, or their summary was cut off."""
    if re.search(runner.broken, rest, re.MULTILINE):
        names = tuple(dict.fromkeys(_captures(runner.failing, rest)))
        yield Summary(runner.name, failed=len(names) or 1, failing=names)


def _without_quoted(found: dict[Runner, list[_Result]], text: str) -> dict[Runner, list[_Result]]:
    """Leave out the summaries that a test printed, or that one runner repeats from another."""
    spans = sorted(span for runner, results in found.items() for span in _spans(runner, results, text))
    starts = [start for start, _ in spans]
    furthest_ends = [0, *accumulate((end for _, end in spans), max)]
    quoted_until = {runner.quotes: results[-1].position for runner, results in found.items() if results}

    def is_own(runner: Runner, position: int) -> bool:
        inside_a_run = position < furthest_ends[bisect_left(starts, position)]
        return not inside_a_run and position > quoted_until.get(runner.name, 0)

    return {runner: [item for item in results if is_own(runner, item.position)] for runner, results in found.items()}


def _spans(runner: Runner, results: list[_Result], text: str) -> Iterator[tuple[int, int]]:
    """Where each run starts and ends, for a runner that marks the start."""
    if not (runner.opens and results):
        return
    events = [(match.end(), "start") for match in re.finditer(runner.opens, text, re.MULTILINE)]
    events += [(result.position, "end") for result in results]
    started = []
    for position, event in sorted(events):
        if event == "start":
            started.append(position)
        elif started:
            yield started.pop(), position


def _results(runner: Runner, text: str) -> list[_Result]:
    """Every summary of this runner, in order."""
    results = []
    start = 0
    for match in re.finditer(runner.summary, text, re.MULTILINE):
        own_text = text[start : match.end()]
        counts = runner.read_counts(match[0], text[start : match.start()])
        failing = _captures(runner.failing, own_text) if counts and counts.failed else []
        files = frozenset(_captures(runner.files, own_text))
        parts = _captures(runner.part, own_text) or [""]
        stopped = bool(_captures(runner.stopped, own_text))
        results.append(_Result(match.end(), counts, tuple(failing), files, parts[-1], stopped))
        start = match.end()

    if results and (counts := results[-1].counts) and counts.failed:
        # Some runners list the failures after the counts.
        failing = [*results[-1].failing, *_captures(runner.failing, text[start:])]
        results[-1] = results[-1]._replace(failing=tuple(failing))
    return results


def _captures(pattern: str, text: str) -> list[str]:
    if not pattern:
        return []
    return [" ".join(match[match.lastindex or 0].split()) for match in re.finditer(pattern, text, re.MULTILINE)]


def _by_suite(results: list[_Result], text: str) -> list[list[_Result]]:
    """Group the results by the heading that npm, tox or the like printed above them."""
    if len(results) < 2:
        return [results]
    headings = list(re.finditer(_SUITE_HEADING, text))
    positions = [heading.start() for heading in headings]
    names = ["", *(heading[heading.lastindex or 0] for heading in headings)]
    suites = group_by(results, lambda result: names[bisect_left(positions, result.position)])
    return list(suites.values())


def _standing(runner: Runner, results: list[_Result], text: str) -> list[_Result]:
    """The results of one suite that no later one replaced."""
    if len(results) < 2:
        return results
    if runner.part:
        return _last_of_each_part(runner, results, text)
    standing: list[_Result] = []
    later_files: set[str] = set()
    for result in reversed(results):
        if not standing or (result.files and later_files.isdisjoint(result.files)):
            standing.append(result)
        if not result.files:
            break  # it may have run everything
        later_files |= result.files
    return standing[::-1]


def _last_of_each_part(runner: Runner, results: list[_Result], text: str) -> list[_Result]:
    """The last result of each binary, package or module. Parts without a name count only in the last run."""
    last_start = results[-1].position - 1
    if runner.ends:
        ends = [match.end() for match in re.finditer(runner.ends, text, re.MULTILINE)]
        last_start = max((end for end in ends if end < results[-1].position), default=0)
    named = {result.part: result for result in results if result.part}
    unnamed = [result for result in results if not result.part and result.position > last_start]
    return [*named.values(), *unnamed]
