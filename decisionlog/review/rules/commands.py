"""Commands that passed by luck, skipped git's hooks or never ended."""

from collections import Counter
from collections.abc import Iterator

from decisionlog.printable import clean
from decisionlog.readers.commands.hooks import how_hooks_are_bypassed
from decisionlog.readers.commands.model import COULD_NOT_RUN
from decisionlog.readers.commands.parse import parse_command
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.executions import Executions, Watched
from decisionlog.run.project import Project
from decisionlog.text import code, code_listing, plural, quote
from decisionlog.trail.running import abandoned
from decisionlog.trail.watched import exit_status

_REMEDY = "Before you merge, run the checks that the hooks would have run."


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
    if (exit_status(red.row) or 0) >= COULD_NOT_RUN or _programs(red) != _programs(green):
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
        reason += f" It failed in {code_listing(red.summary.failing)}."
    rows = [run.row for run in (red, green) if run.row.trail == red.row.trail]
    return flaky.on_rows(rows, reason, "The pass may be luck. Read the failure, or run `declog verify` again.")


@rule(
    "hooks-bypassed",
    "warning",
    "A watched or recorded command turned git's hooks off",
    title="Git's hooks were skipped",
    advice="Run the checks that the hooks would have run.",
)
def hooks_bypassed(project: Project) -> Iterator[Finding]:
    for run in project.executions.all:
        if project.in_scope(run.row) and (how := how_hooks_are_bypassed(run.command)):
            reason = f"{code(run.command)} turned git's hooks off with {code(how)}."
            yield hooks_bypassed.on_rows([run.row], reason, _REMEDY)
    timeline = project.timeline
    ways: Counter[str] = Counter()
    for command, step in timeline.commands():
        # A scratch repository's hooks guard nothing, and `declog exec` has a row of its own.
        if "declog exec" not in command.text and (how := how_hooks_are_bypassed(command.text)):
            folders = [each.folder for each in parse_command(command.text, command.folder)]
            ways[how] += all(step.relative(folder) is not None for folder in folders)
    for how, count in (+ways).items():
        shown = timeline.shown(how) if how.startswith("SKIP=") else how  # the only way that holds free text
        reason = f"{plural(count, 'command')} in the transcript turned git's hooks off with {code(shown)}."
        yield hooks_bypassed.on_transcript(timeline, reason, _REMEDY, key=how)


@rule(
    "never-ended",
    "warning",
    "`exec` or `verify` began a command, and was killed before it could log the ending",
    title="A command never finished",
    advice="Run the same command again with `declog exec`.",
)
def never_ended(project: Project) -> Iterator[Finding]:
    branch = project.repo.branch if project.repo else ""
    killed = abandoned(project.root).values()
    last_of_each = {(begun.trail, begun.command, begun.folder, begun.branch): begun for begun in killed}
    for begun in last_of_each.values():
        if begun.branch and branch and begun.branch != branch:
            continue
        reason = (
            f"{quote(begun.decision)} began {code(begun.command)} at {clean(begun.ts[:40])}, "
            "and declog was killed before it could log how that ended."
        )
        yield never_ended.on_file(clean(begun.trail), reason, "Its result is unknown. Run it again to find out.")
