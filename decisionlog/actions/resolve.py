"""Close a row with how it turned out."""

from collections.abc import Mapping

from decisionlog.actions.decide import LedgerDraft, LedgerService
from decisionlog.actions.log import Written, stamped_fields, write
from decisionlog.actions.restore import refuse_if_gone
from decisionlog.errors import InputError
from decisionlog.ledger.model import Ledger
from decisionlog.ledger.sources import load_ledger
from decisionlog.trail.append import handing_back
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, where
from decisionlog.trail.times import now
from decisionlog.trail.trailset import TrailSet


class Resolution:
    """A request to close a row. It goes to the row's trail, or to the ledger for a decision or an action item.

    Nothing is written before `record`. If `needs_person` is set, a front end must show `describe` and ask first.
    """

    def __init__(
        self,
        service: LedgerService,
        row: Row,
        result: str,
        why: str,
        evidence: str,
        given: Mapping[str, object],
        *,
        person_decided: bool = False,
    ) -> None:
        self._service = service
        self._row = row
        self._texts = (result, why, evidence)
        self._given = given
        self._draft: LedgerDraft | None = None
        has_decision = has_standing_decision(service.ledger, row)
        in_ledger = row.id in service.ledger.rows
        # An approved proposal has no result apart from its decision's. An approved row of work has its own,
        # so resolving that closes the decision only when a person says so.
        if in_ledger or (has_decision and (person_decided or row.result == "proposed")):
            self._draft = service.completion(row, result, why, evidence, given)
        self.needs_person = self._draft is not None and row.id not in service.ledger.actions
        self.leaves_decision_open = has_decision and self._draft is None

    def describe(self) -> list[str]:
        """All that the person would be agreeing to."""
        return self._service.describe(self._draft) if self._draft else []

    def record(self, by: str | None = None, *, parse_inline_fields: bool = False) -> Written:
        service = self._service
        if self._draft:
            return service.record(self._draft, by)
        return resolve_in_trail(
            service.root,
            service.trailset,
            self._row,
            *self._texts,
            self._given,
            parse_inline_fields=parse_inline_fields,
        )


def has_standing_decision(ledger: Ledger, row: Row) -> bool:
    """Whether a person approved this row, and nothing has superseded or closed that decision."""
    decision = ledger.decision(row.id)
    return decision is not None and decision.stands


def open_decision_warning(root: ProjectPaths, trailset: TrailSet, row: Row, how_to_close: str) -> str | None:
    """What to tell a caller who resolved this row in its trail, if that leaves a person's decision open."""
    if has_standing_decision(load_ledger(root, trailset.ledger_file), row):
        return f"{row.id} is an approved decision, which stays open in the ledger. {how_to_close}"
    return None


def resolve_in_trail(
    root: ProjectPaths,
    trailset: TrailSet,
    row: Row,
    result: str,
    why: str,
    evidence: str,
    given: Mapping[str, object],
    *,
    parse_inline_fields: bool = False,
) -> Written:
    """Append the result to the row's own trail. The ledger is never changed.

    The row's phase and decision are repeated, so that scripts which know no fields see it closed too.
    """
    cells = [row.phase, row.decision or "(no decision)", why or row.why, evidence, result]
    with handing_back(cells):
        if trailset.kind(row.trail) != "trail":
            raise InputError(f"{where(row)} is what a reviewer decided, not a row of a run. Name a trail's row.")
        refuse_if_gone(root, root.path / row.trail)
        if not result.strip():
            raise InputError("The result is empty. Say how it turned out.")
        fields = {"resolves": row.id} | stamped_fields(root, given)
    return write(root.path / row.trail, cells, fields, now(), parse_inline_fields=parse_inline_fields)
