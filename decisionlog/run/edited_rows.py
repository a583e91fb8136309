"""Edits to rows, as git, the journal and reviewers' marks show them."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from decisionlog.grouping import group_by
from decisionlog.ledger.marks import Mark, Marks
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.history.row_edits import RowEdit, out_of_order
from decisionlog.run.history.trail_history import Removal
from decisionlog.run.history.versions import ids_at
from decisionlog.run.losses import Loss
from decisionlog.trail.cells import row_id
from decisionlog.trail.fields import join_block
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, field
from decisionlog.trail.trailset import TrailSet

_MOST_CANDIDATES = 50


SINCE_LOGGED = "since it was logged"

# An edit, and when it was made, in words.
DatedEdit = tuple[RowEdit, str]


class RowEdits:
    """What was done to rows after git, a reviewer or the journal had them."""

    def __init__(
        self, resolver: EvidenceResolver, marks: Marks, losses: Sequence[Loss], in_scope: Callable[[Row], bool]
    ) -> None:
        self._resolver = resolver
        self._history = resolver.history
        self._trailset = resolver.trailset
        self._losses = losses
        self._in_scope = in_scope
        # Marks lie on disk, so only the checkout answers for their rows.
        self._marks = [] if resolver.repo and not resolver.repo.is_checked_out else marks.standing()

    @cached_property
    def all(self) -> list[DatedEdit]:
        history = self._history
        seen_by_git = {edit.old.id for edit in history.edits}
        seen_by_git |= {row.id for removal in history.removals for row in removal.rows}
        edits = [(edit, when_committed(edit.commit)) for edit in history.edits]
        edits += [(edit, "since it was marked") for edit in self._since_marked() if edit.old.id not in seen_by_git]
        seen = {edit.old.id for edit, _ in edits}
        for loss in self._losses:
            edits += [(edit, SINCE_LOGGED) for edit in loss.edits if edit.old.id not in seen]
        return edits

    def removals_since_marked(self) -> Iterator[Removal]:
        """Trails that are gone, and that only marks remember."""
        accounted_for = {removal.trail for removal in self._history.removals} | self._trailset.by_name.keys()
        marks = [mark for mark in self._marks if mark.trail not in accounted_for]
        marks = [mark for mark in marks if not os.path.exists(self._resolver.root.path / mark.trail)]
        gone: dict[str, list[Row]] = {}
        for mark in self._whose_row_is_gone(marks):
            gone.setdefault(mark.trail, []).append(_as_marked(mark, None))
        return (Removal(trail, rows, None) for trail, rows in gone.items())

    def _since_marked(self) -> Iterator[RowEdit]:
        held = [mark for mark in self._marks if mark.trail in self._trailset.by_name]
        for name, marks in group_by(held, lambda mark: mark.trail).items():
            yield from _changed_or_deleted(self._trailset.by_name[name], self._whose_row_is_gone(marks))
            yield from _moved(self._trailset, name, marks)

    def _whose_row_is_gone(self, marks: list[Mark]) -> list[Mark]:
        marks = [mark for mark in marks if "finding" not in mark.row.fields]  # a mark on a finding never had a row
        # Under a base, a loss from before the branch is not the branch's doing.
        gone = [mark for mark in marks if not self._trailset.find(mark.target) and self._in_scope(mark.row)]
        repo = self._resolver.repo
        if not (gone and repo):
            return gone
        # Ignored marks stay behind when a branch is switched, and their rows are safe on the other branch.
        elsewhere = ids_at(repo, repo.recent_tips(), {mark.trail for mark in gone})
        return [mark for mark in gone if mark.target not in elsewhere]


def when_committed(commit: str | None) -> str:
    return f"in commit {commit[:7]}" if commit else "since the last commit"


def _moved(trailset: TrailSet, trail: str, marks: list[Mark]) -> Iterator[RowEdit]:
    marked: list[tuple[int, Row]] = []
    for mark in marks:
        rows = trailset.find(mark.target)
        if rows and rows[0].trail == trail and _marked_line(mark):
            marked.append((_marked_line(mark), rows[0]))
    # A merge pushes rows down, which upsets the stored lines. Only an edit moves a row up.
    if all(row.line >= line_then for line_then, row in marked):
        return
    marked.sort(key=lambda pair: (pair[0], pair[1].line))
    rows = [row for _, row in marked]
    for index in out_of_order([row.line for row in rows]):
        yield RowEdit(trail, "moved", rows[index], rows[index])


def _marked_line(mark: Mark) -> int:
    """The line that the row was on when it was marked; 0 if the mark does not say."""
    line = field(mark.row, "line")
    if line.isdecimal() and len(line) < 10:
        return int(line)
    return 0


def _changed_or_deleted(trail: Trail, marks: list[Mark]) -> Iterator[RowEdit]:
    if not marks:
        return
    by_subject = group_by(trail.rows, lambda row: (row.phase, row.decision))
    by_line = {row.line: row for row in trail.rows}
    for mark in marks:
        same_subject = by_subject.get((mark.row.phase, mark.row.decision), [])[:_MOST_CANDIDATES]
        new = _what_it_became(mark, same_subject, by_line.get(_marked_line(mark)))
        old = _as_marked(mark, new)
        if new is None:
            yield RowEdit(trail.name, "deleted", old, None)
        elif _content_id(old) == mark.target and (old.phase, old.decision) == (new.phase, new.decision):
            yield RowEdit(trail.name, "result", old, new)
        else:
            yield RowEdit(trail.name, "changed", old, new)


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
