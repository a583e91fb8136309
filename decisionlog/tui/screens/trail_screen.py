"""A trail's items beside the reading pane, and the keys that move among them."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from decisionlog.text import plural
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row
from decisionlog.tui import keys
from decisionlog.tui.messages import PlaceChosen, TrailOpened
from decisionlog.tui.model.other_trails import Place
from decisionlog.tui.model.pending_marks import PendingMarks
from decisionlog.tui.model.row_filter import WHAT_IS_NEW, RowFilter, offered_filters
from decisionlog.tui.model.snapshot import Snapshot, Step
from decisionlog.tui.model.trail_view import Briefing, ListItem, identity, trail_of
from decisionlog.tui.model.walk import Walk
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.widgets.briefing import other_trail_summary, trail_names, trail_summary
from decisionlog.tui.widgets.detail_pane import DetailPane
from decisionlog.tui.widgets.row_list import RowList
from decisionlog.tui.widgets.scroll_pane import ScrollPane
from decisionlog.tui.widgets.status_bars import Heading, Hints, TimelineBar
from decisionlog.tui.widgets.styled_text import MUTED, fit, styled
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

_TIMELINE_SAMPLE = 5000  # a click on the timeline compares about this many rows, however long the trail is


class TrailScreen(SnapshotScreen[None]):
    """Knows which trail is open, which of its items are listed, and where the cursor is."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-medium"), (140, "-wide")]

    def __init__(self, root: ProjectPaths, snapshot: Snapshot) -> None:
        super().__init__(root, snapshot)
        self.trail_view = snapshot.trail_view(snapshot.first_name)
        self.row_filter = RowFilter()
        self.heading = Heading()
        self.timeline = TimelineBar()
        self.rows = RowList(snapshot, self.trail_view)
        self.detail = DetailPane(snapshot, self.trail_view)
        self.hints = Hints()
        self._pending_marks = PendingMarks()
        self._walk = Walk(self.trail_view.name)
        self._has_opened = False
        self._filtering = LatestOnlyWorker(self.report_error)

    def compose(self) -> ComposeResult:
        yield self.heading
        yield self.timeline
        yield Container(self.rows, self.detail, id="body")
        yield self.hints

    def on_mount(self) -> None:
        self._show_items(self.trail_view.items, 0)

    @property
    def item(self) -> ListItem:
        """The item under the cursor."""
        return self.rows.items[self.rows.cursor]

    @property
    def row(self) -> Row | None:
        """The row under the cursor. None on the briefing, on unlogged commits and on a deleted row."""
        return self.item if isinstance(self.item, Row) else None

    @property
    def busy(self) -> bool:
        return super().busy or self._filtering.busy or self.detail.busy

    # What is listed, and where the cursor is

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Show a newer snapshot, and keep the cursor on the same item."""
        could_follow = self._follows_new_rows()
        rows_before = len(self.trail_view.trail.rows)
        super().show_snapshot(snapshot)
        self._pending_marks.catch_up(snapshot)
        self.trail_view = snapshot.trail_view(self.trail_view.name or snapshot.first_name)
        items = self.trail_view.items
        if self._is_second_review(snapshot):
            self.row_filter = RowFilter(filter=WHAT_IS_NEW)
        if self.row_filter.label:
            self._apply_filter(self.row_filter)
        elif could_follow and len(self.trail_view.trail.rows) > rows_before:
            self._show_items(items, len(items) - 1)
        else:
            self._show_items(items, _index_of(items, self.item, self.rows.cursor))

    def _is_second_review(self, snapshot: Snapshot) -> bool:
        """Whether to list only what is new. That is decided once, when the first check is done."""
        if self._has_opened or snapshot.checked is None:
            return False
        self._has_opened = True
        return bool(self.trail_view.new_rows) and self.rows.cursor == 0 and not self.row_filter.label

    def open_tree(self, snapshot: Snapshot) -> None:
        """Start again on another tree, at the briefing of the snapshot's trail."""
        self.root = snapshot.tree.root
        self.snapshot = snapshot
        self._has_opened = False
        self._pending_marks = PendingMarks()
        self.row_filter = RowFilter()
        self.trail_view = snapshot.trail_view(snapshot.first_name)
        self._walk = Walk(self.trail_view.name)
        self._set_inside(False)
        self._show_items(self.trail_view.items, 0)

    def _follows_new_rows(self) -> bool:
        """On the last row the cursor follows like `tail -f`, unless that row has a finding or its evidence is open."""
        on_last_row = 0 < self.rows.cursor == len(self.rows.items) - 1
        is_reading = self.detail.inside or self.trail_view.needs_attention(self.item)
        return self.snapshot.is_read and on_last_row and not is_reading

    def go_to(self, item: ListItem) -> None:
        """Put the cursor on an item of any trail. A search or filter that hides the item is ended."""
        self._set_inside(False)
        name = trail_of(item)
        if name == self.trail_view.name and item in self.rows.items:
            self._move_to(self.rows.items.index(item))
            return
        self.row_filter = RowFilter()
        self.trail_view = self.snapshot.trail_view(name)
        self._show_items(self.trail_view.items, _index_of(self.trail_view.items, item, 0))
        self.post_message(TrailOpened(name))

    def _move_to(self, index: int) -> None:
        index = max(min(index, len(self.rows.items) - 1), 0)
        if index != self.rows.cursor:
            self.rows.move(index)
            self._show_current_item()

    def _set_inside(self, inside: bool) -> None:
        """Give the movement keys to the evidence, or back to the list."""
        if inside != self.detail.inside:
            self.set_class(inside, "-inside")
            self.detail.set_inside(inside)
            self._show_hints()

    def _apply_filter(self, row_filter: RowFilter) -> None:
        is_new = row_filter != self.row_filter
        self.row_filter = row_filter
        snapshot = self.snapshot
        trail_view = self.trail_view

        def show(items: Sequence[ListItem]) -> None:
            if self.row_filter != row_filter or self.trail_view is not trail_view:
                return  # a later filter or snapshot has replaced this one
            if is_new and row_filter.label and len(items) > 1:
                self._show_items(items, 1)
            else:
                self._show_items(items, _index_of(items, self.item, self.rows.cursor))

        if row_filter.label:
            self._filtering.submit(lambda: self.call_later(show, row_filter.apply(snapshot, trail_view)))
        else:
            show(trail_view.items)

    def _show_items(self, items: Sequence[ListItem], cursor: int) -> None:
        self.rows.fill(self.snapshot, self.trail_view, items, cursor)
        self.heading.show(self.snapshot, self.trail_view)
        self.timeline.show(self.trail_view if self.snapshot.is_read else None)
        self._show_current_item()

    def _show_current_item(self) -> None:
        self.set_class(isinstance(self.item, Briefing) and not self.row_filter.query, "-briefing")
        self.detail.show_item(self.snapshot, self.trail_view, self.item)
        self.timeline.point_at(self.item)
        self._show_hints()

    def _show_hints(self) -> None:
        if self.detail.inside:
            hints = keys.INSIDE
        elif self.rows.cursor:
            hints = keys.ON_ROW
        else:
            hints = keys.ON_BRIEFING
        status = self._walk.progress(self.item)
        if label := self.row_filter.label:
            status = f"{plural(len(self.rows.items) - 1, 'match', 'matches')}: {label}"
            if not self.detail.inside:
                hints = [("esc", "all"), *hints]
        self.hints.show(status, hints)

    # The mouse

    def on_row_list_clicked(self, message: RowList.Clicked) -> None:
        self._set_inside(False)
        self._move_to(message.index)

    def on_scroll_pane_clicked(self, message: ScrollPane.Clicked) -> None:
        if isinstance(message.target, int):
            self.detail.choose_evidence(message.target)
        elif isinstance(message.target, Place):
            self.post_message(PlaceChosen(message.target))
        else:
            self.go_to(message.target)

    def on_timeline_bar_clicked(self, message: TimelineBar.Clicked) -> None:
        rows = self.trail_view.trail.rows
        stats = self.trail_view.stats
        sample = rows[:: len(rows) // _TIMELINE_SAMPLE + 1]
        distances = {row: abs(stats.time_slice(time) - message.time_slice) for row in sample if (time := row.time)}
        if distances:
            self.go_to(min(distances, key=lambda row: distances[row]))

    # Keys that move

    def action_move(self, lines: int) -> None:
        if self.detail.inside:
            self.detail.slide(lines)
        else:
            self._move_to(self.rows.cursor + lines)

    def action_page(self, step: Step) -> None:
        widget = self.detail if self.detail.inside else self.rows
        self.action_move(step * max(widget.size.height - 2, 1))

    def action_end(self, step: Step) -> None:
        far_enough = len(self.rows.items) + len(self.detail.lines)
        self.action_move(step * far_enough)

    def action_briefing(self) -> None:
        self.go_to(Briefing(self.trail_view.name))

    def action_earlier(self) -> None:
        trailset = self.snapshot.trailset
        if self.row and (rows := trailset.earlier(self.row) or trailset.earlier(self.row, maybe=True)):
            self.go_to(rows[-1])
        else:
            self.tell("This supersedes nothing.")

    def action_later(self) -> None:
        trailset = self.snapshot.trailset
        if self.row and (rows := trailset.later(self.row) or trailset.later(self.row, maybe=True)):
            self.go_to(rows[0])
        else:
            self.tell("Nothing supersedes this.")

    async def action_search(self) -> None:
        def search(query: str) -> None:
            self._apply_filter(self.row_filter._replace(query=query.strip()))

        self._set_inside(False)
        restore = partial(self._apply_filter, self.row_filter)
        await self.ask("Search this trail", search, on_change=search, on_cancel=restore)

    async def action_filter(self) -> None:
        offered = [(None, len(self.trail_view.trail.rows)), *offered_filters(self.snapshot, self.trail_view)]
        labels = []
        current = 0
        for index, (choice, count) in enumerate(offered):
            name = choice.name if choice else "every row"
            labels.append(fit(styled(name), 40, pad=True) + styled((f"{count:>9,}", MUTED)))
            if self.row_filter.filter and self.row_filter.filter.name == name:
                current = index

        def chosen(index: int) -> None:
            self._apply_filter(self.row_filter._replace(filter=offered[index][0]))

        self._set_inside(False)
        await self.choose("Show", labels, chosen, current)

    async def action_trails(self) -> None:
        names = trail_names(self.snapshot)
        elsewhere = self.snapshot.elsewhere
        if not (names or elsewhere):
            self.tell("There is no trail here yet.")
            return
        labels = [styled(*trail_summary(self.snapshot, name)) for name in names]
        labels += [styled(*other_trail_summary(trail)) for trail in elsewhere]
        current = names.index(self.trail_view.name) if self.trail_view.name in names else 0

        def chosen(index: int) -> None:
            if index < len(names):
                self.go_to(Briefing(names[index]))
            else:
                self.post_message(PlaceChosen(elsewhere[index - len(names)].place))

        await self.choose("Trails", labels, chosen, current)


def _index_of(items: Sequence[ListItem], item: ListItem, default: int) -> int:
    """Find an item in a list, even if its file was read again and it is now another object."""
    if item in items:
        return items.index(item)
    wanted = identity(item)
    for index, other in enumerate(items):
        if type(other) is type(item) and identity(other) == wanted:
            return index
    return min(default, len(items) - 1)
