"""The main screen's layout and its cursor: which trail is open, what is listed, and where the person is."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from decisionlog.text import plural
from decisionlog.trail.cells import clean
from decisionlog.trail.row import Row
from decisionlog.tui import keys
from decisionlog.tui.model.row_filter import RowFilter
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, DeletedRow, ListItem, UnloggedCommits, identity, trail_of
from decisionlog.tui.widgets.detail_pane import Detail
from decisionlog.tui.widgets.row_list import RowList
from decisionlog.tui.widgets.status_bars import Heading, Hints, Timeline
from decisionlog.tui.workers.latest_only import LatestOnlyWorker


class Browser(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (72, "-medium"), (140, "-wide")]

    def __init__(
        self, snapshot: Snapshot, trail: str, opened: Callable[[str], None], failed: Callable[[Exception], None]
    ) -> None:
        super().__init__()
        self.snapshot, self.trail_view, self.row_filter = snapshot, snapshot.trail_view(trail), RowFilter()
        self.rows, self.detail = RowList(snapshot, self.trail_view), Detail(snapshot, self.trail_view, failed)
        self.heading, self.timeline, self.hints = Heading(), Timeline(), Hints()
        self._opened, self._sifting = opened, LatestOnlyWorker(failed)

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.timeline, Container(self.rows, self.detail, id="body"), self.hints)

    def on_mount(self) -> None:
        self._list(self.trail_view.entries, 0)

    @property
    def entry(self) -> ListItem:
        return self.rows.entries[self.rows.cursor]

    @property
    def busy(self) -> bool:
        return self._sifting.busy or self.detail.busy

    def tell(self, message: str) -> None:
        self.app.clear_notifications()
        self.notify(clean(message), markup=False, timeout=3)

    def take(self, snapshot: Snapshot) -> None:
        """Show newer knowledge, and keep the person's place."""
        before, entry, name = self.trail_view, self.entry, self.trail_view.name
        whole = self.snapshot.check_result is not None
        at_end = whole and 0 < self.rows.cursor == len(self.rows.entries) - 1
        self.snapshot, self.trail_view = snapshot, snapshot.trail_view(name or next(iter(snapshot.names), ""))
        if self.row_filter.label:
            self.narrow(self.row_filter)
            return
        entries = self.trail_view.entries
        grown = len(self.trail_view.trail.rows) > len(before.trail.rows)
        # Like `tail -f`, but never away from evidence that is being read, or from a finding.
        follow = at_end and grown and not self.detail.inside and not before.level(entry)
        self._list(entries, len(entries) - 1 if follow else _place(entries, entry, self.rows.cursor))

    def go(self, entry: ListItem) -> None:
        """Put the cursor on an entry, in whatever trail, ending a search that hides it."""
        self.enter(False)
        name = trail_of(entry)
        if name == self.trail_view.name and entry in self.rows.entries:
            self.move_to(self.rows.entries.index(entry))
            return
        self.row_filter, self.trail_view = RowFilter(), self.snapshot.trail_view(name)
        self._list(self.trail_view.entries, _place(self.trail_view.entries, entry, 0))
        self._opened(name)

    def move_to(self, at: int) -> None:
        at = max(min(at, len(self.rows.entries) - 1), 0)
        if at != self.rows.cursor:
            self.rows.move(at)
            self._present()

    def enter(self, inside: bool) -> None:
        if inside != self.detail.inside:
            self.set_class(inside, "-inside")
            self.detail.enter(inside)
            self._hint()

    def narrow(self, row_filter: RowFilter) -> None:
        fresh, self.row_filter = row_filter != self.row_filter, row_filter
        snapshot, trail_view = self.snapshot, self.trail_view

        def arrived(entries: Sequence[ListItem]) -> None:
            if self.row_filter == row_filter and self.trail_view is trail_view:
                first = fresh and row_filter.label and len(entries) > 1
                self._list(entries, 1 if first else _place(entries, self.entry, self.rows.cursor))

        if row_filter.label:
            self._sifting.submit(lambda: self._deliver(partial(arrived, row_filter.apply(snapshot, trail_view))))
        else:
            arrived(trail_view.entries)

    def _deliver(self, result: Callable[[], None]) -> None:
        self.call_later(result)

    def _list(self, entries: Sequence[ListItem], cursor: int) -> None:
        self.rows.fill(self.snapshot, self.trail_view, entries, cursor)
        self.heading.show(self.snapshot, self.trail_view)
        self.timeline.show(self.trail_view if self.snapshot.check_result else None)
        self._present()

    def _present(self) -> None:
        self.detail.present(self.snapshot, self.trail_view, self.entry)
        self.timeline.point_at(self.entry)
        self._hint()

    def _hint(self) -> None:
        hints = keys.INSIDE if self.detail.inside else keys.ON_ROW if self.rows.cursor else keys.ON_BRIEFING
        if label := self.row_filter.label:
            matches = plural(len(self.rows.entries) - 1, "match", "matches")
            self.hints.show(f"{matches}: {label}", hints if self.detail.inside else [("esc", "all"), *hints])
        else:
            self.hints.show("", hints)

    def on_row_list_clicked(self, event: RowList.Clicked) -> None:
        self.enter(False)
        self.move_to(event.at)

    def on_pane_followed(self, event: Detail.Followed) -> None:
        if isinstance(event.target, int):
            self.detail.choose(event.target)
        elif isinstance(event.target, Briefing | Row | UnloggedCommits | DeletedRow):
            self.go(event.target)

    def on_timeline_clicked(self, event: Timeline.Clicked) -> None:
        rows, shape = self.trail_view.trail.rows, self.trail_view.shape
        sample = rows[:: len(rows) // 5000 + 1]
        dated = {row: abs(shape.slice(time) - event.slice) for row in sample if (time := row.time)}
        if dated:
            self.go(min(dated, key=dated.__getitem__))


def _place(entries: Sequence[ListItem], entry: ListItem, otherwise: int) -> int:
    """Where the entry is now, though it may have been read afresh."""
    if entry in entries:
        return entries.index(entry)
    wanted = identity(entry)
    same = (at for at, other in enumerate(entries) if type(other) is type(entry) and identity(other) == wanted)
    return next(same, min(otherwise, len(entries) - 1))
