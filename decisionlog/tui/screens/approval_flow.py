"""The dialogs that approve, reject or reopen a row, with the same checks as the commands."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, assert_never

from decisionlog.actions.decide import LedgerDraft, LedgerService
from decisionlog.errors import DeclogError, InputError
from decisionlog.render.conflict_messages import resurfaced_message
from decisionlog.trail.row import Row
from decisionlog.tui.messages import Written
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.screens.dialogs import Confirm

Verb = Literal["approve", "reject", "reopen"]


class _Choice(NamedTuple):
    """One answer to a confirmation, and the ledger row that it writes."""

    label: str
    draft: LedgerDraft


class ApprovalDialogs:
    """Asks a person the questions for one ruling on one row, and records the answer."""

    def __init__(self, screen: SnapshotScreen[Any], row: Row) -> None:
        self._screen = screen
        self._row = row
        self._service = LedgerService(screen.root, screen.snapshot.trailset, screen.warn)

    async def start(self, verb: Verb) -> None:
        ask = self._screen.ask
        if verb == "approve":
            decision = self._service.ledger.decision(self._row.id)
            if decision and decision.ruling_kind == "approved":
                await ask("Renew it: the next review date, like 2027-03-01", self._approve)
            else:
                self._approve("")
        elif verb == "reject":
            await ask("Reject: why? Later runs will read this", partial(self._attempt, self._reject))
        elif verb == "reopen":
            await ask("Reopen: what has changed?", partial(self._attempt, self._reopen))
        else:
            assert_never(verb)

    def _approve(self, review_date: str) -> None:
        # Looking for conflicts may load a model.
        work = partial(self._approval_choices, review_date)
        self._screen.in_background(work, lambda result: self._confirm("Approve?", *result))

    def _approval_choices(self, review_date: str) -> tuple[dict[str, _Choice], list[str]]:
        service = self._service
        given = {"review": review_date}
        resurfaced = service.echoes(self._row.decision)
        for rejection in resurfaced:
            if rejection.blocks:
                raise InputError(resurfaced_message(rejection))
        draft = service.approval(self._row, given)
        notes = [resurfaced_message(rejection) for rejection in resurfaced]
        contradicted = service.opposed(self._row.decision, draft.fields)
        if not contradicted:
            return {"y": _Choice("approve", draft)}, notes
        notes += [f"It seems opposed to: {other.row.decision}" for other in contradicted]
        superseding = service.approval(self._row, given, [other.row.id for other in contradicted])
        return {"y": _Choice("approve, and let both stand", draft), "s": _Choice("supersede", superseding)}, notes

    def _reject(self, why: str) -> None:
        decision = self._service.ledger.decision(self._row.id)
        choices = {}
        if not (decision and decision.ruling_kind == "rejected"):
            choices["y"] = _Choice("reject", self._service.rejection(self._row, why, False))
        choices["d"] = _Choice("reject, and do not resurface", self._service.rejection(self._row, why, True))
        self._confirm("Reject?", choices, [])

    def _reopen(self, why: str) -> None:
        self._confirm("Reopen?", {"y": _Choice("reopen", self._service.reopening(self._row.id, why))}, [])

    def _confirm(self, title: str, choices: dict[str, _Choice], notes: list[str]) -> None:
        """Show the first choice's draft and the notes. `choices` maps each key to what it records."""

        def closed(key: str | None) -> None:
            if key:
                self._attempt(lambda key: self._record(choices[key].draft), key)

        first = next(iter(choices.values()))
        lines = [*self._service.describe(first.draft), *notes]
        labels = {key: choice.label for key, choice in choices.items()}
        self._screen.app.push_screen(Confirm(title, lines, labels), closed)

    def _record(self, draft: LedgerDraft) -> None:
        self._service.record(draft)
        self._screen.tell(f"{draft.cells[-1].capitalize()}: {self._row.decision[:80]}")
        self._screen.post_message(Written())

    def _attempt(self, step: Callable[[str], None], answer: str) -> None:
        """Run one step, and show its error if it is refused."""
        try:
            step(answer)
        except DeclogError as error:
            self._screen.tell(str(error))
