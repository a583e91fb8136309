"""Which watched failures still stand. Only a later pass answers one; words never do."""

import re
from functools import cached_property

from decisionlog.checks.command_runs import CommandRun, CommandRuns
from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_bounds import all_run_changes
from decisionlog.testruns.commands import covers
from decisionlog.testruns.model import Invocation, Summary

# What a row says, before its command runs, when it only means to find something out.
_FINDING_OUT = re.compile(r"(?i)\b(prob(e|ed|ing)|repro\w*|baseline|explor\w+|investigat\w+|diagnos\w+|spike)\b")
_MOST_COMPARED = 200  # different commands of one program; this keeps a long trail linear


class WatchedFailures:
    """Sets each watched failure beside the passes that came after it."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._runs = context.shared(CommandRuns)

    def standing(self) -> list[CommandRun]:
        failures = [run for run in self._runs.all if run.outcome == "fail" and self._context.in_scope(run.row)]
        return [run for run in failures if not self._is_excused(run) and not self._is_answered(run)]

    def _is_excused(self, failure: CommandRun) -> bool:
        """A failure that was announced is excused, unless it is the gate's on the final code."""
        if not failure.expected_to_fail:
            return False
        if not self._runs.is_gate(failure):
            return True
        for changes in self._context.shared(all_run_changes):
            if failure.row in changes.rows:
                difference = self._runs.since(failure, changes)
                return difference is not None and not difference.same
        return False

    def _is_answered(self, failure: CommandRun) -> bool:
        same = self._last_pass_of.get((failure.command, failure.folder))
        # If a pipe hid the status, only a new summary shows that the tests now pass.
        if same and self._is_later(same, failure) and (same.passed or not failure.is_test):
            return True
        suspects = failure.suspects
        if suspects and all(self._is_covered(each, failure) for each in suspects):
            return True
        green_gates = [run for run in self._green_gates if self._is_later(run, failure)]
        if failure.is_test:
            return any(_is_wider_suite(gate, failure) for gate in green_gates)
        return bool(green_gates) and _was_only_a_step(failure)

    def _is_covered(self, invocation: Invocation, failure: CommandRun) -> bool:
        passes = list(self._passes_by_program.get(_program(invocation), {}).items())[-_MOST_COMPARED:]
        later = [each for each, run in passes if self._is_later(run, failure)]
        if invocation.purpose == "setup":
            return any(each.purpose == "setup" for each in later)  # a download, retried from anywhere
        return any(covers(each, invocation) for each in later)

    def _is_later(self, run: CommandRun, failure: CommandRun) -> bool:
        return self._runs.position[run] > self._runs.position[failure]

    @cached_property
    def _passes(self) -> list[CommandRun]:
        return [run for run in self._runs.all if run.outcome == "pass" and self._context.is_trusted(run.row)]

    @cached_property
    def _last_pass_of(self) -> dict[tuple[str, str], CommandRun]:
        return {(run.command, run.folder): run for run in self._passes}

    @cached_property
    def _passes_by_program(self) -> dict[str, dict[Invocation, CommandRun]]:
        found: dict[str, dict[Invocation, CommandRun]] = {}
        for run in self._passes:
            for invocation in run.passed:
                found.setdefault(_program(invocation), {})[invocation] = run
        return found

    @cached_property
    def _green_gates(self) -> list[CommandRun]:
        latest = sorted(self._last_pass_of.values(), key=self._runs.position.__getitem__)[-_MOST_COMPARED:]
        return [run for run in latest if run.passed and self._runs.is_gate(run)]


def _program(invocation: Invocation) -> str:
    return invocation.runner or invocation.words[0].rpartition("/")[2]


def _was_only_a_step(failure: CommandRun) -> bool:
    """Whether the command looked at or fetched something, so that a green gate makes its failure history."""
    if failure.is_check:
        return False
    if all(each.purpose in ("probe", "setup") for each in failure.invocations):
        return True
    return bool(_FINDING_OUT.search(f"{failure.row.phase} {failure.row.decision}"))


def _is_wider_suite(gate: CommandRun, failure: CommandRun) -> bool:
    """Whether a green gate ran the failed tests by another road, as `make test` runs pytest's."""
    if not any(_holds(ran.folder, failed.folder) for ran in gate.passed for failed in failure.suspects):
        return False
    if not (gate.summary and failure.summary):
        # With no counts to compare, only the project's own script is taken to hold a runner's tests.
        is_script = any(each.whole_suite and not each.runner for each in gate.passed)
        return is_script and all(each.runner for each in failure.suspects)
    # Another script, such as `make e2e`, may use the same runner for other tests.
    is_plain = all(each.runner or each.whole_suite for each in failure.suspects)
    if all(each.runner for each in (*failure.suspects, *gate.suspects)):
        return False  # two runners' own command lines were already compared
    return is_plain and gate.summary.runner == failure.summary.runner and _ran(gate.summary) >= _ran(failure.summary)


def _holds(folder: str, other: str) -> bool:
    return not folder or f"{other}/".startswith(f"{folder}/")


def _ran(summary: Summary) -> int:
    return summary.passed + summary.failed
