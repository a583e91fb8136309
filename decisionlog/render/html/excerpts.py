"""Which lines of a file a page shows, and which it folds away. A picture is scaled to fit."""

import base64
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decisionlog.redaction import mask, without_terminal_codes
from decisionlog.trail.cells import clean

_CONTEXT = 3  # lines around the cited ones
_SHOWN = 24  # lines in a stretch
_MOST_RANGES = 30
_MOST_FOLDED = 200  # lines in one fold
_WIDEST = 600
_KEY_LINES = 120  # how far above a stretch a private key may begin
_SEARCHED_BYTES = 300  # of each line, for a failure
_LARGEST_AS_IT_IS = 2**19
_LONGEST_SIDE = 1600
_MOST_PIXELS = 50_000_000
# Where runners begin to explain a failure, and failing that, any word for one.
_FAILURES = (
    re.compile(
        r"^(?:_{2,} .+ _{2,}$|(?:FAIL|ERROR): |\s*--- FAIL|\s*● \S|\s*not ok |---- .+ stdout|\s+1\) |Traceback"
        r"| FAIL .+ > |\[ERROR\] .+<<<|\s*Failed \S+ \[)"
    ),
    re.compile(r"\b(?:FAIL(?:ED|URE)?|ERROR|\w*Error:|panic(?:ked)?)(?!\w)|(?i:\berror(?:\[\w+\])?:)|[✗✖×] "),
)

Span = tuple[int, int]  # indexes of lines, without the second


class HtmlLine(NamedTuple):
    """One line of an excerpt."""

    number: int
    text: str
    cited: bool = False


class Stretch(NamedTuple):
    """Lines that are shown, or a fold of the lines between two such stretches."""

    lines: Sequence[HtmlLine]
    folded: int = 0  # how many lines the fold stands for; it may hold only some


def stretches(
    data: bytes, cited: Sequence[tuple[int, int]], *, is_output: bool, has_failed: bool, with_folds: bool
) -> list[Stretch]:
    lines = data.removesuffix(b"\n").split(b"\n")
    if cited:
        spans = [(first - 1 - _CONTEXT, min(max(first, last) + _CONTEXT, first + _SHOWN)) for first, last in cited]
    elif is_output:
        spans = [(len(lines) - _SHOWN, len(lines))]
        if has_failed and (index := _first_failure(lines)) is not None:
            cited = [(index + 1, index + 1)]
            spans.append((index - 1, index + _SHOWN))
    else:
        spans = [(0, _SHOWN // 2)]

    def read(start: int, end: int) -> list[HtmlLine]:
        lead = min(start, _KEY_LINES)
        texts = enumerate(_masked(lines[start - lead : end])[lead:], start + 1)
        return [HtmlLine(n, text, any(first <= n <= last for first, last in cited)) for n, text in texts]

    found = []
    done = 0
    for start, end in [*_merged(spans[:_MOST_RANGES], len(lines)), (len(lines), len(lines))]:
        if start > done:
            # The first fold keeps its end, which leads up to what is shown.
            kept = (done, min(start, done + _MOST_FOLDED)) if done else (max(start - _MOST_FOLDED, 0), start)
            found.append(Stretch(read(*kept) if with_folds else (), start - done))
        if end > start:
            found.append(Stretch(read(start, end)))
        done = end
    return found


def _merged(spans: Sequence[Span], length: int) -> Iterator[Span]:
    """In order, within the file, and joined where they touch."""
    inside = sorted((max(start, 0), min(end, length)) for start, end in spans if start < length)
    current = None
    for start, end in inside:
        if current and start > current[1]:
            yield current
            current = None
        current = (current[0], max(current[1], end)) if current else (start, end)
    if current:
        yield current


def _first_failure(lines: Sequence[bytes]) -> int | None:
    texts = [without_terminal_codes(line[:_SEARCHED_BYTES].decode("utf-8", "replace")).rstrip() for line in lines]
    matches = (index for pattern in _FAILURES for index, text in enumerate(texts) if pattern.search(text))
    return next(matches, None)


def _masked(lines: list[bytes]) -> list[str]:
    """The lines as text. They are masked together, since a key can span lines, and only then shortened."""
    last_drawn = (line.rstrip(b"\r").rpartition(b"\r")[2][: _WIDEST + 2000] for line in lines)
    plain = (without_terminal_codes(line.decode("utf-8", "replace")) for line in last_drawn)
    text = mask("\n".join(clean(line.expandtabs(4)) for line in plain))
    return [line if len(line) <= _WIDEST else f"{line[:_WIDEST]} … (line cut)" for line in text.split("\n")]


def picture_address(data: bytes, kind: str) -> tuple[str, str]:
    """A `data:` address, and a note if the picture was scaled down. The address is empty if it cannot be."""
    if len(data) <= _LARGEST_AS_IT_IS:
        return _address(data, kind), ""
    from PIL import Image

    smaller = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
        width, height = image.size
        if width * height > _MOST_PIXELS:
            return "", f"A picture of {width:,} × {height:,}, too large to scale down."
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.convert("RGBA").save(smaller, "WEBP", quality=70)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return "", "Not a picture that can be read."
    return _address(smaller.getvalue(), "webp"), f"Scaled down from {width:,} × {height:,} and {len(data):,} bytes."


def _address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
