"""Each decision once, and how it turned out, whether a trail or the ledger says so."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.ledger.model import Ledger
from decisionlog.regex import Regex
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, field, is_refusal
from decisionlog.trail.trailset import TrailSet

_MOST_RESOLUTIONS = 50
_REVERTS = Regex(r"(?i)revert|roll(?:ed)? back|undo|undid|back(?:ed)? out")


class FinalOutcome(NamedTuple):
    """How a decision turned out. `closing` is the last row that resolved it, if any did."""

    outcome: Outcome
    rating: str
    closing: Row | None
    reverted_because: str  # what the row that reverted it gave as the reason


def decisions_among(trailset: TrailSet, ledger: Ledger, rows: Sequence[Row]) -> list[Row]:
    """Without the rows that only resolve another, refused attempts, action items and marks."""
    work = (row for row in rows if trailset.kind(row.trail) == "trail" and not is_refusal(row))
    found = {row.id: row for row in work if not ("resolves" in row.fields and row.supersedes)}
    # A ruling is a copy of its row, and stands in only when that row is not at hand.
    wanted = set(rows)
    rulings = [decision.row for decision in ledger.decisions if decision.source not in found and decision.row in wanted]
    return [*found.values(), *rulings]


def final_outcome(trailset: TrailSet, ledger: Ledger, row: Row) -> FinalOutcome:
    """The latest resolution gives the outcome, and the latest rating stands."""
    chain = [row]
    for current in chain:
        later = [other for other in trailset.later(current) if "resolves" in other.fields and other not in chain]
        chain += later[: _MOST_RESOLUTIONS - len(chain)]
    decision = ledger.decision(row.id)
    if decision and decision.completion and decision.completion not in chain:
        chain.append(decision.completion)
    rating = next(filter(None, (field(other, "rating") for other in reversed(chain))), "")
    closing = chain[-1] if len(chain) > 1 else None
    return FinalOutcome(chain[-1].outcome, rating, closing, _why_reverted(trailset, row, chain[-1]))


def _why_reverted(trailset: TrailSet, row: Row, last: Row) -> str:
    """A row that resolves another copies its why unless it is given one. Its evidence then has to do."""
    for later in dict.fromkeys([last, *trailset.later(last), *trailset.later(last, maybe=True)]):
        if later is not row and (later.outcome == "reverted" or _REVERTS.match(later.decision)):
            return later.evidence if later.why in ("", row.why) else later.why
    return ""
