"""Commits of a run that no row accounts for."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.git.log import Change, Commit, lines_changed
from decisionlog.git.repo import Repo
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.evidence.resolver import NEAR
from decisionlog.run.project import Project
from decisionlog.run.runs import Run, Runs
from decisionlog.text import listing, plural, quote
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.packages import package_of
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact, span
from decisionlog.trail.watched import is_from_verify

_SMALL_FIX_LINES = 10  # added and removed together
_LARGEST_FILE = 2**19
_SAYS_FORMATTING = r"(?i)\b(?:(?:re)?format\w*|\w*fmt|style|lint\w*|prettier|black|isort|whitespace|sort\w* imports)\b"
# Formatters add and remove brackets, commas and semicolons, change quotation marks, and sort imports.
_TOKEN = re.compile(rb"""\w+|[^\w\s,;(){}'"]""")

_MOST_NAMED = 12
_ANY_TIME = datetime.min.replace(tzinfo=UTC)  # stands for a row whose time says too little

TimedRows = list[tuple[datetime, Row]]
# Commits, under the last row that was written before them.
Stretches = dict[Row, list[Commit]]


def minor_commits(repo: Repo, unlogged: Sequence[Commit], logged: Sequence[str]) -> set[Commit]:
    """Those of a run's `unlogged` commits that are minor, given the ids of its `logged` ones.

    What a commit changed decides it. Its subject alone never does.
    """
    if repo.partial:
        return set()  # reading old files would fetch them
    changes = repo.commit_changes
    changes.learn([*logged, *(commit.sha for commit in unlogged)])
    logged_paths = {change.path for change in changes.made_by(logged)}
    minor = set()
    beside_logged = []
    for commit in unlogged:
        made = changes.made_by([commit.sha])
        if not made or not all(change.old and change.new for change in made):
            continue
        if all(_only_formats(repo, commit, change) for change in made):
            minor.add(commit)
        elif all(change.path in logged_paths for change in made):
            beside_logged.append(commit)
    sizes = lines_changed(repo, [commit.sha for commit in beside_logged])
    return minor | {commit for commit in beside_logged if 0 < sizes[commit.sha] <= _SMALL_FIX_LINES}


def _only_formats(repo: Repo, commit: Commit, change: Change) -> bool:
    old = repo.at(commit.parents[0], change.path)
    new = repo.at(commit.sha, change.path)
    if not (old and new) or max(old.size, new.size) > _LARGEST_FILE:
        return False
    before = repo.read(old, _LARGEST_FILE)
    after = repo.read(new, _LARGEST_FILE)
    if re.search(_SAYS_FORMATTING, commit.subject):
        return Counter(_TOKEN.findall(before)) == Counter(_TOKEN.findall(after))
    return b"".join(before.split()) == b"".join(after.split())


@rule(
    "unlogged-commits",
    "warning",
    "Commits of the run that no row accounts for",
    subject="commits",
    title="No row explains some commits",
    advice="If you made them, log a row that cites them and says why.",
    answered_by="writer",
)
def unlogged_commits(project: Project) -> Iterator[Finding]:
    repo = project.repo
    runs = project.runs
    # Verifying a branch that keeps no trail does not make it a run that failed to log.
    if not (repo and runs.diffs) or all(is_from_verify(row) for run in runs.checked for row in run.own_rows):
        return
    answering = _answering(project)
    answered_for = {commit.sha for _, commits in answering for commit in commits}
    if not answered_for:
        return
    accounted_for = runs.commits.named_by(row for trail in project.trailset.work for row in trail.rows)
    paths = repo.commit_changes.paths_of(list(answered_for - accounted_for))
    citations = _Citations(project)
    stored = set(project.marks.clearing())
    for own_rows, commits in answering:
        rows = _by_time(own_rows)
        unnamed = [commit for commit in commits if commit.sha not in accounted_for]
        unlogged = [commit for commit in unnamed if not citations.explain(commit, paths[commit.sha], rows)]
        # Two trails that overlap in time do not both answer for a commit.
        accounted_for |= {commit.sha for commit in unlogged}
        if not unlogged:
            continue
        logged = {commit.sha for commit in set(commits).difference(unlogged)}
        logged |= runs.commits.named_by(row for _, row in rows)
        minor = minor_commits(repo, unlogged, list(logged))
        trail = project.trailset.by_name[own_rows[0].trail]
        stretches = _by_row_before(unlogged, rows, project.rows(trail)[-1])
        longest_first = sorted(stretches, key=lambda row: -len(stretches[row]))
        longest = set(longest_first[: max(2, len(trail.rows) // 12)])
        for of_run in _by_run(runs, stretches):
            yield from _run_findings(stored, of_run, minor, longest)


def _answering(project: Project) -> list[tuple[list[Row], list[Commit]]]:
    """Rows, with the commits that they answer for. Under a base, all the branch's rows answer for all its commits."""
    runs = project.runs
    if project.scope.is_branch_only:
        return [([row for run in runs.checked for row in run.own_rows], list(runs.diffs[-1].commits))]
    rows: dict[str, list[Row]] = {}
    commits: dict[str, list[Commit]] = {}
    judged_trails = {trail.name for trail in project.trails}
    judged = [run for run in runs.checked if run.trail in judged_trails]
    judged_commits = {commit for run in judged for commit in _between_rows(runs, run)}
    times = sorted(commit.authored for commit in judged_commits)
    for run in runs.checked:
        rows.setdefault(run.trail, []).extend(run.own_rows)
        own = commits.setdefault(run.trail, [])
        # A run that is set aside still takes its share of the commits that it has in common with the others.
        if run.start and run.end and bisect_right(times, run.start) < bisect_right(times, run.end):
            own += judged_commits.intersection(_between_rows(runs, run))
    return [(rows[trail], runs.commits.in_order(commits[trail])) for trail in rows if commits[trail]]


def _between_rows(runs: Runs, run: Run) -> list[Commit]:
    """A run commits its work after its last row, so only what it committed between rows lacks one."""
    if not (run.start and run.end):
        return []
    return [commit for commit in runs.commits_of(run) if run.start < commit.authored <= run.end]


class _Citations:
    """When each file and folder was cited, by any trail."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def explain(self, commit: Commit, changed: list[str], rows: TimedRows) -> bool:
        """Whether a row cites a file that the commit touched, and is near it or is the first row after it."""
        project = self._project
        audit = project.root.name(project.root.audit) + "/"
        trails = project.trailset.by_name
        work = [path for path in changed if not (path.startswith(audit) or package_of(path) or path in trails)]
        if changed and not work:
            return True
        latest = commit.authored + NEAR
        next_row = bisect_left(rows, commit.authored, key=lambda pair: pair[0])
        if next_row < len(rows):
            latest = max(latest, rows[next_row][0])
        paths = {*work, *(str(folder) for path in work for folder in PurePosixPath(path).parents)}
        if any(self._is_cited_between(path, commit.authored - NEAR, latest) for path in paths):
            return True
        # A squash is dated when it was made, which may be long after the work.
        was_ever_cited = any(self._is_cited_between(path, _ANY_TIME, latest) for path in paths)
        assert project.resolver.commits
        return was_ever_cited and project.resolver.commits.rewrites.is_squash(commit, self._trail_names)

    def _is_cited_between(self, path: str, earliest: datetime, latest: datetime) -> bool:
        times = self._times.get(path, [])
        if times[:1] == [_ANY_TIME]:
            return True
        index = bisect_left(times, earliest)
        return index < len(times) and times[index] <= latest

    @cached_property
    def _trail_names(self) -> frozenset[str]:
        return frozenset(trail.name for trail in self._project.runs.trails)

    @cached_property
    def _times(self) -> dict[str, list[datetime]]:
        resolver = self._project.resolver
        rows = [row for trail in self._project.trailset.work for row in trail.rows]
        if self._project.scope.is_branch_only:
            rows = list(filter(self._project.in_scope, rows))
        resolver.prefetch(rows)
        times: dict[str, list[datetime]] = {}
        for row in rows:
            time = row.time if row.time and is_exact(row.ts) else _ANY_TIME
            for evidence in resolver.evidence(row):
                for path in evidence.matches or (evidence.path,):
                    # A commit here changes a submodule as a whole.
                    for cited in (path, *resolver.paths.submodules.holding(path)):
                        times.setdefault(cited, []).append(time)
        return {path: sorted(moments) for path, moments in times.items() if path}


def _by_time(rows: Sequence[Row]) -> TimedRows:
    """The rows that have a time, earliest first."""
    return sorted(((time, row) for row in rows if (time := row.time)), key=lambda pair: pair[0])


def _by_run(runs: Runs, stretches: Stretches) -> list[Stretches]:
    by_run: dict[Run | None, Stretches] = {}
    for row, commits in stretches.items():
        by_run.setdefault(runs.of_row(row.trail, row.id), {})[row] = commits
    return list(by_run.values())


def _run_findings(stored: set[str], stretches: Stretches, minor: set[Commit], longest: set[Row]) -> Iterator[Finding]:
    """One warning and one note at most, and apart from them each stretch that a reviewer has accepted."""
    work: Stretches = {}
    touch_ups: Stretches = {}
    accepted = set()
    for row, commits in stretches.items():
        if _fingerprint({row: commits}) in stored:
            accepted.add(row)
            yield _finding({row: commits}, minor)
            continue
        for commit in commits:
            group = touch_ups if commit in minor else work
            group.setdefault(row, []).append(commit)
    for group in (work, touch_ups):
        for row, commits in list(group.items()):
            if _fingerprint({row: commits}) in stored:
                yield _finding({row: group.pop(row)}, minor)
    if work:
        finding = _finding(work, minor)
        # Logging sparsely is one habit. A reviewer who accepted its longest silences has seen it.
        if accepted & longest and not work.keys() & longest:
            finding = replace(finding, level="note")
        yield finding
    if touch_ups:
        yield _finding(touch_ups, minor)


def _by_row_before(commits: list[Commit], rows: TimedRows, undated_row: Row) -> Stretches:
    """Commits, grouped under the last row written before each. With no dated row, all go under `undated_row`."""
    if not rows:
        return {undated_row: commits}
    stretches: Stretches = {}
    for commit in commits:
        index = bisect_right(rows, commit.authored, key=lambda pair: pair[0])
        _, row = rows[max(index - 1, 0)]
        stretches.setdefault(row, []).append(commit)
    return stretches


def _finding(stretches: Stretches, minor: set[Commit]) -> Finding:
    commits = [commit for each in stretches.values() for commit in each]
    what = plural(len(commits), "commit")
    length = max(commit.authored for commit in commits) - min(commit.authored for commit in commits)
    if length >= timedelta(minutes=1):
        what += f" over {span(length)}"
    names = listing([f"{commit.sha[:7]} {quote(commit.subject, 50)}" for commit in commits], _MOST_NAMED)
    pointer = commits[0].sha[:7]
    if len(commits) > 1:
        pointer += f"^..{commits[-1].sha[:7]}"
    remedy = f"Read what changed: `git show {pointer}`."
    finding = unlogged_commits.on_rows(list(stretches), f"{what} with no row: {names}.", remedy)
    if minor.issuperset(commits):
        reason = f"{finding.reason} Only formatting, or a small fix beside a logged change."
        finding = replace(finding, level="note", reason=reason)
    parts = tuple(_fingerprint({row: each}) for row, each in stretches.items())
    return replace(finding, fingerprint=_fingerprint(stretches), commits=tuple(commits), parts=parts)


def _fingerprint(stretches: Stretches) -> str:
    # A rebase changes ids but keeps author dates and subjects, so a mark outlives it.
    key = " ".join(f"{commit.authored.timestamp()} {commit.subject}" for each in stretches.values() for commit in each)
    return fingerprint(unlogged_commits.name, key, *(row.id for row in stretches))
