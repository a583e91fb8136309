"""The first page: how the run ended, and where to look."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from decisionlog.checks.worth_reading import WorthReading, worth_reading
from decisionlog.render.symbols import (
    HOW_TO_START,
    LEVEL_STYLES,
    OUTCOME_STYLES,
    VERDICT_STYLES,
    ending,
    outcome_sign,
    verdict_title,
)
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.trailset.goal import stated_goal
from decisionlog.tui.model.other_trails import OtherTrail
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, UnloggedCommits, row_of
from decisionlog.tui.widgets.row_detail import false_alarm_lines, model_flag_lines, reason_beside
from decisionlog.tui.widgets.row_list import commits_title
from decisionlog.tui.widgets.status_bars import attention
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, Part, clock, divider, fit, styled, wrap

if TYPE_CHECKING:
    from decisionlog.checks.finding import Finding

_MOST = 25  # findings, flags or trails in a section


def briefing(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    if snapshot.check_result is None and trail_view.name:
        yield from wrap(width, (f"Reading {trail_view.name}…", MUTED))
        return
    for problem in snapshot.problems:
        yield from wrap(width, problem, lead=("‼ ", "bold red"))
        yield BLANK
    if not trail_view.name and snapshot.elsewhere:
        yield from (divider(width, ("In other trees", "bold")), *_elsewhere(snapshot, width))
        return
    if not trail_view.name:
        yield from _model_flags(trail_view, width)
        for text in HOW_TO_START.split("\n"):
            yield from wrap(width, text)
        yield BLANK
        yield from wrap(width, ("Its rows will appear here as they are written.", MUTED))
        return
    yield from _verdict(snapshot, trail_view, width)
    yield from _ending(snapshot, trail_view, width)
    findings = [finding for finding in (*trail_view.findings, *snapshot.unattached_findings()) if not finding.cleared]
    to_read = worth_reading(findings, snapshot.facts)
    all_notes = [finding for finding in to_read.rest if finding.level == "note"]
    notes = [finding for finding in all_notes if finding.subject != "limit"]
    limits = [finding for finding in all_notes if finding.subject == "limit"]
    sections = {
        "Needs attention": _attention(snapshot, trail_view, to_read, width),
        "Second opinion": _model_flags(trail_view, width),
        "Worth reading": _worth_reading(snapshot, trail_view, to_read, width),
        "In other trees": _elsewhere(snapshot, width),
        "Waiting for you": _waiting(snapshot, width),
        "Your review": _review(snapshot, trail_view, width),
        "Other trails": _other_trails(snapshot, trail_view, width),
        "Notes": _finding_list(snapshot, trail_view, notes, width),
        "Transcripts read": _transcripts_read(snapshot, width),
        "Not checked": _not_checked(limits, width),
    }
    for title, section in sections.items():
        if lines := list(section):
            yield from (BLANK, divider(width, (title, "bold")), *lines)


def _verdict(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    if verdict := snapshot.verdicts.get(trail_view.name):
        symbol, colour = VERDICT_STYLES[verdict.state]
        yield from wrap(width, (verdict_title(verdict), f"bold {colour}"), lead=(f"{symbol} ", f"bold {colour}"))
        for sentence in verdict.context:
            yield from wrap(width, sentence, lead="  ")
        yield BLANK


def _ending(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    runs = trail_view.stats.runs
    if not runs:
        problem = "has no rows" if trail_view.name in snapshot.trailset.by_name else "is no longer there"
        yield from wrap(width, (f"{trail_view.name} {problem}.", "bold"))
        return
    run = runs[-1]
    if goal := stated_goal(run.rows):
        yield from wrap(width, ("Goal: ", "bold"), goal.wording[:300], lead="  ", target=goal.row)
    symbol, colour = outcome_sign(run.last, snapshot.check_result)
    subject = "The run" if len(runs) == 1 else f"The last of {len(runs):,} runs"
    yield from wrap(
        width, (f"{subject} {ending(run, snapshot.check_result)}", colour), lead=(f"{symbol} ", f"bold {colour}")
    )
    last_row: list[Part] = [run.last.decision[:300]]
    if run.last.result:
        last_row.append((f" → {run.last.result[:300]}", colour))
    yield from wrap(width, *last_row, lead="  ", target=run.last)
    if run.start and run.end:
        end_format = "%H:%M" if run.end.date() == run.start.date() else "%b %d %H:%M"
        yield from wrap(width, (f"{run.start:%b %d %H:%M} to {run.end:{end_format}} UTC", MUTED), lead="  ")


def _attention(snapshot: Snapshot, trail_view: TrailView, to_read: WorthReading, width: int) -> Iterator[Line]:
    findings = [finding for finding in to_read.rest if finding.needs_attention]
    yield from _finding_list(snapshot, trail_view, findings, width)
    if not (findings or trail_view.trail.rows):
        return
    if snapshot.checked is None:
        yield from wrap(width, ("Checking the rows against git and the disk…", MUTED))
    elif trail_view.name not in snapshot.checked and not findings:
        yield from wrap(width, f"This trail has not been checked. `declog review {trail_view.name}` checks it.")
    elif not (findings or to_read.findings or trail_view.model_flags):
        words = "No rule found anything."
        if cleared := sum(bool(finding.cleared) for finding in trail_view.findings):
            words = f"Nothing more: {plural(cleared, 'finding')} cleared."
        yield from wrap(width, words)


def _finding_list(
    snapshot: Snapshot, trail_view: TrailView, findings: Sequence["Finding"], width: int
) -> Iterator[Line]:
    for finding in findings[:_MOST]:
        symbol, colour = LEVEL_STYLES[finding.level]
        item = trail_view.main_item.get(finding)
        title = styled((f"{symbol} {finding.rule} ", f"bold {colour}"), *_name(item))
        yield Line(fit(title, width), item)
        reason = reason_beside(finding, item) if item else finding.message
        yield from wrap(width, (reason, MUTED), lead="  ", target=item)
        yield from false_alarm_lines(snapshot, finding, width)
    if len(findings) > _MOST:
        yield from wrap(width, (f"and {len(findings) - _MOST:,} more", MUTED))


def _model_flags(trail_view: TrailView, width: int) -> Iterator[Line]:
    for point in trail_view.model_flags[:_MOST]:
        yield from model_flag_lines(point, width, point.row)
    if len(trail_view.model_flags) > _MOST:
        yield from wrap(width, (f"and {len(trail_view.model_flags) - _MOST:,} more", MUTED))


def _name(item: ListItem | None) -> list[Part]:
    if isinstance(item, UnloggedCommits):
        return [commits_title(item)]
    if item and (row := row_of(item)):
        return [(f"{clock(row)} ".lstrip(), MUTED), row.decision[:200]]
    return []


def _worth_reading(snapshot: Snapshot, trail_view: TrailView, to_read: WorthReading, width: int) -> Iterator[Line]:
    yield from _finding_list(snapshot, trail_view, to_read.findings, width)
    for sentence in to_read.commands[:_MOST]:
        yield from wrap(width, sentence, lead=("• ", "cyan"))


def _transcripts_read(snapshot: Snapshot, width: int) -> Iterator[Line]:
    for path in snapshot.facts.found_transcripts[:_MOST] if snapshot.facts else ():
        yield from wrap(width, (path, MUTED))


def _waiting(snapshot: Snapshot, width: int) -> Iterator[Line]:
    if snapshot.check_result and (pending := snapshot.check_result.context.pending):
        yield from wrap(width, f"{plural(len(pending), 'proposal')} to approve or reject. l opens the ledger.")


def _review(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    marks = snapshot.marks_in(trail_view.name)
    if not marks:
        if trail_view.trail.rows:
            yield from wrap(width, "No marks yet, so every row is new.")
        return
    if last_marked := max((time for mark in marks if (time := mark.row.time)), default=None):
        yield from _new_rows(snapshot, trail_view, last_marked, width)
    flags = [mark for mark in marks if mark.kind == "flag"]
    for mark in flags[:_MOST]:
        flagged = next((row for row in snapshot.trailset.find(mark.target) if row.trail == trail_view.name), None)
        note = (f" {mark.note}", "red")
        yield from wrap(width, mark.row.decision[:200], note, lead=("⚑ ", "bold red"), target=flagged)


def _new_rows(snapshot: Snapshot, trail_view: TrailView, last_marked: datetime, width: int) -> Iterator[Line]:
    """The unmarked rows at the end of the trail that were written after the last mark."""
    new: list[Row] = []
    for row in reversed(trail_view.trail.rows):
        if (row.time and row.time < last_marked) or snapshot.marks.on(row):
            break
        new.append(row)
    new.reverse()
    since = f"since the last mark, {last_marked:%b %d %H:%M}."
    if not new:
        yield from wrap(width, f"No new rows {since}")
        return
    yield from wrap(width, (f"{plural(len(new), 'new row')} {since}", "bold"), target=new[0])
    for row in new[:5]:
        yield Line(fit(styled(("+ ", "blue"), *_name(row)), width), row)


def _other_trails(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    names = [name for name in trail_names(snapshot) if name != trail_view.name]
    for name in names[:_MOST]:
        lead, *parts = trail_summary(snapshot, name)
        yield from wrap(width, *parts, lead=lead, target=Briefing(name))
    if len(names) > _MOST:
        yield from wrap(width, (f"and {len(names) - _MOST:,} more; t lists them all", MUTED))


def _elsewhere(snapshot: Snapshot, width: int) -> Iterator[Line]:
    for trail in snapshot.elsewhere[:_MOST]:
        lead, *parts = other_trail_summary(trail)
        yield from wrap(width, *parts, lead=lead, target=trail)
    if snapshot.elsewhere:
        yield from wrap(width, ("t lists them all, and opens one.", MUTED))


def other_trail_summary(trail: OtherTrail) -> list[Part]:
    symbol, colour = VERDICT_STYLES[trail.state]
    place = trail.tree.folder or trail.tree.root.path.name
    summary = f" {trail.state} · in {place} · {trail.summary}"
    return [(f"{symbol} ", colour), (slug(trail.name), "bold"), (summary, MUTED)]


def trail_names(snapshot: Snapshot) -> list[str]:
    return list(dict.fromkeys([*snapshot.names, *(trail.name for trail in snapshot.trailset.others)]))


def trail_summary(snapshot: Snapshot, name: str) -> list[Part]:
    trail_view = snapshot.trail_view(name)
    if runs := trail_view.stats.runs:
        symbol, colour = outcome_sign(runs[-1].last, snapshot.check_result)
        summary = f"{plural(len(trail_view.trail.rows), 'row')} · {ending(runs[-1], snapshot.check_result)}"
    else:
        symbol, colour = OUTCOME_STYLES["unknown"]
        summary = "no rows"
    if verdict := snapshot.verdicts.get(name):
        symbol, colour = VERDICT_STYLES[verdict.state]
        summary = f"{verdict.state} · {summary}"
    return [(f"{symbol} ", colour), (slug(name), "bold"), (f" {summary} · ", MUTED), attention(snapshot, trail_view)]


def _not_checked(findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    for finding in findings:
        yield from wrap(width, finding.message, lead=("○ ", MUTED))
    words = "Links are never fetched, nor commands run. Evidence that exists may still not prove its row."
    yield from wrap(width, (words, MUTED), lead=("○ ", MUTED))
