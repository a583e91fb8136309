"""`declog mcp` and `hook`."""

import sys
from io import BufferedIOBase
from typing import cast, get_args

import click

from decisionlog.cli.output import emit_verbatim, install_hint, on_terminal, print_stderr
from decisionlog.errors import InputError
from decisionlog.readers.transcripts.model import Host


@click.command()
@click.option(
    "--agent",
    metavar="NAME",
    envvar="DECLOG_AGENT",
    help="Stamp rows with it and see only those. Default: $DECLOG_AGENT.",
)
@click.option("--run", metavar="NAME", envvar="DECLOG_RUN", help="Likewise. Default: $DECLOG_RUN.")
@click.option("--fallback", metavar="DIR", help="The project to serve if the current folder is none.")
@click.pass_context
def mcp(ctx: click.Context, agent: str | None, run: str | None, fallback: str | None) -> None:
    """Serve the agent's tools over MCP, on stdio.

    It refuses a folder that is no project. Name the project with `declog -C DIR mcp`.

    \b
    $ declog mcp --agent builder --run night-7
    """
    from decisionlog.cli.agents.project import project_to_serve

    root = project_to_serve(ctx.find_root().params["folder"], fallback)
    try:
        from decisionlog.cli.agents.mcp_server import serve
    except ImportError:
        raise InputError(f"`declog mcp` needs {install_hint('mcp')}") from None
    from decisionlog.cli.agents.mcp_tools import Tools

    serve(Tools(root, agent, run, print_stderr))


@click.command()
@click.argument("event", metavar="EVENT", type=click.Choice(["stop"]))
@click.option("--host", required=True, type=click.Choice(get_args(Host)), help="Who calls the hook.")
@click.pass_context
def hook(ctx: click.Context, event: str, host: str) -> None:
    """Send an agent back, once, with the findings that it can answer.

    The host runs this, with its JSON on stdin. EVENT is `stop`. On any error the agent may stop: the exit status is
    always 0.

    \b
    $ declog hook stop --host claude
    """
    from decisionlog.cli.agents.stop_hook import answer

    if on_terminal():
        raise InputError("`declog hook` reads a host's JSON on stdin. Install it with `declog init --agent HOST`.")
    if reply := answer(host, cast(BufferedIOBase, sys.stdin.buffer), ctx.find_root().params["folder"]):
        emit_verbatim([reply])
