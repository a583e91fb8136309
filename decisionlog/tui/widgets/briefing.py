"""The first page: how the run ended, and where to look."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from decisionlog.render.brief import ask_lists
from decisionlog.render.symbols import (
    HOW_TO_START,
    LEVEL_STYLES,
    OUTCOME_STYLES,
    VERDICT_STYLES,
    ending,
    outcome_sign,
    verdict_title,
)
from decisionlog.review.worth_reading import WorthReading, worth_reading
from decisionlog.text import plural
from decisionlog.trail.paths import slug
from decisionlog.tui.model.other_trails import OtherTrail
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, TrailView
from decisionlog.tui.widgets.row_detail import false_alarm_lines, finding_title, model_flag_lines
from decisionlog.tui.widgets.second_review import review_lines, sign_off_lines
from decisionlog.tui.widgets.status_bars import attention
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, Part, divider, wrap

if TYPE_CHECKING:
    from decisionlog.review.finding import Finding
    from decisionlog.review.verdict import Verdict
    from decisionlog.run.proof import Spot

_MOST = 25  # findings, flags or trails in a section


def briefing(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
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
    if not (trail_view.name or trail_view.stops or (facts and facts.has_changes)):
        for text in HOW_TO_START.split("\n"):
            yield from wrap(width, text)
        yield BLANK
        yield from wrap(width, ("Its rows will appear here as they are written.", MUTED))
        return
    every = (*trail_view.findings, *snapshot.shared_findings(trail_view.name))
    to_read = worth_reading([finding for finding in every if not finding.cleared], facts)
    all_notes = [finding for finding in to_read.rest if not finding.awaits_answer]
    notes = [finding for finding in all_notes if finding.subject != "limit"]
    limits = [finding for finding in all_notes if finding.subject == "limit"]
    state = snapshot.states.get(trail_view.name)
    verdict = snapshot.verdicts.get(trail_view.name)
    if verdict:
        yield from _verdict(verdict, width)
        yield from _asks(verdict, trail_view, width)
    yield from _status(snapshot, trail_view.name, width)
    sections = {
        "Your review": review_lines(state, trail_view, width) if state else (),
        "Needs attention": _attention(snapshot, trail_view, to_read, width),
        "Second opinion": _model_flags(trail_view, width),
        "The final code": (line for sentence in (verdict.context if verdict else ()) for line in wrap(width, sentence)),
        "To read": _unproven(trail_view, to_read, verdict.proof.to_read if verdict else (), width),
        "Worth reading": _worth_reading(snapshot, trail_view, to_read, width),
        "What changed": _changed(snapshot, trail_view, width),
        "The run": _ending(snapshot, trail_view, width),
        "Elsewhere": _elsewhere(snapshot, width),
        "Waiting for you": _waiting(snapshot, width),
        "Other trails": _other_trails(snapshot, trail_view, width),
        "Notes": _finding_list(snapshot, trail_view, notes, width),
        "Transcripts read": _transcripts_read(snapshot, width),
        "Not checked": _not_checked(limits, width),
    }
    for number, (title, section) in enumerate(sections.items()):
        if lines := list(section):
            # The verdict's reasons follow it with no gap, since a small screen has no line to spare.
            yield from [BLANK] * (number > 1)
            yield from (divider(width, (title, "bold")), *lines)


def _verdict(verdict: "Verdict", width: int) -> Iterator[Line]:
    symbol, colour = VERDICT_STYLES[verdict.state]
    title: list[Part] = [(verdict_title(verdict), f"bold {colour}")]
    if verdict.state in ("stop", "look"):
        title.append(f"  The final code {'passes' if verdict.code_passes else 'is not known to pass'}.")
    yield from wrap(width, *title, lead=(f"{symbol} ", f"bold {colour}"))


def _asks(verdict: "Verdict", trail_view: TrailView, width: int) -> Iterator[Line]:
    for asks in ask_lists(verdict.briefs):
        yield divider(width, ("The brief", "bold"))
        if asks.origin:
            yield from wrap(width, (asks.origin, "yellow"))
        for ask in asks.lines:
            parts: list[Part] = [(ask.label, ask.colour), f" {ask.text}", (f" · {ask.evidence}", MUTED)]
            target = ask.row if ask.row.trail == trail_view.name else None
            yield from wrap(width, *parts, lead=(f"{ask.symbol} ", f"bold {ask.colour}"), target=target)


def _status(snapshot: Snapshot, name: str, width: int) -> Iterator[Line]:
    """A rejection, which is the verdict's first reason, then any other sign-off, and what became of the branch."""
    review = snapshot.review
    rejections = review.rejections(review.runs_of(name)) if review and name in snapshot.verdicts else []
    for rejection in rejections:
        colour = "yellow" if rejection.has_changed else "red"
        yield from wrap(width, (rejection.sentence, colour), lead=("■ ", colour))
    state = snapshot.states.get(name)
    if state and not (rejections and state.rejection):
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


def _changed(snapshot: Snapshot, trail_view: TrailView, width: int) -> Iterator[Line]:
    if snapshot.review and snapshot.checked is not None and trail_view.name in (*snapshot.checked, ""):
        from decisionlog.render.review_words import changes_sentence, fact_sentences

        if sentence := changes_sentence(snapshot.review.facts.changed_by(trail_view.name)):
            yield from wrap(width, sentence, (" c shows the diff.", MUTED))
        for fact in fact_sentences(snapshot.review.facts.diff_facts(trail_view.name)):
            yield from wrap(width, fact, lead=("• ", "cyan"))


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
    if goal := run.goal:
        yield from wrap(width, ("Goal: ", "bold"), goal.wording[:300], lead="  ", target=goal.row)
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


def _attention(snapshot: Snapshot, trail_view: TrailView, to_read: WorthReading, width: int) -> Iterator[Line]:
    findings = [finding for finding in to_read.rest if finding.needs_attention]
    yield from _finding_list(snapshot, trail_view, findings, width)
    if not (findings or trail_view.trail.rows):
        return
    if snapshot.checked is None:
        yield from wrap(width, ("Checking the rows against git and the disk…", MUTED))
    elif trail_view.name not in snapshot.checked and not findings:
        yield from wrap(width, f"This trail has not been checked. `declog review {trail_view.name}` checks it.")
    elif not (any(finding.awaits_answer for finding in to_read.rest) or to_read.findings or trail_view.model_flags):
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
        yield from wrap(width, *finding_title(finding), lead=(f"{symbol} ", f"bold {colour}"), target=item)
        yield from wrap(width, finding.reason if item else finding.message, lead="  ", target=item)
        yield from false_alarm_lines(snapshot, finding, width)
    if len(findings) > _MOST:
        yield from wrap(width, (f"and {len(findings) - _MOST:,} more", MUTED))


def _unproven(trail_view: TrailView, to_read: WorthReading, spots: Sequence["Spot"], width: int) -> Iterator[Line]:
    notes = [finding for finding in to_read.rest if finding.is_withholding_note]
    for finding in notes[:_MOST]:
        yield from wrap(width, finding.reason, lead=("! ", "bold yellow"), target=trail_view.main_item.get(finding))
    for spot in spots[:_MOST]:
        yield from wrap(width, spot.sentence, lead=("• ", "cyan"))
    if more := len(notes[_MOST:]) + len(spots[_MOST:]):
        yield from wrap(width, (f"and {more:,} more; c marks them all in the diff", MUTED))
    if notes:
        yield from wrap(width, ("Each ! withholds `confirmed`. n goes to it, and a marks it ok.", MUTED))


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


def _waiting(snapshot: Snapshot, width: int) -> Iterator[Line]:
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
    if name in snapshot.finished:
        return [("■ ", MUTED), slug(name), (f" {summary}", MUTED)]
    return [(f"{symbol} ", colour), (slug(name), "bold"), (f" {summary} · ", MUTED), attention(snapshot, trail_view)]


def _not_checked(findings: Sequence["Finding"], width: int) -> Iterator[Line]:
    for finding in findings:
        yield from wrap(width, finding.message, lead=("○ ", MUTED))
    words = "Links are never fetched, nor a row's commands run. Evidence that exists may still not prove its row."
    yield from wrap(width, (words, MUTED), lead=("○ ", MUTED))
