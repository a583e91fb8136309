"""Action items and decisions that are past their date, or untouched for too long."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, NamedTuple

from decisionlog.ledger.guards import is_outright
from decisionlog.ledger.model import Decision, Ledger, day_of
from decisionlog.trail.row import Row

STALE_DAYS = 90

OverdueKind = Literal["action", "deadline", "review", "stale"]


class OverdueItem(NamedTuple):
    """An action item or a decision that needs attention because of its date."""

    kind: OverdueKind
    row: Row
    owner: str
    date: date  # when it was due, or last touched
    days: int

    @property
    def lateness(self) -> str:
        days = f"{self.days} day{'' if self.days == 1 else 's'}"
        if self.kind == "stale":
            return f"untouched for {days}, since {self.date}"
        what = {"action": "due", "deadline": "deadline", "review": "review due"}[self.kind]
        if self.days == 0:
            return f"{what} {self.date}, today"
        return f"{what} {self.date}, {days} late"


def overdue(ledger: Ledger, today: date) -> list[OverdueItem]:
    """Actions first. Within each kind, the most overdue comes first."""
    found = [item for decision in ledger.decisions if decision.stands for item in _overdue_in(decision, today)]
    return sorted(found, key=lambda item: (item.kind, item.date))


def _overdue_in(decision: Decision, today: date) -> Iterator[OverdueItem]:
    for action in decision.actions:
        if action.is_open and action.due and action.due < today:
            yield OverdueItem("action", action.row, action.owner, action.due, (today - action.due).days)

    def item(kind: OverdueKind, day: date) -> OverdueItem:
        return OverdueItem(kind, decision.row, decision.get("owner"), day, (today - day).days)

    under_way = decision.status(today) in ("approved", "active")
    deadline = day_of(decision.get("due"))
    review_date = day_of(decision.get("review"))
    touched = decision.touched
    if under_way and deadline and deadline < today:
        yield item("deadline", deadline)
    if review_date and review_date <= today:
        yield item("review", review_date)
    elif under_way and touched and (today - touched).days >= STALE_DAYS and not is_outright(decision):
        yield item("stale", touched)
