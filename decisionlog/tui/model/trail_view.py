"""What the screen lists for one trail: its items in order, and which of them need attention."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from decisionlog.ledger.points import Point
from decisionlog.trail.filters import values
from decisionlog.trail.logged_runs import LoggedRun
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact

if TYPE_CHECKING:
    from decisionlog.config import Level
    from decisionlog.review.finding import Finding
    from decisionlog.review.review_state import FlagState, ReviewState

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


class LooseItem(NamedTuple):
    """A finding or a flag that is on no row, such as one on the diff. It is marked by its `key`."""

    trail: str
    key: str
    title: str


RowItem = Row | UnloggedCommits | DeletedRow
ListItem = Briefing | LooseItem | RowItem


def underlying_row(item: RowItem) -> Row:
    """The row that a mark on this item goes to."""
    return item if isinstance(item, Row) else item.row


def row_of(item: ListItem) -> Row | None:
    """As `underlying_row`, with None for an item that has no row."""
    return None if isinstance(item, Briefing | LooseItem) else underlying_row(item)


def trail_of(item: ListItem) -> str:
    return item.row.trail if isinstance(item, UnloggedCommits) else item.trail


def identity(item: ListItem) -> tuple[str, str]:
    """A key for the item that stays the same when its file is read again."""
    if isinstance(item, LooseItem):
        return type(item).__name__, item.key
    row = row_of(item)
    return type(item).__name__, row.id if row else ""


def shown_level(finding: "Finding") -> "Level":
    """What causes `stop` has the sign of an error."""
    return "error" if finding.causes_stop else finding.level


class TrailStats:
    """Counts and times that depend only on a trail's own rows. They are slow to compute, so they are cached."""

    def __init__(self, rows: Sequence[Row], runs: Sequence[LoggedRun]) -> None:
        self.runs = runs
        self.start = min((run.start for run in self.runs if run.start), default=None)
        self.end = max((run.end for run in self.runs if run.end), default=None)
        self._has_zone = any(is_exact(row.ts) for row in (*rows[:1], *rows[-1:]))
        self.outcomes = [row.outcome for row in rows]
        self.phases = Counter(row.phase for row in rows if row.phase)
        self.tags = Counter(tag for row in rows if row.fields or row.extra for tag in values(row, "tag"))
        self.activity = Counter(self.time_slice(time) for row in rows if (time := row.time))

    def local(self, time: datetime | None) -> datetime | None:
        """In the reader's zone, if the trail's times name theirs."""
        return time.astimezone() if time and self._has_zone else time

    def time_slice(self, time: datetime) -> int:
        """Cut the trail's duration into TIME_SLICES equal parts, and say which part holds this time."""
        if not (self.start and self.end and self.end > self.start):
            return 0
        fraction = (time - self.start) / (self.end - self.start)
        return max(0, min(int(fraction * TIME_SLICES), TIME_SLICES - 1))


_stats_cache: WeakKeyDictionary[Trail, TrailStats] = WeakKeyDictionary()


class TrailView:
    """One trail's rows, with its unlogged commits and deleted rows among them, and the findings on each."""

    def __init__(
        self,
        trail: Trail,
        runs: Sequence[LoggedRun],
        findings: Sequence["Finding"],
        model_flags: Sequence[Point] = (),
        state: "ReviewState | None" = None,
    ) -> None:
        self.trail = trail
        self.name = trail.name
        self.findings = findings
        self.model_flags = model_flags
        self.model_flags_on: dict[ListItem, list[Point]] = {}
        for point in model_flags:
            if point.row:
                self.model_flags_on.setdefault(point.row, []).append(point)
        if trail not in _stats_cache:
            _stats_cache[trail] = TrailStats(trail.rows, runs)
        self.stats = _stats_cache[trail]
        outcomes = zip(trail.rows, self.stats.outcomes, strict=True)
        self.standing = Counter(outcome for row, outcome in outcomes if row.state == "standing")
        self.items: list[ListItem] = [Briefing(trail.name), *trail.rows]
        self.findings_on: dict[ListItem, list[Finding]] = {}
        self.main_item: dict[Finding, ListItem] = {}  # a finding may be on many items, and `n` stops at this one
        if findings:
            self._attach_findings()
        self.flags_on: dict[ListItem, list[FlagState]] = {}  # by the answer, else by what is flagged
        self.item_of_flag: dict[FlagState, ListItem] = {}
        self._add_loose_items(state.flags if state else ())
        self.answered = {item for flag, item in self.item_of_flag.items() if flag.awaits_person}
        self.new_rows = frozenset(state.new_rows if state else ())
        self.to_answer = [item for finding, item in self.main_item.items() if finding.awaits_answer]
        self.stop_items = set(self.to_answer)
        # By a finding's fingerprint, or by the id of a person's or a model's flag.
        self.item_by_id = {finding.fingerprint: item for finding, item in self.main_item.items()}
        self.item_by_id |= {flag.mark.row.id: item for flag, item in self.item_of_flag.items()}
        self.item_by_id |= {point.id: item for item, points in self.model_flags_on.items() for point in points}

    def _add_loose_items(self, flags: Sequence["FlagState"]) -> None:
        """List what has no row under the briefing, and give each flag the item at which it is judged."""
        loose: dict[str, LooseItem] = {}

        def item_for(key: str, title: str) -> LooseItem:
            return loose.setdefault(key, LooseItem(self.name, key, title))

        for finding in self.findings:
            if finding not in self.main_item and (finding.level != "note" or finding.withholds):
                where = finding.spots[0].place if finding.spots else finding.path
                item = item_for(finding.fingerprint, " · ".join(filter(None, (finding.title, where))))
                self.findings_on.setdefault(item, []).append(finding)
                self.main_item[finding] = item
        for point in self.model_flags:
            if point.row is None:
                self.model_flags_on[item_for(point.id, f"A model flagged {point.path}")] = [point]
        for flag in flags:
            answer = flag.answer if flag.answer and flag.answer.trail == self.name else None
            place = answer or flag.row or item_for(flag.mark.target, flag.mark.row.decision)
            self.flags_on.setdefault(place, []).append(flag)
            self.item_of_flag[flag] = place
        self.items[1:1] = loose.values()

    def needs_attention(self, item: ListItem) -> bool:
        return item in self.model_flags_on or item in self.answered or self.level(item) is not None

    def level(self, item: ListItem) -> "Level | None":
        """The level of the item's worst finding that needs attention."""
        return next((shown_level(each) for each in self.findings_on.get(item, ()) if each.awaits_answer), None)

    def _attach_findings(self) -> None:
        rows_by_id = self._rows_with_findings()
        deleted: dict[str, DeletedRow] = {}
        # Items that are not lines of the file get a fractional line number, to sort them between the rows.
        inserted: dict[ListItem, float] = {}
        for finding in self.findings:
            if finding.withholds:
                continue  # each is an item of its own, so that an ok accepts only the change that was read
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
