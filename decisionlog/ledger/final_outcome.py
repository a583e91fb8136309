"""Each decision once, and how it turned out, whether a trail or the ledger says so."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.ledger.model import Ledger
from decisionlog.trail.row import Row, field, is_refusal
from decisionlog.trailset.links import TrailSet

_MOST_RESOLUTIONS = 50


class FinalOutcome(NamedTuple):
    outcome: str
    rating: str
    closing: Row | None


def decisions_among(trailset: TrailSet, ledger: Ledger, rows: Sequence[Row]) -> list[Row]:
    """Without the rows that only resolve another, refused attempts, action items and marks."""
    work = (row for row in rows if trailset.kind(row.trail) == "trail" and not is_refusal(row))
    found = {row.id: row for row in work if not ("resolves" in row.fields and row.supersedes)}
    # A ruling is a copy of its row, and stands in only when that row is not at hand.
    wanted = set(rows)
    return [*found.values(), *(d.row for d in ledger.decisions if d.source not in found and d.row in wanted)]


def final_outcome(trailset: TrailSet, ledger: Ledger, row: Row) -> FinalOutcome:
    """The latest resolution gives the outcome, and the latest rating stands."""
    chain = [row]
    for current in chain:
        later = [other for other in trailset.later(current) if "resolves" in other.fields and other not in chain]
        chain += later[: _MOST_RESOLUTIONS - len(chain)]
    decision = ledger.decision(row.id)
    chain += [decision.completion] if decision and decision.completion and decision.completion not in chain else []
    rating = next(filter(None, (field(other, "rating") for other in reversed(chain))), "")
    return FinalOutcome(chain[-1].outcome, rating, chain[-1] if chain[1:] else None)
