"""Install the skill, the hooks and the MCP entry beside what the user already has."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from decisionlog.actions.init import packaged_text, stamped
from decisionlog.cli.agents.hosts import HOSTS, HostName, Settings, settings_for
from decisionlog.errors import InputError
from decisionlog.redaction import mask
from decisionlog.regex import Regex
from decisionlog.trail.paths import ProjectPaths

_HOOK_COMMAND = Regex(r"(?:declog|decisionlog)\W{0,2} (?:-C .{1,200}? )?(context|hook stop)")


def host_files(root: ProjectPaths, host: HostName) -> dict[Path, str]:
    """The skill, and the plugin if the host takes one."""
    text = stamped("SKILL.md", packaged_text("cli.agents", "SKILL.md"))
    files = {root.path / HOSTS[host].skills / "declog" / "SKILL.md": text}
    if plugin := HOSTS[host].plugin:
        files[root.path / plugin] = stamped("declog.js", packaged_text("cli.agents", f"{host}_plugin.js"))
    return files


def merged_settings(root: ProjectPaths, host: HostName) -> dict[Path, str | None]:
    """Each settings file's new text, or None where it already has our entries. Nothing is written."""
    merged = {}
    for name, ours in settings_for(host).items():
        merge = _merged_toml if name.endswith(".toml") else _merged_json
        merged[root.path / name] = merge(root.path / name, ours)
    return merged


def _merged_json(path: Path, ours: Settings) -> str | None:
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        theirs = json.loads(text.strip() or "{}")
        both = _merge(theirs, ours)
    except ValueError as error:
        raise _left_alone(path, "plain JSON", error, json.dumps(ours)) from None
    if both == theirs:
        return None
    first_indent = re.search(r"\n([ \t]+)\S", text)
    indent = first_indent[1] if first_indent else "  "
    return json.dumps(both, indent=indent, ensure_ascii=False) + "\n"


def _merged_toml(path: Path, ours: Settings) -> str | None:
    """Add our servers, and keep the file's comments and layout."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        theirs = tomllib.loads(text)
        both = _merge(theirs, ours)
        if both == theirs:
            return None
        document = tomlkit.parse(text)
        for section, entries in ours.items():
            table = document.setdefault(section, tomlkit.table(is_super_table=True))
            for name in entries:
                table[name] = both[section][name]
        merged = tomlkit.dumps(document)
        if tomllib.loads(merged) != both:
            raise ValueError("its layout leaves no place for another entry")
    except ValueError as error:
        raise _left_alone(path, "TOML", error, f"\n{tomlkit.dumps(ours)}") from None
    return merged


def _left_alone(path: Path, format: str, error: ValueError, ours: str) -> InputError:
    by_hand = f"Correct it and run this again, or add this to it yourself: {ours}"
    return InputError(f"{path} was left alone, as it is not the {format} expected ({error}). {by_hand}")


def _merge(theirs: Any, ours: Any) -> Any:
    """Merge our settings into the user's. Their values win."""
    if isinstance(ours, list):
        return _merge_hooks(theirs, ours)
    if not isinstance(ours, dict):
        return theirs
    if not isinstance(theirs, dict):
        raise ValueError(f"found {json.dumps(mask(theirs), default=str)[:40]} where an object belongs")
    if "command" in ours:
        return theirs  # an MCP entry is kept whole
    merged = dict(theirs)
    for key, value in ours.items():
        merged[key] = _merge(theirs[key], value) if key in theirs else value
    return merged


def _merge_hooks(theirs: Any, ours: list[Any]) -> list[Any]:
    """Add our hook, unless one of theirs already runs the same declog command."""
    if not isinstance(theirs, list):
        raise ValueError(f"found {json.dumps(mask(theirs))[:40]} where a list belongs")
    [command] = _HOOK_COMMAND.findall(json.dumps(ours))
    if command in _HOOK_COMMAND.findall(json.dumps(theirs)):
        return theirs
    return theirs + ours
