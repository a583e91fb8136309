"""The first page: how the run ended, and where to look."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from decisionlog.render.symbols import HOW_TO_START, LEVEL_STYLES, OUTCOME_STYLES
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, UnloggedCommits, row_of
from decisionlog.tui.widgets.row_detail import reason_beside
from decisionlog.tui.widgets.row_list import gap_title
from decisionlog.tui.widgets.status_bars import attention
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, Part, clock, fit, rule, styled, wrap

if TYPE_CHECKING:
    from decisionlog.checks.finding import Finding

_MOST = 25


def briefing(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    if snapshot.check_result is None and trail_view.name:
        yield from wrap(width, (f"Reading {trail_view.name}…", MUTED))
        return
    for problem in snapshot.problems:
        yield from (*wrap(width, problem, lead=("‼ ", "bold red")), BLANK)
    if not trail_view.name:
        yield from (line for text in HOW_TO_START.split("\n") for line in wrap(width, text))
        yield from (BLANK, *wrap(width, ("Its rows will appear here as they are written.", MUTED)))
        return
    yield from _ending(snapshot, trail_view, width)
    findings = [finding for finding in (*trail_view.findings, *snapshot.unattached_findings()) if not finding.cleared]
    sections = {
        "Needs attention": _attention(snapshot, trail_view, [f for f in findings if f.needs_attention], width),
        "Waiting for you": _waiting(snapshot, width),
        "Your review": _review(snapshot, trail_view, width),
        "Other trails": _others(snapshot, trail_view, width),
        "Notes": _listed(trail_view, [f for f in findings if f.level == "note" and f.rule != "not-checked"], width),
        "Not checked": _not_checked([f for f in findings if f.level == "note" and f.rule == "not-checked"], width),
    }
    for title, section in sections.items():
        if lines := list(section):
            yield from (BLANK, rule(width, (title, "bold")), *lines)


def _ending(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    runs = trail_view.shape.runs
    if not runs:
        there = trail_view.name in snapshot.trailset.by_name
        yield from wrap(width, (f"{trail_view.name} {'has no rows' if there else 'is no longer there'}.", "bold"))
        return
    run, last = runs[-1], runs[-1].last
    mark, colour = OUTCOME_STYLES[last.outcome]
    subject = "The run" if len(runs) == 1 else f"The last of {len(runs):,} runs"
    yield from wrap(width, (f"{subject} {run.ending}", f"bold {colour}"), lead=(f"{mark} ", f"bold {colour}"))
    result = f" → {last.result[:300]}" if last.result else ""
    yield from wrap(width, last.decision[:300], (result, colour), lead="  ", target=last)
    if run.start and run.end:
        end = format(run.end, "%H:%M" if run.end.date() == run.start.date() else "%b %d %H:%M")
        yield from wrap(width, (f"{run.start:%b %d %H:%M} to {end} UTC", MUTED), lead="  ")


def _attention(snapshot: Snapshot, trail_view: TrailView, findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    yield from _listed(trail_view, findings, width)
    if not (findings or trail_view.trail.rows):
        return
    if snapshot.checked is None:
        yield from wrap(width, ("Checking the rows against git and the disk…", MUTED))
    elif trail_view.name not in snapshot.checked and not findings:
        yield from wrap(width, f"This trail has not been checked. `declog review {trail_view.name}` checks it.")
    elif not findings:
        cleared = sum(bool(finding.cleared) for finding in trail_view.findings)
        words = f"Nothing more: {plural(cleared, 'finding')} cleared." if cleared else "No rule found anything."
        yield from wrap(width, words, lead=("✓ ", "green"))


def _listed(trail_view: TrailView, findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    for finding in findings[:_MOST]:
        mark, colour = LEVEL_STYLES[finding.level]
        home = trail_view.home.get(finding)
        title = styled((f"{mark} {finding.rule} ", f"bold {colour}"), *_name(home))
        yield Line(fit(title, width), home)
        reason = reason_beside(finding, home) if home else finding.message
        yield from wrap(width, (reason, MUTED), lead="  ", target=home)
    if len(findings) > _MOST:
        yield from wrap(width, (f"and {len(findings) - _MOST:,} more", MUTED))


def _name(entry: ListItem | None) -> list[Part]:
    row = row_of(entry) if entry else None
    if isinstance(entry, UnloggedCommits):
        return [gap_title(entry)]
    return [(f"{clock(row)} ".lstrip(), MUTED), row.decision[:200]] if row else []


def _waiting(snapshot: Snapshot, width: int) -> Iterator[Line]:
    if pending := snapshot.check_result.context.pending if snapshot.check_result else []:
        yield from wrap(width, f"{plural(len(pending), 'proposal')} to approve or reject. l opens the ledger.")


def _review(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    marks = snapshot.marks_in(trail_view.name)
    if not marks:
        if trail_view.trail.rows:
            yield from wrap(width, "No marks yet, so every row is new.")
        return
    last = max((time for mark in marks if (time := mark.row.time)), default=None)
    if last:
        new: list[Row] = []
        for row in reversed(trail_view.trail.rows):
            if (row.time and row.time < last) or snapshot.marks.on(row):
                break
            new.append(row)
        words = f"{plural(len(new), 'new row') if new else 'No new rows'} since the last mark, {last:%b %d %H:%M}."
        yield from wrap(width, (words, "bold" if new else ""), target=new[-1] if new else None)
        for row in new[::-1][:5]:
            yield Line(fit(styled(("+ ", "blue"), *_name(row)), width), row)
    for mark in [mark for mark in marks if mark.kind == "flag"][:_MOST]:
        flagged = next((row for row in snapshot.trailset.find(mark.target) if row.trail == trail_view.name), None)
        note = (f" {mark.note}", "red")
        yield from wrap(width, mark.row.decision[:200], note, lead=("⚑ ", "bold red"), target=flagged)


def _others(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    names = [name for name in trail_names(snapshot) if name != trail_view.name]
    for name in names[:_MOST]:
        lead, *parts = trail_summary(snapshot, name)
        yield from wrap(width, *parts, lead=lead, target=Briefing(name))
    if len(names) > _MOST:
        yield from wrap(width, (f"and {len(names) - _MOST:,} more; t lists them all", MUTED))


def trail_names(snapshot: Snapshot) -> list[str]:
    return list(dict.fromkeys([*snapshot.names, *(trail.name for trail in snapshot.trailset.others)]))


def trail_summary(snapshot: Snapshot, name: str) -> list[Part]:
    trail_view = snapshot.trail_view(name)
    runs = trail_view.shape.runs
    mark, colour = OUTCOME_STYLES[runs[-1].last.outcome if runs else "unknown"]
    summary = f"{plural(len(trail_view.trail.rows), 'row')} · {runs[-1].ending}" if runs else "no rows"
    return [(f"{mark} ", colour), (slug(name), "bold"), (f" {summary} · ", MUTED), attention(snapshot, trail_view)]


def _not_checked(findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    for finding in findings:
        yield from wrap(width, finding.message, lead=("○ ", MUTED))
    words = "Links are never fetched, nor commands run. Evidence that exists may still not prove its row."
    yield from wrap(width, (words, MUTED), lead=("○ ", MUTED))
