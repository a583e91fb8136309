"""The entry point.

A command's module is imported only when it runs, which keeps `declog log` quick. `--help` and shell completion
import many commands' modules, so each command imports the rest of the package inside its function.
"""

import gc
import sys
from collections.abc import Sequence
from contextlib import chdir
from importlib import import_module
from typing import Any

import click

from decisionlog.caller import PersonOnly
from decisionlog.cli.output import BAD_INPUT, SYSTEM_FAULT, discard_stdout, prepare_streams, print_stderr
from decisionlog.errors import InputError, SystemFault

# Job -> command -> the module in this package that defines it.
JOBS = {
    "Write": {
        "run": "run",
        "brief": "run",
        "log": "write",
        "exec": "write",
        "verify": "verify",
        "resolve": "write",
        "restore": "restore",
    },
    "Review": {
        "review": "review",
        "show": "show",
        "check": "check",
        "mark": "check",
        "feedback": "check",
        "sign-off": "sign_off",
        "inbox": "sign_off",
        "second-opinion": "second_opinion",
        "transcript": "transcript",
    },
    "Share": {"report": "report", "publish": "report", "init": "setup", "track": "setup"},
    "Decide": {
        "propose": "decide",
        "approve": "decide",
        "reject": "decide",
        "guard": "decide",
        "reopen": "decide",
        "assign": "decide",
        "sign": "decide",
        "decisions": "ledger_views",
        "conflicts": "ledger_views",
        "overdue": "ledger_views",
        "import": "ledger_views",
        "archive": "ledger_views",
    },
    "Learn": {
        "context": "query",
        "search": "query",
        "recall": "query",
        "stats": "query",
        "mcp": "agents.commands",
        "hook": "agents.commands",
    },
}
_DAILY = ("init", "run", "log", "exec", "inbox", "review", "check", "sign-off", "report")
_MODULES = {name: module for commands in JOBS.values() for name, module in commands.items()}


class Commands(click.Group):
    """Loads commands on demand, lists the daily ones first, and turns errors into messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(import_module(f"decisionlog.cli.{_MODULES[cmd_name]}")).values()
        return next(item for item in defined if isinstance(item, click.Command) and item.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {name: command for name in _DAILY if (command := self.get_command(ctx, name))}
        with formatter.section("Every day"):
            for name in _DAILY:
                example = (commands[name].help or "").partition("$ ")[2].partition("\n")[0]
                formatter.write(f"  {name:<9} {commands[name].get_short_help_str(68)}\n")
                formatter.write(f"  {'':<9}   $ {example}\n")
        with formatter.section("More, each explained by `declog COMMAND --help`"):
            others = {job: [name for name in names if name not in _DAILY] for job, names in JOBS.items()}
            formatter.write_dl([(job, ", ".join(names)) for job, names in others.items()])

    def main(self, args: Sequence[str] | None = None, *others: Any, **options: Any) -> Any:
        try:
            return super().main(args, *others, **options)
        except SystemExit:
            # Hosts read status 2 as "keep the agent working", so not even a mistyped flag may give it.
            if _command_name(sys.argv[1:] if args is None else args) == "hook":
                sys.exit(0)
            raise

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["declog.arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            discard_stdout()
            ctx.exit(0)
        except (click.ClickException, click.exceptions.Exit, click.Abort, EOFError):
            raise
        except Exception as error:
            if ctx.params["debug"]:
                raise
            if isinstance(error, PersonOnly):
                import shlex

                error.command = shlex.join(["declog", *ctx.meta["declog.arguments"]])
            print_stderr(_explain(error))
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else SYSTEM_FAULT)


def _command_name(args: Sequence[str]) -> str:
    """The command in arguments that may not parse."""
    words = (word for before, word in zip(["", *args], args, strict=False) if before != "-C")
    return next((word for word in words if word in _MODULES), "")


def _explain(error: Exception) -> str:
    if isinstance(error, InputError | SystemFault):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'Output'}: {error.strerror}. Check the path, permissions and free space."
    if isinstance(error, MemoryError):
        return "Out of memory. Name fewer or smaller trails."
    return f"Unexpected {type(error).__name__}: {error}. This is a bug; `declog --debug ...` shows where."


@click.group("declog", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="decisionlog")
@click.option("--debug", is_flag=True, help="Show a traceback on errors.")
@click.option("-C", "folder", metavar="DIR", help="Run as if started in DIR.")
@click.pass_context
def declog(ctx: click.Context, debug: bool, folder: str | None) -> None:
    """Log an unattended run's decisions, and learn in minutes whether to trust it.

    \b
    TRAIL is a path, or a slug for .audit/SLUG.tsv.
    ROW is an id (4 or more digits of it), TRAIL:LINE or TRAIL:last.
    """
    # A host may leave a variable in the server's settings unexpanded. The server checks its own folder anyway.
    if folder and folder.startswith("${") and ctx.invoked_subcommand == "mcp":
        ctx.params["folder"] = None
    elif folder is not None:
        try:
            ctx.with_resource(chdir(folder))
        except OSError as error:
            raise InputError(f"Cannot work in {folder!r}: {error.strerror}. Give -C the project's folder.") from None


def main() -> None:
    prepare_streams()
    # Rows hold no reference cycles, so frequent garbage collection only wastes time.
    gc.set_threshold(20_000)
    try:
        declog(prog_name="declog")
    finally:
        gc.freeze()  # skips the collection at exit, which would add a tenth to the time of `declog log`
