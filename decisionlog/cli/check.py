"""`declog check`, `mark` and `feedback`."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, emit_json, print_stderr, progress_bar, terminal_writer

if TYPE_CHECKING:
    from decisionlog.checks.engine import CheckResult


@contextmanager
def checked(trails: Sequence[str], base: str | None = None) -> Iterator["CheckResult"]:
    from decisionlog.actions.check import open_context
    from decisionlog.checks import engine as rules

    with progress_bar() as advance:
        context = open_context(trails, base, print_stderr)
        check_result = rules.check(context, lambda step, done, total: advance(f"Checking {step}", done, total))
    with closing(context):
        yield check_result


@click.command()
@options.trails_argument
@options.base_option
@options.fail_on_option
@click.option("--all", "cleared", is_flag=True, help="Also list findings that a reviewer cleared.")
@options.json_option
def check(trails: tuple[str, ...], base: str | None, fail_on: str, cleared: bool, as_json: bool) -> None:
    """Say what to distrust, worst first.

    \b
    $ declog check --base origin/main
    """
    from decisionlog.render.data.objects import evidence_data, finding_data
    from decisionlog.render.symbols import HOW_TO_START
    from decisionlog.render.terminal.findings import lint, runs_of

    with checked(trails, base) as check_result:
        if as_json:
            findings = [finding_data(finding) for finding in (check_result.all if cleared else check_result.open)]
            runs = [
                {
                    "trail": run.last.trail,
                    "rows": len(run.rows),
                    "outcome": run.last.outcome,
                    "ending": run.ending,
                }
                for _, run in runs_of(check_result)
            ]
            emit_json({"findings": findings, "evidence": evidence_data(check_result), "runs": runs})
        elif check_result.all or check_result.context.trailset.trails or check_result.context.trailset.ledger_file.rows:
            emit(lint(terminal_writer(), check_result, cleared=cleared))
        else:
            print_stderr(HOW_TO_START)
        raise click.exceptions.Exit(FINDINGS if check_result.fails(fail_on) else 0)


@click.command()
@options.row_argument
@click.argument("word", metavar="ok|flag", type=click.Choice(["ok", "flag"]))
@click.option("--note", default="", help="What the next run should know.")
@options.by_option
@options.base_option
def mark(row: str, word: str, note: str, by: str | None, base: str | None) -> None:
    """Accept a row and its findings, or flag it.

    A later mark on the row takes this one back.

    \b
    $ declog mark 9f2c flag --note "needs a load test"
    """
    from decisionlog.actions import mark as marking
    from decisionlog.trailset.load import trails_in

    with checked(trails_in(row), base) as check_result:
        emit([marking.mark(check_result, marking.markable(check_result, row), word, note, by).id])


@click.command()
@options.trails_argument
@options.json_option
def feedback(trails: tuple[str, ...], as_json: bool) -> None:
    """Print the flagged rows and notes, for the next run.

    \b
    $ declog feedback night > feedback.md
    """
    from decisionlog.render.markdown.feedback import feedback_markdown, flags_data
    from decisionlog.trailset.load import open_trailset
    from decisionlog.trailset.marks import Marks

    trailset = open_trailset(trails, print_stderr)[1]
    marks = Marks(trailset)
    if as_json:
        emit_json({"flags": flags_data(trailset, marks)})
    elif text := feedback_markdown(trailset, marks):
        emit(text.splitlines())
    else:
        print_stderr("Nothing is flagged.")
