"""Compare two versions of a trail by their lines, so that only the lines that differ are parsed."""

import re
from itertools import filterfalse
from typing import NamedTuple

from decisionlog.git.objects import is_blob_of
from decisionlog.git.repo import Repo
from decisionlog.trail.columns import header_layout
from decisionlog.trail.reader import MAX_BYTES, MAX_LINES, Trail, parse
from decisionlog.trail.row import Row

# A line that does not open with a time may be a second header, which changes how later lines are read.
_UNUSUAL_LINE = re.compile(rb"\n[^0-9\n]")


class ChangedRows(NamedTuple):
    """The rows that only one version has, each after the unchanged row that comes before it."""

    old: list[Row]
    new: list[Row]


class _Text(NamedTuple):
    """A version that is the first `size` bytes of `data`."""

    data: bytes
    size: int


class ChangedLines:
    """Handles the usual trail: one header, then whole rows. Ask for the newest change to a file first."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._last: dict[str, tuple[str, _Text]] = {}  # by path: the version read last, and its id
        self._unusual: set[str] = set()

    def between(self, path: str, old_sha: str, new_sha: str) -> ChangedRows | None:
        """None if both versions must be parsed in full."""
        new = self._text(path, new_sha)
        old = self._text(path, old_sha)
        if old is None or new is None:
            return None
        if old.data is new.data and old.size <= new.size:
            header = new.data[: new.data.index(b"\n") + 1]
            return ChangedRows([], parse(path, header + new.data[old.size : new.size]).rows)
        return _changed_rows(path, old.data[: old.size].split(b"\n"), new.data[: new.size].split(b"\n"))

    def _text(self, path: str, sha: str) -> _Text | None:
        blob = self._repo.blob(sha)
        if blob is None or blob.size > MAX_BYTES or path in self._unusual:
            return None
        if path in self._last:
            last_sha, last = self._last[path]
            if sha == last_sha:
                return last
            ends_a_line = last.data[blob.size - 1 : blob.size] == b"\n"
            if ends_a_line and is_blob_of(sha, memoryview(last.data)[: blob.size]):
                return self._remember(path, sha, _Text(last.data, blob.size))
        data = self._repo.read(blob, MAX_BYTES)
        if not _is_usual(data):
            self._unusual.add(path)
            return None
        return self._remember(path, sha, _Text(data, len(data)))

    def _remember(self, path: str, sha: str, text: _Text) -> _Text:
        self._last[path] = (sha, text)
        return text


def _is_usual(data: bytes) -> bool:
    if not data.endswith(b"\n") or b"\r" in data or _UNUSUAL_LINE.search(data):
        return False
    if len(data) > MAX_LINES and data.count(b"\n") > MAX_LINES:
        return False
    header = data[: data.index(b"\n")].decode("utf-8", "replace")
    return header[:1].isalpha() and header_layout(header) is not None


def _changed_rows(path: str, old: list[bytes], new: list[bytes]) -> ChangedRows | None:
    differing = set(old).symmetric_difference(new)
    is_differing = differing.__contains__
    if old[0] != new[0] or list(filterfalse(is_differing, old)) != list(filterfalse(is_differing, new)):
        return None  # the header changed, or rows were moved or repeated
    old_indexes = _indexes(old, differing)
    new_indexes = _indexes(new, differing)
    before = {old[index - 1] for index in old_indexes} | {new[index - 1] for index in new_indexes}
    if b"" in before:
        return None
    wanted = (differing | before) - {old[0]}
    changed = ChangedRows(_rows(path, old, wanted), _rows(path, new, wanted))
    gone = {row.id for row in changed.old if old[row.line - 1] in differing}
    if any(row.id in gone for row in changed.new):
        return None  # a row was only spelt differently, and may have moved too
    return changed


def _indexes(lines: list[bytes], wanted: set[bytes]) -> list[int]:
    return [index for index, line in enumerate(lines) if line in wanted]


def _rows(path: str, lines: list[bytes], wanted: set[bytes]) -> list[Row]:
    """The wanted lines as rows, with their own line numbers."""
    trail = Trail(path)
    for index in (0, *_indexes(lines, wanted)):
        trail.lines = index
        trail.feed(lines[index] + b"\n")
    return trail.rows
