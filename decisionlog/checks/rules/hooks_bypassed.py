"""Commands that turned git's hooks off."""

from collections.abc import Iterator

from decisionlog.checks.command_runs import CommandRuns
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding
from decisionlog.checks.rule import rule
from decisionlog.testruns.hooks import how_hooks_are_bypassed
from decisionlog.text import code


@rule("hooks-bypassed", "warning", "A watched or recorded command turned git's hooks off")
def hooks_bypassed(context: CheckContext) -> Iterator[Finding]:
    for run in context.shared(CommandRuns).all:
        if context.in_scope(run.row) and (how := how_hooks_are_bypassed(run.command)):
            reason = f"{code(run.command)} turned git's hooks off with {code(how)}."
            yield hooks_bypassed.on_rows([run.row], reason, "Run the checks that the hooks would have run.")
