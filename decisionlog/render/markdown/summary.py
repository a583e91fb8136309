"""The part of the Markdown report that stands before its folds. It fits one screen."""

from collections.abc import Iterator
from itertools import chain, islice

from decisionlog.redaction import redacted_line
from decisionlog.render.brief import ask_lists
from decisionlog.render.markdown.escape import code, escape_text, link, with_code
from decisionlog.render.points import said_by
from decisionlog.render.review_words import (
    changes_sentence,
    elsewhere_sentence,
    fact_sentences,
    finished_sentence,
    run_place,
    sign_off_sentence,
)
from decisionlog.render.room import Room
from decisionlog.render.symbols import place_of, run_summary
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report
from decisionlog.run.runs import Run
from decisionlog.text import plural

_MOST_REASONS = 5
_MOST_TO_READ = 2
_LONGEST = 180  # characters of a reason


def summary_lines(report: Report, size: int, most: int = _MOST_REASONS) -> list[str]:
    """The reasons, worst first; whether the final code was tested; what is worth reading; and what changed."""
    room = Room(size)
    final_code = room.take((with_code(sentence, 300) for sentence in report.verdict.context), 0.5)
    count = len(report.rejections) + len(report.problems) + len(report.flags) + len(report.model_flags)
    text = _asks(report, room)
    text += _listed(room, _reasons(report), count, most)
    if final_code:
        text += [f"**The final code:** {' '.join(final_code)}", ""]
    if count := len(report.unproven) + len(report.to_read):
        places = chain((_finding(report, finding) for finding in report.unproven), spot_lines(report))
        text += ["**To read:**", *_listed(room, places, count, most)]
    if report.others:
        elsewhere = (f"- {with_code(elsewhere_sentence(other), 300)}" for other in report.others)
        text += ["**Elsewhere:**", *_listed(room, elsewhere, len(report.others), most)]
    count = len(report.worth_reading.findings) + len(report.worth_reading.commands)
    if count:
        text += ["**Worth reading:**", *_listed(room, _to_read(report), count, _MOST_TO_READ)]
    for line in room.take(_closing_lines(report)):
        text += [line, ""]
    return text


def run_facts(report: Report, run: Run) -> str:
    """The run's size and ending, then its branch and status."""
    place = escape_text(run_place(report.review, run), 200)
    return " · ".join(filter(None, [run_summary(run, report.review), place]))


def spot_lines(report: Report) -> Iterator[str]:
    for spot in report.to_read:
        yield f"- {link(code(spot.place), report.links.line(spot.path, spot.first))}: {with_code(spot.why, _LONGEST)}"


def _asks(report: Report, room: Room) -> list[str]:
    text = []
    for asks in ask_lists(report.verdict.briefs):
        goal = f" {with_code(asks.goal, _LONGEST)}" if asks.goal else ""
        lines = [f"**The brief:**{goal}" + (f" · {asks.origin}" if asks.origin else "")]
        for ask in asks.lines:
            label = link(f"**{ask.label}**", report.links.row(ask.row))
            lines.append(f"- {ask.symbol} {label} {with_code(ask.text, _LONGEST)} · {with_code(ask.evidence, 300)}")
        shown = room.take(lines, 0.4)
        if shown and len(shown) < len(lines):
            shown.append(f"- And {len(lines) - len(shown):,} more, which `declog check` lists.")
        text += [*shown, ""] if shown else []
    return text


def _listed(room: Room, lines: Iterator[str], count: int, most: int) -> list[str]:
    shown = room.take(islice(lines, most), 0.7)
    if count > len(shown):
        shown.append(f"- And {count - len(shown):,} more, below.")
    return [*shown, ""] if shown else []


def _reasons(report: Report) -> Iterator[str]:
    for rejection in report.rejections:
        yield f"- **Rejected:** {code(rejection.sign_off.trail, 80)}. {escape_text(rejection.sentence, 400)}"
    for finding in sorted(report.problems, key=lambda finding: not (finding.stops or finding.level == "error")):
        yield _finding(report, finding)
    for flag in report.flags:
        mark = flag.mark
        said = f"{redacted_line(mark.row.decision, 80)}: {mark.note}" if mark.note else mark.row.decision
        yield f"- **Flagged** by {escape_text(mark.by, 40) or 'a reviewer'}. {escape_text(said, _LONGEST)}"
    for point in report.model_flags:
        yield f"- **Flagged** by {escape_text(said_by(point), 60)}. {escape_text(point.why, _LONGEST)}"


def _to_read(report: Report) -> Iterator[str]:
    yield from (_finding(report, finding) for finding in report.worth_reading.findings)
    yield from (f"- {with_code(sentence, _LONGEST)}" for sentence in report.worth_reading.commands)


def _finding(report: Report, finding: Finding) -> str:
    title = link(f"**{finding.title}.**", report.links.line(*place_of(finding)))
    return f"- {title} {with_code(_first_sentences(finding.reason), _LONGEST)}"


def _first_sentences(reason: str) -> str:
    """As many whole sentences as fit, where the first one does."""
    end = reason.rfind(". ", 0, _LONGEST)
    return reason if len(reason) <= _LONGEST or end < 0 else reason[: end + 1]


def _closing_lines(report: Report) -> Iterator[str]:
    if report.changed_files:
        yield f"**What changed:** {with_code(changes_sentence(report.changed_files), 300)}"
        if facts := fact_sentences(report.review.facts.diff_facts()):
            yield "\n".join(f"- {with_code(fact, 1000)}" for fact in facts)
    if len(report.runs) == 1:
        [run] = report.runs
        aim = f" Goal: {escape_text(run.goal.wording, _LONGEST)}" if run.goal else ""
        yield f"**The run:** {run_facts(report, run)}.{aim}"
    if report.sign_offs:
        yield f"**This branch adds** {plural(len(report.sign_offs), 'mark or approval', 'marks or approvals')}."
    for state in report.signed_off[:2]:
        yield f"**Sign-off** of {code(state.trail, 80)}: {escape_text(sign_off_sentence(state), 300)}"
    if finished := finished_sentence(report.review):
        yield with_code(finished, 400)
