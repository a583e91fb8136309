"""Past versions of trails, read from git as seldom as possible."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, product
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.objects import Object, blob_id, is_blob_of
from decisionlog.git.repo import Repo
from decisionlog.trail.reader import MAX_BYTES, Trail, as_utf8, parse
from decisionlog.trail.row import Row

_MOST_HASHED = 2**30  # bytes, to find the versions of one trail that a partial clone lacks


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


class TrailVersions:
    """Reads trails from git. Ask for the newest version of a file first.

    If rows were only appended, each old version is a prefix of the newest. Hashing the prefix proves that,
    and costs far less than reading and parsing the old version.
    """

    def __init__(self, repo: Repo, loaded: Mapping[str, Trail] = {}) -> None:
        """A version that is one of the `loaded` trails, byte for byte, is not parsed again."""
        self._repo = repo
        self._loaded = loaded
        self._last_parsed: dict[str, _Parsed] = {}
        self._prefixes: dict[Trail, dict[str, int]] = {}  # for each, the sizes of its prefixes by their ids
        self.get = lru_cache(maxsize=8)(self._get)

    def _get(self, path: str, sha: str) -> Version | None:
        """None if the blob is not a trail, or is not in this clone."""
        blob = self._repo.blob(sha)
        if blob is None:
            return self._unfetched(path, sha) if self._repo.partial else None
        if blob.size > MAX_BYTES:
            return None
        parsed = self._last_parsed.get(path)
        if parsed and (version := _as_prefix(parsed, blob)):
            return version
        try:
            data = as_utf8(path, self._repo.read(blob, MAX_BYTES))
            loaded = self._loaded.get(path)
            trail = loaded if loaded and loaded.source_hash == hash(data) else parse(path, data)
        except InputError:
            return None
        line_ends = list(accumulate(map(len, data.splitlines(keepends=True))))
        is_torn = not data.endswith((b"\n", b"\r"))
        if is_torn:
            del line_ends[-1:]
        self._last_parsed[path] = _Parsed(data, line_ends, trail)
        return Version(trail, len(trail.rows), is_torn)

    def _unfetched(self, path: str, sha: str) -> Version | None:
        """A partial clone has the ids of old versions. One that is the id of a prefix needs no fetching."""
        parsed = self._last_parsed.get(path)
        if parsed is None or sum(parsed.line_ends) > _MOST_HASHED:
            return None
        if parsed.trail not in self._prefixes:
            data = memoryview(parsed.data)
            self._prefixes[parsed.trail] = {blob_id(data[:end], like=sha): end for end in parsed.line_ends}
        size = self._prefixes[parsed.trail].get(sha)
        if size is None:
            return None
        return _as_prefix(parsed, Object(sha, "blob", size))


def _as_prefix(parsed: _Parsed, blob: Object) -> Version | None:
    """The blob's version, if the blob is exactly the first lines of the parsed file."""
    index = bisect_left(parsed.line_ends, blob.size)
    if index == len(parsed.line_ends) or parsed.line_ends[index] != blob.size:
        return None
    if not is_blob_of(blob.sha, memoryview(parsed.data)[: blob.size]):
        return None
    row_count = bisect_right(parsed.trail.rows, index + 1, key=lambda row: row.line)
    return Version(parsed.trail, row_count)


def ids_at(repo: Repo, revisions: Iterable[str], paths: Iterable[str]) -> frozenset[str]:
    """The ids of the rows that these files hold in any of these commits."""
    blobs = set()
    versions = TrailVersions(repo)
    for revision, path in product(revisions, paths):
        if blob := repo.at(revision, path):
            blobs.add((path, blob.sha))
        elif (sha := repo.unfetched_at(revision, path)) and (newest := repo.at(repo.head, path)):
            versions.get(path, newest.sha)  # the old version may be a prefix of this one
            blobs.add((path, sha))
    ids: set[str] = set()
    for path, sha in blobs:
        if version := versions.get(path, sha):
            ids.update(row.id for row in version.rows)
    return frozenset(ids)
