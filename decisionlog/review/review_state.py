"""Where a person's review of one trail stands: its sign-off, what is new since they looked, and their flags."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from decisionlog.ledger.flags import answer_to
from decisionlog.ledger.marks import Mark, Marks, SignOff, SignOffKind, is_sign_off
from decisionlog.readers.diff import FileChange
from decisionlog.review.facts import Facts
from decisionlog.review.verdict import Rejection
from decisionlog.run.runs import Run
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row, field


class FlagState(NamedTuple):
    """An open flag, and what has happened since."""

    mark: Mark
    row: Row | None  # None for a flag on a finding or a hunk, or on a row that is gone
    answer: Row | None
    code_changed: bool | None  # None if that is not known

    @property
    def awaits_person(self) -> bool:
        """A flag with no row cannot be resolved by one, so a change to the code is its answer."""
        return self.answer is not None or (self.row is None and bool(self.code_changed))


def digest_of_rows(rows: Sequence[Row]) -> str:
    """The same in any order, since a merge may change that."""
    return fingerprint(*sorted({row.id for row in rows}))


class ReviewState:
    """One trail's review. Its parts ask git, so each is worked out when first needed."""

    def __init__(self, facts: Facts, marks: Marks, trail: str) -> None:
        self.trail = trail
        self._facts = facts
        self._trailset = facts.project.trailset
        self._marks = marks
        held = self._trailset.by_name.get(trail)
        self._rows = held.rows if held else []
        latest_first = (each for each in reversed(self._marks.sign_offs) if each.trail == trail)
        self.sign_off = next(filter(self._is_of_this_branch, latest_first), None)

    def _is_of_this_branch(self, sign_off: SignOff) -> bool:
        """A trail may be used again on another branch, which an earlier sign-off says nothing about."""
        signed = self._facts.runs.of_row(self.trail, field(sign_off.row, "upto"))
        last = self._last_run
        if signed is None or last is None or signed is last:
            return True
        return signed.is_here and (signed.branch, signed.branch_status) == (last.branch, last.branch_status)

    @cached_property
    def _last_run(self) -> Run | None:
        runs = (self._facts.runs.of_row(self.trail, row.id) for row in reversed(self._rows))
        return next((run for run in runs if run and run.is_here), None)

    @property
    def last_row(self) -> Row:
        """The last row that a sign-off on this branch covers."""
        return (self._last_run.rows if self._last_run else self._rows)[-1]

    def sign_off_of(self, run: Run) -> SignOffKind | None:
        """How the run was signed off. None if it was not, or if its code has changed since."""
        if self.sign_off is None or run.rows[0].id in self._unseen:
            return None
        if run is self._last_run and self._has_changed:
            return None
        return self.sign_off.kind

    def has_new_rows(self, run: Run) -> bool:
        if run is self._last_run:
            return bool(self.since_sign_off)
        return any(row.id in self._unseen for row in run.rows)

    @property
    def rejection(self) -> Rejection | None:
        if self.sign_off is None or self.sign_off.kind != "rejected":
            return None
        return Rejection(self.sign_off, self._has_changed)

    @cached_property
    def _unseen(self) -> set[str]:
        return {row.id for row in self._rows_after(self.sign_off.row)} if self.sign_off else set()

    @cached_property
    def _has_changed(self) -> bool:
        return self.sign_off is not None and self._facts.content_of(self.trail).differs_from(self.sign_off.row)

    @cached_property
    def since_sign_off(self) -> str:
        """What has happened that the sign-off does not cover, as a clause. Empty if nothing has."""
        if self.sign_off is None:
            return ""
        row = self.sign_off.row
        if field(row, "rows") != digest_of_rows(self._rows):
            return "it has gained rows" if self._rows_after(row) else "its rows have changed"
        return "its content has changed" if self._has_changed else ""

    @property
    def awaits_person(self) -> bool:
        return self.sign_off is None or bool(self.since_sign_off)

    @property
    def key(self) -> str:
        """It changes when the trail gains a row or its content changes."""
        return fingerprint(digest_of_rows(self._rows), self._facts.content_of(self.trail).digest)

    @cached_property
    def last_review(self) -> Row | None:
        """The latest sign-off, or a later mark that the run has moved on from.

        Marks on the run as it stands belong to the review that is under way, and so hide nothing that is new.
        """
        own = {mark.row for mark in self._marks.all if mark.trail == self.trail}
        if self.sign_off:
            own.add(self.sign_off.row)
        for row in reversed(self._marks.order.rows):
            if row in own and (is_sign_off(row) or self._rows_after(row) or self._content_differs(row)):
                return row
        return None

    @cached_property
    def new_rows(self) -> list[Row]:
        return self._rows_after(self.last_review) if self.last_review else []

    @cached_property
    def new_changes(self) -> list[FileChange] | None:
        """The diff since the last review. None if there was none, or if what it saw is not known."""
        return self._facts.content_of(self.trail).changed_since(self.last_review) if self.last_review else None

    @cached_property
    def flags(self) -> list[FlagState]:
        return [self.state_of(mark) for mark in self._marks.standing_flags() if self._is_own(mark)]

    def _is_own(self, mark: Mark) -> bool:
        """On a branch that has no trail, a mark names a file in the trail's place."""
        if self.trail:
            return mark.trail == self.trail
        return "about" in mark.row.fields and mark.trail not in self._trailset.by_name

    def state_of(self, mark: Mark) -> FlagState:
        row = next((row for row in self._trailset.find(mark.target) if row.trail == self.trail), None)
        changed = self._facts.content_of(self.trail).changed_since(mark.row)
        answer = answer_to(mark, [self._trailset])
        if changed is None:
            return FlagState(mark, row, answer, None)
        # An edit that was uncommitted and has been undone is in no diff, but the content differs all the same.
        was_undone = "files" in mark.row.fields and self._content_differs(mark.row)
        return FlagState(mark, row, answer, bool(changed or was_undone))

    def _content_differs(self, review: Row) -> bool:
        return field(review, "content") not in ("", self._facts.content_of(self.trail).digest)

    def _rows_after(self, review: Row) -> list[Row]:
        last_seen = field(review, "upto")
        later = []
        for row in reversed(self._rows):
            # Older marks do not say how far the trail had got, so their time has to.
            is_seen = row.id == last_seen if last_seen else not (row.time and review.time and row.time > review.time)
            if is_seen:
                break
            later.append(row)
        return later[::-1]
