"""`.audit/config.toml`."""

import math
from pathlib import Path
from typing import Any, Literal, NamedTuple

from decisionlog.errors import InputError, SystemFault

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")  # worst first

# Each section's keys and their types. The keys of [rules] are rule names, which `review` knows.
_SECTIONS: dict[str, dict[str, type]] = {
    "rules": {},
    "check": {"trust_branch_marks": bool},
    "gate": {"commands": list, "minutes": float},
    "proof": {"minutes": float, "jobs": int, "variables": list, "files": list, "unconfined_faults": bool},
    "transcripts": {"auto": bool},
    "context": {"last": int},
    "semantic": {"enabled": bool, "embedding_model": str, "entailment_model": str},
}
_MAY_BE_ZERO = {("context", "last"), ("proof", "minutes")}
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: 'a list of commands in quotes, such as ["pytest -q"]',
}


class ProofSettings(NamedTuple):
    """The `[proof]` section."""

    minutes: float = 10  # with 0, nothing is tried and no change needs proof
    jobs: int = 1
    variables: tuple[str, ...] = ()  # patterns for the credentials in the environment that trials may have
    files: tuple[str, ...] = ()  # likewise for ignored files
    unconfined_faults: bool = False  # plant faults even where the system cannot confine them


class Config(NamedTuple):
    """A project's settings. Each attribute is named after its key in the file."""

    rules: dict[str, Level | Literal["off"]]
    source: str = ""  # the file that they came from, for messages
    trust_branch_marks: bool = False
    commands: tuple[str, ...] = ()  # the gate
    minutes: float = 60  # for all of the gate's commands together
    proof: ProofSettings = ProofSettings()
    auto: bool = False  # read transcripts as `--transcript auto` does
    last: int = 5
    enabled: bool = True
    embedding_model: str | None = None
    entailment_model: str | None = None


def read_config(path: Path) -> Config:
    try:
        if not path.is_file():
            return Config({})
        return parse_config(path.read_bytes(), str(path))
    except OSError as error:
        raise SystemFault(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def parse_config(data: bytes, source: str) -> Config:
    import tomllib

    try:
        sections = tomllib.loads(data.decode("utf-8-sig", "replace"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid UTF-8 TOML: {error}. Correct that line.") from None
    values: dict[str, Any] = {}
    proof: dict[str, Any] = {}
    for section, entries in sections.items():
        if section not in _SECTIONS or not isinstance(entries, dict):
            raise InputError(f"{source} has {section!r} where a section belongs. Use [{'], ['.join(_SECTIONS)}].")
        for key, value in entries.items():
            if section == "rules":
                _check_level(source, key, value)
            else:
                _check_value(source, section, key, value)
                kept = proof if section == "proof" else values
                kept[key] = tuple(value) if isinstance(value, list) else value
    return Config(sections.get("rules", {}), source, proof=ProofSettings(**proof), **values)


def _check_level(source: str, rule: str, value: object) -> None:
    if value not in (*LEVELS, "off"):
        raise InputError(f'{source}: {rule} cannot be {value!r}. Use "error", "warning", "note" or "off".')


def _check_value(source: str, section: str, key: str, value: object) -> None:
    wanted = _SECTIONS[section].get(key)
    if wanted is None:
        raise InputError(f"{source}: [{section}] has no {key!r}. Use one of: {', '.join(_SECTIONS[section])}.")
    negative = isinstance(value, int) and value < 0
    not_commands = isinstance(value, list) and not all(isinstance(item, str) and item.strip() for item in value)
    fits = type(value) is wanted
    if wanted is float:
        fits = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf
    may_be_zero = (section, key) in _MAY_BE_ZERO
    if wanted in (int, float) and value == 0 and not may_be_zero:
        fits = False
    if not fits or negative or not_commands:
        raise InputError(f"{source}: {key} cannot be {value!r}. Use {_describe(section, key, wanted)}.")


def _describe(section: str, key: str, wanted: type) -> str:
    if wanted in (int, float):
        return _TYPE_NAMES[wanted] + (", 0 or more" if (section, key) in _MAY_BE_ZERO else " above 0")
    if wanted is list and section == "proof":
        return 'a list of names in quotes, such as ["DATABASE_URL"] or [".env.test"]'
    return _TYPE_NAMES[wanted]
