"""An item's evidence, read and coloured. This module is slow to import, so only a worker thread imports it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from rich.color import Color
from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text

from decisionlog.readers.transcripts.model import Command
from decisionlog.review.previews import Previews
from decisionlog.run.evidence.pointers import MOST_POINTERS, Pointer
from decisionlog.run.evidence.preview import Preview
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.tui.model.trail_view import RowItem, UnloggedCommits, underlying_row
from decisionlog.tui.widgets.styled_text import MUTED, Line, Part, bold_if, styled, wrap

if TYPE_CHECKING:
    from PIL.Image import Image

# File extensions that are not themselves the name of a lexer.
_LEXERS = {"yml": "yaml", "mjs": "js", "cjs": "js", "mts": "ts", "h": "c", "cc": "cpp", "pyi": "py", "htm": "html"}
_PROSE = (".md", ".txt", ".rst")
_HUNK_COLOURS = {"+": "green", "-": "red"}
_PATCH_NOISE = ("index ", "--- ", "+++ ")


class EvidenceView(NamedTuple):
    """All of an item's evidence, and the lines that show the chosen piece."""

    evidence: Sequence[Evidence]
    chosen: int = 0
    body: Sequence[Line] = ()
    focus: int | None = 0  # the index of the line to show first, or None for the end
    editor_line: int = 1  # where an editor should open the file


class EvidenceRequest(NamedTuple):
    """Which piece of evidence the reading pane wants, and how much room it has."""

    chosen: int | None  # None asks for the first piece that has something to show
    against_now: bool
    width: int
    height: int


def read_evidence(
    previews: Previews,
    item: RowItem,
    recorded: Command | None,
    request: EvidenceRequest,
    is_wanted: Callable[[], bool],
) -> EvidenceView:
    """Read and colour one piece of the item's evidence. The work stops early once `is_wanted` returns False."""
    row = underlying_row(item)
    pieces = _commits(item) if isinstance(item, UnloggedCommits) else previews.evidence(row)
    if recorded:
        pieces = [_recorded_run(recorded), *pieces]
    if not pieces:
        return EvidenceView(pieces)
    chosen = _choose(pieces, request)
    evidence = pieces[chosen]
    if recorded and chosen == 0:
        lines_kept = Text.from_ansi(recorded.output).plain.splitlines()
        content = Preview(
            "log", lines_kept, note="" if lines_kept else "The transcript has no summary of tests for it."
        )
    elif request.against_now:
        content = previews.since_then(row, evidence)
    else:
        content = previews.proof(row, evidence) or previews.content(evidence)
    lines = _body(content, evidence.path, request.width, request.height)
    body = list(takewhile(lambda _: is_wanted(), lines))
    if note := content.note:
        if content.partial:
            note = note.removesuffix(".") + "; e opens it."
        body += wrap(request.width, (note, f"italic {MUTED}"))
    focus = None
    if request.against_now:
        focus = next((index for index, line in enumerate(body) if line.text.plain.startswith(("+", "-"))), 0)
    elif content.kind != "log":
        focus = next((index for index, line in enumerate(body) if line.highlighted), 0)
    editor_line = content.cited[0][0] if content.cited else 1
    return EvidenceView(pieces, chosen, body, focus, editor_line)


def _recorded_run(command: Command) -> Evidence:
    facts = ["recorded in the transcript"]
    if command.summary:
        facts.append(command.summary.text)
    if command.status is not None:
        facts.append(f"exit {command.status}")
    return Evidence(Pointer("command", command.text), "found", " · ".join(facts))


def _choose(pieces: Sequence[Evidence], request: EvidenceRequest) -> int:
    if request.chosen is not None:
        return request.chosen % len(pieces)
    files = [index for index, evidence in enumerate(pieces) if evidence.path]
    if request.against_now and files:
        return files[0]
    return next((index for index, evidence in enumerate(pieces) if evidence.status != "unchecked"), 0)


def _commits(item: UnloggedCommits) -> list[Evidence]:
    return [
        Evidence(
            Pointer("commit", f"{commit.sha[:7]} {commit.subject}"),
            "found",
            f"authored {commit.authored.astimezone():%b %d %H:%M}",
            commit=commit.sha,
        )
        for commit in item.finding.commits[:MOST_POINTERS]
    ]


def _body(content: Preview, path: str, width: int, height: int) -> Iterator[Line]:
    if content.picture:
        yield from _picture(content.picture, width, height)
    elif content.kind == "patch":
        yield from _patch(content.lines, width)
    elif content.kind == "listing":
        for name in content.lines:
            colour = "blue" if name.endswith("/") else ""
            yield Line(styled((name, colour)), slides=True)
    elif content.kind == "log" or path.lower().endswith(_PROSE):
        for number, text in enumerate(content.lines, content.first or 1):
            for line in wrap(width, text, lead=_gutter(content, number)):
                yield line._replace(highlighted=_is_cited(content, number))
    elif content.lines:
        yield from _source(content, path)


def _is_cited(content: Preview, number: int) -> bool:
    return any(first <= number <= max(first, last) for first, last in content.cited)


def _gutter(content: Preview, number: int) -> Part:
    """A line's number, with an arrow if the row cites that line."""
    if not content.first:
        return ""
    digits = len(str(content.first + len(content.lines)))
    if _is_cited(content, number):
        return f"▸{number:>{digits}} ", "bold blue"
    return f" {number:>{digits}} ", MUTED


def _source(content: Preview, path: str) -> Iterator[Line]:
    file = PurePosixPath(path.lower())
    extension = file.suffix[1:] or file.name
    code = "\n".join(content.lines) + "\n"
    syntax = Syntax(code, _LEXERS.get(extension, extension))
    lexer = syntax.lexer or syntax.default_lexer
    theme = Syntax.get_theme("ansi_light")
    number = content.first or 1
    text = styled(_gutter(content, number))
    # Yield each line as it is finished, so that the work can stop when the cursor moves on.
    for token, words in lexer.get_tokens(code):
        style = theme.get_style_for_token(token)
        *line_ends, rest = words.split("\n")
        for line_end in line_ends:
            text.append(line_end, style)
            yield Line(text, highlighted=_is_cited(content, number), slides=True)
            number += 1
            text = styled(_gutter(content, number))
        text.append(rest, style)


def _patch(lines: Sequence[str], width: int) -> Iterator[Line]:
    section: Literal["message", "header", "hunk"] = "message"
    for index, line in enumerate(lines):
        if line.startswith("diff --git "):
            section = "header"
            yield Line(styled((line.rpartition(" b/")[2], "bold underline")), slides=True)
        elif section == "message":
            # Drop the blank lines before the list of files and before the first diff.
            message_goes_on = index + 1 < len(lines) and not lines[index + 1].startswith(("diff --git ", " "))
            if line or message_goes_on:
                yield from wrap(width, (line, bold_if(index == 0)))
        elif line.startswith("@@"):
            section = "hunk"
            yield Line(styled((line, "cyan")), slides=True)
        elif section == "hunk":
            yield Line(styled((line, _HUNK_COLOURS.get(line[:1], ""))), slides=True)
        elif not line.startswith(_PATCH_NOISE):
            yield Line(styled((line, MUTED)), slides=True)


def _picture(picture: "Image", width: int, height: int) -> Iterator[Line]:
    """Draw two pixels in each cell: the upper as the colour of a half block, and the lower as its background."""
    small = picture.copy()
    small.thumbnail((width, 2 * max(height, 4)))
    data = small.tobytes()
    row_bytes = small.width * 3

    def colour(offset: int) -> Color | None:
        if offset >= len(data):
            return None
        return Color.from_rgb(*data[offset : offset + 3])

    for row_start in range(0, len(data), 2 * row_bytes):
        text = Text()
        for offset in range(row_start, row_start + row_bytes, 3):
            text.append("▀", Style.from_color(colour(offset), colour(offset + row_bytes)))
        yield Line(text)
