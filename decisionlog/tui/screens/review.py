"""What each key does on the main screen."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from decisionlog.errors import DeclogError
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.tui import keys
from decisionlog.tui.model.row_filter import RowFilter, filters
from decisionlog.tui.model.trail_view import Briefing, ListItem, UnloggedCommits, row_of
from decisionlog.tui.screens.browser import Browser
from decisionlog.tui.themes import DARK, LIGHT
from decisionlog.tui.widgets.briefing import trail_names, trail_summary
from decisionlog.tui.widgets.styled_text import MUTED, fit, styled

if TYPE_CHECKING:
    from decisionlog.tui.app import ReviewApp


class ReviewScreen(Browser):
    BINDINGS = keys.BINDINGS

    @property
    def reviewer(self) -> "ReviewApp":
        return cast("ReviewApp", self.app)

    def action_move(self, by: int) -> None:
        if self.detail.inside:
            self.detail.slide(by)
        else:
            self.move_to(self.rows.cursor + by)

    def action_page(self, by: int) -> None:
        self.action_move(by * max((self.detail if self.detail.inside else self.rows).size.height - 2, 1))

    def action_end(self, which: int) -> None:
        self.action_move(which * (len(self.rows.entries) + len(self.detail.page)))

    def action_scroll(self, by: int) -> None:
        self.detail.slide(by * max(self.detail.size.height // 2, 1))

    def action_slide(self, by: int) -> None:
        self.detail.slide(0, by * 16)

    def action_briefing(self) -> None:
        self.go(Briefing(self.trail_view.name))

    def action_attend(self, step: int) -> None:
        if stop := next(self._stops(step), None):
            self.go(stop)
        else:
            self.tell("Still checking." if self.snapshot.checked is None else "No row needs attention.")

    def _stops(self, step: int) -> Iterator[ListItem]:
        entries = self.trail_view.entries
        at = entries.index(self.entry) if self.entry in entries else 0
        stops = self.snapshot.stops(self.trail_view.name, at, step)
        return (stop for stop in stops if not self.reviewer.marker.is_cleared(stop))

    def action_chain(self, step: int) -> None:
        entry, trailset = self.entry, self.snapshot.trailset
        links = trailset.later if step > 0 else trailset.earlier
        rows = links(entry) or links(entry, maybe=True) if isinstance(entry, Row) else []
        if rows:
            self.go(rows[0 if step > 0 else -1])
        else:
            self.tell("Nothing supersedes this." if step > 0 else "This supersedes nothing.")

    def action_enter(self) -> None:
        if isinstance(self.entry, Briefing):
            self.action_attend(1)
        else:
            self.enter(not self.detail.inside)

    def action_back(self) -> None:
        if self.detail.inside:
            self.enter(False)
        else:
            self.narrow(RowFilter())

    def action_pointer(self, by: int) -> None:
        self.detail.step(by)

    def action_compare(self) -> None:
        self.detail.compare()

    def action_open(self) -> None:
        from decisionlog.tui.external_programs import open_evidence

        exhibit = self.detail.exhibit
        try:
            open_evidence(self.app, self.reviewer.root, self.detail.evidence, exhibit.line if exhibit else 1)
        except DeclogError as error:
            self.tell(str(error))

    async def action_search(self) -> None:
        before = self.row_filter

        def search(query: str) -> None:
            self.narrow(self.row_filter._replace(query=query.strip()))

        self.enter(False)
        await self.reviewer.ask("Search this trail", search, typing=search, cancelled=lambda: self.narrow(before))

    async def action_filter(self) -> None:
        offered = [(None, len(self.trail_view.trail.rows)), *filters(self.snapshot, self.trail_view)]
        names = [choice.name if choice else "every row" for choice, _ in offered]
        current = self.row_filter.filter.name if self.row_filter.filter else ""
        self.enter(False)
        await self.reviewer.choose(
            "Show",
            [
                fit(styled(name), 40, pad=True) + styled((f"{n:>9,}", MUTED))
                for name, (_, n) in zip(names, offered, strict=True)
            ],
            lambda at: self.narrow(self.row_filter._replace(filter=offered[at][0])),
            names.index(current) if current in names else 0,
        )

    async def action_trails(self) -> None:
        names = trail_names(self.snapshot)
        if not names:
            self.tell("There is no trail here yet.")
            return
        await self.reviewer.choose(
            "Trails",
            [styled(*trail_summary(self.snapshot, name)) for name in names],
            lambda at: self.go(Briefing(names[at])),
            names.index(self.trail_view.name) if self.trail_view.name in names else 0,
        )

    def action_accept(self) -> None:
        entry = self.entry
        had_findings = self.trail_view.level(entry) is not None
        if not self._mark(entry, "ok"):
            return
        if not had_findings:
            self.enter(False)
            self.move_to(self.rows.cursor + 1)
        elif stop := next((s for s in self._stops(1) if not self.reviewer.marker.is_flagged(self.snapshot, s)), None):
            self.go(stop)
        else:
            self.action_briefing()

    async def action_flag(self) -> None:
        entry, row = self.entry, row_of(self.entry)
        if row is None:
            self.tell("Move to a row to mark it. n goes to the next finding.")
            return
        mark = self.snapshot.mark_on(entry)
        subject = "these commits" if isinstance(entry, UnloggedCommits) else f"“{row.decision[:40]}”"
        note = mark.note if mark and mark.kind == "flag" else ""
        await self.reviewer.ask(
            f"Flag {subject}: what should change?", lambda text: self._mark(entry, "flag", text), note
        )

    def _mark(self, entry: ListItem, word: str, note: str = "") -> bool:
        try:
            self.reviewer.marker.mark(self.snapshot, entry, word, note)
        except DeclogError as error:
            self.tell(str(error))
            return False
        self.reviewer.loader.poll()
        return True

    def action_copy(self) -> None:
        from decisionlog.render.markdown.feedback import feedback_markdown
        from decisionlog.tui.external_programs import copy_by_program

        marks = self.reviewer.marker.marks(self.snapshot)
        if flags := sum(mark.kind == "flag" for mark in marks.standing()):
            text = feedback_markdown(self.snapshot.trailset, marks)
            self.app.copy_to_clipboard(text)
            if not self.app.is_headless:
                self.run_worker(lambda: copy_by_program(text), thread=True)
            self.tell(f"Copied {plural(flags, 'flag')}. `declog feedback` prints the same.")
        else:
            self.tell("Nothing is flagged. x flags a row with a note.")

    async def action_rule(self, verb: str) -> None:
        from decisionlog.tui.screens.approval_flow import ApprovalFlow

        if self.reviewer.row and self.reviewer.check_result:
            await getattr(ApprovalFlow(self.reviewer, self.reviewer.row), verb)()
        else:
            self.tell("Still reading." if self.reviewer.row else f"Move to a row to {verb} it. l lists the proposals.")

    async def action_ledger(self) -> None:
        from decisionlog.tui.screens.ledger import LedgerScreen

        if self.reviewer.check_result:
            self.reviewer.docket = LedgerScreen(self.reviewer.check_result.context)
            await self.app.push_screen(self.reviewer.docket)
        else:
            self.tell("Still reading.")

    def action_recall(self) -> None:
        from decisionlog.tui.screens.recall import find_precedents

        if row := self.reviewer.row:
            self.tell("Looking for similar decisions.")
            self.reviewer.in_background(lambda: find_precedents(self.reviewer, row))
        else:
            self.tell("Move to a row to see decisions like it.")

    def action_recheck(self) -> None:
        self.reviewer.reload()
        self.tell("Checking again.")

    def action_theme(self) -> None:
        self.app.theme = LIGHT.name if self.app.current_theme.dark else DARK.name

    async def action_help(self) -> None:
        from decisionlog.tui.screens.dialogs import Help

        await self.app.push_screen(Help())
