"""What is shown of a ledger decision, whatever the format."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

from decisionlog.ledger.guards import guard_in_words, is_outright

if TYPE_CHECKING:
    from decisionlog.ledger.model import ActionItem, Decision

FIELD_LABELS = {
    "context": "Context",
    "owner": "Owner",
    "due": "Deadline",
    "review": "Review Date",
    "confidence": "Confidence",
    "type": "Type",
    "tags": "Tags",
    "override": "User Override",
    "depends": "Dependencies",
    "transcript": "Raw transcript",
    "agent": "Agent",
    "run": "Run",
    "by": "By",
}


def rationale(decision: "Decision") -> str:
    """Why it was approved, or why it was rejected."""
    return decision.ruling.why


def current_actions(decision: "Decision") -> list["ActionItem"]:
    """Its action items, without those that another replaced."""
    return [action for action in decision.actions if action.done or action.is_open]


def rejected_alternatives(decision: "Decision") -> list["Decision"]:
    return [other for other in decision.beat if other.ruling_kind == "rejected"]


def outline(decision: "Decision", today: date) -> Iterator[tuple[str, str]]:
    """All that is known of a decision, as labels and text. The text may be empty."""
    status: str = decision.status(today)
    if decision.do_not_resurface:
        status += ", do not resurface"
    yield "status", f"{status} ({decision.day})"
    yield "why", rationale(decision)
    for guard in decision.guards:
        yield "guard", guard_in_words(guard)
    if is_outright(decision) and decision.stands:
        yield "to lift it", f"declog resolve {decision.row.id} lifted"
    for name, label in FIELD_LABELS.items():
        yield label.lower(), decision.get(name)
    yield "alternatives", decision.get("alt")
    for other in decision.supersedes:
        yield "supersedes", other.row.decision
    for other in decision.superseded_by:
        yield "superseded by", other.row.decision
    for other in rejected_alternatives(decision):
        yield "rejected", other.row.decision
    for action in current_actions(decision):
        label = "done" if action.done else "to do"
        yield label, f"{action.row.decision} ({action.owner})"
    yield "result", decision.completion.result if decision.completion else ""
