"""`declog restore`."""

import click

from decisionlog.cli import options
from decisionlog.cli.output import emit, print_stderr
from decisionlog.printable import clean


@click.command()
@click.argument("trail", required=False, shell_complete=options.complete_trail)
def restore(trail: str | None) -> None:
    """Append lost rows again, from the journal.

    Kept output and marks come back too. Without TRAIL, every trail and the ledger are restored.

    \b
    $ declog restore night
    """
    from decisionlog.actions import restore as restore_action
    from decisionlog.text import plural
    from decisionlog.trail.load import locate

    root, paths = locate([] if trail is None else [trail])
    restored = list(restore_action.restore(root, *paths))
    for each in restored:
        what = plural(each.rows, "row")
        if each.files:
            what += f" and {plural(each.files, 'file')} of kept output"
        emit([clean(f"{each.trail}: restored {what}")])
        if each.after_newer_rows:
            print_stderr(f"In {each.trail} the restored rows now follow newer ones, since rows are only appended.")
    if not restored:
        emit(["Nothing is lost."])
