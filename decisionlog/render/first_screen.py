"""The first screen in words. Each front end draws these sections, and adds no choice of its own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decisionlog.ledger.marks import Mark
from decisionlog.ledger.points import Point
from decisionlog.redaction import redacted_line
from decisionlog.render.brief import ask_lists
from decisionlog.render.review_words import changes_sentence, fact_sentences, facts_counted
from decisionlog.render.symbols import LEVEL_STYLES, place_of
from decisionlog.review.finding import Finding
from decisionlog.review.first_screen import FirstScreen
from decisionlog.review.verdict import Concern, Rejection
from decisionlog.review.waiting import Waiting
from decisionlog.run.proof import Spot
from decisionlog.run.runs import Run
from decisionlog.text import code, plural
from decisionlog.trail.logged_runs import Goal
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row

_MOST = 3  # runs, concerns, places to read and things that wait
_LONGEST = 100  # characters; with its label and place, a text then takes two lines of a small terminal
_ROOM_FOR_FACTS = 200  # characters; beyond this the facts are only counted

Target = Finding | Rejection | Mark | Point | Row | Spot


class ScreenLine(NamedTuple):
    """One item. Its texts are masked and on one line, and backticks enclose code."""

    symbol: str
    colour: str
    label: str  # drawn in bold
    text: str
    aside: str = ""  # drawn quietly: a place, or evidence
    target: Target | None = None  # where it leads, in the first tree


class Section(NamedTuple):
    title: str  # empty for the lines right under the verdict
    lines: Sequence[ScreenLine]


def sections(screen: FirstScreen) -> list[Section]:
    """All that follows the verdict's sentence, without the sections that are empty."""
    every = [
        Section("", list(_goals(screen))),
        Section("The brief", list(_asks(screen))),
        Section("Worst first", list(_worst(screen))),
        Section("To read", list(_to_read(screen))),
        Section("Waiting for you", list(waiting_lines(screen.waiting))),
    ]
    return [section for section in every if section.lines]


def _goals(screen: FirstScreen) -> Iterator[ScreenLine]:
    """The newest runs, each with its branch."""
    runs = sorted(screen.runs, key=lambda run: run.end.timestamp() if run.end else 0, reverse=True)
    if not runs and screen.branch:
        yield ScreenLine("", "default", "", f"On {code(screen.branch)}")
    for run in runs[:_MOST]:
        branch = run.branch or screen.branch
        yield goal_line(run)._replace(aside=code(slug(run.trail)) + (f" on {code(branch)}" if branch else ""))
    yield from _more(len(runs) - _MOST, "earlier run")


def goal_line(run: Run) -> ScreenLine:
    first = run.own_rows[0]
    goal = run.goal or Goal(first, first.decision)
    label = "Goal:" if run.goal else "Goal, by its first row:"
    return ScreenLine("", "default", label, redacted_line(goal.wording, 2 * _LONGEST), target=goal.row)


def _asks(screen: FirstScreen) -> Iterator[ScreenLine]:
    for asks in ask_lists(screen.verdict.briefs):
        if asks.origin:
            yield ScreenLine("", "yellow", "", asks.origin)
        for ask in asks.lines:
            yield ScreenLine(ask.symbol, ask.colour, ask.label, ask.text, ask.evidence, ask.row)


def _worst(screen: FirstScreen) -> Iterator[ScreenLine]:
    concerns = screen.verdict.concerns
    for concern in concerns[:_MOST]:
        yield _concern(concern, "error" if concern.stops else "warning")
    if rest := concerns[_MOST:]:
        count = sum(len(concern.items) for concern in rest)
        stopping = sum(len(concern.items) for concern in rest if concern.stops)
        of_which = f", of which {plural(stopping, 'stops', 'stop')} the run" if stopping else ""
        yield ScreenLine("", "default", "", "", f"And {count:,} more{of_which}.")


def _concern(concern: Concern, level: str) -> ScreenLine:
    first = concern.items[0]
    label = f"Stop: {concern.title}" if concern.stops else concern.title
    if len(concern.items) > 1:
        label += f" (×{len(concern.items):,})"
    line = ScreenLine(*LEVEL_STYLES[level], f"{label}.", _first_sentences(concern.reason))
    if concern.tree:
        return line
    return line._replace(aside=_place(first, line.text) if isinstance(first, Finding) else "", target=first)


def _place(finding: Finding, said: str) -> str:
    """Empty if what was said names the file."""
    path, line = place_of(finding)
    return "" if path in said else code(f"{path}:{line}" if line else path)


def _first_sentences(reason: str) -> str:
    """The first sentence, and as many more as fit."""
    end = max(reason.rfind(". ", 0, _LONGEST), reason.find(". "))
    is_whole = len(reason) <= _LONGEST or end < 0
    return redacted_line(reason if is_whole else reason[: end + 1], 2 * _LONGEST)


def _to_read(screen: FirstScreen) -> Iterator[ScreenLine]:
    verdict = screen.verdict
    for sentence in verdict.context:
        yield ScreenLine("●", "cyan", "", redacted_line(sentence, 400))
    places: list[Finding | Spot] = [*verdict.withholding, *verdict.proof.to_read]
    for place in places[:_MOST]:
        if isinstance(place, Finding):
            yield ScreenLine("?", "yellow", "", _first_sentences(place.reason), target=place)
        else:
            yield ScreenLine(
                "•", "cyan", "", f"{code(place.place)}: {redacted_line(place.why, _LONGEST)}", target=place
            )
    yield from _more(len(places) - _MOST, "more place")
    for concern in screen.worth_reading[:_MOST]:
        yield _concern(concern, "note")
    if sentence := changes_sentence(screen.changed_files):
        yield ScreenLine("±", "cyan", "", sentence)
    facts = fact_sentences(screen.diff_facts)
    if sum(map(len, facts)) > _ROOM_FOR_FACTS:
        facts = [facts_counted(screen.diff_facts)]
    for fact in facts:
        yield ScreenLine("•", "cyan", "", fact)


def waiting_lines(waiting: Sequence[Waiting]) -> Iterator[ScreenLine]:
    """The first of each kind is shown before a second of any."""
    firsts = {each.kind: each for each in reversed(waiting)}
    shown = set(sorted(waiting, key=lambda each: firsts[each.kind] is not each)[:_MOST])
    for each in waiting:
        if each in shown:
            yield _waiting_line(each)
    if rest := Counter(each.kind for each in waiting if each not in shown):
        counts = ", ".join(plural(count, f"more {kind}") for kind, count in rest.items())
        yield ScreenLine("", "default", "", "", f"And {counts}.")


def _waiting_line(waiting: Waiting) -> ScreenLine:
    row = waiting.row
    how = f"`declog approve {row.id}` or `reject`" if waiting.kind == "proposal" else ""
    return ScreenLine("›", "blue", f"{waiting.kind.capitalize()}:", redacted_line(waiting.text, 2 * _LONGEST), how, row)


def _more(count: int, noun: str) -> Iterator[ScreenLine]:
    if count > 0:
        yield ScreenLine("", "default", "", "", f"And {plural(count, noun)}.")
