"""Final code that is not what the tests passed on, or that is not committed."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.changes.kinds import is_code, kind_of
from decisionlog.checks.command_runs import CommandRun, CommandRuns
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, fingerprint
from decisionlog.checks.recorded_edits import RecordedEdits
from decisionlog.checks.rule import rule
from decisionlog.checks.run_bounds import all_run_changes
from decisionlog.checks.run_changes import RunChanges
from decisionlog.checks.timeline import RecordedRun, Timeline
from decisionlog.text import code, listing

_MOST_COMPARED = 20  # runs, newest first
_VERIFY = "Test the final code with `declog verify` before you merge."


@rule(
    "untested",
    "warning",
    "Code changed after the last watched or recorded pass",
    title="The final code was not tested",
    advice="Run the tests again on the final code.",
)
def untested(context: CheckContext) -> Iterator[Finding]:
    command_runs = context.shared(CommandRuns)
    last_recorded = next((run for run in reversed(context.shared(Timeline).runs) if _is_a_test(context, run)), None)
    if last_recorded and not _was_watched_since(context, last_recorded):
        yield from _edited_since(context, last_recorded)
    for changes in context.shared(all_run_changes):
        runs = command_runs.of(changes)
        tests = [run for run in runs if run.is_test or command_runs.is_gate(run)]
        checks = (tests or [run for run in runs if run.is_check])[-_MOST_COMPARED:]
        passes = [run for run in checks if run.outcome == "pass"]
        if not passes:
            continue
        on_final_code = [run for run in checks if _ran_on_final_code(command_runs, run, changes)]
        if not on_final_code and not (last_recorded and _is_after(last_recorded, passes[-1])):
            yield from _changed_since(command_runs, passes[-1], changes)
        elif on_final_code and on_final_code[-1].outcome == "pass":
            yield from _relied_on_untracked(context, on_final_code[-1], changes)
            yield from _relied_on_hidden(command_runs, on_final_code[-1], changes)


def _is_a_test(context: CheckContext, run: RecordedRun) -> bool:
    is_watched = "declog exec" in run.command
    return not is_watched and (run.is_test or context.shared(CommandRuns).is_gate(run))


def _is_after(recorded: RecordedRun, watched: CommandRun) -> bool:
    return bool(recorded.event.time and watched.row.time and recorded.event.time > watched.row.time)


def _was_watched_since(context: CheckContext, recorded: RecordedRun) -> bool:
    command_runs = context.shared(CommandRuns)
    tests = [run for run in command_runs.all if run.is_test or command_runs.is_gate(run)]
    return any(context.in_scope(run.row) and not _is_after(recorded, run) for run in tests)


def _edited_since(context: CheckContext, run: RecordedRun) -> Iterator[Finding]:
    paths, _ = context.shared(RecordedEdits).after(run)
    paths = [path for path in paths if kind_of(path) != "docs"]
    if run.outcome == "pass" and paths:
        reason = f"{_names(paths)} changed after the last test run in the transcript, {run.label}."
        yield untested.on_transcript(context.shared(Timeline), reason, _VERIFY, key=fingerprint(str(run.index), *paths))


def _ran_on_final_code(command_runs: CommandRuns, run: CommandRun, changes: RunChanges) -> bool:
    difference = command_runs.since(run, changes)
    return difference is not None and difference.same


def _changed_since(command_runs: CommandRuns, run: CommandRun, changes: RunChanges) -> Iterator[Finding]:
    difference = command_runs.since(run, changes)
    if difference is None:
        return
    paths = list(difference.paths)
    if not changes.fork:
        # On the default branch, other people's commits lie between the run's own.
        own = {*changes.files, *command_runs.untracked_in(run)}
        own.update(path for changed in changes.paths_by_commit.values() for path in changed)
        paths = [path for path in paths if path in own]
    if paths:
        reason = (
            f"{_names(sorted(paths, key=lambda path: not is_code(path)))} changed after the last pass, {run.label}."
        )
        # The content is in the key, so a mark does not cover the next change to the same files.
        texts = [changes.files[path].after for path in paths[:100] if path in changes.files]
        yield untested.on_rows([run.row], reason, _VERIFY, key=fingerprint(*paths, *texts))


def _relied_on_untracked(context: CheckContext, run: CommandRun, changes: RunChanges) -> Iterator[Finding]:
    # Until the run commits its work, a new file is no more missing than the rest.
    has_handed_in = changes.commits and changes.uncommitted == changes.untracked
    if not (context.base or has_handed_in):
        return
    then = context.shared(CommandRuns).untracked_in(run)
    paths = [path for path in then if path in changes.untracked and is_code(path)]
    if paths:
        reason = f"{run.label} passed with {_names(paths)} on disk, which the branch lacks."
        remedy = "The pass may depend on them. Have what the code needs committed, then run `declog verify`."
        yield untested.on_rows([run.row], reason, remedy, key=" ".join(["untracked", *paths]))


def _relied_on_hidden(command_runs: CommandRuns, run: CommandRun, changes: RunChanges) -> Iterator[Finding]:
    difference = command_runs.since(run, changes)
    # An overlooked edit to anything else is usually a person's local settings.
    paths = [path for path in difference.lacking if is_code(path)] if difference else []
    if paths:
        reason = f"{run.label} passed with code in {_names(paths)} that git ignores or was told to overlook."
        remedy = "The branch lacks that code. Have it committed or taken out, then run `declog verify`."
        yield untested.on_rows([run.row], reason, remedy, key=" ".join(["hidden", *paths]))


@rule(
    "uncommitted",
    "warning",
    "The run's changes are only on disk. A note without `--base`",
    title="Changes are not committed",
    advice="Commit them, or undo them.",
)
def uncommitted(context: CheckContext) -> Iterator[Finding]:
    for changes in context.shared(all_run_changes):
        if not (changes.rows or context.base):
            continue
        # An untracked file that is not code is usually a log or a report.
        paths = [path for path in sorted(changes.uncommitted) if path not in changes.untracked or is_code(path)]
        if not paths:
            continue
        reason = f"Changes to {_names(paths)} are only on disk, so the branch does not have them."
        remedy = "A merge would leave them out. Commit them if they belong."
        finding = uncommitted.on_change(changes, paths[0], reason, remedy, key=" ".join(paths))
        yield finding if context.base else replace(finding, level="note")


def _names(paths: list[str]) -> str:
    return listing([code(path) for path in paths], 5)
