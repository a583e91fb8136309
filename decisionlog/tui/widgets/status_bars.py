"""The one-line strips: the heading, the timeline and the key hints."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.trail.times import span
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import SLICES, ListItem, TrailView, UnloggedCommits, row_of
from decisionlog.tui.widgets.styled_text import FAINT, MUTED, Part, spread, strip, styled

_HEIGHTS = "▂▃▄▅▆▇"


class Bar(Widget):
    ALLOW_SELECT = False

    def text(self, width: int) -> Text:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        return strip(self.text(self.size.width), self.size.width, self.rich_style)


class Heading(Bar):
    _left: Sequence[tuple[int, Part]] = ()
    _right: Sequence[tuple[int, Part]] = ()

    def show(self, snapshot: Snapshot, trail_view: TrailView) -> None:
        """Each part has a rank; where there is no room, the highest go first."""
        shape, rows = trail_view.shape, len(trail_view.trail.rows)
        left: list[tuple[int, Part]] = [(0, (f" {slug(trail_view.name) or 'declog'}  ", "bold"))]
        right: list[tuple[int, Part]] = []
        if snapshot.check_result is None:
            right.append((0, ("reading… ", MUTED)))
        elif shape.runs:
            run = shape.runs[-1]
            left.append((2, f"{plural(rows, 'row')} · "))
            if shape.start and shape.end and shape.end > shape.start:
                left.append((3, f"{span(shape.end - shape.start)} · "))
            left.append((1, (run.ending, OUTCOME_STYLES[run.last.outcome][1])))
            for outcome, word in (("fail", "failed"), ("open", "open"), ("unverified", "unverified")):
                if number := trail_view.standing[outcome]:
                    mark, colour = OUTCOME_STYLES[outcome]
                    right.append((5, (f"{mark} {number:,} {word}  ", colour)))
            if edited := sum(len(finding.edits) for finding in trail_view.findings):
                right.append((5, (f"✎ {edited:,} edited  ", "red")))
            right += [(1, attention(snapshot, trail_view)), (1, "  ")]
            right.append((2, f"{snapshot.reviewed(trail_view.name):,}/{rows:,} reviewed "))
        self._left, self._right = left, right
        self.refresh()

    def text(self, width: int) -> Text:
        for most in range(5, -1, -1):
            left, right = (styled(*(p for rank, p in side if rank <= most)) for side in (self._left, self._right))
            if left.cell_len + right.cell_len < width:
                break
        return spread(left, right, width)


def attention(snapshot: Snapshot, trail_view: TrailView) -> tuple[str, str]:
    """How much of a trail needs a person, in a few words."""
    if levels := [finding.level for finding in trail_view.findings if finding.needs_attention]:
        mark, colour = LEVEL_STYLES[levels[0]]
        return f"{mark} {len(levels):,} to see", f"bold {colour}"
    if snapshot.checked is None:
        return "checking…", MUTED
    return ("no findings", "green") if trail_view.name in snapshot.checked else ("not checked", MUTED)


class Timeline(Bar):
    """How busy the run was over time, where it needs attention, and where the cursor is."""

    class Clicked(Message):
        def __init__(self, slice: int) -> None:
            super().__init__()
            self.slice = slice

    _story: TrailView | None = None
    _here: int | None = None
    _drawn: tuple[int, Text] | None = None
    _edge = 0

    def show(self, trail_view: TrailView | None) -> None:
        self._story, self._drawn = trail_view, None
        self.refresh()

    def point_at(self, entry: ListItem) -> None:
        here = self._slice(entry)
        moved = self._column(here) != self._column(self._here)
        self._here = here
        if moved:
            self.refresh()

    def _column(self, slice: int | None) -> int | None:
        room = self.size.width - 2 * self._edge
        return self._edge + slice * room // SLICES if self._edge and slice is not None else None

    def _slice(self, entry: ListItem) -> int | None:
        row = row_of(entry)
        time = entry.finding.commits[0].committed if isinstance(entry, UnloggedCommits) else row.time if row else None
        return self._story.shape.slice(time) if self._story and time else None

    def text(self, width: int) -> Text:
        if self._drawn is None or self._drawn[0] != width:
            self._drawn = width, self._draw(width)
        text = self._drawn[1]
        if (at := self._column(self._here)) is not None:
            return text[:at] + styled(("◆", "bold")) + text[at + 1 :]
        return text

    def _draw(self, width: int) -> Text:
        trail_view, self._edge = self._story, 0
        if trail_view is None or not trail_view.trail.rows:
            return Text()
        start, end = trail_view.shape.start, trail_view.shape.end
        if not (start and end and end > start) or width < 30:
            return styled((" No timeline: the rows' times are absent or all the same.", MUTED))
        form = " %H:%M " if (end - start).days < 1 else " %b %d "
        self._edge = len(format(start, form))
        columns = width - 2 * self._edge
        busy = [0] * columns
        for at, rows in trail_view.shape.activity.items():
            busy[at * columns // SLICES] += rows
        most = max(*busy, 3)
        cells: list[Part] = [(_HEIGHTS[n * (len(_HEIGHTS) - 1) // most], "blue") if n else ("▁", FAINT) for n in busy]
        for finding, entry in reversed(list(trail_view.home.items())[:2000]):
            if finding.needs_attention and (place := self._slice(entry)) is not None:
                mark, colour = LEVEL_STYLES[finding.level]
                cells[place * columns // SLICES] = mark, f"bold {colour}"
        return styled((format(start, form), MUTED), *cells, (format(end, form), MUTED))

    def on_click(self, event: events.Click) -> None:
        if self._edge:
            self.post_message(self.Clicked((event.x - self._edge) * SLICES // (self.size.width - 2 * self._edge)))


class Hints(Bar):
    _shown: tuple[str, Sequence[tuple[str, str]]] = ("", ())

    def show(self, status: str, keys: Sequence[tuple[str, str]]) -> None:
        if (status, keys) != self._shown:
            self._shown = status, keys
            self.refresh()

    def text(self, width: int) -> Text:
        status, keys = self._shown
        left = styled((f" {status[:40]} ", "reverse blue")) if status else styled()
        right = styled(("?", "bold blue"), " help  ", ("q", "bold blue"), " quit ")
        for key, does in keys:
            hint = styled(" ", (key, "bold blue"), f" {does} ")
            if left.cell_len + hint.cell_len + right.cell_len >= width:
                break
            left.append_text(hint)
        return spread(left, right, width)
