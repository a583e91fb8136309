"""The steps of approving a row, shared by `declog approve` and the review screen."""

from collections.abc import Mapping, Sequence

from decisionlog.actions.decide import LedgerDraft, LedgerService
from decisionlog.actions.log import Written
from decisionlog.errors import InputError
from decisionlog.ledger.conflicts import ResurfacedRejection
from decisionlog.ledger.model import Decision
from decisionlog.render.conflict_messages import resurfaced_message
from decisionlog.trail.row import Row


class Blocked(InputError):
    """The text repeats a do-not-resurface rejection, so it cannot be approved."""

    def __init__(self, blocker: ResurfacedRejection, resurfaced: list[ResurfacedRejection]) -> None:
        super().__init__(resurfaced_message(blocker))
        self.resurfaced = resurfaced


class Approval:
    """One row on its way into the ledger. Nothing is written before `record`.

    A front end shows `resurfaced` and `contradictions`, and passes on the person's answer to each contradiction:
    `supersede`, `merge`, or no call to defer. Then it shows `describe`, asks, and calls `record`.
    Creating an approval and `merge` may load models, and both may raise `Blocked`.
    """

    def __init__(
        self, service: LedgerService, row: Row, given: Mapping[str, object], supersedes: Sequence[str] = ()
    ) -> None:
        self.row = row
        self._service = service
        self._given = given
        self._supersedes = list(supersedes)
        self._merged_text = ""
        self.resurfaced = self._check_resurfaced(row.decision)
        self._draft = service.approval(row, given, supersedes)
        self.contradictions = service.contradictions(row.decision, self._draft.fields)

    def supersede(self, *others: Decision) -> None:
        """Let the row supersede these approved decisions too."""
        supersedes = self._supersedes + [other.row.id for other in others]
        self._draft = self._service.approval(self.row, self._given, supersedes)
        self._supersedes = supersedes

    def merge(self, text: str, *others: Decision) -> list[ResurfacedRejection]:
        """Make `text` one decision that supersedes the row, `others` and all that the row was to supersede.

        Returns the rejections that the text resembles.
        """
        if not text.strip():
            raise InputError("The merged decision is empty. Say what replaces the two.")
        resurfaced = self._check_resurfaced(text)
        self.supersede(*others)
        self._merged_text = text
        return resurfaced

    def describe(self) -> list[str]:
        """All that the person would be agreeing to."""
        return self._service.describe(self._merged(self.row.id) if self._merged_text else self._draft)

    def record(self, by: str | None = None) -> Written:
        """Append the approval. Call this only once a person has agreed."""
        service = self._service
        if not self._merged_text:
            return service.record(self._draft, by)
        # Only an approved decision can be superseded, so the row is approved first.
        known = service.ledger.decision(self.row.id)
        if known and known.stands:
            approved_id = known.row.id
        else:
            approved_id = service.record(service.approval(self.row, self._given), by).id
        return service.record(self._merged(approved_id), by)

    def _merged(self, approved_id: str) -> LedgerDraft:
        return self._service.merged(self._draft, approved_id, self._merged_text)

    def _check_resurfaced(self, text: str) -> list[ResurfacedRejection]:
        found = self._service.resurfaced(text)
        for match in found:
            if match.blocks:
                raise Blocked(match, found)
        return found
