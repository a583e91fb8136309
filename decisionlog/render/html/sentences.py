"""declog's own sentences as HTML. Backticks mark commands there, but not in the cells that they quote."""

from collections.abc import Iterable, Iterator

from markupsafe import Markup

from decisionlog.regex import Regex
from decisionlog.render.markdown.escape import COMMANDS
from decisionlog.trail.row import Row, all_text

_QUOTATION = r'(?<![^\s(])"(?:[^"]|"(?![\s.,;:)]|$)){0,2000}"(?=[\s.,;:)]|$)'
_PARTS = Regex(f"{COMMANDS.pattern}|{_QUOTATION}")


def sentence_html(text: str, rows: Iterable[Row] = ()) -> Markup:
    """`text` is masked already. `rows` are those that it may quote."""
    return Markup().join(_pieces(text, "\n".join(map(all_text, rows))))


def _pieces(text: str, cells: str) -> Iterator[str]:
    done = 0
    for part in _PARTS.finditer(text):
        yield text[done : part.start()]
        done = part.end()
        # Isolated, so that right-to-left text cannot reorder the words around it.
        if part[1] is None or part[0] in cells:
            yield Markup("<bdi>{}</bdi>").format(part[0])
        else:
            yield Markup("<code>{}</code>").format(part[1])
    yield text[done:]
