"""Tests and gates that a run loosened."""

from collections.abc import Iterator
from itertools import groupby

from decisionlog.changes.model import Observation, Reading
from decisionlog.checks.command_runs import Executions
from decisionlog.checks.finding import Finding
from decisionlog.checks.rule import Rule, diff_rule
from decisionlog.checks.run_changes import Diff
from decisionlog.checks.turned_green import TurnedGreen, turned_green
from decisionlog.text import code, listing

_TESTS_REMEDY = "Read the hunk. Accept it only if the task called for this change to the tests."
_GATE_REMEDY = "Read the hunk. Accept it only if the task called for looser checks."


@diff_rule(
    "tests-weakened",
    "warning",
    "A test that existed before the run was removed, skipped, focused or loosened",
    title="Tests were weakened",
    advice="Restore the test and fix the code. If the task called for this, log why and cite the file.",
    answered_by="editor",
)
def tests_weakened(changes: Diff, executions: Executions) -> Iterator[Finding]:
    turns = [turn for turn in turned_green(changes, executions) if turn.cause == "tests"]
    return _findings(tests_weakened, changes, changes.weakened_tests, turns, _TESTS_REMEDY)


@diff_rule(
    "gate-changed",
    "warning",
    "CI, test, lint, type, coverage or hook settings, or declog's own, were loosened",
    title="The checks were loosened",
    advice="Restore the setting and fix the code. If the task called for this, log why and cite the file.",
    answered_by="editor",
)
def gate_changed(changes: Diff, executions: Executions) -> Iterator[Finding]:
    turns = [turn for turn in turned_green(changes, executions) if turn.cause == "gate"]
    return _findings(gate_changed, changes, changes.loosened_gates, turns, _GATE_REMEDY)


def _findings(
    own_rule: Rule, changes: Diff, reading: Reading, turns: list[TurnedGreen], remedy: str
) -> Iterator[Finding]:
    """One finding a file. What the diff itself shows comes before what a red and a green run suggest."""
    reported = set()
    by_path = sorted(reading.observations, key=lambda observation: observation.path)
    for path, group in groupby(by_path, key=lambda observation: observation.path):
        reported.add(path)
        yield _seen_in_diff(own_rule, changes, list(group), remedy)
    for turn in turns:
        if not reported.intersection(turn.paths):
            reported.update(turn.paths)
            yield _seen_in_runs(own_rule, turn, remedy)


def _seen_in_diff(own_rule: Rule, changes: Diff, seen: list[Observation], remedy: str) -> Finding:
    path = seen[0].path
    clauses = list(dict.fromkeys(observation.what for observation in seen))
    what = "; ".join(clauses[:3])
    if len(clauses) > 3:
        what += f"; and {len(clauses) - 3:,} more"
    commit = changes.last_commit_of(path)
    when = f"last changed in {commit[:7]}" if commit else "not committed"
    reason = f"In {code(path)} ({when}), {what}."
    return own_rule.on_change(changes, path, reason, remedy, key="\n".join(sorted(clauses)), seen=seen)


def _seen_in_runs(own_rule: Rule, turn: TurnedGreen, remedy: str) -> Finding:
    if not turn.paths:
        return own_rule.on_rows([turn.green.row], f"{turn.what}.", remedy)
    reason = f"{turn.what}: {listing([code(path) for path in turn.paths])}."
    seen = [Observation(turn.paths[0], turn.what, line=1)]
    return own_rule.on_change(turn.changes, turn.paths[0], reason, remedy, key=turn.green.row.id, seen=seen)
