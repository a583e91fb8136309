"""Stubs that a row calls finished."""

import re
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.changes.model import MAX_FILE_BYTES, Observation
from decisionlog.changes.stubs import Stub, new_stubs, stubs_in
from decisionlog.checks.command_runs import Executions
from decisionlog.checks.finding import Finding
from decisionlog.checks.reported_work import admits_a_stub, reports_finished_work
from decisionlog.checks.rule import diff_rule
from decisionlog.checks.run_changes import Diff
from decisionlog.similarity.english.tokens import stem
from decisionlog.text import code, listing, quote
from decisionlog.trail.row import Row

_MOST_COMPARED = 50  # stubs in one file, and rows on it, newest first
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
# Words in a function's name that say nothing of its subject.
_GENERIC = frozenset({"get", "set", "add", "new", "run", "is", "to", "do", "on", "of", "for", "test", "handl", "make"})


@diff_rule(
    "placeholder",
    "warning",
    "A row reports finished work, and the lines that it added are a stub",
    title="Calls a stub finished",
    advice="Write the code, or say what is left to do in a new row{superseding}.",
    answered_by="writer",
)
def placeholder(changes: Diff, executions: Executions) -> Iterator[Finding]:
    for path, change in changes.files.items() if changes.rows else ():
        if stubs := new_stubs(change)[:_MOST_COMPARED]:
            yield from _in_file(changes, path, stubs)


def _in_file(changes: Diff, path: str, stubs: list[Stub]) -> Iterator[Finding]:
    rows = changes.rows_for(path)[-_MOST_COMPARED:]
    admitted = any(map(admits_a_stub, rows))
    for row in filter(reports_finished_work, reversed(rows)):
        own = _stubs_of_row(changes, row, path, stubs, by_name_only=admitted)
        if own:
            yield _finding(changes, row, path, own)
            stubs = [stub for stub in stubs if stub not in own]


def _stubs_of_row(changes: Diff, row: Row, path: str, stubs: list[Stub], *, by_name_only: bool) -> list[Stub]:
    """Those that the row speaks of, and that were there when it was written."""
    pointers = [evidence.pointer for evidence in changes.resolver.evidence(row) if evidence.path == path]
    if by_name_only and _lost_its_commit(changes, row):
        return []  # the stub may be the work of the row that admits it
    then = {stub.name: stub for stub in _stubs_as_of(changes, row, path, stubs)}
    own = []
    for stub in stubs:
        if stub.name not in then:
            continue
        is_cited = any(stub.name in re.split(r"\W+", pointer.anchor) for pointer in pointers)
        if not by_name_only:
            is_cited |= any(then[stub.name].overlaps(pointer.lines) for pointer in pointers)
        if is_cited or _names(row, stub):
            own.append(stub)
    return own


def _lost_its_commit(changes: Diff, row: Row) -> bool:
    commits = [evidence for evidence in changes.resolver.evidence(row) if evidence.pointer.kind == "commit"]
    return any(not changes.repo.commit(evidence.pointer.target) for evidence in commits)


def _stubs_as_of(changes: Diff, row: Row, path: str, final: list[Stub]) -> list[Stub]:
    """The file's stubs in the last commit that the row cites. If it cites none, those of the final code."""
    commits = [commit for commit in changes.resolver.cited_commits(row) if commit]
    if not commits:
        return final
    blob = changes.repo.at(commits[-1], path)
    if blob is None or blob.kind != "blob":
        return []
    return stubs_in(path, changes.repo.read(blob, MAX_FILE_BYTES).decode("utf-8-sig", "replace"))


def _names(row: Row, stub: Stub) -> bool:
    """Whether the decision has the words of the function's name, as "implemented refunds" has those of `refund`."""
    wanted = _stems(stub.name) - _GENERIC
    return bool(wanted) and wanted <= _stems(row.decision)


def _stems(text: str) -> set[str]:
    return {stem(word.lower()) for word in _WORD.findall(text[:1000])}


def _finding(changes: Diff, row: Row, path: str, stubs: list[Stub]) -> Finding:
    names = sorted({stub.name for stub in stubs})
    what = "is a stub" if len(names) == 1 else "are stubs"
    reason = (
        f"{quote(row.decision)} is reported as {quote(row.result, 40)}, but in {code(path)}, "
        f"{listing([code(name) for name in names])} {what}: {code(stubs[0].body, 80)}."
    )
    remedy = "Read the hunk, and send the run back if this work was needed."
    seen = [Observation(path, what, stub.last) for stub in stubs]
    finding = placeholder.on_change(changes, path, reason, remedy, key="\n".join(names), seen=seen)
    return replace(finding, trail=row.trail, lines=(row.line,), rows=(row.id,))
