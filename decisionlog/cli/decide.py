"""`declog propose`, `approve`, `reject`, `guard`, `reopen`, `assign` and `sign`."""

from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from decisionlog.cli import options
from decisionlog.cli.output import FINDINGS, emit, on_terminal, print_stderr
from decisionlog.cli.prompts import (
    ask,
    confirm,
    confirm_and_record,
    open_ledger_service,
    person_options,
    require_person,
    yes_option,
)
from decisionlog.cli.write import subject_arguments
from decisionlog.errors import InputError

if TYPE_CHECKING:
    from decisionlog.actions.approve import Approval
    from decisionlog.ledger.conflicts import ResurfacedRejection


_guard_option = click.option(
    "--guard",
    multiple=True,
    metavar="GLOB[:REGEX]",
    help="No line added to these files may match REGEX. With a bare GLOB, they may not change. Repeatable.",
)


def _print_resurfaced(matches: "list[ResurfacedRejection]") -> None:
    from decisionlog.render.conflict_messages import resurfaced_message

    for match in matches:
        print_stderr(resurfaced_message(match))


@click.command(cls=options.CellsFirst)
@subject_arguments
@click.option("--evidence", default="", help="What supports it.")
@options.field_options
@options.stamp_options
def propose(trail: str, phase: str, decision: str, why: str, evidence: str, **fields: Any) -> None:
    """Log a proposal for a person to approve or reject.

    One that repeats a do-not-resurface rejection is logged as refused, with exit status 1.

    \b
    $ declog propose night db "move sessions to Redis" "built-in expiry" --tag db
    """
    from decisionlog.render.conflict_messages import contradiction_message

    proposal = open_ledger_service().propose(trail, [phase, decision, why, evidence], fields, parse_inline_fields=True)
    emit([proposal.written.id])
    for other in proposal.contradictions:
        print_stderr(contradiction_message(decision, proposal.written.id, other))
    _print_resurfaced(proposal.resurfaced)
    if proposal.blocker:
        raise click.exceptions.Exit(FINDINGS)


@click.command()
@options.row_argument
@click.option("--override", metavar="TEXT", help="Where the person departed from the recommendation.")
@click.option("--merge", metavar="TEXT", help="Record TEXT as one decision that supersedes ROW and --supersedes.")
@_guard_option
@options.field_options
@person_options
def approve(row: str, merge: str | None, supersedes: tuple[str, ...], by: str | None, yes: bool, **fields: Any) -> None:
    """Put a row in the ledger as approved, or renew one.

    \b
    $ declog approve 9f2c --owner backend --review 2027-03-01
    """
    from decisionlog.actions.approve import Approval, Blocked

    service = open_ledger_service(row, *supersedes)
    try:
        approval = Approval(service, service.find(row), fields, supersedes)
        _print_resurfaced(approval.resurfaced)
        require_person(yes)
        merged_text = _ask_about_contradictions(approval, merge, yes)
        if merged_text:
            _print_resurfaced(approval.merge(merged_text))
    except Blocked as blocked:
        _print_resurfaced(blocked.resurfaced)
        raise click.exceptions.Exit(FINDINGS) from None
    confirm("Approve this merged decision?" if merged_text else "Approve?", approval.describe(), yes)
    emit([approval.record(by).id])


def _ask_about_contradictions(approval: "Approval", merged_text: str | None, yes: bool) -> str | None:
    """Show each contradiction and, without --yes, ask what to do. Returns the text of a merged decision, if any."""
    from decisionlog.render.conflict_messages import contradiction_message

    for other in approval.contradictions:
        print_stderr(contradiction_message(approval.row.decision, approval.row.id, other))
        if yes:
            continue
        choice = ask("[s]upersede it, [m]erge the two, or [D]efer?").lower()[:1]
        if choice == "m":
            merged_text = ask("The decision that replaces both:") or merged_text
        if choice == "s" or (choice == "m" and merged_text):
            approval.supersede(other)
    return merged_text


@click.command()
@options.row_argument
@click.option("--why", required=True, help="The reason, which later runs will read.")
@click.option("--do-not-resurface", is_flag=True, help="Block proposals that repeat it.")
@options.row_option("--for", "The approved decision that it lost to.")
@_guard_option
@person_options
def reject(
    row: str, why: str, do_not_resurface: bool, guard: tuple[str, ...], by: str | None, yes: bool, **lost: str | None
) -> None:
    """Put a row in the ledger as rejected.

    \b
    $ declog reject 9f2c --why "it evicts under load" --do-not-resurface
    $ declog reject 41ab --why "one database" --guard "package.json:mongo"
    """
    service = open_ledger_service(row)
    draft = service.rejection(service.find(row), why, do_not_resurface, lost["for"], guard)
    confirm_and_record(service, draft, "Reject?", by, yes)


@click.command()
@click.argument("pattern", metavar="GLOB[:REGEX]")
@click.option("--why", required=True, help="The reason, which later runs will read.")
@person_options
def guard(pattern: str, why: str, by: str | None, yes: bool) -> None:
    """Forbid changes to some files, or added lines that match REGEX.

    It prints the guard's id. `declog resolve ID lifted` lifts it.

    \b
    $ declog guard migrations/ --why "they have run in production"
    $ declog guard "package.json:mongo" --why "one database"
    """
    service = open_ledger_service()
    confirm_and_record(service, service.guarding(pattern, why), "Forbid this?", by, yes)


@click.command()
@options.row_argument
@click.option("--why", required=True, help="What has changed.")
@person_options
def reopen(row: str, why: str, by: str | None, yes: bool) -> None:
    """End a rejection, so that the idea can be proposed again.

    \b
    $ declog reopen 9f2c --why "it has its own instance now"
    """
    service = open_ledger_service(row)
    confirm_and_record(service, service.reopening(row, why), "Reopen?", by, yes)


@click.command(cls=options.CellsFirst)
@options.row_argument
@click.argument("action")
@click.option("--owner", required=True, metavar="NAME", help="Who does it.")
@click.option("--due", metavar="DATE", help="By when.")
@options.row_option("--supersedes", "The action item that this one replaces.")
@person_options
def assign(row: str, action: str, by: str | None, yes: bool, **fields: Any) -> None:
    """Add an action item to an approved decision.

    \b
    $ declog assign 9f2c "write the migration" --owner backend --due 2027-01-20
    """
    from decisionlog.render.conflict_messages import owner_conflict_message

    service = open_ledger_service(row)
    draft, displaced = service.assignment(row, action, fields)
    if displaced:
        print_stderr(owner_conflict_message(displaced, fields["owner"]))
    if displaced and on_terminal() and not yes:
        if ask(f"Give it to {fields['owner']}? [Y/n]").lower().startswith("n"):
            print_stderr(f"It stays with {displaced.owner}; nothing was written.")
            return
        draft, _ = service.assignment(row, action, fields | {"supersedes": displaced.row.id})
    emit([service.record(draft, by).id])


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@yes_option
def sign(ids: tuple[str, ...], yes: bool) -> None:
    """Sign rulings, ok marks and sign-offs that lack a signature.

    It lists them first. Name some by id to leave the others unsigned.

    \b
    $ declog sign
    """
    from decisionlog.actions.check import open_project
    from decisionlog.actions.sign import rows_to_sign, sign_rows, to_sign
    from decisionlog.text import plural
    from decisionlog.trail.row import where

    with closing(open_project(warn=print_stderr)) as project:
        if project.scope.signers is None:
            raise InputError("Signing is not set up. Run `declog init --signing`, and commit on the default branch.")
        rows = rows_to_sign(project, ids)
    if not rows:
        print_stderr("Everything is signed.")
        return
    shown = [f"{row.id}  {row.result}: {row.decision}  ({row.ts}, {where(row)})" for row in rows]
    confirm(f"Sign {plural(len(rows), 'row')} as your own?", shown, yes)
    root = project.root
    sign_rows(root, [to_sign(root, root.path / row.trail, row) for row in rows], None, print_stderr)
    emit([f"Signed {plural(len(rows), 'row')}."])
