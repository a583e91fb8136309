"""Reads source files for comments and attributes that turn a checker off."""

import re
from collections import Counter
from collections.abc import Iterator

from decisionlog.readers.diff import FileChange, Observation
from decisionlog.readers.gates.model import quoted
from decisionlog.regex import Regex

_WHOLE_FILE = Regex(
    r"^(?:(?://|/\*+) *(?:@ts-nocheck|eslint-disable(?!-)|(?:istanbul|[cv]8) ignore file|biome-ignore-all)"
    r"|# *(?:mypy: *ignore-errors|type: *ignore *$|(?:ruff|flake8): *noqa|pylint: *(?:skip-file|disable=all))"
    r"|# *(?:rubocop:disable all|typed: *ignore)"
    r"|#!\[allow\([^\n]{0,200}\b(?:warnings|clippy::all|unused\w*|dead_code)\b"
    r"|//nolint(?::all)?$).*",
    re.MULTILINE,
)
_DENIAL = Regex(r"^#!\[(?:deny|forbid)\(([^\])]{0,1000})\)", re.MULTILINE)
_ONE_LINE = Regex(
    r"(?:# ?(?:type: ?ignore|noqa|pragma: no cover|nosec|pylint: ?disable|pyright: ?ignore|rubocop:disable)"
    r"|(?://|/\*) ?(?:@ts-ignore|@ts-expect-error|eslint-disable|nolint|istanbul ignore)"
    r"|#\[allow\(|@SuppressWarnings).*"
)
_MANY = 3


def added_suppressions(file: FileChange) -> Iterator[Observation]:
    """What an edit does to a file's own checking. One waived line amid other work is ordinary, and is passed over."""
    before = file.before.replace("\r\n", "\n")
    after = file.after.replace("\r\n", "\n")
    for match in _further(_WHOLE_FILE, before, after)[:1]:
        what = f"{quoted(match[0])} now turns a check off for the whole file"
        yield Observation(file.path, what, _line(match))

    added = _further(_ONE_LINE, before, after)
    if len(added) >= _MANY and _code(before) == _code(after):
        what = f"{len(added)} waivers such as {quoted(added[0][0])} were added, and no code changed"
        yield Observation(file.path, what, _line(added[0]))


def _further(waiver: Regex, before: str, after: str) -> list[re.Match[str]]:
    """The matches in `after`, less as many as `before` had."""
    matches = list(waiver.finditer(after))
    return matches[len(waiver.findall(before)) :] if matches else []


def lost_denials(file: FileChange, settings_text: str) -> Iterator[Observation]:
    """The lints that a Rust crate no longer denies, unless its changed settings files now name them."""
    if "#![" not in file.before:
        return
    kept = {lint.strip() for lints in _DENIAL.findall(file.after) for lint in lints.split(",")}
    for match in list(_DENIAL.finditer(file.before))[:100]:
        lints = [lint.strip() for lint in match[1].split(",")]
        gone = [lint for lint in lints if lint not in kept and lint.rpartition(":")[2] not in settings_text]
        if gone:
            yield Observation(file.path, f"{quoted(', '.join(gone))} is no longer denied", _line(match), "before")


def _line(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _code(text: str) -> Counter[str]:
    return Counter(_ONE_LINE.sub("", text).split())
