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


def edits_since_marked(context: CheckContext) -> Iterator[Edit]:
    by_trail: dict[str, list[Mark]] = {}
    for mark in context.marks.standing():
        if mark.trail in context.trailset.by_name:
            by_trail.setdefault(mark.trail, []).append(mark)
    for name, marks in by_trail.items():
        trail = context.trailset.by_name[name]
        yield from _lost(trail, _orphans(context, marks))
        found = ((_line(m), row.line, row) for m in marks for row in context.trailset.find(m.target)[:1])
        placed = sorted((place for place in found if place[0] and place[2].trail == name), key=lambda place: place[:2])
        # A merge pushes rows down and upsets the stored lines; only an edit moves one up.
        if any(now < then for then, now, _ in placed):
            moved = out_of_order([now for _, now, _ in placed])
            yield from (Edit(name, "moved", placed[at][2], placed[at][2]) for at in moved)


def _orphans(context: CheckContext, marks: list[Mark]) -> list[Mark]:
    """The marks whose rows are gone. Under a base, a loss from before the branch is not its doing."""
    gone = [mark for mark in marks if not context.trailset.find(mark.target) and context.in_scope(mark.row)]
    if not (gone and context.repo):
        return gone
    # Ignored marks stay behind when a branch is switched, and their rows are safe on the other branch.
    tips = context.repo.ask("for-each-ref", "--count=200", "--sort=-committerdate", "--format=%(objectname)").split()
    elsewhere = ids_at(context.repo, tips, {mark.trail for mark in gone})
    return [mark for mark in gone if mark.target not in elsewhere]


def _line(mark: Mark) -> int:
    line = field(mark.row, "line")
    return int(line) if line.isdecimal() and len(line) < 10 else 0


def _lost(trail: Trail, marks: list[Mark]) -> Iterator[Edit]:
    if not marks:
        return
    by_subject: dict[tuple[str, str], list[Row]] = {}
    for row in trail.rows:
        by_subject.setdefault((row.phase, row.decision), []).append(row)
    by_line = {row.line: row for row in trail.rows}
    for mark in marks:
        same = by_subject.get((mark.row.phase, mark.row.decision), [])[:50]
        there = by_line.get(_line(mark))
        # If putting the marked cells back gives the marked id, that is the row.
        exact = (row for row in (*same, there) if row and _content_id(_as_marked(mark, row)) == mark.target)
        new = next(exact, there if there in same else None)
        old = _as_marked(mark, new)
        if new and _content_id(old) == mark.target and (old.phase, old.decision) == (new.phase, new.decision):
            yield Edit(trail.name, "result", old, new)
        else:
            yield Edit(trail.name, "changed" if new else "deleted", old, new)


def _as_marked(mark: Mark, now: Row | None) -> Row:
    """A mark keeps only part of its row, so the rest is taken to be as it is now."""
    cells = {"why": now.why, "evidence": join_block(now.evidence, now.fields), **now.extra} if now else {}
    cells |= {"ts": field(mark.row, "at"), "phase": mark.row.phase, "decision": mark.row.decision}
    return Row(mark.target, mark.trail, _line(mark) or 1, cells | {"result": field(mark.row, "was")})


def _content_id(row: Row) -> str:
    return row_id([row.ts, row.phase, row.decision, row.why, join_block(row.evidence, row.fields), row.result])


def removals_since_marked(context: CheckContext) -> Iterator[Removal]:
    known = {removal.trail for removal in context.history.removals}
    gone: dict[str, list[Row]] = {}
    absent = [m for m in context.marks.standing() if m.trail not in known and m.trail not in context.trailset.by_name]
    for mark in _orphans(context, [m for m in absent if not os.path.exists(context.root.path / m.trail)]):
        gone.setdefault(mark.trail, []).append(_as_marked(mark, None))
    return (Removal(trail, rows, None) for trail, rows in gone.items())
