"""Marks that are written but not yet in a snapshot. Keys come faster than reloads."""

from typing import TYPE_CHECKING, NamedTuple

from decisionlog.errors import InputError
from decisionlog.ledger.marks import MarkKind
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, UnloggedCommits, identity, row_of, trail_of

if TYPE_CHECKING:
    from decisionlog.review.review import Review

MOVE_TO_A_ROW = "Move to a row to mark it. n goes to the next finding."


class _PendingMark(NamedTuple):
    """A mark that the loader has not read back."""

    kind: MarkKind
    number: int  # a snapshot with this many marks includes this one


class PendingMarks:
    """Writes each mark at once, and remembers it until a snapshot includes it."""

    def __init__(self) -> None:
        self._pending: dict[tuple[str, ...], _PendingMark] = {}

    def mark(self, snapshot: Snapshot, item: ListItem, kind: MarkKind, note: str = "") -> None:
        from decisionlog.actions.mark import mark

        row = row_of(item)
        if isinstance(item, Briefing):
            raise InputError(MOVE_TO_A_ROW)
        if snapshot.review is None:
            raise InputError("Still checking the trail. Mark it in a moment.")
        if isinstance(item, UnloggedCommits) and kind == "ok" and self.is_flagged(snapshot, item.row):
            raise InputError("These commits share a mark with the row before them, which is flagged. Clear that first.")
        # An ok clears only the findings that were on the screen.
        trail_view = snapshot.trail_view(trail_of(item))
        findings_on = trail_view.findings_on
        shown = next((findings for other, findings in findings_on.items() if identity(other) == identity(item)), [])
        if row is None:
            _mark_loose(snapshot.review, trail_view, item, kind, note, snapshot.user_name)
        else:
            points = [point for point in trail_view.model_flags if point.row and identity(point.row) == identity(item)]
            mark(snapshot.review, row, kind, note, snapshot.user_name, points, shown)
        marks_before = max([len(snapshot.marks.all), *(pending.number for pending in self._pending.values())])
        self._pending[_key(item)] = _PendingMark(kind, marks_before + 1)

    def catch_up(self, snapshot: Snapshot) -> None:
        """Forget the marks that this snapshot includes."""
        loaded = len(snapshot.marks.all)
        self._pending = {key: pending for key, pending in self._pending.items() if pending.number > loaded}

    def is_cleared(self, item: ListItem) -> bool:
        pending = self._pending.get(_key(item))
        return pending is not None and pending.kind == "ok"

    def is_flagged(self, snapshot: Snapshot, item: ListItem) -> bool:
        if pending := self._pending.get(_key(item)):
            return pending.kind == "flag"
        return snapshot.is_flagged(item)

    def applied_to(self, review: "Review") -> "Review":
        """The review with every mark, so that a sign-off which follows a mark at once shows the right verdict."""
        from decisionlog.actions.check import with_marks_on_disk

        return with_marks_on_disk(review) if self._pending else review


def _mark_loose(review: "Review", view: TrailView, item: ListItem, kind: MarkKind, note: str, by: str) -> None:
    from decisionlog.actions.mark import mark_finding, mark_flag, mark_point

    if item in view.findings_on:
        mark_finding(review, view.findings_on[item][0], kind, note, by)
    elif item in view.model_flags_on:
        mark_point(review, view.model_flags_on[item][0], kind, note, by)
    elif item in view.flags_on:
        mark_flag(review, view.flags_on[item][0].mark, kind, note, by)


def _key(item: ListItem) -> tuple[str, ...]:
    return trail_of(item), *identity(item)
