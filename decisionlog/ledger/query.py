"""Which decisions a listing shows."""

from collections.abc import Sequence
from datetime import date

from decisionlog.ledger.model import Decision, Ledger
from decisionlog.trail.filters import Filters, any_wanted
from decisionlog.trail.row import Row


def select(ledger: Ledger, trail_rows: Sequence[Row], wanted: Filters, today: date) -> list[Decision]:
    """Oldest first. `wanted.state` holds statuses; proposals appear only when asked for."""
    found = [d for d in ledger.decisions if d.ruling_kind != "reopened" and (not d.lost_to or wanted.state)]
    if "proposed" in wanted.state:
        found += [ledger.decision(row.id) or _undecided(row) for row in ledger.pending(trail_rows)]
    # Owners and tags can change on renewal, so they are read from the decision and not its first row.
    rest = wanted._replace(state=(), owner=(), tag=())
    found = [
        decision
        for decision in sorted(found, key=lambda decision: decision.day)
        if rest.admits(decision.row)
        and any_wanted(wanted.state, [decision.status(today)])
        and any_wanted(wanted.owner, [*decision.each("owner"), decision.get("owner")])
        and any_wanted(wanted.tag, decision.each("tags"))
    ]
    if wanted.last is None:
        return found
    return found[max(len(found) - wanted.last, 0) :]


def _undecided(row: Row) -> Decision:
    decision = Decision(row, row.id)
    decision.fields = row.fields
    return decision
