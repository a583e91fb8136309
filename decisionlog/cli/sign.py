"""`declog sign`."""

import click

from decisionlog.cli.output import emit, print_stderr
from decisionlog.cli.prompts import confirm
from decisionlog.errors import InputError


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--yes", is_flag=True, help="A person has decided: do not ask.")
def sign(ids: tuple[str, ...], yes: bool) -> None:
    """Sign rulings, ok marks and sign-offs that lack a signature.

    It lists them first. Name some by id to leave the others unsigned.

    \b
    $ declog sign
    """
    from contextlib import closing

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
