"""Compares two versions of each tool's settings."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from decisionlog.readers.gates.known import KNOWN, RIVALS, Known
from decisionlog.readers.gates.model import GateFile, Seen, Setting, Settings
from decisionlog.readers.gates.moves import Moves
from decisionlog.readers.gates.values import ValueChange, loosened_value

_Tools = dict[tuple[str, str], Settings]  # by folder and tool


def loosened_settings(before: dict[str, GateFile], after: dict[str, GateFile], moves: Moves) -> Iterator[Seen]:
    old_tools = _by_folder(before)
    new_tools = _by_folder(after)
    arrived = {_name(tool) for _, tool in new_tools.keys() - old_tools.keys()}
    for folder, tool in sorted(old_tools.keys() | new_tools.keys()):
        old = old_tools.get((folder, tool), {})
        new = new_tools.get((folder, tool), {})
        name = _name(tool)
        successors = {name}.union(*(rivals for rivals in RIVALS if name in rivals))
        # What a workflow without checks has lost is told by the checks.
        if not new and (name == "github" or successors & arrived):
            continue
        if name == "golangci" and old and new and ("version" in old) != ("version" in new):
            continue  # version 2 renames, merges and moves its linters
        was_in_use = bool(old) or (_only_waives(name, new) and not moves.is_newly_stated(name))
        for known in KNOWN[name]:
            if was_in_use or known.counts_at_first:
                yield from _compare(name, known, old, new, moves)


def _name(tool: str) -> str:
    return tool.partition(" ")[0]


def _only_waives(tool: str, settings: Settings) -> bool:
    """Whether the settings do nothing but leave out rules or files, as a new .eslintignore does."""
    waivers = [known for known in KNOWN[tool] if known.kind in ("waived", "excluded", "excluded tests")]
    return all(any(known.matches(name) for known in waivers) for name in settings)


def _by_folder(files: dict[str, GateFile]) -> _Tools:
    """The files of one folder add up, so that settings may move between them."""
    tools: _Tools = defaultdict(dict)
    for path, file in files.items():
        for tool, settings in file.tools.items():
            if settings:
                tools[str(PurePosixPath(path).parent), tool].update(settings)
    return tools


def _compare(tool: str, known: Known, old: Settings, new: Settings, moves: Moves) -> Iterator[Seen]:
    old_matches = {name: setting for name, setting in old.items() if known.matches(name)}
    new_matches = {name: setting for name, setting in new.items() if known.matches(name)}
    for before, after in _pairs(old_matches, new_matches):
        setting = after or before
        if setting is None or (before and after and before.values == after.values):
            continue
        if after is None and _is_gone_with_its_subject(tool, known, old, new):
            continue
        change = ValueChange(tool, setting, _values(before), _values(after), moves)
        for what in loosened_value(known.kind, change):
            if after:
                yield Seen(setting.path, what, setting.keys)
            else:
                yield Seen(setting.path, what, setting.keys, "before")


def _values(setting: Setting | None) -> tuple[str, ...] | None:
    return setting.values if setting else None


def _pairs(old: Settings, new: Settings) -> Iterator[tuple[Setting | None, Setting | None]]:
    """Each setting with its other version: the one of the same name, or else one that moved to another table."""
    unpaired: dict[str, list[Setting]] = defaultdict(list)
    for name, setting in reversed(old.items()):
        if name not in new:
            unpaired[_last_key(name)].append(setting)
    for name, setting in new.items():
        if name in old:
            yield old[name], setting
        elif moved := unpaired[_last_key(name)]:
            yield moved.pop(), setting
        else:
            yield None, setting
    for settings in unpaired.values():
        yield from ((setting, None) for setting in settings)


def _last_key(name: str) -> str:
    key = name.removesuffix(".level").rpartition(".")[2].removeprefix("extend_")
    return {"ignorepatterns": "ignores"}.get(key, key)


def _is_gone_with_its_subject(tool: str, known: Known, old: Settings, new: Settings) -> bool:
    """Whether a removed setting is no loss: its job or file is gone, or a wider setting now implies it."""
    if tool == "github" or (tool == "typescript" and not new):
        return True
    if known.kind not in ("strict", "level"):
        return False
    inherits = any(
        name in new and _values(new[name]) != _values(old.get(name)) for name in ("extends", "lints.workspace")
    )
    return inherits or _is_strict(new)


def _is_strict(settings: Settings) -> bool:
    return "strict" in settings and "".join(settings["strict"].values).lower() == "true"
