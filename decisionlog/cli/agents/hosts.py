"""What declog adds to each agent host's settings."""

import os
from typing import Any, Literal, NamedTuple

HostName = Literal["claude", "codex", "copilot", "cursor", "gemini", "opencode", "generic"]

Settings = dict[str, Any]


class Host(NamedTuple):
    """Where an agent host keeps its skills, and what is left to the user."""

    skills: str
    advice: str = ""
    plugin: str = ""  # where it loads the plugin that stands in for hooks


HOSTS: dict[HostName, Host] = {
    "claude": Host(".claude/skills"),
    "codex": Host(
        ".agents/skills",
        "Codex reads .codex/ only in a project that you trust, and skips each hook until you trust it in /hooks.",
    ),
    "copilot": Host(".agents/skills", "declog cannot read Copilot's transcripts, so it gets no stop hook."),
    "cursor": Host(".agents/skills"),
    "gemini": Host(".agents/skills", "Gemini CLI reads .gemini/ and the skill only in a folder that you trust."),
    "opencode": Host(".agents/skills", plugin=".opencode/plugins/declog.js"),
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
        case "copilot":
            start = {"type": "command", "command": "declog context --format copilot"}
            return {
                ".github/hooks/declog.json": {"version": 1, "hooks": {"sessionStart": [start]}},
                ".mcp.json": {"mcpServers": _server("mcp")},
            }
        case "cursor":
            return {
                ".cursor/hooks.json": {"version": 1, "hooks": _CURSOR_HOOKS},
                ".cursor/mcp.json": {"mcpServers": _server("-C", "${workspaceFolder}", "mcp")},
            }
        case "gemini":
            return {".gemini/settings.json": {**_hooks(host), "mcpServers": _server("mcp")}}
        case "opencode":
            # OpenCode would add the schema itself, and so change a committed file during a run.
            server = {"declog": {"type": "local", "command": ["declog", "mcp"]}}
            return {"opencode.json": {"$schema": "https://opencode.ai/config.json", "mcp": server}}
        case "generic":
            return {".mcp.json": {"mcpServers": _server("mcp")}}


# The hosts whose start hook `start_reply` may have to answer in JSON.
START_FORMATS = ("claude", "copilot", "cursor", "gemini")


def start_reply(host: str, context: str) -> Settings | None:
    """The JSON that this host wants from its start hook. None if it takes plain text."""
    # Copilot and Cursor run Claude Code's hooks too.
    is_borrowed = host == "claude"
    if host == "copilot" or (is_borrowed and os.environ.get("COPILOT_CLI")):
        return {"additionalContext": context}
    if host == "cursor" or (is_borrowed and os.environ.get("CURSOR_VERSION")):
        return {"additional_context": context}
    if host == "gemini":
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}
    return None


def _server(*arguments: str, **more: list[str]) -> Settings:
    return {"declog": {"command": "declog", "args": list(arguments), **more}}


def _hooks(host: HostName) -> Settings:
    """Claude Code, Codex and Gemini CLI share this shape."""
    start = "declog context" if host == "codex" else f"declog context --format {host}"
    stop_event = "AfterAgent" if host == "gemini" else "Stop"
    commands = {"SessionStart": start, stop_event: f"declog hook stop --host {host}"}
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in commands.items()}}
