"""The gate's pytest or unittest. `python_hooks` runs inside them, follows a plan, and writes a report."""

import ast
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from glob import escape
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from decisionlog.caller import STARTED_BY_DECLOG
from decisionlog.process import Finished, Launch
from decisionlog.proof import python_hooks
from decisionlog.proof.gate_tests import TestCommand
from decisionlog.proof.python_hooks.session import ANSWER, PLAN_VARIABLE
from decisionlog.proof.python_hooks.tracing import READ, SHOWN, STARTED_PROCESS, needs_mark
from decisionlog.proof.runner_suite import PlainSuite, printed_by, why_broken
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import Ending, Suite, SuiteRun, TestResult
from decisionlog.regex import Regex

_SITECUSTOMIZE = f"""\
import importlib.machinery, importlib.util, os, sys
if "{PLAN_VARIABLE}" in os.environ and sys.version_info >= (3, 8):
    from declog_hooks import runners
    runners.install()
sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
"""
# One command that names its runner. Anything else may build something first, which a fork would leave out.
_DIRECT = Regex(
    r"""(?:\s*(?:cd|export|source|\.)\ [^;&|\n]+&&)* \s*
    (?: (?:\w+=\S*\ +)* (?:\S*/)? | [^;&|\n]*\ -m\ * | [^;&|\n]*\b(?:uv|poetry|pipenv|pdm)\ run\ (?:[^;&|\n]*\ )? )
    (?:pytest|py\.test|unittest) (?:\ [^;&|\n<>]*)?""",
    re.VERBOSE,
)
_SETS_SEARCH_PATH = Regex(r"(?<![\w$])PYTHONPATH=(['\"]?)")
_PLAIN_DECORATORS = ("property", "staticmethod", "classmethod")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


class _Report:
    """What the hooks wrote in one run, from however many processes."""

    def __init__(self, text: str = "") -> None:
        self.runners = 0
        self.results: dict[str, TestResult] = {}
        self.starts: dict[str, dict[str, Any]] = {}
        self.unfinished: TestResult | None = None
        self.load_errors: list[str] = []
        self.tests_by_mark: dict[str, set[str]] = defaultdict(set)
        self.shared_marks: set[str] = set()
        self.has_all_marks = False
        self.modules: list[tuple[str, str]] = []  # each one's name and file
        self.libraries: dict[str, str] = {}
        self.rivals: set[str] = set()
        for line in text.split("\n")[:-1]:
            self._take(json.loads(line))

    def _take(self, event: dict[str, Any]) -> None:
        match event["event"]:
            case "runner":
                self.runners += 1
                self.has_all_marks = False
            case "start":
                self.starts[event["id"]] = event
                self.unfinished = self._result(event["id"])
            case "end":
                self._end_test(event)
            case "broken":
                self.load_errors.append(event["detail"])
            case "shared":
                self.shared_marks.update(event["marks"])
                self.has_all_marks = True
            case "modules":
                self.modules += event["files"].items()
                self.libraries |= event["libraries"]
                self.rivals.update(event["rivals"])

    def _result(self, test_id: str) -> TestResult:
        start = self.starts[test_id]
        return TestResult(test_id, start["path"], start["name"], "fail")

    def _end_test(self, event: dict[str, Any]) -> None:
        test_id, outcome = event["id"], event["outcome"]
        self.unfinished = None
        for mark in event.get("marks", ()):
            self.tests_by_mark[mark].add(test_id)
        earlier = self.results.get(test_id)
        if outcome == "broken" or (earlier and (earlier.outcome == "fail" or outcome == "skip")):
            return
        self.results[test_id] = self._result(test_id)._replace(outcome=outcome, seconds=event.get("seconds", 0))

    def as_run(self, expected: Collection[str], *, out_of_time: bool, detail: str) -> SuiteRun:
        """`expected` has the tests that must pass. `detail` is for when the hooks saw no reason why they did not."""
        results = list(self.results.values())
        has_failure = any(result.outcome == "fail" for result in results)
        if self.unfinished:  # it hung, or it took the process down
            ending: Ending = "out of time" if out_of_time and not has_failure else "failed"
            return SuiteRun(ending, [*results, self.unfinished])
        if has_failure:
            return SuiteRun("failed", results)
        passed = {result.id for result in results if result.outcome == "pass"}
        missing = [test_id for test_id in expected if test_id not in passed]
        if expected and not missing:
            return SuiteRun("passed", results)
        if out_of_time:
            return SuiteRun("out of time", results)
        if self.load_errors:
            return SuiteRun("broken", results, self.load_errors[0])
        if missing:
            return SuiteRun("broken", results, detail or f"{missing[0]} did not run")
        return SuiteRun("broken" if detail and not results else "passed", results, "" if results else detail)


class PythonSuite(Suite):
    """A shell line that runs pytest or unittest, by itself or through a wrapper such as `make test`."""

    def __init__(self, copy: ScratchCopy, line: str) -> None:
        self._copy = copy
        self._folder = Path(tempfile.mkdtemp(prefix="python-", dir=copy.workspace))
        self._hooks = self._folder / "hooks"
        self._report_file = self._folder / "report"
        self._errors_file = self._folder / "errors"
        self._given_line = line
        self._line = _SETS_SEARCH_PATH.sub(self._with_hooks_first, line)
        self._plain = PlainSuite(copy, TestCommand(line, folder=""))
        self._surveyed = _Report()
        self._sources: dict[str, str] = {}  # of the changed Python files, as they were surveyed
        self._warm: _WarmRunner | None = None
        self._preload: dict[str, str] | None = None  # None where every run starts cold
        self._foreign_code = ""
        source = Path(python_hooks.__file__).parent
        shutil.copytree(source, self._hooks / "declog_hooks")
        (self._hooks / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        (self._folder / "bytecode").mkdir()

    def _with_hooks_first(self, assignment: re.Match[str]) -> str:
        return f'PYTHONPATH="$DECLOG_HOOKS":{assignment[1]}'

    def survey(self, changed: Mapping[str, Collection[int]], seconds: float) -> SuiteRun:
        deadline = time.monotonic() + seconds
        self.close()
        self._preload = None
        self._sources = {}
        for path in changed:
            if path.endswith(".py"):
                with suppress(OSError, SyntaxError, ValueError):
                    self._sources[path] = decode_source((self._copy.path / path).read_bytes())
        if _DIRECT.fullmatch(self._given_line.strip()):
            self._warm = self._start_warm(seconds)  # it runs no test yet, so it can start up beside the survey
        run = self._survey(list(self._sources), deadline)
        if self._fails_only_with_marks(run, deadline):
            run = self._survey([], deadline)
        self._foreign_code = self._find_foreign_code(deadline)
        self._warm_up(run, deadline)
        return run

    def _survey(self, traced: list[str], deadline: float) -> SuiteRun:
        finished = self._run_cold(self._plan(traced=traced, reports_modules=True), _left(deadline))
        self._surveyed = self._read_report()
        # A wrapper such as tox may keep the hooks out.
        self.names_tests = bool(self._surveyed.runners)
        if not self.names_tests:
            return self._plain.survey({}, _left(deadline))
        return self._surveyed.as_run((), out_of_time=finished.out_of_time, detail=_why_it_failed(finished))

    def _fails_only_with_marks(self, run: SuiteRun, deadline: float) -> bool:
        """Code that is compiled further, or that looks at its own bytecode, may not bear the marks."""
        if not (self.names_tests and self._sources and self._surveyed.shared_marks):
            return False
        if run.ending == "failed":
            return self.run(run.failing[:1], _left(deadline)).ending == "passed"
        return run.ending == "broken"

    def _warm_up(self, survey: SuiteRun, deadline: float) -> None:
        """Keep the warmest interpreter in which a test still passes."""
        passing = [result for result in survey.results if result.outcome == "pass"]
        if not (self._warm and passing and self._surveyed.runners == 1):
            self.close()
            return
        libraries = self._surveyed.libraries
        # These must patch other modules before those load. On macOS, many libraries do not survive a fork.
        can_preload = libraries and sys.platform != "darwin" and not {"gevent", "eventlet"} & set(libraries)
        quickest = min(passing, key=lambda result: result.seconds)
        for preload in [libraries, {}] if can_preload else [{}]:
            self._preload = preload
            run = self._run_warm([quickest], _left(deadline))
            if run and run.ending == "passed":
                return
            self.close()
        self._preload = None

    def run(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun:
        self._remove_bytecode()
        if not self.names_tests:
            return self._plain.run(tests, seconds)
        tests = [test for test in tests if test.outcome != "skip"]
        if not tests:
            return SuiteRun("passed")
        likeliest = self._seen_at_edits()
        tests = sorted(tests, key=lambda test: test.id not in likeliest)
        if self._preload is not None and (run := self._run_warm(tests, seconds)):
            return run
        finished = self._run_cold(self._plan_for(tests), seconds)
        expected = [test.id for test in tests]
        return self._read_report().as_run(expected, out_of_time=finished.out_of_time, detail=_why_it_failed(finished))

    def _seen_at_edits(self) -> set[str]:
        """The tests that ran the first statement to differ in a file. A failure is likely to be theirs."""
        tests: set[str] = set()
        for path, source in self._sources.items():
            with suppress(OSError, SyntaxError, ValueError):
                present = decode_source((self._copy.path / path).read_bytes())
                if present == source:
                    continue
                pairs = enumerate(zip(source.split("\n"), present.split("\n"), strict=False), 1)
                first_line = next((number for number, (old, new) in pairs if old != new), 0)
                statement = _statement_of_each_line(source).get(first_line)
                tests.update(self._surveyed.tests_by_mark.get(f"{statement}:{path}", ()))
        return tests

    def _run_cold(self, plan: dict[str, Any], seconds: float, search_path: str | None = None) -> Finished:
        self._report_file.write_bytes(b"")
        return self._copy.run(self._line, seconds, self._variables(plan, search_path))

    def _start_warm(self, seconds: float) -> "_WarmRunner":
        variables = self._variables(self._plan(serves=True))
        return _WarmRunner(self._copy.command(self._line, seconds, variables), self._errors_file)

    def _run_warm(self, tests: Sequence[TestResult], seconds: float) -> SuiteRun | None:
        """None if the interpreter could not be forked, or went away."""
        deadline = time.monotonic() + seconds
        self._report_file.write_bytes(b"")
        self._errors_file.write_bytes(b"")
        if self._warm and not self._warm.is_alive():
            self.close()
        plan = self._plan_for(tests)
        try:
            self._warm = self._warm or self._start_warm(seconds)
            self._warm.make_ready(self._preload or {}, deadline)
            is_in_time = self._warm.run(plan, deadline)
        except (EOFError, TimeoutError, BrokenPipeError):
            self.close()
            return None
        printed = self._errors_file.read_text(errors="replace")
        detail = why_broken(printed) if "Error" in printed else ""
        return self._read_report().as_run([test.id for test in tests], out_of_time=not is_in_time, detail=detail)

    def _plan(self, **choices: object) -> dict[str, Any]:
        """With None for `tests` or `files`, all are taken."""
        places = {"root": self._copy.path, "report": self._report_file, "bytecode": self._folder / "bytecode"}
        plain: dict[str, Any] = {"tests": None, "files": None, "traced": [], "reports_modules": False}
        return {name: str(path) for name, path in places.items()} | plain | choices

    def _plan_for(self, tests: Sequence[TestResult]) -> dict[str, Any]:
        starts = {test.id: self._surveyed.starts.get(test.id, {}) for test in tests}
        files = [start.get("files", []) for start in starts.values()]
        return self._plan(
            tests=[(test_id, start.get("place")) for test_id, start in starts.items()],
            files=sorted({file for group in files for file in group}) if all(files) else None,
        )

    def _variables(self, plan: dict[str, Any], search_path: str | None = None) -> dict[str, str]:
        plan_file = self._folder / ("warm-plan" if plan.get("serves") else "plan")
        plan_file.write_text(json.dumps(plan))
        hooks = os.pathsep.join([str(self._hooks), str(self._copy.workspace / "python")])
        folders = self._copy.environment["PYTHONPATH"] if search_path is None else search_path
        return {
            PLAN_VARIABLE: str(plan_file),
            "DECLOG_HOOKS": hooks,
            "PYTHONPATH": os.pathsep.join(filter(None, [hooks, folders])),
        }

    def _read_report(self) -> _Report:
        return _Report(self._report_file.read_text())

    def _remove_bytecode(self) -> None:
        """A process that a test starts with an environment of its own writes some, and would trust it."""
        for path in self._sources:
            file = self._copy.path / path
            for bytecode in file.parent.glob(f"__pycache__/{escape(file.stem)}.*.pyc"):
                bytecode.unlink()

    def reaching(self, path: str, lines: Collection[int]) -> Collection[str] | None:
        """It goes by whole functions, since taking a change back can alter a path that ran none of its lines."""
        report = self._surveyed
        if not report.has_all_marks or f"0:{path}" not in report.shared_marks:
            return None
        bodies = _lines_of_functions(self._sources[path], lines)
        if not bodies:
            return None
        marks = {STARTED_PROCESS, READ + path, SHOWN + path, *(f"{line}:{path}" for line in bodies)}
        if marks & report.shared_marks:
            return None
        return {test_id for mark in marks for test_id in report.tests_by_mark.get(mark, ())}

    def lines_run(self, path: str) -> Collection[int] | None:
        report = self._surveyed
        marks = report.shared_marks | set(report.tests_by_mark)
        if not report.has_all_marks or path not in self._sources or {STARTED_PROCESS, READ + path} & marks:
            return None
        if f"0:{path}" not in marks:
            return set()
        statements = _statement_of_each_line(self._sources[path])
        return {line for line, first in statements.items() if f"{first}:{path}" in marks}

    def foreign_code(self) -> str:
        return self._foreign_code

    def _find_foreign_code(self, deadline: float) -> str:
        """The copy puts its own folders first. Where that hid another version, load the tests without that help."""
        own_names = {
            name: path
            for path in self._sources
            for name, file in self._surveyed.modules
            if file == str(self._copy.path / path)
        }
        modules = self._surveyed.modules
        if any(name.partition(".")[0] in self._surveyed.rivals for name in own_names):
            plan = self._plan_for(self._first_users()) | {"files": None, "reports_modules": True}
            self._run_cold(plan, _left(deadline), os.environ.get("PYTHONPATH", ""))
            modules = self._read_report().modules
        loaded = {file for _, file in modules}
        for path in self._sources:
            own = self._copy.path / path
            if str(own) in loaded:
                continue
            for name, file in modules:
                is_a_version = own_names.get(name) == path or _is_in_a_checkout(file, path)
                # With the same contents, the gate did run this code.
                if is_a_version and os.path.isfile(file) and Path(file).read_bytes() != own.read_bytes():
                    place = file.replace(str(self._copy.path), str(self._copy.original))
                    return f"the tests load {path} from {place}"
        return ""

    def _first_users(self) -> list[TestResult]:
        """A test for each changed file, which may be imported only once a test runs."""
        users = {mark.partition(":")[2]: min(tests) for mark, tests in self._surveyed.tests_by_mark.items()}
        return [result for result in self._surveyed.results.values() if result.id in users.values()]

    def close(self) -> None:
        warm, self._warm = self._warm, None
        if warm:
            warm.close()


class _WarmRunner:
    """The gate's own command, paused before it loads the project. It ends when its input closes, as at our death."""

    def __init__(self, launch: Launch, errors: Path) -> None:
        self._is_ready = False
        with errors.open("ab") as error_file:
            self._process = subprocess.Popen(
                launch.words,
                cwd=launch.folder,
                env={**(launch.environment or {}), STARTED_BY_DECLOG: "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=error_file,
                start_new_session=True,
            )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def make_ready(self, libraries: Mapping[str, str], deadline: float) -> None:
        if not self._is_ready:
            self._send(libraries)
            self.wait_for("ready", deadline)
            self._is_ready = True

    def _send(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()

    def run(self, plan: dict[str, Any], deadline: float) -> bool:
        """Whether it ended in time."""
        self._send(plan)
        try:
            self.wait_for("done", deadline)
        except TimeoutError:
            self._kill_forks()
            self.wait_for("done", time.monotonic() + 5)
            return False
        return True

    def wait_for(self, word: str, deadline: float) -> None:
        assert self._process.stdout
        heard = b""
        while f"{ANSWER} {word}\n".encode() not in heard:
            if not select.select([self._process.stdout], [], [], min(_left(deadline), 1e6))[0]:
                raise TimeoutError
            chunk = os.read(self._process.stdout.fileno(), 65536)
            if not chunk:
                raise EOFError
            heard += chunk

    def _kill_forks(self) -> None:
        """A fork has a session of its own, and so may what it started."""
        import psutil

        with suppress(psutil.Error):
            for process in psutil.Process(self._process.pid).children(recursive=True):
                with suppress(psutil.Error, OSError):
                    if os.getsid(process.pid) != self._process.pid:
                        process.kill()

    def close(self) -> None:
        if self.is_alive():
            self._kill_forks()
        with suppress(OSError), self._process:
            os.killpg(self._process.pid, signal.SIGKILL)


def _left(deadline: float) -> float:
    return max(0, deadline - time.monotonic())


def _why_it_failed(finished: Finished) -> str:
    return (why_broken(printed_by(finished)) or finished.ending) if finished.status else ""


def _is_in_a_checkout(file: str, path: str) -> bool:
    return file.endswith(f"/{path}") and os.path.exists(file.removesuffix(path) + ".git")


def _lines_of_functions(source: str, lines: Collection[int]) -> set[int] | None:
    """The bodies of the functions that hold these lines. None if one of the lines takes effect at import."""
    functions = _functions_in(source)
    texts = dict(enumerate(source.split("\n"), 1))
    bodies: set[int] = set()
    for line in lines:
        holders = [node for node in functions if _first_own_line(node) <= line <= (node.end_lineno or 0)]
        if holders:
            innermost = holders[-1]
            if not any(map(needs_mark, innermost.body)):
                return None
            bodies.update(range(innermost.body[0].lineno, (innermost.end_lineno or 0) + 1))
        elif texts.get(line, "").partition("#")[0].strip():
            return None
    return bodies


@lru_cache
def _functions_in(source: str) -> list[_Function]:
    """Outer ones come before those that they hold."""
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, _Function)]


def _first_own_line(function: _Function) -> int:
    """Decorators and default values run where the function is defined, and not when it is called."""
    decorators = function.decorator_list
    has_defaults = function.args.defaults or any(function.args.kw_defaults)
    if has_defaults or any(ast.unparse(decorator) not in _PLAIN_DECORATORS for decorator in decorators):
        return function.body[0].lineno
    return min(node.lineno for node in (function, *decorators))


@lru_cache
def _statement_of_each_line(source: str) -> dict[int, int]:
    """For each line, where the innermost statement that holds it begins."""
    statements: dict[int, int] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt) and needs_mark(node):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            statements |= dict.fromkeys(range(first, (node.end_lineno or first) + 1), node.lineno)
    return statements
