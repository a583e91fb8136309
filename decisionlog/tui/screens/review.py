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
from decisionlog.tui.model.walk import LinesToRead, Stop, Walk
from decisionlog.tui.screens.trail_screen import TrailScreen
from decisionlog.tui.themes import DARK, LIGHT

if TYPE_CHECKING:
    from decisionlog.ledger.recall import Recalled
    from decisionlog.review.change_rows import ChangeList
    from decisionlog.review.review import Review
    from decisionlog.run.proof import Spot
    from decisionlog.tui.screens.approval_flow import Verb


class ReviewScreen(TrailScreen):
    """Acts on the item under the cursor, or on its run."""

    BINDINGS = keys.BINDINGS

    # The walk through the review

    async def action_walk(self, step: Step) -> None:
        self._join_walk()
        await self._walk_on(step)

    def _join_walk(self) -> None:
        """A briefing starts a walk afresh. From a row that is no stop, it goes on from where it was left."""
        name = self.trail_view.name
        is_at_start = isinstance(self.item, Briefing) and self.snapshot.checked is not None
        if is_at_start or (name != self._walk.trail and self.item not in self._walk):
            self._walk = Walk(name)
        if not self._walk.has_begun:
            self._walk.catch_up(self.snapshot)
        if self.item in self._walk:
            self._walk.arrive(self.item)
        self._walk.catch_up(self.snapshot)

    async def _walk_on(self, step: Step, *, skips_flagged: bool = False) -> None:
        def is_done(stop: Stop) -> bool:
            if isinstance(stop, LinesToRead):
                return False
            is_flagged = self._pending_marks.is_flagged(self.snapshot, stop)
            return self._pending_marks.is_cleared(stop) or (skips_flagged and is_flagged)

        stop = self._walk.next(is_done) if step > 0 else self._walk.previous()
        if isinstance(stop, LinesToRead):
            last = len(stop.spots) - 1
            await self._read_lines(stop, min(self._walk.next_spot, last) if step > 0 else last)
        elif stop:
            self._walk.arrive(stop)
            self.go_to(stop)
            self._show_hints()
        elif step < 0:
            self.go_to(Briefing(self._walk.trail))
        elif self._checked():
            await self._end_walk(self._walk.trail)

    async def _read_lines(self, lines: LinesToRead, index: int) -> None:
        from decisionlog.review.change_rows import whole_run

        if review := self._checked():
            if lines.trail != self.trail_view.name:
                self.go_to(Briefing(lines.trail))
            await self._open_changes([whole_run(review, lines.trail)], lines.spots, index)

    async def _end_walk(self, name: str) -> None:
        """At the sign-off. Once that is given, at the next trail that awaits one."""
        snapshot = self.snapshot
        waiting = next(filter(snapshot.awaits_sign_off, (name, *snapshot.names)), None)
        self.go_to(Briefing(waiting or name))
        if waiting == name:
            await self.action_sign_off()
        elif not waiting and snapshot.waiting_elsewhere:
            self.tell("No run here awaits you, but one elsewhere does. t lists them.")
        elif not waiting:
            self.tell("No run here awaits a sign-off.")

    # Keys for evidence

    async def action_enter(self) -> None:
        if isinstance(self.item, Briefing):
            await self.action_walk(1)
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
        is_set_aside = self.trail_view.name in self.snapshot.set_aside
        if self.snapshot.checked is None or self.snapshot.review is None or is_set_aside:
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
            verdict = self.snapshot.verdicts.get(name)
            spots = [spot for finding in verdict.withholding for spot in finding.spots] if verdict else []
            await self._open_changes(lists, [*spots, *(verdict.proof.to_read if verdict else ())])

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

    async def _open_changes(
        self, lists: Sequence["ChangeList"], spots: Sequence["Spot"] = (), index: int | None = None
    ) -> None:
        """`n` goes through the `spots` there, and then on with the walk. It opens at the one with this index."""
        from decisionlog.tui.screens.changes import ChangesScreen

        name = self.trail_view.name
        lists = [each for each in lists if each.files]
        if not lists:
            self.tell("No change to a file was found.")
            return
        screen = ChangesScreen(self.root, self.snapshot, name, lists, spots, index)

        async def closed(result: Row | Step | None) -> None:
            if isinstance(result, int):
                self._join_walk()
                if (lines := LinesToRead(name, ())) in self._walk:
                    self._walk.arrive(lines)
                self._walk.next_spot = 0
                await self._walk_on(result)
                return
            if index is not None:
                self._walk.next_spot = screen.index + 1
            # The diff may have been read before the trail was last loaded.
            if found := result and self.snapshot.trailset.find(result.id):
                self.go_to(found[0])

        await self.app.push_screen(screen, closed)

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

    async def action_accept(self) -> None:
        self._join_walk()
        is_stop = self.trail_view.needs_attention(self.item) or self.item in self._walk
        if not self._mark(self.item, "ok"):
            return
        if is_stop:
            await self._walk_on(1, skips_flagged=True)
        else:
            self._set_inside(False)
            self._move_to(self.rows.cursor + 1)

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
