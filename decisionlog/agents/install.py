"""The skill, the start hook and the MCP entry for each agent host."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.actions.init import packaged
from decisionlog.errors import InputError
from decisionlog.trail.paths import ProjectPaths

_SERVER = {"mcpServers": {"declog": {"command": "declog", "args": ["mcp"]}}}


class Host(NamedTuple):
    skills: str
    settings: dict[str, dict[str, Any]]


HOSTS = {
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


def skill_file(root: ProjectPaths, host: str) -> dict[Path, str]:
    return {root.path / HOSTS[host].skills / "declog" / "SKILL.md": packaged("agents", "SKILL.md")}


def merged_settings(root: ProjectPaths, host: str) -> dict[Path, str | None]:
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
    indent = re.search(r"\n([ \t]+)\S", text)
    return None if both == theirs else json.dumps(both, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"


def _merge(theirs: Any, ours: Any) -> Any:
    """Whatever they have wins, our own entries as they have since changed them included."""
    if isinstance(ours, dict | list) and type(theirs) is not type(ours):
        raise ValueError(
            f"found {json.dumps(theirs)[:40]} where {'a list' if isinstance(ours, list) else 'an object'} belongs"
        )
    if isinstance(ours, list):
        return theirs if "declog context" in json.dumps(theirs) else theirs + ours
    if not isinstance(ours, dict) or "command" in ours:
        return theirs
    return theirs | {key: _merge(theirs[key], value) if key in theirs else value for key, value in ours.items()}


def save(path: Path, text: str) -> None:
    """Through a second file, so that a full disk cannot cost the settings that were there."""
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
