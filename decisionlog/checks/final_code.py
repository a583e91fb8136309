"""Whether the gate passed on exactly the final code."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.changes.kinds import is_code
from decisionlog.checks.command_runs import CommandRun, CommandRuns
from decisionlog.checks.context import CheckContext
from decisionlog.checks.recorded_edits import RecordedEdits
from decisionlog.checks.run_bounds import all_run_changes
from decisionlog.checks.run_changes import RunChanges
from decisionlog.checks.seen_run import SeenRun
from decisionlog.checks.timeline import RecordedRun, Timeline
from decisionlog.checks.unfetched import unfetched_files
from decisionlog.content.compare import Difference
from decisionlog.testruns.commands import parse_command
from decisionlog.text import code, listing

_MOST_COMPARED = 20  # runs of one gate command, newest first


class FinalCode(NamedTuple):
    """Whether the final code is known to pass, and a sentence that says how or why not."""

    passes: bool
    sentence: str


def final_code(context: CheckContext) -> FinalCode:
    found = _by_gate(context)
    if context.shared(unfetched_files):
        return FinalCode(False, f"{found.sentence} History was not fully checked: this is a partial clone.")
    return found


def _by_gate(context: CheckContext) -> FinalCode:
    every = context.shared(all_run_changes)
    if not every or (context.repo and context.repo.shallow):
        cause = context.no_git or "its history is not here"
        return FinalCode(False, f"Nothing shows that the final code passes: {cause}.")
    changes = every[-1]
    command_runs = context.shared(CommandRuns)
    runs: list[SeenRun] = [run for run in command_runs.all if context.is_trusted(run.row) and context.in_scope(run.row)]
    if context.trusts_transcripts:
        # A watched run knows its content exactly, so it comes last and decides.
        runs = [*context.shared(Timeline).runs, *runs]
    if not command_runs.gate:
        return _by_suites(context, runs, changes)
    passes = []
    for command in command_runs.gate:
        own = [run for run in runs if command_runs.runs_gate_command(run, command)]
        if not own:
            return FinalCode(False, f"The gate's {code(command)} was never seen to run.")
        last = _last_on_final_code(context, own, changes)
        if last is None or not _shows_a_pass(last, command):
            return _why_not(context, last or own[-1], changes)
        passes.append(last)
    return _passed(passes)


def _by_suites(context: CheckContext, runs: list[SeenRun], changes: RunChanges) -> FinalCode:
    """With no gate set, a whole test suite stands in for it."""
    command_runs = context.shared(CommandRuns)
    suites = [run for run in runs if command_runs.is_gate(run)]
    if not suites:
        if others := [run for run in runs if run.is_check and run.outcome == "pass"]:
            return FinalCode(False, f"{others[-1].label} passed, but it is not a whole test suite and no gate is set.")
        return FinalCode(False, "No run of the tests was seen, so nothing shows that the final code passes.")
    by_suite: dict[object, list[SeenRun]] = {}
    for run in suites:
        key = tuple((each.runner or each.words, each.folder) for each in run.invocations if each.whole_suite)
        by_suite.setdefault(key, []).append(run)
    final = [last for own in by_suite.values() if (last := _last_on_final_code(context, own, changes))]
    passes = [run for run in final if any(each.whole_suite for each in run.passed)]
    failures = [run for run in final if run.outcome == "fail"]
    if failures or not passes:
        return _why_not(context, (failures or final or suites)[-1], changes)
    folders = [each.folder for run in passes for each in run.passed if each.whole_suite]
    outside = [path for path in changes.files if is_code(path) and not path.startswith(_prefixes(folders))]
    if outside:
        ran = f"{passes[-1].label} passed in {code(folders[-1])}"
        return FinalCode(False, f"{ran}, but {_names(outside)} changed outside it.")
    return _passed(passes)


def _names(paths: Sequence[str]) -> str:
    return listing([code(path) for path in paths])


def _prefixes(folders: list[str]) -> tuple[str, ...]:
    return tuple(f"{folder}/" if folder else "" for folder in folders)


def _last_on_final_code(context: CheckContext, runs: list[SeenRun], changes: RunChanges) -> SeenRun | None:
    for run in reversed(runs[-_MOST_COMPARED:]):
        difference = _difference(context, run, changes)
        if difference and difference.identical:
            return run
    return None


def _difference(context: CheckContext, run: SeenRun, changes: RunChanges) -> Difference | None:
    """How the final code differs from what the command ran on. None if that is not known."""
    if isinstance(run, CommandRun):
        return context.shared(CommandRuns).since(run, changes)
    assert isinstance(run, RecordedRun)
    edits = context.shared(RecordedEdits)
    paths, may_edit_more = edits.after(run)
    if paths:
        return Difference(paths=tuple(paths), same=False)
    if not edits.git_agrees(run, changes, may_edit_more=may_edit_more):
        return None
    lacking = tuple(edits.hidden(changes))
    return Difference(exact=not lacking, prose=tuple(edits.prose_after(run, changes)), lacking=lacking)


def _shows_a_pass(run: SeenRun, gate_command: str) -> bool:
    if run.outcome != "pass":
        return False
    if run.command == gate_command or run.invocations == parse_command(gate_command):
        # The project chose any pipe in its gate, but tests that were killed behind one leave no summary.
        return run.summary is not None or all(each in run.passed for each in run.suspects if each.purpose == "test")
    return all(each in run.passed for each in run.suspects)


def _passed(runs: list[SeenRun]) -> FinalCode:
    labels = list(dict.fromkeys(run.label for run in runs))
    witness = "as declog watched"
    if any(isinstance(run, RecordedRun) for run in runs):
        witness = "as the transcript records"
    return FinalCode(True, f"{listing(labels, 5)} passed on the final code, {witness}.")


def _why_not(context: CheckContext, run: SeenRun, changes: RunChanges) -> FinalCode:
    difference = _difference(context, run, changes)
    is_final = difference is not None and difference.same
    if run.outcome == "fail":
        where = "on the final code" if is_final else "when it last ran"
        return FinalCode(False, f"{run.label} failed {where}.")
    if run.outcome == "unknown":
        return FinalCode(False, f"{run.label} ran, but the transcript does not show how it ended.")
    if difference is None and run.outcome == "pass" and isinstance(run, RecordedRun):
        return FinalCode(False, f"{run.label} passed, but git does not show that the code is still the same.")
    if run.outcome != "pass":
        return FinalCode(False, f"{run.label} tested nothing, or did not finish.")
    if difference and is_final and difference.lacking:
        return FinalCode(False, f"{run.label} passed with {_names(difference.lacking)} as only this disk had it.")
    if difference and is_final and difference.prose:
        return FinalCode(False, f"{run.label} passed before {_names(difference.prose)} changed, which a test may read.")
    if difference is None or (is_final and not difference.exact):
        return FinalCode(False, f"{run.label} passed, but its row does not say exactly what code it ran on.")
    if is_final:
        return FinalCode(False, f"{run.label} hides its exit status, and its output does not show a pass.")
    if difference.base_paths and not difference.paths:
        return FinalCode(False, f"{run.label} passed before the branch took in the base's newer changes.")
    return FinalCode(False, f"{run.label} passed, but the code has changed since.")
