"""The models' flags that bear on one check."""

from collections.abc import Sequence

from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_changes import RunChanges
from decisionlog.trailset.points import Point


class ModelFlags:
    """Flags on the rows that are being checked, and on the files that their runs changed."""

    def __init__(self, context: CheckContext, run_changes: Sequence[RunChanges]) -> None:
        self._rows: dict[str, set[str]] = {}  # by a flag's id: the ids of the rows whose run answers for it
        self.all: list[Point] = []
        for point in context.marks.points.flags():
            if point.row and (context.in_scope(point.row) or context.in_scope(point.record)):
                self._rows[point.id] = {point.row.id}
            elif changed := [changes for changes in run_changes if point.path in changes.files]:
                self._rows[point.id] = {row.id for row in changed[-1].rows}
            else:
                continue
            self.all.append(point)
        self.open = [point for point in self.all if not point.cleared_by]

    def of_rows(self, ids: set[str]) -> list[Point]:
        """The flags of the run that has these rows, cleared ones too."""
        return [point for point in self.all if not ids.isdisjoint(self._rows[point.id])]
