"""Approving, rejecting and reopening from the reviewer, with the same checks as the commands."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from decisionlog.actions.decide import LedgerDraft, LedgerService
from decisionlog.errors import DeclogError
from decisionlog.render.conflict_messages import resurfaced_message
from decisionlog.trail.row import Row
from decisionlog.tui.screens.dialogs import Confirm

if TYPE_CHECKING:
    from decisionlog.tui.app import ReviewApp


class ApprovalFlow:
    """One row, on its way through a person's questions."""

    def __init__(self, app: "ReviewApp", row: Row) -> None:
        self._app, self._row = app, row
        self._service = LedgerService(app.root, app.trailset, app.warn)

    async def approve(self) -> None:
        known = self._service.ledger.decision(self._row.id)
        if known and known.ruling_kind == "approved":
            await self._app.ask("Renew it: the next review date, like 2027-03-01", self._weigh)
        else:
            self._weigh("")

    async def reject(self) -> None:
        await self._app.ask("Reject: why? Later runs will read this", partial(self._attempt, self._rejecting))

    async def reopen(self) -> None:
        await self._app.ask("Reopen: what has changed?", partial(self._attempt, self._reopening))

    def _weigh(self, review: str) -> None:
        service, row, given = self._service, self._row, {"review": review}

        def work() -> Callable[[], None]:
            # Off the screen's thread, since matching may load models.
            echoes = service.echoes(row.decision)
            if blocker := next((echo for echo in echoes if echo.blocks), None):
                return partial(self._app.tell, resurfaced_message(blocker))
            draft = service.approval(row, given)
            opposed = service.opposed(row.decision, draft.fields)
            notes = [
                *map(resurfaced_message, echoes),
                *(f"It seems opposed to: {other.row.decision}" for other in opposed),
            ]
            choices = {"y": ("approve, and let both stand" if opposed else "approve", draft)}
            if opposed:
                choices["s"] = "supersede", service.approval(row, given, [other.row.id for other in opposed])
            return partial(self._confirm, "Approve?", choices, notes)

        self._app.in_background(work)

    def _rejecting(self, why: str) -> None:
        known = self._service.ledger.decision(self._row.id)
        choices = {"d": ("reject, and do not resurface", self._service.rejection(self._row, why, True))}
        if not (known and known.ruling_kind == "rejected"):
            choices = {"y": ("reject", self._service.rejection(self._row, why, False))} | choices
        self._confirm("Reject?", choices, [])

    def _reopening(self, why: str) -> None:
        self._confirm("Reopen?", {"y": ("reopen", self._service.reopening(self._row.id, why))}, [])

    def _confirm(self, title: str, choices: dict[str, tuple[str, LedgerDraft]], notes: list[str]) -> None:
        def record(key: str) -> None:
            draft = choices[key][1]
            self._service.record(draft)
            self._app.tell(f"{draft.cells[-1].capitalize()}: {self._row.decision[:80]}")
            self._app.loader.poll()

        lines = [*self._service.describe(choices.get("y", next(iter(choices.values())))[1]), *notes]
        dialog = Confirm(title, lines, {key: label for key, (label, _) in choices.items()})
        self._app.push_screen(dialog, lambda key: self._attempt(record, key) if key else None)

    def _attempt(self, step: Callable[[str], None], answer: str) -> None:
        try:
            step(answer)
        except DeclogError as error:
            self._app.tell(str(error))
