"""Hooks into pytest and unittest, each at the moment when it is imported."""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

from .session import Session

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_LOAD_ERRORS = (ImportError, SyntaxError)
_NO_TESTS_RAN = 5  # the exit status, in both runners
# These would spread the tests over processes, shuffle, repeat or drop them, or fail a run for its coverage.
_PYTEST_OPTIONS = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "cov_source": [],
    "randomly_reorganize": False,
    "randomly_seed": 1,
    "random_order_bucket": "none",
    "reruns": 0,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "testmon": False,
    "maxfail": 0,
    "usepdb": False,
    "continue_on_collection_errors": True,
    "tbstyle": "native",  # the quickest to make
}


def install() -> None:
    session = Session()
    session.load_project_by_content()
    sys.meta_path.insert(0, _ImportWatcher(session))


class _ImportWatcher:
    """A finder that finds nothing of its own."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._hooks: dict[str, Callable[[Session, Any], object]] = {
            "pytest": _hook_pytest,
            "unittest": _Unittest,
            "multiprocessing.util": _hook_multiprocessing,
        }

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        self._session.note_import(name)
        hook = self._hooks.get(name)
        if hook is None:
            return None
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        specs = (finder.find_spec(name, path) for finder in finders)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.loader:

            def exec_module(usual: Any, module: Any) -> None:
                usual(module)
                if module.__name__ == name and self._hooks.pop(name, None):
                    hook(self._session, module)

            _wrap(spec.loader, "exec_module", exec_module)
        return spec


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Put the wrapper in place of a function. It is given that function, and then the arguments."""
    usual = getattr(owner, name, None)
    if usual:
        setattr(owner, name, lambda *arguments, **named: wrapper(usual, *arguments, **named))


def _hook_multiprocessing(session: Session, module: Any) -> None:
    """It can start a process with no audit event."""

    def spawn(usual: Any, *arguments: Any) -> Any:
        if session.tracer:
            session.tracer.note_process()
        return usual(*arguments)

    _wrap(module, "spawnv_passfds", spawn)


def _in_one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def _hook_pytest(session: Session, pytest: Any) -> None:
    def add_plugin(usual: Any, manager: Any) -> None:
        # By now pytest has its settings and plugins, and has read no conftest.py.
        if not session.is_taken:
            session.take()
            manager.register(_pytest_plugin(session, pytest), "declog")
        usual(manager)

    def rewrite(usual: Any, file: Any, config: Any) -> Any:
        code = session.compiled(str(file), pytest.__version__, lambda: usual(file, config)[1])
        return os.stat(file), code

    _wrap(sys.modules["_pytest.config"].PytestPluginManager, "consider_env", add_plugin)
    _wrap(sys.modules["_pytest.assertion.rewrite"], "_rewrite_test", rewrite)


def _pytest_plugin(session: Session, pytest: Any) -> _Pytest:
    for name, method in vars(_Pytest).items():
        if name.startswith("pytest_"):
            is_wrapper = bool(method.__code__.co_flags & 0x20)  # it is a generator
            pytest.hookimpl(hookwrapper=is_wrapper, tryfirst=True)(method)
    return _Pytest(session)


class _Pytest:
    """The plugin. A test's place is its function and its turn in it, which hold where a parameter's id varies."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._wanted = session.plan["tests"]
        self._files = session.plan["files"]
        self._ids: dict[Any, str] = {}
        self._places: dict[Any, str] = {}
        self._outcomes: set[str] = set()
        self._seconds = 0.0

    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.add_cleanup(self._session.release)
        early_config.known_args_namespace.cov_source = []
        yield

    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        for name, value in _PYTEST_OPTIONS.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        config.args[:] = [word for word in config.args if not self._is_needless(word.partition("::")[0])]
        yield

    def pytest_collection(self, session: Any) -> None:
        # The hook's argument has had two names, and no version of pytest takes both.
        if hasattr(session, "path"):
            ignore = lambda collection_path: self._is_needless(str(collection_path)) or None  # noqa: E731
        else:
            ignore = lambda path: self._is_needless(str(path)) or None  # noqa: E731
        session.config.pluginmanager.register(type("Ignore", (), {"pytest_ignore_collect": ignore}))

    def _is_needless(self, file: str) -> bool:
        if self._files is None or file.endswith("__init__.py") or not os.path.isfile(file):
            return False
        return self._session.relative(file) not in self._files

    def pytest_make_collect_report(self, collector: Any) -> Any:
        report = (yield).get_result()
        path = self._path_of(collector)
        if report.skipped:
            self._session.report("start", id=path, path=path, name="")
            self._session.report("end", id=path, outcome="skip")
        elif report.failed:
            last_line = str(report.longrepr).strip().rpartition("\n")[2]
            self._session.report("broken", detail=f"{path}: {last_line.lstrip('E').strip()}")

    def _path_of(self, node: Any) -> str:
        return self._session.relative(getattr(node, "path", None) or node.fspath)

    def pytest_collection_modifyitems(self, items: list[Any]) -> Iterator[None]:
        yield
        turns: Counter[str] = Counter()
        paths: dict[Any, str] = {}
        for item in items:
            if item.parent not in paths:
                paths[item.parent] = self._path_of(item)
            self._ids[item] = paths[item.parent] + "".join(item.nodeid.partition("::")[1:])
            function = paths[item.parent] + "::" + item.nodeid.partition("::")[2].partition("[")[0]
            turns[function] += 1
            self._places[item] = f"{function} {turns[function]}"
        if self._wanted is not None:
            items[:] = self._choose(items)

    def _choose(self, items: list[Any]) -> list[Any]:
        by_id = {self._ids[item]: item for item in items}
        wanted_ids = {test_id for test_id, _ in self._wanted}
        by_place = {self._places[item]: item for item in items if self._ids[item] not in wanted_ids}
        chosen = []
        for test_id, place in self._wanted:
            item = by_id.get(test_id) or by_place.get(place)
            if item:
                self._ids[item] = test_id
                chosen.append(item)
        return _in_groups(chosen, lambda item: (self._ids[item].partition("::")[0], item.parent))

    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        outcome = yield
        tracer = self._session.tracer
        if tracer and fixturedef.scope != "function":
            tracer.share_fixture(None if outcome.excinfo else outcome.get_result())

    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        test_id = self._ids.get(item, item.nodeid)
        path = self._path_of(item)
        self._outcomes = set()
        self._seconds = 0
        self._session.start_test(test_id, path, item.name.partition("[")[0], place=self._places.get(item), files=[path])
        yield
        outcome = _worst(self._outcomes)
        self._session.end_test(test_id, outcome, self._seconds)
        if outcome == "fail" and self._wanted is not None:
            item.session.shouldfail = "stopping at the first failure"

    def pytest_runtest_makereport(self, call: Any) -> Any:
        report = (yield).get_result()
        if report.failed and call.excinfo and isinstance(call.excinfo.value, _LOAD_ERRORS):
            report.declog_load_error = _in_one_line(call.excinfo.value)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._seconds += report.duration
        if report.failed and hasattr(report, "declog_load_error"):
            self._outcomes.add("broken")
            self._session.report("broken", detail=report.declog_load_error)
        elif report.failed:
            self._outcomes.add("fail")
        elif report.passed and report.when == "call":
            self._outcomes.add("pass")

    def pytest_sessionfinish(self, session: Any) -> None:
        # A script may have more tests to run, and would stop here.
        if session.exitstatus == _NO_TESTS_RAN:
            session.exitstatus = 0


def _in_groups(tests: list[Any], file_and_class: Callable[[Any], tuple[str, object]]) -> list[Any]:
    """The same order, but each file's and class's tests together, so that they are set up once."""
    files: dict[str, dict[object, list[Any]]] = {}
    for test in tests:
        file, group = file_and_class(test)
        files.setdefault(file, {}).setdefault(group, []).append(test)
    return [test for groups in files.values() for group in groups.values() for test in group]


def _worst(outcomes: set[str]) -> str:
    return next((outcome for outcome in ("fail", "broken", "pass") if outcome in outcomes), "skip")


class _Unittest:
    """It hooks into the outermost suite, and so works with any runner class."""

    def __init__(self, session: Session, unittest: Any) -> None:
        self._session = session
        self._unittest = unittest
        self._is_loading = False
        self._now = time.perf_counter  # tests may replace the module's
        self._started = 0.0
        self._tests: list[Any] = []
        self._current: Any = None
        self._outcomes: set[str] = set()
        _wrap(unittest.TestProgram, "__init__", self._run_program)
        _wrap(unittest.TestLoader, "_match_path", self._match_path)
        _wrap(unittest.TestLoader, "loadTestsFromName", self._load_name)
        _wrap(unittest.TestLoader, "loadTestsFromModule", self._load_module)
        _wrap(unittest.TestSuite, "run", self._run_suite)

    def _run_program(self, usual: Any, *arguments: Any, **named: Any) -> None:
        if self._session.is_taken:
            usual(*arguments, **named)
            return
        self._session.take()
        self._is_loading = True
        try:
            usual(*arguments, **named)
        except SystemExit as ending:
            raise SystemExit(0 if ending.code == _NO_TESTS_RAN else ending.code) from None
        finally:
            self._session.release()

    def _match_path(self, usual: Any, loader: Any, name: str, file: str, pattern: str) -> Any:
        files = self._session.plan["files"]
        if self._is_loading and files and self._session.relative(file) not in files:
            return False
        return usual(loader, name, file, pattern)

    def _load_name(self, usual: Any, loader: Any, name: str, module: Any = None) -> Any:
        try:
            return usual(loader, name, module)
        except Exception as error:
            if not self._is_loading:
                raise
            self._session.report("broken", detail=f"{name}: {_in_one_line(error)}")
            return loader.suiteClass()

    def _load_module(self, usual: Any, loader: Any, module: Any, *arguments: Any, **named: Any) -> Any:
        suite = usual(loader, module, *arguments, **named)
        if self._is_loading and getattr(module, "__file__", None):
            path = self._session.relative(module.__file__)
            for test in self._flattened(suite):
                vars(test).setdefault("_declog_files", []).append(path)
        return suite

    def _flattened(self, suite: Any) -> list[Any]:
        if not isinstance(suite, self._unittest.BaseTestSuite):
            return [suite] if suite else []
        return [test for part in suite for test in self._flattened(part)]

    def _run_suite(self, usual: Any, suite: Any, result: Any, *arguments: Any, **named: Any) -> Any:
        session = self._session
        if session.is_taken and not self._is_loading:
            return usual(suite, result, *arguments, **named)
        is_own_runner = not session.is_taken
        if is_own_runner:
            session.take()
        self._is_loading = False
        self._tests = self._flattened(suite)
        for test in self._tests:
            if type(test).__name__ == "_FailedTest":
                last_line = str(test._exception).strip().rpartition("\n")[2]
                session.report("broken", detail=f"{test._testMethodName}: {last_line}")
        if session.plan["tests"] is not None:
            turns = {test_id: turn for turn, (test_id, _) in enumerate(session.plan["tests"])}
            self._tests = sorted((test for test in self._tests if test.id() in turns), key=lambda t: turns[t.id()])
            self._tests = _in_groups(self._tests, lambda test: (type(test).__module__, type(test)))
            suite = self._unittest.TestSuite(self._tests)
        self._listen_to(result)
        try:
            return usual(suite, result, *arguments, **named)
        finally:
            if is_own_runner:
                session.release()

    def _listen_to(self, result: Any) -> None:
        result.failfast = False
        outcomes = {
            "addSuccess": "pass",
            "addSkip": "skip",
            "addExpectedFailure": "skip",
            "addFailure": "fail",
            "addError": "fail",
            "addUnexpectedSuccess": "fail",
        }
        for name, outcome in outcomes.items():
            _wrap(result, name, partial(self._add, result, outcome))
        _wrap(result, "addSubTest", self._add_subtest)
        _wrap(result, "startTest", self._start)
        _wrap(result, "stopTest", partial(self._stop, result))

    def _start(self, usual: Any, test: Any) -> None:
        usual(test)
        self._begin(test)

    def _begin(self, test: Any) -> None:
        self._current = test
        self._outcomes = set()
        name = getattr(test, "_testMethodName", "")
        files = getattr(test, "_declog_files", [])
        if type(test).__module__ == "unittest.loader":  # it stands for a file that was skipped, or did not load
            path = self._file_of(name)
            name = ""
        else:
            path = files[0] if files else self._file_of(type(test).__module__)
        self._session.start_test(test.id(), path, name, files=files)
        self._started = self._now()

    def _file_of(self, module: str) -> str:
        stems = [os.path.join(folder, *module.split(".")) for folder in sys.path]
        files = [stem + ending for stem in stems for ending in (".py", "/__init__.py")]
        return next((self._session.relative(file) for file in files if os.path.isfile(file)), "")

    def _stop(self, result: Any, usual: Any, test: Any) -> None:
        self._end(result)
        usual(test)

    def _end(self, result: Any) -> None:
        if self._current is None:
            return
        outcome = _worst(self._outcomes)
        self._session.end_test(self._current.id(), outcome, self._now() - self._started)
        self._current = None
        if outcome == "fail" and self._session.plan["tests"] is not None:
            result.stop()

    def _add(self, result: Any, outcome: str, usual: Any, test: Any, *details: Any) -> None:
        usual(test, *details)
        error = details[0] if outcome == "fail" and details else None
        if self._current is not None:
            self._note(outcome, error)
            return
        # A class or a module was being set up or torn down. Its id reads "setUpClass (module.Class)".
        group = test.id().partition(" (")[2].rstrip(")") + "."
        for member in [each for each in self._tests if each is test or each.id().startswith(group)]:
            self._begin(member)
            self._note(outcome, error)
            self._end(result)

    def _add_subtest(self, usual: Any, test: Any, subtest: Any, error: Any) -> None:
        usual(test, subtest, error)
        self._note("fail" if error else "pass", error)

    def _note(self, outcome: str, error: Any) -> None:
        if error and isinstance(error[1], _LOAD_ERRORS):
            self._session.report("broken", detail=_in_one_line(error[1]))
            outcome = "broken"
        self._outcomes.add(outcome)
