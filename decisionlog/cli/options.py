"""Arguments and options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from decisionlog.errors import DeclogError, InputError
from decisionlog.trail.append import not_written
from decisionlog.trail.outcome import OUTCOMES
from decisionlog.trail.paths import find_root, slug

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from decisionlog.trail.filters import Filters

F = TypeVar("F", bound=Callable[..., Any])


class CellsFirst(click.Command):
    """A command whose leading arguments are cells: any text at all, `-12%` and `--tag` included."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names = [param.name or "" for param in self.params if isinstance(param, click.Argument) and param.nargs == 1]
        wants_help = len(args) < len(names) and ("-h" in args or "--help" in args)
        if ctx.resilient_parsing or wants_help:
            return super().parse_args(ctx, args)
        given = list(args)
        if "--" in given[: len(names)] and len(given) == len(names) + 1:
            given.remove("--")  # it is the usual separator here, and not a cell
        cells = given[: len(names)]
        rest = given[len(names) :]
        separator = rest.index("--") if "--" in rest else len(rest)
        flags = rest[:separator]
        command = rest[separator + 1 :]
        try:
            if len(cells) < len(names):
                raise click.UsageError(f"Got {len(cells)} arguments.")
            # Behind "--", click takes no cell for an option.
            left = super().parse_args(ctx, [*flags, "--", *cells, *command])
            if [ctx.params[name] for name in names] != cells:
                raise click.UsageError("Got too many arguments, or a command with no `--` before it.")
            return left
        except click.UsageError as error:
            usage = f"Give {' '.join(names).upper()}, then any options (`declog {self.name} --help`)."
            raise InputError(not_written(f"{error.format_message().rstrip('.')}. {usage}", args)) from None


def complete_trail(ctx: click.Context, param: click.Parameter, start: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    root = find_root()
    names = [slug(path.name) if path.parent == root.audit else root.name(path) for path in root.trails()]
    return [CompletionItem(name) for name in names if name.startswith(start)] or [CompletionItem(start, "file")]


def complete_row(ctx: click.Context, param: click.Parameter, start: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    from decisionlog.redaction import redacted_line
    from decisionlog.trail.load import open_trailset

    try:
        _, trailset = open_trailset()
    except DeclogError:
        return []
    rows = [row for row in (*trailset.rows, *trailset.ledger_file.rows) if row.id.startswith(start)][-200:]
    lasts = [f"{item.value}:last" for item in complete_trail(ctx, param, start) if item.type == "plain"]
    ids = [CompletionItem(row.id, help=redacted_line(row.decision, 60)) for row in rows]
    return ids + [CompletionItem(last) for last in lasts]


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several decorators as one, in the order in which they would be written."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def row_option(name: str, help: str, *, multiple: bool = False) -> Callable[[F], F]:
    return click.option(name, metavar="ROW", multiple=multiple, shell_complete=complete_row, help=help)


trail_argument = click.argument("trail", shell_complete=complete_trail)
trails_argument = click.argument("trails", metavar="[TRAIL]...", nargs=-1, shell_complete=complete_trail)
row_argument = click.argument("row", shell_complete=complete_row)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
base_option = click.option("--base", metavar="REF", help="Count only what the branch did since it left REF.")
by_option = click.option("--by", metavar="NAME", help="Who is deciding. Default: git's user.name.")
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "never"]),
    default="error",
    show_default=True,
    help="The level of finding that makes the exit status 1.",
)
transcripts_option = click.option(
    "--transcript",
    "transcripts",
    metavar="FILE|auto",
    multiple=True,
    help="Set the rows beside an agent's transcript. `auto` finds this project's. Repeatable.",
)
require_option = click.option("--require", type=click.Choice(["confirmed"]), help="Exit 1 unless this is the verdict.")
stamp_options = together(
    click.option("--agent", metavar="NAME", help="The agent at work. Default: $DECLOG_AGENT."),
    click.option("--run", metavar="NAME", help="The run. Default: $DECLOG_RUN."),
)
field_options = together(
    row_option("--supersedes", "A row that this one replaces. Repeatable.", multiple=True),
    row_option("--depends", "A row that this one rests on. Repeatable.", multiple=True),
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="A topic. Repeatable."),
    click.option("--alt", metavar="TEXT", multiple=True, help="An alternative considered. Repeatable."),
    click.option("--type", metavar="TEXT", help="The kind of decision. `shortcut` admits one to the reviewer."),
    click.option("--context", metavar="TEXT", help="The situation that called for it."),
    click.option("--confidence", metavar="LEVEL", help="0 to 1, 1/5 to 5/5, or high, medium or low."),
    click.option("--owner", metavar="NAME", help="Who answers for it."),
    click.option("--due", "--deadline", metavar="DATE", help="The deadline."),
    click.option("--review", metavar="DATE", help="When to look at it again."),
    click.option("--transcript", metavar="PATH", help="The deliberation behind it."),
)
_WHEN = "a time, day, month, quarter ('Q4 2026') or age (12h)"
filter_options = together(
    click.option("--phase", multiple=True, help="Only this phase. Each filter is repeatable."),
    click.option(
        "--outcome",
        multiple=True,
        type=click.Choice(OUTCOMES),
        help="Only this outcome.",
    ),
    click.option("--state", multiple=True, help="Only this state, such as standing or superseded."),
    *(click.option(f"--{name}", multiple=True, help=f"Only this {name}.") for name in ("tag", "owner", "agent", "run")),
    click.option("--since", metavar="WHEN", help=f"From the start of {_WHEN}."),
    click.option("--until", metavar="WHEN", help="To the end of one."),
    click.option("--last", metavar="N", type=click.IntRange(0), help="Only the last N."),
)


def filters_from(options: dict[str, Any], states: tuple[str, ...] = ()) -> "Filters":
    """The values of `filter_options`, checked."""
    from decisionlog.trail.filters import Filters
    from decisionlog.trail.row import STATES
    from decisionlog.trail.times import now, period

    states = states or STATES
    for state in options["state"]:
        if state not in states:
            raise InputError(f"{state!r} is not a state. Use one of: {', '.join(states)}.")
    since = until = None
    if options["since"]:
        since, _ = period(options["since"], now())
    if options["until"]:
        _, until = period(options["until"], now())
    return Filters(**options)._replace(since=since, until=until)
