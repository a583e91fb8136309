"""What declog adds to each agent host's settings."""

from typing import Any, Literal, NamedTuple

HostName = Literal["claude", "codex", "cursor", "generic"]

Settings = dict[str, Any]


class Host(NamedTuple):
    """Where an agent host keeps its skills, and what is left to the user."""

    skills: str
    advice: str = ""


HOSTS: dict[HostName, Host] = {
    "claude": Host(".claude/skills"),
    "codex": Host(
        ".agents/skills",
        "Codex reads .codex/ only in a project that you trust, and skips each hook until you trust it in /hooks.",
    ),
    "cursor": Host(".agents/skills"),
    "generic": Host(
        ".agents/skills", "There is no common start hook, so the skill tells the agent to run `declog context` first."
    ),
}

_CURSOR_HOOKS = {
    "sessionStart": [{"command": "declog context --format cursor"}],
    "stop": [{"command": "declog hook stop --host cursor"}],
}


def settings_for(host: HostName) -> dict[str, Settings]:
    """What declog adds to each of the host's settings files, by the file's path from the project."""
    match host:
        case "claude":
            server = _server("-C", "${CLAUDE_PROJECT_DIR:-.}", "mcp")
            return {".claude/settings.json": _hooks(host), ".mcp.json": {"mcpServers": server}}
        case "codex":
            # Codex passes a server only the variables that are listed.
            server = _server("-C", ".", "mcp", env_vars=["DECLOG_AGENT", "DECLOG_RUN", "DECLOG_DIR"])
            return {".codex/hooks.json": _hooks(host), ".codex/config.toml": {"mcp_servers": server}}
        case "cursor":
            return {
                ".cursor/hooks.json": {"version": 1, "hooks": _CURSOR_HOOKS},
                ".cursor/mcp.json": {"mcpServers": _server("-C", "${workspaceFolder}", "mcp")},
            }
        case "generic":
            return {".mcp.json": {"mcpServers": _server("mcp")}}


def _server(*arguments: str, **more: list[str]) -> Settings:
    return {"declog": {"command": "declog", "args": list(arguments), **more}}


def _hooks(host: HostName) -> Settings:
    """Claude Code and Codex share this shape."""
    commands = {"SessionStart": "declog context", "Stop": f"declog hook stop --host {host}"}
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in commands.items()}}
