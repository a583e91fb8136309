"""Failures and unfinished work that a trail never comes back to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from decisionlog.checks.command_runs import CommandRun
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, group_if_many
from decisionlog.checks.later_rows import LaterRows
from decisionlog.checks.recorded_claims import RecordedClaims
from decisionlog.checks.recorded_failures import recorded_failures
from decisionlog.checks.rule import Rule, rule
from decisionlog.checks.watched_failures import WatchedFailures
from decisionlog.config import Level
from decisionlog.text import code, listing, quote
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, is_proposal, is_watched
from decisionlog.trailset.runs import split_runs


class _Unanswered(NamedTuple):
    """One trail's rows that report trouble, and that no later row answers."""

    neighbours: list[list[Row]]  # those that still stand, with adjacent rows kept together
    moved_past: list[Row]  # those that the trail plainly moved on from
    endings: set[Row]  # the rows that its runs end on


@rule("failed", "warning", "A failure that no later row answers", subject="last-row")
def failed(context: CheckContext) -> Iterator[Finding]:
    yield from _watched_failures(context)
    standing = context.shared(recorded_failures)
    recorded = {row.id for row, match in context.shared(RecordedClaims).of_rows.items() if match.run in standing}
    for trail in context.trails:
        unanswered = _unanswered(context, trail, ("fail",))
        groups = [group for rows in unanswered.neighbours for group in group_if_many(rows)]
        for finding in _findings(failed, groups, unanswered):
            yield replace(finding, stops=not recorded.isdisjoint(finding.rows))


@rule("unfinished", "warning", "An open or unverified row that the trail never comes back to", subject="last-row")
def unfinished(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        unanswered = _unanswered(context, trail, ("open", "unverified"))
        at_an_end = [rows for rows in unanswered.neighbours if unanswered.endings.intersection(rows)]
        scattered = [rows for rows in unanswered.neighbours if not unanswered.endings.intersection(rows)]
        # A habit of leaving rows open is one finding.
        if len(scattered) > max(1, len(trail.rows) // 10):
            scattered = [[row for rows in scattered for row in rows]]
        yield from _findings(unfinished, at_an_end + scattered, unanswered)


def _watched_failures(context: CheckContext) -> Iterator[Finding]:
    """One finding for each command that still fails, on its last run."""
    checked = {trail.name for trail in context.trails}
    by_command: dict[tuple[str, str, str], list[CommandRun]] = {}
    for run in context.shared(WatchedFailures).standing():
        if run.row.trail in checked:
            by_command.setdefault((run.row.trail, run.command, run.folder), []).append(run)
    for runs in by_command.values():
        last = runs[-1]
        reason = f"{quote(last.row.decision)} failed: {code(last.command)} gave {quote(last.row.result)}."
        if last.summary and last.summary.text not in last.row.result:
            reason += f" Its output shows {last.summary.text}."
        if last.summary and last.summary.failing:
            reason += f" It failed in {listing([code(name) for name in last.summary.failing])}."
        if later := context.trailset.later(last.row):
            reason += f" A later row says {quote(later[-1].result)}, but no pass was seen."
        remedy = "Fix the cause, and run the same check or a wider one with `declog exec`. Words do not clear this."
        yield replace(failed.on_rows([last.row], reason, remedy), stops=True)


def _unanswered(context: CheckContext, trail: Trail, outcomes: tuple[str, ...]) -> _Unanswered:
    later = LaterRows(context.trailset, trail.rows)
    found = _Unanswered([], [], {run.last for run in split_runs(trail.rows)})
    previous_index = None
    for index, row in enumerate(trail.rows):
        if row.state != "standing" or row.outcome not in outcomes or is_proposal(row):
            continue
        if is_watched(row) and (row.outcome == "fail" or "tests-from" in row.fields):
            continue
        if not context.in_scope(row) or later.answer(index):
            continue
        if row not in found.endings and later.move_past(index):
            found.moved_past.append(row)
            continue
        if previous_index != index - 1:
            found.neighbours.append([])
        found.neighbours[-1].append(row)
        previous_index = index
    return found


def _findings(own_rule: Rule, groups: Sequence[Sequence[Row]], unanswered: _Unanswered) -> Iterator[Finding]:
    for rows in groups:
        if rows[-1] in unanswered.endings:
            yield _finding(own_rule, rows, "The run ended there.")
        else:
            yield _finding(own_rule, rows, "No later row comes back to it.")
    if unanswered.moved_past:
        yield _finding(own_rule, unanswered.moved_past, "Later rows moved on.", "note")


def _finding(own_rule: Rule, rows: Sequence[Row], afterwards: str, level: Level | None = None) -> Finding:
    last = rows[-1]
    if last.outcome == "fail":
        one = many = "failed"
    else:
        one = f"was left {last.outcome}"
        many = "were left open or unverified"
    reason = f"{quote(last.decision)} {one}: {quote(last.result)}."
    if len(rows) > 1:
        reason = f"{len(rows):,} rows {many}. The last: {reason}"
    remedy = f'Record how it turned out with `declog resolve {last.id} "RESULT"`.'
    return own_rule.on_rows(rows, f"{reason} {afterwards}", remedy, level=level)
