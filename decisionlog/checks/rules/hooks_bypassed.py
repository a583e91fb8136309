"""Commands that turned git's hooks off."""

from collections import Counter
from collections.abc import Iterator

from decisionlog.checks.finding import Finding
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.testruns.commands import parse_command
from decisionlog.testruns.hooks import how_hooks_are_bypassed
from decisionlog.text import code, plural

_REMEDY = "Before you merge, run the checks that the hooks would have run."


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
