"""The signs and phrases that every screen and report shares. Colour never carries meaning alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, field, where

if TYPE_CHECKING:
    from decisionlog.search.recall import Recalled

# A sign and a terminal colour.
OUTCOME_STYLES: dict[Outcome, tuple[str, str]] = {
    "pass": ("✓", "green"),
    "fail": ("✗", "red"),
    "open": ("◌", "yellow"),
    "unverified": ("?", "yellow"),
    "reverted": ("↶", "magenta"),
    "unknown": ("·", "default"),
}
LEVEL_STYLES = {"error": ("‼", "red"), "warning": ("!", "yellow"), "note": ("i", "cyan")}
STATUS_STYLES = {
    "found": ("●", "green"),
    "changed": ("◐", "yellow"),
    "local": ("⌂", "cyan"),
    "missing": ("✗", "red"),
    "unchecked": ("○", "default"),
}
REPLACED = "↳"
HOW_TO_START = (
    "No trail here yet. Start one:\n\n"
    '  declog log my-task plan "what you decided" "why" src/file.py:40 "how it went"\n\n'
    "That appends a row to .audit/my-task.tsv. A script can do the same with log.sh."
)


def sign(row: Row) -> tuple[str, str]:
    return OUTCOME_STYLES[row.outcome] if row.state == "standing" else (REPLACED, "default")


def final_outcome_line(row: "Recalled") -> str:
    result = row.resolution or row.result
    if row.outcome != "unknown":
        result = f"{row.outcome}: {result}"
    facts = [result or "no result"]
    if row.rating:
        facts.append(f"rated {row.rating}")
    if row.state == "superseded":
        facts.append("superseded")
    if row.ruling:
        facts.append(row.ruling)
    return " · ".join(facts)


def details(row: Row) -> Iterator[tuple[str, str]]:
    """A row's unknown columns and its fields, as labels and text.

    A `supersedes` or `resolves` field whose row was found is left out, so that the caller can name that row.
    """
    yield from ((name, value) for name, value in row.extra.items() if value)
    for name in row.fields:
        if name not in ("supersedes", "resolves") or not row.supersedes:
            yield name, field(row, name)


def location(row: Row, seen_from: Row) -> str:
    """Where `row` is. The trail is named only if `seen_from` is in another."""
    return f"line {row.line}" if row.trail == seen_from.trail else where(row)


def line_ranges(lines: tuple[int, ...], most: int = 8) -> str:
    """Such as "2-4, 9"."""
    ranges: list[list[int]] = []
    for line in sorted(set(lines)):
        if ranges and ranges[-1][-1] == line - 1:
            ranges[-1][1:] = [line]
        else:
            ranges.append([line])
    texts = ["-".join(map(str, ends)) for ends in ranges[:most]]
    if len(ranges) > most:
        texts.append("…")
    return ", ".join(texts)
