"""Many ranges of commits, without a git process for each."""

import heapq
from functools import cached_property

from decisionlog.git.log import MOST_IN_RANGE, Commit, commits_between, recent_history
from decisionlog.git.repo import Repo

# Reading a long history costs about as much as this many single questions.
_ASKED_SINGLY = 20


class CommitGraph:
    """Asks git about the first few ranges, and works out the rest from one reading of the history."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._asked = 0

    def between(self, start: str, end: str) -> list[Commit]:
        """As `commits_between`, for two full ids."""
        self._asked += 1
        found = self._walk(start, end) if self._asked > _ASKED_SINGLY else None
        if found is None:
            return commits_between(self._repo, start, end)
        return found

    def _walk(self, start: str, end: str) -> list[Commit] | None:
        """None if the range reaches outside what was read."""
        if start not in self._ages or end not in self._ages:
            return None
        excluded = {self._ages[start]}
        waiting = {self._ages[end]} - excluded
        queue = sorted(waiting | excluded)
        found: list[Commit] = []
        # Children come off the queue before their parents, so a commit is excluded before its turn comes.
        while waiting and len(found) < MOST_IN_RANGE:
            age = heapq.heappop(queue)
            # An unbranched line of commits is taken in one step, up to the next commit that is queued.
            last = min(self._line_ends[age], queue[0] - 1) if queue else self._line_ends[age]
            is_wanted = age in waiting
            if is_wanted:
                waiting.remove(age)
                found += self._commits[age : min(last + 1, age + MOST_IN_RANGE - len(found))]
            for parent in map(self._ages.get, self._commits[last].parents):
                if parent is None:
                    return None
                if parent not in waiting and parent not in excluded:
                    heapq.heappush(queue, parent)
                    waiting.add(parent)
                if not is_wanted:
                    waiting.discard(parent)
                    excluded.add(parent)
        return found[::-1]

    @cached_property
    def _commits(self) -> list[Commit]:
        return recent_history(self._repo)[::-1]

    @cached_property
    def _line_ends(self) -> list[int]:
        """For each age, the oldest that is reached while each commit's only parent is the next in age."""
        ends = list(range(len(self._commits)))
        for age in reversed(ends[:-1]):
            if self._commits[age].parents == (self._commits[age + 1].sha,):
                ends[age] = ends[age + 1]
        return ends

    @cached_property
    def _ages(self) -> dict[str, int]:
        """Each commit's place, counted from the newest."""
        return {commit.sha: age for age, commit in enumerate(self._commits)}
