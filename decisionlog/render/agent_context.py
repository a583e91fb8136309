"""The text of `declog context`, which a run starts with. It must start fast, so this imports little."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from decisionlog.ledger.guards import Guard, guard_in_words, guards_in_force, is_outright
from decisionlog.ledger.model import Decision, Ledger
from decisionlog.ledger.overdue import OverdueItem, overdue
from decisionlog.redaction import redacted_line
from decisionlog.trail.row import Row, is_refusal

if TYPE_CHECKING:
    from decisionlog.ledger.flags import OpenFlag
    from decisionlog.ledger.marks import Mark, SignOff
    from decisionlog.ledger.points import Point
    from decisionlog.trail.logged_runs import Goal

BUDGET = 9_500  # Claude Code cuts a hook's output at 10,000 characters, and Codex at as many bytes
LONG_WAIT = timedelta(days=7)
_TITLE = "# Decisions in force (declog)"
_FLAGGED = "Flagged by a reviewer"
_RECENT_REJECTIONS = 10
_CUT_NOTICE_LENGTH = 100


class Section(NamedTuple):
    """One heading of the context, and the items under it."""

    title: str
    items: Sequence[Any]  # the ones to keep first
    format_item: Callable[[Any], str]  # called only for the items that fit
    command: str  # shows whatever is cut


def rejected_runs(rejections: "Sequence[SignOff]") -> Section:
    def format_item(sign_off: "SignOff") -> str:
        facts = _aside(sign_off.row.ts[:10], _short(sign_off.by, 60))
        return f"{_short(sign_off.trail)}{facts}: {_short(sign_off.note, 500) or 'no note'}"

    return Section("Runs that a person rejected", rejections[:_RECENT_REJECTIONS], format_item, "declog feedback")


def flag_sections(flags: "Sequence[OpenFlag]", visible: Callable[[Row], bool] | None, task: str = "") -> list[Section]:
    """With `visible`, flags on other rows are only counted, and others' answers are not quoted."""
    items: list[OpenFlag | int] = [flag for flag in flags if visible is None or (flag.row and visible(flag.row))]
    if hidden := len(flags) - len(items):
        items.append(hidden)

    def format_item(item: "OpenFlag | int") -> str:
        if isinstance(item, int):
            return f"{item:,} on rows outside your scope"
        return f"{_flag(item.mark)} [{_answer(item, visible)}]"

    title = f"{_FLAGGED} in {_short(task, 60)}" if task else _FLAGGED
    return [Section(title, items, format_item, "declog feedback")] if items else []


def model_flags_section(points: "Sequence[Point]") -> Section:
    return Section("Flagged by a model: advice, not approved", points[::-1], _point, "declog feedback")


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


def _rejected(decision: Decision) -> str:
    return _short(decision.row.decision) + _because(decision.ruling.why) + _aside(f"rejected {decision.day}")


def _guard(guard: Guard) -> str:
    decision = guard.decision
    if is_outright(decision):
        return guard_in_words(guard.text) + _because(decision.ruling.why)
    ruling = f"{decision.ruling_kind}: {_short(decision.row.decision, 120)}{_because(decision.ruling.why)}"
    return guard_in_words(guard.text) + _aside(ruling)


def _overdue(item: OverdueItem) -> str:
    return _short(item.row.decision) + _aside(_short(item.owner, 60), item.lateness, item.row.id)


def _raw(row: Row) -> str:
    said = f"[{_short(row.phase, 30)}] {_short(row.decision)}{_because(row.why)}"
    return f"{said}; result: {_short(row.result, 120)}{_aside(_short(row.ts, 30), row.id)}"


def _flag(mark: "Mark") -> str:
    return f"{_short(mark.row.decision)}{_aside(_short(mark.target))}: {_short(mark.note, 500) or 'no note'}"


def _answer(flag: "OpenFlag", visible: Callable[[Row], bool] | None) -> str:
    answer = flag.answer
    if answer is None:
        return "not answered"
    if visible and not visible(answer):
        return "answered"
    said = answer.result
    if answer.decision != flag.mark.row.decision:
        said = f"{answer.decision}; result: {answer.result}"
    return f"answered by {answer.id}, which no person has accepted yet: {_short(said, 160)}"


def _point(point: "Point") -> str:
    subject = point.row.decision if point.row else point.path
    row_id = point.row.id if point.row else ""
    return f"{_short(subject)}{_aside(_short(point.model, 80), row_id)}: {_short(point.why, 500)}"


def ledger_sections(ledger: Ledger, now: datetime) -> list[Section]:
    today = now.date()
    live = [decision for decision in reversed(ledger.decisions) if decision.is_live(today)]
    approved = [decision for decision in live if not is_outright(decision)]
    return [
        Section("Approved by a person", approved, _approved, "declog decisions --live"),
        Section(
            "Rejected: do not resurface",
            ledger.do_not_resurface_rejections[::-1],
            _rejected,
            "declog decisions --state rejected",
        ),
        Section(
            "Recently rejected: propose again only with an answer to the reason",
            ledger.plain_rejections[::-1][:_RECENT_REJECTIONS],
            _rejected,
            "declog decisions --state rejected",
        ),
        Section("Guards on the diff", guards_in_force(ledger, today)[::-1], _guard, "declog decisions --all"),
        Section("Overdue", overdue(ledger, today), _overdue, "declog overdue"),
    ]


def task_sections(task: str, rows: Sequence[Row], goal: "Goal | None", last: int, now: datetime) -> list[Section]:
    standing = [row for row in reversed(rows) if row.state == "standing" and not is_refusal(row)]
    old = (row for row in reversed(standing) if row.time and now - row.time >= LONG_WAIT)
    waiting = [row for row in old if row.outcome in ("open", "unverified") or not row.result]
    task = _short(task, 60)
    # A run that resumes has long since scrolled past the row that says what done means.
    goals = [goal.row] if goal and goal.row in rows and goal.row not in standing[:last] else []
    return [
        Section("The goal of its latest run: raw, not approved", goals, _raw, "declog show"),
        Section(f"Last rows of {task}, newest first: raw, not approved", standing[:last], _raw, "declog show"),
        Section("Long without an outcome: raw, not approved", waiting, _raw, "declog show --outcome open"),
    ]


def render(sections: Sequence[Section]) -> str:
    """Sections take turns, an item each, so that a long one cannot crowd the others out."""
    sections = [section for section in sections if section.items]
    if not sections:
        return f"{_TITLE}\n\nNothing is approved, barred or overdue."
    room = BUDGET - sum(_length(section.title) + _CUT_NOTICE_LENGTH for section in sections)
    kept: list[list[str]] = [[] for _ in sections]
    for turn in range(max(len(section.items) for section in sections)):
        for section, shown in zip(sections, kept, strict=True):
            # A section drops out when it has no more items, or once one of them did not fit.
            if turn >= len(section.items) or len(shown) < turn:
                continue
            line = f"- {section.format_item(section.items[turn])}"
            if _length(line) < room:
                shown.append(line)
                room -= _length(line) + 1
    lines = [_TITLE]
    for section, shown in zip(sections, kept, strict=True):
        lines += ["", f"## {section.title}", *shown]
        if cut := len(section.items) - len(shown):
            lines.append(f"({cut:,} more cut to fit; see `{section.command}`)")
    return "\n".join(lines)


def context_data(sections: Sequence[Section]) -> dict[str, object]:
    """For `--json`: the text, and every section with nothing cut."""
    whole = [{"title": section.title, "items": list(map(section.format_item, section.items))} for section in sections]
    return {"context": render(sections), "sections": whole}


def _length(text: str) -> int:
    """In bytes, of which a text never has fewer than characters."""
    return len(text.encode(errors="replace"))
