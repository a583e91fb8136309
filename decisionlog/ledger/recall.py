"""The past decisions most like a question, each with how it turned out."""

from collections.abc import Callable, Iterable

from decisionlog.ledger.final_outcome import FinalOutcome, decisions_among, final_outcome
from decisionlog.ledger.model import Ledger
from decisionlog.ledger.similarity.models.loader import Models
from decisionlog.ledger.similarity.ranking import rank
from decisionlog.ledger.sources import load_ledger
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row
from decisionlog.trail.trailset import TrailSet


class Recalled(Row):
    """A row with its `score`. `outcome` is that of its `resolution`, once it has one."""

    __slots__ = ("_final_outcome", "rating", "rejected", "resolution", "reverted_because", "ruling", "score")

    def __init__(self, row: Row, score: float, ended: FinalOutcome, ledger: Ledger) -> None:
        for name in Row.__slots__:
            setattr(self, name, getattr(row, name))
        self.score = round(score, 4)
        self._final_outcome = ended
        self.rating = ended.rating or None
        self.resolution = ended.closing.result if ended.closing else None
        self.reverted_because = ended.reverted_because or None
        decision = ledger.decision(row.id)
        self.rejected = bool(decision and decision.ruling_kind == "rejected")
        self.ruling = None
        if decision:
            self.ruling = f"rejected: {decision.ruling.why}" if self.rejected else decision.ruling_kind
            if decision.superseded_by:
                self.state = "superseded"

    @property
    def outcome(self) -> Outcome:
        return self._final_outcome.outcome


def recall(
    root: ProjectPaths,
    trailset: TrailSet,
    rows: Iterable[Row],
    query: str,
    k: int,
    models: Models | None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Recalled]:
    """The best `k` of these rows, which may be the trails' and the ledger's."""
    ledger = load_ledger(root, trailset.ledger_file)
    known = {row.id: row for row in decisions_among(trailset, ledger, list(rows))}
    ranked = rank(query, {id: f"{row.decision}. {row.why}" for id, row in known.items()}, k, models, progress)
    return [Recalled(known[id], score, final_outcome(trailset, ledger, known[id]), ledger) for id, score in ranked]
