"""The ledger's decisions as a list, as full Markdown records, and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from decisionlog.ledger.markdown_parser import BARRED, EXPORT_MARKER
from decisionlog.ledger.model import ActionItem, Decision, day_of
from decisionlog.ledger.overdue import OverdueItem
from decisionlog.render.data.objects import row_data
from decisionlog.render.markdown.escape import escape_text
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.trail.row import field

STATUS_COLOURS = {
    "proposed": "cyan",
    "approved": "green",
    "active": "green",
    "rejected": "red",
    "expired": "yellow",
    "completed": "default",
    "superseded": "default",
}
_FACTS = {
    "context": "Context",
    "owner": "Owner",
    "due": "Deadline",
    "review": "Review Date",
    "confidence": "Confidence",
    "type": "Type",
    "tags": "Tags",
    "override": "User Override",
    "depends": "Dependencies",
    "transcript": "Raw transcript",
    "agent": "Agent",
    "run": "Run",
    "by": "By",
}
_WHOLE = 1 << 20


def rationale(decision: Decision) -> str:
    """The case for it, or for a rejection the case against."""
    return decision.ruling.why


def table(writer: TerminalWriter, decisions: Sequence[Decision], today: date) -> Iterator[str]:
    for decision in decisions:
        row, status = decision.row, decision.status(today)
        lead = (f"{decision.day:<10} {status:<10} ", STATUS_COLOURS[status])
        yield from writer.lines((row.decision, "bold"), lead=lead)
        facts = [f"{name} {decision.get(name)}" for name in ("owner", "due", "review", "tags") if decision.get(name)]
        facts += [f"superseded by {other.row.id}" for other in decision.superseded_by]
        facts += [f"do not resurface: {rationale(decision)}"] if decision.barred else []
        indent = " " * 22
        yield from writer.lines((" · ".join(filter(None, (row.id, row.phase, *facts))), "dim"), lead=indent)
        for action in _current(decision):
            about = " · ".join(filter(None, (action.owner, f"due {action.due}" if action.due else "", action.row.id)))
            about += f" · {action.done.result}" if action.done else ""
            box = "[x] " if action.done else "[ ] "
            yield from writer.lines(action.row.decision, (f"  {about}", "dim"), lead=indent + box)
        for other in _beaten(decision):
            label = "do not resurface" if other.barred else "rejected"
            yield from writer.lines(other.row.decision, (f"  {label} · {other.row.id}", "dim"), lead=f"{indent} ✗  ")


def _current(decision: Decision) -> list[ActionItem]:
    return [action for action in decision.actions if action.done or action.is_open]


def _beaten(decision: Decision) -> list[Decision]:
    return [other for other in decision.beat if other.ruling_kind == "rejected"]


def outline(decision: Decision, today: date) -> Iterator[tuple[str, str]]:
    """All that is known of a decision, as labels and text."""
    yield "status", f"{decision.status(today)}{', do not resurface' if decision.barred else ''} ({decision.day})"
    yield "why", rationale(decision)
    yield from ((label.lower(), decision.get(name)) for name, label in (_FACTS | {"alt": "Alternatives"}).items())
    yield from (("supersedes", other.row.decision) for other in decision.supersedes)
    yield from (("superseded by", other.row.decision) for other in decision.superseded_by)
    yield from (("rejected", other.row.decision) for other in _beaten(decision))
    yield from (("done" if a.done else "to do", f"{a.row.decision} ({a.owner})") for a in _current(decision))
    yield "result", decision.completion.result if decision.completion else ""


def records(decisions: Sequence[Decision], today: date) -> Iterator[str]:
    """In the form that `declog import` reads."""
    yield from ("# Decisions", "", EXPORT_MARKER)
    for decision in decisions:
        row, done = decision.row, decision.completion
        yield from ("", f"## {day_of(row.ts) or today} -- {_text(row.phase)}".rstrip(), "")
        values = [("Decision", row.decision), ("Rationale", rationale(decision)), ("Evidence", row.evidence)]
        values += [(label, decision.get(name)) for name, label in _FACTS.items()]
        for label, others in (("Supersedes", decision.supersedes), ("Superseded by", decision.superseded_by)):
            values.append((label, ", ".join(f"{day_of(other.row.ts)} {other.source}" for other in others)))
        if done:
            values += [("Result", done.result), ("Completed", str(day_of(done.ts))), ("Rating", field(done, "rating"))]
        # Two trailing spaces keep each label on its own line when rendered.
        yield from (f"**{label}:** {_text(value)}  " for label, value in values if value)
        yield f"**Status:** {decision.status(today)}{f' {BARRED}' if decision.barred else ''}  "
        yield f"**Id:** `{decision.source}`"
        for label, lines in (
            ("Alternatives", [_text(text) for text in decision.each("alt")]),
            ("Rejected Alternatives", [_rejected(other) for other in _beaten(decision)]),
            ("Action Items", [_action(action) for action in _current(decision)]),
        ):
            yield from ["", f"**{label}:**", *(f"- {line}" for line in lines)] if lines else []


def _text(text: str) -> str:
    return escape_text(text, _WHOLE)


def _rejected(decision: Decision) -> str:
    text = " -- ".join(filter(None, (_text(decision.row.decision), _text(rationale(decision)))))
    return f"{text} {BARRED}" if decision.barred else text


def _action(action: ActionItem) -> str:
    facts = [("Owner", action.owner), ("Due", str(action.due or ""))]
    if action.done:
        facts += [("Completed", str(day_of(action.done.ts))), ("Result", action.done.result)]
    parts = [_text(action.row.decision), *(f"{label}: {_text(value)}" for label, value in facts if value)]
    return f"[{'x' if action.done else ' '}] {' -- '.join(parts)}"


def decision_data(decision: Decision, today: date) -> dict[str, object]:
    status = decision.status(today)
    actions = [
        {"id": a.row.id, "action": a.row.decision, "owner": a.owner, "due": a.due and str(a.due)}
        | {"done": a.done is not None, "result": a.done.result if a.done else None}
        for a in _current(decision)
    ]
    return row_data(decision.row) | {
        "why": rationale(decision),
        "result": (decision.completion or decision.ruling).result,
        "outcome": (decision.completion or decision.ruling).outcome,
        "fields": decision.fields,
        "state": status,
        "status": status,
        "source": decision.source,
        "owner": decision.get("owner") or None,
        "tags": decision.each("tags"),
        "do_not_resurface": decision.barred,
        "supersedes": [other.row.id for other in decision.supersedes],
        "superseded_by": [other.row.id for other in decision.superseded_by],
        "actions": actions,
        "rejected": [
            {"id": d.row.id, "decision": d.row.decision, "why": rationale(d), "do_not_resurface": d.barred}
            for d in _beaten(decision)
        ],
    }


def late_lines(writer: TerminalWriter, found: Sequence[OverdueItem]) -> Iterator[str]:
    titles = {"action": "Late actions", "deadline": "Deadlines passed", "review": "Reviews due", "stale": "Untouched"}
    for kind, group in groupby(found, key=lambda late: late.kind):
        yield from writer.lines((titles[kind], "bold"))
        for late in group:
            about = " · ".join(filter(None, (late.owner, late.lateness)))
            yield from writer.lines(late.row.decision, (f"  {about}", "yellow"), lead=(f"  {late.row.id}  ", "dim"))


def late_data(late: OverdueItem) -> dict[str, object]:
    subject = {"kind": late.kind, "id": late.row.id, "decision": late.row.decision, "owner": late.owner or None}
    return subject | {"date": str(late.date), "days_late": late.days}
