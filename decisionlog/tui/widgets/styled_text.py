"""Lines of styled text. Users' words reach the screen through `styled`, so they are never read as markup."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from decisionlog.printable import clean
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact
from decisionlog.tui.model.other_trails import Place
from decisionlog.tui.model.trail_view import ListItem

MUTED = "bright_black"
FAINT = "black"
_LONGEST = 70_000  # more characters than any writer puts in a row
_CONSOLE = Console(width=10_000, color_system=None)

Part = str | tuple[str, str]  # words, or words and their style
# Where a click leads: to an item, to another tree's trail, or to the piece of evidence with this index.
Target = ListItem | Place | int


class Line(NamedTuple):
    """One line of the reading pane."""

    text: Text
    target: Target | None = None
    highlighted: bool = False
    slides: bool = False  # it is not wrapped, so it scrolls sideways


BLANK = Line(Text())


def styled(*parts: Part) -> Text:
    """Join the parts into one text, with control characters made harmless."""
    text = Text(end="")
    for part in parts:
        if isinstance(part, str):
            part = (part, "")
        words, style = part
        shown = clean(words[:_LONGEST])
        if len(words) > _LONGEST:
            shown += f" … and {len(words) - _LONGEST:,} more characters"
        text.append(shown, None if style in ("", "default") else style)
    return text


def fit(text: Text, width: int, *, pad: bool = False) -> Text:
    """Cut the text to this width, in place."""
    text.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """Put one text at each end of a line. The left one is cut if both do not fit."""
    return fit(left, width - right.cell_len, pad=True).append_text(right)


def wrap(width: int, *parts: Part, lead: Part = "", target: Target | None = None) -> list[Line]:
    """Wrap a paragraph. The first line starts with `lead`, and the others are indented to match."""
    prefix = styled(lead)
    body = styled(*parts)
    indent = prefix.cell_len
    room = max(width - indent, 8)
    pieces = [body] if body.cell_len <= room else body.wrap(_CONSOLE, room)
    lines = []
    for piece in pieces:
        lines.append(Line(prefix.append_text(piece), target))
        prefix = Text(" " * indent)
    return lines


def shortened(paragraphs: Sequence[Sequence[Line]], width: int, height: int) -> list[Line]:
    """Fit the height by cutting the ends of the longest paragraphs, later ones first. Each keeps its first line."""
    kept = [len(paragraph) for paragraph in paragraphs]
    while sum(kept) > height and max(kept) > 1:
        longest = max(reversed(range(len(kept))), key=kept.__getitem__)
        kept[longest] -= 1
    lines: list[Line] = []
    for paragraph, count in zip(paragraphs, kept, strict=True):
        lines += paragraph[:count]
        if count < len(paragraph):
            text = lines[-1].text
            text.plain = text.plain.rstrip(" ,.·…")
            fit(text.append("…"), width)
    return lines


def divider(width: int, *title: Part) -> Line:
    text = fit(styled(("─ ", FAINT), *title, " "), width)
    return Line(text.append("─" * (width - text.cell_len), FAINT))


def cursor_symbol(is_current: bool) -> Part:
    return "▸" if is_current else " ", "bold blue"


def bold_if(condition: bool) -> str:
    return "bold" if condition else ""


def to_strip(text: Text, width: int, base: Style, start: int = 0) -> Strip:
    """Render the `width` cells from `start` on, as Textual draws them."""
    return Strip(text.render(_CONSOLE)).apply_style(base).crop_extend(start, start + width, base)


def local_time(row: Row) -> datetime | None:
    """In the reader's zone. A date, or a time that names no zone, stays as it was written."""
    return row.time.astimezone() if row.time and is_exact(row.ts) else row.time


def clock(row: Row) -> str:
    """The row's time of day, or its month and day if it has only a date."""
    time = local_time(row)
    if time is None:
        return ""
    if ":" in row.ts or row.ts.isdigit():
        return f"{time:%H:%M}"
    return f"{time:%m-%d}"
