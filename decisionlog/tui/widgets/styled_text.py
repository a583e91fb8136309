"""Lines of styled text. Users' words enter the screen through `say`, and are never read as markup."""

from typing import NamedTuple

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from decisionlog.trail.cells import clean
from decisionlog.trail.row import Row

MUTED, FAINT = "bright_black", "black"
_LONGEST = 70_000  # more than any writer puts in a row
_CONSOLE = Console(width=10_000, color_system=None)

Part = str | tuple[str, str]


class Line(NamedTuple):
    text: Text
    target: object = None  # where a click on it leads
    highlighted: bool = False
    slides: bool = False  # not wrapped, so it scrolls sideways


BLANK = Line(Text())


def styled(*parts: Part) -> Text:
    """Each part is words, or words and their style."""
    text = Text(end="")
    for part in parts:
        words, style = (part, "") if isinstance(part, str) else part
        cut = f" … and {len(words) - _LONGEST:,} more characters" if len(words) > _LONGEST else ""
        text.append(clean(words[:_LONGEST]) + cut, None if style in ("", "default") else style)
    return text


def fit(text: Text, width: int, *, pad: bool = False) -> Text:
    text.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    return fit(left, width - right.cell_len, pad=True).append_text(right)


def wrap(width: int, *parts: Part, lead: Part = "", target: object = None) -> list[Line]:
    """A paragraph that hangs from its lead."""
    first, body = styled(lead), styled(*parts)
    indent = first.cell_len
    room = max(width - indent, 8)
    pieces = [body] if body.cell_len <= room else body.wrap(_CONSOLE, room)
    return [Line((Text(" " * indent) if at else first).append_text(piece), target) for at, piece in enumerate(pieces)]


def rule(width: int, *parts: Part) -> Line:
    text = fit(styled(("─ ", FAINT), *parts, " "), width)
    return Line(text.append("─" * (width - text.cell_len), FAINT))


def strip(text: Text, width: int, base: Style, start: int = 0) -> Strip:
    return Strip(text.render(_CONSOLE)).apply_style(base).crop_extend(start, start + width, base)


def clock(row: Row) -> str:
    time = row.time
    return "" if time is None else f"{time:%H:%M}" if ":" in row.ts or row.ts.isdigit() else f"{time:%m-%d}"
