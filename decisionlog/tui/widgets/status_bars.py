"""The one-line bars: the heading, the timeline and the key hints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from decisionlog.render.symbols import LEVEL_STYLES, VERDICT_STYLES, ending, outcome_sign
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.trail.times import span
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import TIME_SLICES, ListItem, TrailView, UnloggedCommits, row_of, shown_level
from decisionlog.tui.widgets.styled_text import FAINT, MUTED, Part, spread, styled, to_strip

_HEIGHTS = "▂▃▄▅▆▇"
_MOST_ON_TIMELINE = 2000  # findings
_LAST_RANK = 3


class Bar(Widget):
    """A widget of one line. A subclass supplies its text."""

    ALLOW_SELECT = False

    def text(self, width: int) -> Text:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        return to_strip(self.text(self.size.width), self.size.width, self.rich_style)


class _Ranked(NamedTuple):
    """A part of the heading. On a narrow screen, the parts with the highest rank are dropped first."""

    rank: int
    part: Part


class Heading(Bar):
    """The top line: the trail's name, how it ended, and how much is left to review."""

    _left: Sequence[_Ranked] = ()
    _right: Sequence[_Ranked] = ()

    def show(self, snapshot: Snapshot, trail_view: TrailView) -> None:
        self._left = [_Ranked(0, (f" {slug(trail_view.name) or 'declog'}  ", "bold"))]
        self._right = []
        if not snapshot.is_read:
            self._right = [_Ranked(0, ("reading… ", MUTED))]
        elif trail_view.stats.runs:
            self._left += _run_summary(snapshot, trail_view)
            self._right = list(_review_summary(snapshot, trail_view))
        self.refresh()

    def text(self, width: int) -> Text:
        for highest in range(_LAST_RANK, -1, -1):
            left = styled(*(part for rank, part in self._left if rank <= highest))
            right = styled(*(part for rank, part in self._right if rank <= highest))
            if left.cell_len + right.cell_len < width:
                break
        return spread(left, right, width)


def _run_summary(snapshot: Snapshot, trail_view: TrailView) -> Iterator[_Ranked]:
    if verdict := snapshot.verdicts.get(trail_view.name):
        symbol, colour = VERDICT_STYLES[verdict.state]
        yield _Ranked(0, (f"{symbol} {verdict.state.capitalize()}  ", f"bold {colour}"))
    if (last := snapshot.last_runs.get(trail_view.name)) and last.branch:
        # The branch matters most where it is not the one that is checked out.
        yield _Ranked(1 if snapshot.tree.branch else 3, (f"on {last.branch[:30]}  ", "cyan"))
    stats = trail_view.stats
    yield _Ranked(3, f"{plural(len(trail_view.trail.rows), 'row')}  ")
    if stats.start and stats.end and stats.end > stats.start:
        yield _Ranked(3, f"{span(stats.end - stats.start)}  ")
    run = stats.runs[-1]
    _, colour = outcome_sign(run.last, snapshot.review)
    yield _Ranked(2, (ending(run, snapshot.review), colour))


def _review_summary(snapshot: Snapshot, trail_view: TrailView) -> Iterator[_Ranked]:
    yield _Ranked(1, attention(snapshot, trail_view))
    yield _Ranked(1, " ")
    status = snapshot.statuses.get(trail_view.name, "open")
    if status != "open" and not snapshot.awaits_sign_off(trail_view.name):
        yield _Ranked(0, (f" ■ {status} ", "bold blue"))


def attention(snapshot: Snapshot, trail_view: TrailView) -> Part:
    """Say in a few words how much needs attention. The count is the verdict's own."""
    if snapshot.checked is None or trail_view.name in snapshot.set_aside:
        return "checking…", MUTED
    verdict = snapshot.verdicts.get(trail_view.name)
    if verdict is None and trail_view.to_answer:
        return f"! {len(trail_view.to_answer):,} to see", "bold yellow"
    if verdict is None:
        return "not checked", MUTED
    if count := sum(len(concern.items) for concern in verdict.concerns):
        symbol, colour = LEVEL_STYLES["error" if verdict.state == "stop" else "warning"]
        return f"{symbol} {count:,} to see", f"bold {colour}"
    if verdict.withholding:
        return f"? {len(verdict.withholding):,} unproven", "bold yellow"
    return "no open findings", "green"


class TimelineBar(Bar):
    """Shows how busy the run was over time, where it needs attention, and where the cursor is."""

    @dataclass
    class Clicked(Message):
        """The user clicked a moment of the run."""

        time_slice: int

    _trail_view: TrailView | None = None
    _cursor_slice: int | None = None
    _chart: Text | None = None  # cached, and without the cursor
    _chart_width = 0
    _label_width = 0  # of the time at each end; 0 when there is no chart

    def show(self, trail_view: TrailView | None) -> None:
        self._trail_view = trail_view
        self._chart = None
        self.refresh()

    def point_at(self, item: ListItem) -> None:
        column_before = self._cursor_column()
        self._cursor_slice = self._slice_of(item)
        if self._cursor_column() != column_before:
            self.refresh()

    def text(self, width: int) -> Text:
        if self._chart is None or self._chart_width != width:
            self._chart = self._draw_chart(width)
            self._chart_width = width
        column = self._cursor_column()
        if column is None:
            return self._chart
        return self._chart[:column] + styled(("◆", "bold")) + self._chart[column + 1 :]

    def on_click(self, event: events.Click) -> None:
        if self._label_width:
            columns = self.size.width - 2 * self._label_width
            self.post_message(self.Clicked((event.x - self._label_width) * TIME_SLICES // columns))

    def _cursor_column(self) -> int | None:
        if not self._label_width or self._cursor_slice is None:
            return None
        columns = self.size.width - 2 * self._label_width
        return self._label_width + self._cursor_slice * columns // TIME_SLICES

    def _slice_of(self, item: ListItem) -> int | None:
        if self._trail_view is None:
            return None
        stats = self._trail_view.stats
        if isinstance(item, UnloggedCommits):
            return stats.time_slice(item.finding.commits[0].authored)
        row = row_of(item)
        if row and (time := row.time):
            return stats.time_slice(time)
        return None

    def _draw_chart(self, width: int) -> Text:
        trail_view = self._trail_view
        self._label_width = 0
        if trail_view is None or not trail_view.trail.rows:
            return Text()
        start = trail_view.stats.local(trail_view.stats.start)
        end = trail_view.stats.local(trail_view.stats.end)
        if not (start and end and end > start) or width < 30:
            return styled((" No timeline: the rows' times are absent or all the same.", MUTED))
        label_format = " %H:%M " if (end - start).days < 1 else " %b %d "
        self._label_width = len(format(start, label_format))
        columns = width - 2 * self._label_width
        cells = list(_activity_cells(trail_view, columns))
        # The worst findings come first, so draw them last, over the others.
        for finding, item in reversed(list(trail_view.main_item.items())[:_MOST_ON_TIMELINE]):
            if finding.needs_attention and (time_slice := self._slice_of(item)) is not None:
                symbol, colour = LEVEL_STYLES[shown_level(finding)]
                cells[time_slice * columns // TIME_SLICES] = (symbol, f"bold {colour}")
        return styled((format(start, label_format), MUTED), *cells, (format(end, label_format), MUTED))


def _activity_cells(trail_view: TrailView, columns: int) -> Iterator[Part]:
    """One bar for each column, as tall as the number of rows written in that time."""
    counts = [0] * columns
    for time_slice, rows in trail_view.stats.activity.items():
        counts[time_slice * columns // TIME_SLICES] += rows
    tallest = max(*counts, 3)
    for count in counts:
        if count:
            yield _HEIGHTS[count * (len(_HEIGHTS) - 1) // tallest], "blue"
        else:
            yield "▁", FAINT


class Hints(Bar):
    """The bottom line: the search or filter in force, and as many key hints as fit."""

    _status = ""
    _hints: Sequence[tuple[str, str]] = ()

    def show(self, status: str, hints: Sequence[tuple[str, str]]) -> None:
        if status != self._status or hints != self._hints:
            self._status = status
            self._hints = hints
            self.refresh()

    def text(self, width: int) -> Text:
        left = styled()
        if self._status:
            left = styled((f" {self._status[:40]} ", "reverse blue"))
        right = styled(("?", "bold blue"), " help  ", ("q", "bold blue"), " quit ")
        for key, label in self._hints:
            hint = styled(" ", (key, "bold blue"), f" {label} ")
            if left.cell_len + hint.cell_len + right.cell_len >= width:
                break
            left.append_text(hint)
        return spread(left, right, width)
