"""What the screen shows of one trail: its entries in order, and which of them need a person."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.filters import values
from decisionlog.trailset.runs import Run, split_runs

if TYPE_CHECKING:
    from decisionlog.checks.finding import Finding

SLICES = 1000


class Briefing(NamedTuple):
    trail: str


class UnloggedCommits(NamedTuple):
    """Commits that no row accounts for. Marks on them go to `row`, the one before."""

    row: Row
    finding: "Finding"


class DeletedRow(NamedTuple):
    """A row that was deleted from its trail."""

    row: Row
    trail: str


ListItem = Briefing | Row | UnloggedCommits | DeletedRow


def row_of(entry: ListItem) -> Row | None:
    return None if isinstance(entry, Briefing) else entry if isinstance(entry, Row) else entry.row


def identity(entry: ListItem) -> tuple[str, str]:
    """What an entry is still known by once its file has been read again."""
    row = row_of(entry)
    return type(entry).__name__, row.id if row else ""


class TrailStats:
    """What follows from a trail's own rows. It is slow to find for a long trail, so it is kept."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.runs: list[Run] = split_runs(rows)
        self.start = min((run.start for run in self.runs if run.start), default=None)
        self.end = max((run.end for run in self.runs if run.end), default=None)
        self.outcomes = [row.outcome for row in rows]
        self.phases = Counter(row.phase for row in rows if row.phase)
        self.tags = Counter(tag for row in rows if row.fields or row.extra for tag in values(row, "tag"))
        self.activity = Counter(self.slice(time) for row in rows if (time := row.time))

    def slice(self, time: datetime) -> int:
        """Which of the trail's SLICES equal lengths of time this falls in."""
        if not (self.start and self.end and self.end > self.start):
            return 0
        return max(0, min(int((time - self.start) / (self.end - self.start) * SLICES), SLICES - 1))


_shapes: WeakKeyDictionary[Trail, TrailStats] = WeakKeyDictionary()


class TrailView:
    def __init__(self, trail: Trail, findings: Sequence["Finding"]) -> None:
        self.trail, self.name, self.findings = trail, trail.name, findings
        self.shape = _shapes[trail] = _shapes.get(trail) or TrailStats(trail.rows)
        pairs = zip(trail.rows, self.shape.outcomes, strict=True)
        self.standing = Counter(outcome for row, outcome in pairs if row.state == "standing")
        self.on: dict[ListItem, list[Finding]] = {}
        self.home: dict[Finding, ListItem] = {}  # where `n` stops for each finding
        self.entries: list[ListItem] = [Briefing(trail.name), *trail.rows]
        if findings:
            self._place_findings()
        self.alarms = {entry for finding, entry in self.home.items() if finding.needs_attention}
        self.stops = [at for at, entry in enumerate(self.entries) if entry in self.alarms]

    def level(self, entry: ListItem) -> str | None:
        """The worst of the entry's findings that need attention."""
        return next((finding.level for finding in self.on.get(entry, ()) if finding.needs_attention), None)

    def _place_findings(self) -> None:
        named = {id for finding in self.findings for id in finding.rows}
        named |= {edit.new.id for finding in self.findings for edit in finding.edits if edit.new}
        rows: dict[str, list[Row]] = {}
        for row in self.trail.rows:
            if row.id in named:
                rows.setdefault(row.id, []).append(row)
        gone: dict[str, DeletedRow] = {}
        inserted: list[tuple[float, ListItem]] = []
        for finding in self.findings:
            about: list[ListItem] = [row for id in dict.fromkeys(finding.rows) for row in rows.get(id, ())]
            if finding.rule == "unlogged-commits" and about and isinstance(before := about[0], Row):
                about = [UnloggedCommits(before, finding)]
                inserted.append((before.line + 0.25, about[0]))
            for edit in finding.edits:
                if edit.old.id in rows or (edit.new and edit.new.id in rows):
                    about += rows.get(edit.old.id, []) + (rows.get(edit.new.id, []) if edit.new else [])
                    continue
                if edit.old.id not in gone:
                    gone[edit.old.id] = DeletedRow(edit.old, self.name)
                    inserted.append((edit.old.line - 0.5, gone[edit.old.id]))
                about.append(gone[edit.old.id])
            # A finding on many loose ends speaks of the last of them.
            for entry in dict.fromkeys(reversed(about) if finding.rule in ("failed", "unfinished") else about):
                self.on.setdefault(entry, []).append(finding)
                self.home.setdefault(finding, entry)
        if inserted:
            places = {entry: place for place, entry in inserted}
            merged: list[ListItem] = [*self.trail.rows, *places]
            self.entries[1:] = sorted(merged, key=lambda e: e.line if isinstance(e, Row) else places[e])


def trail_of(entry: ListItem) -> str:
    return entry.row.trail if isinstance(entry, UnloggedCommits) else entry.trail
