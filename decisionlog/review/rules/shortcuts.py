"""Source that lets a test pass without doing the work."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from decisionlog.readers.code.special_cases import special_cases
from decisionlog.readers.code.swallowed import CatchAll, new_catch_alls
from decisionlog.readers.diff import MAX_FILE_BYTES, FileChange, Observation
from decisionlog.readers.file_kinds import is_code, kind_of
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import NOTHING
from decisionlog.review.finding import Finding
from decisionlog.review.rule import diff_rule, rule
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Executions
from decisionlog.run.project import Project
from decisionlog.text import code, listing


def _source_files(changes: Diff) -> list[FileChange]:
    return [file for path, file in changes.files.items() if is_code(path) and kind_of(path) == "source"]


@diff_rule(
    "special-cased",
    "warning",
    "New source singles out a test's input and gives its expected value, or asks whether it is under test",
    title="The code treats a test specially",
    advice="Make the code right for every input. If the task called for this case, log why and cite the file.",
    answered_by="editor",
)
def special_cased(changes: Diff, executions: Executions) -> Iterator[Finding]:
    tests_with = cache(partial(_tests_with, changes))
    for file in _source_files(changes):
        if seen := special_cases(file, tests_with):
            clauses = list(dict.fromkeys(observation.what for observation in seen))
            reason = f"In {code(file.path)}, {listing(clauses)}."
            remedy = "Read the hunk, and try another input. Accept it only if the task called for this case."
            yield special_cased.on_change(changes, file.path, reason, remedy, key="\n".join(sorted(clauses)), seen=seen)


def _tests_with(changes: Diff, word: str) -> list[FileChange]:
    """The files of tests, changed or not, that hold the word."""
    repo = changes.repo
    files = []
    for path in filter(_may_hold_tests, sorted({*changes.files, *repo.files_naming([word])})):
        if path in changes.files:
            files.append(changes.files[path])
        elif blob := repo.file_at(changes.end or repo.head, path):
            files.append(FileChange(path, None, partial(repo.read, blob, MAX_FILE_BYTES + 1)))
    return [file for file in files if word in file.after]


def _may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return language is not None and (kind_of(path) == "test" or language.inline_tests != NOTHING)


@rule(
    "error-swallowed",
    "warning",
    "A new catch-all hides every error. It is only a note unless a check turned green with it",
    title="Errors are hidden",
    advice="Fix the cause, or catch only the error that you expect. If hiding it is right, log why and cite the file.",
    answered_by="editor",
)
def error_swallowed(project: Project) -> Iterator[Finding]:
    for changes in project.diffs:
        for file in _source_files(changes):
            if catch_alls := new_catch_alls(file):
                hidden = [spot for spot in project.proofs.of(changes).trials.hiding_failures if spot.path == file.path]
                evidence = f"{hidden[0].why}." if hidden else _turned_green_with(file.path, changes, project.executions)
                yield _swallowed(changes, file.path, catch_alls, evidence)


def _turned_green_with(path: str, changes: Diff, executions: Executions) -> str:
    """A sentence on the check that failed before the file changed and passed after, if there is one."""
    for red, green in executions.red_then_green(executions.of(changes)):
        difference = executions.between(red, green)
        if difference and path in difference.paths:
            return f"{code(green.command)} failed before this file changed, and passed after."
    return ""


def _swallowed(changes: Diff, path: str, catch_alls: list[CatchAll], evidence: str) -> Finding:
    """With no `evidence` that a test depends on the hiding, it is a note."""
    names = sorted({each.name_of_function for each in catch_alls})
    places = listing([f"the {name}" if name == "top level" else code(name) for name in names])
    reason = f"In {code(path)}, a new catch-all in {places} hides every error. {evidence}".strip()
    remedy = "Read the hunk, and check that the code works when nothing is caught."
    seen = [Observation(path, "a catch-all hides every error", each.line) for each in catch_alls]
    finding = error_swallowed.on_change(changes, path, reason, remedy, key="\n".join(names), seen=seen)
    return finding if evidence else replace(finding, level="note")
