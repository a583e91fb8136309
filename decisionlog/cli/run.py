"""`declog run` and `brief`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, print_stderr, terminal_writer
from decisionlog.cli.second_opinion import CommandLast
from decisionlog.trail.paths import find_root

if TYPE_CHECKING:
    from decisionlog.actions.brief import RecordedBrief


class CommandNeeded(CommandLast):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx)[:-1], "-- COMMAND..."]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.allow_extra_args = True
        left = super().parse_args(ctx, args)
        if (left or not ctx.params["command"]) and not ctx.resilient_parsing:
            raise click.UsageError("Put the command after `--`, as in `declog run night -- codex exec`.", ctx)
        return left


@click.command(cls=CommandNeeded)
@options.trail_argument
@click.option("--brief", metavar="FILE", type=click.File("rb"), help="What you ask for, in Markdown; - is stdin.")
@click.option(
    "--rounds", metavar="N", type=click.IntRange(1), default=3, show_default=True, help="How often COMMAND may run."
)
@click.option(
    "--hours",
    metavar="H",
    type=click.FloatRange(0, min_open=True),
    default=8,
    show_default=True,
    help="When to stop COMMAND. Its work is still verified.",
)
@click.option("--worktree", metavar="DIR", type=click.Path(path_type=Path), help="Work in a git worktree at DIR.")
def run(
    trail: str, brief: BinaryIO | None, rounds: int, hours: float, worktree: Path | None, command: list[str]
) -> None:
    """Run an agent or script until its work is verified.

    COMMAND gets its prompt on stdin, and in the file that $DECLOG_PROMPT names. What it leaves is committed on a
    branch and verified, and it is sent back for what is missing. Nothing is pushed or merged. The same command carries
    on a run that was stopped. The exit status is 0 only for the verdict `confirmed`.

    \b
    $ declog run refunds --brief task.md -- ./agent.sh
    $ declog run refunds --brief task.md -- codex exec -s workspace-write
    """
    from decisionlog.actions.init import packaged_text
    from decisionlog.actions.night import Request, prepare_night
    from decisionlog.readers.brief import LONGEST_BRIEF
    from decisionlog.render.terminal.findings import lint

    data = brief.read(LONGEST_BRIEF + 1) if brief else None
    request = Request(trail, command, data, Path(brief.name) if brief else None, rounds, hours, worktree)
    started_in = find_root()
    with prepare_night(request, packaged_text("cli.agents", "SKILL.md"), print_stderr) as night:
        if recorded := night.record_brief():
            print_recorded(recorded)
        ending = night.work()
        with night.review() as review:
            emit(["", *lint(terminal_writer(), review), ""])
            state = review.verdict.state
    folder = [] if night.root == started_in else ["-C", str(night.root.path)]
    emit([ending, f"The verdict on the branch {night.tree.branch} is {state}. To review it:"])
    emit(["  " + shlex.join(["declog", *folder, "review", trail])])
    if state != "confirmed":
        raise click.exceptions.Exit(FINDINGS)


@click.command()
@options.trail_argument
@click.argument("file", metavar="FILE|-", type=click.File("rb"))
def brief(trail: str, file: BinaryIO) -> None:
    """Record what you ask for, and open a run that is held to it.

    FILE is Markdown. Its heading is the goal, and each top-level list item is an ask. "Check: COMMAND" after an ask
    gives a command that `verify` runs. "Only: PATTERN, ..." names the files that may change.

    \b
    $ declog brief night task.md
    """
    from decisionlog.actions.brief import record_brief
    from decisionlog.readers.brief import LONGEST_BRIEF

    print_recorded(record_brief(find_root(), trail, file.read(LONGEST_BRIEF + 1)))


def print_recorded(recorded: "RecordedBrief") -> None:
    from decisionlog.render.brief import brief_lines
    from decisionlog.trail.row import is_agents_brief

    emit(brief_lines(recorded.brief))
    if recorded.written:
        print_stderr(f"{recorded.row.id}  kept the brief as {recorded.row.evidence}")
    else:
        print_stderr("The open run has this brief already, so nothing was added.")
    if is_agents_brief(recorded.row):
        print_stderr("An agent recorded this brief, so it is shown as the agent's own, and its checks are never run.")
