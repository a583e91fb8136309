"""Asking a person before the ledger changes."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from decisionlog.caller import refuse_agents
from decisionlog.cli import options
from decisionlog.cli.output import emit, on_terminal, print_stderr
from decisionlog.errors import InputError
from decisionlog.printable import clean
from decisionlog.redaction import mask

if TYPE_CHECKING:
    from decisionlog.actions.decide import LedgerDraft, LedgerService

yes_option = click.option("--yes", is_flag=True, help="A person has decided: do not ask.")
person_options = options.together(options.by_option, yes_option)


def open_ledger_service(*refs: str) -> "LedgerService":
    from decisionlog.actions.decide import LedgerService
    from decisionlog.trail.load import trailset_for
    from decisionlog.trail.paths import find_root

    root = find_root()
    return LedgerService(root, trailset_for(root, *refs), print_stderr)


def require_person(yes: bool) -> None:
    refuse_agents()
    if not (yes or on_terminal()):
        raise InputError("Only a person decides this, and there is no terminal to ask on. If one has, add --yes.")


def confirm(question: str, shown: Iterable[str], yes: bool) -> None:
    require_person(yes)
    if not yes:
        for line in shown:
            click.echo(clean(mask(line)), err=True)
        if ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise InputError("Not confirmed, so nothing was written.")


def ask(question: str) -> str:
    # Not click.prompt, which writes part of its prompt to stdout, where only the id belongs.
    click.echo(f"{clean(mask(question))} ", err=True, nl=False)
    return sys.stdin.readline().strip()


def confirm_and_record(
    service: "LedgerService", draft: "LedgerDraft", question: str, by: str | None, yes: bool
) -> None:
    """Show the draft, ask, append it and print its id."""
    confirm(question, service.describe(draft), yes)
    emit([service.record(draft, by).id])
