"""`declog review`."""

import sys
from collections.abc import Sequence

import click

from decisionlog.cli import options
from decisionlog.cli.output import SYSTEM_FAULT, on_terminal, print_stderr
from decisionlog.errors import InputError


@click.command()
@options.trails_argument
@options.base_option
@options.transcripts_option
@click.option(
    "--theme",
    type=click.Choice(["dark", "light"]),
    envvar="DECLOG_THEME",
    help="Default: $DECLOG_THEME, else as $COLORFGBG describes the terminal, else dark.",
)
def review(trails: tuple[str, ...], base: str | None, transcripts: tuple[str, ...], theme: str | None) -> None:
    """Read a run beside its evidence, and mark what you find.

    \b
    $ declog review night
    """
    open_reviewer(trails, theme, base, transcripts)


def open_reviewer(
    trails: Sequence[str],
    theme: str | None,
    base: str | None = None,
    transcripts: Sequence[str] = (),
    branch: str | None = None,
) -> None:
    if not (on_terminal() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError("The reviewer needs a terminal. In a script or a pipe, use `declog show` or `declog check`.")
    from decisionlog.actions.sign import signing_afterwards
    from decisionlog.tui.app import make_app

    # Switch threads sooner than the default 5 ms, so that a busy worker does not delay key presses.
    sys.setswitchinterval(0.0005)
    app = make_app(trails, theme, base, transcripts, branch)
    with signing_afterwards(print_stderr):
        accepted = app.run()
    if app.return_code:
        sys.exit(SYSTEM_FAULT)
    if accepted:
        # Only now are the marks signed, and the terminal free for a key's passphrase.
        print_stderr(accepted.commit())
