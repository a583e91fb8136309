"""The reading pane: a page of lines that scrolls. It is redrawn on every key, so it never asks for a layout."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from decisionlog.tui.widgets.styled_text import FAINT, Line, strip

_THUMB = Style(color=FAINT)


class Pane(Widget):
    COMPONENT_CLASSES = {"pane--lit"}
    ALLOW_SELECT = False

    class Followed(Message):
        def __init__(self, target: object) -> None:
            super().__init__()
            self.target = target

    def __init__(self) -> None:
        super().__init__()
        self.page: Sequence[Line] = ()
        self.top = self.left = 0
        self._pinned: int | None = None
        self._paper, self._size_now = Style(), Size()

    @property
    def room(self) -> int:
        """The width for text, between the margin and the scroll bar."""
        return max(self.size.width - 2, 10)

    def show(self, page: Sequence[Line], top: int, pinned: int | None = None) -> None:
        """The line at `pinned` stays in view once it has been scrolled past."""
        self.page, self._pinned = page, pinned
        self.slide(top - self.top)

    def slide(self, down: int, right: int = 0) -> None:
        self.top = max(min(self.top + down, len(self.page) - self.size.height), 0)
        if right:
            widest = max((line.text.cell_len for line in self.page if line.slides), default=0)
            self.left = max(min(self.left + right, widest - self.room), 0)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.slide(3)

    def on_mouse_scroll_up(self) -> None:
        self.slide(-3)

    def on_click(self, event: events.Click) -> None:
        line = self._line_at(event.y)
        if line and line.target is not None:
            self.post_message(self.Followed(line.target))

    def _line_at(self, y: int) -> Line | None:
        at = self._pinned if y == 0 and self._pinned is not None and self._pinned < self.top else self.top + y
        return self.page[at] if at < len(self.page) else None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out afresh at each use, so they are asked for once a frame.
        self._paper, self._size_now = self.rich_style, self.size
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line, base, (width, height) = self._line_at(y), self._paper, self._size_now
        if line is None:
            return Strip.blank(width, base)
        style = self.get_component_rich_style("pane--lit") if line.highlighted else base
        text = strip(line.text, max(width - 2, 0), style, self.left if line.slides else 0)
        length = len(self.page)
        start = self.top * height // length
        thumb = length > height and start <= y <= start + height * height // length
        return Strip([Segment(" ", base), *text, Segment("▐" if thumb else " ", base + _THUMB)], width)
