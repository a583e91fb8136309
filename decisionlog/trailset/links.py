"""The fold: which rows still stand, once every link is followed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from decisionlog.trail.paths import FileKind
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, field, field_items, is_refusal
from decisionlog.trailset.prose_links import maybe_links

MIN_PREFIX = 4


class TrailSet:
    """Trails read together. `trails` were asked for; `others` are there so that links resolve."""

    def __init__(
        self,
        trails: Sequence[Trail],
        others: Sequence[Trail] = (),
        ledger: Trail | None = None,
        marks: Sequence[Trail] = (),
        *,
        named: bool = False,
    ) -> None:
        self.named = named
        self.unreadable: dict[str, str] = {}  # files passed over, and why
        self.trails, self.others, self.marks = list(trails), list(others), list(marks)
        self.ledger_file = ledger or Trail("")
        self.by_name = {trail.name: trail for trail in (*trails, *others, self.ledger_file, *marks)}
        self._mark_files = {trail.name for trail in marks}
        # A ledger or marks file that was asked for by name is shown, but folds as what it is.
        self.work = [trail for trail in (*trails, *others) if self.kind(trail.name) == "trail"]
        self._earlier: dict[Row, list[Row]] = {}
        self._later: dict[Row, list[Row]] = {}
        self._maybe: dict[Row, list[Row]] = {}
        self._maybe_later: dict[Row, list[Row]] = {}
        self._fold()

    @property
    def rows(self) -> list[Row]:
        return [row for trail in self.trails for row in trail.rows]

    @property
    def everything(self) -> list[Row]:
        """The rows of the archive, the trails and the ledger."""
        return [row for trail in (*reversed(self.work), self.ledger_file) for row in trail.rows]

    def covers(self, trail: str) -> bool:
        """Whether news of this file is wanted. With no trail named, that goes for a deleted one too."""
        return not self.named or any(asked.name == trail for asked in self.trails)

    def kind(self, trail: str) -> FileKind:
        if trail == self.ledger_file.name:
            return "ledger"
        if trail in self._mark_files:
            return "marks"
        return "trail"

    def find(self, prefix: str) -> list[Row]:
        """Every row whose id starts so. Identical rows share an id."""
        prefix = prefix.lower()
        if len(prefix) < MIN_PREFIX:
            return []
        start = bisect_left(self._sorted, prefix, key=lambda row: row.id)
        return self._sorted[start : bisect_left(self._sorted, prefix + "~", key=lambda row: row.id)]

    def linked(self, text: str) -> list[Row]:
        """The rows that a link's value names; none if it is ambiguous."""
        found = self.find(text)
        return found if found and found[0].id == found[-1].id else []

    def earlier(self, row: Row, *, maybe: bool = False) -> list[Row]:
        """The rows that this one replaces, or with `maybe` the ones that its prose might mean."""
        return (self._maybe if maybe else self._earlier).get(row, [])

    def later(self, row: Row, *, maybe: bool = False) -> list[Row]:
        return (self._maybe_later if maybe else self._later).get(row, [])

    def chain(self, row: Row, limit: int = 200) -> list[Row]:
        """The row with what it replaced and what replaced it, oldest first."""
        before = list(self._walk(row, self._earlier, limit))
        return list(dict.fromkeys([*reversed(before), row, *self._walk(row, self._later, limit)]))

    @staticmethod
    def _walk(row: Row, links: dict[Row, list[Row]], limit: int) -> Iterator[Row]:
        queue, seen = [row], {row}
        for current in queue:
            for found in links.get(current, ()):
                if found not in seen and len(seen) <= limit:
                    seen.add(found)
                    queue.append(found)
                    yield found

    @cached_property
    def _sorted(self) -> list[Row]:
        return sorted((row for trail in self.by_name.values() for row in trail.rows), key=lambda row: row.id)

    def _fold(self) -> None:
        resolved: set[Row] = set()
        for trail in (*self.work, self.ledger_file):
            for row in trail.rows:
                if row.fields:
                    self._follow_fields(row, resolved)
        for trail in self.work:
            self._follow_repeats(trail)
            for row, candidates in maybe_links(trail.rows):
                self._maybe[row] = [other for other in candidates if other not in self.earlier(row)]
                row.maybe_supersedes = _ids(self._maybe[row])
                for other in self._maybe[row]:
                    self._maybe_later.setdefault(other, []).append(row)
        for row, earlier in self._earlier.items():
            row.supersedes = _ids(earlier)
        for row, later in self._later.items():
            row.superseded_by = _ids(later)
            row.state = "resolved" if row in resolved else "superseded"

    def _follow_fields(self, row: Row, resolved: set[Row]) -> None:
        for name in ("supersedes", "resolves"):
            for value in field_items(row, name):
                # Only the ledger changes the ledger, and nothing changes a mark.
                targets = [t for t in self.linked(value) if self.kind(t.trail) == self.kind(row.trail)]
                written_before = [t for t in targets if t.trail != row.trail or t.line < row.line]
                for target in written_before or targets:
                    self._link(target, row)
                    if name == "resolves":
                        resolved.add(target)

    def _follow_repeats(self, trail: Trail) -> None:
        latest: dict[tuple[str, str, str], list[Row]] = {}
        for row in trail.rows:
            if not row.decision or is_refusal(row):
                continue
            key = (row.phase, row.decision, self._command(row) if row.fields else "")
            same = latest.get(key)
            if same and same[0].id == row.id:
                same.append(row)  # one row written twice, as a merge can leave it
                continue
            linked = {*self.earlier(row), *self.later(row)} if same else ()
            for target in same or ():
                if target not in linked:
                    self._link(target, row)
            latest[key] = [row]

    def _command(self, row: Row) -> str:
        """The command that the row ran, or that the row which it resolves ran."""
        subjects = (row, *self.earlier(row)) if "resolves" in row.fields else (row,)
        return next(filter(None, (field(subject, "command") for subject in subjects)), "")

    def _link(self, earlier: Row, later: Row) -> None:
        if earlier is not later:
            self._earlier.setdefault(later, []).append(earlier)
            self._later.setdefault(earlier, []).append(later)


def _ids(rows: list[Row]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.id for row in rows))
