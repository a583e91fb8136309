"""Checks that failed and then passed with nothing changed."""

from collections.abc import Iterator

from decisionlog.checks.command_runs import Executions, Watched
from decisionlog.checks.finding import Finding
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.text import code, listing
from decisionlog.trail.watched import exit_status

_COULD_NOT_RUN = 124  # statuses from here up mean a time limit, a missing program or a signal


@rule(
    "flaky",
    "warning",
    "A gate command or test run failed and then passed on the same content",
    title="Failed, then passed with no change",
    advice="Find out why it failed, and log the cause.",
)
def flaky(project: Project) -> Iterator[Finding]:
    executions = project.executions
    runs = [run for run in executions.all if project.in_scope(run.row)]
    reported = set()
    for red, green in executions.red_then_green(runs):
        if (red.row.trail, red.command) in reported or not _is_a_plain_rerun(executions, red, green):
            continue
        difference = executions.between(red, green)
        if difference and difference.identical:
            reported.add((red.row.trail, red.command))
            yield _finding(red, green)


def _is_a_plain_rerun(executions: Executions, red: Watched, green: Watched) -> bool:
    """False where something other than chance explains the pass."""
    if green.outcome != "pass" or red.expected_to_fail or not (red.is_test or executions.is_gate(red)):
        return False
    if (exit_status(red.row) or 0) >= _COULD_NOT_RUN or _programs(red) != _programs(green):
        return False
    # An install or a started service changes what is outside the repository.
    between = executions.all[executions.position[red] + 1 : executions.position[green]]
    return not any(each.purpose in ("setup", "other") for run in between for each in run.invocations)


def _programs(run: Watched) -> list[object]:
    """What the command line runs, however its output is piped."""
    work = [each for each in run.invocations if each.purpose != "probe"]
    return [(each.environment, each.folder, each.runner if each.whole_suite else each.words) for each in work]


def _finding(red: Watched, green: Watched) -> Finding:
    reason = f"{red.label} failed, and then passed with nothing changed."
    if red.summary and red.summary.failing:
        reason += f" It failed in {listing([code(name) for name in red.summary.failing])}."
    rows = [run.row for run in (red, green) if run.row.trail == red.row.trail]
    return flaky.on_rows(rows, reason, "The pass may be luck. Read the failure, or run `declog verify` again.")
