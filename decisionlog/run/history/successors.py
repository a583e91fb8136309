"""What a commit became, where git still has the original."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from decisionlog.git.ancestry import Ancestry
from decisionlog.git.log import Change, Commit, describe
from decisionlog.git.repo import Repo

_MOST_SEARCHED = 5000  # later commits, for a squash
_MOST_COMPARED = 20  # of those that touch the same files
_MOST_FILES = 5  # whose lines are compared
_LARGEST_FILE = 2**20


class Rewrite(NamedTuple):
    """What happened to a commit that HEAD no longer descends from."""

    became: str | None = None  # None if that is not known
    is_certain: bool = False  # False where only dates and words say so
    is_squash: bool = False  # the files as the commit had them may be gone
    among: tuple[str, ...] = ()  # other commits that may hold its work


class Successors:
    """Finds a commit's work in HEAD's history: by its author date and subject, else by the lines that it added."""

    def __init__(self, repo: Repo, ancestry: Ancestry) -> None:
        self._repo = repo
        self._ancestry = ancestry
        self._found: dict[str, Rewrite | None] = {}
        self._added = lru_cache(maxsize=256)(self._added_lines)

    def of(self, shas: Iterable[str]) -> dict[str, Rewrite]:
        """For those of these commits that were rewritten. One that was dropped, or is on another branch, was not."""
        outside = [sha for sha in shas if sha not in self._ancestry]
        originals = describe(self._repo, set(outside) - self._found.keys())
        self._repo.commit_changes.learn(originals)
        changes = {sha: self._repo.commit_changes.made_by([sha]) for sha in originals}
        for sha, original in originals.items():
            self._found[sha] = self._same_commit(original, changes[sha])
        if rest := [original for sha, original in originals.items() if self._found[sha] is None]:
            by_path = self._commits_by_path(min(original.committed for original in rest))
            for original in rest:
                self._found[original.sha] = self._same_work(original, changes[original.sha], by_path)
        return {sha: rewrite for sha in outside if (rewrite := self._found[sha])}

    def _same_commit(self, original: Commit, changes: list[Change]) -> Rewrite | None:
        """A rebase and an amend keep the author and the author date."""
        later = self._ancestry.authored_since(original.authored)
        ranked = []
        for commit in takewhile(lambda commit: commit.authored == original.authored, later):
            if commit.email != original.email or commit.committed < original.committed:
                continue
            if commit.sha in original.parents:
                continue
            shared = self._shared(changes, commit)
            same_subject = commit.subject == original.subject
            # A script can make several commits in one second, so the date alone is not enough.
            if same_subject or (shared and commit.committed > original.committed):
                same_files = sum(old.new == new.new for old, new in shared)
                ranked.append((same_subject, same_files, len(shared), self._ancestry.position(commit), commit.sha))
        if not ranked:
            return None
        return Rewrite(max(ranked)[-1], is_certain=True)

    def _commits_by_path(self, since: datetime) -> dict[str, list[Commit]]:
        """The commits that changed each file, earliest first."""
        by_path: dict[str, list[Commit]] = {}
        for commit in self._ancestry.committed_since(since)[:_MOST_SEARCHED]:
            for change in self._ancestry.changes(commit):
                by_path.setdefault(change.path, []).append(commit)
        return by_path

    def _same_work(self, original: Commit, changes: list[Change], by_path: dict[str, list[Commit]]) -> Rewrite | None:
        candidates: set[Commit] = set()
        for change in changes[:_MOST_FILES]:
            touching = by_path.get(change.path, [])
            first = bisect_left(touching, original.committed, key=lambda commit: commit.committed)
            candidates.update(touching[first : first + _MOST_COMPARED])
        for commit in sorted(candidates, key=self._ancestry.position):
            if commit.sha in original.parents:
                continue
            shared = self._shared(changes[:_MOST_FILES], commit)
            if original.sha in self._ancestry.message(commit) or any(map(self._is_kept, shared)):
                return Rewrite(commit.sha, is_certain=True, is_squash=True)
        return None

    def _shared(self, changes: list[Change], commit: Commit) -> list[tuple[Change, Change]]:
        """The original's change and this commit's, for each file that both changed."""
        by_path = {change.path: change for change in changes}
        return [(by_path[change.path], change) for change in self._ancestry.changes(commit) if change.path in by_path]

    def _is_kept(self, pair: tuple[Change, Change]) -> bool:
        """Whether the later change leaves the file as the original did, or adds most of the same lines."""
        original, later = pair
        if original.new == later.new:
            return True
        added = self._added(original)
        return 2 * len(added & self._added(later)) > len(added)

    def _added_lines(self, change: Change) -> set[bytes]:
        return self._lines(change.new) - self._lines(change.old)

    def _lines(self, sha: str | None) -> set[bytes]:
        blob = self._repo.blob(sha) if sha else None
        if blob is None or blob.size > _LARGEST_FILE:
            return set()
        return {line.strip() for line in self._repo.read(blob, _LARGEST_FILE).splitlines()} - {b""}
