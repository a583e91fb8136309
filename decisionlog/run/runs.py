"""The run, which everything else is about: its rows, its branch, its commits and its diff."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from decisionlog.git.log import Commit, non_merge_commits
from decisionlog.run.branches import BranchStatus, Place, RunBranches
from decisionlog.run.commits import Extent, RunCommits
from decisionlog.run.diff import Diff
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.scope import Scope
from decisionlog.trail.disk import modified_at
from decisionlog.trail.journalled import JournalledTrail
from decisionlog.trail.logged_runs import LONGEST_PAUSE, LoggedRun
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, field
from decisionlog.trail.trailset import TrailSet

_MANY_RUNS = 50  # each of which may have too few files to ask for at once


@dataclass(frozen=True, eq=False)
class Run(LoggedRun):
    """A trail's rows from one `start` row to the next, with what git says of them."""

    name: str  # its trail, with its number if the trail has several
    own_rows: Sequence[Row]  # those that the check covers
    branch: str  # empty if that is not known
    branch_status: BranchStatus
    is_here: bool  # False if it is judged on another branch
    is_on_head: bool  # its branch is the one that is being checked, or has become part of it

    @property
    def is_elsewhere(self) -> bool:
        """Whether it awaits a verdict on another branch."""
        return not self.is_here and self.branch_status == "open"


class Runs:
    """Every run of a trail set. Nothing else gives a run its branch, its commits or its diff."""

    def __init__(
        self, trailset: TrailSet, scope: Scope, resolver: EvidenceResolver, journal: Sequence[JournalledTrail]
    ) -> None:
        self._scope = scope
        self._resolver = resolver
        self._repo = resolver.repo
        self._is_named = trailset.named
        self._extents: dict[Run, Extent] = {}
        logged = [run for trail in trailset.work for run in trailset.runs_of(trail)]
        if self._repo and self._repo.head:
            places = RunBranches(scope, resolver, journal).places(logged)
        else:
            places = [Place("", is_on_head=True)] * len(logged)
        self.all = list(map(self._run, logged, places, _names(logged)))
        asked = {trail.name for trail in trailset.trails}
        covered = [run for run in self.all if run.trail in asked and run.own_rows]
        self.checked = [run for run in covered if run.is_here]
        self.elsewhere = [run for run in covered if not run.is_here]
        self._trailset = trailset
        self.left_out = self._ids_left_out()

    def _run(self, logged: LoggedRun, place: Place, name: str) -> Run:
        scope = self._scope
        own_rows = logged.rows if scope.covers_every_row else list(filter(scope.covers, logged.rows))
        # What a base does not hold, and has left the branch or never joined it, is no part of a pull request.
        is_here = place.is_here and (place.is_on_head or not scope.is_branch_only or self._is_named)
        return Run(logged.rows, logged.start, logged.end, name, own_rows, *place[:2], is_here, place.is_on_head)

    def _ids_left_out(self) -> set[str]:
        """The ids of the rows that are judged on other branches, and of the marks on them."""
        ids = {row.id for run in self.all if not run.is_here for row in run.own_rows}
        trails = {run.trail for run in self.elsewhere} - {run.trail for run in self.checked}
        marks = (row for file in self._trailset.marks for row in file.rows if ids)
        return ids | {row.id for row in marks if field(row, "for") in ids or row.evidence in trails}

    def covers(self, row: Row) -> bool:
        """Whether a row of any file, be it a trail, the ledger or marks, is this check's to judge."""
        return row.id not in self.left_out and self._scope.covers(row)

    def rows_of(self, trail: Trail) -> list[Row]:
        if self._scope.covers_every_row and not self.left_out:
            return trail.rows
        return list(filter(self.covers, trail.rows))

    @cached_property
    def trails(self) -> list[Trail]:
        """The trails of the checked runs, and any that has no row yet."""
        names = {run.trail for run in self.checked}
        work = [trail for trail in self._trailset.trails if self._trailset.kind(trail.name) == "trail"]
        return [trail for trail in work if trail.name in names or (self._scope.covers_every_row and not trail.rows)]

    def of_row(self, trail: str, id: str) -> Run | None:
        return self._by_row.get((trail, id))

    @cached_property
    def _by_row(self) -> dict[tuple[str, str], Run]:
        return {(row.trail, row.id): run for run in self.all for row in run.rows}

    def is_checked_out(self, run: Run) -> bool:
        """Whether the code that is being checked is the code that the run left."""
        repo = self._repo
        if not (repo and repo.head) or (run.branch_status == "merged" and run.is_on_head and run.branch == repo.branch):
            return True
        diff = self.diff_of(run)
        return diff is not None and (diff.end or repo.head) == repo.head

    @cached_property
    def commits(self) -> RunCommits:
        return RunCommits(self._scope, self._resolver)

    def commits_of(self, run: Run) -> list[Commit]:
        """The commits that the run made, oldest first."""
        return self._extent(run).commits

    def _extent(self, run: Run) -> Extent:
        if run.branch_status == "abandoned":
            return Extent([], None)
        if run not in self._extents:
            self._extents[run] = self.commits.extent(run, run.branch, has_ended=not run.is_on_head)
        return self._extents[run]

    @cached_property
    def diffs(self) -> list[Diff]:
        """What the checked runs changed. Those that reach the final code share one diff, which comes last."""
        return self._diffs(self.checked)

    def diffs_of(self, trail: str) -> list[Diff]:
        """The same whichever other trails are being checked. The name "" stands for a branch that has no trail."""
        if not trail:
            return self.diffs[-1:]
        own = self._diffs_by_trail.get(trail, [])
        if not own or own[-1].fork or all(row.trail == trail for row in own[-1].rows):
            return own
        alone = self._diffs([run for run in self.checked if run.trail == trail])
        return [diff for diff in alone if diff.rows]

    def diffs_for(self, runs: Sequence[Run]) -> list[Diff]:
        """These runs' diffs, and what has changed that no run answers for."""
        own = set(map(self.diff_of, runs))
        return [diff for diff in self.diffs if diff in own or not diff.rows]

    def diff_of(self, run: Run) -> Diff | None:
        """None for a run that changed nothing here."""
        return self.diff_by_row.get(run.own_rows[-1])

    @cached_property
    def diff_by_row(self) -> dict[Row, Diff]:
        return {row: diff for diff in self.diffs for row in diff.rows}

    @cached_property
    def _diffs_by_trail(self) -> dict[str, list[Diff]]:
        by_trail: dict[str, list[Diff]] = {}
        for diff in self.diffs:
            for trail in {row.trail for row in diff.rows}:
                by_trail.setdefault(trail, []).append(diff)
        return by_trail

    def _diffs(self, runs: Sequence[Run]) -> list[Diff]:
        repo = self._repo
        base = self._scope.base
        if not (repo and repo.head) or (self._scope.has_base and not base.fork):
            return []
        if not (self._scope.has_base or base.own_commits):
            return self._of_default_branch(runs)
        rows = [row for run in runs if run.is_on_head for row in run.own_rows]
        if self._scope.has_base:
            return [Diff(self._resolver, rows, self.commits.history, fork=base.fork)]
        added = self._scope.history.added
        new_rows = [row for row in rows if row.id not in added or added[row.id] in base.own_commits]
        return [Diff(self._resolver, new_rows, non_merge_commits(repo, after=base.fork), fork=base.fork)]

    def _of_default_branch(self, runs: Sequence[Run]) -> list[Diff]:
        """No branch sets the runs apart here, so each has the diff of its own commits."""
        assert self._repo
        ended = []
        current_rows: list[Row] = []
        current_commits: list[Commit] = []
        for run in runs:
            extent = self._extent(run)
            if self._reaches_final_code(run, extent):
                current_rows += run.own_rows
                current_commits += extent.commits
            elif extent.commits and extent.last:
                ended.append(Diff(self._resolver, run.own_rows, extent.commits, end=extent.last.sha))
        changes = self._repo.commit_changes.made_by([commit.sha for diff in ended for commit in diff.commits])
        if len(ended) > _MANY_RUNS:
            self._repo.prefetch_objects(sha for change in changes for sha in (change.old, change.new) if sha)
        return [*ended, Diff(self._resolver, current_rows, self.commits.in_order(current_commits))]

    def _reaches_final_code(self, run: Run, extent: Extent) -> bool:
        """Whether nobody has committed since the run, and what is uncommitted is from its hours."""
        if not run.is_on_head:
            return False
        newest = next(reversed(self.commits.history), None)
        was_followed = run.end and newest and newest.authored > run.end
        is_latest = extent.last == newest if extent.last else not was_followed
        edited = self._first_uncommitted_edit
        return is_latest and not (run.end and edited and edited > run.end + LONGEST_PAUSE)

    @cached_property
    def _first_uncommitted_edit(self) -> datetime | None:
        paths = (self._resolver.root.path / path for path in Diff(self._resolver, (), ()).uncommitted)
        return min(filter(None, map(modified_at, paths)), default=None)


def _names(runs: Sequence[LoggedRun]) -> list[str]:
    by_trail: dict[str, int] = {}
    numbers = []
    for run in runs:
        by_trail[run.trail] = by_trail.get(run.trail, 0) + 1
        numbers.append(by_trail[run.trail])
    pairs = zip(runs, numbers, strict=True)
    return [f"{run.trail}, run {number}" if by_trail[run.trail] > 1 else run.trail for run, number in pairs]
