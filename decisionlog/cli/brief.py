"""`declog brief`."""

from typing import TYPE_CHECKING, BinaryIO

import click

from decisionlog.cli import options
from decisionlog.cli.output import emit, print_stderr
from decisionlog.trail.paths import find_root

if TYPE_CHECKING:
    from decisionlog.actions.brief import RecordedBrief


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
