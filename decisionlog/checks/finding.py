"""A finding, and the ways that rules build one."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from decisionlog.config import RULES
from decisionlog.git.log import Commit
from decisionlog.history.row_edits import Edit
from decisionlog.trail.row import Row


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """Its public attributes are the keys of a finding in `declog check --json`."""

    rule: str
    level: str
    trail: str
    lines: tuple[int, ...]
    rows: tuple[str, ...]  # ids; a deleted row is named by the id that it had
    reason: str
    remedy: str
    fingerprint: str
    cleared: str | None = None  # what cleared it
    edits: tuple[Edit, ...] = ()
    commits: tuple[Commit, ...] = ()

    @property
    def message(self) -> str:
        return f"{self.reason} {self.remedy}"

    @property
    def needs_attention(self) -> bool:
        return self.level != "note" and not self.cleared


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\t".join(parts).encode(errors="replace")).hexdigest()[:12]


def about(rule: str, rows: Sequence[Row], reason: str, remedy: str, *, level: str = "", key: str = "") -> Finding:
    """A finding on rows of one trail. `key` tells it from others of that rule on the same rows."""
    ids, lines = tuple(row.id for row in rows), tuple(row.line for row in rows)
    return Finding(rule, level or RULES[rule], rows[0].trail, lines, ids, reason, remedy, fingerprint(rule, key, *ids))


def about_file(rule: str, trail: str, reason: str, remedy: str, lines: Iterable[int] = (), key: str = "") -> Finding:
    return Finding(rule, RULES[rule], trail, tuple(lines), (), reason, remedy, fingerprint(rule, trail, key or reason))


def group_if_many(rows: Sequence[Row], most: int = 3) -> list[Sequence[Row]]:
    """A few rows are each their own finding; more than that is a habit, and one finding."""
    return [rows] if len(rows) > most else [[row] for row in rows]


def accept(row: Row | str) -> str:
    return f"`declog mark {row if isinstance(row, str) else row.id} ok`"
