"""The commits that HEAD descends from, each part loaded when first needed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, lru_cache

from decisionlog.git.log import Change, Commit, commits
from decisionlog.git.repo import Repo
from decisionlog.regex import Regex

_NEWEST = "--max-count=50000"
_BATCH = 100  # commits whose changes are read with one call
_LONGEST_MESSAGE = 2**18
_COMMITTER = Regex(r"(?m)^committer [^<\n]*<([^>\n]*)>")


class Ancestry:
    """HEAD and its ancestors, up to the newest 50,000. The repository must have a commit."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._stored = lru_cache(maxsize=4096)(self._read)

    def __contains__(self, sha: object) -> bool:
        return sha in self._ids

    def get(self, sha: str | None) -> Commit | None:
        if sha not in self._positions:
            return None
        return self.commits[self._positions[sha]]

    def position(self, commit: Commit) -> int:
        """A commit's position is higher than its parents'."""
        return self._positions[commit.sha]

    def authored_since(self, time: datetime) -> Iterator[Commit]:
        """Earliest first, without merges."""
        first = bisect_left(self._by_author_date, time, key=_authored)
        return (self._by_author_date[index] for index in range(first, len(self._by_author_date)))

    def authored_until(self, time: datetime) -> Iterator[Commit]:
        """Latest first, without merges."""
        end = bisect_right(self._by_author_date, time, key=_authored)
        return (self._by_author_date[index] for index in reversed(range(end)))

    def committed_since(self, time: datetime) -> list[Commit]:
        """Earliest first, without merges."""
        later = (commit for commit in self.commits if commit.committed >= time and len(commit.parents) < 2)
        return sorted(later, key=lambda commit: commit.committed)

    def changes(self, commit: Commit) -> list[Change]:
        if not self._repo.commit_changes.knows(commit.sha):
            first = self.position(commit) // _BATCH * _BATCH
            self._repo.commit_changes.learn(each.sha for each in self.commits[first : first + _BATCH])
        return self._repo.commit_changes.made_by([commit.sha])

    @cached_property
    def main_line(self) -> list[Commit]:
        """HEAD and its first parents, oldest first."""
        line = []
        commit = self.get(self._repo.head)
        while commit:
            line.append(commit)
            commit = self.get(commit.parents[0]) if commit.parents else None
        return line[::-1]

    def message(self, commit: Commit) -> str:
        return self._stored(commit).partition("\n\n")[2]

    def committer_email(self, commit: Commit) -> str:
        match = _COMMITTER.search(self._stored(commit))
        return match[1] if match else ""

    def _read(self, commit: Commit) -> str:
        found = self._repo.lookup(commit.sha)
        assert found
        return self._repo.read(found, _LONGEST_MESSAGE).decode("utf-8", "replace")

    @cached_property
    def _ids(self) -> frozenset[str]:
        return frozenset(self._repo.run("rev-list", _NEWEST, self._repo.tip, "--").split())

    @cached_property
    def commits(self) -> list[Commit]:
        """Parents before children."""
        return commits(self._repo, "--date-order", _NEWEST, self._repo.tip)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {commit.sha: index for index, commit in enumerate(self.commits)}

    @cached_property
    def _by_author_date(self) -> list[Commit]:
        return sorted((commit for commit in self.commits if len(commit.parents) < 2), key=_authored)


def _authored(commit: Commit) -> datetime:
    return commit.authored
