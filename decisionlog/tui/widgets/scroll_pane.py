"""A pane of lines that scrolls."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from decisionlog.tui.widgets.styled_text import FAINT, Line, Target, to_strip

_THUMB = Style(color=FAINT)


class ScrollPane(Widget):
    """Scrolls by itself, because it is redrawn on every key and Textual's scrolling would need a layout each time."""

    COMPONENT_CLASSES = {"scroll-pane--highlighted"}
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        """The user clicked a line that leads somewhere."""

        target: Target

    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()
        self.top = 0
        self.left = 0
        self._pinned: int | None = None
        self._frame_style = Style()
        self._frame_size = Size()

    @property
    def text_width(self) -> int:
        """The width between the margin and the scroll bar."""
        return max(self.size.width - 2, 10)

    def show(self, lines: Sequence[Line], top: int, pinned: int | None = None) -> None:
        """Show the lines from index `top` on. The line at `pinned` stays in view when it is scrolled past."""
        self.lines = lines
        self._pinned = pinned
        self.slide(top - self.top)

    def slide(self, down: int, right: int = 0) -> None:
        self.top = max(min(self.top + down, len(self.lines) - self.size.height), 0)
        if right:
            widest = max((line.text.cell_len for line in self.lines if line.slides), default=0)
            self.left = max(min(self.left + right, widest - self.text_width), 0)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.slide(3)

    def on_mouse_scroll_up(self) -> None:
        self.slide(-3)

    def on_click(self, event: events.Click) -> None:
        line = self._line_at(event.y)
        if line and line.target is not None:
            self.post_message(self.Clicked(line.target))

    def _line_at(self, y: int) -> Line | None:
        index = self.top + y
        if y == 0 and self._pinned is not None and self._pinned < self.top:
            index = self._pinned
        if index >= len(self.lines):
            return None
        return self.lines[index]

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual computes these again at each use, so read them once a frame.
        self._frame_style = self.rich_style
        self._frame_size = self.size
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._line_at(y)
        base = self._frame_style
        width = self._frame_size.width
        if line is None:
            return Strip.blank(width, base)
        style = base
        if line.highlighted:
            style = self.get_component_rich_style("scroll-pane--highlighted")
        start = self.left if line.slides else 0
        text = to_strip(line.text, max(width - 2, 0), style, start)
        return Strip([Segment(" ", base), *text, Segment(self._scroll_bar(y), base + _THUMB)], width)

    def _scroll_bar(self, y: int) -> str:
        height = self._frame_size.height
        length = len(self.lines)
        thumb_start = self.top * height // length
        thumb_end = thumb_start + height * height // length
        if length > height and thumb_start <= y <= thumb_end:
            return "▐"
        return " "
