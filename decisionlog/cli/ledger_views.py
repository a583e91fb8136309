"""`declog decisions`, `conflicts`, `overdue`, `import` and `archive`."""

from contextlib import closing
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, emit_json, on_terminal, print_stderr, terminal_writer
from decisionlog.cli.prompts import confirm, open_ledger_service, person_options
from decisionlog.trail.cells import clean
from decisionlog.trail.paths import find_root
from decisionlog.trail.times import now

_RECENT = 10
as_of_option = click.option("--as-of", metavar="DATE", type=click.DateTime(["%Y-%m-%d"]), help="Take DATE as today.")


def _today(as_of: datetime | None) -> date:
    return (as_of or now()).date()


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every decision, not only the last ten.")
@click.option("--active", is_flag=True, help="Only those with open action items.")
@click.option("--live", is_flag=True, help="Only those in force: not superseded, closed, expired or rejected.")
@click.option("--period", metavar="WHEN", help="Only those of this day, month, quarter ('Q4 2026') or year.")
@options.filter_options
@as_of_option
@click.option("--format", "form", type=click.Choice(["table", "markdown"]), default="table", help="How to print.")
@options.json_option
def decisions(
    everything: bool,
    active: bool,
    live: bool,
    period: str | None,
    as_of: datetime | None,
    form: str,
    as_json: bool,
    **filters: Any,
) -> None:
    """List the ledger's decisions: the last ten, unless filtered.

    Here --state is one of proposed, approved, rejected, active, completed, superseded or expired.

    \b
    $ declog decisions --owner CFO --period "Q4 2026"
    """
    from decisionlog.ledger.model import STATUSES
    from decisionlog.ledger.query import select
    from decisionlog.render.terminal.decisions import decision_data, records, table

    filters |= {"since": period, "until": period} if period else {}
    filters["state"] += ("active",) if active else ()
    wanted, service, today = options.filters_from(filters, STATUSES), open_ledger_service(), _today(as_of)
    found = [d for d in select(service.ledger, service.trailset.rows, wanted, today) if d.is_live(today) or not live]
    if len(found) > _RECENT and not (everything or live or any(wanted)):
        print_stderr(f"The last {_RECENT} of {len(found):,} decisions; --all shows the rest.")
        found = found[-_RECENT:]
    if as_json:
        return emit_json({"decisions": [decision_data(decision, today) for decision in found]})
    emit(records(found, today) if form == "markdown" else table(terminal_writer(), found, today))
    if not found:
        print_stderr(
            "No decision matches."
            if service.ledger.decisions
            else "The ledger is empty. `declog approve ROW` starts it."
        )
    if not wanted.state and (waiting := service.ledger.pending(service.trailset.rows)):
        print_stderr(f"{len(waiting):,} waiting for a person: `declog decisions --state proposed`.")
    return None


@click.command()
@options.fail_on_option
@options.json_option
def conflicts(fail_on: str, as_json: bool) -> None:
    """List resurfaced rejections, opposed decisions and double owners.

    \b
    $ declog conflicts
    """
    from decisionlog.actions.check import open_context
    from decisionlog.checks.engine import CONFLICTS, check
    from decisionlog.render.data.objects import finding_data
    from decisionlog.render.terminal.findings import finding_lines

    with closing(open_context(warn=print_stderr)) as context:
        check_result = check(context, steps=CONFLICTS)
    if as_json:
        emit_json({"conflicts": [finding_data(finding) for finding in check_result.open]})
    else:
        emit(
            [line for finding in check_result.open for line in finding_lines(terminal_writer(), finding)]
            or ["No conflicts."]
        )
    raise click.exceptions.Exit(FINDINGS if check_result.fails(fail_on) else 0)


@click.command()
@as_of_option
@options.json_option
def overdue(as_of: datetime | None, as_json: bool) -> None:
    """List late actions, reviews due and decisions idle for 90 days.

    \b
    $ declog overdue --as-of 2027-01-31
    """
    from decisionlog.ledger import overdue as calendar
    from decisionlog.ledger.model import Ledger
    from decisionlog.render.terminal.decisions import late_data, late_lines
    from decisionlog.trail.reader import read_ledger

    found = calendar.overdue(Ledger(read_ledger(find_root()).rows), _today(as_of))
    if as_json:
        emit_json({"overdue": [late_data(late) for late in found]})
    else:
        emit(late_lines(terminal_writer(), found) if found else ["Nothing is overdue."])


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@person_options
def import_log(file: Path, dry_run: bool, by: str | None, yes: bool) -> None:
    """Add a Markdown decision log to the ledger; safe to repeat.

    \b
    $ declog import docs/decisions.md
    """
    from decisionlog.actions import import_markdown as importing
    from decisionlog.actions.identity import current_user
    from decisionlog.text import plural

    root = find_root()
    plan = importing.plan(root, file, by or current_user(root))
    for line, cause in plan.unplaced:
        print_stderr(f"{file}:{line}: not placed: {cause}")
    summary = f"{plural(plan.new, 'new decision')}, {plural(len(plan.rows), 'row')} in all"
    if plan.rows and not dry_run:
        if plan.changed or on_terminal():
            confirm(f"Add {summary}?", [f"changes {d.row.id}  {d.row.decision}" for d in plan.changed], yes)
        importing.carry_out(root, plan)
    emit([f"{'Would add' if dry_run else 'Added'} {summary}."])


@click.command()
@click.option("--days", type=click.IntRange(1), default=90, show_default=True, help="How long a file must be idle.")
@as_of_option
@click.option("--dry-run", is_flag=True, help="Say what would move, and move nothing.")
def archive(days: int, as_of: datetime | None, dry_run: bool) -> None:
    """Move idle trails and transcripts to .audit/archive/YEAR/.

    \b
    $ declog archive --dry-run
    """
    from decisionlog.actions import archive as archiving
    from decisionlog.trailset.load import open_trailset

    moves = list(archiving.archive(*open_trailset(warn=print_stderr), _today(as_of), days, dry_run=dry_run))
    emit([clean(f"{old} -> {new}") for old, new in moves] or [f"Nothing has been idle for {days} days."])
