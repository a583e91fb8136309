"""The part of the Markdown report that stands before its folds. It fits one screen."""

from collections.abc import Iterator

from decisionlog.render.first_screen import ScreenLine, Target, sections
from decisionlog.render.markdown.escape import code, escape_text, link, with_code
from decisionlog.render.review_words import elsewhere_sentence, finished_sentence, sign_off_sentence
from decisionlog.render.room import Room
from decisionlog.render.symbols import place_of
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report
from decisionlog.run.proof import Spot
from decisionlog.text import plural
from decisionlog.trail.row import Row

_LONGEST = 1000
_MOST_TREES = 5
_JUDGING_COLOURS = ("red", "yellow", "green")


def summary_lines(report: Report, size: int) -> list[str]:
    """The first screen, then the other trees' verdicts and the sign-offs."""
    room = Room(size)
    text = []
    for section in sections(report.first_screen):
        shown = room.take((f"- {_line(report, line)}" for line in section.lines), 0.5)
        if left_out := len(section.lines) - len(shown):
            shown.append(f"- And {left_out:,} more, which `declog check` lists.")
        if section.title:
            text.append(f"**{section.title}:**")
        text += [*shown, ""]
    for line in room.take(_closing_lines(report)):
        text += [line, ""]
    return text


def _line(report: Report, line: ScreenLine) -> str:
    url = _url(report, line.target)
    label = link(f"**{escape_text(line.label)}**", url) if line.label else ""
    said = " · ".join(with_code(text, _LONGEST) for text in (line.text, line.aside) if text)
    if url and not label:
        said += f" {link('↗', url)}"
    # A sign that only tells one kind of item from another would look like a second bullet.
    sign = escape_text(line.symbol) if line.colour in _JUDGING_COLOURS else ""
    return " ".join(filter(None, [sign, label, said]))


def _url(report: Report, target: Target | None) -> str:
    if isinstance(target, Finding):
        return report.links.line(*place_of(target))
    if isinstance(target, Spot):
        return report.links.line(target.path, target.first)
    return report.links.row(target) if isinstance(target, Row) else ""


def _closing_lines(report: Report) -> Iterator[str]:
    for other in report.others[:_MOST_TREES]:
        yield with_code(elsewhere_sentence(other), 300)
    if report.sign_offs:
        yield f"**This branch adds** {plural(len(report.sign_offs), 'mark or approval', 'marks or approvals')}."
    for state in report.signed_off[:2]:
        yield f"**Sign-off** of {code(state.trail, 80)}: {escape_text(sign_off_sentence(state), 300)}"
    if finished := finished_sentence(report.review):
        yield with_code(finished, 400)
