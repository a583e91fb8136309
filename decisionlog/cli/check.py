"""`declog check`, `mark` and `feedback`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, emit_json, print_stderr, progress_bar, terminal_writer

if TYPE_CHECKING:
    from decisionlog.ledger.marks import MarkKind
    from decisionlog.review.engine import Judged
    from decisionlog.review.review import Review


@contextmanager
def checked(
    trails: Sequence[str],
    base: str | None = None,
    transcripts: Sequence[str] = (),
    *,
    with_worktrees: bool = True,
    judged: "Judged" = "all",
) -> Iterator["Review"]:
    """`run_check` with a progress bar, which is gone before the block prints anything."""
    from decisionlog.actions.check import run_check
    from decisionlog.text import listing

    with ExitStack() as stack:
        with progress_bar() as advance:

            def progress(step: str, done: int, total: int) -> None:
                advance(f"Checking {step}", done, total)

            checking = run_check(
                trails,
                base,
                print_stderr,
                progress,
                transcripts,
                with_worktrees=with_worktrees,
                judged=judged,
            )
            review = stack.enter_context(checking)
        for path in dict.fromkeys(path for tree in review.trees for path in tree.facts.found_transcripts):
            print_stderr(f"Read the transcript {path}")
        on_branches = {run.trail for tree in review.trees for run in tree.all_runs if tree.project.tree.branch}
        if left_out := {run.trail for run in review.project.runs.elsewhere} - on_branches:
            print_stderr(f"Left out runs of other branches, in {listing(sorted(left_out))}. Name a trail to check it.")
        yield review


@click.command()
@options.trails_argument
@options.base_option
@options.transcripts_option
@options.fail_on_option
@options.require_option
@click.option("--all", "cleared", is_flag=True, help="Also list finished runs, and what a reviewer cleared.")
@options.json_option
def check(
    trails: tuple[str, ...],
    base: str | None,
    transcripts: tuple[str, ...],
    fail_on: str,
    require: str | None,
    cleared: bool,
    as_json: bool,
) -> None:
    """Give a verdict, and say what to distrust, worst first.

    \b
    $ declog check --base origin/main
    """
    from decisionlog.render.data.objects import check_data
    from decisionlog.render.symbols import HOW_TO_START
    from decisionlog.render.terminal.findings import lint

    with checked(trails, base, transcripts, judged="all" if as_json or cleared else "headline") as review:
        trailset = review.project.trailset
        if as_json:
            emit_json(check_data(review, cleared=cleared))
        elif (
            base
            or transcripts
            or review.all
            or review.others
            or review.facts.has_changes
            or trailset.trails
            or trailset.ledger_file.rows
        ):
            emit(lint(terminal_writer(), review, cleared=cleared))
        else:
            print_stderr(HOW_TO_START)
        if review.fails(fail_on, require):
            raise click.exceptions.Exit(FINDINGS)


@click.command()
@options.row_argument
@click.argument("word", metavar="ok|flag", type=click.Choice(["ok", "flag"]))
@click.option("--note", default="", help="What the next run should know.")
@options.by_option
@options.base_option
@options.transcripts_option
def mark(row: str, word: "MarkKind", note: str, by: str | None, base: str | None, transcripts: tuple[str, ...]) -> None:
    """Accept a row and its findings, or flag it.

    A later mark on the row takes this one back. ROW may also be a finding's fingerprint or the id of a model's flag,
    to mark that alone.

    \b
    $ declog mark 9f2c flag --note "needs a load test"
    """
    from decisionlog.actions import mark as mark_action
    from decisionlog.actions.sign import signing_afterwards
    from decisionlog.trail.load import trails_in

    with checked(trails_in(row), base, transcripts) as everywhere, signing_afterwards(print_stderr):
        review = mark_action.tree_holding(everywhere, row)
        if finding := mark_action.finding_named(review, row):
            written = mark_action.mark_finding(review, finding, word, note, by)
        elif point := mark_action.point_named(review, row):
            written = mark_action.mark_point(review, point, word, note, by)
        elif flag := mark_action.flag_named(review, row):
            written = mark_action.mark_flag(review, flag, word, note, by)
        else:
            written = mark_action.mark(review, mark_action.markable(review, row), word, note, by)
        emit([written.id])


@click.command()
@options.trails_argument
@options.json_option
def feedback(trails: tuple[str, ...], as_json: bool) -> None:
    """Print flags, rejections and changes that need a test, for the next run.

    \b
    $ declog feedback night > feedback.md
    """
    from decisionlog.ledger.marks import Marks
    from decisionlog.ledger.signing.signers import signers_of
    from decisionlog.render.markdown.feedback import feedback_data, feedback_markdown
    from decisionlog.trail.load import open_trailset

    root, trailset = open_trailset(trails, print_stderr)
    marks = Marks(trailset, signers_of(root))
    with checked(trails, with_worktrees=False, judged="headline") as review:
        findings = review.open
    if as_json:
        emit_json(feedback_data(trailset, marks, findings))
    elif text := feedback_markdown(trailset, marks, findings):
        emit(text.splitlines())
    else:
        print_stderr("Nothing is flagged.")
