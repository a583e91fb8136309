"""The first page: the first screen that every front end shares, and below it all else about the trail."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from decisionlog.render.symbols import (
    HOW_TO_START,
    LEVEL_STYLES,
    OUTCOME_STYLES,
    VERDICT_STYLES,
    ending,
    outcome_sign,
)
from decisionlog.review.worth_reading import WorthReading, worth_reading
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.tui.model.other_trails import OtherTrail
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, shown_level
from decisionlog.tui.model.walk import item_of
from decisionlog.tui.widgets.row_detail import false_alarm_lines, finding_title, model_flag_lines
from decisionlog.tui.widgets.second_review import review_lines, sign_off_lines
from decisionlog.tui.widgets.status_bars import attention
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, Part, divider, shortened, wrap

if TYPE_CHECKING:
    from decisionlog.render.first_screen import ScreenLine
    from decisionlog.review.finding import Finding
    from decisionlog.review.first_screen import FirstScreen

_MOST = 25  # findings, flags or trails in a section


def briefing(snapshot: Snapshot, trail_view: TrailView, width: int, height: int) -> Iterator[Line]:
    if not snapshot.is_read and trail_view.name:
        yield from wrap(width, (f"Reading {trail_view.name}…", MUTED))
        return
    for problem in snapshot.problems:
        yield from wrap(width, problem, lead=("‼ ", "bold red"))
        yield BLANK
    if not trail_view.name and snapshot.elsewhere:
        yield from (divider(width, ("Elsewhere", "bold")), *_elsewhere(snapshot, width))
        return
    facts = snapshot.review.facts if snapshot.review else None
    if not (trail_view.name or trail_view.to_answer or (facts and facts.has_changes)):
        for text in HOW_TO_START.split("\n"):
            yield from wrap(width, text)
        yield BLANK
        yield from wrap(width, ("Its rows will appear here as they are written.", MUTED))
        return
    if screen := snapshot.first_screens.get(trail_view.name):
        yield from _first_screen(snapshot, screen, width, height)
    else:
        yield from _why_no_verdict(snapshot, trail_view, width)
    every = (*trail_view.findings, *snapshot.shared_findings(trail_view.name))
    rest = worth_reading([finding for finding in every if not finding.cleared], facts)
    to_answer = [finding for finding in rest.rest if finding.awaits_answer]
    notes = [finding for finding in rest.rest if not finding.awaits_answer]
    state = snapshot.states.get(trail_view.name)
    below = {
        "Your review": review_lines(state, trail_view, width) if state else (),
        "In full": _finding_list(snapshot, trail_view, to_answer, width),
        "Second opinion": _model_flags(trail_view, width),
        "Worth reading": _worth_reading(snapshot, trail_view, rest, width),
        "The run": _ending(snapshot, trail_view, width),
        "Elsewhere": _elsewhere(snapshot, width),
        "The ledger": _proposals(snapshot, width),
        "Other trails": _other_trails(snapshot, trail_view, width),
        "Notes": _finding_list(snapshot, trail_view, [note for note in notes if note.subject != "limit"], width),
        "Transcripts read": _transcripts_read(snapshot, width),
        "Not checked": _not_checked([note for note in notes if note.subject == "limit"], width),
    }
    for title, section in below.items():
        if lines := list(section):
            yield from (BLANK, divider(width, (title, "bold")), *lines)


def _first_screen(snapshot: Snapshot, screen: "FirstScreen", width: int, height: int) -> list[Line]:
    from decisionlog.render.first_screen import sections
    from decisionlog.render.review_words import verdict_sentence

    name = screen.trail or ""
    symbol, colour = VERDICT_STYLES[screen.verdict.state]
    style = f"bold {colour}"
    paragraphs = [wrap(width, (verdict_sentence(screen.verdict), style), lead=(f"{symbol} ", style))]
    for section in sections(screen):
        if section.title:
            paragraphs.append([divider(width, (section.title, "bold"))])
        paragraphs += [_paragraph(line, item_of(snapshot, name, line.target), width) for line in section.lines]
        if not section.title:
            paragraphs.append(list(_status(snapshot, name, width)))
    return shortened(paragraphs, width, height)


def _paragraph(line: "ScreenLine", target: ListItem | None, width: int) -> list[Line]:
    label = f"{line.label} " if line.label else ""
    aside = f" · {line.aside}" if line.text and line.aside else line.aside
    parts: list[Part] = [(label, f"bold {line.colour}"), line.text, (aside, MUTED)]
    return wrap(width, *parts, lead=(f"{line.symbol or ' '} ", f"bold {line.colour}"), target=target)


def _why_no_verdict(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    if snapshot.checked is None or trail_view.name in snapshot.set_aside:
        yield from wrap(width, ("Checking the rows against git and the disk…", MUTED))
    elif trail_view.trail.rows and trail_view.name not in snapshot.checked:
        yield from wrap(width, f"This trail has not been checked. `declog review {trail_view.name}` checks it.")


def _status(snapshot: Snapshot, name: str, width: int) -> Iterator[Line]:
    """The sign-off, unless it is a rejection, which the verdict gives. Then what became of the branch."""
    state = snapshot.states.get(name)
    if state and not (snapshot.verdicts[name].rejections and state.rejection):
        yield from sign_off_lines(state, width)
    run = snapshot.last_runs.get(name)
    if run is None:
        return
    branch = run.branch or "its branch"
    if run.branch_status == "merged":
        yield from wrap(
            width, (f"Merged: the changes of {branch} are in the default branch.", "blue"), lead=("■ ", "blue")
        )
    elif run.branch_status == "abandoned":
        yield from wrap(width, (f"Abandoned: {branch} was deleted unmerged.", "blue"), lead=("■ ", "blue"))
    elif snapshot.tree.branch:
        yield from wrap(width, (f"Judged on the branch {branch}, which is not checked out.", MUTED), lead="  ")


def _ending(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    runs = trail_view.stats.runs
    if not trail_view.name:
        yield from wrap(width, "This branch has no trail, so only its diff was checked.")
        return
    if not runs:
        problem = "has no rows" if trail_view.name in snapshot.trailset.by_name else "is no longer there"
        yield from wrap(width, (f"{trail_view.name} {problem}.", "bold"))
        return
    run = runs[-1]
    symbol, colour = outcome_sign(run.last, snapshot.review)
    subject = "The run" if len(runs) == 1 else f"The last of {len(runs):,} runs"
    yield from wrap(width, (f"{subject} {ending(run, snapshot.review)}", colour), lead=(f"{symbol} ", f"bold {colour}"))
    last_row: list[Part] = [run.last.decision[:300]]
    if run.last.result:
        last_row.append((f" → {run.last.result[:300]}", colour))
    yield from wrap(width, *last_row, lead="  ", target=run.last)
    start = trail_view.stats.local(run.start)
    end = trail_view.stats.local(run.end)
    if start and end:
        end_format = "%H:%M" if end.date() == start.date() else "%b %d %H:%M"
        yield from wrap(width, (f"{start:%b %d %H:%M} to {end:{end_format} %Z}", MUTED), lead="  ")


def _finding_list(
    snapshot: Snapshot, trail_view: TrailView, findings: Sequence["Finding"], width: int
) -> Iterator[Line]:
    for finding in findings[:_MOST]:
        symbol, colour = LEVEL_STYLES[shown_level(finding)]
        item = trail_view.main_item.get(finding)
        yield from wrap(width, *finding_title(finding), lead=(f"{symbol} ", f"bold {colour}"), target=item)
        yield from wrap(width, finding.reason if item else finding.message, lead="  ", target=item)
        yield from false_alarm_lines(snapshot, finding, width)
    if len(findings) > _MOST:
        yield from wrap(width, (f"and {len(findings) - _MOST:,} more", MUTED))


def _model_flags(trail_view: TrailView, width: int) -> Iterator[Line]:
    for point in trail_view.model_flags[:_MOST]:
        yield from model_flag_lines(point, width, point.row)
    if len(trail_view.model_flags) > _MOST:
        yield from wrap(width, (f"and {len(trail_view.model_flags) - _MOST:,} more", MUTED))


def _worth_reading(snapshot: Snapshot, trail_view: TrailView, to_read: WorthReading, width: int) -> Iterator[Line]:
    yield from _finding_list(snapshot, trail_view, to_read.findings, width)
    for sentence in to_read.commands[:_MOST]:
        yield from wrap(width, sentence, lead=("• ", "cyan"))


def _transcripts_read(snapshot: Snapshot, width: int) -> Iterator[Line]:
    for path in snapshot.review.facts.found_transcripts[:_MOST] if snapshot.review else ():
        yield from wrap(width, (path, MUTED))


def _proposals(snapshot: Snapshot, width: int) -> Iterator[Line]:
    if snapshot.proposals:
        yield from wrap(
            width, f"{plural(len(snapshot.proposals), 'proposal')} to approve or reject. l opens the ledger."
        )


def _other_trails(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    others = [name for name in trail_names(snapshot) if name != trail_view.name]
    names = [name for name in others if name not in snapshot.finished]
    for name in names[:_MOST]:
        lead, *parts = trail_summary(snapshot, name)
        yield from wrap(width, *parts, lead=lead, target=Briefing(name))
    if len(names) > _MOST:
        yield from wrap(width, (f"and {len(names) - _MOST:,} more; t lists them all", MUTED))
    if finished := len(others) - len(names):
        yield from wrap(width, (f"{plural(finished, 'finished trail')}; t opens one.", MUTED))


def _elsewhere(snapshot: Snapshot, width: int) -> Iterator[Line]:
    for trail in snapshot.waiting_elsewhere[:_MOST]:
        lead, *parts = other_trail_summary(trail)
        yield from wrap(width, *parts, lead=lead, target=trail.place)
    if snapshot.elsewhere:
        yield from wrap(width, ("t lists them all, and opens one.", MUTED))


def other_trail_summary(trail: OtherTrail) -> list[Part]:
    symbol, colour = VERDICT_STYLES[trail.state]
    tree, name = trail.place
    where = f"on {tree.branch}" if tree.branch else f"in {tree.folder or tree.root.path.name}"
    summary = f" {trail.state} · {where} · {trail.status} · {trail.summary}"
    return [(f"{symbol} ", colour), (slug(name), "bold"), (summary, MUTED)]


def trail_names(snapshot: Snapshot) -> list[str]:
    """Finished trails come last. One that is listed elsewhere, with its verdict there, is left out."""
    listed = {trail.place.name for trail in snapshot.elsewhere if trail.place.tree.root == snapshot.tree.root}
    others = [trail.name for trail in snapshot.trailset.others if trail.name not in listed]
    return sorted(dict.fromkeys([*snapshot.names, *others]), key=lambda name: name in snapshot.finished)


def trail_summary(snapshot: Snapshot, name: str) -> list[Part]:
    trail_view = snapshot.trail_view(name)
    if runs := trail_view.stats.runs:
        symbol, colour = outcome_sign(runs[-1].last, snapshot.review)
        summary = f"{plural(len(trail_view.trail.rows), 'row')} · {ending(runs[-1], snapshot.review)}"
    else:
        symbol, colour = OUTCOME_STYLES["unknown"]
        summary = "no rows"
    if verdict := snapshot.verdicts.get(name):
        symbol, colour = VERDICT_STYLES[verdict.state]
        summary = f"{verdict.state} · {snapshot.statuses[name]} · {summary}"
    elif name in snapshot.set_aside:
        summary = f"{snapshot.statuses[name]} · {summary}"
    if name in snapshot.finished:
        return [("■ ", MUTED), slug(name), (f" {summary}", MUTED)]
    return [(f"{symbol} ", colour), (slug(name), "bold"), (f" {summary} · ", MUTED), attention(snapshot, trail_view)]


def _not_checked(findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    for finding in findings:
        yield from wrap(width, finding.message, lead=("○ ", MUTED))
    words = "Links are never fetched, nor a row's commands run. Evidence that exists may still not prove its row."
    yield from wrap(width, (words, MUTED), lead=("○ ", MUTED))
