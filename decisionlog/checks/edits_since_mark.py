"""What became of the rows that a reviewer marked, which git may never have seen."""

import os
from collections.abc import Iterator

from decisionlog.checks.context import CheckContext
from decisionlog.history.row_edits import Edit, out_of_order
from decisionlog.history.trail_history import Removal
from decisionlog.history.versions import ids_at
from decisionlog.trail.cells import row_id
from decisionlog.trail.fields import join_block
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, field
from decisionlog.trailset.marks import Mark

_MOST_CANDIDATES = 50


def edits_since_marked(context: CheckContext) -> Iterator[Edit]:
    by_trail: dict[str, list[Mark]] = {}
    for mark in context.marks.standing():
        if mark.trail in context.trailset.by_name:
            by_trail.setdefault(mark.trail, []).append(mark)
    for name, marks in by_trail.items():
        trail = context.trailset.by_name[name]
        yield from _changed_or_deleted(trail, _whose_row_is_gone(context, marks))
        yield from _moved(context, name, marks)


def removals_since_marked(context: CheckContext) -> Iterator[Removal]:
    """Trails that are gone, and that only marks remember."""
    accounted_for = {removal.trail for removal in context.history.removals} | context.trailset.by_name.keys()
    marks = [mark for mark in context.marks.standing() if mark.trail not in accounted_for]
    marks = [mark for mark in marks if not os.path.exists(context.root.path / mark.trail)]
    gone: dict[str, list[Row]] = {}
    for mark in _whose_row_is_gone(context, marks):
        gone.setdefault(mark.trail, []).append(_as_marked(mark, None))
    return (Removal(trail, rows, None) for trail, rows in gone.items())


def _whose_row_is_gone(context: CheckContext, marks: list[Mark]) -> list[Mark]:
    marks = [mark for mark in marks if "finding" not in mark.row.fields]  # a mark on a finding never had a row
    # Under a base, a loss from before the branch is not the branch's doing.
    gone = [mark for mark in marks if not context.trailset.find(mark.target) and context.in_scope(mark.row)]
    if not (gone and context.repo):
        return gone
    # Ignored marks stay behind when a branch is switched, and their rows are safe on the other branch.
    elsewhere = ids_at(context.repo, context.repo.recent_tips(), {mark.trail for mark in gone})
    return [mark for mark in gone if mark.target not in elsewhere]


def _moved(context: CheckContext, trail: str, marks: list[Mark]) -> Iterator[Edit]:
    marked: list[tuple[int, Row]] = []
    for mark in marks:
        rows = context.trailset.find(mark.target)
        if rows and rows[0].trail == trail and _marked_line(mark):
            marked.append((_marked_line(mark), rows[0]))
    # A merge pushes rows down, which upsets the stored lines. Only an edit moves a row up.
    if all(row.line >= line_then for line_then, row in marked):
        return
    marked.sort(key=lambda pair: (pair[0], pair[1].line))
    rows = [row for _, row in marked]
    for index in out_of_order([row.line for row in rows]):
        yield Edit(trail, "moved", rows[index], rows[index])


def _marked_line(mark: Mark) -> int:
    """The line that the row was on when it was marked; 0 if the mark does not say."""
    line = field(mark.row, "line")
    if line.isdecimal() and len(line) < 10:
        return int(line)
    return 0


def _changed_or_deleted(trail: Trail, marks: list[Mark]) -> Iterator[Edit]:
    if not marks:
        return
    by_subject: dict[tuple[str, str], list[Row]] = {}
    for row in trail.rows:
        by_subject.setdefault((row.phase, row.decision), []).append(row)
    by_line = {row.line: row for row in trail.rows}
    for mark in marks:
        same_subject = by_subject.get((mark.row.phase, mark.row.decision), [])[:_MOST_CANDIDATES]
        new = _what_it_became(mark, same_subject, by_line.get(_marked_line(mark)))
        old = _as_marked(mark, new)
        if new is None:
            yield Edit(trail.name, "deleted", old, None)
        elif _content_id(old) == mark.target and (old.phase, old.decision) == (new.phase, new.decision):
            yield Edit(trail.name, "result", old, new)
        else:
            yield Edit(trail.name, "changed", old, new)


def _what_it_became(mark: Mark, same_subject: list[Row], same_line: Row | None) -> Row | None:
    # If putting the marked cells back into a row gives the marked id, that is the row.
    for row in (*same_subject, same_line):
        if row and _content_id(_as_marked(mark, row)) == mark.target:
            return row
    return same_line if same_line in same_subject else None


def _as_marked(mark: Mark, now: Row | None) -> Row:
    """The row as the reviewer saw it. A mark keeps only some cells, so the rest are taken from the row as it is."""
    cells = {}
    if now:
        cells = {"why": now.why, "evidence": join_block(now.evidence, now.fields), **now.extra}
    cells["ts"] = field(mark.row, "at")
    cells["phase"] = mark.row.phase
    cells["decision"] = mark.row.decision
    cells["result"] = field(mark.row, "was")
    return Row(mark.target, mark.trail, _marked_line(mark) or 1, cells)


def _content_id(row: Row) -> str:
    return row_id([row.ts, row.phase, row.decision, row.why, join_block(row.evidence, row.fields), row.result])
