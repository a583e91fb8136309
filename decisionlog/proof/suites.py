"""The suites of a gate: one for each of its test commands, by the runner that it uses."""

from collections.abc import Callable, Sequence

from decisionlog.proof.gate_tests import TestCommand, tests_of_gate
from decisionlog.proof.javascript_suites import JestSuite, NodeSuite, VitestSuite
from decisionlog.proof.runner_suite import PlainSuite
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.proof.suite import Suite

_BY_RUNNER: dict[str, Callable[[ScratchCopy, TestCommand], Suite]] = {
    "jest": JestSuite,
    "vitest": VitestSuite,
    "node": NodeSuite,
}


def suites_of(copy: ScratchCopy, gate_commands: Sequence[str]) -> list[Suite]:
    commands = tests_of_gate(copy, gate_commands)
    return [_BY_RUNNER.get(command.runner, PlainSuite)(copy, command) for command in commands]
