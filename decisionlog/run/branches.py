"""Which branch each run belongs to, and what has become of that branch."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from decisionlog.git.branches import Branches
from decisionlog.git.log import Commit, describe
from decisionlog.git.reflog import Checkouts
from decisionlog.run.evidence.resolver import NEAR, EvidenceResolver, commit_ids_in
from decisionlog.run.scope import Scope
from decisionlog.trail.journalled import JournalledTrail, row_branches
from decisionlog.trail.logged_runs import LONGEST_PAUSE, LoggedRun
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.times import is_exact
from decisionlog.trail.watched import is_from_verify

BranchStatus = Literal["open", "merged", "abandoned"]

_SECOND = timedelta(seconds=1)


class Place(NamedTuple):
    """Where a run belongs."""

    branch: str  # empty if that is not known
    status: BranchStatus = "open"
    is_here: bool = True  # False if its branch is alive, and is not the one that is being checked
    is_on_head: bool = False  # its branch is the one that is being checked, or has become part of it


class RunBranches:
    """Goes by the journal, watched rows, the reflog and the commits that rows name. The repository has a commit."""

    def __init__(self, scope: Scope, resolver: EvidenceResolver, journal: Sequence[JournalledTrail]) -> None:
        assert resolver.repo and resolver.commits
        self._scope = scope
        self._base = scope.base
        self._repo = resolver.repo
        self._rewrites = resolver.commits.rewrites
        self._added = scope.history.added
        self._journal = journal
        self._branches = Branches(self._repo, scope.base.default_branch)

    def places(self, runs: Sequence[LoggedRun]) -> list[Place]:
        if not self._base.trunks:
            return [Place(self._repo.branch, is_on_head=True) for _ in runs]
        # Their messages tell which runs were squashed.
        self._repo.prefetch_objects(filter(None, (self._added.get(run.rows[-1].id) for run in runs)))
        places = [self._of_side_branch(run) for run in runs]
        own_runs = [run for run, place in zip(runs, places, strict=True) if place and place.is_on_head]
        has_own_run = any(not is_from_verify(row) and self._scope.covers(row) for run in own_runs for row in run.rows)
        return [place or self._of_trunk(run, has_own_run) for run, place in zip(runs, places, strict=True)]

    def _of_side_branch(self, run: LoggedRun) -> Place | None:
        """None for a run that was logged on the default branch, or that shows no sign of its branch."""
        logged_on = self._logged_on(run.rows)
        names = [name for name in logged_on if name not in self._base.trunks]
        alive = [name for name in names if self._is_alive(name, run)]
        if self._holds_own_commit(self._added.get(row.id) for row in run.rows) or self._is_on_head(names, alive):
            return self._here(run, names)
        if unmerged := next((name for name in alive if not self._was_merged(run, name)), None):
            return Place(unmerged, is_here=False)
        commits = self._commits_of(run, [name for name in names if name not in alive])
        if self._holds_own_commit(commits):
            return self._here(run, names)
        # The branch was renamed, or the work began on the default branch and got one only when it was committed.
        holder = self._holder_of(run, commits) if logged_on else None
        if holder and not self._was_merged(run, holder):
            return Place(holder, is_here=False)
        if not names:
            return Place(holder or "", "merged") if holder or self._came_by_merge(run, logged_on) else None
        if self._goes_on_on_trunk(run):
            return None
        if alive:
            return Place(alive[0], "merged")
        return self._of_deleted_branch(run, names[0], commits)

    def _here(self, run: LoggedRun, names: Sequence[str]) -> Place:
        assert self._repo.head
        if names and self._repo.branch in self._base.trunks and self._branches.is_in_default(self._repo.head):
            return Place(names[0], "merged", is_on_head=True)
        branch = self._repo.branch or next(iter(names), "")
        is_merged = branch not in self._base.trunks and self._was_merged(run, branch) and not self._has_uncommitted_work
        is_on_head = not (is_merged and self._base.own_commits and self._is_handed_in(run))
        return Place(branch, "merged" if is_merged else "open", is_on_head=is_on_head)

    def _of_deleted_branch(self, run: LoggedRun, name: str, commits: Sequence[str]) -> Place | None:
        if self._is_handed_in(run):
            return Place(name, "merged")
        unmerged = [sha for sha in commits if not self._branches.is_in_default(sha)]
        if unmerged:
            return Place(name, "merged" if self._branches.has_landed(unmerged[-1]) else "abandoned")
        if self._checkouts.has_committed_on(name) or self._cites_own_work(run):
            return Place(name, "merged")
        return None  # it made no commit, so its work is wherever the files are

    def _of_trunk(self, run: LoggedRun, has_own_run: bool) -> Place:
        current = self._repo.branch
        default = self._base.default_branch
        trunk = default.name if default else ""
        if self._base.is_checked:
            return Place(current or trunk, is_on_head=True)
        is_known = bool(self._logged_on(run.rows)) or self._is_handed_in(run)
        if not is_known:
            return Place(current, is_on_head=self._scope.has_base or not self._ended_long_before(run))
        # Work often begins on the default branch, and gets a branch only when it is committed.
        is_finished_there = self._is_handed_in(run) or self._cites_own_work(run)
        if not (has_own_run or is_finished_there or self._ended_long_before(run)):
            return Place(current, is_on_head=True)
        return Place(trunk, is_here=False)

    def _logged_on(self, rows: Sequence[Row]) -> list[str]:
        """The branches of these rows, the newest row's first."""
        names: list[str] = []
        for row in reversed(rows):
            if branch := self._journalled.get(row.id) or (is_watched(row) and field(row, "branch")):
                names.append(branch)
            # A committed row may come from another clone, of which the reflog says nothing.
            elif row.id not in self._added and row.time and is_exact(row.ts):
                names += self._checkouts.at(row.time)
        return list(dict.fromkeys(names))

    def _is_alive(self, name: str, run: LoggedRun) -> bool:
        """False too where the name has since been given to a new branch, as a nightly job does."""
        if name not in self._branches.tips:
            return False
        created = self._checkouts.created(name)
        return not (created and run.end and is_exact(run.rows[-1].ts) and created > run.end + _SECOND)

    def _is_on_head(self, names: Sequence[str], alive: Sequence[str]) -> bool:
        """Whether one is this branch, under this name or an earlier one, or one whose commits this branch holds."""
        if self._repo.branch in alive:
            return True
        tips = [self._branches.tips[name] for name in alive]
        if self._holds_own_commit(tips) or (not self._repo.branch and self._repo.head in tips):
            return True
        earlier_names = set(names) - {self._repo.branch}
        return bool(earlier_names) and not earlier_names.isdisjoint(self._checkouts.forerunners)

    def _holds_own_commit(self, shas: Iterable[str | None]) -> bool:
        return bool(self._base.own_commits) and not self._base.own_commits.isdisjoint(shas)

    def _commits_of(self, run: LoggedRun, deleted: Sequence[str]) -> list[str]:
        """The commits that the rows cite or ran on, and then those at which its deleted branches were left."""
        cited = [self._repo.commit(id) for _, id in commit_ids_in(run.rows)]
        left_at = [self._checkouts.left_at(name) for name in reversed(deleted)]
        return [sha for sha in (*cited, *left_at) if sha]

    def _holder_of(self, run: LoggedRun, commits: Sequence[str]) -> str | None:
        """The unmerged branch that has the run's newest commit. One that a row only refers to is older than the run."""
        if not (run.start and run.end):
            return None
        unmerged = [sha for sha in reversed(commits) if self._branches.holding(sha)]
        described = describe(self._repo, unmerged)
        own = (sha for sha in unmerged if run.start - NEAR <= described[sha].authored <= run.end + NEAR)
        return next(map(self._branches.holding, own), None)

    def _was_merged(self, run: LoggedRun, name: str) -> bool:
        tip = self._branches.tips.get(name)
        if tip is None:
            return False
        if self._is_handed_in(run) and self._repo.at(tip, run.trail):
            return True
        if self._branches.is_in_default(tip):
            return self._checkouts.has_committed_on(name)
        return self._branches.has_landed(tip)

    def _is_handed_in(self, run: LoggedRun) -> bool:
        """Whether the default branch has the run's last row."""
        added = self._added.get(run.rows[-1].id)
        return added is not None and self._branches.is_in_default(added)

    def _came_by_merge(self, run: LoggedRun, logged_on: Sequence[str]) -> bool:
        """In a clone, only the way that a run's rows reached the default branch tells that it had its own."""
        if logged_on or not self._is_handed_in(run):
            return False
        added = self._added[run.rows[-1].id]
        return not self._branches.is_on_main_line(added) or self._rewrites.says_squashed(added)

    def _goes_on_on_trunk(self, run: LoggedRun) -> bool:
        """Verifying a merged run, or closing one of its rows, is no new work."""
        work = [row for row in run.rows if not (is_from_verify(row) or "resolves" in row.fields)]
        logged_on = self._logged_on(work[-1:])
        return bool(logged_on) and self._base.trunks.issuperset(logged_on)

    def _cites_own_work(self, run: LoggedRun) -> bool:
        """Whether the run cites a commit of the default branch that was made in its own time."""
        rows = [row for row in run.rows if not is_watched(row) and row.phase.lower() not in ("start", "baseline")]
        cited = [self._rewrites.now(row, id) for row, id in commit_ids_in(rows)]
        commits = describe(self._repo, [sha for sha in cited if sha and self._branches.is_in_default(sha)])
        return any(run.start and commit.authored >= run.start - NEAR for commit in commits.values())

    def _ended_long_before(self, run: LoggedRun) -> bool:
        """Whether the base has moved since the run, and the branch began long after it."""
        fork = self._scope.start or self._base.fork
        if not (run.end and fork):
            return False
        left_at = self._own_commits[fork].committed
        began = min((self._own_commits[sha].authored for sha in self._base.own_commits), default=left_at)
        return run.end < min(left_at, began - LONGEST_PAUSE)

    @cached_property
    def _own_commits(self) -> dict[str, Commit]:
        return describe(self._repo, filter(None, [self._scope.start, self._base.fork, *self._base.own_commits]))

    @cached_property
    def _has_uncommitted_work(self) -> bool:
        return any(".audit/" not in path for path in self._repo.dirty)

    @cached_property
    def _journalled(self) -> dict[str, str]:
        return row_branches(self._journal)

    @cached_property
    def _checkouts(self) -> Checkouts:
        return Checkouts(self._repo)
