"""One Python process of the gate: its plan, its report, how it loads the project, and the forks that it serves."""

from __future__ import annotations

import atexit
import gc
import json
import marshal
import os
import select
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from hashlib import sha256
from importlib import import_module
from importlib.machinery import SourceFileLoader
from io import FileIO
from types import CodeType
from typing import Any, Callable  # noqa: UP035

from .tracing import Tracer

PLAN_VARIABLE = "DECLOG_TEST_PLAN"
ANSWER = "declog-answer"


class Session:
    """`PythonSuite` writes the plan, and reads the report, which has one JSON object on a line."""

    def __init__(self) -> None:
        self._plan_file = os.environ[PLAN_VARIABLE]
        with open(self._plan_file, encoding="utf-8") as file:
            self.plan: dict[str, Any] = json.load(file)
        self.root: str = self.plan["root"]
        self.is_taken = False  # a runner is at work, so any other is the subject of a test
        self.tracer = Tracer(self.root, self.plan["traced"], self.is_project_file) if self.plan["traced"] else None
        self._report = FileIO(self.plan["report"], "a")
        self._encode = json.JSONEncoder().encode
        self._first_environment: dict[str, str] = {}
        self._imported_early: list[str] = []
        self._is_fork = False
        atexit.register(self._finish)

    def report(self, event: str, **facts: object) -> None:
        self._report.write(self._encode({"event": event, **facts}).encode() + b"\n")

    def relative(self, path: object) -> str:
        return os.path.relpath(os.path.realpath(str(path)), self.root)

    def is_project_file(self, path: object) -> bool:
        if not isinstance(path, str):
            return False
        return os.path.abspath(path).startswith(self.root + os.sep) and "site-packages" not in path[len(self.root) :]

    def take(self) -> None:
        """A runner starts. In a warm interpreter, this returns once in each fork."""
        self.is_taken = True
        os.environ.pop(PLAN_VARIABLE, None)
        sys.settrace(None)  # nobody reads what `coverage run` measures here
        if self.plan.get("serves"):
            self._serve()
        self._first_environment = dict(os.environ)
        self.report("runner")

    def release(self) -> None:
        self.is_taken = False
        os.environ[PLAN_VARIABLE] = self._plan_file
        self._report_modules()

    def start_test(self, test_id: str, path: str, name: str, **facts: object) -> None:
        self.report("start", id=test_id, path=path, name=name, **facts)
        if self.tracer:
            self.tracer.start_test()

    def end_test(self, test_id: str, outcome: str, seconds: float) -> None:
        marks = self.tracer.end_test() if self.tracer else []
        self.report("end", id=test_id, outcome=outcome, seconds=seconds, marks=marks)

    def note_import(self, name: str) -> None:
        """Once the project has set a variable, a library may depend on it, and so cannot be loaded in advance."""
        if self._first_environment and self.plan["tests"] is None:
            variables = dict(os.environ)
            variables.pop("PYTEST_CURRENT_TEST", None)
            if variables == self._first_environment:
                self._imported_early.append(name)
            else:
                self._first_environment = {}

    def load_project_by_content(self) -> None:
        """Python's own bytecode goes by a file's size and second, which a rewritten file may share."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = loader.path
            if type(loader) is not SourceFileLoader or not self.is_project_file(path):
                return usual(loader, name)
            if self.tracer and self.tracer.follows(path):
                return self.tracer.marked_code(path)
            return self.compiled(path, "plain", lambda: loader.source_to_code(loader.get_data(path), path))

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def compiled(self, path: str, way: str, compile_it: Callable[[], CodeType]) -> CodeType:
        with FileIO(path) as source:
            key = sha256(ascii((sys.version, sys.flags.optimize, way, path)).encode() + source.readall())
        kept = os.path.join(self.plan["bytecode"], key.hexdigest())
        with suppress(OSError, EOFError, ValueError), FileIO(kept) as file:
            return marshal.loads(file.readall())  # type: ignore[no-any-return]
        code = compile_it()
        with suppress(OSError), FileIO(kept, "w") as file:
            file.write(marshal.dumps(code))
        return code

    def _finish(self) -> None:
        if self.tracer:
            self.report("shared", marks=self.tracer.all_shared())
        self._report.close()
        if self._is_fork:
            os._exit(0)  # the project's own exit handlers have run, and freeing every object would only take time

    def _report_modules(self) -> None:
        if not self.plan["reports_modules"]:
            return
        files = _module_files()
        libraries = {
            name: files[name]
            for name in self._imported_early
            if name in files and not self.is_project_file(files[name]) and not _is_pytest_plugin(name)
        }
        own = [name for name in files if self.is_project_file(files[name])]
        rivals = [name for name in {name.partition(".")[0] for name in own} if self._is_also_elsewhere(name)]
        self.report("modules", files=files, libraries=libraries, rivals=rivals)

    def _is_also_elsewhere(self, name: str) -> bool:
        """Whether an import would find this package if the project's folders were not searched."""
        search_path = sys.path
        sys.path = [folder for folder in search_path if not self.is_project_file(os.path.join(folder, name))]
        try:
            for finder in sys.meta_path:
                with suppress(Exception):
                    spec = finder.find_spec(name, None)
                    if spec and not self.is_project_file(spec.origin):
                        return True
            return False
        finally:
            sys.path = search_path

    def _serve(self) -> None:
        """Standard input gives the libraries to import. Then fork for each plan that arrives, until it closes."""
        requests = os.fdopen(os.dup(0), "rb")
        answers = os.dup(1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        answer = partial(_answer, answers)
        libraries = requests.readline()
        if not (libraries and self._prepare_to_fork(json.loads(libraries))):
            os._exit(0)
        gc.freeze()  # or each fork would copy all memory when it collects
        answer("ready")
        for request in requests:
            child = os.fork()
            if child == 0:
                os.setsid()
                requests.close()
                os.close(answers)
                self.plan = json.loads(request)
                self._is_fork = True
                return
            is_wanted = True
            while is_wanted and not os.waitpid(child, os.WNOHANG)[0]:
                is_wanted = not select.select([requests], [], [], 0.002)[0]
            with suppress(OSError):
                os.killpg(child, signal.SIGKILL)
            answer("done")
        os._exit(0)

    def _prepare_to_fork(self, libraries: dict[str, str]) -> bool:
        """Import the libraries. False if a fork would not be as good as a fresh start."""
        try:
            for name in libraries:
                import_module(name)
        except Exception:
            return False
        files = _module_files()
        are_the_same = all(files.get(name) == file for name, file in libraries.items())
        return are_the_same and threading.active_count() == 1 and not any(map(self.is_project_file, files.values()))


def _answer(descriptor: int, word: str) -> None:
    os.write(descriptor, f"\n{ANSWER} {word}\n".encode())


def _module_files() -> dict[str, str]:
    files = {}
    for name, module in list(sys.modules.items()):
        with suppress(AttributeError):
            file = object.__getattribute__(module, "__dict__").get("__file__")  # this wakes no lazy module
            if isinstance(file, str):
                files[name] = os.path.abspath(file)
    return files


def _is_pytest_plugin(name: str) -> bool:
    """pytest warns about one that was imported before it asked."""
    loader = object.__getattribute__(sys.modules[name], "__dict__").get("__loader__")
    return type(loader).__module__.startswith("_pytest")
