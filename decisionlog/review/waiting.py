"""What a run leaves to the person: its proposals, its own design choices and its caveats."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from decisionlog.run.runs import Run
from decisionlog.trail.row import Row, field, is_proposal, is_watched

WaitingKind = Literal["proposal", "caveat", "choice"]

_CAVEAT_LABELS = ("caveat", "caveats", "limit", "limitation", "risk", "assumption")
_CHOICE_LABELS = ("design", "architecture", "fork")


class Waiting(NamedTuple):
    """One thing for a person to decide or to know. It does not bear on the verdict."""

    kind: WaitingKind
    row: Row
    text: str  # not yet masked


def waiting_for_person(runs: Sequence[Run], proposals: Sequence[Row]) -> list[Waiting]:
    """Proposals first, then caveats, then choices."""
    rows = [row for run in runs for row in run.own_rows if _is_own_word(row)]
    return [*(Waiting("proposal", row, row.decision) for row in proposals), *_caveats(rows), *_choices(rows)]


def _is_own_word(row: Row) -> bool:
    return row.state == "standing" and not is_watched(row) and not is_proposal(row)


def _caveats(rows: Sequence[Row]) -> Iterator[Waiting]:
    return (Waiting("caveat", row, row.decision) for row in rows if _has_label(row, _CAVEAT_LABELS))


def _choices(rows: Sequence[Row]) -> Iterator[Waiting]:
    chosen = (row for row in rows if "alt" in row.fields or _has_label(row, _CHOICE_LABELS))
    return (Waiting("choice", row, row.decision) for row in chosen)


def _has_label(row: Row, labels: Sequence[str]) -> bool:
    return row.phase.lower() in labels or field(row, "type").lower() in labels
