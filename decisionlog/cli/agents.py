"""`declog mcp`."""

import click

from decisionlog.cli.output import install_hint, print_stderr
from decisionlog.errors import InputError
from decisionlog.trail.paths import find_root


@click.command()
@click.option(
    "--agent",
    metavar="NAME",
    envvar="DECLOG_AGENT",
    help="Stamp rows with it and see only those. Default: $DECLOG_AGENT.",
)
@click.option("--run", metavar="NAME", envvar="DECLOG_RUN", help="Likewise. Default: $DECLOG_RUN.")
def mcp(agent: str | None, run: str | None) -> None:
    """Serve the agent's tools over MCP, on stdio.

    \b
    $ declog mcp --agent builder --run night-7
    """
    try:
        from decisionlog.agents.mcp_server import serve
    except ImportError:
        raise InputError(f"`declog mcp` needs {install_hint('mcp')}") from None
    from decisionlog.agents.mcp_tools import Tools

    serve(Tools(find_root(), agent, run, print_stderr))
