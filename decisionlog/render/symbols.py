"""The signs and phrases that every screen and report shares. Colour never carries meaning alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.trail.row import Row, field, where

if TYPE_CHECKING:
    from decisionlog.search.recall import Recalled

# A sign and a terminal colour.
OUTCOME_STYLES = {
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
    said = row.resolution or row.result
    result = (said or "no result") if row.outcome == "unknown" else f"{row.outcome}: {said}"
    facts = (
        result,
        row.rating and f"rated {row.rating}",
        "superseded" if row.state == "superseded" else "",
        row.ruling,
    )
    return " · ".join(filter(None, facts))


def details(row: Row) -> Iterator[tuple[str, str]]:
    """A row's unknown columns and its fields, as labels and text. Links that the fold followed are left
    to the caller, which can name the rows."""
    yield from ((name, value) for name, value in row.extra.items() if value)
    for name in row.fields:
        if name not in ("supersedes", "resolves") or not row.supersedes:
            yield name, field(row, name)


def place(row: Row, seen_from: Row) -> str:
    return f"line {row.line}" if row.trail == seen_from.trail else where(row)
