"""The dialogs that approve, merge, reject or reopen a row, with the same checks as the commands."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, assert_never

from decisionlog.actions.approve import Approval
from decisionlog.actions.decide import LedgerDraft, LedgerService
from decisionlog.ledger.conflicts import ResurfacedRejection
from decisionlog.render.conflict_messages import resurfaced_message
from decisionlog.trail.row import Row
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.screens.dialogs import Confirm

Verb = Literal["approve", "reject", "reopen"]


class _Choice(NamedTuple):
    """One answer to a confirmation, and what it does."""

    label: str
    act: Callable[[], Awaitable[None] | None]


class ApprovalDialogs:
    """Asks a person the questions for one ruling on one row, and records the answer."""

    def __init__(self, screen: SnapshotScreen[Any], row: Row) -> None:
        self._screen = screen
        self._row = row
        review = screen.snapshot.review
        base_ref = review.base_name if review else None
        self._service = LedgerService(screen.root, screen.snapshot.trailset, screen.warn, base_ref)

    async def start(self, verb: Verb) -> None:
        ask = self._screen.ask
        if verb == "approve":
            decision = self._service.ledger.decision(self._row.id)
            if decision and decision.ruling_kind == "approved":
                await ask("Renew it: the next review date, like 2027-03-01", self._approve)
            else:
                self._approve("")
        elif verb == "reject":
            await ask("Reject: why? Later runs will read this", self._reject)
        elif verb == "reopen":
            await ask("Reopen: what has changed?", self._reopen)
        else:
            assert_never(verb)

    def _approve(self, review_date: str) -> None:
        # Looking for conflicts may load a model.
        start = partial(Approval, self._service, self._row, {"review": review_date})
        self._screen.in_background(start, self._confirm_approval)

    def _confirm_approval(self, approval: Approval) -> None:
        lines = approval.describe()
        lines += [resurfaced_message(rejection) for rejection in approval.resurfaced]
        lines += [f"It seems opposed to: {other.row.decision}" for other in approval.contradictions]
        record = partial(self._record_approval, approval, self._row.decision)

        def supersede() -> None:
            approval.supersede(*approval.contradictions)
            record()

        async def ask_for_merged_text() -> None:
            await self._screen.ask("Merge: the one decision that replaces them", partial(self._merge, approval))

        choices = {"y": _Choice("approve", record)}
        if approval.contradictions:
            choices = {
                "y": _Choice("approve, and let both stand", record),
                "s": _Choice("supersede", supersede),
                "m": _Choice("merge them into one decision", ask_for_merged_text),
            }
        self._confirm("Approve?", lines, choices)

    def _merge(self, approval: Approval, text: str) -> None:
        def confirm(resurfaced: Sequence[ResurfacedRejection]) -> None:
            lines = [*approval.describe(), *map(resurfaced_message, resurfaced)]
            record = partial(self._record_approval, approval, text)
            self._confirm("Approve this merged decision?", lines, {"y": _Choice("approve", record)})

        self._screen.in_background(partial(approval.merge, text, *approval.contradictions), confirm)

    def _reject(self, why: str) -> None:
        decision = self._service.ledger.decision(self._row.id)
        with self._screen.showing_errors():
            draft = self._service.rejection(self._row, why, do_not_resurface=True)
            choices = {"d": _Choice("reject, and do not resurface", partial(self._record, draft))}
            if not (decision and decision.ruling_kind == "rejected"):
                draft = self._service.rejection(self._row, why, do_not_resurface=False)
                choices = {"y": _Choice("reject", partial(self._record, draft))} | choices
            self._confirm("Reject?", self._service.describe(draft), choices)

    def _reopen(self, why: str) -> None:
        with self._screen.showing_errors():
            draft = self._service.reopening(self._row.id, why)
            choices = {"y": _Choice("reopen", partial(self._record, draft))}
            self._confirm("Reopen?", self._service.describe(draft), choices)

    def _confirm(self, title: str, lines: Sequence[str], choices: dict[str, _Choice]) -> None:
        """Show the lines, and act on the choice whose key is pressed."""

        async def closed(key: str | None) -> None:
            if key is None:
                return
            with self._screen.showing_errors():
                if opening_dialog := choices[key].act():
                    await opening_dialog

        labels = {key: choice.label for key, choice in choices.items()}
        self._screen.app.push_screen(Confirm(title, lines, labels), closed)

    def _record_approval(self, approval: Approval, decision: str) -> None:
        self._write(approval.record, "approved", decision)

    def _record(self, draft: LedgerDraft) -> None:
        self._write(partial(self._service.record, draft), draft.cells[-1], self._row.decision)

    def _write(self, append: Callable[[], object], result: str, decision: str) -> None:
        if self._screen.write(append):
            self._screen.tell(f"{result.capitalize()}: {decision[:80]}")
