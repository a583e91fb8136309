"""A trail's runs: what each set out to do, and how it ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from decisionlog.regex import Regex
from decisionlog.sieve import Sieve
from decisionlog.text import plural
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, brief_of, field, is_agents_brief, is_proposal, is_watched
from decisionlog.trail.times import span
from decisionlog.trail.watched import is_from_a_copy

_FIRST_ROWS = 5
_LONGEST_CELL = 2000
_GOAL_PHASES = ("goal", "objective", "aim")

# "Done means the suite passes", "set the exit condition to ...", "defined completion as ...".
_WHAT_DONE_MEANS = (
    r"(?i)\b(?:done|finished|complete|success)(?: only)?(?: when\b| means\b| ?=)"
    r"|^(?:done|success) (?:is|if)\b"
    r"|\b(?:defin\w+|set) (?:of )?(?:done|completion|success|acceptance)\b"
    r"|\b(?:exit|done|stop|finish|success|acceptance|completion)[ -](?:condition|criteri|predicate|bar\b)"
)
# "Goal: halve the start-up time", "the objective is ...". A "non-goal" is neither.
_NAMED_GOAL = r"(?i)(?<![\w/.-])(?:goal|objective|aim|predicate)s?(?: ?[:=]| is\b| are\b)|^target:|\bset the goal\b"
_GOAL_PATTERNS = (_WHAT_DONE_MEANS, _NAMED_GOAL)
_GOAL_SIEVE = Sieve(f"(?m){pattern}" for pattern in _GOAL_PATTERNS)  # it is given a cell on each line

LONGEST_PAUSE = timedelta(hours=12)  # rows further apart than this were not written in one sitting
_SHORT_PAUSE = timedelta(hours=1)

_ENDINGS: dict[Outcome, str] = {
    "pass": "ended on a pass",
    "fail": "ended on a failure",
    "open": "ended unfinished",
    "unverified": "ended unverified",
    "reverted": "ended on a reversal",
    "unknown": "ended with no verdict",
}
_GOAL = r"(?:goal|objective|aim|predicate)s?"
_MET = r"(?:met|meet|reach(?:ed)?|achieved?|satisfied|completed?)"
_GOAL_UNMET = Regex(
    rf"(?i)(?<![\w/.-]){_GOAL}:? (?:\w+ ){{0,2}}?(?:unmet|missed|incomplete|not (?:\w+ )?{_MET}"
    rf"|(?:remains?|stays?|still) (?:active|open))\b"
    rf"|(?<!\bno )\b(?:unmet|missed|short of|(?:not|\w+n't|failed to) (?:yet )?{_MET}) (?:the |its |our )?{_GOAL}\b"
)
_GOAL_MET = Regex(rf"(?i)\b{_GOAL}:? (?:\w+ ){{0,2}}?{_MET}\b|\b{_MET}s? (?:the |its |our )?{_GOAL}\b")
_GOAL_WORD = Regex(_GOAL)
_ROWS_READ_FOR_GOAL = 200


class Goal(NamedTuple):
    """What a run set out to do, in its own words, and the row that says so."""

    row: Row
    text: str

    @property
    def wording(self) -> str:
        """The text, fit to follow the label "Goal:"."""
        return re.sub(r"(?i)^goal: *", "", self.text)


def stated_goal(rows: Sequence[Row]) -> Goal | None:
    """The goal of the run that has these rows. What done means outranks a broader aim."""
    first = [row for row in rows[:_FIRST_ROWS] if not (is_watched(row) or is_proposal(row))]
    # A goal that was restated gives way to its new wording.
    first.sort(key=lambda row: row.state == "superseded")
    cells = "\n".join(cell[:_LONGEST_CELL] for row in first for cell in (row.decision, row.why, row.result))
    for index in _GOAL_SIEVE.candidates(cells):
        for row in first:
            if text := _stating(row, _GOAL_PATTERNS[index]):
                return Goal(row, text)
    return next((Goal(row, row.decision) for row in first if row.phase.lower() in _GOAL_PHASES), None)


def _stating(row: Row, pattern: str) -> str:
    if re.search(pattern, row.decision[:_LONGEST_CELL]):
        return row.decision
    for cell in (row.why, row.result):
        if re.search(pattern, cell[:_LONGEST_CELL]):
            return f"{row.decision}: {cell}"
    return ""


@dataclass(frozen=True, eq=False)
class LoggedRun:
    """What a trail alone says of a run: its rows, with their earliest and latest times."""

    rows: Sequence[Row]
    start: datetime | None
    end: datetime | None

    @property
    def trail(self) -> str:
        return self.rows[0].trail

    @cached_property
    def brief_row(self) -> Row | None:
        """Of briefs that were recorded one after another, the last counts, and a person's before an agent's."""
        opening = takewhile(lambda row: row.phase.lower() == "start", self.rows)
        return min(reversed(list(filter(brief_of, opening))), key=is_agents_brief, default=None)

    @cached_property
    def goal(self) -> Goal | None:
        if self.brief_row:
            return Goal(self.brief_row, field(self.brief_row, "goal"))
        return stated_goal(self.rows)

    @cached_property
    def last(self) -> Row:
        """The row that the run ended on."""
        return next(filter(_is_own_work, reversed(self.rows)), self.rows[-1])

    @cached_property
    def unmet_goal(self) -> Row | None:
        """The last row that says that the run's goal is unmet, unless a later row says that it is met."""
        passed = set()
        for row in reversed(self.rows[-_ROWS_READ_FOR_GOAL:]):
            if row.state != "standing" or not _is_own_work(row):
                continue
            said = f"{row.decision[:500]}; {row.result[:1000]}"
            # Few rows name a goal, and looking for the word is far quicker than the patterns are.
            if _GOAL_WORD.search(said.lower()):
                if _GOAL_UNMET.search(said):
                    return None if row.decision in passed else row
                if _GOAL_MET.search(said) and row.outcome in ("pass", "unknown"):
                    return None
            if row.outcome == "pass":
                passed.add(row.decision)
        return None

    @property
    def outcome(self) -> Outcome:
        """The last row's outcome. A pass on one step does not finish a run whose goal is unmet."""
        if self.last.outcome in ("pass", "unknown") and self.unmet_goal:
            return "open"
        return self.last.outcome

    def ending(self, basis: str = "") -> str:
        """`basis` says how a last pass is known, such as "watched"."""
        if self.outcome != self.last.outcome:
            return "ended with its goal unmet"
        if is_proposal(self.last):
            return "ended on a proposal"
        ending = _ENDINGS[self.last.outcome]
        if basis and self.last.outcome == "pass":
            ending = f"ended on a {basis} pass"
        if self.last.state != "standing":
            ending += f", since {self.last.state}"
        return ending

    def summary(self, basis: str = "") -> str:
        parts = [plural(len(self.rows), "row")]
        if self.start and self.end and self.end > self.start:
            parts.append(span(self.end - self.start))
        return " · ".join([*parts, self.ending(basis)])


def split_runs(rows: Sequence[Row]) -> list[LoggedRun]:
    """Phase `start` opens a new run, unless it only closes an earlier row or follows another start.

    Nor does an agent's own `start` part a run from the brief of the same night.
    """
    stretches: list[list[Row]] = []
    starting = False
    brief: Row | None = None
    for row in rows:
        was_starting = starting
        starting = row.phase.lower() == "start" and "resolves" not in row.fields
        if starting and not was_starting and brief and not brief_of(row):
            starting = not (_is_within(LONGEST_PAUSE, brief, row) or _is_within(_SHORT_PAUSE, stretches[-1][-1], row))
        if not stretches or (starting and not was_starting):
            stretches.append([])
            brief = None
        if starting and brief_of(row):
            brief = row
        stretches[-1].append(row)
    return [_run(stretch) for stretch in stretches]


def _is_within(pause: timedelta, earlier: Row, later: Row) -> bool:
    return bool(earlier.time and later.time and later.time - earlier.time <= pause)


def _is_own_work(row: Row) -> bool:
    """A proposal waits on a person, a rating is a person's, and what ran in a copy is not the run's."""
    return not (is_proposal(row) or "rating" in row.fields or is_from_a_copy(row))


def _run(rows: list[Row]) -> LoggedRun:
    times = [time for row in rows if (time := row.time)]
    return LoggedRun(rows, min(times, default=None), max(times, default=None))
