"""The main screen: what the keys do that read evidence, mark and decide."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from decisionlog.ledger.marks import MarkKind
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.tui import keys
from decisionlog.tui.messages import RecheckRequested
from decisionlog.tui.model.pending_marks import MOVE_TO_A_ROW
from decisionlog.tui.model.row_filter import RowFilter
from decisionlog.tui.model.snapshot import Step
from decisionlog.tui.model.trail_view import Briefing, ListItem, UnloggedCommits, row_of
from decisionlog.tui.screens.trail_screen import TrailScreen
from decisionlog.tui.themes import DARK, LIGHT

if TYPE_CHECKING:
    from decisionlog.ledger.recall import Recalled
    from decisionlog.review.change_rows import ChangeList
    from decisionlog.review.review import Review
    from decisionlog.tui.screens.approval_flow import Verb


class ReviewScreen(TrailScreen):
    """Acts on the item under the cursor, or on its run."""

    BINDINGS = keys.BINDINGS

    # Keys for evidence

    def action_enter(self) -> None:
        if isinstance(self.item, Briefing):
            self.action_next_finding(1)
        else:
            self._set_inside(not self.detail.inside)

    def action_back(self) -> None:
        if self.detail.inside:
            self._set_inside(False)
        else:
            self._apply_filter(RowFilter())

    def action_pointer(self, step: Step) -> None:
        self.detail.step_evidence(step)

    def action_scroll(self, step: Step) -> None:
        self.detail.slide(step * max(self.detail.size.height // 2, 1))

    def action_slide(self, step: Step) -> None:
        self.detail.slide(0, step * 16)

    def action_compare(self) -> None:
        self.detail.toggle_against_now()

    def action_open(self) -> None:
        from decisionlog.tui.external_programs import open_evidence

        view = self.detail.evidence_view
        line = view.editor_line if view else 1
        with self.showing_errors():
            open_evidence(self.app, self.snapshot.tree, self.detail.evidence, line)

    def action_recall(self) -> None:
        from decisionlog.tui.screens.recall import recalled_label, similar_to

        if self.row is None:
            self.tell("Move to a row to see decisions like it.")
            return
        trailset = self.snapshot.trailset

        async def offer(similar: Sequence["Recalled"]) -> None:
            if not similar:
                self.tell("No past decision is like this one.")
                return
            labels = [recalled_label(recalled) for recalled in similar]
            rows = [trailset.find(recalled.id)[0] for recalled in similar]
            await self.choose("Similar past decisions", labels, lambda index: self.go_to(rows[index]))

        self.tell("Looking for similar decisions.")
        self.in_background(partial(similar_to, self.row, self.root, trailset, self.warn), offer)

    # Keys for the whole run

    def _checked(self) -> "Review | None":
        """The review that the screen shows, once the rules have finished."""
        if self.snapshot.checked is None or self.snapshot.review is None:
            self.tell("Still checking.")
            return None
        return self.snapshot.review

    async def action_changes(self) -> None:
        from decisionlog.review.change_rows import since_review, whole_run

        name = self.trail_view.name
        state = self.snapshot.states.get(name)
        if review := self._checked():
            lists = [whole_run(review, name)]
            if state and state.new_changes:
                lists.insert(0, since_review(review, name, state.new_changes))
            await self._open_changes(lists)

    async def action_row_changes(self) -> None:
        from decisionlog.review.change_rows import of_commits, of_row

        item = self.item
        review = self._checked()
        if review is None:
            return
        with self.showing_errors():
            if isinstance(item, UnloggedCommits) and item.finding.commits:
                await self._open_changes([of_commits(review, [commit.sha for commit in item.finding.commits])])
            elif isinstance(item, Row) and (changes := of_row(review, item)):
                await self._open_changes([changes])
            else:
                self.tell("No commit belongs to this. c shows all that the run changed.")

    async def _open_changes(self, lists: Sequence["ChangeList"]) -> None:
        from decisionlog.tui.screens.changes import ChangesScreen

        def closed(row: Row | None) -> None:
            # The diff may have been read before the trail was last loaded.
            if found := row and self.snapshot.trailset.find(row.id):
                self.go_to(found[0])

        if lists := [each for each in lists if each.files]:
            await self.app.push_screen(ChangesScreen(self.root, self.snapshot, self.trail_view.name, lists), closed)
        else:
            self.tell("No change to a file was found.")

    async def action_verify(self) -> None:
        from decisionlog.tui.screens.run_flow import verify

        if review := self._checked():
            with self.showing_errors():
                await verify(self, review, self.trail_view.name)

    async def action_sign_off(self) -> None:
        from decisionlog.tui.screens.run_flow import sign_off

        if review := self._checked():
            with self.showing_errors():
                await sign_off(self, self._pending_marks.applied_to(review), self.trail_view.name)

    # Keys that mark and decide

    def action_accept(self) -> None:
        had_findings = self.trail_view.needs_attention(self.item)
        if not self._mark(self.item, "ok"):
            return
        if not had_findings:
            self._set_inside(False)
            self._move_to(self.rows.cursor + 1)
            return
        unflagged = (stop for stop in self._stops(1) if not self._pending_marks.is_flagged(self.snapshot, stop))
        self.go_to(next(unflagged, Briefing(self.trail_view.name)))

    async def action_flag(self) -> None:
        item = self.item
        row = row_of(item)
        if isinstance(item, Briefing):
            self.tell(MOVE_TO_A_ROW)
            return
        subject = f"“{row.decision[:40]}”" if row else "this"
        if isinstance(item, UnloggedCommits):
            subject = "these commits"
        mark = self.snapshot.mark_on(item)
        earlier_note = mark.note if mark and mark.kind == "flag" else ""
        await self.ask(f"Flag {subject}: what should change?", partial(self._mark, item, "flag"), earlier_note)

    def _mark(self, item: ListItem, kind: MarkKind, note: str = "") -> bool:
        """Write a mark, and return whether that worked."""
        return self.write(partial(self._pending_marks.mark, self.snapshot, item, kind, note))

    def action_copy(self) -> None:
        from decisionlog.render.markdown.feedback import feedback_markdown
        from decisionlog.tui.external_programs import copy_by_program

        checked = self.snapshot.review
        if checked is None:
            self.tell("Still checking.")
            return
        review = self._pending_marks.applied_to(checked)
        flags = sum(mark.kind == "flag" for mark in review.marks.standing()) + len(review.marks.points.open_flags())
        text = feedback_markdown(self.snapshot.trailset, review.marks, review.open)
        if not text:
            self.tell("Nothing is flagged. x flags a row with a note.")
            return
        self.app.copy_to_clipboard(text)
        if not self.app.is_headless:
            self.run_worker(partial(copy_by_program, text), thread=True)
        copied = plural(flags, "flag") if flags else "the feedback"
        self.tell(f"Copied {copied}. `declog feedback` prints the same.")

    async def action_decide(self, verb: "Verb") -> None:
        from decisionlog.tui.screens.approval_flow import ApprovalDialogs

        if self.row is None:
            self.tell(f"Move to a row to {verb} it. l lists the proposals.")
        elif self.snapshot.review is None:
            self.tell("Still checking.")
        else:
            await ApprovalDialogs(self, self.row).start(verb)

    async def action_ledger(self) -> None:
        from decisionlog.tui.screens.ledger import LedgerScreen

        def closed(row: Row | None) -> None:
            if row:
                self.go_to(row)

        if self.snapshot.review is None:
            self.tell("Still checking.")
        else:
            await self.app.push_screen(LedgerScreen(self.root, self.snapshot), closed)

    # Other keys

    def action_recheck(self) -> None:
        self.post_message(RecheckRequested())
        self.tell("Checking again.")

    def action_theme(self) -> None:
        self.app.theme = LIGHT.name if self.app.current_theme.dark else DARK.name
