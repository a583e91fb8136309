"""Run the base's tests and test settings against the branch's code."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from decisionlog.errors import SystemFault
from decisionlog.git.repo import Repo
from decisionlog.process import Output, run_to_end
from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.readers.commands.model import Summary
from decisionlog.readers.commands.parse import parse_command
from decisionlog.text import code
from decisionlog.trail.kept_files import summary_in
from decisionlog.trail.watched import BaseTests

_CANNOT_START = (126, 127)


class Attempt(NamedTuple):
    """How one of the gate's commands ended."""

    command: str
    status: int
    summary: Summary | None

    @property
    def failed(self) -> bool:
        return bool(self.status or self.failed_tests)

    @property
    def failed_tests(self) -> int:
        return self.summary.failed if self.summary else 0

    @property
    def failing(self) -> tuple[str, ...]:
        return self.summary.failing if self.summary else ()

    @property
    def text(self) -> str:
        if self.summary is None:
            return f"{code(self.command)} gave exit {self.status}"
        return f"{code(self.command)} gave exit {self.status} ({self.summary.text})"


def run_base_tests(
    repo: Repo, commit: str, gate: Sequence[Attempt], minutes: float, say: Callable[[str], None]
) -> tuple[BaseTests, bytes]:
    """The answer, and the output of the base's tests. `gate` is how the commands ended in the user's own tree."""
    own = {attempt.command: attempt for attempt in gate if not _only_installs(attempt.command)}
    output = Output()
    try:
        say(f"Running the tests of {repo.short_id(commit)} against this code, in a scratch copy.")
        with ScratchCopy(repo, tests_from=commit) as copy:
            attempts = _run_all(list(own), copy, minutes, output)
        answer = _judge(commit, attempts, own)
        passed_before = [attempt.command for attempt in attempts if attempt.failed and not own[attempt.command].failed]
        if answer.state == "fail" and passed_before:
            say("Running this branch's own tests in a scratch copy, to see whether the copy is at fault.")
            with ScratchCopy(repo) as copy:
                controls = _run_all(list(own), copy, minutes, Output())
            answer = _judge_again(commit, attempts, own, controls)
    except TimeoutError:
        answer = BaseTests(commit, "not-checked", f"the gate did not finish in {minutes:g} min in the scratch copy")
    except (OSError, SystemFault, ValueError) as error:
        answer = BaseTests(commit, "not-checked", f"the scratch copy could not be made ({error})")
    return answer, output.kept()


def _only_installs(command: str) -> bool:
    """The copy already has the dependencies, and `pip install -e .` there would point the user's Python at it."""
    invocations = parse_command(command)
    return bool(invocations) and all(each.purpose == "setup" for each in invocations)


def _run_all(commands: Sequence[str], copy: ScratchCopy, minutes: float, output: Output) -> list[Attempt]:
    attempts = []
    deadline = time.monotonic() + minutes * 60
    for command in commands:
        with run_to_end(copy.command(command, deadline - time.monotonic())) as finished:
            kept = finished.output.kept()
        output.add(kept)
        attempts.append(Attempt(command, finished.status, summary_in(kept)))
        if finished.out_of_time:
            raise TimeoutError
        if finished.was_stopped:
            raise KeyboardInterrupt
    return attempts


def _judge(commit: str, attempts: Sequence[Attempt], own: dict[str, Attempt]) -> BaseTests:
    # Where some commands print counts of tests, the others are taken for linters and builds.
    tests = [attempt for attempt in attempts if attempt.summary or own[attempt.command].summary] or list(attempts)
    if failures := [attempt for attempt in tests if _blames_the_code(attempt, own[attempt.command])]:
        names = dict.fromkeys(name for attempt in failures for name in attempt.failing)
        return BaseTests(commit, "fail", _texts(failures), tuple(names))
    if silent := [attempt for attempt in tests if not _shows_a_pass(attempt, own[attempt.command])]:
        return BaseTests(commit, "not-checked", f"{_texts(silent)} in the scratch copy, and no test was seen to run")
    if not tests:
        return BaseTests(commit, "not-checked", "the gate runs no tests")
    return BaseTests(commit, "pass", _texts(tests))


def _blames_the_code(attempt: Attempt, own: Attempt) -> bool:
    if attempt.summary or own.summary:
        return bool(attempt.failed_tests)
    # The runner is not a known one, so only a status that differs from the branch's own says anything.
    return attempt.failed and attempt.status not in _CANNOT_START and not own.failed


def _shows_a_pass(attempt: Attempt, own: Attempt) -> bool:
    if attempt.summary:
        # The status may be that of a coverage floor, which new code misses without its new tests.
        return attempt.summary.outcome == "pass"
    return own.summary is None and not attempt.failed


def _judge_again(
    commit: str, attempts: Sequence[Attempt], own: dict[str, Attempt], controls: Sequence[Attempt]
) -> BaseTests:
    """Leave out what also fails in a copy with the branch's own tests, though it passes in the user's tree."""
    faults = {each.command: each for each in controls if each.failed and not own[each.command].failed}
    sound = []
    for attempt in attempts:
        fault = faults.get(attempt.command)
        if fault is None or (fault.failing and set(attempt.failing) - set(fault.failing)):
            sound.append(attempt)
    answer = _judge(commit, sound, own)
    if answer.state == "fail":
        doubtful = {name for fault in faults.values() for name in fault.failing}
        return answer._replace(failing=tuple(name for name in answer.failing if name not in doubtful))
    cause = f"{_texts(list(faults.values()))} in a scratch copy even with the branch's own tests"
    return BaseTests(commit, "not-checked", cause)


def _texts(attempts: Sequence[Attempt]) -> str:
    return " and ".join(attempt.text for attempt in attempts)
