"""Install the skill, the hooks and the MCP entry beside what the user already has."""

import hashlib
import json
import re
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from decisionlog.actions.init import packaged_text
from decisionlog.agents.hosts import HOSTS, PLAIN_SERVER, HostName, Settings, settings_for
from decisionlog.errors import InputError
from decisionlog.redaction import mask
from decisionlog.trail.paths import ProjectPaths

# The SHA-256 of each SKILL.md that was released. A copy with one of these has no edits to lose.
_RELEASED_SKILLS = (
    "566b1936a75e198d220e3ec3c9126daba76b4ae1788c498f3c722566c5127508",
    "444a0aa85279833f4188c4ab3d25fbd8368bbc05dfc70f871be054e21b4eea47",
)
_HOOK_COMMAND = re.compile(r"(?:declog|decisionlog)\W{0,2} (?:-C .{1,200}? )?(context|hook stop)")


def skill_file(root: ProjectPaths, host: HostName) -> dict[Path, str]:
    return {root.path / HOSTS[host].skills / "declog" / "SKILL.md": packaged_text("agents", "SKILL.md")}


def is_outdated_skill(path: Path) -> bool:
    """Whether this is an earlier release's skill, which nobody has edited."""
    if not path.is_file():
        return False
    text = path.read_text("utf-8", "replace")
    is_released = hashlib.sha256(text.encode()).hexdigest() in _RELEASED_SKILLS
    return is_released and text != packaged_text("agents", "SKILL.md")


def merged_settings(root: ProjectPaths, host: HostName) -> dict[Path, str | None]:
    """Each settings file's new text, or None where it already has our entries. Nothing is written."""
    merged = {}
    for name, ours in settings_for(host, root.path).items():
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
        # Our MCP entry. It is upgraded unless the user has edited it.
        return ours if theirs == PLAIN_SERVER else theirs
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
