"""The ledger's rows, replayed to give decisions and action items. No status is ever stored."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal, get_args

from decisionlog.trail.clock import RowOrder
from decisionlog.trail.fields import Fields, items
from decisionlog.trail.row import Row, field, field_items
from decisionlog.trail.times import parse_time

Status = Literal["proposed", "approved", "rejected", "active", "completed", "superseded", "expired"]
STATUSES: tuple[Status, ...] = get_args(Status)
RulingKind = Literal["approved", "rejected", "reopened"]

_RULING_BY_LINK: dict[str, RulingKind] = {"approves": "approved", "rejects": "rejected", "reopens": "reopened"}
_RULING_BY_RESULT: dict[str, RulingKind] = {"approved": "approved", "rejected": "rejected"}
_RULING_FIELDS = ("approves", "rejects", "reopens", "resurface", "guard")


def day_of(text: str) -> date | None:
    time = parse_time(text)
    return time.date() if time else None


class ActionItem:
    """A task that follows from a decision, with its owner and due date."""

    def __init__(self, row: Row, decision: "Decision") -> None:
        self.row = row
        self.decision = decision
        self.owner = field(row, "owner")
        self.due = day_of(field(row, "due"))
        self.done: Row | None = None
        self.replaced_by: ActionItem | None = None
        self.handed_over = False  # replaced on purpose, so a change of owner is no conflict

    @property
    def is_open(self) -> bool:
        return self.done is None and self.replaced_by is None


class Decision:
    """Everything that the ledger says about one approved or rejected row."""

    def __init__(self, row: Row, source: str) -> None:
        self.row = row
        self.source = source  # the id of the trail row that was ruled on
        self.rows: list[Row] = []
        self.fields: Fields = {}
        self.ruling_kind: RulingKind | Literal[""] = ""  # empty for a proposal that nobody has ruled on
        self.ruling = row  # the row that gave the current ruling
        self.do_not_resurface = False  # must not resurface
        self.guards: dict[str, Row] = {}  # those of its current ruling, each with the row that gave it
        self.completion: Row | None = None
        self.actions: list[ActionItem] = []
        self.supersedes: list[Decision] = []
        self.superseded_by: list[Decision] = []
        self.lost_to: Decision | None = None  # for a rejected alternative, the decision that was chosen
        self.beat: list[Decision] = []  # the alternatives that were rejected for this one

    def get(self, name: str) -> str:
        value = self.fields.get(name, "")
        return value if isinstance(value, str) else "; ".join(value)

    def each(self, name: str) -> list[str]:
        return items(self.fields.get(name, ""))

    @property
    def day(self) -> str:
        """The day of its current ruling."""
        return str(day_of(self.ruling.ts) or self.ruling.ts)

    @property
    def touched(self) -> date | None:
        return max(filter(None, (day_of(row.ts) for row in self.rows)), default=None)

    @property
    def stands(self) -> bool:
        """Approved, and neither replaced nor closed. Finishing its actions does not repeal a decision."""
        return self.ruling_kind == "approved" and not self.superseded_by and self.completion is None

    def is_live(self, today: date) -> bool:
        return self.stands and (day_of(self.get("review")) or today) >= today

    def status(self, today: date) -> Status:
        if self.ruling_kind == "rejected":
            return "rejected"
        if self.ruling_kind != "approved":
            return "proposed"
        if self.superseded_by:
            return "superseded"
        if self.completion:
            return "completed"
        if not self.is_live(today):
            return "expired"
        if any(action.is_open for action in self.actions):
            return "active"
        return "completed" if any(action.done for action in self.actions) else "approved"


class Ledger:
    """The decisions and action items that the ledger's rows add up to. Each argument is one copy's rows."""

    def __init__(self, *copies: Sequence[Row]) -> None:
        self.order = RowOrder(copies)
        self.rows = {row.id: row for row in self.order.rows}
        self.decisions: list[Decision] = []
        self.actions: dict[str, ActionItem] = {}
        self._by_id: dict[str, Decision] = {}  # by the id of its source, and of each of its rulings
        self._latest_action: dict[tuple[str, ...], ActionItem] = {}  # by `action_key`
        # Rulings go first, since a merge can put an action item above its decision.
        follow_ups = []
        for row in self.rows.values():
            if not self._apply_ruling(row):
                follow_ups.append(row)
        for row in follow_ups:
            self._follow_up(row)
        for decision in self.decisions:
            self._relate(decision)

    def decision(self, id: str) -> Decision | None:
        return self._by_id.get(id)

    def starting(self, prefix: str) -> list[Decision]:
        return list(dict.fromkeys(found for id, found in self._by_id.items() if id.startswith(prefix)))

    @property
    def do_not_resurface_rejections(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.do_not_resurface]

    @property
    def plain_rejections(self) -> list[Decision]:
        """Those that may be proposed again, oldest ruling first. One that has since been approved anew is left out."""
        by_ruling = {decision.ruling.id: decision for decision in self.decisions}
        rejected: dict[tuple[str, ...], Decision] = {}
        for decision in filter(None, map(by_ruling.get, self.rows)):
            if decision.ruling_kind == "approved" and not rejected:
                continue
            key = action_key(decision.row.decision)
            rejected.pop(key, None)
            if decision.ruling_kind == "rejected" and not decision.do_not_resurface:
                rejected[key] = decision
        return list(rejected.values())

    def pending(self, rows: Iterable[Row]) -> list[Row]:
        """Proposals that wait for a person, reopened ones among them."""
        waiting = (row for row in rows if row.result.lower() == "proposed")
        fresh = [row for row in waiting if row.state == "standing" and row.id not in self._by_id]
        again = {(row.phase, row.decision) for row in fresh}
        reopened = (d.row for d in self.decisions if d.ruling_kind == "reopened")
        return fresh + [row for row in reopened if (row.phase, row.decision) not in again]

    def _apply_ruling(self, row: Row) -> bool:
        """Apply the row if it approves, rejects or reopens a decision, and return whether it is such a row."""
        ruling = _read_ruling(row)
        if ruling is None:
            return False
        ruling_kind, source = ruling
        decision = self._by_id.get(source)
        if decision is None:
            if ruling_kind == "reopened":
                return True
            decision = self._by_id[source] = Decision(row, source)
            self.decisions.append(decision)
        self._by_id[row.id] = decision
        decision.rows.append(row)
        # Only reopening ends a rejection, and only a rejection can be reopened.
        was_rejected = decision.ruling_kind == "rejected"
        if (ruling_kind == "approved" and was_rejected) or (ruling_kind == "reopened" and not was_rejected):
            return True
        decision.do_not_resurface = ruling_kind == "rejected" and (
            decision.do_not_resurface or field(row, "resurface") == "never"
        )
        if ruling_kind != decision.ruling_kind:
            decision.ruling_kind = ruling_kind
            decision.ruling = row
            decision.guards = {}
            decision.fields = {name: value for name, value in decision.fields.items() if name not in _RULING_FIELDS}
        decision.fields |= row.fields
        for guard in field_items(row, "guard"):
            decision.guards.setdefault(guard, row)
        if decision.guards:
            decision.fields["guard"] = list(decision.guards)
        decision.fields.pop("clock", None)
        return True

    def _follow_up(self, row: Row) -> None:
        if target := field(row, "resolves"):
            if action := self.actions.get(target):
                action.done = row
                action.decision.rows.append(row)
            elif decision := self._by_id.get(target):
                decision.completion = row
                decision.rows.append(row)
        elif decision := self._by_id.get(field(row, "for")):
            self._add_action(row, decision)

    def _add_action(self, row: Row, decision: Decision) -> None:
        action = self.actions[row.id] = ActionItem(row, decision)
        decision.actions.append(action)
        decision.rows.append(row)
        key = action_key(row.decision)
        earlier = self._latest_action.get(key)
        if earlier and earlier.is_open and (earlier.decision is decision or not same_owner(earlier, action)):
            earlier.replaced_by = action
            earlier.handed_over = same_owner(earlier, action)
        self._latest_action[key] = action
        for named in filter(None, map(self.actions.get, field_items(row, "supersedes"))):
            named.replaced_by = named.replaced_by or action
            named.handed_over = True

    def _relate(self, decision: Decision) -> None:
        """Link a rejected alternative to the decision that was chosen, and an approval to what it supersedes."""
        if decision.ruling_kind != "approved":
            decision.lost_to = self._by_id.get(decision.get("for"))
            if decision.lost_to:
                decision.lost_to.beat.append(decision)
            return
        named = (id for row in decision.rows if "approves" in row.fields for id in field_items(row, "supersedes"))
        for old in dict.fromkeys(filter(None, map(self._by_id.get, named))):
            if old is not decision and old.ruling_kind == "approved":
                decision.supersedes.append(old)
                old.superseded_by.append(decision)


def is_ruling(row: Row) -> bool:
    return _read_ruling(row) is not None


def _read_ruling(row: Row) -> tuple[RulingKind, str] | None:
    """The ruling that a ledger row gives, and the id of the row that it rules on."""
    for link, kind in _RULING_BY_LINK.items():
        if link in row.fields:
            return kind, field(row, link)
    # A handwritten row has no link. It says "approved" or "rejected" of itself.
    handwritten = _RULING_BY_RESULT.get(row.result.lower())
    if handwritten and "resolves" not in row.fields:
        return handwritten, row.id
    return None


def action_key(text: str) -> tuple[str, ...]:
    """The same for one task, whatever its case, punctuation and articles."""
    words = re.findall(r"[^\s.,;:!?'\"()\[\]。，！-]+", text.casefold())
    return tuple(word for word in words if word not in ("a", "an", "the")) or (text,)


def same_owner(one: ActionItem, other: ActionItem) -> bool:
    return one.owner.casefold() == other.owner.casefold()
