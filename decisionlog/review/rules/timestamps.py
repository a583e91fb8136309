"""Timestamps that cannot be true, or cannot be read."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from decisionlog.git.log import Commit, describe
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.evidence.resolver import commit_ids_in
from decisionlog.run.project import Project
from decisionlog.text import quote
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact, span

_REMEDY = "The time may have been typed afterwards, so do not rely on it."
# Concurrent writers stamp a row a moment before they append it.
_WRITING_TIME = timedelta(seconds=10)

_Cited = dict[Row, list[str]]  # the full ids of the commits that each row cites


@rule(
    "time",
    "warning",
    "A row dated after the commit that holds it, or citing a later commit, by over 5 minutes",
    title="A row's time is doubtful",
    advice="Let log.sh or `declog log` stamp rows, and supersede any whose time matters.",
)
def wrong_time(project: Project) -> Iterator[Finding]:
    standing = [row for trail in project.trails for row in project.standing_rows(trail)]
    cited = _cited_commits(project, standing)
    commits = _commits_of_rows(project, standing, cited)
    for trail in project.trails:
        rows = project.standing_rows(trail)
        yield from _against_commits(project, rows, cited, commits)
        yield from _backwards(rows)
        yield from _unreadable(rows)


def _commits_of_rows(project: Project, rows: list[Row], cited: _Cited) -> dict[str, Commit]:
    """The commits that hold the rows, and those that the rows cite."""
    if project.repo is None:
        return {}
    added = project.scope.history.added
    holders = {added[row.id] for row in rows if row.id in added}
    return describe(project.repo, holders.union(*cited.values()))


def _against_commits(project: Project, rows: list[Row], cited: _Cited, commits: dict[str, Commit]) -> Iterator[Finding]:
    added = project.scope.history.added
    late: dict[Row, str] = {}
    early: dict[Row, str] = {}
    for row in rows:
        if not row.time:
            continue
        holder = commits.get(added.get(row.id, ""))
        if problem := _too_late(row, row.time, holder, project.now):
            late[row] = problem
        if row in cited and (problem := _too_early(row, row.time, [commits[sha] for sha in cited[row]])):
            early[row] = problem
    for key, problems in (("late", late), ("early", early)):
        if wrong := list(problems):
            yield wrong_time.on_rows(wrong, f"The row {problems[wrong[0]]}{_and_more(wrong)}.", _REMEDY, key=key)


def _cited_commits(project: Project, rows: list[Row]) -> _Cited:
    if project.repo is None:
        return {}
    cited: _Cited = {}
    for row, id in commit_ids_in(rows):
        if sha := project.repo.commit(id):
            cited.setdefault(row, []).append(sha)
    return cited


def _too_late(row: Row, time: datetime, holder: Commit | None, now: datetime) -> str:
    """`holder` is the commit that added the row."""
    limit = max(holder.committed, holder.authored) if holder else now
    if time <= limit or time - limit <= _allowance(row):
        return ""
    if holder:
        return f"is dated {span(time - limit)} after commit {holder.sha[:7]}, which holds it"
    return f"is dated {span(time - limit)} in the future"


def _too_early(row: Row, time: datetime, cited: list[Commit]) -> str:
    newest = max(cited, key=lambda commit: commit.authored, default=None)
    if newest is None or newest.authored - time <= _allowance(row):
        return ""
    return f"cites commit {newest.sha[:7]}, authored {span(newest.authored - time)} after it"


def _allowance(row: Row) -> timedelta:
    """How far an honest timestamp may be off. Clocks drift, and a local time or a bare date says less."""
    if is_exact(row.ts):
        return timedelta(minutes=5)
    if ":" in row.ts:
        return timedelta(hours=14)
    return timedelta(hours=38)


def _backwards(rows: list[Row]) -> Iterator[Finding]:
    timed = ((row, time) for row in rows if (time := row.time) and ":" in row.ts)
    backwards = [row for (_, before), (row, time) in pairwise(timed) if before - time > _WRITING_TIME]
    if backwards:
        reason = f"The row is dated before the one above it{_and_more(backwards)}."
        yield wrong_time.on_rows(backwards, reason, _REMEDY, level="note", key="backwards")


def _unreadable(rows: list[Row]) -> Iterator[Finding]:
    unreadable = [row for row in rows if row.ts and not row.time]
    if unreadable:
        text = unreadable[0].ts
        cause = "could be day-first or month-first" if "/" in text else "cannot be read as a time"
        reason = f"{quote(text)} {cause}{_and_more(unreadable)}."
        yield wrong_time.on_rows(unreadable, reason, _REMEDY, level="note", key="unreadable")


def _and_more(rows: list[Row]) -> str:
    if len(rows) == 1:
        return ""
    return f" (and {len(rows) - 1:,} more like it)"
