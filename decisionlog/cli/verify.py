"""`declog verify`."""

import os
from pathlib import Path

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, print_stderr
from decisionlog.trail.paths import find_root

_MOST_LISTED = 20  # places to read


@click.command()
@options.trail_argument
@click.option("--base", metavar="REF", help="Take the gate and the tests from REF. Default: the default branch.")
@click.option("--base-tests", is_flag=True, help="Also run the base's tests against this code, in a scratch copy.")
@click.option(
    "--rows-to",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Afterwards, append the new rows' ids to FILE, for $DECLOG_VERIFIED_ROWS.",
)
def verify(trail: str, base: str | None, base_tests: bool, rows_to: Path | None) -> None:
    """Run the gate, and see whether its tests notice each change.

    The gate is `[gate] commands` in the settings that the base has committed. The exit status is 1 if one fails.
    If all pass, each change is taken back in a scratch copy, to see whether a test fails without it.
    The checks of an open run's brief are run too, and one that fails also makes the exit status 1.

    \b
    $ declog verify night --base origin/main --base-tests
    """
    from decisionlog.actions.hosts.github.environment import GitHubEnvironment
    from decisionlog.actions.verify import find_gate, run_gate
    from decisionlog.run.proof import proof_sentence
    from decisionlog.text import code, code_listing

    root = find_root()
    gate = find_gate(root, trail, base or GitHubEnvironment(os.environ).base())
    done = run_gate(root, trail, gate, base_tests=base_tests, say=print_stderr)
    for command, run in done.runs:
        print_stderr(f"{run.written.id}  {run.outcome}  {code(command)}: {run.written.cells[-1]}")
    if done.proof:
        print_stderr(f"{done.row_ids[len(done.runs)]}  {proof_sentence([done.proof])}")
        for spot in done.proof.to_read[:_MOST_LISTED]:
            print_stderr(f"  {spot.sentence}")
    for check, run in done.checks:
        also = "; it also passes on the base" if check in done.pass_on_base else ""
        print_stderr(
            f"{run.written.id}  {run.outcome}  ask {check.number}, {code(check.command)}: {run.written.cells[-1]}{also}"
        )
    if answer := done.base_tests:
        label = "base-tests-fail" if answer.state == "fail" else answer.state
        print_stderr(f"{done.row_ids[-1]}  {label}  {answer.result}: {answer.detail}")
        if answer.failing:
            print_stderr(f"The base's tests that fail: {code_listing(answer.failing, 50)}.")
    if rows_to:
        with rows_to.open("a", encoding="utf-8") as file:
            file.write(" ".join(done.row_ids) + "\n")
    if done.failed or done.failed_checks:
        raise click.exceptions.Exit(FINDINGS)
