"""`declog log`, `exec` and `resolve`."""

from typing import Any

import click

from decisionlog.actions import log as log_action
from decisionlog.actions.log import ask_warnings, repeat_warnings
from decisionlog.cli import options
from decisionlog.cli.output import emit, print_stderr
from decisionlog.cli.prompts import confirm, open_ledger_service, person_options
from decisionlog.trail.append import handing_back
from decisionlog.trail.fields import RATINGS
from decisionlog.trail.outcome import OUTCOMES
from decisionlog.trail.paths import find_root

subject_arguments = options.together(options.trail_argument, *map(click.argument, ("phase", "decision", "why")))
outcome_option = click.option(
    "--outcome", type=click.Choice(OUTCOMES), help="How it went. Default: read from the result's words."
)
ask_option = click.option(
    "--ask", metavar="N", multiple=True, help="An ask of the brief that this answers. Repeatable."
)


@click.command(cls=options.CellsFirst)
@subject_arguments
@click.argument("evidence")
@click.argument("result")
@outcome_option
@ask_option
@options.field_options
@options.stamp_options
def log(trail: str, phase: str, decision: str, why: str, evidence: str, result: str, **fields: Any) -> None:
    """Append a decision to a trail, and print its id.

    A cell may be any text, so options go after the cells.

    \b
    $ declog log night db "added an index" "slow page" db.py:40 open
    $ declog log night ci "muted a test" flaky ci.yml done --outcome open --type shortcut
    """
    cells = [phase, decision, why, evidence, result]
    root = find_root()
    written = log_action.log(root, trail, cells, fields, parse_inline_fields=True)
    emit([written.id])
    for warning in [*repeat_warnings(root, decision, result), *ask_warnings(root, written)]:
        print_stderr(warning)


@click.command("exec", cls=options.CellsFirst)
@subject_arguments
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--expect-fail", is_flag=True, help="Say beforehand that it should fail, as a new test does.")
@ask_option
@options.field_options
@options.stamp_options
def exec_command(
    trail: str, phase: str, decision: str, why: str, command: tuple[str, ...], expect_fail: bool, **fields: Any
) -> None:
    """Run a command, and log its real result and output.

    No shell is used. The row's id goes to stderr, and the exit status is the command's.

    \b
    $ declog exec night verify "ran the suite" "the gate" -- pytest -q
    """
    from decisionlog.actions.exec import execute
    from decisionlog.process import Launch

    cells = [phase, decision, why]
    root = find_root()
    executed = execute(root, trail, cells, Launch.from_words(command), fields, expect_fail=expect_fail)
    for warning in ask_warnings(root, executed.written):
        print_stderr(warning)
    click.echo(executed.written.id, err=True)
    raise click.exceptions.Exit(executed.status)


@click.command(cls=options.CellsFirst)
@options.row_argument
@click.argument("result")
@click.option("--why", default="", help="Why it turned out so. Default: the row's own why.")
@click.option("--evidence", default="", help="What shows it.")
@outcome_option
@ask_option
@click.option("--rating", type=click.Choice(RATINGS), help="How good the decision proved.")
@options.stamp_options
@person_options
def resolve(row: str, result: str, why: str, evidence: str, by: str | None, yes: bool, **fields: Any) -> None:
    """Close a row, an action item or a decision with how it turned out.

    Closing a decision in the ledger asks for the same confirmation as approving it.

    \b
    $ declog resolve night:last "tests green" --rating good
    """
    from decisionlog.actions.resolve import Resolution

    with handing_back([row, why, evidence, result]):
        service = open_ledger_service(row)
        target = service.find(row)
    resolution = Resolution(service, target, result, why, evidence, fields, person_decided=yes)
    if resolution.needs_person:
        confirm("Close this decision?", resolution.describe(), yes)
    if resolution.leaves_decision_open:
        print_stderr("The decision in the ledger stays open. A person closes it by adding --yes.")
    written = resolution.record(by, parse_inline_fields=True)
    emit([written.id])
    for warning in ask_warnings(service.root, written):
        print_stderr(warning)
