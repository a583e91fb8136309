"""Whether each pointer's target is there, as of its row. Nothing is run or fetched."""

import os
import posixpath
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from decisionlog.evidence.commit_ranges import head_at, written_by
from decisionlog.evidence.path_candidates import PathCandidates, expand_braces, is_outside
from decisionlog.evidence.pointers import Pointer, find_pointers
from decisionlog.git.log import Commit, commits_between, main_line
from decisionlog.git.repo import Object, Repo
from decisionlog.history.trail_history import TrailHistory
from decisionlog.history.versions import blob_id
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import is_exact

NEAR = timedelta(minutes=45)  # a commit this close to a row is taken to be the same piece of work
_LARGEST_READ = 16 * 1024 * 1024
_WORST_FIRST = ("missing", "unchecked", "local", "changed", "found")
_NOT_CHECKED = {
    "url": "links are never fetched",
    "pr": "pull requests are never fetched",
    "command": "commands are never run",
    "text": "prose points at nothing that can be checked",
}

EvidenceStatus = Literal["found", "changed", "local", "missing", "unchecked"]


class Evidence(NamedTuple):
    """A pointer, and what was found where it points."""

    pointer: Pointer
    status: EvidenceStatus
    detail: str
    path: str = ""  # from the root, or absolute outside it
    commit: str | None = None  # a commit pointer's full id, or where a path was read; None means on disk
    matches: tuple[str, ...] = ()  # the files that a glob or braces stand for
    range_start: str | None = None  # for a range of commits, its first commit's full id; `commit` is its last


_parsed = lru_cache(maxsize=20_000)(find_pointers)


def pointers_of(row: Row) -> list[Pointer]:
    """The pointers in the evidence cell, then the command and the transcript that its fields name."""
    if not row.fields:
        return _parsed(row.evidence)
    command, transcript = field(row, "command"), field(row, "transcript")
    named = [Pointer("command", command)] if command else []
    return _parsed(row.evidence) + named + (_parsed(transcript) if transcript else [])


class EvidenceResolver:
    def __init__(self, root: ProjectPaths, repo: Repo | None, no_git: str, history: TrailHistory) -> None:
        self.root, self.repo, self._history = root, repo, history
        self.paths = PathCandidates(root, repo)
        self._audit = root.name(root.audit) + "/"
        self._blind = no_git
        if repo and (repo.shallow or not repo.head):
            self._blind = "this clone is shallow" if repo.shallow else "the repository has no commits"
        self._found = lru_cache(maxsize=50_000)(self._at_or_on_disk)
        self._since = lru_cache(maxsize=50_000)(self._change_since)
        self._line_count = lru_cache(maxsize=50_000)(self._count_lines)
        self._between = lru_cache(maxsize=256)(self._commits_between)

    def prefetch(self, rows: Iterable[Row]) -> None:
        """Call before judging many rows, to put git's questions in one batch."""
        targets = {pointer.target for row in rows for pointer in pointers_of(row) if pointer.kind == "path"}
        self.paths.learn_ignored(self.paths.normalize(path) for text in targets for path in expand_braces(text))

    def evidence(self, row: Row) -> list[Evidence]:
        judged: list[Evidence] = []
        folder = ""
        for pointer in pointers_of(row):
            if pointer.kind == "path":
                found = self._path(row, pointer, folder)
                if found.path.endswith(f" {pointer.target}"):  # the words before it were part of its name
                    judged = [other for other in judged if not found.path.startswith(f"{other.pointer.text} ")]
                    text = found.path.removesuffix(pointer.target) + pointer.text
                    found = found._replace(pointer=pointer._replace(text=text))
                judged.append(found)
                folder = posixpath.dirname(found.path) or folder
            elif pointer.kind == "commit":
                judged.append(self._commit(row, pointer))
            else:
                judged.append(self._other(row, pointer))
        return judged

    def commits_covered(self, row: Row, pointer: Pointer) -> list[str]:
        """The full ids of the commits that a pointer in this row names, oldest first.

        A range includes both of its ends, and `HEAD` means HEAD as of the row. Other kinds of pointer cover nothing.
        """
        if pointer.kind != "commit":
            return []
        start, end = self._ends(row, pointer)
        if not end:
            return []
        if not start or start == end:
            return [end]
        between = [commit.sha for commit in self._between(start, end)]
        return list(dict.fromkeys([start, *between, end]))

    def commit_of(self, row: Row) -> str | None:
        """The commit that added the row; None if it is not committed."""
        return self._history.added.get(row.id)

    def commit_before(self, time: datetime | None) -> str | None:
        at = bisect_right(self._timeline, time, key=lambda commit: commit.committed) if time else 0
        return self._timeline[at - 1].sha if at else None

    @cached_property
    def _timeline(self) -> list[Commit]:
        line = main_line(self.repo) if self.repo else []
        return sorted(line, key=lambda commit: commit.committed)

    @cached_property
    def _committed(self) -> dict[str, datetime]:
        return {commit.sha: commit.committed for commit in self._timeline}

    def _other(self, row: Row, pointer: Pointer) -> Evidence:
        text = pointer.text
        # "auth/session" or "My Notes" reads as prose, unless something has that very name.
        if pointer.kind == "text" and len(text) < 200 and ("/" in text or text.isupper()):
            path = self.paths.normalize(text)
            named = pointer._replace(kind="path", target=text)
            if path != "." and not is_outside(path) and (found := self._found(named, path, self.commit_of(row))):
                return found
        return Evidence(pointer, "unchecked", _NOT_CHECKED[pointer.kind])

    def _commit(self, row: Row, pointer: Pointer) -> Evidence:
        start, end = self._ends(row, pointer)
        if not (start and end):
            return self._absent(row, pointer, "no such commit in this clone (a squash or rebase also causes this)")
        range_start = start if start != end else None
        return Evidence(pointer, "found", "the commit is in this repository", commit=end, range_start=range_start)

    def _ends(self, row: Row, pointer: Pointer) -> tuple[str | None, str | None]:
        """The full ids of a commit pointer's first and last commits. Each is None if this clone lacks it."""
        if self.repo is None:
            return None, None
        start = self.repo.commit(pointer.range_start or pointer.target)
        # HEAD as of the row is no newer than the commit that added the row.
        newest = self.commit_of(row) or self.repo.head
        if pointer.range_end == "HEAD" and start and newest:
            return start, head_at(written_by(row), start, self._between(start, newest))
        return start, self.repo.commit(pointer.target)

    def _commits_between(self, start: str, end: str) -> list[Commit]:
        assert self.repo
        return commits_between(self.repo, start, end)

    def _absent(self, row: Row, pointer: Pointer, detail: str, path: str = "") -> Evidence:
        doubt = self._blind
        if is_outside(row.trail) and not row.trail.startswith(self._audit):
            doubt = doubt or "the trail is outside this repository and may cite another"
        elif not pointer.sure:
            doubt = doubt or f"it may not be meant as a {pointer.kind}"
        if doubt:
            return Evidence(pointer, "unchecked", f"not found here, but {doubt}", path)
        return Evidence(pointer, "missing", detail, path)

    def _path(self, row: Row, pointer: Pointer, folder: str) -> Evidence:
        if found := self._locate(row, pointer, folder):
            return found
        path = self.paths.normalize(pointer.target)
        if is_outside(path):
            return Evidence(pointer, "local", "outside the repository", path)
        if len(names := expand_braces(pointer.target)) > 1:
            parts = [self._path(row, pointer._replace(target=name.replace("{", "(")), folder) for name in names]
            worst = min(parts, key=lambda part: _WORST_FIRST.index(part.status))
            detail = f"{worst.path}: {worst.detail}"
            return worst._replace(pointer=pointer, detail=detail, matches=tuple(part.path for part in parts))
        if "*" in path and (names := self.paths.matching(path)):
            first = self._locate(row, pointer._replace(target=names[0], lead=""), "")
            status, commit = (first.status, first.commit) if first else ("changed", None)
            return Evidence(pointer, status, f"matches {len(names)} file(s)", path, commit, tuple(names))
        if self.paths.is_ignored(path):
            return Evidence(pointer, "local", "ignored by git, and not on this machine", path)
        return self._absent(row, pointer, "no such path then or now", path)

    def _locate(self, row: Row, pointer: Pointer, folder: str) -> Evidence | None:
        added = self.commit_of(row)
        tried, short = [], None
        for path in self.paths.candidates(pointer, row.trail, folder):
            if path not in tried and not is_outside(path):
                tried.append(path)
                found = self._found(pointer, path, added)
                if found and found.status != "missing":
                    return self._as_written(row, found) or found
                short = short or found
        if self.repo:
            # A trail is often committed long after its rows, when the file has already gone or shrunk.
            cited = [self.repo.commit(p.target) for p in pointers_of(row) if p.kind == "commit"]
            parent = self.repo.first_parent(added) if added else None
            for commit in filter(None, (*cited[:4], self.commit_before(row.time), parent)):
                for path in tried:
                    if (found := self._at(pointer, path, commit)) and found.status != "missing":
                        return found
        return short

    def _as_written(self, row: Row, found: Evidence) -> Evidence | None:
        """The file as it was committed around the row's time, if later commits changed it before the trail
        was committed or read. A trail staged in the morning would otherwise show the morning's code."""
        repo, time, added = self.repo, row.time, self.commit_of(row)
        if not (repo and time):
            return None
        after = self.commit_before(time + NEAR)
        before = self.commit_before(time - NEAR)
        if after in (None, before, added or repo.head) or not is_exact(row.ts):
            return None
        if added and self._committed.get(added, time) <= time + NEAR:
            return None
        then, judged = repo.at(after, found.path), repo.at(added or repo.head, found.path)
        if then == judged or then == repo.at(before, found.path):
            return None
        earlier = self._at(found.pointer, found.path, after)
        return earlier if earlier and earlier.status == "changed" else None

    def _at_or_on_disk(self, pointer: Pointer, path: str, commit: str | None) -> Evidence | None:
        then = self._at(pointer, path, commit)
        if then or not os.path.lexists(file := self.root.path / path):
            return then
        if not os.path.realpath(file).startswith(os.path.join(self.root.path, "")) and path != ".":
            return Evidence(pointer, "local", "a link that leads outside the repository", path)
        if self.paths.is_ignored(path):
            return Evidence(pointer, "local", "on this machine only: git ignores it", path)
        detail = "on disk now, though not in the row's commit" if commit else "on disk"
        return self._within(Evidence(pointer, "found", detail, path), None)

    def _at(self, pointer: Pointer, path: str, commit: str | None) -> Evidence | None:
        then = self.repo.at(commit, path) if self.repo else None
        if then is None or commit is None:
            return None
        if change := self._since(path, then):
            evidence = Evidence(pointer, "changed", f"as of {commit[:7]}; {change} since", path, commit)
        else:
            evidence = Evidence(pointer, "found", f"as of {commit[:7]}; the same now", path, commit)
        return self._within(evidence, then)

    def _change_since(self, path: str, then: Object) -> str:
        assert self.repo
        file = self.root.path / path
        if not os.path.lexists(file):
            return "moved or deleted"
        now, dirty = self.repo.at(self.repo.head, path), self.repo.dirty
        if then.kind != "blob":
            return "edited" if now != then or any(name.startswith(f"{path}/") for name in dirty) else ""
        if now and path not in dirty:
            return "" if now == then else "edited"
        return "" if blob_id(self._on_disk(path) or b"") == then.sha else "edited"

    def _within(self, found: Evidence, then: Object | None) -> Evidence:
        if found.pointer.anchor:
            return found._replace(detail=f"{found.detail}; only the file was checked, not the name in it")
        # Editors show an empty line after the last newline, so a range may end one past the file.
        wanted = max((max(first, last - 1) for first, last in found.pointer.lines), default=0)
        lines = self._line_count(found.path, then) if wanted else None
        if lines is None or wanted <= lines:
            return found
        return found._replace(status="missing", detail=f"it goes past the end of the file ({lines} lines)")

    def _count_lines(self, path: str, then: Object | None) -> int | None:
        if then and (then.kind != "blob" or then.size > _LARGEST_READ):
            return None
        data = self.repo.read(then, _LARGEST_READ) if then and self.repo else self._on_disk(path)
        return None if data is None else len(data.splitlines())

    def _on_disk(self, path: str) -> bytes | None:
        file = self.root.path / path
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= _LARGEST_READ:
                return file.read_bytes()
        return None
