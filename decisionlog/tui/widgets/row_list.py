"""The list of a trail's items."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.style import Style
from rich.text import Text
from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from decisionlog.ledger.marks import MarkKind
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN
from decisionlog.render.symbols import LEVEL_STYLES, sign
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.trail.times import span
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import (
    Briefing,
    DeletedRow,
    ListItem,
    LooseItem,
    TrailView,
    UnloggedCommits,
    underlying_row,
)
from decisionlog.tui.widgets.styled_text import MUTED, bold_if, clock, cursor_symbol, fit, spread, styled, to_strip

MARK_STYLES: dict[MarkKind, tuple[str, str]] = {"ok": ("ok", "green"), "flag": ("⚑", "bold red")}
DELETED_STYLE = ("⌫", "red")
NEW_STYLE = ("+", "blue")
SAME_FINDING = "╎"
_SCROLL_MARGIN = 2  # lines kept in view above and below the cursor
_WIDTH_FOR_PHASE = 70
_WIDTH_FOR_RESULT = 94


def commits_title(item: UnloggedCommits) -> str:
    times = [commit.authored for commit in item.finding.commits]
    title = f"{plural(len(times), 'commit')} with no row"
    if len(set(times)) > 1:
        title += f", {span(max(times) - min(times))}"
    return title


class RowList(ScrollView, can_focus=False):
    """One line for each item. Only the lines in view are drawn, so a long trail costs no more than a short one."""

    COMPONENT_CLASSES = {"rowlist--cursor"}
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        """The user clicked the item with this index."""

        index: int

    def __init__(self, snapshot: Snapshot, trail_view: TrailView) -> None:
        super().__init__()
        self.cursor = 0
        self.items: Sequence[ListItem] = trail_view.items
        self._snapshot = snapshot
        self._trail_view = trail_view
        self._phase_width = 0
        self._frame_style = Style()
        self._frame_width = 0
        self._strips: LRUCache[tuple[int, int, Style], Strip] = LRUCache(256)

    def fill(self, snapshot: Snapshot, trail_view: TrailView, items: Sequence[ListItem], cursor: int) -> None:
        self._snapshot = snapshot
        self._trail_view = trail_view
        self.items = items
        longest_phase = max(map(len, trail_view.stats.phases), default=0)
        self._phase_width = min(longest_phase, 12)
        self._strips.clear()
        self.virtual_size = Size(0, len(items))
        self.refresh()
        if cursor != self.cursor:
            self.cursor = cursor
            self.call_after_refresh(self._scroll_to_cursor)

    def move(self, cursor: int) -> None:
        for index in (self.cursor, cursor):
            self.refresh(Region(0, index - self.scroll_offset.y, self.size.width, 1))
        self.cursor = cursor
        self._scroll_to_cursor()

    def _scroll_to_cursor(self) -> None:
        top = self.scroll_offset.y
        height = self.size.height
        margin = min(_SCROLL_MARGIN, height // 3)
        new_top = max(min(top, self.cursor - margin), self.cursor + margin + 1 - height)
        if abs(new_top - top) > height // 2:
            new_top = self.cursor - height // 2  # after a long jump, centre the cursor
        if height and new_top != top:
            self.scroll_to(y=max(new_top, 0), animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def on_click(self, event: events.Click) -> None:
        index = event.y + self.scroll_offset.y
        if index < len(self.items):
            self.post_message(self.Clicked(index))

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual computes these again at each use, so read them once a frame.
        self._frame_style = self.rich_style
        self._frame_width = self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        width = self._frame_width
        style = self._frame_style
        if index >= len(self.items):
            return Strip.blank(width, style)
        is_current = index == self.cursor
        if is_current:
            style = self.get_component_rich_style("rowlist--cursor")
        key = (index, width, style)
        if key not in self._strips:
            self._strips[key] = to_strip(self._line(self.items[index], width, is_current), width, style)
        return self._strips[key]

    def _line(self, item: ListItem, width: int, is_current: bool) -> Text:
        symbol, colour = self._margin(item)
        left = styled(cursor_symbol(is_current), (symbol, f"bold {colour}"))
        if isinstance(item, Briefing):
            left.append_text(styled(("≡ Briefing", "bold blue")))
        elif isinstance(item, LooseItem):
            left.append_text(styled((f"± {item.title[:width]}", f"italic {colour}")))
        elif isinstance(item, UnloggedCommits):
            left.append_text(styled((f"┊ {commits_title(item)}", f"italic {colour}")))
        else:
            self._append_row(left, item, width, is_current)
        right = styled(" ")
        if item in self._trail_view.model_flags_on:
            right.append_text(styled((MODEL_FLAG_SIGN, f"bold {MODEL_COLOUR}"), " "))
        if mark := self._snapshot.mark_on(item):
            right.append_text(styled(MARK_STYLES[mark.kind], " "))
        return spread(left, right, width)

    def _margin(self, item: ListItem) -> tuple[str, str]:
        """The symbol and colour for the item's findings. A finding on many rows shows its symbol only once."""
        level = self._trail_view.level(item)
        if level is None and item in self._trail_view.answered:
            return "⚑", "yellow"
        if level is None:
            return NEW_STYLE if item in self._trail_view.new_rows else (" ", "default")
        symbol, colour = LEVEL_STYLES[level]
        if item not in self._trail_view.stop_items:
            symbol = SAME_FINDING
        return symbol, colour

    def _append_row(self, text: Text, item: Row | DeletedRow, width: int, is_current: bool) -> None:
        row = underlying_row(item)
        is_deleted = isinstance(item, DeletedRow)
        if is_deleted:
            style = f"strike {MUTED}"
        elif row.state != "standing":
            style = MUTED
        else:
            style = bold_if(is_current)
        text.append_text(styled(DELETED_STYLE if is_deleted else sign(row, self._snapshot.review), " "))
        if self._trail_view.stats.start or is_deleted:
            text.append_text(styled((f"{clock(row):<5} ", MUTED)))
        if width >= _WIDTH_FOR_PHASE and self._phase_width:
            phase = fit(styled((row.phase[:40], "cyan")), self._phase_width, pad=True)
            text.append_text(phase).append(" ")
        text.append_text(styled((row.decision[:width] or "(no decision)", style)))
        if width >= _WIDTH_FOR_RESULT:
            fit(text, width - 24, pad=True).append_text(styled("  ", (row.result[:40], MUTED)))
