"""Which commits a run made, and which of them its rows account for."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.checks.context import CheckContext
from decisionlog.evidence.resolver import NEAR, pointers_of
from decisionlog.evidence.rewrites import commits_in_prose
from decisionlog.git.log import Commit, describe, non_merge_commits
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, is_watched
from decisionlog.trail.times import is_exact
from decisionlog.trailset.packages import package_of
from decisionlog.trailset.runs import split_runs

LONGEST_PAUSE = timedelta(hours=12)  # rows further apart than this were not written in one sitting
_ANY_TIME = datetime.min.replace(tzinfo=UTC)  # stands for a row whose time says too little

TimedRows = list[tuple[datetime, Row]]


def by_time(rows: Sequence[Row]) -> TimedRows:
    """The rows that have a time, earliest first."""
    return sorted(((time, row) for row in rows if (time := row.time)), key=lambda pair: pair[0])


class RunCommits:
    """Sets trails beside the repository's commits. The context must have a repository."""

    def __init__(self, context: CheckContext) -> None:
        assert context.repo and context.resolver.commits
        self._rewrites = context.resolver.commits.rewrites
        self._context = context
        self._repo = context.repo
        self._audit = context.root.name(context.root.audit) + "/"

    def of(self, trail: Trail) -> list[Commit]:
        """The branch's commits under a base. Otherwise, those that the trail's authors made while it was written."""
        if self._context.base:
            return self.history
        row_times = _row_times(trail)
        during = [commit for commit in self._authored_during(row_times) if _is_within_a_run(commit.authored, row_times)]
        if during:
            during = self._on_own_line(trail, during)
        if not during:
            return []
        authors = self._authors(trail, row_times[0][0])
        if authors:
            return [commit for commit in during if commit.email in authors]
        # With nothing to say who ran it, the commits are the run's only if one person made them all.
        if len({commit.email for commit in during}) == 1:
            return during
        return []

    def _on_own_line(self, trail: Trail, during: list[Commit]) -> list[Commit]:
        """Without those that only their dates place in the run."""
        positions = self._positions
        # Times are only to the second, but what the last row ran on was the last commit before it.
        last = positions.get(self.ran_on(trail.rows[-1]) or "", len(positions))
        during = [commit for commit in during if positions[commit.sha] <= last]
        named = [positions[sha] for sha in self._named[trail.name] if sha in positions]
        first = self.history[min(named, default=0)]
        if first.sha not in self._rewrites.successors_of(trail.rows):
            return during
        # The run was rebased or squashed onto work that its author did elsewhere in the same hours.
        if self._rewrites.is_squash(first, frozenset([trail.name])):
            return [commit for commit in during if positions[commit.sha] >= positions[first.sha]]
        under = (commit for commit in during if positions[commit.sha] < positions[first.sha])
        gained = {commit for commit in under if first.authored <= commit.authored == commit.committed}
        return [commit for commit in during if commit not in gained]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {commit.sha: index for index, commit in enumerate(self.history)}

    def named_by_any_trail(self) -> set[str]:
        return set[str]().union(*self._named.values())

    def paths_are_cited(self, commit: Commit, changed: list[str], rows: TimedRows) -> bool:
        """Whether a row cites a file that the commit touched, and is near it or is the first row after it."""
        trails = self._context.trailset.by_name
        work = [path for path in changed if not (path.startswith(self._audit) or package_of(path) or path in trails)]
        if changed and not work:
            return True
        latest = commit.authored + NEAR
        next_row = bisect_left(rows, commit.authored, key=lambda pair: pair[0])
        if next_row < len(rows):
            latest = max(latest, rows[next_row][0])
        folders = {str(folder) for path in work for folder in PurePosixPath(path).parents}
        paths = {*work, *folders}
        if any(self._is_cited_between(path, commit.authored - NEAR, latest) for path in paths):
            return True
        # A squash is dated when it was made, which may be long after the work.
        was_ever_cited = any(self._is_cited_between(path, _ANY_TIME, latest) for path in paths)
        return was_ever_cited and self._rewrites.is_squash(commit, self._trail_names)

    def _is_cited_between(self, path: str, earliest: datetime, latest: datetime) -> bool:
        times = self._citation_times.get(path, [])
        if times[:1] == [_ANY_TIME]:
            return True
        index = bisect_left(times, earliest)
        return index < len(times) and times[index] <= latest

    def _authors(self, trail: Trail, start: datetime) -> set[str]:
        named = [self._named_commits[sha] for sha in self._named[trail.name] if sha in self._named_commits]
        # A run often cites the commit that it started from, and that may be anyone's.
        authors = {commit.email for commit in named if commit.authored > start}
        return authors or self._user

    def _authored_during(self, row_times: list[tuple[datetime, int]]) -> list[Commit]:
        """The commits from the first of these times to the last, in the history's order."""
        if not row_times:
            return []
        first = bisect_left(self._by_time, (row_times[0][0], 0))
        last = bisect_left(self._by_time, (row_times[-1][0], len(self.history)))
        return [self.history[index] for index in sorted(index for _, index in self._by_time[first:last])]

    @cached_property
    def _by_time(self) -> list[tuple[datetime, int]]:
        return sorted((commit.authored, index) for index, commit in enumerate(self.history))

    @cached_property
    def _named_commits(self) -> dict[str, Commit]:
        return describe(self._repo, self.named_by_any_trail())

    @cached_property
    def _user(self) -> set[str]:
        return {self._repo.config_value("user.email")} - {""}

    @cached_property
    def history(self) -> list[Commit]:
        """The commits that are in scope, oldest first, without merges."""
        base = self._context.base
        history = non_merge_commits(self._repo, after=base.commit if base else None)
        # The oldest commit of a shallow clone seems to add every file.
        return [commit for commit in history if commit.parents or not self._repo.shallow]

    @cached_property
    def _trail_names(self) -> frozenset[str]:
        return frozenset(trail.name for trail in self._context.trails)

    @cached_property
    def _named(self) -> dict[str, set[str]]:
        """For each trail, the commits that its rows cite or were appended by."""
        return {
            trail.name: {sha for row in trail.rows for sha in self.named_by(row)}
            for trail in self._context.trailset.work
        }

    def ran_on(self, row: Row) -> str | None:
        """The commit that was checked out when a watched row's command ran."""
        if not is_watched(row):
            return None
        id = row.evidence.rpartition("commit ")[2]
        return self._rewrites.now(row, id)

    def named_by(self, row: Row) -> set[str]:
        """The commits that a row cites, and the one that appended it."""
        # The commit that a command ran on is not explained by it.
        pointers = [] if is_watched(row) else pointers_of(row)
        pointers = pointers + commits_in_prose(row)
        shas = {self._context.history.added.get(row.id)}
        for pointer in pointers:
            shas.update(self._context.resolver.commits_covered(row, pointer))
        return {sha for sha in shas if sha}

    @cached_property
    def _citation_times(self) -> dict[str, list[datetime]]:
        """When each file and folder was cited, by any trail."""
        context = self._context
        times: dict[str, list[datetime]] = {}
        for trail in context.trailset.work:
            rows = context.rows(trail)
            context.resolver.prefetch(rows)
            for row in rows:
                time = row.time if row.time and is_exact(row.ts) else _ANY_TIME
                for evidence in context.resolver.evidence(row):
                    for path in evidence.matches or (evidence.path,):
                        # A commit here changes a submodule as a whole.
                        for cited in (path, *context.resolver.paths.submodules.holding(path)):
                            times.setdefault(cited, []).append(time)
        return {path: sorted(moments) for path, moments in times.items() if path}


def _row_times(trail: Trail) -> list[tuple[datetime, int]]:
    """Each exact time in the trail, with the number of its run, earliest first."""
    runs = enumerate(split_runs(trail.rows))
    return sorted((time, number) for number, run in runs for time, row in by_time(run.rows) if is_exact(row.ts))


def _is_within_a_run(moment: datetime, row_times: list[tuple[datetime, int]]) -> bool:
    index = bisect_left(row_times, (moment, -1))
    if not 0 < index < len(row_times):
        return False
    before, run_before = row_times[index - 1]
    after, run_after = row_times[index]
    return run_before == run_after and after - before <= LONGEST_PAUSE
