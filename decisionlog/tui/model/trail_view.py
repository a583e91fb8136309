"""What the screen lists for one trail: its items in order, and which of them need attention."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.filters import values
from decisionlog.trailset.points import Point
from decisionlog.trailset.runs import Run, split_runs

if TYPE_CHECKING:
    from decisionlog.checks.finding import Finding
    from decisionlog.config import Level

TIME_SLICES = 1000


class Briefing(NamedTuple):
    """The first item of every list: the summary of a trail."""

    trail: str


class UnloggedCommits(NamedTuple):
    """Commits that no row accounts for. Marks on them go to `row`, the row before them."""

    row: Row
    finding: "Finding"


class DeletedRow(NamedTuple):
    """A row that was deleted from its trail."""

    row: Row
    trail: str


RowItem = Row | UnloggedCommits | DeletedRow
ListItem = Briefing | RowItem


def underlying_row(item: RowItem) -> Row:
    """The row that a mark on this item goes to."""
    return item if isinstance(item, Row) else item.row


def row_of(item: ListItem) -> Row | None:
    """As `underlying_row`, with None for the briefing."""
    return None if isinstance(item, Briefing) else underlying_row(item)


def trail_of(item: ListItem) -> str:
    return item.row.trail if isinstance(item, UnloggedCommits) else item.trail


def identity(item: ListItem) -> tuple[str, str]:
    """A key for the item that stays the same when its file is read again."""
    row = row_of(item)
    return type(item).__name__, row.id if row else ""


class TrailStats:
    """Counts and times that depend only on a trail's own rows. They are slow to compute, so they are cached."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.runs: list[Run] = split_runs(rows)
        self.start = min((run.start for run in self.runs if run.start), default=None)
        self.end = max((run.end for run in self.runs if run.end), default=None)
        self.outcomes = [row.outcome for row in rows]
        self.phases = Counter(row.phase for row in rows if row.phase)
        self.tags = Counter(tag for row in rows if row.fields or row.extra for tag in values(row, "tag"))
        self.activity = Counter(self.time_slice(time) for row in rows if (time := row.time))

    def time_slice(self, time: datetime) -> int:
        """Cut the trail's duration into TIME_SLICES equal parts, and say which part holds this time."""
        if not (self.start and self.end and self.end > self.start):
            return 0
        fraction = (time - self.start) / (self.end - self.start)
        return max(0, min(int(fraction * TIME_SLICES), TIME_SLICES - 1))


_stats_cache: WeakKeyDictionary[Trail, TrailStats] = WeakKeyDictionary()


class TrailView:
    """One trail's rows, with its unlogged commits and deleted rows among them, and the findings on each."""

    def __init__(self, trail: Trail, findings: Sequence["Finding"], model_flags: Sequence[Point] = ()) -> None:
        self.trail = trail
        self.name = trail.name
        self.findings = findings
        self.model_flags = model_flags
        self.model_flags_on: dict[ListItem, list[Point]] = {}
        for point in model_flags:
            if point.row:
                self.model_flags_on.setdefault(point.row, []).append(point)
        if trail not in _stats_cache:
            _stats_cache[trail] = TrailStats(trail.rows)
        self.stats = _stats_cache[trail]
        outcomes = zip(trail.rows, self.stats.outcomes, strict=True)
        self.standing = Counter(outcome for row, outcome in outcomes if row.state == "standing")
        self.items: list[ListItem] = [Briefing(trail.name), *trail.rows]
        self.findings_on: dict[ListItem, list[Finding]] = {}
        self.main_item: dict[Finding, ListItem] = {}  # a finding may be on many items, and `n` stops at this one
        if findings:
            self._attach_findings()
        self.stop_items = {item for finding, item in self.main_item.items() if finding.needs_attention}
        stops = self.stop_items | self.model_flags_on.keys()
        self.stops = [index for index, item in enumerate(self.items) if item in stops]

    def needs_attention(self, item: ListItem) -> bool:
        return item in self.model_flags_on or self.level(item) is not None

    def level(self, item: ListItem) -> "Level | None":
        """The level of the item's worst finding that needs attention."""
        return next((finding.level for finding in self.findings_on.get(item, ()) if finding.needs_attention), None)

    def _attach_findings(self) -> None:
        rows_by_id = self._rows_with_findings()
        deleted: dict[str, DeletedRow] = {}
        # Items that are not lines of the file get a fractional line number, to sort them between the rows.
        inserted: dict[ListItem, float] = {}
        for finding in self.findings:
            rows = [row for id in dict.fromkeys(finding.rows) for row in rows_by_id.get(id, ())]
            items: list[ListItem] = [*rows]
            if finding.subject == "commits" and rows:
                commits = UnloggedCommits(rows[0], finding)
                inserted[commits] = rows[0].line + 0.25
                items = [commits]
            for edit in finding.edits:
                present = [row for version in (edit.old, edit.new) if version for row in rows_by_id.get(version.id, ())]
                if present:
                    items += present
                else:
                    deleted_row = deleted.setdefault(edit.old.id, DeletedRow(edit.old, self.name))
                    inserted.setdefault(deleted_row, edit.old.line - 0.5)
                    items.append(deleted_row)
            if finding.subject == "last-row":
                items.reverse()
            for item in dict.fromkeys(items):
                self.findings_on.setdefault(item, []).append(finding)
                self.main_item.setdefault(finding, item)
        if inserted:
            merged: list[ListItem] = [*self.trail.rows, *inserted]
            self.items[1:] = sorted(merged, key=lambda item: item.line if isinstance(item, Row) else inserted[item])

    def _rows_with_findings(self) -> dict[str, list[Row]]:
        """The rows that findings name, by id. Identical rows share an id."""
        ids = {id for finding in self.findings for id in finding.rows}
        ids |= {edit.new.id for finding in self.findings for edit in finding.edits if edit.new}
        rows_by_id: dict[str, list[Row]] = {}
        for row in self.trail.rows:
            if row.id in ids:
                rows_by_id.setdefault(row.id, []).append(row)
        return rows_by_id
