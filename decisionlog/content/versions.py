"""Look up files in any snapshot of one repository."""

from functools import cached_property

from decisionlog.content.snapshot import CodeSnapshot
from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT, Entries, changes_between, files_of


class Versions:
    """Holds each commit as its difference from HEAD, so a further commit costs one small call to git."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._commits: dict[str | None, Entries] = {}

    def entry(self, snapshot: CodeSnapshot, path: str) -> str:
        if path in snapshot.files:
            return snapshot.files[path]
        changes = self._changes_in(snapshot.commit)
        if path in changes:
            return changes[path]
        return self._head.get(path, ABSENT)

    def differing(self, one: CodeSnapshot, other: CodeSnapshot) -> list[str]:
        paths = one.files.keys() | other.files.keys()
        if one.commit != other.commit:
            paths |= self._changes_in(one.commit).keys() | self._changes_in(other.commit).keys()
        return sorted(path for path in paths if self.entry(one, path) != self.entry(other, path))

    def files_of(self, commit: str | None) -> Entries:
        return self._head | self._changes_in(commit)

    @cached_property
    def _head(self) -> Entries:
        return files_of(self._repo, self._repo.head)

    def _changes_in(self, commit: str | None) -> Entries:
        if commit not in self._commits:
            self._commits[commit] = changes_between(self._repo, self._repo.head, commit)
        return self._commits[commit]
