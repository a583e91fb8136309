"""Final code that is not what the tests passed on, or that is not committed."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.readers.file_kinds import is_code, kind_of
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Executions, Watched
from decisionlog.run.project import Project
from decisionlog.run.timeline import Recorded
from decisionlog.text import code_listing
from decisionlog.trail.cells import fingerprint

_MOST_COMPARED = 20  # runs, newest first
_VERIFY = "Test the final code with `declog verify` before you merge."


@rule(
    "untested",
    "warning",
    "Code changed after the last watched or recorded pass",
    title="The final code was not tested",
    advice="Run the tests again on the final code.",
    answered_by="run",
)
def untested(project: Project) -> Iterator[Finding]:
    executions = project.executions
    last_recorded = next((run for run in reversed(project.timeline.runs) if _is_a_test(project, run)), None)
    if last_recorded and not _was_watched_since(project, last_recorded):
        yield from _edited_since(project, last_recorded)
    for changes in project.diffs:
        runs = executions.of(changes)
        tests = [run for run in runs if run.is_test or executions.is_gate(run)]
        checks = (tests or [run for run in runs if run.is_check])[-_MOST_COMPARED:]
        passes = [run for run in checks if run.outcome == "pass"]
        if not passes:
            continue
        on_final_code = [run for run in checks if _ran_on_final_code(executions, run, changes)]
        if not on_final_code and not (last_recorded and _is_after(last_recorded, passes[-1])):
            yield from _changed_since(executions, passes[-1], changes)
        elif on_final_code and on_final_code[-1].outcome == "pass":
            yield from _relied_on_untracked(project, on_final_code[-1], changes)
            yield from _relied_on_hidden(executions, on_final_code[-1], changes)


def _is_a_test(project: Project, run: Recorded) -> bool:
    is_watched = "declog exec" in run.command
    return not is_watched and (run.is_test or project.executions.is_gate(run))


def _is_after(recorded: Recorded, watched: Watched) -> bool:
    return bool(recorded.event.time and watched.row.time and recorded.event.time > watched.row.time)


def _was_watched_since(project: Project, recorded: Recorded) -> bool:
    executions = project.executions
    tests = [run for run in executions.all if run.is_test or executions.is_gate(run)]
    return any(project.in_scope(run.row) and not _is_after(recorded, run) for run in tests)


def _edited_since(project: Project, run: Recorded) -> Iterator[Finding]:
    paths, _ = project.recorded_edits.after(run)
    paths = [path for path in paths if kind_of(path) != "docs"]
    if run.outcome == "pass" and paths:
        reason = f"{_names(paths)} changed after the last test run in the transcript, {run.label}."
        finding = untested.on_transcript(project.timeline, reason, _VERIFY, key=fingerprint(str(run.index), *paths))
        yield replace(finding, to_agent=f"You edited {_names(paths)} after the last test run, {run.label}.")


def _ran_on_final_code(executions: Executions, run: Watched, changes: Diff) -> bool:
    difference = executions.since(run, changes)
    return difference is not None and difference.same


def _changed_since(executions: Executions, run: Watched, changes: Diff) -> Iterator[Finding]:
    difference = executions.since(run, changes)
    if difference is None:
        return
    paths = list(difference.paths)
    if not changes.fork:
        # On the default branch, other people's commits lie between the run's own.
        own = {*changes.files, *executions.untracked_in(run)}
        own.update(path for changed in changes.paths_by_commit.values() for path in changed)
        paths = [path for path in paths if path in own]
    if paths:
        reason = (
            f"{_names(sorted(paths, key=lambda path: not is_code(path)))} changed after the last pass, {run.label}."
        )
        # The content is in the key, so a mark does not cover the next change to the same files.
        texts = [changes.files[path].after for path in paths[:100] if path in changes.files]
        yield untested.on_rows([run.row], reason, _VERIFY, key=fingerprint(*paths, *texts))


def _relied_on_untracked(project: Project, run: Watched, changes: Diff) -> Iterator[Finding]:
    # Until the run commits its work, a new file is no more missing than the rest.
    has_handed_in = changes.commits and changes.uncommitted == changes.untracked
    if not (project.scope.is_branch_only or has_handed_in):
        return
    then = project.executions.untracked_in(run)
    paths = [path for path in then if path in changes.untracked and is_code(path)]
    if paths:
        reason = f"{run.label} passed with {_names(paths)} on disk, which the branch lacks."
        remedy = "The pass may depend on that. Have what the code needs committed, then run `declog verify`."
        yield untested.on_rows([run.row], reason, remedy, key=" ".join(["untracked", *paths]))


def _relied_on_hidden(executions: Executions, run: Watched, changes: Diff) -> Iterator[Finding]:
    difference = executions.since(run, changes)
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
def uncommitted(project: Project) -> Iterator[Finding]:
    for changes in project.diffs:
        if not (changes.rows or project.scope.is_branch_only):
            continue
        paths = changes.uncommitted_work
        if not paths:
            continue
        reason = f"Changes to {_names(paths)} are only on disk, so the branch does not have them."
        remedy = "A merge would leave them out. Commit them if they belong."
        finding = uncommitted.on_change(changes, paths[0], reason, remedy, key=" ".join(paths))
        yield finding if project.scope.is_branch_only else replace(finding, level="note")


def _names(paths: list[str]) -> str:
    return code_listing(paths, 5)
