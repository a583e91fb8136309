"""Past versions of trails, read from git as seldom as possible."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.repo import Repo
from decisionlog.trail.reader import MAX_BYTES, Trail, parse
from decisionlog.trail.row import Row


class Version(NamedTuple):
    trail: Trail
    size: int  # how many of the trail's rows this version holds
    torn: bool = False  # it ends in the middle of a row

    @property
    def rows(self) -> Sequence[Row]:
        return self.trail.rows[: self.size]


class Versions:
    """An honest trail's old versions are all prefixes of its newest. Hashing a prefix proves that, and is
    far cheaper than reading and parsing each one, so ask for versions newest first."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._newest: dict[str, tuple[bytes, list[int], Trail]] = {}
        self.get = lru_cache(maxsize=8)(self._get)

    def _get(self, path: str, sha: str) -> Version | None:
        """None if the blob is not a trail, or is not in this clone."""
        blob = self._repo.blob(sha)
        if blob is None or blob.size > MAX_BYTES:
            return None
        if path in self._newest:
            data, ends, trail = self._newest[path]
            lines = bisect_left(ends, blob.size) + 1
            if ends[lines - 1 : lines] == [blob.size] and blob_id(memoryview(data)[: blob.size]) == sha:
                return Version(trail, bisect_right(trail.rows, lines, key=lambda row: row.line))
        data = self._repo.read(blob, MAX_BYTES)
        try:
            trail = parse(path, data)
        except InputError:
            return None
        self._newest[path] = data, [end.end() for end in re.finditer(rb"\r\n?|\n", data)], trail
        return Version(trail, len(trail.rows), not data.endswith((b"\n", b"\r")))


def ids_at(repo: Repo, revisions: Iterable[str], paths: Iterable[str]) -> frozenset[str]:
    """The ids of the rows that these files hold in any of these commits."""
    versions = Versions(repo)
    blobs = {(path, blob.sha) for revision, path in product(revisions, paths) if (blob := repo.at(revision, path))}
    return frozenset(row.id for blob in blobs if (version := versions.get(*blob)) for row in version.rows)


def blob_id(data: bytes | memoryview) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()
