"""Runs of other branches. A trail that git does not track stays on disk when its branch is left."""

from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from decisionlog.evidence.resolver import pointers_of
from decisionlog.git.all_branches import branch_tip
from decisionlog.git.log import Commit, describe
from decisionlog.git.reflog import Checkouts
from decisionlog.git.repo import Repo
from decisionlog.trail.base_tests import is_from_verify
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.times import is_exact
from decisionlog.trailset.journalled import journalled_trails, row_branches
from decisionlog.trailset.runs import Run, split_runs

if TYPE_CHECKING:
    from decisionlog.checks.context import Base, CheckContext

_LONG_BEFORE = timedelta(hours=12)


def runs_of_other_branches(context: "CheckContext") -> list[Run]:
    """Under a base, the untracked runs that were logged elsewhere. A run is kept where that is in doubt."""
    if not (context.base and context.repo) or context.trailset.named:
        return []
    return _Origins(context, context.repo, context.base).of_other_branches()


class _Origins:
    """Works out which branch each run was logged on."""

    def __init__(self, context: "CheckContext", repo: Repo, base: "Base") -> None:
        self._context = context
        self._repo = repo
        self._base = base
        self._untracked = [trail for trail in context.trailset.trails if trail.name not in repo.tracked]

    def of_other_branches(self) -> list[Run]:
        runs = [run for trail in self._untracked for run in split_runs(trail.rows)]
        found = []
        on_trunk = []
        has_own_run = self._adds_tracked_rows
        for run in runs:
            branches = {branch for row in run.rows for branch in self._branches_of(row)}
            if any(map(self._is_own, branches)) or any(map(self._names_own_commit, run.rows)):
                has_own_run = has_own_run or not all(map(is_from_verify, run.rows))
            elif branches - self._trunks:
                found.append(run)
            elif branches:
                on_trunk.append(run)
        # Work often begins on the default branch, and gets a branch only when it is committed.
        return found + [run for run in on_trunk if has_own_run or self._ended_long_before(run)]

    def _branches_of(self, row: Row) -> set[str]:
        if branch := self._journalled.get(row.id) or (is_watched(row) and field(row, "branch")):
            return {branch}
        if row.time and is_exact(row.ts):
            return self._checkouts.at(row.time)
        return set()

    def _is_own(self, branch: str) -> bool:
        """Whether it is this branch, under this name or another, or one whose commits this branch holds."""
        if branch == self._context.branch:
            return True
        if branch in self._trunks:
            return False
        return branch in self._forerunners or branch_tip(self._repo, branch) in self._base.since

    def _names_own_commit(self, row: Row) -> bool:
        commits = (pointer.target for pointer in pointers_of(row) if pointer.kind == "commit")
        return any(self._repo.commit(commit) in self._base.since for commit in commits)

    def _ended_long_before(self, run: Run) -> bool:
        """Whether the base has moved since the run, and the branch began long after it."""
        left_at = self._commits[self._base.commit].committed
        authored = (self._commits[sha].authored for sha in self._base.since)
        return bool(run.end and run.end < min(left_at, min(authored, default=left_at) - _LONG_BEFORE))

    @cached_property
    def _commits(self) -> dict[str, Commit]:
        return describe(self._repo, [self._base.commit, *self._base.since])

    @property
    def _adds_tracked_rows(self) -> bool:
        tracked = (trail for trail in self._context.trailset.trails if trail.name in self._repo.tracked)
        return any(row.id not in self._base.ids and not is_from_verify(row) for trail in tracked for row in trail.rows)

    @cached_property
    def _trunks(self) -> set[str]:
        """The names of the default branch and of the base."""
        default = self._context.default_branch
        base = (self._context.base_ref or "").removeprefix("origin/")
        return {base, default.name} if default else {base}

    @cached_property
    def _journalled(self) -> dict[str, str]:
        names = {trail.name for trail in self._untracked}
        return row_branches(trail for trail in journalled_trails(self._context.root) if trail.name in names)

    @cached_property
    def _checkouts(self) -> Checkouts:
        return Checkouts(self._repo, self._context.branch)

    @cached_property
    def _forerunners(self) -> set[str]:
        return self._checkouts.forerunners()
