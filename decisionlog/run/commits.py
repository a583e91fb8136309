"""Which commits a run made. Its rows name some, and time and authorship tell the rest from other people's."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from decisionlog.git.log import Commit, branch_tip, non_merge_commits
from decisionlog.git.reflog import Checkouts
from decisionlog.run.evidence.resolver import NEAR, EvidenceResolver, pointers_of
from decisionlog.run.evidence.rewrites import commits_in_prose
from decisionlog.run.scope import Scope
from decisionlog.trail.logged_runs import LONGEST_PAUSE, LoggedRun
from decisionlog.trail.row import BEGAN_AT, Row, field, is_watched
from decisionlog.trail.times import is_exact
from decisionlog.trail.watched import commit_of

_SECOND = timedelta(seconds=1)


class Extent(NamedTuple):
    """A run's place in the history."""

    commits: list[Commit]  # its own, oldest first
    last: Commit | None  # the newest commit that it made or ran on


class RunCommits:
    """Sets runs beside the repository's commits. The repository has a commit."""

    def __init__(self, scope: Scope, resolver: EvidenceResolver) -> None:
        assert resolver.repo and resolver.commits
        self._scope = scope
        self._resolver = resolver
        self._repo = resolver.repo
        self._rewrites = resolver.commits.rewrites
        self._checkouts = Checkouts(resolver.repo)

    @cached_property
    def history(self) -> list[Commit]:
        """The commits that are in scope, oldest first, without merges."""
        history = non_merge_commits(self._repo, after=self._scope.start)
        # The oldest commit of a shallow clone seems to add every file.
        return [commit for commit in history if commit.parents or not self._repo.shallow]

    def in_order(self, commits: Iterable[Commit]) -> list[Commit]:
        return sorted(set(commits), key=lambda commit: self._index_of[commit.sha])

    def extent(self, run: LoggedRun, branch: str, *, has_ended: bool) -> Extent:
        """A run that `has_ended`, such as a merged one, made no commit after its last row."""
        ran_on = self._indexes(self._ran_on(row) for row in run.rows if row.fields)
        own = self._named(run)
        nearby = self._while_writing(run) | self._right_after_brief(run)
        if has_ended:
            nearby -= self._after_its_branch(run, branch, own | ran_on)
        if ran_on:
            # Times are only to the second, but commits between two watched rows were made during the run.
            nearby |= set(range(min(ran_on) + 1, max(ran_on) + 1))
        if not has_ended and run.rows[-1].id not in self._scope.history.added:
            nearby |= self._after_last_row(run, max(own | ran_on, default=-1))
        user = {self._repo.user_email} - {""}
        authors = self._emails(own) or user or self._sole_author(nearby)
        nearby = {index for index in nearby if self.history[index].email in authors}
        own |= nearby - self._gained_by_rebase(run, own, nearby)
        last = max(own | ran_on, default=None)
        return Extent([self.history[index] for index in sorted(own)], None if last is None else self.history[last])

    def named_by(self, rows: Iterable[Row]) -> set[str]:
        """The commits that these rows cite, and those that appended them."""
        added = self._scope.history.added
        shas = set()
        for row in rows:
            if row.id in added:
                shas.add(added[row.id])
            # The commit that a command ran on is not explained by it.
            pointers = [] if is_watched(row) else pointers_of(row)
            for pointer in pointers + commits_in_prose(row):
                if pointer.kind == "commit":
                    shas.update(self._resolver.commits_covered(row, pointer))
        return shas

    def _ran_on(self, row: Row) -> str | None:
        """The commit that was checked out when a watched row's command ran."""
        return self._rewrites.now(row, commit_of(row)) if is_watched(row) else None

    def _named(self, run: LoggedRun) -> set[int]:
        """The commits that its rows cite or were appended by, without those from long before or after it."""
        # A start row cites the commit that the run began from, which may be anyone's.
        rows = [row for row in run.rows if row.phase.lower() not in ("start", "baseline")]
        named = self._indexes(self.named_by(rows))
        if not (run.start and run.end):
            return named
        return {index for index in named if run.start - NEAR <= self.history[index].authored <= run.end + LONGEST_PAUSE}

    def _while_writing(self, run: LoggedRun) -> set[int]:
        times = sorted(time for row in run.rows if (time := row.time) and is_exact(row.ts))
        found: set[int] = set()
        for first, last_time in _sittings(times):
            found |= self._authored_between(first, last_time)
        # Times are only to the second. What the last row ran on, or was committed in, says where the writing ended.
        last = run.rows[-1]
        for ran_on in self._indexes([self._ran_on(last)]):
            found = {index for index in found if index <= ran_on}
        for added in self._indexes([self._scope.history.added.get(last.id)]):
            found = {index for index in found if index <= added or self.history[index].authored < times[-1]}
        return found

    def _right_after_brief(self, run: LoggedRun) -> set[int]:
        """Times are only to the second, but a brief's row says which commit came before it."""
        row = run.brief_row
        if not (row and row.time):
            return set()
        same_second = self._authored_between(row.time - _SECOND, row.time)
        return {index for began in self._indexes([field(row, BEGAN_AT)]) for index in same_second if index > began}

    def _after_its_branch(self, run: LoggedRun, branch: str, known: set[int]) -> set[int]:
        """The commits of the last row's second that follow both the run's known commits and its branch's last."""
        same_second = self._authored_between(run.end - _SECOND, run.end) if run.end else set()
        if not same_second:
            return set()
        tip = branch_tip(self._repo, branch) or self._checkouts.left_at(branch)
        last = max(known | self._indexes([tip]), default=-1)
        return {index for index in same_second if index > last}

    def _after_last_row(self, run: LoggedRun, last: int) -> set[int]:
        if not (run.end and is_exact(run.rows[-1].ts)):
            return set()
        same_second = self._authored_between(run.end - _SECOND, run.end) if last >= 0 else set()
        return {index for index in same_second | self._authored_between(run.end, run.end + NEAR) if index > last}

    def _gained_by_rebase(self, run: LoggedRun, named: set[int], nearby: set[int]) -> set[int]:
        """A run may be rebased or squashed onto work that its author did elsewhere in the same hours."""
        under = {index for index in nearby if named and index < min(named)}
        if not under:
            return set()
        first = self.history[min(named)]
        if first.sha not in self._rewrites.successors_of(run.rows):
            return set()
        if self._rewrites.is_squash(first, frozenset([run.trail])):
            return under
        commits = {index: self.history[index] for index in under}
        return {index for index, commit in commits.items() if first.authored <= commit.authored == commit.committed}

    def _authored_between(self, after: datetime, until: datetime) -> set[int]:
        first = bisect_right(self._by_time, after, key=lambda pair: pair[0])
        last = bisect_right(self._by_time, until, key=lambda pair: pair[0])
        return {index for _, index in self._by_time[first:last]}

    def _emails(self, indexes: set[int]) -> set[str]:
        return {self.history[index].email for index in indexes}

    def _sole_author(self, indexes: set[int]) -> set[str]:
        """With nothing to say who ran it, the commits are the run's only if one person made them all."""
        emails = self._emails(indexes)
        return emails if len(emails) == 1 else set()

    def _indexes(self, shas: Iterable[str | None]) -> set[int]:
        return {self._index_of[sha] for sha in shas if sha and sha in self._index_of}

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {commit.sha: index for index, commit in enumerate(self.history)}

    @cached_property
    def _by_time(self) -> list[tuple[datetime, int]]:
        return sorted((commit.authored, index) for index, commit in enumerate(self.history))


def _sittings(times: list[datetime]) -> Iterator[tuple[datetime, datetime]]:
    """The first and last of each series of sorted times with no long pause in it."""
    if not times:
        return
    first = times[0]
    for earlier, later in pairwise(times):
        if later - earlier > LONGEST_PAUSE:
            yield first, earlier
            first = later
    yield first, times[-1]
