"""A guard: what a ruling forbids a diff to do. `context` loads this, so matching is in `guard_patterns.py`."""

from datetime import date
from typing import NamedTuple

from decisionlog.ledger.model import Decision, Ledger
from decisionlog.ledger.sources import LedgerCopies
from decisionlog.text import code
from decisionlog.trail.row import Row

LONGEST_GUARD = 500


class Guard(NamedTuple):
    """One `GLOB` or `GLOB:REGEX`, with the decision that it guards and the ledger's row that gave it."""

    text: str
    decision: Decision
    row: Row


def split_guard(text: str) -> tuple[str, str | None]:
    """The glob and the regular expression. A bare glob has none."""
    glob, colon, regex = text.partition(":")
    return glob.strip(), regex if colon else None


def guard_in_words(text: str) -> str:
    glob, regex = split_guard(text)
    if regex is None:
        return f"{code(glob, LONGEST_GUARD)} may not change"
    return f"no line added to {code(glob, LONGEST_GUARD)} may match {code(regex, LONGEST_GUARD)}"


def is_outright(decision: Decision) -> bool:
    """Whether `declog guard` made it. It is stored as an approval that says no more than its guard."""
    return any(guard_in_words(guard) == decision.row.decision for guard in decision.guards)


def guards_in_force(ledger: Ledger, today: date) -> list[Guard]:
    """The guards of rejections and of live approvals, oldest first."""
    binding = (each for each in ledger.decisions if each.ruling_kind == "rejected" or each.is_live(today))
    return [Guard(text, decision, row) for decision in binding for text, row in decision.guards.items()]


def guards_on_a_branch(copies: LedgerCopies, today: date) -> list[Guard]:
    """The guards under a base. A copy of the ledger can add a guard, but cannot lift one of a more trusted copy."""
    with_main_worktree = copies._replace(own=[])
    with_default = with_main_worktree._replace(main_worktree=[])
    base_alone = with_default._replace(default=[])
    found: dict[tuple[str, str], Guard] = {}
    for trusted in (base_alone, with_default, with_main_worktree, copies):
        for guard in guards_in_force(trusted.ledger(), today):
            found.setdefault((guard.decision.source, guard.text), guard)
    return list(found.values())
