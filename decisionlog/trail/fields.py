"""The `{name: value; ...}` block at the end of an evidence cell."""

import re
from collections.abc import Iterable, Mapping

from decisionlog.regex import Regex

# `alt` and `guard` hold lists; every other value is a string.
Fields = dict[str, str | list[str]]

LINKS = ("supersedes", "resolves", "depends", "for", "approves", "rejects", "reopens")
FACTS = ("tags", "type", "context", "alt", "confidence", "rating", "owner", "due", "review", "override")
PROVENANCE = ("transcript", "agent", "run", "by", "command", "sha256", "clears", "resurface")
# Only these open a block. A newer field, such as `outcome`, must not join them: stored text would turn into fields.
KNOWN = frozenset(LINKS + FACTS + PROVENANCE)

RATINGS = ("good", "neutral", "bad")

_CONFIDENCE = {"high": 0.9, "medium": 0.6, "low": 0.3}
_NAME = Regex(r"[A-Za-z][\w-]*")
_LISTS = frozenset((*LINKS, "tags", "clears", "ask"))
_REPEATED = frozenset(("alt", "guard"))  # their members may hold commas
_ESCAPES = {"%": "%25", ";": "%3B", "{": "%7B", "}": "%7D"}


def is_name(text: str) -> bool:
    return _NAME.fullmatch(text) is not None


def split_block(cell: str) -> tuple[str, Fields]:
    """The evidence without its block, and the block's fields."""
    start = cell.rfind("{") if cell.endswith("}") else -1
    if start < 0:
        return cell, {}
    before = cell[:start]
    body = cell[start + 1 : -1]
    if not body:
        # Writers add " {}" only after text that would read as a block; elsewhere it is text too.
        if before.endswith(" ") and _reads_as_block(before[:-1]):
            return before[:-1], {}
        return cell, {}
    if not _opens_block(body):
        return cell, {}
    parts: list[list[str]] = []
    for part in body.split(";"):
        name, colon, value = part.partition(":")
        if colon and is_name(name.strip()):
            parts.append([name.strip().lower(), value])
        elif part.strip():
            parts[-1].append(part)  # a semicolon that someone typed inside a value
    pairs = [(name, _unescape(";".join(values).strip())) for name, *values in parts]
    return before.rstrip(" "), collect(pairs)


def join_block(evidence: str, fields: Mapping[str, str | list[str]]) -> str:
    """An evidence cell that `split_block` takes apart into these again."""
    if not fields:
        return evidence + " {}" if _reads_as_block(evidence.rstrip(" ")) else evidence
    # A block must open with a known field, so an empty one goes first when there is none.
    names = sorted(fields, key=lambda name: name not in KNOWN)
    parts = [] if names[0] in KNOWN else ["tags:"]
    for name in names:
        parts += [f"{name}: {value.translate(str.maketrans(_ESCAPES))}" for value in _each(fields[name])]
    return f"{evidence} {{{'; '.join(parts)}}}".lstrip(" ")


def collect(pairs: Iterable[tuple[str, str]]) -> Fields:
    """Fields from named values, where a name may repeat. Empty values are left out."""
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        if value:
            values.setdefault(name, []).append(value)
    return {name: found if name in _REPEATED else ", ".join(found) for name, found in values.items()}


def merge(inline: Fields, given: Fields) -> Fields:
    """Join the fields typed in the evidence with the given ones. Lists are added up. Otherwise `given` wins."""
    kept = {name: value for name, value in inline.items() if name in _LISTS | _REPEATED or name not in given}
    pairs: list[tuple[str, str]] = []
    for name, value in (*kept.items(), *given.items()):
        members = items(value) if name in _LISTS else _each(value)
        pairs += [(name, member) for member in members]
    return collect(dict.fromkeys(pairs))


def items(value: str | list[str]) -> list[str]:
    """The members of a comma-separated field."""
    parts = value if isinstance(value, list) else value.split(",")
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def confidence(text: str) -> float | None:
    """A confidence from 0 to 1. A bare number above 1 is out of 5, so the lowest of five is written 1/5."""
    text = text.strip().lower()
    if text in _CONFIDENCE:
        return _CONFIDENCE[text]
    number, slash, top = text.replace("%", "/100").partition("/")
    try:
        value = float(number)
        if slash:
            value /= float(top)
        elif value > 1:
            value /= 5
    except (ValueError, ZeroDivisionError):
        return None
    return round(value, 3) if 0 <= value <= 1 else None


def _each(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _opens_block(body: str) -> bool:
    name, colon, _ = body.partition(":")
    return bool(colon) and name.strip().lower() in KNOWN and "}" not in body


def _reads_as_block(text: str) -> bool:
    end = len(text)
    while text.endswith(" {}", 0, end):
        end -= 3
    start = text.rfind("{", 0, end)
    return start >= 0 and text[end - 1] == "}" and _opens_block(text[start + 1 : end - 1])


def _unescape(value: str) -> str:
    if "%" not in value:
        return value
    return re.sub(r"(?i)%(25|3B|7B|7D)", lambda match: chr(int(match[1], 16)), value)
