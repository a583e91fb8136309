"""Rows that the journal has and their trail lacks, as far as a check answers for them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.log import branch_tip
from decisionlog.git.reflog import Checkouts
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.history.row_edits import RowEdit, compare, differences
from decisionlog.run.runs import Runs
from decisionlog.run.scope import Scope
from decisionlog.trail.journalled import JournalledTrail, is_read_unasked, missing_rows
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row


class Loss(NamedTuple):
    """The rows of one trail that are no longer as they were logged."""

    trail: JournalledTrail
    rows: list[Row]  # lost, as the journal has them
    edits: list[RowEdit]


def find_losses(root: ProjectPaths, trails: Iterable[JournalledTrail], *, any_branch: bool = False) -> list[Loss]:
    """Trails with nothing amiss are left out, and so are files that cannot be read."""
    losses = []
    for trail, missing in missing_rows(root, trails, any_branch=any_branch).items():
        try:
            now = [] if trail.is_gone else read_trail(trail.path, trail.name).rows
        except DeclogError:
            continue
        wanted = {row.id for row in missing} - {row.id for row in now}
        edits = [edit for edit in _edits(trail, now) if edit.old.id in wanted]
        wanted -= {edit.old.id for edit in edits}
        lost = [row for row in missing if row.id in wanted]
        if lost or edits:
            losses.append(Loss(trail, lost, edits))
    return losses


def _edits(trail: JournalledTrail, now: list[Row]) -> list[RowEdit]:
    if trail.orphaned:
        return []  # the file here is not the one that these rows were written to
    edits = compare(trail.name, list(trail.by_row), now, order=False)
    return [edit for edit in edits if edit.new and _is_same_row(edit.old, edit.new)]


def _is_same_row(old: Row, new: Row) -> bool:
    """A checkout can put another run's similar row in a lost row's place. That is no edit."""
    changed = [name for name, *_ in differences(old, new)]
    return "ts" not in changed or changed == ["ts"]


def journal_losses(
    journal: Sequence[JournalledTrail], resolver: EvidenceResolver, scope: Scope, runs: Runs
) -> list[Loss]:
    repo = resolver.repo
    if repo and not repo.is_checked_out:
        return []  # the files on disk are the checkout's to answer for
    checkouts = Checkouts(repo) if repo else None

    def counts(trail: JournalledTrail, row: Row) -> bool:
        if row.id in scope.history.added:
            return False  # git's history reports what became of it
        if not (scope.is_branch_only and repo and checkouts):
            return True
        if trail.is_gone and resolver.trailset.find(row.id) and runs.covers(row):
            return True  # it is being judged from the journal
        # Under a base, only the branch's own rows count, with those of branches that it has merged.
        branch = trail.by_row[row].branch
        if not branch:
            return not trail.orphaned
        tip = branch_tip(repo, branch)
        if tip is None:
            return branch in checkouts.forerunners
        return branch == repo.branch or tip in scope.base.own_commits

    found = []
    for trail, rows, edits in find_losses(resolver.root, [each for each in journal if _is_checked(resolver, each)]):
        rows = [row for row in rows if counts(trail, row)]
        edits = [edit for edit in edits if counts(trail, edit.old)]
        found.append(Loss(trail, rows, edits))
    return found


def _is_checked(resolver: EvidenceResolver, trail: JournalledTrail) -> bool:
    """Marks are not checked: a lost one only brings its finding back."""
    trailset = resolver.trailset
    if not trailset.covers(trail.name) or trailset.kind(trail.name) == "marks":
        return False
    return trail.name in trailset.by_name or is_read_unasked(resolver.root, trail)
