"""The list of entries. Only the lines in view are drawn, so its length costs nothing."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from decisionlog.render.symbols import LEVEL_STYLES, sign
from decisionlog.text import plural
from decisionlog.trail.row import Row
from decisionlog.trail.times import span
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, UnloggedCommits
from decisionlog.tui.widgets.styled_text import MUTED, Part, clock, fit, spread, strip, styled

MARK_LOOKS = {"ok": ("ok", "green"), "flag": ("⚑", "bold red")}
_MARGIN = 2


def gap_title(gap: UnloggedCommits) -> str:
    times = [commit.committed for commit in gap.finding.commits]
    length = f", {span(max(times) - min(times))}" if len(set(times)) > 1 else ""
    return f"{plural(len(times), 'commit')} with no row{length}"


class RowList(ScrollView, can_focus=False):
    COMPONENT_CLASSES = {"rowlist--cursor"}
    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, at: int) -> None:
            super().__init__()
            self.at = at

    def __init__(self, snapshot: Snapshot, trail_view: TrailView) -> None:
        super().__init__()
        self.cursor = 0
        self._snapshot, self._story = snapshot, trail_view
        self.entries: Sequence[ListItem] = trail_view.entries
        self._phase_width = 0
        self._paper, self._room = Style(), 0  # slow to ask of Textual, so asked once a frame
        self._strips: LRUCache[tuple[int, int, Style], Strip] = LRUCache(256)

    def fill(self, snapshot: Snapshot, trail_view: TrailView, entries: Sequence[ListItem], cursor: int) -> None:
        self._snapshot, self._story, self.entries = snapshot, trail_view, entries
        self._phase_width = min(max(map(len, trail_view.shape.phases), default=0), 12)
        self._strips.clear()
        self.virtual_size = Size(0, len(entries))
        moved, self.cursor = cursor != self.cursor, cursor
        self.refresh()
        if moved:
            self.call_after_refresh(self._reveal)

    def move(self, cursor: int) -> None:
        for at in (self.cursor, cursor):
            self.refresh(Region(0, at - self.scroll_offset.y, self.size.width, 1))
        self.cursor = cursor
        self._reveal()

    def _reveal(self) -> None:
        top, height = self.scroll_offset.y, self.size.height
        margin = min(_MARGIN, height // 3)
        wanted = max(min(top, self.cursor - margin), self.cursor + margin + 1 - height)
        if abs(wanted - top) > height // 2:
            wanted = self.cursor - height // 2
        if height and wanted != top:
            self.scroll_to(y=max(wanted, 0), animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        if (at := event.y + self.scroll_offset.y) < len(self.entries):
            self.post_message(self.Clicked(at))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._paper, self._room = self.rich_style, self.scrollable_content_region.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self._room
        if at >= len(self.entries):
            return Strip.blank(width, self._paper)
        here = at == self.cursor
        style = self.get_component_rich_style("rowlist--cursor") if here else self._paper
        if (at, width, style) not in self._strips:
            self._strips[at, width, style] = strip(self._line(self.entries[at], width, here), width, style)
        return self._strips[at, width, style]

    def _line(self, entry: ListItem, width: int, here: bool) -> Text:
        level, mark = self._story.level(entry), self._snapshot.mark_on(entry)
        alarm, colour = LEVEL_STYLES[level] if level else (" ", "default")
        if level and entry not in self._story.alarms:
            alarm = "╎"  # one finding on many rows is one alarm
        left = styled(("▸" if here else " ", "bold blue"), (alarm, f"bold {colour}"))
        right = styled(" ", MARK_LOOKS[mark.kind], " ") if mark else styled(" ")
        if isinstance(entry, Briefing):
            return spread(left.append_text(styled(("≡ Briefing", "bold blue"))), right, width)
        if isinstance(entry, UnloggedCommits):
            return spread(left.append_text(styled((f"┊ {gap_title(entry)}", f"italic {colour}"))), right, width)
        row = entry if isinstance(entry, Row) else entry.row
        look = "strike " + MUTED if row is not entry else MUTED if row.state != "standing" else "bold" * here
        parts: list[Part] = [sign(row) if row is entry else ("⌫", "red"), " "]
        if self._story.shape.start or row is not entry:
            parts.append((f"{clock(row):<5} ", MUTED))
        left.append_text(styled(*parts))
        if width >= 48 and self._phase_width:
            left.append_text(fit(styled((row.phase[:40], "cyan")), self._phase_width, pad=True)).append(" ")
        left.append_text(styled((row.decision[:width] or "(no decision)", look)))
        if width >= 80:
            left = fit(left, width - 24, pad=True).append_text(styled("  ", (row.result[:40], MUTED)))
        return spread(left, right, width)
