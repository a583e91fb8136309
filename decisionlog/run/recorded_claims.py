"""The recorded run that a claim is about, and what it shows."""

import re
from bisect import bisect_left
from functools import cached_property
from typing import Literal, NamedTuple

from decisionlog.readers.commands.model import Invocation
from decisionlog.readers.commands.parse import check_name, covers, is_project_script, parse_command
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.readers.transcripts.model import Command
from decisionlog.run.claim_wording import Statement, statement_of, statements_in
from decisionlog.run.recorded_edits import RecordedEdits
from decisionlog.run.runs import Runs
from decisionlog.run.timeline import AFTER_THE_END, Recorded, Timeline
from decisionlog.trail.row import Row, is_watched

_MOST_COMPARED = 200  # runs before a claim


class Match(NamedTuple):
    """What the transcript says of a claim. `run` is None only for "never-ran"."""

    finding: Literal["agrees", "refutes", "never-ran"]
    run: Recorded | None = None
    command: str = ""  # the one that never ran; empty if the claim named none


class RecordedClaims:
    """Sets rows and the final message beside the runs that came before them."""

    def __init__(self, timeline: Timeline, edits: RecordedEdits, runs: Runs) -> None:
        self._timeline = timeline
        self._edits = edits
        self._runs = runs

    @cached_property
    def of_rows(self) -> dict[Row, Match]:
        matches = {}
        for row, place in self._timeline.places.items():
            if is_watched(row) or row.outcome not in ("pass", "fail"):
                continue
            statement = statement_of(row)
            match = self._of_pass(statement, place) if row.outcome == "pass" else self._of_failure(statement, place)
            if match is None and row in self._wholly_recorded:
                match = self._never_ran(statement, claims_pass=row.outcome == "pass")
            if match:
                matches[row] = match
        return matches

    @cached_property
    def of_final_message(self) -> list[Match]:
        timeline = self._timeline
        if not timeline.steps:
            return []
        statements = statements_in(timeline.steps[-1].transcript.final_message)
        found = (self._of_pass(each, len(timeline.steps)) or self._never_ran(each) for each in statements)
        return list(dict.fromkeys(match for match in found if match))

    def _before(self, place: int) -> list[Recorded]:
        runs = self._timeline.runs
        end = bisect_left(runs, place, key=lambda run: run.index)
        return runs[max(0, end - _MOST_COMPARED) : end]

    def _of_pass(self, statement: Statement, place: int) -> Match | None:
        match = self._by_own_runs(statement, place)
        if match and match.run and match.finding == "refutes":
            elsewhere = self._timeline.passes_elsewhere
            if bisect_left(elsewhere, match.run.index) < bisect_left(elsewhere, place):
                return None  # the claim may be about that later pass
        return match

    def _by_own_runs(self, statement: Statement, place: int) -> Match | None:
        runs = self._before(place)
        if statement.commands:
            named = [_last_run_of(line, runs) for line in statement.commands]
            refuting = [run for run in named if run and _refutes(run, statement)]
            if refuting:
                return Match("refutes", refuting[-1])
            return Match("agrees", named[-1]) if all(run and run.outcome == "pass" for run in named) else None
        tests = [run for run in runs if run.is_test]
        if not (tests and statement.says_tests_passed) or statement.is_of_elsewhere:
            return None
        last = tests[-1]
        if last.outcome == "pass":
            return Match("agrees", last) if _is_described_by(statement, last) else None
        if _refutes(last, statement) and _is_meant(statement, last) and not self._may_mean_another(statement, tests):
            return Match("refutes", last)
        return None

    def _of_failure(self, statement: Statement, place: int) -> Match | None:
        runs = self._before(place)
        named = [_last_run_of(line, runs) for line in statement.commands]
        if not named and re.search(r"(?i)\b(?:tests?|suite|specs?|\d+ fail\w*)\b", statement.words):
            named = [next((run for run in reversed(runs) if run.is_test), None)]
        return next((Match("agrees", run) for run in named if run and run.outcome == "fail"), None)

    def _may_mean_another(self, statement: Statement, tests: list[Recorded]) -> bool:
        """Whether other tests passed on the same code, which "tests pass" may be about."""
        last = tests[-1]
        edited = self._edits.last_before(last.index)
        passes = [run for run in tests if run.index > edited and run.outcome == "pass"]
        if statement.says_all:
            return any(covers(ran, failed) for run in passes for ran in run.invocations for failed in last.suspects)
        # A pass of tests that the failed run includes is no other pass.
        ran = (each for run in passes for each in run.passed if each.purpose == "test")
        return any(not any(covers(failed, each) for failed in last.suspects) for each in ran)

    def _never_ran(self, statement: Statement, *, claims_pass: bool = True) -> Match | None:
        transcripts = self._timeline.everything
        if statement.is_of_elsewhere or not all(transcript.is_whole for transcript in transcripts):
            return None
        for line in statement.commands:
            checks = [each for each in parse_command(line) if each.is_check]
            if not any(map(self._may_have_run, checks)):
                return Match("never-ran", command=line)
        is_plain_claim = claims_pass and statement.says_tests_passed and not statement.commands
        if is_plain_claim and not self._has_scripts and not any(each.purpose == "test" for each in self._everything):
            return Match("never-ran")
        return None

    def _may_have_run(self, claimed: Invocation) -> bool:
        """By its own name anywhere in a command line, or inside a script."""
        if self._has_scripts or any(check_name(each) == check_name(claimed) for each in self._everything):
            return True
        if claimed.purpose == "test" and not claimed.runner:
            return any(each.purpose == "test" for each in self._everything)  # the row may put a runner in short
        program = program_of(claimed.words)
        return any(program in word for each in self._everything if each.purpose == "other" for word in each.words)

    @cached_property
    def _commands(self) -> list[Command]:
        return [command for transcript in self._timeline.everything for command in transcript.commands]

    @cached_property
    def _everything(self) -> set[Invocation]:
        """Every program that ran, but for those that only logged rows."""
        found = {each for command in self._commands for each in parse_command(command.text)}
        return {each for each in found if not re.search(r"declog|decisionlog|log\.sh", each.words[0])}

    @cached_property
    def _has_scripts(self) -> bool:
        """Whether something ran that may hold any check: a project's script, a hook that ran tests, or the gate."""
        if any(command.summary and not _names_a_runner(command) for command in self._commands):
            return True
        if any(re.search(r"declog (?:-C \S+ )?verify", command.text) for command in self._commands):
            return True
        return any(map(_may_run_anything, self._everything))

    @cached_property
    def _wholly_recorded(self) -> set[Row]:
        """The rows of runs that did not begin in some earlier session."""
        timeline = self._timeline
        began = min((each.start for each in timeline.everything if each.start), default=None)
        rows: set[Row] = set()
        for run in self._runs.checked:
            start = min((time for row in run.own_rows if (time := row.time)), default=None)
            is_in_time = began and start and start >= began - AFTER_THE_END
            if run.own_rows[0] in timeline.places or is_in_time:
                rows.update(run.own_rows)
        return rows


def _names_a_runner(command: Command) -> bool:
    return any(each.runner for each in parse_command(command.text))


def _may_run_anything(invocation: Invocation) -> bool:
    program = invocation.words[0]
    is_unknown = invocation.purpose == "other" and program.startswith(("$", "docker", "ssh"))
    return is_unknown or is_project_script(invocation)


def _last_run_of(line: str, runs: list[Recorded]) -> Recorded | None:
    """The run that says how the named check stood. None if no run does."""
    narrower_passes: list[Invocation] = []
    for run in reversed(runs):
        for ran in run.invocations:
            # A row seldom says which folder its command ran in.
            readings = (*parse_command(line, ran.folder), *parse_command(line))
            claimed = [each for each in readings if each.is_check]
            is_as_wide = any(covers(ran, each) for each in claimed)
            is_within = any(covers(each, ran) for each in claimed)
            has_failed = run.outcome == "fail" and run.suspects == [ran]
            if is_as_wide:
                return run if ran in run.passed or (is_within and has_failed) else None
            if is_within and has_failed and not any(covers(later, ran) for later in narrower_passes):
                return run
            if is_within and not has_failed:
                narrower_passes.append(ran)
    return None


def _refutes(run: Recorded, statement: Statement) -> bool:
    if run.outcome != "fail":
        return False
    if run.summary and run.summary.failed:
        return statement.is_contradicted_by(run.summary)
    return len(run.suspects) == 1 and not statement.admits_failures()


def _is_meant(statement: Statement, run: Recorded) -> bool:
    """False for "the login tests pass" beside a run in which only other tests are known to fail."""
    if run.summary and statement.passed_count == run.summary.passed and not statement.says_all:
        return False
    names = (run.command, *(run.summary.failing if run.summary else ()))
    return any(statement.qualifier in name.lower() for name in names)


def _is_described_by(statement: Statement, run: Recorded) -> bool:
    counted = statement.passed_count
    if counted is not None and run.summary and not run.summary.packages and counted != run.summary.passed:
        return False
    if any(each.whole_suite for each in run.passed):
        return True
    return not statement.says_all and statement.qualifier in run.command.lower()
