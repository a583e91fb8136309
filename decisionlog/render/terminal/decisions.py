"""The ledger's decisions and overdue items, printed for a person."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from decisionlog.ledger.guards import guard_in_words
from decisionlog.ledger.model import ActionItem, Decision, Status
from decisionlog.ledger.overdue import OverdueItem, OverdueKind
from decisionlog.render.decision_facts import current_actions, rationale, rejected_alternatives
from decisionlog.render.terminal.writer import TerminalWriter

STATUS_COLOURS: dict[Status, str] = {
    "proposed": "cyan",
    "approved": "green",
    "active": "green",
    "rejected": "red",
    "expired": "yellow",
    "completed": "default",
    "superseded": "default",
}
_OVERDUE_TITLES: dict[OverdueKind, str] = {
    "action": "Late actions",
    "deadline": "Deadlines passed",
    "review": "Reviews due",
    "stale": "Untouched",
}
_INDENT = " " * 22  # the width of the date and the status


def table(writer: TerminalWriter, decisions: Sequence[Decision], today: date) -> Iterator[str]:
    for decision in decisions:
        status = decision.status(today)
        lead = (f"{decision.day:<10} {status:<10} ", STATUS_COLOURS[status])
        yield from writer.lines((decision.row.decision, "bold"), lead=lead)
        yield from writer.lines((_facts(decision), "dim"), lead=_INDENT)
        yield from _guard_lines(writer, decision, _INDENT)
        for action in current_actions(decision):
            yield from _action_lines(writer, action)
        for other in rejected_alternatives(decision):
            label = "do not resurface" if other.do_not_resurface else "rejected"
            yield from writer.lines(other.row.decision, (f"  {label} · {other.row.id}", "dim"), lead=f"{_INDENT} ✗  ")
            yield from _guard_lines(writer, other, f"{_INDENT}    ")


def _guard_lines(writer: TerminalWriter, decision: Decision, indent: str) -> Iterator[str]:
    for guard in decision.guards:
        words = guard_in_words(guard)
        label, text = ("why: ", rationale(decision)) if words == decision.row.decision else ("guard: ", words)
        yield from writer.lines((label, "dim"), text, lead=indent)


def _facts(decision: Decision) -> str:
    facts = [decision.row.id, decision.row.phase]
    facts += [f"{name} {decision.get(name)}" for name in ("owner", "due", "review", "tags") if decision.get(name)]
    facts += [f"superseded by {other.row.id}" for other in decision.superseded_by]
    if decision.do_not_resurface:
        facts.append(f"do not resurface: {rationale(decision)}")
    return " · ".join(filter(None, facts))


def _action_lines(writer: TerminalWriter, action: ActionItem) -> Iterator[str]:
    facts = []
    if action.owner:
        facts.append(action.owner)
    if action.due:
        facts.append(f"due {action.due}")
    facts.append(action.row.id)
    if action.done:
        facts.append(action.done.result)
    box = "[x] " if action.done else "[ ] "
    return writer.lines(action.row.decision, ("  " + " · ".join(facts), "dim"), lead=_INDENT + box)


def overdue_lines(writer: TerminalWriter, items: Sequence[OverdueItem]) -> Iterator[str]:
    for kind, group in groupby(items, key=lambda item: item.kind):
        yield from writer.lines((_OVERDUE_TITLES[kind], "bold"))
        for item in group:
            about = " · ".join(filter(None, (item.owner, item.lateness)))
            yield from writer.lines(item.row.decision, (f"  {about}", "yellow"), lead=(f"  {item.row.id}  ", "dim"))
