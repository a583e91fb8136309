"""Text for a terminal of any width. All of it passes through `Page`, which lets no control through."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from decisionlog.trail.cells import clean

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36, "default": 39}
_WIDEST = 120

Span = str | tuple[str, str]  # text, or text and a style such as "bold red"


class TerminalWriter(NamedTuple):
    width: int | None = None  # None never wraps
    colour: bool = False

    def lines(self, *spans: Span, lead: Span = "") -> Iterator[str]:
        """The spans, wrapped, hanging from `lead` unless that would leave too little room."""
        lead_text, lead_style = _styled(lead)
        parts = [_styled(span) for span in spans]
        width = min(self.width or 0, _WIDEST)
        indent = cell_len(lead_text)
        if not width or indent + sum(cell_len(text) for text, _ in parts) <= width:
            yield "".join(self._paint(*part) for part in ((lead_text, lead_style), *parts)).rstrip()
            return
        if indent > width // 2:
            parts, lead_text, indent = [(lead_text.lstrip(), lead_style), *parts], "", 0
        line, used, room = self._paint(lead_text, lead_style), 0, max(width - indent, 2)
        for text, style in parts:
            held = ""
            for piece in _pieces(text, room):
                if used and used + cell_len(piece.rstrip()) > room:
                    yield (line + self._paint(held.rstrip(), style)).rstrip()
                    line, used, held, piece = " " * indent, 0, "", piece.lstrip()
                held, used = held + piece, used + cell_len(piece)
            line += self._paint(held, style)
        yield line.rstrip()

    def _paint(self, text: str, style: str) -> str:
        if not (self.colour and style and text):
            return text
        return f"\x1b[{';'.join(str(_CODES[name]) for name in style.split())}m{text}\x1b[0m"


def _styled(span: Span) -> tuple[str, str]:
    return (clean(span), "") if isinstance(span, str) else (clean(span[0]), span[1])


def _pieces(text: str, room: int) -> Iterator[str]:
    *words, last = text.split(" ")
    for word in (*(f"{word} " for word in words), last):
        yield from chop_cells(word, room) if cell_len(word.rstrip()) > room else [word]
