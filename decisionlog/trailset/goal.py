"""The goal that a run's first rows state."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.trail.row import Row, is_proposal, is_watched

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
    for pattern in (_WHAT_DONE_MEANS, _NAMED_GOAL):
        for row in first:
            if text := _stating(row, pattern):
                return Goal(row, text)
    return next((Goal(row, row.decision) for row in first if row.phase.lower() in _GOAL_PHASES), None)


def _stating(row: Row, pattern: str) -> str:
    if re.search(pattern, row.decision[:_LONGEST_CELL]):
        return row.decision
    for cell in (row.why, row.result):
        if re.search(pattern, cell[:_LONGEST_CELL]):
            return f"{row.decision}: {cell}"
    return ""
