"""Text for a terminal of any width. `TerminalWriter` removes control characters from all of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.style import Style

from decisionlog.printable import clean
from decisionlog.redaction import mask

_WIDEST = 120

Span = str | tuple[str, str]  # text, or text and a style such as "bold red"


class TerminalWriter(NamedTuple):
    """Wraps and colours text for one terminal."""

    width: int | None = None  # None never wraps
    colour: bool = False
    masks: bool = True  # before wrapping, which would split a secret from its name, or in two

    def lines(self, *spans: Span, lead: Span = "") -> Iterator[str]:
        """The spans, wrapped. `lead` opens the first line, and later lines are indented to match it."""
        lead_text, lead_style = self._cleaned(lead)
        parts = [self._cleaned(span) for span in spans]
        width = min(self.width or 0, _WIDEST)
        indent = cell_len(lead_text)
        if not width or indent + sum(cell_len(text) for text, _ in parts) <= width:
            yield "".join(self._paint(*part) for part in ((lead_text, lead_style), *parts)).rstrip()
            return
        if indent > width // 2:
            # So deep an indent would leave too little room, so the lead wraps with the rest.
            parts.insert(0, (lead_text.lstrip(), lead_style))
            lead_text = ""
            indent = 0
        room = max(width - indent, 2)
        line = self._paint(lead_text, lead_style)
        used = 0
        for text, style in parts:
            unpainted = ""
            for piece in _pieces(text, room):
                if used and used + cell_len(piece.rstrip()) > room:
                    yield (line + self._paint(unpainted.rstrip(), style)).rstrip()
                    line = " " * indent
                    used = 0
                    unpainted = ""
                    piece = piece.lstrip()
                unpainted += piece
                used += cell_len(piece)
            line += self._paint(unpainted, style)
        yield line.rstrip()

    def line(self, lead: str, lead_style: str, text: str, style: str = "") -> Iterable[str]:
        """As `lines` with one span. It is much quicker for printable text that needs no wrapping, as most is."""
        if self.masks:
            text = mask({lead.strip(): text}).popitem()[1]  # the lead may be a field's name, such as `password`
        plain = lead + text
        if not plain.isprintable() or (self.width and cell_len(plain) > min(self.width, _WIDEST)):
            return self.lines((text, style), lead=(lead, lead_style))
        if self.colour:
            return ((self._paint(lead, lead_style) + self._paint(text, style)).rstrip(),)
        return (plain.rstrip(),)

    def _cleaned(self, span: Span) -> tuple[str, str]:
        text, style = text_and_style(span)
        return clean(mask(text) if self.masks else text), style

    def _paint(self, text: str, style: str) -> str:
        return Style.parse(style).render(text) if self.colour and style else text


def text_and_style(span: Span) -> tuple[str, str]:
    return (span, "") if isinstance(span, str) else span


def _pieces(text: str, room: int) -> Iterator[str]:
    """Each word with the space after it. A word wider than `room` is cut up."""
    *words, last = text.split(" ")
    for word in (*(f"{word} " for word in words), last):
        if cell_len(word.rstrip()) > room:
            yield from chop_cells(word, room)
        else:
            yield word
