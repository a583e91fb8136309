"""Commits of a run that no row accounts for."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding
from decisionlog.checks.rule import rule
from decisionlog.checks.run_commits import RunCommits, TimedRows, by_time
from decisionlog.git.log import Commit, changed_paths
from decisionlog.text import listing, plural, quote
from decisionlog.trail.base_tests import is_from_verify
from decisionlog.trail.row import Row
from decisionlog.trail.times import span


@rule("unlogged-commits", "warning", "Commits of the run that no row accounts for", subject="commits")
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
        stretches = _by_row_before(unlogged, rows, context.rows(trail)[-1])
        # A run that logs sparsely has one habit, so only its longest silences are warnings.
        longest_first = sorted(stretches, key=lambda row: -len(stretches[row]))
        warned = set(longest_first[: max(2, len(trail.rows) // 12)])
        for row, commits in stretches.items():
            finding = _finding(row, commits)
            yield finding if row in warned else replace(finding, level="note")


def _by_row_before(commits: list[Commit], rows: TimedRows, undated_row: Row) -> dict[Row, list[Commit]]:
    """Commits, grouped under the last row written before each. With no dated row, all go under `undated_row`."""
    if not rows:
        return {undated_row: commits}
    stretches: dict[Row, list[Commit]] = {}
    for commit in commits:
        index = bisect_right(rows, commit.authored, key=lambda pair: pair[0])
        _, row = rows[max(index - 1, 0)]
        stretches.setdefault(row, []).append(commit)
    return stretches


def _finding(row: Row, commits: list[Commit]) -> Finding:
    what = plural(len(commits), "commit")
    length = max(commit.authored for commit in commits) - min(commit.authored for commit in commits)
    if length >= timedelta(minutes=1):
        what += f" over {span(length)}"
    names = listing([f"{commit.sha[:7]} {quote(commit.subject, 50)}" for commit in commits])
    pointer = commits[0].sha[:7]
    if len(commits) > 1:
        pointer += f"..{commits[-1].sha[:7]}"
    remedy = f"Log a row that says why, with `commit {pointer}` as its evidence."
    # A rebase changes ids but keeps author dates and subjects, so a mark outlives it.
    key = " ".join(f"{commit.authored.timestamp()} {commit.subject}" for commit in commits)
    finding = unlogged_commits.on_rows([row], f"{what} with no row: {names}.", remedy, key=key)
    return replace(finding, commits=tuple(commits))
