"""What the calendar has caught up with."""

from datetime import date
from typing import NamedTuple

from decisionlog.ledger.model import Ledger, day_of
from decisionlog.trail.row import Row

STALE_DAYS = 90


class OverdueItem(NamedTuple):
    kind: str  # action, deadline, review or stale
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
        return f"{what} {self.date}, {f'{days} late' if self.days else 'today'}"


def overdue(ledger: Ledger, today: date) -> list[OverdueItem]:
    """Actions first, and the latest of each kind first."""
    found: list[tuple[str, Row, str, date]] = []
    for decision in (decision for decision in ledger.decisions if decision.stands):
        found += [("action", a.row, a.owner, a.due) for a in decision.actions if a.is_open and a.due and a.due < today]
        owner, under_way = decision.get("owner"), decision.status(today) in ("approved", "active")
        deadline, review, touched = day_of(decision.get("due")), day_of(decision.get("review")), decision.touched
        if under_way and deadline and deadline < today:
            found.append(("deadline", decision.row, owner, deadline))
        if review and review <= today:
            found.append(("review", decision.row, owner, review))
        elif under_way and touched and (today - touched).days >= STALE_DAYS:
            found.append(("stale", decision.row, owner, touched))
    return sorted(
        (OverdueItem(*item, (today - item[3]).days) for item in found), key=lambda late: (late.kind, late.date)
    )
