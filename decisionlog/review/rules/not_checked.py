"""What cannot be read, and the checks that could not be made."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.git.launcher import FETCH_ALL
from decisionlog.printable import clean
from decisionlog.review.finding import REPOSITORY, Finding
from decisionlog.review.rule import rule
from decisionlog.run.project import Project
from decisionlog.text import code, code_listing, listing
from decisionlog.trail.cells import fingerprint

_NEEDS_GIT = "History, commits and missing evidence were not"


@rule("unreadable", "error", "The repository or a trail cannot be read", title="It cannot be read")
def unreadable(project: Project) -> Iterator[Finding]:
    if project.git_remedy:
        reason = f"The repository cannot be read, so no change to it was checked: {project.no_git}."
        yield unreadable.on_file(REPOSITORY, reason, project.git_remedy)
    for name, problem in project.trailset.unreadable.items():
        finding = unreadable.on_file(name, problem, "None of its rows was checked.")
        stored = fingerprint("malformed", name, "The file could not be read, so none of it was checked.")
        yield replace(finding, fingerprint=stored)  # the one that stored marks hold


@rule("not-checked", "note", "A check could not be made", subject="limit", title="Something could not be checked")
def not_checked(project: Project) -> Iterator[Finding]:
    yield from _unread_files(project)
    yield from _unchecked_guards(project)
    yield from _left_on_remote(project)
    if not project.trailset.trails or project.git_remedy:
        return
    repo = project.repo
    first = project.trailset.trails[0].name
    if repo is None or not repo.head:
        reason = f"{_NEEDS_GIT} checked: {project.no_git or 'the repository has no commits'}."
        yield not_checked.on_file(first, reason, "Run this in a git repository with commits to check them.")
    elif repo.shallow:
        cause = "the clone is shallow"
        if project.scope.has_base and not project.scope.base.fork:
            cause += ", and the merge base is not in it"
        reason = f"{_NEEDS_GIT} fully checked: {cause}."
        yield not_checked.on_file(first, reason, "Run `git fetch --unshallow`, or set `fetch-depth: 0`.")
    elif names := _never_committed(project):
        reason = f"Edits to unmarked rows were not checked in {listing(names)}: git has no history of them."
        yield not_checked.on_file(names[0], reason, "`declog track` stages a trail, if you want it guarded.")


def _left_on_remote(project: Project) -> Iterator[Finding]:
    if paths := project.unfetched:
        names = code_listing(paths)
        reason = f"History was not fully checked: this partial clone lacks other versions of {names}."
        remedy = f"Run `{FETCH_ALL}`, or clone without `--filter`."
        yield replace(
            not_checked.on_file(paths[0], reason, remedy), fingerprint=fingerprint(not_checked.name, "partial")
        )


def _unread_files(project: Project) -> Iterator[Finding]:
    for changes in project.diffs:
        for path, why in (*changes.weakened_tests.unread, *changes.loosened_gates.unread):
            reason = f"Changes to {code(path)} were not checked: {why}."
            yield not_checked.on_change(changes, path, reason, "Read its diff yourself.", key=why)


def _unchecked_guards(project: Project) -> Iterator[Finding]:
    guarded = project.guard_breaches
    for changes, path, why in guarded.unsearched:
        reason = f"A guard on {code(path)} was not checked: {why}."
        yield not_checked.on_change(changes, path, reason, "Read its diff yourself.", key=f"guard: {why}")
    for guard, cause in guarded.unusable:
        reason = f"The guard {code(guard.text)} of {guard.decision.row.id} was not checked: {clean(cause)}."
        finding = not_checked.on_file(project.trailset.ledger_file.name, reason, "Give it again with `--guard`.")
        # With a path, it is reported whichever trail was asked for.
        yield replace(finding, path=finding.trail)


def _never_committed(project: Project) -> list[str]:
    """The trails with a row that neither git nor the journal has, such as one that another tool wrote."""
    committed = project.scope.history.added
    journalled = {row.id for trail in project.journal for row in trail.by_row}
    return [
        trail.name
        for trail in project.runs.trails
        if any(row.id not in journalled and row.id not in committed for row in trail.rows)
    ]
