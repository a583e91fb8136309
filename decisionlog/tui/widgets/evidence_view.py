"""An entry's evidence, judged, read and coloured. This runs in a worker, and is imported there."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from rich.color import Color
from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text

from decisionlog.evidence.pointers import MOST_POINTERS, Pointer
from decisionlog.evidence.preview import Preview, preview, since_then
from decisionlog.evidence.resolver import Evidence, EvidenceResolver
from decisionlog.trail.row import Row
from decisionlog.tui.model.trail_view import DeletedRow, UnloggedCommits
from decisionlog.tui.widgets.styled_text import MUTED, Line, Part, styled, wrap

if TYPE_CHECKING:
    from PIL.Image import Image

# Endings that are not themselves the name of a lexer.
_LEXERS = {"yml": "yaml", "mjs": "js", "cjs": "js", "mts": "ts", "h": "c", "cc": "cpp", "pyi": "py", "htm": "html"}
_PROSE = (".md", ".txt", ".rst")
_PATCH_NOISE = ("index ", "--- ", "+++ ")


class Exhibit(NamedTuple):
    evidence: Sequence[Evidence]
    chosen: int = 0
    body: Sequence[Line] = ()
    focus: int | None = 0  # the line of the body to show first; None for its end
    line: int = 1  # where an editor should open the file


class Request(NamedTuple):
    chosen: int | None  # None for the first piece of evidence that has something to show
    against_now: bool
    width: int
    height: int


def exhibit(
    resolver: EvidenceResolver, entry: Row | UnloggedCommits | DeletedRow, request: Request, wanted: Callable[[], bool]
) -> Exhibit:
    """The body is cut short once `wanted` turns false."""
    chosen, against_now, width, height = request
    row = entry if isinstance(entry, Row) else entry.row
    evidence = _commits(entry) if isinstance(entry, UnloggedCommits) else resolver.evidence(row)
    if not evidence:
        return Exhibit(evidence)
    if chosen is None:
        files = [at for at, found in enumerate(evidence) if found.path and against_now]
        openable = [at for at, found in enumerate(evidence) if found.status != "unchecked"]
        chosen = (files or openable or [0])[0]
    chosen %= len(evidence)
    found = evidence[chosen]
    held = since_then(resolver, row, found) if against_now else preview(resolver, found)
    body = list(takewhile(lambda _: wanted(), _body(held, found.path, width, height)))
    if held.note:
        body += wrap(width, (held.note, f"italic {MUTED}"))
    focus = None if held.kind == "log" else next((at for at, line in enumerate(body) if line.highlighted), 0)
    return Exhibit(evidence, chosen, body, focus, held.cited[0][0] if held.cited else 1)


def _commits(gap: UnloggedCommits) -> list[Evidence]:
    return [
        Evidence(
            Pointer("commit", f"{commit.sha[:7]} {commit.subject}"),
            "found",
            f"committed {commit.committed:%b %d %H:%M} UTC",
            commit=commit.sha,
        )
        for commit in gap.finding.commits[:MOST_POINTERS]
    ]


def _body(held: Preview, path: str, width: int, height: int) -> Iterator[Line]:
    if held.picture:
        yield from _picture(held.picture, width, height)
    elif held.kind == "patch":
        yield from _patch(held.lines, width)
    elif held.kind == "listing":
        yield from (Line(styled((name, "blue" if name.endswith("/") else "")), slides=True) for name in held.lines)
    elif held.kind == "log" or path.lower().endswith(_PROSE):
        for number, line in enumerate(held.lines, held.first or 1):
            lead, highlighted = _gutter(held, number)
            yield from (piece._replace(highlighted=highlighted) for piece in wrap(width, line, lead=lead))
    elif held.lines:
        yield from _source(held, path)


def _gutter(held: Preview, number: int) -> tuple[Part, bool]:
    """A line's number, and whether the row cites that line."""
    highlighted = any(first <= number <= max(first, last) for first, last in held.cited)
    digits = len(str((held.first or 1) + len(held.lines)))
    label = f"{'▸' if highlighted else ' '}{number:>{digits}} " if held.first else ""
    return (label, "bold blue" if highlighted else MUTED), highlighted


def _source(held: Preview, path: str) -> Iterator[Line]:
    file = PurePosixPath(path.lower())
    ending = file.suffix[1:] or file.name
    code = "\n".join(held.lines) + "\n"
    syntax, theme = Syntax(code, _LEXERS.get(ending, ending)), Syntax.get_theme("ansi_light")
    number, text = held.first or 1, Text()
    # Line by line, so that the work can stop when the cursor moves on.
    for token, words in (syntax.lexer or syntax.default_lexer).get_tokens(code):
        *finished, rest = words.split("\n")
        for end in finished:
            lead, highlighted = _gutter(held, number)
            yield Line(
                styled(lead).append_text(text.append(end, theme.get_style_for_token(token))),
                highlighted=highlighted,
                slides=True,
            )
            number, text = number + 1, Text()
        text.append(rest, theme.get_style_for_token(token))


def _patch(lines: Sequence[str], width: int) -> Iterator[Line]:
    part = "message"
    for at, line in enumerate(lines):
        if line.startswith("diff --git "):
            part = "header"
            yield Line(styled((line.rpartition(" b/")[2], "bold underline")), slides=True)
        elif part == "message":
            if line or (at + 1 < len(lines) and not lines[at + 1].startswith(("diff --git ", " "))):
                yield from wrap(width, (line, "" if at else "bold"))
        elif line.startswith("@@"):
            part = "hunk"
            yield Line(styled((line, "cyan")), slides=True)
        elif part == "hunk":
            yield Line(styled((line, {"+": "green", "-": "red"}.get(line[:1], ""))), slides=True)
        elif not line.startswith(_PATCH_NOISE):
            yield Line(styled((line, MUTED)), slides=True)


def _picture(picture: "Image", width: int, height: int) -> Iterator[Line]:
    """Two pixels to a cell: the upper is the ink of a half block, and the lower its paper."""
    small = picture.copy()
    small.thumbnail((width, 2 * max(height, 4)))
    data, across = small.tobytes(), small.width * 3

    def colour(at: int) -> Color | None:
        return Color.from_rgb(*data[at : at + 3]) if at < len(data) else None

    for top in range(0, len(data), 2 * across):
        text = Text()
        for at in range(top, top + across, 3):
            text.append("▀", Style.from_color(colour(at), colour(at + across)))
        yield Line(text)
