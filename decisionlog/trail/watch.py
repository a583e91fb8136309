"""Keep a trail set up to date while its files grow, shrink, change or vanish."""

import copy
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.trail.load import load_trailset
from decisionlog.trail.packages import package_marks, package_trails
from decisionlog.trail.paths import ProjectPaths, tsv_files
from decisionlog.trail.reader import HEAD_BYTES, Trail, parse, read_bytes
from decisionlog.trail.trailset import TrailSet

# Seconds that an unterminated last line must hold still before it counts as a row.
STABLE_SECONDS = 1.0
# Looking for packages walks the whole work tree, which is too slow for every poll.
_PACKAGE_SECONDS = 5.0


class _Stamp(NamedTuple):
    """What `stat` says about a file. While this stays the same, the file is not read again."""

    inode: int
    size: int
    modified: float
    changed: float


class _File(NamedTuple):
    """What has been read of one file so far."""

    trail: Trail
    stamp: _Stamp | None
    used: int = 0  # how many bytes the trail holds
    checksum: int = 0
    held_since: float | None = None  # when an unterminated last line was first held back
    problem: str = ""


class Update(NamedTuple):
    """The result of a poll that found a change."""

    trailset: TrailSet
    only_marks: bool  # nothing else changed, so the findings still hold
    problems: list[str]  # the files that could not be read, and why


class TrailWatcher:
    """Follows the named trails, or all of them, with the root's other files. For one thread at a time."""

    def __init__(self, root: ProjectPaths, paths: Sequence[Path] = ()) -> None:
        self.root = root
        self.paths = list(paths)
        self._files: dict[Path, _File] = {}
        self._packages: list[Path] = []
        self._next_search = 0.0

    def poll(self, now: float, *, force: bool = False) -> Update | None:
        """The trail set as of `now`, in seconds since the epoch; None if it is as it was."""
        root = self.root
        before = self._files
        if force or now >= self._next_search:
            self._packages = package_trails(root)
            self._next_search = now + _PACKAGE_SECONDS
        marks = [*tsv_files(root.marks_dir), *package_marks(self._packages)]
        ledger = [root.ledger_path] if root.ledger_path.exists() else []
        paths = dict.fromkeys((*self.paths, *root.trails(), *self._packages, *root.archived(), *ledger, *marks))
        files = {path: self._advance(path, before.get(path), now) for path in paths}
        changed = {path for path in files | before if _content(files.get(path)) != _content(before.get(path))}
        self._files = files
        if not (changed or force):
            return None

        def read(path: Path, name: str) -> Trail:
            return files[path].trail if path in files else Trail(name)

        problems = [file.problem for file in files.values() if file.problem]
        trailset = load_trailset(root, self.paths, read=read, packages=self._packages)
        for trail in (*trailset.trails, *trailset.marks):
            file = files.get(root.path / trail.name)
            if file and file.stamp and file.problem:
                trailset.unreadable[trail.name] = file.problem
        # The trail set may hold copies of rows. Go on from those, so that the next one need not copy them again.
        for path, file in files.items():
            files[path] = file._replace(trail=trailset.by_name.get(file.trail.name, file.trail))
        only_marks = not force and changed <= set(marks)
        return Update(trailset, only_marks, problems)

    def _advance(self, path: Path, old: _File | None, now: float) -> _File:
        name = self.root.name(path)
        stamp = _stamp(path)
        unchanged = old is not None and old.stamp == stamp
        if old and unchanged and (old.held_since is None or now - old.held_since < STABLE_SECONDS):
            return old
        if stamp is None:
            return _File(Trail(name), None, problem=f"{name} is no longer there.")
        try:
            data = read_bytes(path, name)
            stable = _stamp(path) == stamp and (unchanged or now - stamp.modified >= STABLE_SECONDS)
            used = len(data) if stable else data.rfind(b"\n") + 1
            if old and old.used and zlib.crc32(memoryview(data)[: old.used]) == old.checksum:
                used = max(used, old.used)
                trail = _continued(old, data, used)
            else:
                trail = parse(name, data[:used])
        except DeclogError as error:
            return _File(Trail(name), stamp, problem=str(error))
        checksum = zlib.crc32(memoryview(data)[:used])
        held_since = now if used < len(data) else None
        return _File(trail, stamp, used, checksum, held_since)


def _continued(old: _File, data: bytes, used: int) -> Trail:
    if used == old.used:
        return old.trail
    if data[old.used - 1 : old.used] != b"\n":
        return parse(old.trail.name, data[:used])  # the line that seemed finished has gone on
    # A copy, because other threads are still reading the last trail set.
    trail = copy.copy(old.trail)
    trail.rows = list(trail.rows)
    trail.damage = dict(trail.damage)
    trail.quoted_tabs = set(trail.quoted_tabs)
    trail.feed(data[old.used : used])
    return trail


def _content(file: _File | None) -> tuple[int, int, str] | None:
    return (file.used, file.checksum, file.problem) if file else None


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)


def read_head(path: Path, name: str) -> Trail:
    """The whole lines at the start of a trail: enough for a first screen, however long the file."""
    data = read_bytes(path, name, HEAD_BYTES)
    head = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
    return parse(name, head)


def last_written_first(paths: Sequence[Path]) -> list[Path]:
    def modified(path: Path) -> float:
        stamp = _stamp(path)
        return stamp.modified if stamp else 0

    return sorted(paths, key=modified, reverse=True)
