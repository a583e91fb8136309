"""The journal's lost and edited rows, as far as a check answers for them."""

from decisionlog.checks.context import CheckContext
from decisionlog.git.all_branches import branch_tip
from decisionlog.git.reflog import Checkouts
from decisionlog.history.losses import Loss, find_losses
from decisionlog.trail.row import Row
from decisionlog.trailset.journalled import JournalledTrail, is_read_unasked, journalled_trails


def journalled(context: CheckContext) -> list[JournalledTrail]:
    return journalled_trails(context.root)


def losses(context: CheckContext) -> list[Loss]:
    trails = [trail for trail in context.shared(journalled) if _is_checked(context, trail)]
    found = []
    for trail, rows, edits in find_losses(context.root, trails):
        rows = [row for row in rows if _counts(context, trail, row)]
        edits = [edit for edit in edits if _counts(context, trail, edit.old)]
        found.append(Loss(trail, rows, edits))
    return found


def _is_checked(context: CheckContext, trail: JournalledTrail) -> bool:
    """Marks are not checked: a lost one only brings its finding back."""
    trailset = context.trailset
    if not trailset.covers(trail.name) or trailset.kind(trail.name) == "marks":
        return False
    return trail.name in trailset.by_name or is_read_unasked(context.root, trail)


def _counts(context: CheckContext, trail: JournalledTrail, row: Row) -> bool:
    if row.id in context.history.added:
        return False  # git's history reports what became of it
    if not (context.base and context.repo):
        return True
    if trail.is_gone and context.trailset.find(row.id) and context.in_scope(row):
        return True  # it is being judged from the journal
    # Under a base, only the branch's own rows count, with those of branches that it has merged.
    branch = trail.by_row[row].branch
    if not branch:
        return not trail.orphaned
    tip = branch_tip(context.repo, branch)
    if tip is None:
        return branch in context.shared(_earlier_names)
    return branch == context.branch or tip in context.base.since


def _earlier_names(context: CheckContext) -> set[str]:
    """The branches that this one was renamed or made from."""
    return Checkouts(context.repo, context.branch).forerunners() if context.repo else set()
