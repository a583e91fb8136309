"""Where each run's work begins and ends in git's history."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_changes import RunChanges, commit_changes
from decisionlog.checks.run_commits import LONGEST_PAUSE, RunCommits
from decisionlog.evidence.resolver import NEAR
from decisionlog.git.branches import fork_point
from decisionlog.git.log import Commit, describe, non_merge_commits
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.times import is_exact
from decisionlog.trailset.runs import Run, split_runs

_SECOND = timedelta(seconds=1)


def all_run_changes(context: CheckContext) -> list[RunChanges]:
    """The changes of the runs that are being checked. Those that reach the work tree come last, together."""
    repo = context.repo
    if not (repo and repo.head):
        return []
    runs = [run for trail in context.trails for run in split_runs(context.rows(trail))]
    if context.base_ref:
        if not (context.base and context.base.exact):
            return []
        rows = [row for run in runs if not _ran_on_another_branch(context, run) for row in run.rows]
        return [RunChanges(context, rows, context.shared(RunCommits).history, fork=context.base.commit)]
    default = context.default_branch
    fork = fork_point(repo, default) if default and default.name != context.branch else None
    if fork and fork != repo.head:
        return [_of_branch(context, runs, fork)]
    return _OnDefaultBranch(context).changes(runs)


def changes_of_trail(context: CheckContext, trail: str) -> list[RunChanges]:
    """The same whichever other trails are being checked. The name "" stands for a branch that has no trail."""
    every = context.shared(all_run_changes)
    if not trail:
        return every[-1:]
    own = [changes for changes in every if any(row.trail == trail for row in changes.rows)]
    if not own or own[-1].fork or all(row.trail == trail for row in own[-1].rows):
        return own
    alone = _OnDefaultBranch(context).changes(split_runs(context.rows(context.trailset.by_name[trail])))
    return [changes for changes in alone if changes.rows]


def _ran_on_another_branch(context: CheckContext, run: Run) -> bool:
    """Whether the run's watched rows name only other branches. Ignored trails stay behind when a branch is left."""
    if not context.branch or any(row.id in context.history.added for row in run.rows):
        return False
    default = context.default_branch.name if context.default_branch else ""
    branches = {field(row, "branch") for row in run.rows if is_watched(row)} - {"", default}
    return bool(branches) and context.branch not in branches and not _ran_on_own_commit(context, run)


def _ran_on_own_commit(context: CheckContext, run: Run) -> bool:
    """A renamed branch keeps its commits."""
    run_commits = context.shared(RunCommits)
    return bool(context.base and any(run_commits.ran_on(row) in context.base.since for row in run.rows))


def _of_branch(context: CheckContext, runs: list[Run], fork: str) -> RunChanges:
    assert context.repo
    commits = non_merge_commits(context.repo, after=fork)
    shas = {commit.sha for commit in commits}
    left_at = describe(context.repo, [fork])[fork].committed
    began = min((commit.authored for commit in commits), default=left_at)
    added = context.history.added
    run_commits = context.shared(RunCommits)

    def is_this_branchs(run: Run) -> bool:
        if any(shas & (run_commits.named_by(row) | {run_commits.ran_on(row)}) for row in run.rows):
            return True
        if _ran_on_another_branch(context, run):
            return False
        return run.end is None or run.end >= max(min(left_at, began), began - LONGEST_PAUSE)

    rows = [row for run in runs if is_this_branchs(run) for row in run.rows]
    new_rows = [row for row in rows if row.id not in added or added[row.id] in shas]
    return RunChanges(context, new_rows, commits, fork=fork)


class _Extent(NamedTuple):
    """A run's place in the history, as indexes into it."""

    own: set[int]  # its own commits
    last: int  # the newest commit that it made or ran on; -1 if there is none


class _OnDefaultBranch:
    """Tells a run's own commits from other people's, where no branch sets them apart."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._run_commits = context.shared(RunCommits)

    def changes(self, runs: list[Run]) -> list[RunChanges]:
        found = []
        current_rows: list[Row] = []
        current_commits: set[int] = set()
        for run in runs:
            extent = self._extent(run)
            if self._reaches_work_tree(run, extent):
                current_rows += run.rows
                current_commits |= extent.own
            elif extent.own:
                end = self._history[extent.last].sha
                found.append(RunChanges(self._context, run.rows, self._commits(extent.own), end=end))
        self._context.shared(commit_changes).learn(commit.sha for changes in found for commit in changes.commits)
        return [*found, RunChanges(self._context, current_rows, self._commits(current_commits))]

    def _commits(self, indexes: set[int]) -> list[Commit]:
        return [self._history[index] for index in sorted(indexes)]

    def _extent(self, run: Run) -> _Extent:
        ran_on = self._indexes([self._run_commits.ran_on(row) for row in run.rows])
        own = self._named(run)
        if run.start and run.end and all(is_exact(row.ts) for row in (run.rows[0], run.rows[-1])):
            authors = {self._history[index].email for index in own} or self._user
            nearby = self._while_writing(run) | self._after_last_row(run, max(own | ran_on, default=-1))
            if ran_on:
                # Times are only to the second, but commits between two watched rows were made during the run.
                nearby |= set(range(min(ran_on) + 1, max(ran_on) + 1))
            own |= {index for index in nearby if self._history[index].email in authors}
        return _Extent(own, max(own | ran_on, default=-1))

    def _named(self, run: Run) -> set[int]:
        """The commits that its rows cite or were appended by, without those from long before or after it."""
        # A start row cites the commit that the run began from, which may be anyone's.
        rows = [row for row in run.rows if row.phase.lower() not in ("start", "baseline")]
        named = self._indexes([sha for row in rows for sha in self._run_commits.named_by(row)])
        if not (run.start and run.end):
            return named
        return {i for i in named if run.start - NEAR <= self._history[i].authored <= run.end + LONGEST_PAUSE}

    def _while_writing(self, run: Run) -> set[int]:
        times = sorted(time for row in run.rows if (time := row.time))
        found: set[int] = set()
        for earlier, later in pairwise(times):
            if later - earlier <= LONGEST_PAUSE:
                found |= self._authored_between(earlier, later)
        # Times are only to the second. What the last row ran on, or was committed in, says where the writing ended.
        last = run.rows[-1]
        ends = self._indexes([self._run_commits.ran_on(last), self._context.history.added.get(last.id)])
        return {index for index in found if not ends or index <= min(ends)}

    def _after_last_row(self, run: Run, last: int) -> set[int]:
        """Commits just after the last row. A run whose trail is committed, or that was merged, has ended."""
        assert run.end
        if run.rows[-1].id in self._context.history.added or _ran_on_another_branch(self._context, run):
            return set()
        same_second = self._authored_between(run.end - _SECOND, run.end) if last >= 0 else set()
        return {index for index in same_second | self._authored_between(run.end, run.end + NEAR) if index > last}

    def _reaches_work_tree(self, run: Run, extent: _Extent) -> bool:
        """Whether nobody has committed since the run, and what is uncommitted is from its hours."""
        if _ran_on_another_branch(self._context, run):
            return False
        if extent.last >= 0:
            is_latest = extent.last == len(self._history) - 1
        else:
            is_latest = not (run.end and self._history and self._history[-1].authored > run.end)
        edited = self._first_uncommitted_edit
        return is_latest and not (run.end and edited and edited > run.end + LONGEST_PAUSE)

    def _authored_between(self, after: datetime, until: datetime) -> set[int]:
        first = bisect_right(self._by_time, after, key=lambda pair: pair[0])
        last = bisect_right(self._by_time, until, key=lambda pair: pair[0])
        return {index for _, index in self._by_time[first:last]}

    def _indexes(self, shas: Sequence[str | None]) -> set[int]:
        return {self._index_of[sha] for sha in shas if sha and sha in self._index_of}

    @property
    def _history(self) -> list[Commit]:
        return self._run_commits.history

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {commit.sha: index for index, commit in enumerate(self._history)}

    @cached_property
    def _by_time(self) -> list[tuple[datetime, int]]:
        return sorted((commit.authored, index) for index, commit in enumerate(self._history))

    @cached_property
    def _user(self) -> set[str]:
        """Who commits here, for a run that names no commit."""
        assert self._context.repo
        email = os.environ.get("GIT_AUTHOR_EMAIL") or self._context.repo.config_value("user.email")
        return {email}

    @cached_property
    def _first_uncommitted_edit(self) -> datetime | None:
        context = self._context
        times = []
        for path in RunChanges(context, (), ()).uncommitted:
            with suppress(OSError):
                times.append(datetime.fromtimestamp((context.root.path / path).lstat().st_mtime, UTC))
        return min(times, default=None)
