"""Whether each pointer's target is there, as of its row. Nothing is run or fetched."""

import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from decisionlog.git.objects import Object, is_blob_of
from decisionlog.git.repo import Repo
from decisionlog.run.evidence.cited_commits import CitedCommits, what_became
from decisionlog.run.evidence.names import can_check, holds_name
from decisionlog.run.evidence.paths import PathCandidates, expand_braces, is_outside
from decisionlog.run.evidence.pointers import Pointer, PointerKind, parsed_pointers, stray_pointers
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.trail.journal import file_or_copy
from decisionlog.trail.journalled import journalled_trails
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field, is_short, is_watched
from decisionlog.trail.times import is_exact

_REASONS: dict[PointerKind, str] = {
    "url": "links are never fetched",
    "pr": "pull requests are never fetched",
    "command": "commands are never run",
    "text": "prose points at nothing that can be checked",
}

NEAR = timedelta(minutes=45)  # a commit this close to a row is taken to be the same piece of work
_LARGEST_READ = 16 * 1024 * 1024
_LARGEST_SEARCHED = 1024 * 1024  # for a test or heading
_WORST_FIRST = ("missing", "unchecked", "local", "changed", "found")

EvidenceStatus = Literal["found", "changed", "local", "missing", "unchecked"]


def was_run(row: Row, pointer: Pointer) -> bool:
    return is_watched(row) and pointer.text == field(row, "command")


def why_unchecked(row: Row, pointer: Pointer) -> str:
    return "declog ran it, and wrote this row" if was_run(row, pointer) else _REASONS[pointer.kind]


class Evidence(NamedTuple):
    """A pointer, and what was found where it points."""

    pointer: Pointer
    status: EvidenceStatus
    detail: str
    path: str = ""  # from the root, or absolute outside it
    commit: str | None = None  # a commit pointer's full id, or where a path was read; None means on disk
    matches: tuple[str, ...] = ()  # the files that a glob or braces stand for
    range_start: str | None = None  # for a range of commits, its first commit's full id; `commit` is its last
    is_excused: bool = False  # it would be missing, but the row says that it is elsewhere

    @property
    def is_read_from_disk(self) -> bool:
        """Whether what is shown is the file as it is now, which may not be what the row saw."""
        return self.pointer.kind == "path" and self.commit is None and self.status == "found"


def pointers_of(row: Row) -> list[Pointer]:
    """The pointers in the evidence cell, then the command and the transcript that its fields name.

    The columns of a short row are a guess, so its other cells are read too.
    """
    if not (row.fields or is_short(row)):
        return parsed_pointers(row.evidence)
    pointers = list(parsed_pointers(row.evidence))
    if is_short(row):
        for cell in (row.phase, row.decision, row.why, row.result):
            pointers += stray_pointers(cell)
    if command := field(row, "command"):
        pointers.append(Pointer("command", command))
    if transcript := field(row, "transcript"):
        pointers += parsed_pointers(transcript)
    return pointers


def commit_ids_in(rows: Iterable[Row]) -> list[tuple[Row, str]]:
    """Each id that the rows' evidence cites, as it is written, with its row."""
    return [(row, pointer.target) for row in rows for pointer in pointers_of(row) if pointer.kind == "commit"]


class EvidenceResolver:
    """Looks for what each row points at: in the commit that added the row, on disk, and in nearby commits.

    `no_git` is the reason why `repo` is None.
    """

    def __init__(self, root: ProjectPaths, repo: Repo | None, no_git: str, history: TrailHistory) -> None:
        self.root = root
        self.repo = repo
        self.history = history
        self.trailset = history.trailset
        self.paths = PathCandidates(root, repo)
        self._audit = root.name(root.audit) + "/"
        # Why a target that is not found may exist all the same. Empty when git has the whole history.
        self._history_gap = no_git
        if repo and repo.shallow:
            self._history_gap = "this clone is shallow"
        elif repo and not repo.head:
            self._history_gap = "the repository has no commits"
        self._find = lru_cache(maxsize=50_000)(self._at_or_on_disk)
        self._is_there = lru_cache(maxsize=50_000)(self._is_there_as_written)
        self._since = lru_cache(maxsize=50_000)(self._change_since)
        self._line_count = lru_cache(maxsize=50_000)(self._count_lines)
        self._matching = lru_cache(maxsize=4096)(self.paths.matching)
        self.commits = CitedCommits(repo, history, self._audit) if repo else None

    def prefetch(self, rows: Iterable[Row]) -> None:
        """Call this before resolving many rows. It asks git about all of their paths at once."""
        cited = {(self.commit_of(row), each.target) for row in rows for each in pointers_of(row) if each.kind == "path"}
        paths = {text: list(map(self.paths.normalize, expand_braces(text))) for text in {text for _, text in cited}}
        self.paths.learn_ignored(path for names in paths.values() for path in names)
        if self.repo:
            self.repo.prefetch((commit, path) for commit, text in cited if commit for path in paths[text])

    def evidence(self, row: Row) -> list[Evidence]:
        """What was found for each of the row's pointers."""
        resolved: list[Evidence] = []
        folder = ""  # of the previous path: "src/a.py, b.py" may mean src/b.py
        for pointer in pointers_of(row):
            if pointer.kind == "path":
                evidence = self._path(row, pointer, folder)
                if evidence.status == "missing":
                    evidence = self._unless_lost(row, evidence)
                if evidence.path.endswith(f" {pointer.target}"):
                    # The name has spaces, so the words before the pointer were part of it.
                    resolved = [other for other in resolved if not evidence.path.startswith(f"{other.pointer.text} ")]
                    text = evidence.path.removesuffix(pointer.target) + pointer.text
                    evidence = evidence._replace(pointer=pointer._replace(text=text))
                resolved.append(evidence)
                folder = posixpath.dirname(evidence.path) or folder
            elif pointer.kind == "commit":
                resolved.append(self._commit(row, pointer))
            else:
                resolved.append(self._other(row, pointer))
        return resolved

    def missing(self, row: Row) -> list[Evidence]:
        """The row's evidence that is missing, or that would be if the row did not excuse it."""
        added = self.commit_of(row)
        for pointer in pointers_of(row):
            if pointer.kind == "commit" or (pointer.kind == "path" and not self._is_there(pointer, added)):
                return [each for each in self.evidence(row) if each.status == "missing" or each.is_excused]
        return []

    def _is_there_as_written(self, pointer: Pointer, commit: str | None) -> bool:
        path = self.paths.normalize(pointer.target)
        evidence = None if is_outside(path) else self._find(pointer, path, commit)
        return evidence is not None and evidence.status != "missing"

    def commits_covered(self, row: Row, pointer: Pointer) -> list[str]:
        """The full ids of the commits that a pointer in this row names, oldest first.

        A range includes both of its ends, and `HEAD` means HEAD as of the row. Other kinds of pointer cover nothing.
        """
        if pointer.kind != "commit" or self.commits is None:
            return []
        return self.commits.covered(row, pointer)

    def commit_of(self, row: Row) -> str | None:
        """The commit that added the row; None if it is not committed."""
        return self.history.added.get(row.id)

    def commit_as_of(self, row: Row, time: datetime | None) -> str | None:
        """The last commit on the main line at or before this time, which is the row's or is near it."""
        if time is None or self.commits is None:
            return None
        return self.commits.as_of(row, time)

    def cited_commits(self, row: Row) -> list[str | None]:
        """The full id for each of the row's commit pointers, or None where the commit cannot be found."""
        if self.commits is None:
            return []
        return [self.commits.as_cited(row, pointer) for pointer in pointers_of(row) if pointer.kind == "commit"]

    def _other(self, row: Row, pointer: Pointer) -> Evidence:
        text = pointer.text
        # "auth/session" or "My Notes" reads as prose, unless something has that very name.
        if pointer.kind == "text" and len(text) < 200 and ("/" in text or text.isupper()):
            path = self.paths.normalize(text)
            named = pointer._replace(kind="path", target=text)
            if path != "." and not is_outside(path) and (evidence := self._find(named, path, self.commit_of(row))):
                return evidence
        return Evidence(pointer, "unchecked", why_unchecked(row, pointer))

    def _commit(self, row: Row, pointer: Pointer) -> Evidence:
        if self.commits is None:
            return self._absent(row, pointer, "no such commit")
        ends = self.commits.ends(row, pointer)
        range_start = ends.start if ends.start != ends.end else None
        found = Evidence(pointer, "found", "the commit is in this repository", commit=ends.end, range_start=range_start)
        is_found = ends.start and ends.end
        if is_found and not ends.rewrites:
            return found
        if is_found and all(rewrite.is_certain for rewrite in ends.rewrites):
            return found._replace(detail=what_became(ends))
        if folder := self.paths.submodules.with_commit(pointer.target):
            return Evidence(pointer, "found", f"the commit is in the submodule {folder}", folder)
        if not (ends.is_explained and pointer.sure):
            return self._absent(row, pointer, "no such commit in this clone, and no sign of a rebase or a squash")
        if is_found:
            return found._replace(status="changed", detail=what_became(ends))
        return Evidence(pointer, "unchecked", what_became(ends))

    def _unless_lost(self, row: Row, evidence: Evidence) -> Evidence:
        """A file is not "missing" if git no longer has the version that the row saw, or has not fetched it."""
        if not (self.repo and self.commits):
            return evidence
        commits = (self.commit_of(row), *self._nearby_commits(row))
        if any(self.repo.unfetched_at(commit, evidence.path) for commit in commits):
            cause = "this partial clone lacks the file as it was"
        elif self.commits.rewrites.was_squashed(row):
            cause = "the row's commits were squashed"
        else:
            return evidence
        return evidence._replace(status="unchecked", detail=f"not found here, but {cause}")

    @cached_property
    def _from_removed_worktrees(self) -> set[str]:
        return {trail.name for trail in journalled_trails(self.root) if trail.orphaned and trail.is_gone}

    def _absent(self, row: Row, pointer: Pointer, detail: str, path: str = "") -> Evidence:
        """A target that was not found is "missing" only if nothing else can explain that."""
        doubt = self._history_gap or self.paths.submodules.doubt(path)
        if is_outside(row.trail) and not row.trail.startswith(self._audit):
            doubt = doubt or "the trail is outside this repository and may cite another"
        elif not pointer.sure:
            doubt = doubt or f"it may not be meant as a {pointer.kind}"
        elif row.trail in self._from_removed_worktrees:
            doubt = doubt or "the row was logged in a worktree that has been removed"
        if doubt:
            return Evidence(pointer, "unchecked", f"not found here, but {doubt}", path)
        if pointer.elsewhere:
            return Evidence(pointer, "unchecked", f"not found here, but {pointer.elsewhere}", path, is_excused=True)
        return Evidence(pointer, "missing", detail, path)

    def _path(self, row: Row, pointer: Pointer, folder: str, most_matches: int | None = None) -> Evidence:
        if evidence := self._locate(row, pointer, folder):
            return evidence
        path = self.paths.normalize(pointer.target)
        if is_outside(path):
            return Evidence(pointer, "local", "outside the repository", path)
        if len(names := expand_braces(pointer.target)) > 1:
            return self._braces(row, pointer, names, folder)
        if "*" in path and (names := self._matching(path, most_matches)):
            return self._glob(row, pointer, path, names)
        if self.paths.is_ignored(path):
            return Evidence(pointer, "local", "ignored by git, and not on this machine", path)
        if self.paths.submodules.has_deleted(path):
            return Evidence(pointer, "changed", "moved or deleted since, in its submodule", path)
        return self._absent(row, pointer, "no such path then or now", path)

    def _braces(self, row: Row, pointer: Pointer, names: list[str], folder: str) -> Evidence:
        """A path such as `src/{a,b}.py` has the status of its worst file."""
        # A brace left over at the limit of expansions must not be expanded again.
        parts: dict[Pointer, Evidence] = {}
        for name in names:
            part = pointer._replace(target=name.replace("{", "("))
            if parts and "*" in name and next(reversed(parts.values())).status in ("missing", "unchecked"):
                # Nothing can be worse, and a glob that matches nothing is tried on every file.
                parts[part] = Evidence(part, "unchecked", "", self.paths.normalize(part.target))
            else:
                parts[part] = self._path(row, part, folder, most_matches=1)
        worst_part = min(parts, key=lambda part: _WORST_FIRST.index(parts[part].status))
        worst = self._path(row, worst_part, folder)
        detail = f"{worst.path}: {worst.detail}"
        return worst._replace(pointer=pointer, detail=detail, matches=tuple(part.path for part in parts.values()))

    def _glob(self, row: Row, pointer: Pointer, path: str, names: list[str]) -> Evidence:
        """A path such as `src/*.py` has the status of its first match."""
        detail = f"matches {len(names)} file(s)"
        first = self._locate(row, pointer._replace(target=names[0], lead=""), "")
        if first is None:
            return Evidence(pointer, "changed", detail, path, None, tuple(names))
        return Evidence(pointer, first.status, detail, path, first.commit, tuple(names))

    def _locate(self, row: Row, pointer: Pointer, folder: str) -> Evidence | None:
        """The first file that the pointer may mean. One that lacks the cited lines or name is the last resort."""
        added = self.commit_of(row)
        tried: list[str] = []
        too_short = None
        for path in self.paths.candidates(pointer, row.trail, folder):
            if path in tried or is_outside(path):
                continue
            tried.append(path)
            evidence = self._find(pointer, path, added)
            if evidence and evidence.status != "missing":
                return self._at_row_time(row, evidence) or evidence
            too_short = too_short or evidence
        # A trail is often committed long after its rows, when the file has already gone or shrunk.
        for commit in self._nearby_commits(row):
            for path in tried:
                evidence = self._at(pointer, path, commit)
                if evidence and evidence.status != "missing":
                    return evidence
        return too_short

    def _nearby_commits(self, row: Row) -> list[str]:
        """The first commits that the row cites, the last one before its time, and the one before it was added."""
        if not (self.repo and self.commits):
            return []
        commits = self.cited_commits(row)[:4]
        if row.time:
            # A rebase may have put the row's commit on a base that has since moved the file.
            commits += [self.commits.as_of(row, row.time), self.commits.before(row.time)]
        if added := self.commit_of(row):
            commits.append(self.repo.first_parent(added))
        return [commit for commit in commits if commit]

    def _at_row_time(self, row: Row, evidence: Evidence) -> Evidence | None:
        """The file as it was committed around the row's time, if that differs from the version that was found.

        Without this, a night's trail that is committed in the morning would show the morning's code.
        """
        repo = self.repo
        time = row.time
        if not (repo and self.commits and time):
            return None
        added = self.commit_of(row)
        found_in = added or repo.head
        after = self.commits.as_of(row, time + NEAR)
        before = self.commits.as_of(row, time - NEAR)
        if after in (None, before, found_in) or not is_exact(row.ts):
            return None  # no other commit is known to be near the row
        if added and (self.commits.committed_at(added) or time) <= time + NEAR:
            return None  # the row was committed promptly
        then = repo.at(after, evidence.path)
        if then == repo.at(found_in, evidence.path):
            return None  # the file did not change afterwards
        if then == repo.at(before, evidence.path):
            return None  # the commits near the row did not touch it
        earlier = self._at(evidence.pointer, evidence.path, after)
        if earlier and earlier.status == "changed":
            return earlier
        return None

    def _at_or_on_disk(self, pointer: Pointer, path: str, commit: str | None) -> Evidence | None:
        if committed := self._at(pointer, path, commit):
            return committed
        file = self.root.path / path
        if self.repo and not self.repo.is_checked_out:
            if on_branch := self._at(pointer, path, self.repo.head):
                return on_branch
            if os.path.lexists(file) and not self.paths.is_ignored(path):
                return None  # it is the checkout's, not this branch's
        if not os.path.lexists(file):
            if "/output/" in path and file_or_copy(file) != file:
                return Evidence(pointer, "local", "on this machine only: the journal has a copy", path)
            return None
        if not os.path.realpath(file).startswith(os.path.join(self.root.path, "")) and path != ".":
            return Evidence(pointer, "local", "a link that leads outside the repository", path)
        if self.paths.is_ignored(path):
            return Evidence(pointer, "local", "on this machine only: git ignores it", path)
        detail = "on disk now, though not in the row's commit" if commit else "on disk, as it is now"
        return self._check_place(Evidence(pointer, "found", detail, path), None)

    def _at(self, pointer: Pointer, path: str, commit: str | None) -> Evidence | None:
        """The path in this commit, compared with now. None if the commit lacks it."""
        if self.repo is None or commit is None:
            return None
        then = self.repo.at(commit, path)
        if then is None:
            return None
        if change := self._since(path, then):
            evidence = Evidence(pointer, "changed", f"as of {commit[:7]}; {change} since", path, commit)
        else:
            evidence = Evidence(pointer, "found", f"as of {commit[:7]}; the same now", path, commit)
        return self._check_place(evidence, then)

    def _change_since(self, path: str, then: Object) -> str:
        """What has happened to a file or folder since it was `then`. Empty if it is the same."""
        assert self.repo
        at_head = self.repo.at(self.repo.head, path)
        if not (os.path.lexists(self.root.path / path) if self.repo.is_checked_out else at_head):
            return "moved or deleted"
        dirty = self.repo.dirty
        if then.kind != "blob":
            same = at_head == then and not any(name.startswith(f"{path}/") for name in dirty)
        elif at_head and path not in dirty:
            same = at_head == then
        else:
            same = is_blob_of(then.sha, self._on_disk(path) or b"")
        return "" if same else "edited"

    def _check_place(self, evidence: Evidence, then: Object | None) -> Evidence:
        """Make the evidence "missing" if it cites lines past the end of the file, or a name that is not in it."""
        if evidence.pointer.anchor:
            return self._check_name(evidence, then)
        # Editors show an empty line after the last newline, so a range may end one past the file.
        wanted = max((max(first, last - 1) for first, last in evidence.pointer.lines), default=0)
        if not wanted:
            return evidence
        lines = self._line_count(evidence.path, then)
        if lines is None or wanted <= lines:
            return evidence
        return evidence._replace(status="missing", detail=f"it goes past the end of the file ({lines} lines)")

    def _check_name(self, evidence: Evidence, then: Object | None) -> Evidence:
        """A name is missing only if it is in the file neither as of the row nor now."""
        anchor = evidence.pointer.anchor
        data = self._contents(evidence.path, then) if can_check(evidence.pointer, evidence.path) else None
        if data is None or len(data) > _LARGEST_SEARCHED:
            return evidence._replace(detail=f"{evidence.detail}; only the file was checked, not the name in it")
        if holds_name(data.decode("utf-8", "replace"), evidence.path, anchor):
            return evidence
        if then and (now := self._at_or_on_disk(evidence.pointer, evidence.path, None)) and now.status == "found":
            return now._replace(detail="the name is in the file now, though not in the row's commit")
        return evidence._replace(status="missing", detail="the file is there, but that name is not in it")

    def _count_lines(self, path: str, then: Object | None) -> int | None:
        data = self._contents(path, then)
        return None if data is None else len(data.splitlines())

    def _contents(self, path: str, then: Object | None) -> bytes | None:
        """The bytes of `then`, or else of the file on disk. None for a folder or a very large file."""
        if not (then and self.repo):
            return self._on_disk(path)
        if then.kind != "blob" or then.size > _LARGEST_READ:
            return None
        return self.repo.read(then, _LARGEST_READ)

    def _on_disk(self, path: str) -> bytes | None:
        file = self.root.path / path
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= _LARGEST_READ:
                return file.read_bytes()
        return None
