"""Write marks at once, and remember them until a snapshot has caught up: keys come faster than reloads."""

from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.trail.paths import ProjectPaths, tsv_files
from decisionlog.trail.reader import read_trail
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Marks
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import ListItem, UnloggedCommits, identity, row_of, trail_of


class _Fresh(NamedTuple):
    word: str
    known: int  # how many marks there will be once this one is read back


class PendingMarks:
    def __init__(self, root: ProjectPaths) -> None:
        self._root = root
        self._fresh: dict[tuple[str, str, str], _Fresh] = {}

    def mark(self, snapshot: Snapshot, entry: ListItem, word: str, note: str = "") -> None:
        from decisionlog.actions.mark import mark
        from decisionlog.checks.engine import CheckResult

        row = row_of(entry)
        if row is None:
            raise InputError("Move to a row to mark it. n goes to the next finding.")
        if snapshot.check_result is None:
            raise InputError("Still reading the trail. Mark it in a moment.")
        if isinstance(entry, UnloggedCommits) and word == "ok" and self.is_flagged(snapshot, row):
            raise InputError("These commits share a mark with the row before them, which is flagged. Clear that first.")
        # An ok clears only the findings that were on the screen.
        trail_view = snapshot.trail_view(trail_of(entry))
        shown = next((found for other, found in trail_view.on.items() if identity(other) == identity(entry)), [])
        mark(CheckResult(snapshot.check_result.context, shown), row, word, note, snapshot.reviewer)
        known = max([len(snapshot.marks.all), *(fresh.known for fresh in self._fresh.values())])
        self._fresh[trail_of(entry), *identity(entry)] = _Fresh(word, known + 1)

    def catch_up(self, snapshot: Snapshot) -> None:
        self._fresh = {key: fresh for key, fresh in self._fresh.items() if fresh.known > len(snapshot.marks.all)}

    def is_cleared(self, entry: ListItem) -> bool:
        fresh = self._fresh.get((trail_of(entry), *identity(entry)))
        return fresh is not None and fresh.word == "ok"

    def is_flagged(self, snapshot: Snapshot, entry: ListItem) -> bool:
        if fresh := self._fresh.get((trail_of(entry), *identity(entry))):
            return fresh.word == "flag"
        mark = snapshot.mark_on(entry)
        return mark is not None and mark.kind == "flag"

    def marks(self, snapshot: Snapshot) -> Marks:
        """Every mark, the very last included."""
        if not self._fresh:
            return snapshot.marks
        trailset, root = snapshot.trailset, self._root
        files = [read_trail(path, root.name(path)) for path in tsv_files(root.marks_dir)]
        return Marks(TrailSet(trailset.trails, trailset.others, trailset.ledger_file, files))
