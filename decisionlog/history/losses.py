"""What became of journalled rows that git never had: each was edited, or is lost."""

from collections.abc import Iterable
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.history.row_edits import RowEdit, compare, differences
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row
from decisionlog.trailset.journalled import JournalledTrail
from decisionlog.trailset.missing import missing_rows


class Loss(NamedTuple):
    """The rows of one trail that are no longer as they were logged."""

    trail: JournalledTrail
    rows: list[Row]  # lost, as the journal has them
    edits: list[RowEdit]


def find_losses(root: ProjectPaths, trails: Iterable[JournalledTrail], *, any_branch: bool = False) -> list[Loss]:
    """Trails with nothing amiss are left out, and so are files that cannot be read."""
    losses = []
    for trail, missing in missing_rows(root, trails, any_branch=any_branch).items():
        try:
            now = [] if trail.is_gone else read_trail(trail.path, trail.name).rows
        except DeclogError:
            continue
        wanted = {row.id for row in missing} - {row.id for row in now}
        edits = [edit for edit in _edits(trail, now) if edit.old.id in wanted]
        wanted -= {edit.old.id for edit in edits}
        lost = [row for row in missing if row.id in wanted]
        if lost or edits:
            losses.append(Loss(trail, lost, edits))
    return losses


def _edits(trail: JournalledTrail, now: list[Row]) -> list[RowEdit]:
    if trail.orphaned:
        return []  # the file here is not the one that these rows were written to
    edits = compare(trail.name, list(trail.by_row), now, order=False)
    return [edit for edit in edits if edit.new and _is_same_row(edit.old, edit.new)]


def _is_same_row(old: Row, new: Row) -> bool:
    """A checkout can put another run's similar row in a lost row's place. That is no edit."""
    changed = [name for name, *_ in differences(old, new)]
    return "ts" not in changed or changed == ["ts"]
