"""`declog sign-off` and `inbox`."""

import os
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING

import click

from decisionlog.cli import options
from decisionlog.cli.check import checked
from decisionlog.cli.output import emit, emit_json, on_terminal, print_stderr, terminal_writer
from decisionlog.cli.prompts import ask, confirm, person_options, require_person
from decisionlog.cli.review import open_reviewer

if TYPE_CHECKING:
    from decisionlog.actions.inbox import WaitingRun


@click.command("sign-off")
@options.trail_argument
@click.argument("word", metavar="accept|reject", type=click.Choice(["accept", "reject"]))
@click.option("--note", default="", help="Why. The next run reads the note of a rejection.")
@click.option("--content", metavar="KEY", help="Refuse if the run has changed since the page that gave this key.")
@options.base_option
@options.transcripts_option
@person_options
def sign_off(
    trail: str,
    word: str,
    note: str,
    content: str | None,
    base: str | None,
    transcripts: tuple[str, ...],
    by: str | None,
    yes: bool,
) -> None:
    """Accept or reject a whole run, as it is now.

    The run leaves the inbox until it gains a row or its content changes.

    \b
    $ declog sign-off night reject --note "restore the skipped test"
    """
    from decisionlog.actions.sign_off import SigningOff

    require_person(yes)
    with checked([trail], base, transcripts) as everywhere:
        name = everywhere.project.trailset.trails[0].name
        signing_off = SigningOff(everywhere.of_last_run(name), name, seen=content)
        confirm(f"{word.capitalize()} this run?", signing_off.describe(), yes)
        emit([signing_off.record("accepted" if word == "accept" else "rejected", note, by).id])


@click.command()
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=click.Path(path_type=Path))
@options.json_option
def inbox(folders: tuple[Path, ...], as_json: bool) -> None:
    """List the runs that await a person, worst first.

    It reads each repository with its worktrees. On a terminal, it offers to open a run in the reviewer.

    \b
    $ declog inbox ~/code/*
    """
    from decisionlog.actions.inbox import read_inbox
    from decisionlog.render.data.objects import inbox_data
    from decisionlog.render.terminal.inbox import inbox_lines, proposal_lines

    while True:
        runs, problems, proposals = read_inbox(folders or [Path.cwd()])
        for problem in problems:
            print_stderr(problem)
        if as_json:
            emit_json(inbox_data(runs, problems, proposals))
            return
        if proposals:
            emit(proposal_lines(terminal_writer(), proposals))
        if not runs:
            print_stderr("No run awaits you.")
            return
        emit(inbox_lines(terminal_writer(), runs))
        chosen = _choose(runs)
        if chosen is None:
            return
        with chdir(chosen.root):
            trails = [str(chosen.root / chosen.trail)] if chosen.is_read else []
            open_reviewer(trails, os.environ.get("DECLOG_THEME"), branch=chosen.judged_on)


def _choose(runs: Sequence["WaitingRun"]) -> "WaitingRun | None":
    if not (on_terminal() and sys.stdout.isatty()):
        return None
    by_number = {str(number): run for number, run in enumerate(runs, 1)}
    sys.stdout.flush()
    while (answer := ask("Open which? Give its number, or press enter to leave:")) not in ("", "q", *by_number):
        print_stderr(f"Give a number from 1 to {len(runs)}.")
    return by_number.get(answer)
