"""`declog show`."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from decisionlog.cli import options
from decisionlog.cli.output import BAD_INPUT, emit_verbatim, print_stderr, terminal_writer

if TYPE_CHECKING:
    from decisionlog.render.terminal.writer import TerminalWriter
    from decisionlog.trail.paths import ProjectPaths
    from decisionlog.trail.row import Row
    from decisionlog.trail.trailset import TrailSet


@click.command()
@options.trails_argument
@options.row_option("--row", "Only this row, with the state of its evidence.")
@options.filter_options
@click.option("--group-by", type=click.Choice(["owner", "tag", "phase"]), help="Group the rows.")
@click.option("--format", "form", type=click.Choice(["text", "csv", "jsonl"]), default="text", help="How to print.")
@options.json_option
def show(
    trails: tuple[str, ...], row: str | None, group_by: str | None, form: str, as_json: bool, **filters: Any
) -> None:
    """Print trails.

    \b
    $ declog show night --outcome fail
    """
    from decisionlog.render.data import csv_jsonl
    from decisionlog.render.data.objects import json_lines, row_data
    from decisionlog.render.terminal.rows import by_group, by_trail, card, grouped
    from decisionlog.trail.load import trails_in
    from decisionlog.trail.paths import find_root
    from decisionlog.trail.trees import read_everywhere, row_anywhere

    wanted = options.filters_from(filters)
    if row:
        root, trailset, found = row_anywhere(find_root(), row, trails or trails_in(row), print_stderr)
        rows = wanted.apply([found])
    else:
        root, trailset = read_everywhere(find_root(), trails, print_stderr)
        rows = wanted.apply(trailset.rows)
    writer = terminal_writer(masks=False)
    if as_json:
        document: dict[str, object] = {"rows": map(row_data, rows)}
        if group_by:
            groups = grouped(rows, group_by)
            document["groups"] = {name: [member.id for member in group] for name, group in groups.items()}
        emit_verbatim(json_lines(document))
    elif form == "csv":
        emit_verbatim(csv_jsonl.spreadsheet(rows))
    elif form == "jsonl":
        emit_verbatim(csv_jsonl.jsonl(rows))
    elif not trailset.trails and trailset.unreadable:
        raise click.exceptions.Exit(BAD_INPUT)
    elif not rows:
        print_stderr(_why_empty(trailset))
    elif row:
        emit_verbatim(card(writer, trailset, rows[0], f"{rows[0].trail}:{rows[0].line}"))
        emit_verbatim(_evidence(writer, root, trailset, rows[0]))
    elif group_by:
        emit_verbatim(by_group(writer, trailset, rows, group_by))
    else:
        emit_verbatim(by_trail(writer, trailset, rows))


def _why_empty(trailset: "TrailSet") -> str:
    from decisionlog.render.symbols import HOW_TO_START

    if trailset.rows:
        return "No row matches."
    if trailset.trails:
        return "No rows yet."
    return HOW_TO_START


def _evidence(writer: "TerminalWriter", root: "ProjectPaths", trailset: "TrailSet", row: "Row") -> Iterator[str]:
    from decisionlog.render.symbols import STATUS_STYLES
    from decisionlog.run.project import Project
    from decisionlog.trail.times import now
    from decisionlog.trail.trees import LoadedTree, Tree

    with closing(Project(LoadedTree(Tree(root), trailset), now())) as project:
        for evidence in project.resolver.evidence(row):
            symbol, colour = STATUS_STYLES[evidence.status]
            lead = (f"  {symbol} {evidence.status:<9} ", colour)
            yield from writer.lines(evidence.pointer.text, (f"  {evidence.detail}", "dim"), lead=lead)
