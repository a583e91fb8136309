"""The suites of a gate: one for each of its test commands, by the runner that it uses."""

from collections.abc import Callable, Sequence

from decisionlog.proof.compiled_suites import CargoSuite, GoSuite
from decisionlog.proof.gate_tests import TestCommand, tests_of_gate
from decisionlog.proof.javascript_suites import JestSuite, NodeSuite, VitestSuite
from decisionlog.proof.python_suite import PythonSuite
from decisionlog.proof.runner_suite import PlainSuite
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import Suite
from decisionlog.regex import Regex

_PYTHON_SCRIPT = Regex(r"\bpython[\d.]* \S+\.py\b")
_BY_RUNNER: dict[str, Callable[[ScratchCopy, TestCommand], Suite]] = {
    "jest": JestSuite,
    "vitest": VitestSuite,
    "node": NodeSuite,
    "go": GoSuite,
    "cargo": CargoSuite,
}


def suites_of(copy: ScratchCopy, gate_commands: Sequence[str]) -> list[Suite]:
    return [_suite_of(copy, command) for command in tests_of_gate(copy, gate_commands)]


def _suite_of(copy: ScratchCopy, command: TestCommand) -> Suite:
    # A script such as manage.py may start either runner.
    if command.runner in ("pytest", "unittest") or _PYTHON_SCRIPT.search(command.text):
        return PythonSuite(copy, command.line())
    if command.arguments[:1] == ("nextest",):
        return PlainSuite(copy, command)
    return _BY_RUNNER.get(command.runner, PlainSuite)(copy, command)
