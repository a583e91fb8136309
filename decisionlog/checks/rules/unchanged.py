"""Edits that a row reports, and that git does not show."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from decisionlog.changes.kinds import is_code, kind_of
from decisionlog.checks.command_runs import Executions
from decisionlog.checks.finding import Finding
from decisionlog.checks.reported_work import reports_an_edit
from decisionlog.checks.rule import diff_rule
from decisionlog.checks.run_changes import Diff
from decisionlog.evidence.resolver import NEAR, Evidence
from decisionlog.git.log import last_changed
from decisionlog.text import code, listing, quote
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact

# Tests and docs are more often cited as proof or as a source. They count only if the decision is about them.
_ABOUT = {
    "test": re.compile(r"(?i)(?:\S+ ){1,4}(?:tests?|specs?|assertions?)\b"),
    "docs": re.compile(r"(?i)(?:\S+ ){1,4}(?:docs|documentation|readme|changelog)\b"),
}
# The words before a path that make it a reference.
_REFERENCE = re.compile(r"(?i)\b(?:see|per|like|as in|cf|from|by|read|reads|follows?|following|match\w*|against)\W*$")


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
            names = listing([code(path) for path in paths])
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
        return _with_folders([*self._changes.files, *committed, *self._repo.dirty, *self._repo.untracked])

    @cached_property
    def _changed_elsewhere(self) -> set[str]:
        """What anyone has committed or stashed since the run began. An ignored trail outlives its branch."""
        began = self._began
        fork = self._changes.fork
        if fork is None:
            return _with_folders(list(last_changed(self._repo, began - NEAR, "--all")))
        on_branches = last_changed(self._repo, began - NEAR, "--all", "--not", fork)
        merged = [path for path, time in last_changed(self._repo, began, fork).items() if time > began]
        return _with_folders([*on_branches, *merged])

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
        return _with_folders([path for paths in self._repo.commit_changes.paths_of(others).values() for path in paths])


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


def _with_folders(paths: list[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return found
