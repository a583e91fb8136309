"""What a run should start with. `declog context` must start fast, so this imports little."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from decisionlog.ledger.model import Decision, Ledger
from decisionlog.ledger.overdue import OverdueItem, overdue
from decisionlog.redaction import redacted_line
from decisionlog.trail.row import Row, is_refusal

if TYPE_CHECKING:
    from decisionlog.trailset.marks import Mark

BUDGET = 9_500  # agent hosts cut a hook's output at 10,000
LONG_WAIT = timedelta(days=7)
_TITLE = "# Decisions in force (declog)"
_ROOM_FOR_A_CUT = 100


class Section(NamedTuple):
    title: str
    items: Sequence[Any]  # the ones to keep first
    word: Callable[[Any], str]  # called only for the items that fit
    rest: str  # the command that shows whatever is cut


def _short(text: str, longest: int = 240) -> str:
    return redacted_line(text, longest)


def _aside(*facts: str) -> str:
    return f" ({'; '.join(filter(None, facts))})"


def _because(why: str) -> str:
    return f", because: {_short(why, 160)}" if why else ""


def _approved(decision: Decision) -> str:
    labels = {"owner": "owner", "review": "review", "override": "the person's override:"}
    facts = [f"{label} {_short(decision.get(name), 100)}" for name, label in labels.items() if decision.get(name)]
    return _short(decision.row.decision) + _because(decision.ruling.why) + _aside(decision.day, *facts, decision.row.id)


def _barred(decision: Decision) -> str:
    return _short(decision.row.decision) + _because(decision.ruling.why) + _aside(f"rejected {decision.day}")


def _late(item: OverdueItem) -> str:
    return _short(item.row.decision) + _aside(_short(item.owner, 60), item.lateness, item.row.id)


def _raw(row: Row) -> str:
    said = f"[{_short(row.phase, 30)}] {_short(row.decision)}{_because(row.why)}"
    return f"{said}; result: {_short(row.result, 120)}{_aside(_short(row.ts, 30), row.id)}"


def _flag(mark: "Mark") -> str:
    return f"{_short(mark.row.decision)}{_aside(_short(mark.target))}: {_short(mark.note, 500) or 'no note'}"


def ledger_sections(ledger: Ledger, now: datetime) -> list[Section]:
    today = now.date()
    live = [decision for decision in reversed(ledger.decisions) if decision.is_live(today)]
    return [
        Section("Approved by a person", live, _approved, "declog decisions --live"),
        Section("Rejected: do not resurface", ledger.barred[::-1], _barred, "declog decisions --state rejected"),
        Section("Overdue", overdue(ledger, today), _late, "declog overdue"),
    ]


def task_sections(task: str, rows: Sequence[Row], flags: "Sequence[Mark]", last: int, now: datetime) -> list[Section]:
    standing = [row for row in reversed(rows) if row.state == "standing" and not is_refusal(row)]
    old = (row for row in reversed(standing) if row.time and now - row.time >= LONG_WAIT)
    waiting = [row for row in old if row.outcome in ("open", "unverified") or not row.result]
    task = _short(task, 60)
    return [
        Section(f"Flagged by a reviewer in {task}", flags[::-1], _flag, "declog feedback"),
        Section(f"Last rows of {task}, newest first: raw, not approved", standing[:last], _raw, "declog show"),
        Section("Long without an outcome: raw, not approved", waiting, _raw, "declog show --outcome open"),
    ]


def render(sections: Sequence[Section]) -> str:
    """Sections take turns, an item each, so that a long one cannot crowd the others out."""
    sections = [section for section in sections if section.items]
    if not sections:
        return f"{_TITLE}\n\nNothing is approved, barred or overdue."
    room = BUDGET - sum(_length(section.title) + _ROOM_FOR_A_CUT for section in sections)
    kept: list[list[str]] = [[] for _ in sections]
    for turn in range(max(len(section.items) for section in sections)):
        for section, mine in zip(sections, kept, strict=True):
            if len(mine) == turn < len(section.items):
                line = f"- {section.word(section.items[turn])}"
                if _length(line) < room:
                    mine.append(line)
                    room -= _length(line) + 1
    lines = [_TITLE]
    for section, mine in zip(sections, kept, strict=True):
        lines += ["", f"## {section.title}", *mine]
        if cut := len(section.items) - len(mine):
            lines.append(f"({cut:,} more cut to fit; see `{section.rest}`)")
    return "\n".join(lines)


def _length(text: str) -> int:
    """As JavaScript counts, since the hosts are written in it."""
    return len(text.encode("utf-16-le", "replace")) // 2
