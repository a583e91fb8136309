"""What declog adds to each agent host's settings."""

from typing import Any, Literal, NamedTuple

HostName = Literal["claude", "codex", "cursor", "generic"]

Settings = dict[str, Any]

# The MCP entry that names no folder. The first release wrote it for every host.
PLAIN_SERVER: Settings = {"command": "declog", "args": ["mcp"]}


class Host(NamedTuple):
    """Where an agent host keeps its skills, what declog adds to each settings file, and what is left to the user."""

    skills: str
    settings: dict[str, Settings]
    advice: str = ""


def _server(folder: str) -> Settings:
    """The folder is never an absolute path, since these files are committed."""
    return {"declog": {"command": "declog", "args": ["-C", folder, "mcp"]}}


def _hooks(host: HostName) -> Settings:
    """Claude Code and Codex share this shape."""
    commands = {"SessionStart": "declog context", "Stop": f"declog hook stop --host {host}"}
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in commands.items()}}


_CURSOR_HOOKS = {
    "sessionStart": [{"command": "declog context --format cursor"}],
    "stop": [{"command": "declog hook stop --host cursor"}],
}

HOSTS: dict[HostName, Host] = {
    "claude": Host(
        ".claude/skills",
        {".claude/settings.json": _hooks("claude"), ".mcp.json": {"mcpServers": _server("${CLAUDE_PROJECT_DIR:-.}")}},
    ),
    "codex": Host(
        ".agents/skills",
        # Codex has no variable for the project's folder.
        {".codex/hooks.json": _hooks("codex"), ".codex/config.toml": {"mcp_servers": _server(".")}},
        "Codex reads .codex/ only in a project that you trust, and skips each hook until you trust it in /hooks.",
    ),
    "cursor": Host(
        ".agents/skills",
        {
            ".cursor/hooks.json": {"version": 1, "hooks": _CURSOR_HOOKS},
            ".cursor/mcp.json": {"mcpServers": _server("${workspaceFolder}")},
        },
    ),
    "generic": Host(
        ".agents/skills",
        {".mcp.json": {"mcpServers": {"declog": PLAIN_SERVER}}},
        "There is no common start hook, so the skill tells the agent to run `declog context` first.",
    ),
}
