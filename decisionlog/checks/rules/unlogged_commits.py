"""Commits of a run that no row accounts for."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about
from decisionlog.evidence.pointers import find_pointers
from decisionlog.evidence.resolver import NEAR, pointers_of
from decisionlog.git.log import Commit, changed_paths, commits, describe
from decisionlog.git.repo import Repo
from decisionlog.text import listing, plural, quote
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact, span
from decisionlog.trailset.runs import split_runs

_LONGEST_PAUSE = timedelta(hours=12)  # rows further apart than this were not written by one sitting
_ANY_TIME = datetime.min.replace(tzinfo=UTC)  # stands for a row whose time says too little

Dated = list[tuple[datetime, Row]]


def unlogged(context: CheckContext) -> Iterator[Finding]:
    repo = context.repo
    if not (repo and repo.head and context.trails) or (context.base_ref and not (context.base and context.base.exact)):
        return
    named = {trail.name: _named_commits(context, repo, trail) for trail in context.trailset.work}
    logged = set[str]().union(*named.values())
    history = commits(
        repo, "--no-merges", "--max-count=50000", "HEAD", *([f"^{context.base.commit}"] if context.base else [])
    )
    history = [commit for commit in history if commit.parents or not repo.shallow]
    cited = _CitedPaths(context)
    branch = _dated([row for trail in context.trails for row in context.rows(trail)])
    for trail in context.trails[:1] if context.base else context.trails:
        rows = branch if context.base else _dated(trail.rows)
        own = history if context.base else _in_run(repo, trail, history, named[trail.name])
        paths = changed_paths(repo, [commit.sha for commit in own if commit.sha not in logged])
        loose = {c.sha for c in own if c.sha in paths and not cited.account_for(c, paths[c.sha], rows)}
        logged |= loose  # two trails that overlap in time do not both answer for it
        stretches = _stretches(own, loose, rows, context.rows(trail))
        # A run that logs sparsely is one habit: only its longest silences are worth an alarm.
        longest = sorted(stretches, key=lambda stretch: -len(stretch[1]))[: max(2, len(trail.rows) // 12)]
        loud = {stretch[0].sha for _, stretch in longest}
        for anchor, stretch in stretches:
            yield _finding(anchor, stretch, "" if stretch[0].sha in loud else "note")


def _named_commits(context: CheckContext, repo: Repo, trail: Trail) -> set[str]:
    """The commits that a trail's rows cite, or were appended by."""
    found = {context.history.added.get(row.id) for row in trail.rows}
    for row in trail.rows:
        prose = f"{row.decision}; {row.why}; {row.result}"
        for pointer in pointers_of(row) + (find_pointers(prose) if re.search("[0-9a-f]{7}", prose) else []):
            last = repo.commit(pointer.target) if pointer.kind == "commit" else None
            found.add(last)
            if last and ".." in pointer.text and (first := repo.commit(pointer.text.partition(".")[0])):
                found.update([first, *repo.ask("rev-list", "--max-count=5000", f"{first}..{last}").split()])
    return {sha for sha in found if sha}


def _dated(rows: Sequence[Row]) -> Dated:
    return sorted(((time, row) for row in rows if (time := row.time)), key=lambda pair: pair[0])


def _in_run(repo: Repo, trail: Trail, history: list[Commit], named: set[str]) -> list[Commit]:
    """Commits made while the trail was being written, by whoever made the commits that it names."""
    runs = [[time for time, row in _dated(run.rows) if is_exact(row.ts)] for run in split_runs(trail.rows)]
    times = sorted((time, number) for number, run in enumerate(runs) for time in run)

    def during(moment: datetime) -> bool:
        at = bisect_left(times, (moment, -1))
        if not 0 < at < len(times):
            return False
        (before, run), (after, same_run) = times[at - 1], times[at]
        return run == same_run and after - before <= _LONGEST_PAUSE

    found = [commit for commit in history if during(commit.authored)]
    if not found:
        return []
    # A run often cites the commit that it started from, and that may be anyone's.
    made = [commit for commit in describe(repo, named).values() if commit.authored > times[0][0]]
    authors = {commit.email for commit in made} or {repo.config_value("user.email")} - {""}
    everyone = {commit.email for commit in found}
    return [commit for commit in found if commit.email in (authors or (everyone if len(everyone) == 1 else ()))]


class _CitedPaths:
    """When each file and folder was cited, by any trail."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._audit = context.root.name(context.root.audit) + "/"

    @cached_property
    def _times(self) -> dict[str, list[datetime]]:
        times: dict[str, list[datetime]] = {}
        for trail in self._context.trailset.work:
            rows = self._context.rows(trail)
            self._context.resolver.prefetch(rows)
            for row in rows:
                time = row.time if row.time and is_exact(row.ts) else _ANY_TIME
                for found in self._context.resolver.evidence(row):
                    for path in found.matches or (found.path,):
                        times.setdefault(path, []).append(time)
        return {path: sorted(moments) for path, moments in times.items() if path}

    def account_for(self, commit: Commit, changed: list[str], rows: Dated) -> bool:
        """A row cites something that the commit touched, and is near it or is the first row after it."""
        work = [
            path for path in changed if not path.startswith(self._audit) and path not in self._context.trailset.by_name
        ]
        if changed and not work:
            return True
        after = bisect_left(rows, commit.authored, key=lambda pair: pair[0])
        latest = max(commit.authored + NEAR, rows[after][0] if after < len(rows) else commit.authored)
        for place in {*work, *(str(folder) for path in work for folder in PurePosixPath(path).parents)}:
            times = self._times.get(place, [])
            at = bisect_left(times, commit.authored - NEAR)
            if times[:1] == [_ANY_TIME] or (at < len(times) and times[at] <= latest):
                return True
        return False


def _stretches(own: list[Commit], loose: set[str], dated: Dated, rows: Sequence[Row]) -> list[tuple[Row, list[Commit]]]:
    """Loose commits, grouped under the last row written before them."""
    stretches: dict[Row, list[Commit]] = {}
    for commit in own:
        if commit.sha in loose:
            at = bisect_right(dated, commit.authored, key=lambda pair: pair[0])
            stretches.setdefault(dated[max(at - 1, 0)][1] if dated else rows[-1], []).append(commit)
    return list(stretches.items())


def _finding(anchor: Row, stretch: list[Commit], level: str) -> Finding:
    length = max(commit.authored for commit in stretch) - min(commit.authored for commit in stretch)
    over = f" over {span(length)}" if length >= timedelta(minutes=1) else ""
    names = listing([f"{commit.sha[:7]} {quote(commit.subject, 50)}" for commit in stretch])
    reason = f"{plural(len(stretch), 'commit')}{over} with no row: {names}."
    cite = stretch[0].sha[:7] if len(stretch) == 1 else f"{stretch[0].sha[:7]}..{stretch[-1].sha[:7]}"
    remedy = f"Log a row that says why, with `commit {cite}` as its evidence."
    # A rebase changes ids but keeps author dates and subjects, so a mark outlives it.
    key = " ".join(f"{commit.authored.timestamp()} {commit.subject}" for commit in stretch)
    return replace(about("unlogged-commits", [anchor], reason, remedy, level=level, key=key), commits=tuple(stretch))
