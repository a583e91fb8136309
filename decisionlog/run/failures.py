"""Which watched and recorded failures still stand. Only a pass answers one; words never do.

A transcript holds every try at a problem, often by several roads. So a failure stands only if nothing since may have
checked the same thing.
"""

import heapq
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property

from decisionlog.readers.commands.model import Invocation, Summary
from decisionlog.readers.commands.parse import check_name, covers, is_project_script
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.regex import Regex
from decisionlog.run.content.compare import Difference
from decisionlog.run.executions import Execution, Executions, Watched
from decisionlog.run.runs import Runs
from decisionlog.run.scope import Scope
from decisionlog.run.timeline import Recorded, Timeline
from decisionlog.trail.watched import commit_of, exit_status

_MOST_LATER_COMMANDS = 200  # different later commands
_RUNS_EVERYTHING = frozenset({"ci", "all", "full", "check", "verify"})

# What a row says, before its command runs, when it only means to find something out.
_FINDING_OUT = Regex(r"(?i)\b(prob(e|ed|ing)|repro\w*|baseline|explor\w+|investigat\w+|diagnos\w+|spike)\b")
_MAY_CONFLICT = frozenset({"rebase", "merge", "pull", "cherry-pick", "revert"})
_LATEST = datetime.max.replace(tzinfo=UTC)
_MOST_COMPARED = 200  # different commands of one program; this keeps a long trail linear
_MOST_ON_FINAL_CODE = 20  # passes that are compared with the final code, newest first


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
        return later.is_check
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


class Failures:
    """Sets each failure beside the passes that came after it."""

    def __init__(self, executions: Executions, timeline: Timeline, runs: Runs, scope: Scope) -> None:
        self._executions = executions
        self._timeline = timeline
        self._runs = runs
        self._scope = scope

    @cached_property
    def recorded(self) -> list[Recorded]:
        """The failures that the transcripts end with."""
        return recorded_failures(self._timeline, self.is_answered)

    def watched(self) -> list[Watched]:
        failures = [run for run in self._executions.all if run.outcome == "fail" and self._runs.covers(run.row)]
        failures = [run for run in failures if not self._is_excused(run)]
        unanswered = [run for run in failures if not self.is_answered(run) and not self._passed_on_own_branch(run)]
        return [run for run in unanswered if not self._is_baseline(run) and not self._was_continued(run)]

    def _is_foreign(self, execution: Watched) -> bool:
        """Whether it ran on a branch that says nothing of this one: one that was thrown away, or merged elsewhere."""
        run = self._runs.of_row(execution.row.trail, execution.row.id)
        if run is None or run.is_on_head:
            return False
        return run.branch_status == "abandoned" or (run.branch_status == "merged" and not self._scope.base.is_checked)

    def _passed_on_own_branch(self, failure: Watched) -> bool:
        """A pass on a foreign branch answers only its own trail's failures."""
        if not self._is_foreign(failure):
            return False
        later = self._executions.all[self._executions.position[failure] + 1 :][:_MOST_COMPARED]
        own = (run for run in later if run.row.trail == failure.row.trail and run.outcome == "pass")
        return any(run.command == failure.command or self._executions.is_gate(run) for run in own)

    def _is_excused(self, failure: Watched) -> bool:
        """A failure that was announced is excused, unless it is the gate's on the final code."""
        if not failure.expected_to_fail:
            return False
        if not self._executions.is_gate(failure):
            return True
        return self._ran_on_other_code(failure)

    def _ran_on_other_code(self, run: Watched) -> bool:
        difference = self._since(run)
        return difference is not None and not difference.same

    def _since(self, run: Watched) -> Difference | None:
        changes = self._runs.diff_by_row.get(run.row)
        return self._executions.since(run, changes) if changes else None

    def is_answered(self, failure: Execution) -> bool:
        """Whether a later pass, watched or recorded, checked at least as much."""
        same = self._last_pass_of.get((failure.command, failure.folder))
        # If a pipe hid the status, only a new summary shows that the tests now pass.
        if same and self._is_later(same, failure) and (same.passed or not failure.is_test):
            return True
        suspects = failure.suspects
        if suspects and all(self._is_covered(each, failure) for each in suspects):
            return True
        green_gates = [run for run in self._green_gates if self._is_later(run, failure)]
        if failure.is_test:
            return any(_is_wider_suite(gate, failure) for gate in green_gates)
        return bool(green_gates) and _was_only_a_step(failure)

    def _is_baseline(self, failure: Watched) -> bool:
        """Whether it failed on other code, as under `git stash`, and the same check has passed on the final code."""
        if not (failure.is_check or self._executions.is_gate(failure)) or not self._ran_on_other_code(failure):
            return False
        changes = self._runs.diff_by_row[failure.row]
        passes = [
            run for run in self._passes if isinstance(run, Watched) and self._runs.diff_by_row.get(run.row) is changes
        ]
        checks = [each for each in failure.suspects if each.words[0] != "git"]
        for run in passes[-_MOST_ON_FINAL_CODE:]:
            is_covered = checks and all(any(covers(ran, each) for ran in run.passed) for each in checks)
            is_wider = failure.is_test and self._executions.is_gate(run) and _is_wider_suite(run, failure)
            if (is_covered or is_wider) and (difference := self._since(run)) and difference.same and difference.exact:
                return True
        return False

    def _was_continued(self, failure: Watched) -> bool:
        """Whether git stopped at a conflict, and the rebase or merge was then carried through."""
        action = _git_action(failure)
        if action not in _MAY_CONFLICT or exit_status(failure.row) != 1:
            return False
        for run in self._executions.all[self._executions.position[failure] + 1 :]:
            if run.outcome != "pass" or not self._scope.trusts(run.row):
                continue
            if _git_action(run) in _MAY_CONFLICT:
                flags = {word for each in run.invocations for word in each.words}
                if flags & {"--continue", "--skip", "--abort"}:
                    return "--abort" not in flags
            # Where nobody watched it go on, a green gate on a new commit shows that it did.
            elif run.passed and self._executions.is_gate(run) and commit_of(run.row) != commit_of(failure.row):
                return True
        return False

    def _is_covered(self, invocation: Invocation, failure: Execution) -> bool:
        passes = list(self._passes_by_program.get(_program(invocation), {}).items())[-_MOST_COMPARED:]
        later = [each for each, run in passes if self._is_later(run, failure)]
        if invocation.purpose == "setup":
            return any(each.purpose == "setup" for each in later)  # a download, retried from anywhere
        return any(covers(each, invocation) for each in later)

    def _is_later(self, run: Execution, failure: Execution) -> bool:
        if isinstance(run, Watched) and isinstance(failure, Watched):
            return self._executions.position[run] > self._executions.position[failure]
        place = self._place(run)
        failure_place = self._place(failure)
        if place is not None and failure_place is not None:
            return place > failure_place
        time = run.time
        failure_time = failure.time
        return bool(time and failure_time and time > failure_time)

    def _place(self, run: Execution) -> float | None:
        """Where it stands among the transcripts' steps."""
        if isinstance(run, Recorded):
            return run.index
        if isinstance(run, Watched) and run.row in self._timeline.places:
            return self._timeline.places[run.row] - 0.5
        return None

    @cached_property
    def _passes(self) -> list[Execution]:
        """Oldest first."""
        watched = (run for run in self._executions.all if not self._is_foreign(run))
        runs: list[Execution] = [run for run in watched if self._scope.trusts(run.row)]
        if self._timeline.runs and self._scope.trusts_transcripts:
            runs = list(heapq.merge(runs, self._timeline.runs, key=lambda run: run.time or _LATEST))
        return [run for run in runs if run.outcome == "pass"]

    @cached_property
    def _last_pass_of(self) -> dict[tuple[str, str], Execution]:
        return {(run.command, run.folder): run for run in self._passes}

    @cached_property
    def _passes_by_program(self) -> dict[str, dict[Invocation, Execution]]:
        found: dict[str, dict[Invocation, Execution]] = {}
        for run in self._passes:
            for invocation in run.passed:
                found.setdefault(_program(invocation), {})[invocation] = run
        return found

    @cached_property
    def _green_gates(self) -> list[Execution]:
        latest = [run for run in self._passes if self._last_pass_of[run.command, run.folder] is run][-_MOST_COMPARED:]
        return [run for run in latest if run.passed and self._executions.is_gate(run)]


def _program(invocation: Invocation) -> str:
    return invocation.runner or program_of(invocation.words)


def _git_action(run: Execution) -> str:
    """The subcommand, if the last of the command line's work is done by git."""
    if run.is_check or not run.suspects or _program(run.suspects[-1]) != "git":
        return ""
    arguments = run.suspects[-1].words[1:]
    return next((word for word in arguments if not word.startswith("-") and "=" not in word), "")


def _was_only_a_step(failure: Execution) -> bool:
    """Whether the command looked at or fetched something, so that a green gate makes its failure history."""
    if failure.is_check:
        return False
    if all(each.purpose in ("probe", "setup") for each in failure.invocations):
        return True
    return isinstance(failure, Watched) and bool(_FINDING_OUT.search(f"{failure.row.phase} {failure.row.decision}"))


def _is_wider_suite(gate: Execution, failure: Execution) -> bool:
    """Whether a green gate ran the failed tests by another road, as `make test` runs pytest's."""
    if not any(_holds(ran.folder, failed.folder) for ran in gate.passed for failed in failure.suspects):
        return False
    if not (gate.summary and failure.summary):
        # With no counts to compare, only the project's own script is taken to hold a runner's tests.
        is_script = any(each.whole_suite and not each.runner for each in gate.passed)
        return is_script and all(each.runner for each in failure.suspects)
    # Another script, such as `make e2e`, may use the same runner for other tests.
    is_plain = all(each.runner or each.whole_suite for each in failure.suspects)
    if all(each.runner for each in (*failure.suspects, *gate.suspects)):
        return False  # two runners' own command lines were already compared
    return is_plain and gate.summary.runner == failure.summary.runner and _ran(gate.summary) >= _ran(failure.summary)


def _holds(folder: str, other: str) -> bool:
    return not folder or f"{other}/".startswith(f"{folder}/")


def _ran(summary: Summary) -> int:
    return summary.passed + summary.failed
