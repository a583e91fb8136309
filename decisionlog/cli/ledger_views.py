"""`declog decisions`, `conflicts`, `overdue`, `import` and `archive`."""

from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, emit_json, on_terminal, print_stderr, terminal_writer
from decisionlog.cli.prompts import confirm, open_ledger_service, person_options
from decisionlog.printable import clean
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
    $ declog decisions --owner backend --period "Q4 2026"
    """
    from decisionlog.ledger.model import STATUSES
    from decisionlog.ledger.query import select
    from decisionlog.render.data.objects import decision_data
    from decisionlog.render.markdown.decisions import records
    from decisionlog.render.terminal.decisions import table

    if period:
        filters |= {"since": period, "until": period}
    if active:
        filters["state"] += ("active",)
    wanted = options.filters_from(filters, STATUSES)
    service = open_ledger_service()
    today = _today(as_of)
    found = select(service.ledger, service.trailset.rows, wanted, today)
    if live:
        found = [decision for decision in found if decision.is_live(today)]
    if len(found) > _RECENT and not (everything or live or any(wanted)):
        print_stderr(f"The last {_RECENT} of {len(found):,} decisions; --all shows the rest.")
        found = found[-_RECENT:]
    if as_json:
        emit_json({"decisions": [decision_data(decision, today) for decision in found]})
        return
    if form == "markdown":
        emit(records(found, today))
    else:
        emit(table(terminal_writer(), found, today))
    if not found and service.ledger.decisions:
        print_stderr("No decision matches.")
    elif not found:
        print_stderr("The ledger is empty. `declog approve ROW` starts it.")
    if not wanted.state and (waiting := service.ledger.pending(service.trailset.rows)):
        print_stderr(f"{len(waiting):,} waiting for a person: `declog decisions --state proposed`.")


@click.command()
@options.fail_on_option
@options.json_option
def conflicts(fail_on: str, as_json: bool) -> None:
    """List resurfaced rejections, contradictions and double owners.

    \b
    $ declog conflicts
    """
    from decisionlog.actions.check import check_conflicts
    from decisionlog.render.data.objects import finding_data
    from decisionlog.render.terminal.findings import finding_lines

    review = check_conflicts(print_stderr)
    if as_json:
        emit_json({"conflicts": [finding_data(finding) for finding in review.open]})
    elif review.open:
        writer = terminal_writer()
        for finding in review.open:
            emit(finding_lines(writer, review, finding))
    else:
        emit(["No conflicts."])
    if review.fails(fail_on):
        raise click.exceptions.Exit(FINDINGS)


@click.command()
@as_of_option
@options.json_option
def overdue(as_of: datetime | None, as_json: bool) -> None:
    """List late actions, reviews due and decisions idle for 90 days.

    \b
    $ declog overdue --as-of 2027-01-31
    """
    from decisionlog.ledger.overdue import overdue as find_overdue
    from decisionlog.ledger.sources import load_ledger
    from decisionlog.render.data.objects import overdue_data
    from decisionlog.render.terminal.decisions import overdue_lines

    ledger = load_ledger(find_root(), warn=print_stderr)
    found = find_overdue(ledger, _today(as_of))
    if as_json:
        emit_json({"overdue": [overdue_data(item) for item in found]})
    elif found:
        emit(overdue_lines(terminal_writer(), found))
    else:
        emit(["Nothing is overdue."])


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would be added, and write nothing.")
@person_options
def import_log(file: Path, dry_run: bool, by: str | None, yes: bool) -> None:
    """Add a Markdown decision log to the ledger; safe to repeat.

    \b
    $ declog import docs/decisions.md
    """
    from decisionlog.actions.decide import append_to_ledger
    from decisionlog.actions.identity import current_user
    from decisionlog.actions.import_markdown import read_import
    from decisionlog.text import plural

    root = find_root()
    plan = read_import(root, file, by or current_user(root))
    for line, cause in plan.unplaced:
        print_stderr(f"{file}:{line}: not placed: {cause}")
    summary = f"{plural(plan.new, 'new decision')}, {plural(len(plan.rows), 'row')} in all"
    if plan.rows and not dry_run:
        if plan.changed or on_terminal():
            confirm(f"Add {summary}?", [f"changes {d.row.id}  {d.row.decision}" for d in plan.changed], yes)
        append_to_ledger(root, plan.rows, print_stderr)
    emit([f"{'Would add' if dry_run else 'Added'} {summary}."])


@click.command()
@click.option("--days", type=click.IntRange(1), default=90, show_default=True, help="How long a file must be idle.")
@as_of_option
@click.option("--dry-run", is_flag=True, help="Say what would move, and move nothing.")
@click.option("--discard", metavar="TRAIL", help="Instead, delete this trail for good, with its output and marks.")
@click.option("--yes", is_flag=True, help="A person has decided to discard it: do not ask.")
def archive(days: int, as_of: datetime | None, dry_run: bool, discard: str | None, yes: bool) -> None:
    """Move idle trails and transcripts to .audit/archive/YEAR/.

    Their copies leave the journal.

    \b
    $ declog archive --dry-run
    $ declog archive --discard night
    """
    from decisionlog.actions import archive as archive_action
    from decisionlog.trail.load import open_trailset

    if discard is not None:
        _discard(discard, yes, dry_run)
        return
    root, trailset = open_trailset(warn=print_stderr)
    moves = list(archive_action.archive(root, trailset, _today(as_of), days, dry_run=dry_run))
    emit([clean(f"{old} -> {new}") for old, new in moves] or [f"Nothing has been idle for {days} days."])


def _discard(trail: str, yes: bool, dry_run: bool) -> None:
    from decisionlog.actions.discard import Discarding
    from decisionlog.trail.load import locate

    root, [path] = locate([trail])
    discarding = Discarding(root, path)
    if dry_run:
        emit(map(clean, discarding.describe()))
        return
    confirm("Discard it for good?", discarding.describe(), yes)
    still_committed = discarding.carry_out()
    emit([clean(f"discarded {discarding.name}")])
    if still_committed:
        print_stderr("Git's history still has it. If it held a secret, revoke that.")
