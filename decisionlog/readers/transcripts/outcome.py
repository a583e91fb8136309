"""How a recorded command ended, as far as its status and output really show."""

from typing import Literal

from decisionlog.readers.commands.model import COULD_NOT_RUN, Invocation, Summary
from decisionlog.readers.commands.parse import parse_command
from decisionlog.readers.commands.programs import needs_no_parsing
from decisionlog.readers.transcripts.model import Command

CommandOutcome = Literal["pass", "fail", "unverified", "unknown"]


def checks_of(command: Command) -> list[Invocation]:
    """The test runs and other checks in the command line."""
    if needs_no_parsing(command.text):
        return []
    return [each for each in parse_command(command.text) if each.is_check]


def summary_of(command: Command) -> Summary | None:
    """None where the command only printed a summary, as `cat test.log` does."""
    if command.summary and any(each.purpose in ("test", "check", "other") for each in parse_command(command.text)):
        return command.summary
    return None


def outcome_of(command: Command) -> CommandOutcome:
    """Unknown wherever a pipe or a later command hides the status and the output says nothing."""
    invocations = parse_command(command.text)
    work = checks_of(command) or [each for each in invocations if each.purpose != "probe"] or list(invocations)
    summary = summary_of(command)
    if summary and (summary.interrupted or summary.may_be_fixed):
        return "unknown"  # one command may run the tests, change the code, and run them again
    if summary and summary.failed:
        return "fail"
    if summary and summary.outcome == "unverified" and not _may_be_partial(command, work):
        return "unverified"
    if command.status and work and not work[-1].status_masked:
        # The status may also be that of a step after the check, such as a commit.
        is_alone = work[-1] is invocations[-1] or not checks_of(command)
        return "fail" if is_alone and command.status < COULD_NOT_RUN else "unknown"
    if command.status == 0 and work and not any(each.status_masked for each in work):
        return "pass"
    if summary and summary.passed and not _may_be_partial(command, work):
        return "pass"
    return "unknown"


def _may_be_partial(command: Command, work: list[Invocation]) -> bool:
    """Whether a failure could lie in output that is not there."""
    was_stopped = (command.status or 0) >= COULD_NOT_RUN
    return was_stopped or command.output_cut or any(each.output_filtered for each in work)
