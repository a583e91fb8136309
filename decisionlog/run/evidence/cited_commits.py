"""The commits and ranges that rows cite."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from typing import NamedTuple

from decisionlog.git.commit_graph import CommitGraph
from decisionlog.git.log import Commit
from decisionlog.git.repo import Repo
from decisionlog.run.evidence.pointers import Pointer
from decisionlog.run.evidence.rewrites import Rewrites, written_by
from decisionlog.run.history.successors import Rewrite
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.trail.row import Row


def head_at(moment: datetime | None, start: str, later: Sequence[Commit]) -> str:
    """The newest commit that existed at this moment, out of `start` and the commits after it.

    `later` lists parents before children. Author dates are compared, because a rebase keeps them.
    """
    # Work merged in from another branch was not HEAD. If a rebase replaced `start`, nothing descends from it.
    candidates = _descendants(start, later) or later
    too_new: set[str] = set()
    heads: dict[str, datetime] = {}
    for commit in candidates:
        if (moment and commit.authored > moment) or too_new.intersection(commit.parents):
            too_new.add(commit.sha)
            continue
        for parent in commit.parents:
            heads.pop(parent, None)
        heads[commit.sha] = commit.authored
    return max(heads, key=heads.__getitem__, default=start)


def _descendants(start: str, later: Sequence[Commit]) -> list[Commit]:
    reached = {start}
    for commit in later:
        if reached.intersection(commit.parents):
            reached.add(commit.sha)
    return [commit for commit in later if commit.sha in reached]


class Ends(NamedTuple):
    """The full ids of a pointer's first and last commits, as they are now. Each is None if it cannot be found."""

    start: str | None
    end: str | None
    rewrites: list[Rewrite]  # of the ends that were rewritten
    is_explained: bool  # each end was found, or was rewritten


class CitedCommits:
    """Looks commits up by the ids that rows give, following those that were rewritten."""

    def __init__(self, repo: Repo, history: TrailHistory, audit: str) -> None:
        self._repo = repo
        self._history = history
        self._between = lru_cache(maxsize=256)(CommitGraph(repo).between)
        self.rewrites = Rewrites(repo, history, audit)

    def ends(self, row: Row, pointer: Pointer) -> Ends:
        end_rewrite = self.rewrites.of(row, pointer.target)
        end = self.rewrites.now(row, pointer.target)
        start_rewrite = end_rewrite
        start = end
        if pointer.range_start:
            start_rewrite = self.rewrites.of(row, pointer.range_start)
            start = self.rewrites.now(row, pointer.range_start)
        # HEAD as of the row is no newer than the commit that added the row.
        newest = self._history.added.get(row.id) or self._repo.head
        if pointer.range_end == "HEAD" and start and newest:
            end = head_at(written_by(row), start, self._between(start, newest))
        elif start and end and end_rewrite and end_rewrite.became and not start_rewrite:
            start = self._new_base(row, start, end)
        rewrites = [rewrite for rewrite in (start_rewrite, end_rewrite) if rewrite]
        return Ends(start, end, rewrites, bool((start or start_rewrite) and (end or end_rewrite)))

    def _new_base(self, row: Row, start: str, end: str) -> str:
        """For a range that was moved off its first commit. What the base gained meanwhile is not part of it."""
        between = self._between(start, end)
        until = written_by(row)
        if not (between and until):
            return start
        author = between[-1].email
        gained = [commit for commit in between[:-1] if commit.email != author or commit.authored > until]
        return gained[-1].sha if gained else start

    def covered(self, row: Row, pointer: Pointer) -> list[str]:
        """Oldest first. Where it is not known which commit holds the work, all that may."""
        ends = self.ends(row, pointer)
        covered = self._from_to(ends.start, ends.end)
        if not ends.rewrites:
            return covered
        covered += [sha for rewrite in ends.rewrites for sha in (rewrite.became, *rewrite.among) if sha]
        if pointer.range_start:
            # A rebase may have put the range's commits in another order.
            originals = self._from_to(self._repo.commit(pointer.range_start), self._repo.commit(pointer.target))
            covered += [rewrite.became for rewrite in self.rewrites.successors.of(originals).values() if rewrite.became]
        return list(dict.fromkeys(covered))

    def _from_to(self, start: str | None, end: str | None) -> list[str]:
        if not end:
            return []
        if not start or start == end:
            return [end]
        # A range holds its end last, unless that is an ancestor of its start.
        between = [commit.sha for commit in self._between(start, end)]
        return [start, *(between or [end])]

    def as_cited(self, row: Row, pointer: Pointer) -> str | None:
        """The commit itself if git still has it, since it has the files that the row saw. Else what it became."""
        return self._repo.commit(pointer.target) or self.rewrites.now(row, pointer.target)

    def before(self, time: datetime) -> str | None:
        """The last commit on the main line that was committed at or before this time."""
        index = bisect_right(self._timeline, time, key=lambda commit: commit.committed)
        return self._timeline[index - 1].sha if index else None

    def as_of(self, row: Row, time: datetime) -> str | None:
        """As `before`, but a commit that was rebased after the row counts from when it was authored."""
        committed = self.before(time)
        rebased = self.rewrites.head_at(row, time) if self._has_rebased else None
        if rebased is None or rebased.sha not in self._positions:
            return committed
        if committed and self._positions[committed] > self._positions[rebased.sha]:
            return committed
        return rebased.sha

    def committed_at(self, sha: str) -> datetime | None:
        """None for a commit that is not on the main line."""
        if sha not in self._positions:
            return None
        return self._main_line[self._positions[sha]].committed

    @cached_property
    def _main_line(self) -> list[Commit]:
        return self._repo.ancestry.main_line

    @cached_property
    def _timeline(self) -> list[Commit]:
        return sorted(self._main_line, key=lambda commit: commit.committed)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {commit.sha: index for index, commit in enumerate(self._main_line)}

    @cached_property
    def _has_rebased(self) -> bool:
        return any(commit.committed > commit.authored for commit in self._main_line)


def what_became(ends: Ends) -> str:
    """In words, for a pointer whose commits were rewritten."""
    if not (ends.start and ends.end):
        return "rewritten away by a rebase, an amend or a squash"
    now = ends.end[:7]
    if ends.start != ends.end:
        now = f"{ends.start[:7]}..{now}"
    where = "part of " if any(rewrite.is_squash for rewrite in ends.rewrites) else ""
    if all(rewrite.is_certain for rewrite in ends.rewrites):
        return f"rewritten; it is now {where}{now}"
    return f"rewritten; it is probably now {where}{now}"
