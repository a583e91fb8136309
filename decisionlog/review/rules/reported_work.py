"""Work that a row reports, and that the diff does not show: stubs, and edits that were not made."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from decisionlog.git.log import last_changed
from decisionlog.readers.diff import MAX_FILE_BYTES, Observation
from decisionlog.readers.english.words import stem
from decisionlog.readers.file_kinds import is_code, kind_of
from decisionlog.readers.stubs import Stub, new_stubs, stubs_in
from decisionlog.regex import Regex
from decisionlog.review.finding import Finding
from decisionlog.review.rule import diff_rule
from decisionlog.run.diff import Diff, with_folders
from decisionlog.run.evidence.resolver import NEAR, Evidence
from decisionlog.run.executions import Executions
from decisionlog.text import code, code_listing, quote
from decisionlog.trail.row import Row, is_proposal
from decisionlog.trail.times import is_exact

_EDIT = Regex(
    r"(?i)(?:(?:I|we|also|then) )?(?:add|adjust|align|bump|chang|clamp|convert|correct|delet|edit|extend|extract|fix"
    r"|harden|implement|inlin|modifi|patch|refactor|remov|renam|repair|replac|rework|simplifi|switch|tighten|tweak"
    r"|updat|mov|pinn|wir|introduc|port|guard|round|increas|lower|rais)ed\b"
    r"|(?:(?:I|we|also|then) )?(?:rewrote|wrote|split)\b"
)
# After one of those verbs, these say that no file was edited.
_NO_EDIT = Regex(
    r"(?i)\w+ (?:no|nothing|none|zero|up|down|on|with|course|approach|plans?|tack|my|our|to)\b"
    r"|wrote (?:it|this|that) (?:up|down)\b"
    r"|raised (?:an? |the )?(?:issue|concern|question|ticket|pr)\b"
    r"|.*\b(?:without (?:chang|touch|edit|modify)|unchanged|untouched|no (?:code )?(?:change|edit)s?\b|already"
    r"|temporar|locally|left \S+ (?:alone|as))"
)
_NEW_BEHAVIOUR = Regex(
    r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|feat(?:ure)?|add(?:s|ed)?|implement(?:s|ed)?|support(?:s|ed)?|handle[sd]?"
    r"|repair(?:s|ed)?|correct(?:s|ed)?|introduce[sd]?|allow(?:s|ed)?|prevent(?:s|ed)?)\b"
    r"(?! (?:a |the |more |some )?(?:tests?|docs?|comments?|typos?|types?|lint|formatting|helpers?)\b)"
)
_REFACTORING = Regex(
    r"(?i)\b(?:refactor|rewr[io]t|rework|restructur|reorgani[sz]|reorder|renam|simplif|tid(?:y|ie)|clean|extract|inlin"
    r"|mov(?:e|ing)|split|merg|dedup|consolidat|factor|hoist|flatten|moderni[sz]|optimi[sz]|convert|port(?:ed)?\b|replac"
    r"|switch|swap|spe(?:ed|d) up|faster|readab|lint|perf\b|instead of|same (?:behaviou?r|result|output)|no behaviou?r)"
)
_FINISHED = Regex(r"(?i)\b(?:done|completed?|finished|implemented|fixed|added|shipped|works|working|landed)\b")
_STUB = Regex(
    r"(?i)\b(?:stub|placeholder|scaffold|skeleton|to-?do|fixme|unimplemented|not ?(?:yet )?implemented|signatures?\b"
    r"|no-?op\b|abstract|interface|partial|for now|follow-?up|defer|postpon|out of scope"
    r"|(?:leave|left) (?:\S+ ){0,3}(?:out|for)\b)"
)
# A choice or a reading can be done while the code is still to come.
_NO_CODE = Regex(r"(?i)(?:chose|decided|designed|planned|picked|selected|read|reviewed|found|noted|sketched)\b")
_UNDER_WAY = Regex(r"(?i)\b(?:not|pending|blocked|planned|todo|wip)\b")

_MOST_COMPARED = 50  # stubs in one file, and rows on it, newest first
_WORD = Regex(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
# Words in a function's name that say nothing of its subject.
_GENERIC = frozenset({"get", "set", "add", "new", "run", "is", "to", "do", "on", "of", "for", "test", "handl", "make"})

# Tests and docs are more often cited as proof or as a source. They count only if the decision is about them.
_ABOUT = {
    "test": Regex(r"(?i)(?:\S+ ){1,4}(?:tests?|specs?|assertions?)\b"),
    "docs": Regex(r"(?i)(?:\S+ ){1,4}(?:docs|documentation|readme|changelog)\b"),
}
# The words before a path that make it a reference.
_REFERENCE = Regex(r"(?i)\b(?:see|per|like|as in|cf|from|by|read|reads|follows?|following|match\w*|against)\W*$")


def reports_an_edit(row: Row) -> bool:
    """Whether the decision opens with a verb for an edit that has been made, and the result does not take it back."""
    if not _stands_as_work(row) or row.outcome in ("fail", "reverted"):
        return False
    if not _EDIT.match(row.decision):
        return False
    return not (_NO_EDIT.match(row.decision[:1000]) or _NO_EDIT.match(row.result[:1000]))


def reports_new_behaviour(row: Row) -> bool:
    """Whether the row says that the code now does something else, as a fix or a feature does."""
    return _stands_as_work(row) and bool(_NEW_BEHAVIOUR.search(f"{row.decision[:1000]}; {row.result[:200]}"))


def reports_a_refactoring(row: Row) -> bool:
    """Whether the row says that the code was reshaped, and does what it did."""
    return _stands_as_work(row) and bool(_REFACTORING.search(f"{row.phase} {row.decision[:1000]}; {row.why[:1000]}"))


def reports_finished_work(row: Row) -> bool:
    if not _stands_as_work(row) or admits_a_stub(row) or _NO_CODE.match(row.decision):
        return False
    if row.outcome == "unknown":
        return bool(_FINISHED.search(row.result)) and not _UNDER_WAY.search(row.result)
    return row.outcome == "pass"


def admits_a_stub(row: Row) -> bool:
    """The reason does not count: "it was a stub" is why one writes the real thing."""
    said = f"{row.decision}\n{row.result}"
    return bool(_STUB.search(said)) and not re.match(r"(?i)(?:replaced|removed|filled)\b", row.decision)


def _stands_as_work(row: Row) -> bool:
    # A row with a command is declog's own, and its evidence is the command's output.
    return row.state == "standing" and "command" not in row.fields and not is_proposal(row)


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
    data = changes.repo.read_at(commits[-1], path, MAX_FILE_BYTES)
    return stubs_in(path, data.decode("utf-8-sig", "replace"))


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
        f"{code_listing(names)} {what}: {code(stubs[0].body, 80)}."
    )
    remedy = "Read the hunk, and send the run back if this work was needed."
    seen = [Observation(path, what, stub.last) for stub in stubs]
    finding = placeholder.on_change(changes, path, reason, remedy, key="\n".join(names), seen=seen)
    return replace(finding, trail=row.trail, lines=(row.line,), rows=(row.id,))


@diff_rule(
    "unchanged",
    "warning",
    "A row reports an edit, and the run changed none of the files that it cites",
    title="Reports an edit that is not in the diff",
    advice="Make the edit, or cite the files that did change in a new row{superseding}.",
    answered_by="writer",
)
def unchanged(changes: Diff, executions: Executions) -> Iterator[Finding]:
    if changes.repo.shallow:
        return
    edits = _Edits(changes)
    for row in filter(reports_an_edit, changes.rows):
        if paths := edits.not_made(row):
            names = code_listing(paths)
            reason = f"{quote(row.decision)} reports an edit, but the run did not change {names}."
            remedy = "Look for the edit in the diff, and send the run back if it is not there."
            yield unchanged.on_rows([row], reason, remedy)


class _Edits:
    """Looks for a row's edit wherever it may be: in the run's changes, in the cited commits, or on another branch."""

    def __init__(self, changes: Diff) -> None:
        self._repo = changes.repo
        self._changes = changes

    def not_made(self, row: Row) -> list[str]:
        """The files that the row says it edited. Empty if any file that it cites did change, or may have."""
        if not (row.time and is_exact(row.ts)):
            return []
        cited = self._changes.resolver.evidence(row)
        if any(map(_may_lead_elsewhere, cited)):
            return []
        files = [evidence for evidence in cited if evidence.pointer.kind == "path"]
        paths = {path for evidence in files for path in evidence.matches or (evidence.path,)}
        if not paths.isdisjoint(self._changed):
            return []
        edited = [evidence.path for evidence in files if self._is_said_to_be_edited(row, evidence)]
        if not edited or not paths.isdisjoint(self._changed_elsewhere):
            return []
        if not paths.isdisjoint(self._undone) or not paths.isdisjoint(self._changed_by_cited_commits(row, cited)):
            return []
        return list(dict.fromkeys(edited))

    def _is_said_to_be_edited(self, row: Row, evidence: Evidence) -> bool:
        path = evidence.path
        if not evidence.pointer.sure or path not in self._repo.tracked or _REFERENCE.search(evidence.pointer.lead):
            return False
        kind = kind_of(path)
        if kind in _ABOUT:
            return bool(_ABOUT[kind].match(row.decision)) and "/adr/" not in path
        return is_code(path) or posixpath.basename(path) in row.decision

    @cached_property
    def _changed(self) -> set[str]:
        """With files that were changed and then put back."""
        committed = [path for paths in self._changes.paths_by_commit.values() for path in paths]
        return with_folders([*self._changes.files, *committed, *self._repo.dirty, *self._repo.untracked])

    @cached_property
    def _changed_elsewhere(self) -> set[str]:
        """What anyone has committed or stashed since the run began. An ignored trail outlives its branch."""
        began = self._began
        fork = self._changes.fork
        if fork is None:
            return with_folders(list(last_changed(self._repo, began - NEAR, "--all")))
        on_branches = last_changed(self._repo, began - NEAR, "--all", "--not", fork)
        merged = [path for path, time in last_changed(self._repo, began, fork).items() if time > began]
        return with_folders([*on_branches, *merged])

    @property
    def _began(self) -> datetime:
        return min(time for row in self._changes.rows if (time := row.time))

    @cached_property
    def _undone(self) -> set[str]:
        """An edit that was taken back before any commit leaves no trace in git."""
        rows = [row for row in self._changes.rows if row.outcome == "reverted" or _says_undone(row)]
        return {evidence.path for row in rows for evidence in self._changes.resolver.evidence(row)}

    def _changed_by_cited_commits(self, row: Row, cited: list[Evidence]) -> set[str]:
        resolver = self._changes.resolver
        shas = {sha for evidence in cited for sha in resolver.commits_covered(row, evidence.pointer)}
        others = sorted(shas - self._changes.paths_by_commit.keys())
        return with_folders([path for paths in self._repo.commit_changes.paths_of(others).values() for path in paths])


def _may_lead_elsewhere(evidence: Evidence) -> bool:
    """Whether the edit may be in something that git cannot show: a pull request, a lost commit or an ignored file."""
    kind = evidence.pointer.kind
    if kind == "commit":
        return evidence.status != "found"
    if kind == "path":
        is_output = evidence.status == "local" and evidence.path.endswith((".log", ".out"))
        return evidence.status not in ("found", "changed") and not is_output
    return kind in ("pr", "url")


def _says_undone(row: Row) -> bool:
    return bool(re.match(r"(?i)(?:reverted|undid|restored|rolled back|backed out|discarded)\b", row.decision))
