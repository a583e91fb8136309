"""An item in full: the whole row, its findings, its mark and its chain."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.ledger.marks import Mark, MarkKind
from decisionlog.ledger.points import Point
from decisionlog.readers.diff import hunk_lines
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN, clearing_hint, false_alarm_sentence, said_by
from decisionlog.render.symbols import HUNK_COLOURS, LEVEL_STYLES, basis, facts_for_people, outcome_sign, sign
from decisionlog.run.history.row_edits import RowEdit, differences
from decisionlog.text import quote
from decisionlog.trail.paths import slug
from decisionlog.trail.row import Row
from decisionlog.trail.trailset import TrailSet
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import (
    DeletedRow,
    ListItem,
    RowItem,
    TrailView,
    UnloggedCommits,
    row_of,
    shown_level,
    underlying_row,
)
from decisionlog.tui.widgets.row_list import DELETED_STYLE, MARK_STYLES, commits_title
from decisionlog.tui.widgets.second_review import flag_lines
from decisionlog.tui.widgets.styled_text import (
    BLANK,
    MUTED,
    Line,
    Part,
    bold_if,
    clock,
    cursor_symbol,
    divider,
    fit,
    local_time,
    styled,
    wrap,
)

if TYPE_CHECKING:
    from decisionlog.review.finding import Finding

_MOST_SHOWN = 20  # findings, and guessed links in each direction
_HUNK_LINES = 40
_WIDE = 70  # a narrower pane gets shorter labels
_MARKED: dict[MarkKind, str] = {"ok": "marked", "flag": "flagged"}


def row_detail(snapshot: Snapshot, trail_view: TrailView, item: RowItem, width: int, *, roomy: bool) -> Iterator[Line]:
    """The lines above the evidence. With `roomy`, sections are spaced and findings show their remedies."""
    space = [BLANK] if roomy else []
    row = underlying_row(item)
    if isinstance(item, UnloggedCommits):
        yield from wrap(width, (commits_title(item), "bold"), lead=("┊ ", "yellow"))
        yield from wrap(width, (f"after {clock(row)} {row.decision[:200]}", MUTED), lead="  ", target=row)
    else:
        yield from _title(snapshot, row, width, deleted=isinstance(item, DeletedRow))
        yield from space
        yield from _cells(snapshot, row, width)
        if isinstance(item, Row) and (damage := trail_view.trail.damage.get(row.line)):
            yield from _fact(width, "raw line", (damage.raw.replace("\t", " ⇥ "), MUTED))
    yield from what_is_on(snapshot, trail_view, item, width, roomy=roomy)
    if isinstance(item, Row) and (chain := list(_chain(snapshot.trailset, row, width))):
        yield from space
        yield from chain


def what_is_on(snapshot: Snapshot, trail_view: TrailView, item: ListItem, width: int, *, roomy: bool) -> Iterator[Line]:
    """The item's findings, flags and mark."""
    space = [BLANK] if roomy else []
    flags = [flag for flag in trail_view.flags_on.get(item, []) if flag.row is not item]
    for flag in flags[:_MOST_SHOWN]:
        yield from space
        yield from flag_lines(flag, width, flag.row)
        if flag.awaits_person:
            yield from wrap(width, ("a accepts the answer, and lifts the flag.", MUTED), lead="    ")
    for finding in trail_view.findings_on.get(item, [])[:_MOST_SHOWN]:
        yield from space
        yield from _finding(finding, item, width, with_remedy=roomy)
        yield from false_alarm_lines(snapshot, finding, width)
    for point in trail_view.model_flags_on.get(item, [])[:_MOST_SHOWN]:
        yield from space
        yield from model_flag_lines(point, width)
    mark = snapshot.mark_on(item)
    if mark and all(flag.mark != mark for flag in flags):
        yield from space
        yield from _mark(mark, width)


def finding_title(finding: "Finding") -> list[Part]:
    """What happened, and then the rule's name."""
    _, colour = LEVEL_STYLES[shown_level(finding)]
    title = f"Stop: {finding.title}" if finding.causes_stop else finding.title
    return [(title, f"bold {colour}"), (f"  {finding.rule}", MUTED)]


def reason_beside(finding: "Finding", item: ListItem) -> str:
    """The finding's reason, shortened so that it does not repeat the item that is shown next to it."""
    if isinstance(item, UnloggedCommits):
        return "No row cites or accounts for this work."
    if isinstance(item, Row):
        quoted = f"{quote(item.decision)} "
        if finding.reason.startswith(quoted):
            return f"It {finding.reason.removeprefix(quoted)}"
    return finding.reason


def false_alarm_lines(snapshot: Snapshot, finding: "Finding", width: int) -> Iterator[Line]:
    for point in snapshot.marks.points.false_alarms(finding.fingerprint)[:_MOST_SHOWN]:
        yield from wrap(width, (false_alarm_sentence(point), MODEL_COLOUR), lead="  ")


def model_flag_lines(point: Point, width: int, target: Row | None = None) -> Iterator[Line]:
    style = f"bold {MODEL_COLOUR}"
    said: list[Part] = [(f"flagged by {said_by(point)}:", style), f" {point.why}", (f" “{point.quote}”", MUTED)]
    yield from wrap(width, *said, lead=(f"{MODEL_FLAG_SIGN} ", style), target=target)
    if point.path:
        yield from wrap(width, (point.path, "bold"), (f" · {clearing_hint(point)}", MUTED), lead="  ")


def _title(snapshot: Snapshot, row: Row, width: int, *, deleted: bool) -> Iterator[Line]:
    symbol, colour = DELETED_STYLE if deleted else sign(row, snapshot.review)
    yield from wrap(width, (row.decision or "(no decision)", "bold"), lead=(f"{symbol} ", f"bold {colour}"))
    time = local_time(row)
    facts = [f"{time:%b %d %H:%M}" if time and ":" in row.ts else row.ts, row.id[:7]]
    if width >= _WIDE:
        facts.append(f"line {row.line}")
    if deleted:
        facts.append("deleted")
    elif row.state != "standing":
        facts.append(row.state)
    text = " · ".join(fact for fact in facts if fact)
    if row.phase:
        text = f" · {text}"
    yield from wrap(width, (row.phase, "cyan"), (text, MUTED), lead="  ")


def _cells(snapshot: Snapshot, row: Row, width: int) -> Iterator[Line]:
    if row.why:
        yield from _fact(width, "why", row.why)
    if row.result:
        _, colour = outcome_sign(row, snapshot.review)
        read_as = ""
        if row.outcome == "pass":
            read_as = f" ({basis(row, snapshot.review)} pass)"
        elif row.outcome != "unknown" and row.outcome not in row.result.lower():
            read_as = f" ({row.outcome})"
        yield from _fact(width, "result", (row.result, colour), (read_as, MUTED))
    if row.evidence:
        yield from _fact(width, "evidence", row.evidence)
    for label, value in facts_for_people(row):
        yield from _fact(width, label, value)


def _fact(width: int, label: str, *parts: Part) -> list[Line]:
    if len(label) > 12:
        return wrap(width, (f"{label} ", MUTED), *parts)
    label_width = 10 if width >= _WIDE else 8
    return wrap(width, *parts, lead=(f"{label:<{label_width}} ", MUTED))


def _finding(finding: "Finding", item: ListItem, width: int, *, with_remedy: bool) -> Iterator[Line]:
    symbol, colour = LEVEL_STYLES[shown_level(finding)]
    if finding.cleared:
        yield from wrap(
            width, (f"{finding.title} ({finding.rule}), {finding.cleared}", MUTED), lead=(f"{symbol} ", MUTED)
        )
    else:
        yield from wrap(width, *finding_title(finding), lead=(f"{symbol} ", f"bold {colour}"))
        yield from wrap(width, reason_beside(finding, item), lead="  ")
    for text in hunk_lines(finding.hunks, _HUNK_LINES):
        yield Line(styled("  ", (text, HUNK_COLOURS.get(text[:1], MUTED))), slides=True)
    row = row_of(item)
    for edit in finding.edits:
        if row and edit.new and row.id in (edit.old.id, edit.new.id):
            yield from _edit(edit, width)
    if with_remedy and not finding.cleared:
        yield from wrap(width, (finding.remedy, MUTED), lead="  ")


def _edit(edit: RowEdit, width: int) -> Iterator[Line]:
    for name, old, new in differences(edit.old, edit.new or edit.old):
        yield from wrap(width, (old or "(empty)", "red"), lead=(f"  − {name[:12]} was ", MUTED))
        yield from wrap(width, (new or "(empty)", "green"), lead=(f"  + {name[:12]} now ", MUTED))


def _mark(mark: Mark, width: int) -> list[Line]:
    symbol, colour = MARK_STYLES[mark.kind]
    parts: list[Part] = [(f"{_MARKED[mark.kind]} by {mark.by or 'a reviewer'}", colour)]
    if mark.note:
        parts.append(f": {mark.note}")
    return wrap(width, *parts, lead=(f"{symbol} ", colour))


def _chain(trailset: TrailSet, row: Row, width: int) -> Iterator[Line]:
    links = [("", other) for other in trailset.chain(row)]
    links += [("maybe replaces ", other) for other in trailset.earlier(row, maybe=True)[:_MOST_SHOWN]]
    links += [("maybe replaced by ", other) for other in trailset.later(row, maybe=True)[:_MOST_SHOWN]]
    if len(links) == 1:
        return
    yield divider(width, ("chain", "bold"), ("  s earlier · S later", MUTED))
    for label, other in links:
        if other.trail != row.trail:
            label += f"{slug(other.trail)}: "
        text = styled(
            cursor_symbol(other is row),
            " ",
            outcome_sign(other),
            (f" {label}{clock(other)} ", MUTED),
            (other.decision[:width], bold_if(other is row)),
        )
        if other.result:
            text.append_text(styled((f" → {other.result[:width]}", MUTED)))
        yield Line(fit(text, width), other)
