"""Commits of a run that no row accounts for."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, fingerprint
from decisionlog.checks.minor_commits import minor_commits
from decisionlog.checks.rule import rule
from decisionlog.checks.run_commits import RunCommits, TimedRows, by_time
from decisionlog.git.log import Commit, changed_paths
from decisionlog.text import listing, plural, quote
from decisionlog.trail.base_tests import is_from_verify
from decisionlog.trail.row import Row
from decisionlog.trail.times import span
from decisionlog.trailset.runs import split_runs

_MOST_NAMED = 12

# Commits, under the last row that was written before them.
Stretches = dict[Row, list[Commit]]


@rule(
    "unlogged-commits",
    "warning",
    "Commits of the run that no row accounts for",
    subject="commits",
    title="No row explains some commits",
    advice="If you made them, log a row that cites them and says why.",
)
def unlogged_commits(context: CheckContext) -> Iterator[Finding]:
    repo = context.repo
    if not (repo and repo.head and context.trails):
        return
    if context.base_ref and not (context.base and context.base.exact):
        return
    # Verifying a branch that keeps no trail does not make it a run that failed to log.
    if all(is_from_verify(row) for trail in context.trails for row in context.rows(trail)):
        return
    run_commits = context.shared(RunCommits)
    accounted_for = run_commits.named_by_any_trail()
    # Under a base, the branch's trails answer for its commits together.
    trails = context.trails[:1] if context.base else context.trails
    of_trail = {trail: run_commits.of(trail) for trail in trails}
    paths = changed_paths(repo, list({commit.sha for each in of_trail.values() for commit in each} - accounted_for))
    for trail in trails:
        if context.base:
            rows = by_time([row for each in context.trails for row in context.rows(each)])
        else:
            rows = by_time(trail.rows)
        unnamed = [commit for commit in of_trail[trail] if commit.sha not in accounted_for]
        unlogged = [commit for commit in unnamed if not run_commits.paths_are_cited(commit, paths[commit.sha], rows)]
        # Two trails that overlap in time do not both answer for a commit.
        accounted_for |= {commit.sha for commit in unlogged}
        if not unlogged:
            continue
        logged = {commit.sha for commit in set(of_trail[trail]).difference(unlogged)}
        logged.update(sha for _, row in rows for sha in run_commits.named_by(row))
        minor = minor_commits(context, unlogged, list(logged))
        stretches = _by_row_before(unlogged, rows, context.rows(trail)[-1])
        longest_first = sorted(stretches, key=lambda row: -len(stretches[row]))
        longest = set(longest_first[: max(2, len(trail.rows) // 12)])
        for of_run in _by_run(context, stretches):
            yield from _run_findings(context, of_run, minor, longest)


def _by_run(context: CheckContext, stretches: Stretches) -> list[Stretches]:
    starts = context.shared(_run_starts)
    by_run: dict[Row, Stretches] = {}
    for row, commits in stretches.items():
        by_run.setdefault(starts[row], {})[row] = commits
    return list(by_run.values())


def _run_starts(context: CheckContext) -> dict[Row, Row]:
    """The first row of each row's run."""
    runs = (run for trail in context.trails for run in split_runs(trail.rows))
    return {row: run.rows[0] for run in runs for row in run.rows}


def _stored_fingerprints(context: CheckContext) -> set[str]:
    return set(context.marks.clearing())


def _run_findings(
    context: CheckContext, stretches: Stretches, minor: set[Commit], longest: set[Row]
) -> Iterator[Finding]:
    """One warning and one note at most, and apart from them each stretch that a reviewer has accepted."""
    stored = context.shared(_stored_fingerprints)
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
