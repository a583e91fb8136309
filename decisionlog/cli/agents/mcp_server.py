"""The MCP server, on stdio. The only module that uses the SDK."""

import functools
from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from decisionlog.cli.agents.mcp_tools import Tools
from decisionlog.errors import DeclogError
from decisionlog.redaction import mask

_INSTRUCTIONS = (
    "Keep a trail of decisions for a person to review. Call get_context first. Log forks, checkpoints, reversals "
    "and blockers, not every action. Rows are never edited: record an outcome, or supersede. Only a person approves."
)


def serve(tools: Tools) -> None:
    server = MCPServer("declog", instructions=_INSTRUCTIONS, log_level="WARNING")
    writers: list[Callable[..., Any]] = [tools.log_decision, tools.propose_decision, tools.record_outcome]
    readers: list[Callable[..., Any]] = [tools.search_decisions, tools.recall_decisions, tools.get_context, tools.check]
    for tool in writers + readers:
        hints = ToolAnnotations(read_only_hint=tool not in writers, destructive_hint=False, open_world_hint=False)
        server.add_tool(_for_the_client(tool), annotations=hints)
    server.run("stdio")


def _for_the_client(tool: Callable[..., Any]) -> Callable[..., Any]:
    """Mask all that a tool says. Turn our errors into ToolError, the only kind whose text reaches the client."""

    @functools.wraps(tool)
    def call(**arguments: Any) -> Any:
        try:
            return mask(tool(**arguments))
        except DeclogError as error:
            raise ToolError(mask(str(error))) from None

    return call
