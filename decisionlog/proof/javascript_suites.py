"""Vitest, Jest and `node --test`. Each run selects whole files."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from decisionlog.proof.gate_tests import TestCommand
from decisionlog.proof.runner_suite import (
    LOAD_ERROR,
    MOST_SELECTED,
    Outcome,
    RunnerSuite,
    numbered,
    quoted,
    split_options,
    why_broken,
)
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import SuiteRun, TestResult

_OUTCOMES: dict[str, Outcome] = {"passed": "pass", "failed": "fail"}
# Any other flag of Jest or Vitest is taken to have a value, so that no value is mistaken for a file.
_VALUED = (
    r"(?!--no-|(?:-[iu]|--(?:run|ci|coverage|silent|verbose|runInBand|forceExit|globals|json|watch|watchAll|update"
    r"|updateSnapshot|passWithNoTests|detectOpenHandles|typecheck|colors?))$).*"
)
_REPLACED = r"-[bu]|--(?:no-)?(?:bail|ci|json|run|watch\w*|update\w*|reporters?|outputFile.*|coverage.*|typecheck.*)"
_NODE_VALUED = (
    r"-[rC]|--(?:import|require|(?:experimental-)?loader|conditions|env-file|disable-warning|test-(?:reporter.*"
    r"|concurrency|timeout|\w+-pattern|shard|isolation|global-setup|coverage-\w+))"
)
_NODE_REPLACED = r"--(?:test-reporter.*|test-update-snapshots|test-coverage-.*|experimental-test-coverage|watch)"

_IMPORT_FAILED = (
    r"Cannot find (?:module|package) |does not provide an export|Failed to (?:load url|resolve import|parse source)"
    r"|Transform failed|^SyntaxError: (?!.*JSON)(?:Unexpected|/)"
)

# Jest's own `--json` writes nothing once `--bail` has stopped the run.
_JEST_REPORTER = """
module.exports = class {
  onRunComplete(contexts, run) {
    const testResults = run.testResults.map((file) => ({
      name: file.testFilePath,
      message: file.testExecError ? file.failureMessage : "",
      assertionResults: file.testResults.map((test) => ({ ...test, failureDetails: [] })),
    }));
    require("fs").writeFileSync(process.env.DECLOG_REPORT, JSON.stringify({ testResults }));
  }
};
"""
# Node has no option to stop at a failure, so the reporter ends the run.
_NODE_REPORTER = """
const fs = require("fs");
module.exports = async function* (events) {
  for await (const { type, data } of events) {
    if (!["test:start", "test:pass", "test:fail", "test:stderr"].includes(type)) continue;
    const error = data.details?.error;
    const event = {
      type, name: data.name, file: data.file, nesting: data.nesting, kind: data.details?.type,
      skipped: Boolean(data.skip || data.todo), milliseconds: data.details?.duration_ms,
      message: data.message ?? String(error?.cause ?? ""),
      is_file: data.nesting === 0 && require("path").resolve(data.name ?? "") === data.file,
    };
    fs.appendFileSync(process.env.DECLOG_REPORT, JSON.stringify(event) + "\\n");
    if (process.env.DECLOG_BAIL && type === "test:fail" && !event.skipped && !event.is_file) process.exit(1);
  }
};
"""


class _JavaScriptSuite(RunnerSuite):
    _name_flag = "--testNamePattern"

    def __init__(self, copy: ScratchCopy, command: TestCommand) -> None:
        super().__init__(copy, command)
        self._variables = {"DECLOG_REPORT": str(self._report), "NO_COLOR": "1"}
        self._name_pattern = ""  # set only while the cause of a crash is sought
        self._namesakes: Counter[tuple[str, str]] = Counter()

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        survey = super().survey(changed, seconds)
        self._namesakes = Counter((test.path, test.name) for test in survey.results)
        return survey

    def run(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun:
        run = super().run(tests, seconds)
        if run.ending == "broken" and not LOAD_ERROR.search(run.detail):
            suspects = [test for test in tests[:MOST_SELECTED] if self._namesakes[test.path, test.name] == 1]
            with suppress(TimeoutError):
                if crashed := self._crashing(suspects):
                    return SuiteRun("failed", [crashed._replace(outcome="fail")])
        return run

    def _crashing(self, suspects: Sequence[TestResult]) -> TestResult | None:
        """The test that takes its process down, and the report with it. None if the files crash with no test run."""
        if not suspects or self._crashes(suspects, names=()):
            return None
        while len(suspects) > 1:
            half = suspects[: len(suspects) // 2]
            suspects = half if self._crashes(half, [test.name for test in half]) else suspects[len(half) :]
        return suspects[0] if self._crashes(suspects, [suspects[0].name]) else None

    def _crashes(self, in_files_of: Sequence[TestResult], names: Sequence[str]) -> bool:
        self._name_pattern = f"(?:^| )(?:{'|'.join(map(re.escape, names))})$" if names else "(?!)"
        try:
            _, fault = self._attempt(in_files_of, in_haste=False)
        finally:
            self._name_pattern = ""
        return bool(fault) and not (names and LOAD_ERROR.search(fault))

    def _arguments(self, valued: str, replaced: str) -> tuple[list[str], list[str]]:
        """The gate's options that stay, and its other words."""
        if not self._name_pattern:
            return split_options(self._command.arguments, valued, replaced)
        options, words = split_options(self._command.arguments, valued, f"{replaced}|-t|{self._name_flag}")
        return [*options, quoted(f"{self._name_flag}={self._name_pattern}")], words

    def _files(self, tests: Sequence[TestResult]) -> list[str]:
        files = list(dict.fromkeys(str(self._copy.path / test.path) for test in tests))
        return files if len(files) <= MOST_SELECTED and all(test.path for test in tests) else []

    def _reporter(self, name: str, source: str) -> str:
        file = self._copy.workspace / f"{name}-reporter.cjs"
        file.write_text(source)
        return quoted(file)

    def _read_jest_report(self, report: str, output: str) -> tuple[list[TestResult], str]:
        """Vitest writes the same form."""
        try:
            files = json.loads(report)["testResults"]
        except ValueError:
            return [], why_broken(output)
        results = []
        faults = [file["message"] for file in files if file.get("message")]
        for file in files:
            path = self._from_root(file["name"])
            for test in file["assertionResults"]:
                outcome: Outcome = _OUTCOMES.get(test["status"], "skip")
                messages = test.get("failureMessages") or [""]
                if outcome == "fail" and _is_load_error(messages[0]):
                    faults.append(messages[0])
                    outcome = "skip"
                test_id = " > ".join(filter(None, [path, *test["ancestorTitles"], test["title"]]))
                results.append(TestResult(test_id, path, test["title"], outcome, (test.get("duration") or 0) / 1000))
        if not results and not faults:
            faults.append(output)
        return numbered(results), why_broken(faults[0]) if faults else ""


class JestSuite(_JavaScriptSuite):
    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        options, patterns = self._arguments(_VALUED, _REPLACED)
        files = [quoted(re.escape(file) + "$") for file in self._files(tests)]
        reporter = self._reporter("jest", _JEST_REPORTER)
        own = ["--ci", "--coverage=false", "--watchman=false", f"--bail={int(in_haste)}", f"--reporters={reporter}"]
        return self._read_jest_report(*self._launch([*self._command.start, *(files or patterns), *options, *own]))


class VitestSuite(_JavaScriptSuite):
    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        options, words = self._arguments(_VALUED, _REPLACED)
        filters = words[1:] if words[:1] in (["run"], ["watch"], ["dev"]) else words
        files = [quoted(file) for file in self._files(tests)]
        own = ["--no-update", "--coverage.enabled=false", "--typecheck.enabled=false", f"--bail={int(in_haste)}"]
        own += ["--reporter=dot", "--reporter=json", f"--outputFile.json={quoted(self._report)}"]
        report, output = self._launch([*self._command.start, "run", *(files or filters), *options, *own])
        results, fault = self._read_jest_report(report, output)
        # Such an error fails the gate, though it belongs to no test.
        unhandled = re.search(r"Vitest caught \d+ unhandled errors?", output)
        return results, fault or (unhandled[0] if unhandled else "")


class NodeSuite(_JavaScriptSuite):
    _name_flag = "--test-name-pattern"

    def _attempt(self, tests: Sequence[TestResult], *, in_haste: bool) -> tuple[list[TestResult], str]:
        options, patterns = self._arguments(_NODE_VALUED, _NODE_REPLACED)
        files = [quoted(file) for file in self._files(tests)]
        self._variables["DECLOG_BAIL"] = "1" if in_haste else ""
        reporter = f"--test-reporter={self._reporter('node', _NODE_REPORTER)}"
        report, output = self._launch([*self._command.start, reporter, *options, *(files or patterns)])
        events = [json.loads(line) for line in report.splitlines()]
        for event in events:
            event["did_not_load"] = event["type"] == "test:fail" and _did_not_load(event, events)
        results = numbered(list(self._results(events)))
        if not events or any(event["did_not_load"] for event in events):
            return results, why_broken("\n".join([*(event["message"] for event in events), output]))
        return results, ""

    def _results(self, events: Sequence[dict[str, Any]]) -> Iterator[TestResult]:
        titles: list[str] = []
        for event in events:
            if event["type"] == "test:start":
                titles[event["nesting"] :] = [event["name"]]
            if event["type"] not in ("test:pass", "test:fail") or event.get("kind") == "suite":
                continue
            path = self._from_root(event.get("file", "").removeprefix("file://"))
            outcome: Outcome = "pass" if event["type"] == "test:pass" else "fail"
            if event["skipped"] or event["did_not_load"]:
                outcome = "skip"
            name = Path(path).name if event["is_file"] else event["name"]
            test_id = path if event["is_file"] else " > ".join([path, *titles[: event["nesting"]], name])
            yield TestResult(test_id, path, name, outcome, event["milliseconds"] / 1000)


def _did_not_load(failure: dict[str, Any], events: Sequence[dict[str, Any]]) -> bool:
    if not failure["is_file"]:
        return _is_load_error(failure["message"])
    # A file of bare assertions is itself the test.
    printed = [event["message"] for event in events if event.get("file") == failure["file"]]
    return not any(line.startswith("AssertionError") for line in printed)


def _is_load_error(message: str) -> bool:
    """A test may import the code itself. The first line names the error, unless it is a failed assertion."""
    first_line = message.partition("\n")[0]
    return not first_line.startswith("AssertionError") and bool(re.search(_IMPORT_FAILED, first_line))
