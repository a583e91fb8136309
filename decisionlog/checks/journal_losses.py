"""The journal's lost and edited rows, as far as a check answers for them."""

from collections.abc import Sequence

from decisionlog.checks.runs import Runs
from decisionlog.checks.scope import Scope
from decisionlog.evidence.resolver import EvidenceResolver
from decisionlog.git.all_branches import branch_tip
from decisionlog.git.reflog import Checkouts
from decisionlog.history.losses import Loss, find_losses
from decisionlog.trail.row import Row
from decisionlog.trailset.journalled import JournalledTrail, is_read_unasked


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
