"""`declog show`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from decisionlog.cli import options
from decisionlog.cli.output import BAD_INPUT, emit, emit_json, print_stderr, terminal_writer

if TYPE_CHECKING:
    from decisionlog.trail.paths import ProjectPaths
    from decisionlog.trail.row import Row
    from decisionlog.trailset.links import TrailSet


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
    from decisionlog.render.data import csv_jsonl as export
    from decisionlog.render.data.objects import row_data
    from decisionlog.render.symbols import HOW_TO_START
    from decisionlog.render.terminal import rows as text
    from decisionlog.trailset.load import find_row, open_trailset, trails_in

    wanted = options.filters_from(filters)
    root, trailset = open_trailset(trails or trails_in(row or ""), print_stderr)
    rows = wanted.apply([find_row(root, trailset, row)] if row else trailset.rows)
    if as_json:
        groups = text.grouped(rows, group_by) if group_by else {}
        ids = {"groups": {name: [row.id for row in group] for name, group in groups.items()}}
        emit_json({"rows": map(row_data, rows), **(ids if group_by else {})})
    elif form != "text":
        emit(export.spreadsheet(rows) if form == "csv" else export.jsonl(rows))
    elif not trailset.trails and trailset.unreadable:
        raise click.exceptions.Exit(BAD_INPUT)
    elif not rows:
        print_stderr("No row matches." if trailset.rows else "No rows yet." if trailset.trails else HOW_TO_START)
    elif row:
        emit(text.card(terminal_writer(), trailset, rows[0], f"{rows[0].trail}:{rows[0].line}"))
        emit(_evidence(root, trailset, rows[0]))
    else:
        emit(
            text.by_group(terminal_writer(), trailset, rows, group_by)
            if group_by
            else text.by_trail(terminal_writer(), trailset, rows)
        )


def _evidence(root: "ProjectPaths", trailset: "TrailSet", row: "Row") -> Iterator[str]:
    from contextlib import closing

    from decisionlog.checks.context import CheckContext
    from decisionlog.render.symbols import STATUS_STYLES
    from decisionlog.trail.times import now

    with closing(CheckContext(root, trailset, now())) as context:
        for found in context.resolver.evidence(row):
            mark, colour = STATUS_STYLES[found.status]
            lead = (f"  {mark} {found.status:<9} ", colour)
            yield from terminal_writer().lines(found.pointer.text, (f"  {found.detail}", "dim"), lead=lead)
