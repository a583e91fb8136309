"""The failures that a transcript ends with.

A transcript holds every try at a problem, often by several roads. So a failure stands only if nothing since may have
checked the same thing.
"""

import re
from collections.abc import Callable

from decisionlog.checks.timeline import Recorded, Timeline
from decisionlog.testruns.commands import check_name, covers, is_project_script
from decisionlog.testruns.model import Invocation

_MOST_LATER_COMMANDS = 200  # different later commands
_RUNS_EVERYTHING = frozenset({"ci", "all", "full", "check", "verify"})


def recorded_failures(timeline: Timeline, is_answered: Callable[[Recorded], bool]) -> list[Recorded]:
    standing = []
    later: dict[Invocation, bool] = {}  # and whether its last run failed
    for run in reversed(timeline.runs):
        is_watched = "declog exec" in run.command
        is_attributable = len(run.suspects) == 1 or (run.summary and run.summary.failed)
        if run.outcome == "fail" and is_attributable and not is_watched:
            recent = list(later.items())[:_MOST_LATER_COMMANDS]
            is_followed = all(any(_follows_up(*pair, failed) for pair in recent) for failed in run.suspects)
            if not is_followed and not is_answered(run):
                standing.append(run)
        for invocation in run.invocations:
            if invocation.purpose != "probe":
                later.setdefault(invocation, run.outcome == "fail")
    return standing[::-1]


def _follows_up(later: Invocation, later_failed: bool, failed: Invocation) -> bool:
    """Whether `later` may have checked what `failed` did. A whole suite's failure needs a run that may be as wide."""
    if covers(later, failed):
        return True
    if check_name(later) == check_name(failed):
        return not failed.whole_suite
    if later_failed:
        return False
    if "build" in failed.words[:2]:
        return later.purpose in ("test", "check")
    if is_project_script(later) and not _RUNS_EVERYTHING.isdisjoint(_name_words(later)):
        return True
    if later.purpose != failed.purpose:
        return False
    if is_project_script(later) and is_project_script(failed):
        return failed.purpose == "check" and _name_words(later)[0] == _name_words(failed)[0]
    # One is a script, and the other may be the program inside it.
    if is_project_script(failed):
        return later.whole_suite or not failed.whole_suite
    return is_project_script(later)


def _name_words(script: Invocation) -> list[str]:
    return re.split(r"[-_:./]", check_name(script).rpartition(" ")[2])
