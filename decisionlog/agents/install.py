"""The skill, the start hook and the MCP entry for each agent host."""

import json
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from decisionlog.actions.init import packaged_text
from decisionlog.errors import InputError
from decisionlog.trail.paths import ProjectPaths

_SERVER = {"mcpServers": {"declog": {"command": "declog", "args": ["mcp"]}}}


HostName = Literal["claude", "cursor", "generic"]


class Host(NamedTuple):
    """Where an agent host keeps its skills, and what declog adds to each of its settings files."""

    skills: str
    settings: dict[str, dict[str, Any]]


HOSTS: dict[HostName, Host] = {
    "claude": Host(
        ".claude/skills",
        {
            ".claude/settings.json": {
                "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "declog context"}]}]}
            },
            ".mcp.json": _SERVER,
        },
    ),
    "cursor": Host(
        ".agents/skills",
        {
            ".cursor/hooks.json": {
                "version": 1,
                "hooks": {"sessionStart": [{"command": "declog context --format cursor"}]},
            },
            ".cursor/mcp.json": _SERVER,
        },
    ),
    "generic": Host(".agents/skills", {".mcp.json": _SERVER}),
}


def skill_file(root: ProjectPaths, host: HostName) -> dict[Path, str]:
    return {root.path / HOSTS[host].skills / "declog" / "SKILL.md": packaged_text("agents", "SKILL.md")}


def merged_settings(root: ProjectPaths, host: HostName) -> dict[Path, str | None]:
    """Each settings file's new text, or None where it already has our entries. Nothing is written."""
    return {root.path / name: _merged(root.path / name, ours) for name, ours in HOSTS[host].settings.items()}


def _merged(path: Path, ours: dict[str, Any]) -> str | None:
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        theirs = json.loads(text.strip() or "{}")
        both = _merge(theirs, ours)
    except ValueError as error:
        by_hand = f"Correct it and run this again, or add this to it yourself: {json.dumps(ours)}"
        raise InputError(f"{path} was left alone, as it is not the plain JSON expected ({error}). {by_hand}") from None
    if both == theirs:
        return None
    first_indent = re.search(r"\n([ \t]+)\S", text)
    indent = first_indent[1] if first_indent else "  "
    return json.dumps(both, indent=indent, ensure_ascii=False) + "\n"


def _merge(theirs: Any, ours: Any) -> Any:
    """Merge our settings into the user's. Their values win."""
    if isinstance(ours, list):
        return _merge_hooks(theirs, ours)
    if not isinstance(ours, dict):
        return theirs
    if not isinstance(theirs, dict):
        raise ValueError(f"found {json.dumps(theirs)[:40]} where an object belongs")
    if "command" in ours:
        return theirs  # our MCP entry, which the user may have edited
    merged = dict(theirs)
    for key, value in ours.items():
        merged[key] = _merge(theirs[key], value) if key in theirs else value
    return merged


def _merge_hooks(theirs: Any, ours: list[Any]) -> list[Any]:
    """Add our hook, unless one of theirs already runs `declog context`."""
    if not isinstance(theirs, list):
        raise ValueError(f"found {json.dumps(theirs)[:40]} where a list belongs")
    if "declog context" in json.dumps(theirs):
        return theirs
    return theirs + ours


def save(path: Path, text: str) -> None:
    """Write a temporary file and rename it, so that a full disk leaves the old settings whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.declog")
    try:
        partial.touch()
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.write_text(text, "utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
