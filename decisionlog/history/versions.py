"""Past versions of trails, read from git as seldom as possible."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.repo import Object, Repo
from decisionlog.trail.reader import MAX_BYTES, Trail, parse
from decisionlog.trail.row import Row


class Version(NamedTuple):
    """A trail as one commit had it. Versions that differ only by appended rows share one `Trail`."""

    trail: Trail
    size: int  # how many of the trail's rows this version holds
    torn: bool = False  # it ends in the middle of a row

    @property
    def rows(self) -> Sequence[Row]:
        return self.trail.rows[: self.size]


class _Parsed(NamedTuple):
    """A version that was read in full."""

    data: bytes
    line_ends: list[int]  # the offset after each line
    trail: Trail


class Versions:
    """Reads trails from git. Ask for the newest version of a file first.

    If rows were only appended, each old version is a prefix of the newest. Hashing the prefix proves that,
    and costs far less than reading and parsing the old version.
    """

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._last_parsed: dict[str, _Parsed] = {}
        self.get = lru_cache(maxsize=8)(self._get)

    def _get(self, path: str, sha: str) -> Version | None:
        """None if the blob is not a trail, or is not in this clone."""
        blob = self._repo.blob(sha)
        if blob is None or blob.size > MAX_BYTES:
            return None
        parsed = self._last_parsed.get(path)
        if parsed and (version := _as_prefix(parsed, blob)):
            return version
        data = self._repo.read(blob, MAX_BYTES)
        try:
            trail = parse(path, data)
        except InputError:
            return None
        line_ends = [match.end() for match in re.finditer(rb"\r\n?|\n", data)]
        self._last_parsed[path] = _Parsed(data, line_ends, trail)
        return Version(trail, len(trail.rows), torn=not data.endswith((b"\n", b"\r")))


def _as_prefix(parsed: _Parsed, blob: Object) -> Version | None:
    """The blob's version, if the blob is exactly the first lines of the parsed file."""
    index = bisect_left(parsed.line_ends, blob.size)
    if index == len(parsed.line_ends) or parsed.line_ends[index] != blob.size:
        return None
    if blob_id(memoryview(parsed.data)[: blob.size]) != blob.sha:
        return None
    row_count = bisect_right(parsed.trail.rows, index + 1, key=lambda row: row.line)
    return Version(parsed.trail, row_count)


def ids_at(repo: Repo, revisions: Iterable[str], paths: Iterable[str]) -> frozenset[str]:
    """The ids of the rows that these files hold in any of these commits."""
    blobs = set()
    for revision, path in product(revisions, paths):
        if blob := repo.at(revision, path):
            blobs.add((path, blob.sha))
    versions = Versions(repo)
    ids: set[str] = set()
    for path, sha in blobs:
        if version := versions.get(path, sha):
            ids.update(row.id for row in version.rows)
    return frozenset(ids)


def blob_id(data: bytes | memoryview) -> str:
    """The id that git would give a file with these contents."""
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()
