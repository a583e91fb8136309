"""The trouble that a trail reports and no later row answers, with the tries at one problem kept together."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from decisionlog.run.later_rows import (
    NEARBY,
    LaterRows,
    are_siblings,
    commands_of,
    debugs_on,
    same_subject,
    stems,
    topic_of_result,
)
from decisionlog.trail.logged_runs import LoggedRun
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, is_proposal, is_watched
from decisionlog.trail.trailset import TrailSet

_AGAIN = r"(?i)\b(still|again|also|same|no (change|better|effect|luck|difference))\b"
_MOST_COMPARED = 10  # how many of the latest stories a failure may continue
_CLOSING_ROWS = 5  # a pass among a run's last rows is taken as the check of its goal


@dataclass(eq=False)
class Story:
    """One row that reports trouble, or the failed tries at one problem. The last row says how it ended."""

    rows: list[Row]
    run: LoggedRun
    index: int  # of the last row, in its trail
    moved_past: bool = False

    @property
    def last(self) -> Row:
        return self.rows[-1]

    @property
    def failed(self) -> bool:
        return self.last.outcome == "fail"

    @property
    def ends_run(self) -> bool:
        return self.last is self.run.last


class TrailStories:
    """One trail's stories. Failures that declog watched are not among them: only a pass answers those."""

    def __init__(self, trailset: TrailSet, trail: Trail, in_scope: Callable[[Row], bool]) -> None:
        self._runs = trailset.runs_of(trail)
        self._in_scope = in_scope
        self.trail = trail
        self.later = LaterRows(trailset, trail.rows)

    @cached_property
    def all(self) -> list[Story]:
        """In the order of their last rows."""
        stories = []
        first_index = 0
        for run in self._runs:
            stories += self._of_run(run, first_index)
            first_index += len(run.rows)
        return sorted(stories, key=lambda story: story.index)

    def _of_run(self, run: LoggedRun, first_index: int) -> list[Story]:
        unmet_goal = run.unmet_goal
        failures: list[Story] = []
        others: list[Story] = []
        answered = set()
        for index, row in enumerate(run.rows, first_index):
            if not (row is unmet_goal or _reports_trouble(row)) or not self._in_scope(row):
                continue
            if row is not unmet_goal and self.later.answer(index):
                answered.add(row)
            if row.outcome == "fail":
                self._add_failure(failures, Story([row], run, index))
            else:
                others.append(Story([row], run, index))
        standing = (run.last, unmet_goal, _unchecked_goal(run))
        stories = [story for story in failures + others if not answered.issuperset(story.rows)]
        for story in stories:
            if story.last in answered:
                story.moved_past = True  # the pass that answers the last try ends the loop
            elif story.last not in standing:
                story.moved_past = self.later.move_past(story.index, is_loop=len(story.rows) > 1)
            story.rows = [row for row in story.rows if row not in answered]
        return [story for story in stories if not _only_opens_the_run(story)]

    def _add_failure(self, failures: list[Story], new: Story) -> None:
        """Continue the story that this is another try at, or begin one."""
        for story in reversed(failures[-_MOST_COMPARED:]):
            if self._is_another_try(story, new):
                story.rows.append(new.last)
                story.index = new.index
                return
        failures.append(new)

    def _is_another_try(self, story: Story, new: Story) -> bool:
        before = story.last
        row = new.last
        if commands_of(before) and commands_of(row):
            return commands_of(before) == commands_of(row)
        if same_subject(before, row):
            return True
        if new.index - story.index > NEARBY:
            return False
        symptom = topic_of_result(row.result)
        shared = symptom & topic_of_result(before.result)
        # "Still failing" names nothing of its own, and "login still fails" must name what failed before.
        if re.search(_AGAIN, row.result[:1000]):
            named = topic_of_result(re.sub(_AGAIN, " ", row.result[:1000]))
            if not named or shared or named & stems(before.decision):
                return True
        if are_siblings(before, row):
            return False
        same_symptom = len(shared) >= 2 or (shared and shared == symptom)
        return bool(same_symptom) or debugs_on(before, row) or self.later.share_topic(before, row)


def _reports_trouble(row: Row) -> bool:
    if row.state != "standing" or row.outcome not in ("fail", "open", "unverified") or is_proposal(row):
        return False
    return not (is_watched(row) and (row.outcome == "fail" or "tests-from" in row.fields))


def _only_opens_the_run(story: Story) -> bool:
    """A `start` row is open by nature. The pass that its run ends on is its answer."""
    is_start = story.last.phase.lower() == "start" and story.last.outcome == "open"
    return is_start and story.moved_past and story.run.outcome == "pass"


def _unchecked_goal(run: LoggedRun) -> Row | None:
    """The row that says what done means, if the run neither closes on a check nor passes anything that it names."""
    goal = run.goal
    if goal is None or run.brief_row:
        return None
    after_goal = run.rows[run.rows.index(goal.row) + 1 :]
    if any(row.outcome not in ("unknown", "reverted") for row in after_goal[-_CLOSING_ROWS:]):
        return None
    wanted = stems(goal.text)
    passes = (row for row in after_goal if row.outcome == "pass")
    if any(len(wanted & stems(f"{row.decision} {row.result}")) >= 2 for row in passes):
        return None
    return goal.row
