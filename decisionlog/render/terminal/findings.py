"""Findings, printed the way a linter would."""

import shlex
from collections.abc import Iterator

from decisionlog.config import LEVELS
from decisionlog.ledger.points import Point
from decisionlog.readers.diff import hunk_lines
from decisionlog.redaction import redacted_line
from decisionlog.render.first_screen import ScreenLine, sections
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN, clearing_hint, false_alarm_sentence, said_by
from decisionlog.render.review_words import (
    elsewhere_sentence,
    fact_sentences,
    finished_sentence,
    report_title,
    run_place,
    sign_off_sentence,
)
from decisionlog.render.symbols import (
    HUNK_COLOURS,
    LEVEL_STYLES,
    VERDICT_STYLES,
    line_ranges,
    place_of,
    run_summary,
)
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report
from decisionlog.review.review import Review
from decisionlog.text import plural, quote
from decisionlog.trail.row import where

_HUNK_LINES = 14
_MOST_FLAGS = 10
_MOST_TO_READ = 20


def tally(review: Review) -> str:
    counts = [plural(review.count(level), level) for level in LEVELS if review.count(level)]
    if model_flags := sum(len(result.model_flags) for result in review.trees):
        counts.append(plural(model_flags, "model flag"))
    if cleared := _cleared(review):
        counts.append(f"{cleared:,} cleared")
    return ", ".join(counts) or "no findings"


def _cleared(review: Review) -> int:
    return sum(len(result.current) - len(result.open) for result in review.trees)


def finding_lines(writer: TerminalWriter, review: Review, finding: Finding) -> Iterator[str]:
    _, colour = LEVEL_STYLES[finding.level]
    path, line = place_of(review.located(finding))
    location = f"{path}:{line or 1}:"
    rule = f"[{finding.rule}] "
    if finding.cleared:
        rule += f"(cleared: {finding.cleared}) "
    yield from writer.lines(location, (f" {finding.level} ", colour), (rule, "dim"), (finding.title, f"bold {colour}"))
    reason = finding.reason
    if len(set(finding.lines)) > 1:
        reason += f" Lines {line_ranges(finding.lines)}."
    yield from writer.lines(reason, lead="  ")
    for text in hunk_lines(finding.hunks[:1], _HUNK_LINES):
        yield from writer.lines((text, HUNK_COLOURS.get(text[:1], "dim")), lead="    ")
    if row := review.explanation(finding):
        yield from writer.lines(f"{where(row)} says {quote(row.decision)}, because {quote(row.why)}.", lead="  ")
    for point in review.false_alarms(finding):
        yield from writer.lines((false_alarm_sentence(point), MODEL_COLOUR), lead="  ")
    remedy = finding.remedy
    if finding.is_withholding_note:
        remedy += f" `declog mark {finding.fingerprint} ok` accepts it."
    elif not finding.rows and finding.needs_attention:
        remedy += f" A reviewer can accept it with `declog mark {finding.fingerprint} ok`."
    yield from writer.lines((remedy, "dim"), lead=("  → ", "dim"))
    yield ""


def _model_flag_lines(writer: TerminalWriter, review: Review, point: Point) -> Iterator[str]:
    location = review.project.tree.name(point.place)
    if not point.row:
        location += ":1"
    flagged = f" {MODEL_FLAG_SIGN} flagged by {said_by(point)}"
    yield from writer.lines((f"{location}:", "bold"), (flagged, f"bold {MODEL_COLOUR}"))
    yield from writer.lines(quote(point.quote, 300), lead="  ")
    yield from writer.lines(point.why, lead="  ")
    yield from writer.lines((clearing_hint(point), "dim"), lead=("  → ", "dim"))
    yield ""


def lint(writer: TerminalWriter, review: Review, *, cleared: bool = False) -> Iterator[str]:
    """All that `declog check` prints. `cleared` also lists the findings that a reviewer cleared."""
    report = Report(review, whole=cleared)
    yield from _first_screen(writer, report)
    if review.has_work or review.open or not review.others:
        yield from _tree_lines(writer, report, cleared)
    for other in report.others:
        tree = other.project.tree
        how = f"  Commands on its rows take `-C {shlex.quote(str(tree.root.path))}`."
        yield ""
        yield from writer.lines((f"{tree.heading} {tree.label}", "bold"), (how if tree.folder else "", "dim"))
        yield from _first_screen(writer, other)
        yield from _tree_lines(writer, other, cleared)
    if not cleared and (finished := finished_sentence(review)):
        yield from writer.lines((f"{finished} Name a trail, or use --all.", "dim"))
    hint = " (--all shows cleared ones)" if _cleared(review) and not cleared else ""
    yield from writer.lines((tally(review).capitalize() + ".", "bold"), (hint, "dim"))


def _tree_lines(writer: TerminalWriter, report: Report, cleared: bool) -> Iterator[str]:
    if in_full := list(_in_full(writer, report, cleared)):
        yield from writer.lines(("In full", "bold"))
        yield from in_full
    for sentence in map(elsewhere_sentence, report.others):
        yield from writer.lines(sentence, lead=("● ", "cyan"))
    yield from _run_lines(writer, report)


def _in_full(writer: TerminalWriter, report: Report, cleared: bool) -> Iterator[str]:
    review = report.review
    for rejection in report.rejections:
        yield from writer.lines((rejection.sign_off.trail, "bold"), f"  {rejection.sentence}", lead=("■ ", "red"))
        yield ""
    for finding in report.problems:
        yield from finding_lines(writer, review, finding)
    yield from _flag_lines(writer, report)
    for point in report.model_flags:
        yield from _model_flag_lines(writer, review, point)
    yield from _to_read_lines(writer, report)
    yield from _worth_reading_lines(writer, report)
    if facts := fact_sentences(report.first_screen.diff_facts):
        yield from (line for fact in facts for line in writer.lines(fact, lead=("± ", "cyan")))
        yield ""
    for finding in report.notes:
        if cleared or not finding.cleared:
            yield from finding_lines(writer, review, finding)


def _worth_reading_lines(writer: TerminalWriter, report: Report) -> Iterator[str]:
    findings, commands, _ = report.worth_reading
    if findings or commands:
        yield from writer.lines(("Worth reading", "bold"))
    for finding in findings:
        yield from finding_lines(writer, report.review, finding)
    for sentence in commands:
        yield from writer.lines(sentence, lead="  ")
    if commands:
        yield ""


def _run_lines(writer: TerminalWriter, report: Report) -> Iterator[str]:
    review = report.review
    for run in report.runs:
        state = review.verdict_of(run).state
        symbol, colour = VERDICT_STYLES[state]
        summary = "".join(f" · {part}" for part in (run_summary(run, review), run_place(review, run)) if part)
        yield from writer.lines(
            (review.project.tree.name(run.name), "bold"),
            (f"  {state}", colour),
            summary,
            lead=(f"{symbol} ", colour),
        )
        if len(report.runs) > 1 and (goal := run.goal):
            yield from writer.lines(("Goal: ", "bold"), redacted_line(goal.wording, 300), lead="  ")
    for signed in report.signed_off:
        yield from writer.lines((signed.trail, "bold"), f"  {sign_off_sentence(signed)}", lead=("■ ", "blue"))


def _to_read_lines(writer: TerminalWriter, report: Report) -> Iterator[str]:
    for finding in report.unproven:
        yield from finding_lines(writer, report.review, finding)
    for spot in report.to_read[:_MOST_TO_READ]:
        yield from writer.lines(spot._replace(path=report.project.tree.name(spot.path)).sentence)
    if report.to_read[_MOST_TO_READ:]:
        yield from writer.lines((f"And {len(report.to_read) - _MOST_TO_READ:,} more, which --json lists.", "dim"))
    if report.to_read:
        yield ""


def _flag_lines(writer: TerminalWriter, report: Report) -> Iterator[str]:
    flagged = [flag.mark for flag in report.flags]
    if not flagged:
        return
    notice = f"{plural(len(flagged), 'row')} flagged by a reviewer; `declog feedback` has the notes."
    yield from writer.lines(notice, lead=("⚑ ", "red"))
    for mark in flagged[-_MOST_FLAGS:]:
        yield from writer.lines(f"{quote(mark.row.decision)}: {redacted_line(mark.note, 200) or 'no note'}", lead="  ")
    yield ""


def _first_screen(writer: TerminalWriter, report: Report) -> Iterator[str]:
    symbol, colour = VERDICT_STYLES[report.verdict.state]
    yield from writer.lines((report_title(report), f"bold {colour}"), lead=(f"{symbol} ", f"bold {colour}"))
    for section in sections(report.first_screen):
        if section.title:
            yield ""
            yield from writer.lines((section.title, "bold"))
        for line in section.lines:
            yield from screen_line(writer, line)
    yield ""


def screen_line(writer: TerminalWriter, line: ScreenLine, indent: str = "") -> Iterator[str]:
    spans = [(line.label, f"bold {line.colour}"), (line.text, ""), (line.aside, "dim")]
    spans = [(text, style) for text, style in spans if text]
    if line.text and line.aside:
        spans[-1] = (f"· {line.aside}", "dim")
    spaced = [(f"{text} ", style) for text, style in spans[:-1]]
    yield from writer.lines(*spaced, spans[-1], lead=(f"{indent}{line.symbol or ' '} ", f"bold {line.colour}"))
