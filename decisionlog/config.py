"""`.audit/config.toml`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from decisionlog.errors import InputError, SystemFault

if TYPE_CHECKING:
    from decisionlog.similarity.models.loader import Models

LEVELS = ("error", "warning", "note")
RULES = {
    **dict.fromkeys(("rewritten", "output-altered", "resurfaced"), "error"),
    **dict.fromkeys(("trail-removed", "result-edited", "failed", "unfinished", "secret"), "warning"),
    **dict.fromkeys(("evidence-missing", "unsupported", "unlogged-commits", "time"), "warning"),
    **dict.fromkeys(("malformed", "dangling-link", "contradiction", "owner-conflict"), "warning"),
    **dict.fromkeys(("overdue", "review-due", "stale"), "warning"),
    **dict.fromkeys(("duplicate", "github-table", "not-checked"), "note"),
}
_KEYS: dict[str, dict[str, type]] = {
    "rules": dict.fromkeys(RULES, str),
    "check": {"trust_branch_marks": bool},
    "context": {"last": int},
    "semantic": {"enabled": bool, "embedding_model": str, "entailment_model": str},
}
_KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number, 0 or more"}


class Config(NamedTuple):
    rules: dict[str, str]
    trust_branch_marks: bool = False
    last: int = 5
    enabled: bool = True
    embedding_model: str | None = None
    entailment_model: str | None = None

    def models(self, warn: Callable[[str], None]) -> "Models":
        from decisionlog.similarity.models.loader import Models

        embedding = os.environ.get("DECLOG_EMBEDDING_MODEL") or self.embedding_model
        entailment = os.environ.get("DECLOG_ENTAILMENT_MODEL") or self.entailment_model
        return Models(
            embedding, entailment, enabled=self.enabled and os.environ.get("DECLOG_SEMANTIC") != "0", warn=warn
        )


def read_config(path: Path) -> Config:
    try:
        return parse_config(path.read_bytes(), str(path)) if path.is_file() else Config({})
    except OSError as error:
        raise SystemFault(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def parse_config(data: bytes, name: str) -> Config:
    import tomllib

    try:
        tables = tomllib.loads(data.decode("utf-8-sig", "replace"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid UTF-8 TOML: {error}. Correct that line.") from None
    values: dict[str, Any] = {}
    for table, entries in tables.items():
        if table not in _KEYS or not isinstance(entries, dict):
            raise InputError(f"{name} has {table!r} where a section belongs. Use [{'], ['.join(_KEYS)}].")
        for key, value in entries.items():
            _validate(name, table, key, value)
        values |= {} if table == "rules" else entries
    return Config(tables.get("rules", {}), **values)


def _validate(name: str, table: str, key: str, value: Any) -> None:
    kind = _KEYS[table].get(key)
    if kind is None:
        raise InputError(f"{name}: [{table}] has no {key!r}. Use one of: {', '.join(_KEYS[table])}.")
    if table == "rules" and value not in (*LEVELS, "off"):
        raise InputError(f'{name}: {key} cannot be {value!r}. Use "error", "warning", "note" or "off".')
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        raise InputError(f"{name}: {key} cannot be {value!r}. Use {_KINDS[kind]}.")
