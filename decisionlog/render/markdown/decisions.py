"""The ledger's decisions as full Markdown records, in the form that `declog import` reads."""

from collections.abc import Iterator, Sequence
from datetime import date

from decisionlog.ledger.markdown_parser import DO_NOT_RESURFACE, EXPORT_MARKER
from decisionlog.ledger.model import ActionItem, Decision, day_of
from decisionlog.render.decision_facts import FIELD_LABELS, current_actions, rationale, rejected_alternatives
from decisionlog.render.markdown.escape import escape_text
from decisionlog.trail.row import field

_LONGEST = 1 << 20  # an export keeps whole cells


def records(decisions: Sequence[Decision], today: date) -> Iterator[str]:
    yield from ("# Decisions", "", EXPORT_MARKER)
    for decision in decisions:
        yield from _record(decision, today)


def _record(decision: Decision, today: date) -> Iterator[str]:
    heading = f"## {day_of(decision.row.ts) or today} -- {_text(decision.row.phase)}"
    yield from ("", heading.rstrip(), "")
    # Two trailing spaces keep each label on its own line when rendered.
    for label, value in _labelled_values(decision):
        if value:
            yield f"**{label}:** {_text(value)}  "
    yield f"**Status:** {_with_resurface_tag(decision.status(today), decision)}  "
    yield f"**Id:** `{decision.source}`"
    yield from _bullets("Guards", [_text(guard) for guard in decision.guards])
    yield from _bullets("Alternatives", [_text(text) for text in decision.each("alt")])
    yield from _bullets("Rejected Alternatives", [_rejected(other) for other in rejected_alternatives(decision)])
    yield from _bullets("Action Items", [_action(action) for action in current_actions(decision)])


def _labelled_values(decision: Decision) -> Iterator[tuple[str, str]]:
    yield "Decision", decision.row.decision
    yield "Rationale", rationale(decision)
    yield "Evidence", decision.row.evidence
    for name, label in FIELD_LABELS.items():
        yield label, decision.get(name)
    yield "Supersedes", _references(decision.supersedes)
    yield "Superseded by", _references(decision.superseded_by)
    if completion := decision.completion:
        yield "Result", completion.result
        yield "Completed", str(day_of(completion.ts))
        yield "Rating", field(completion, "rating")


def _references(decisions: Sequence[Decision]) -> str:
    return ", ".join(f"{day_of(decision.row.ts)} {decision.source}" for decision in decisions)


def _bullets(label: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield from ("", f"**{label}:**")
        yield from (f"- {item}" for item in items)


def _text(text: str) -> str:
    return escape_text(text, _LONGEST)


def _with_resurface_tag(text: str, decision: Decision) -> str:
    return f"{text} {DO_NOT_RESURFACE}" if decision.do_not_resurface else text


def _rejected(decision: Decision) -> str:
    parts = (_text(decision.row.decision), _text(rationale(decision)))
    return _with_resurface_tag(" -- ".join(filter(None, parts)), decision)


def _action(action: ActionItem) -> str:
    facts = [("Owner", action.owner), ("Due", str(action.due or ""))]
    box = "[ ]"
    if action.done:
        facts += [("Completed", str(day_of(action.done.ts))), ("Result", action.done.result)]
        box = "[x]"
    parts = [_text(action.row.decision)]
    parts += [f"{label}: {_text(value)}" for label, value in facts if value]
    return f"{box} {' -- '.join(parts)}"
