"""Messages for a new row that repeats a rejection, contradicts a decision or changes an action's owner."""

from decisionlog.ledger.conflicts import ResurfacedRejection
from decisionlog.ledger.model import ActionItem, Decision
from decisionlog.review.rules.ledger import contradiction_remedy
from decisionlog.review.rules.resurfaced import rejected_on
from decisionlog.text import quote


def resurfaced_message(resurfaced: ResurfacedRejection) -> str:
    if not resurfaced.blocks:
        return repeat_warning(resurfaced)
    rejection = rejected_on(resurfaced.rejection)
    reopen = f"`declog reopen {resurfaced.rejection.row.id} --why REASON`"
    return f"Blocked: this repeats {rejection} and must not resurface. Only a person can lift that, with {reopen}."


def repeat_warning(resurfaced: ResurfacedRejection) -> str:
    """For a row that is written all the same."""
    rejection = rejected_on(resurfaced.rejection)
    if resurfaced.how == "similar":
        return f"Warning: this is {resurfaced.score:.0%} similar to {rejection}. Make sure that it is a different idea."
    if resurfaced.rejection.do_not_resurface:
        return f"Warning: this repeats {rejection} and must not resurface. Supersede the row."
    return f"Warning: this repeats {rejection}. It is not blocked, but it should say what has changed."


def contradiction_message(text: str, id: str, other: Decision) -> str:
    return (
        "Possible contradiction: these share a tag and seem to conclude oppositely.\n"
        f"  {other.row.id}  {quote(other.row.decision, 200)} (approved {other.day})\n"
        f"  {id}  {quote(text, 200)}\n{contradiction_remedy(id, other.row.id)}"
    )


def owner_conflict_message(rival: ActionItem, owner: str) -> str:
    return (
        f"Owner conflict: {quote(rival.row.decision)} belongs to {quote(rival.owner)} ({rival.row.id}) and now goes "
        f"to {quote(owner)}. The later stands; `--supersedes {rival.row.id}` records that it was meant."
    )
