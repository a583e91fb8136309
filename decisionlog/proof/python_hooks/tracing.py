"""Finds which tests run which lines. Only changed files are marked, so all other code runs at full speed."""

from __future__ import annotations

import ast
import builtins
import gc
import operator
import os
import sys
import threading
import time
from io import FileIO
from traceback import walk_stack
from types import CodeType, FunctionType, ModuleType
from typing import Any, Callable  # noqa: UP035

# A mark is "LINE:PATH", or one of these.
STARTED_PROCESS = "process"
READ = "read:"  # before a path: the file was opened, and may have run without marks
SHOWN = "shown:"  # before a path: its text was fetched, as for a traceback

_MARK = "__declog_mark__"
_PROCESS_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.exec", "os.posix_spawn", "os.spawn"}
_PLAIN_VALUES = {str, bytes, int, float, bool, type(None), CodeType}
# What these keep is their own bookkeeping, and no result of the project's.
_BOOKKEEPERS = ("_pytest", "pluggy", "logging", "_frozen_importlib", "_abc", "typing", "_io")
_SET_BY_OTHERS = ("__warningregistry__", "tearDown_exceptions")  # on a module, and on a test class
_DEEPEST = 8


class Tracer:
    """A mark is shared if what its line made may outlast one test. Any test could then depend on that line."""

    def __init__(self, root: str, paths: list[str], is_project_file: Callable[[object], bool]) -> None:
        self._paths = {os.path.join(root, path): path for path in paths}
        self._file_names = tuple(os.path.basename(path) for path in paths)
        self._marks: set[str] = set()
        self._shared: set[str] = set()
        self._state = _LastingState(is_project_file)
        self._is_loading = False
        setattr(builtins, _MARK, self._marks.add)
        sys.addaudithook(self._audit)

    def follows(self, file: str) -> bool:
        return file.endswith(self._file_names) and os.path.realpath(file) in self._paths

    def marked_code(self, file: str) -> CodeType:
        self._is_loading = True
        try:
            with FileIO(file) as source:
                tree: Any = compile(source.readall(), file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        finally:
            self._is_loading = False
        path = self._paths[os.path.realpath(file)]
        for node in list(ast.walk(tree)):
            for field in ("body", "orelse", "finalbody"):
                if isinstance(getattr(node, field, None), list):
                    setattr(node, field, _with_marks(getattr(node, field), path))
        self._shared.add(f"0:{path}")  # it was loaded
        return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)

    def note_process(self) -> None:
        self._marks.add(STARTED_PROCESS)

    def start_test(self) -> None:
        self._shared |= self._take_marks()
        self._state.remember()

    def share_fixture(self, value: object) -> None:
        """A fixture that serves several tests has been made."""
        self._state.add_root(value)
        self.start_test()

    def end_test(self) -> list[str]:
        marks = self._take_marks()
        if not marks <= self._shared and (_has_other_threads() or self._state.has_changed()):
            self._shared |= marks
        return list(marks)

    def all_shared(self) -> list[str]:
        return list(self._shared | self._marks)

    def _take_marks(self) -> set[str]:
        marks = self._marks.copy()
        self._marks -= marks  # another thread may have added one since
        return marks

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PROCESS_EVENTS and not _is_asking_the_system():
            self.note_process()
        elif event == "open" and not self._is_loading and not isinstance(arguments[0], int):
            file = os.fsdecode(arguments[0])
            if self.follows(file):
                is_shown = sys._getframe(1).f_globals.get("__name__") == "tokenize"
                self._marks.add((SHOWN if is_shown else READ) + self._paths[os.path.realpath(file)])


def _has_other_threads() -> bool:
    """Those of pytest's plugins do not count, since they run none of the project."""
    targets = [getattr(thread, "_target", None) for thread in threading.enumerate()]
    return sum(not str(getattr(target, "__module__", "")).startswith("pytest_") for target in targets) > 1


def _is_asking_the_system() -> bool:
    """Whether the standard library is starting a program such as `uname`, which runs none of the project."""
    return any(
        frame.f_globals.get("__name__") in ("platform", "ctypes.util") for frame, _ in walk_stack(sys._getframe())
    )


def needs_mark(statement: ast.stmt) -> bool:
    """Nothing may come before a docstring, or before an import from `__future__`."""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return not isinstance(statement.value.value, str)
    return not (isinstance(statement, ast.ImportFrom) and statement.module == "__future__")


def _with_marks(statements: list[ast.stmt], path: str) -> list[ast.stmt]:
    marked: list[ast.stmt] = []
    for statement in statements:
        if needs_mark(statement):
            call = ast.Call(ast.Name(_MARK, ast.Load()), [ast.Constant(f"{statement.lineno}:{path}")], [])
            marked.append(ast.copy_location(ast.Expr(call), statement))
        marked.append(statement)
    return marked


class _LastingState:
    """All that the project's modules and shared fixtures hold. A cache of any make shows as a change in it."""

    def __init__(self, is_project_file: Callable[[object], bool]) -> None:
        self._is_project_file = is_project_file
        self._fixtures: list[object] = []
        self._modules: dict[str, dict[str, Any]] = {}
        self._module_count = 0
        self._holders: list[object] = []
        self._namespaces: list[Any] = []
        self._held: list[object] | None = None
        self._now = time.perf_counter  # tests may replace the module's
        self._started = self._now()
        self._seconds_spent = 0.0

    def add_root(self, value: object) -> None:
        self._fixtures.append(value)
        self._held = None

    def remember(self) -> None:
        started = self._now()
        if self._seconds_spent > 0.5 + (started - self._started) / 5:
            self._held = None  # it costs too much, so this test counts as having changed something
            return
        if self.has_changed():
            self._holders = self._find_holders()
            self._held = self._now_held()
        self._seconds_spent += self._now() - started

    def has_changed(self) -> bool:
        if self._has_new_modules() or self._held is None:
            self._held = None
            return True
        held = self._now_held()
        return len(held) != len(self._held) or not all(map(operator.is_, held, self._held))

    def _now_held(self) -> list[object]:
        return gc.get_referents(*self._holders) + _values_in(self._namespaces)

    def _has_new_modules(self) -> bool:
        if len(sys.modules) == self._module_count:
            return False
        self._module_count = len(sys.modules)
        known = set(self._modules)
        for name, module in list(sys.modules.items()):
            if type(module) is ModuleType and self._is_project_file(vars(module).get("__file__")):
                self._modules[name] = vars(module)
        return set(self._modules) != known

    def _find_holders(self) -> list[object]:
        holders: list[object] = []
        self._namespaces = list(self._modules.values())
        seen = {object.__hash__(sys.modules), object.__hash__(vars(builtins))}
        level = _values_in(self._namespaces) + self._fixtures
        for _ in range(_DEEPEST):
            found: list[object] = []
            inner: list[object] = []
            for value in level:
                kind = type(value)
                # Unlike `id`, this raises no audit event.
                if type(kind) is type and kind in _PLAIN_VALUES or object.__hash__(value) in seen:  # noqa: RUF021
                    continue
                seen.add(object.__hash__(value))
                if kind is FunctionType:
                    inner += _kept_by_function(value)
                elif _is_test_class(value):
                    self._namespaces.append(vars(value))
                    inner += _values_in([vars(value)])
                elif self._can_hold_results(value):
                    found.append(value)
            holders += found
            level = inner + gc.get_referents(*found)
        return holders

    def _can_hold_results(self, value: Any) -> bool:
        kind = type(value)
        if issubclass(kind, type):
            return str(value.__module__) in self._modules
        return not issubclass(kind, ModuleType) and not str(kind.__module__).startswith(_BOOKKEEPERS)


def _is_test_class(value: Any) -> bool:
    return issubclass(type(value), type) and any(base.__name__ == "TestCase" for base in value.__mro__)


def _values_in(namespaces: list[Any]) -> list[object]:
    values: list[object] = []
    for namespace in namespaces:
        own = namespace.copy()
        for name in _SET_BY_OTHERS:
            own.pop(name, None)
        values += own.values()
    return values


def _kept_by_function(function: Any) -> list[object]:
    return [function.__closure__, function.__defaults__, function.__kwdefaults__, function.__dict__]
