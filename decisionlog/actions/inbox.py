"""Find the runs that await a person, in several repositories."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.check import run_check
from decisionlog.errors import DeclogError
from decisionlog.render.first_screen import ScreenLine, goal_line
from decisionlog.render.review_words import sign_off_sentence
from decisionlog.render.symbols import run_summary
from decisionlog.review.finding import REPOSITORY
from decisionlog.review.first_screen import FirstScreen
from decisionlog.review.review import Review, RunStatus
from decisionlog.review.verdict import STATES, Verdict
from decisionlog.review.waiting import Waiting, waiting_for_person
from decisionlog.trail.paths import find_project_root, find_root

_AT_ONCE = 4  # much of a check is spent waiting for git


class WaitingRun(NamedTuple):
    """A trail with work that nobody has signed off."""

    root: Path
    trail: str
    verdict: Verdict
    summary: str
    sign_off: str  # a sentence, if it was signed off before and is back
    ended: float  # in seconds since the epoch
    branch: str = ""
    status: RunStatus = "open"
    goal: str | None = None
    judged_on: str = ""  # its branch, if that is not checked out
    goal_line: ScreenLine | None = None
    waiting: Sequence[Waiting] = ()
    is_read: bool = True  # False for a repository or a trail that cannot be read


class Inbox(NamedTuple):
    """The runs, worst first and then newest first, and a sentence on each folder that could not be read in full."""

    runs: list[WaitingRun]
    problems: list[str]
    proposals: dict[Path, list[Waiting]]  # by root: those that outlive their run's place in the inbox


def read_inbox(folders: Sequence[Path]) -> Inbox:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        parts = list(pool.map(_of_folder, dict.fromkeys(folders)))
    # Two of the folders may be worktrees of one repository.
    runs = {(run.root, run.trail, run.branch): run for part in parts for run in part.runs}
    ordered = sorted(runs.values(), key=lambda run: (STATES.index(run.verdict.state), -run.ended))
    problems = [problem for part in parts for problem in part.problems]
    return Inbox(ordered, problems, {root: left for part in parts for root, left in part.proposals.items()})


def _of_folder(folder: Path) -> Inbox:
    problems: list[str] = []
    runs: list[WaitingRun] = []
    proposals: dict[Path, list[Waiting]] = {}
    if not os.path.isdir(folder) or find_project_root(Path(os.path.realpath(folder))) is None:
        return Inbox([], [f"{folder}: There is no repository here. Name a project's folder."], {})
    try:
        with run_check(warn=problems.append, root=find_root(folder), judged="waiting") as result:
            if result.project.git_remedy:
                problems.append(f"Its history was not checked, because {result.project.no_git}.")
            for tree in result.trees:
                runs += _waiting(tree)
                unreadable = (finding for finding in tree.open if finding.rule == "unreadable")
                runs += [_unread(tree.project.root.path, finding.trail, finding.message) for finding in unreadable]
            listed = {each.row.id for run in runs for each in run.waiting}
            if left := [each for each in waiting_for_person((), result.proposals) if each.row.id not in listed]:
                proposals[result.project.root.path] = left
    except (DeclogError, OSError) as error:
        problems.append(str(error))
        runs.append(_unread(find_root(folder).path, REPOSITORY, str(error)))
    return Inbox(runs, [f"{folder}: {problem}" for problem in problems], proposals)


def _unread(root: Path, name: str, why: str) -> WaitingRun:
    """What cannot be read may hide a run, so it awaits a person too."""
    return WaitingRun(root, name, Verdict("stop", (why,), (), 0), "not checked", "", 0, is_read=False)


def _waiting(review: Review) -> Iterator[WaitingRun]:
    last_runs = {run.trail: run for run in review.runs if review.awaits_person(run)}
    for trail, run in last_runs.items():
        state = review.state_of(trail)
        screen = FirstScreen(review, trail)
        yield WaitingRun(
            root=review.project.root.path,
            trail=trail,
            verdict=screen.verdict,
            goal_line=goal_line(run),
            waiting=screen.waiting,
            summary=run_summary(run, review),
            sign_off=sign_off_sentence(state),
            ended=run.end.timestamp() if run.end else 0,
            branch=run.branch,
            judged_on=review.tree.branch,
            status=review.status_of(run),
            goal=run.goal.wording if run.goal else None,
        )
