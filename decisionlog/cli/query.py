"""`declog context`, `search`, `recall` and `stats`."""

from contextlib import closing
from typing import Any

import click

from decisionlog.cli import options
from decisionlog.cli.agents.hosts import START_FORMATS, start_reply
from decisionlog.cli.output import (
    emit,
    emit_json,
    emit_verbatim,
    install_hint,
    print_stderr,
    progress_bar,
    terminal_writer,
)
from decisionlog.errors import InputError
from decisionlog.redaction import mask
from decisionlog.trail.paths import find_root
from decisionlog.trail.times import now


class QueryFirst(click.Command):
    """A query may start with a dash, as `-12%` does."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for param in self.get_params(ctx) for name in param.opts}
        if args and args[0].startswith("-") and args[0].partition("=")[0] not in known and "--" not in args:
            args = [*args[1:], "--", args[0]]
        return super().parse_args(ctx, args)


query_argument = click.argument("query", nargs=-1, required=True)


@click.command()
@click.option(
    "--task",
    metavar="TRAIL",
    envvar="DECLOG_TASK",
    shell_complete=options.complete_trail,
    help="Add this trail's last rows and flags. Default: $DECLOG_TASK.",
)
@click.option("--last", metavar="N", type=click.IntRange(0), help="How many of its rows. Default: 5, or the setting.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", *START_FORMATS]),
    default="text",
    help="A host's name gives what its start hook must print.",
)
@options.json_option
def context(task: str | None, last: int | None, form: str, as_json: bool) -> None:
    """Print what a run should start with, in under 10,000 bytes.

    \b
    $ declog context --task night
    """
    from decisionlog.actions.context import gather
    from decisionlog.render.agent_context import context_data, render

    sections = gather(find_root(), task, last, now())
    if form != "text" and (reply := start_reply(form, render(sections))):
        emit_json(reply)
    elif as_json:
        emit_json(context_data(sections))
    else:
        emit([render(sections)])


@click.command(cls=QueryFirst)
@query_argument
@options.filter_options
@options.json_option
def search(query: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Find rows by keyword in the trails, the archive and the ledger.

    Every word must match. OR gives a choice, and "double quotes" make a phrase.

    \b
    $ declog search 'redis OR "session store"' --outcome fail
    """
    from decisionlog.ledger import search as keyword
    from decisionlog.render.data.objects import row_data
    from decisionlog.render.terminal.rows import listed
    from decisionlog.trail.trees import read_everywhere

    wanted = options.filters_from(filters)
    _, trailset = read_everywhere(find_root(), warn=print_stderr)
    rows = wanted.apply(keyword.search(trailset.everything, " ".join(query)))
    if as_json:
        emit_json({"rows": map(row_data, rows)})
    elif rows:
        emit_verbatim(listed(terminal_writer(), trailset, rows, place=True))
    else:
        print_stderr("No row matches. `declog recall` ranks rows by likeness instead.")


@click.command(cls=QueryFirst)
@query_argument
@click.option("-k", "--top", "k", metavar="N", type=click.IntRange(1), default=5, show_default=True, help="How many.")
@click.option("--semantic", is_flag=True, help="Fail without the embeddings extra, and do not fall back to keywords.")
@options.filter_options
@options.json_option
def recall(query: tuple[str, ...], k: int, semantic: bool, as_json: bool, **filters: Any) -> None:
    """List the most similar past decisions, and how they turned out.

    \b
    $ declog recall "should sessions move to Postgres"
    """
    from decisionlog.config import read_config
    from decisionlog.ledger.recall import recall as recall_rows
    from decisionlog.ledger.similarity.models.loader import models_for
    from decisionlog.render.data.objects import recalled_data
    from decisionlog.render.terminal.rows import recalled_lines
    from decisionlog.trail.trees import read_everywhere

    root, trailset = read_everywhere(find_root(), warn=print_stderr)
    rows = options.filters_from(filters).apply(trailset.everything)
    models = models_for(read_config(root.config), print_stderr)
    hint = f"{install_hint('embeddings')} The semantic extra includes it."
    if semantic and not models.embedding_available:
        raise InputError(f"--semantic needs models switched on, and {hint}")
    with progress_bar() as advance:
        question = " ".join(query)
        found = recall_rows(root, trailset, rows, question, k, models, lambda *counts: advance("Indexing", *counts))
    if as_json:
        emit_json({"rows": map(recalled_data, found)})
    elif found:
        emit(recalled_lines(terminal_writer(), found))
    elif rows and not models.embedding_installed:
        print_stderr(f"Nothing similar. Matching by meaning needs {hint}")
    else:
        print_stderr("Nothing similar.")


@click.command()
@options.trails_argument
@options.filter_options
@options.json_option
def stats(trails: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Say whether decisions are getting better.

    \b
    $ declog stats --since "Q4 2026"
    """
    from decisionlog.actions.check import open_project
    from decisionlog.render.terminal.stats import bars
    from decisionlog.review.stats import measure

    wanted = options.filters_from(filters)
    with closing(open_project(trails, warn=print_stderr)) as project:
        rows = project.trailset.rows if trails else project.trailset.everything
        figures = measure(project, rows, wanted)
    if as_json:
        emit_json(figures)
    else:
        emit(bars(terminal_writer(), mask(figures)))
