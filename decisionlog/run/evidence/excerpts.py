"""A bounded stretch of a file's lines, however large the file."""

import io
import re
from typing import BinaryIO, NamedTuple

from decisionlog.printable import clean

WINDOW_BYTES = 512 * 1024
SCAN_BYTES = 1024**3
BEFORE = 100  # lines shown before the cited one
AFTER = 500
_WIDEST = 500
_CHUNK = 1024 * 1024


class Excerpt(NamedTuple):
    """Consecutive lines of a file, safe to draw."""

    lines: list[str]
    first: int | None  # the first line's number; None at the end of a file too large to count
    more: bool  # whether the file goes on


def safe_lines(data: bytes, most: int) -> list[str]:
    """The first `most` lines, safe to draw. A line that a progress bar redrew shows its last state."""
    if not data:
        return []
    lines = []
    for line in data.removesuffix(b"\n").split(b"\n", most)[:most]:
        last_drawn = line.rstrip(b"\r").rpartition(b"\r")[2]
        text = last_drawn[: _WIDEST * 4].decode("utf-8", "replace")
        text = clean(text.removeprefix("\ufeff").expandtabs(4))
        if len(text) > _WIDEST:
            text = text[:_WIDEST] + "…"
        lines.append(text)
    return lines


def around(file: BinaryIO, size: int, line: int) -> Excerpt | None:
    """The lines around this one; None if it lies beyond what is there, or beyond SCAN_BYTES."""
    file.seek(0)
    if not _skip(file, line - 1, min(size, SCAN_BYTES)) or file.tell() >= max(size, 1):
        return None
    offset = file.tell()
    start = file.seek(max(offset - WINDOW_BYTES, 0))
    earlier = file.read(offset - start).split(b"\n")[:-1]
    if start:
        earlier = earlier[1:]  # the window may begin in the middle of a line
    earlier = earlier[-BEFORE:]
    data = file.read(min(WINDOW_BYTES, size - offset))
    lines = safe_lines(b"".join(text + b"\n" for text in earlier), BEFORE) + safe_lines(data, AFTER)
    more = offset + len(data) < size or data.count(b"\n", 0, -1) >= AFTER
    return Excerpt(lines, line - len(earlier), more)


def ending(file: BinaryIO, size: int) -> Excerpt:
    """The last lines of a file."""
    start = file.seek(max(size - WINDOW_BYTES, 0))
    lines = file.read(size - start).removesuffix(b"\n").split(b"\n")
    kept = lines[-BEFORE - AFTER :]
    first = None if start else len(lines) - len(kept) + 1
    return Excerpt(safe_lines(b"\n".join(kept), len(kept)), first, False)


def line_of(file: BinaryIO, size: int, anchor: str) -> int | None:
    """Where a heading, test or symbol is defined, or failing that first mentioned."""
    words = re.findall(r"[^\W_]+", anchor.partition("[")[0].rpartition("::")[2])[:20]
    if not words:
        return None
    file.seek(0)
    text = file.read(min(size, WINDOW_BYTES)).decode("utf-8", "replace")
    name = r"[\W_]{1,3}".join(words) + r"\b"
    defined = r"(?:#|\b(?:def|class|fn|func|function|const|type|struct)) "
    found = re.search(f"(?i){defined}{name}", text) or re.search(rf"(?i)\b{name}", text)
    return text.count("\n", 0, found.start()) + 1 if found else None


def _skip(file: BinaryIO, lines: int, limit: int) -> bool:
    """Move past this many lines. False if they do not end within `limit` bytes."""
    while lines > 0:
        chunk = file.read(min(_CHUNK, limit - file.tell()))
        if not chunk:
            return False
        ends = chunk.count(b"\n")
        if ends >= lines:
            overshoot = chunk.split(b"\n", lines)[-1]
            file.seek(-len(overshoot), io.SEEK_CUR)
        lines -= ends
    return True
