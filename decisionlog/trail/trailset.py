"""Trails loaded together, with the links between their rows followed to give each row its state."""

import copy
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from decisionlog.trail.logged_runs import LoggedRun, split_runs
from decisionlog.trail.paths import FileKind
from decisionlog.trail.prose_links import maybe_links
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, State, field, field_items, is_refusal, is_signature

MIN_PREFIX = 4

_Links = dict[Row, list[Row]]


class TrailSet:
    """Trails read together. `trails` were asked for; `others` are there so that links can be followed.

    Each row is given its `state` and the ids of its links. A row that an earlier TrailSet holds is never
    changed, since another thread may be reading it. If its links differ now, this set holds a copy.
    """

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
        self._runs: dict[Trail, list[LoggedRun]] = {}
        self.unreadable: dict[str, str] = {}  # files passed over, and why
        self._hold(trails, others, ledger or Trail(""), marks)
        self._earlier: _Links = {}
        self._later: _Links = {}
        self._maybe: _Links = {}
        self._maybe_later: _Links = {}
        resolved = self._follow_links()
        self._set_states(resolved)

    def _hold(self, trails: Sequence[Trail], others: Sequence[Trail], ledger: Trail, marks: Sequence[Trail]) -> None:
        self.trails = list(trails)
        self.others = list(others)
        self.ledger_file = ledger
        self.marks = list(marks)
        self.by_name = {trail.name: trail for trail in (*trails, *others, ledger, *marks)}
        self._asked = {trail.name for trail in trails}
        self._mark_files = {trail.name for trail in marks}
        # A ledger or marks file that was asked for by name is shown, but does not count as a trail of work.
        self.work = [trail for trail in (*trails, *others) if self.kind(trail.name) == "trail"]

    def take_in(self, other: "TrailSet", rename: Callable[[str], str], repeated: Collection[str]) -> None:
        """Add another tree's trails under new names, without its `repeated` rows. This uses `other` up.

        The rows keep the links and states that they have in their own tree.
        """
        for trail in {*other.trails, *other.others}:
            trail.name = rename(trail.name)
            for row in trail.rows:
                row.trail = trail.name
            trail.rows = [row for row in trail.rows if row.id not in repeated]
        trails = [trail for trail in other.trails if trail.rows or other.named]
        others = [trail for trail in other.others if trail.rows]
        self._hold([*self.trails, *trails], [*self.others, *others], self.ledger_file, self.marks)
        self._earlier |= other._earlier
        self._later |= other._later
        self._maybe |= other._maybe
        self._maybe_later |= other._maybe_later
        vars(self).pop("_sorted", None)

    @property
    def rows(self) -> list[Row]:
        return [row for trail in self.trails for row in trail.rows]

    @property
    def everything(self) -> list[Row]:
        """The rows of the archive, the trails and the ledger."""
        rulings = [row for row in self.ledger_file.rows if not is_signature(row)]
        return [row for trail in reversed(self.work) for row in trail.rows] + rulings

    @property
    def skimmed(self) -> list[Trail]:
        return [trail for trail in self.others if trail.is_skimmed]

    def ids(self) -> set[str]:
        """Those of the rows in any file."""
        return {row.id for trail in self.by_name.values() for row in trail.rows}

    def runs_of(self, trail: Trail) -> list[LoggedRun]:
        if trail not in self._runs:
            self._runs[trail] = split_runs(trail.rows)
        return self._runs[trail]

    def covers(self, trail: str) -> bool:
        """Whether this file was asked for. When no trail was named, every file was, even a deleted one."""
        return not self.named or trail in self._asked

    def kind(self, trail: str) -> FileKind:
        if trail == self.ledger_file.name:
            return "ledger"
        if trail in self._mark_files:
            return "marks"
        return "trail"

    def find(self, prefix: str) -> list[Row]:
        """Every row whose id starts with the prefix. Identical rows share an id."""
        prefix = prefix.lower()
        if len(prefix) < MIN_PREFIX:
            return []
        start = bisect_left(self._sorted, prefix, key=lambda row: row.id)
        end = bisect_left(self._sorted, prefix + "~", key=lambda row: row.id)
        return self._sorted[start:end]

    def linked(self, text: str) -> list[Row]:
        """The rows that a link's value names; none if it is ambiguous."""
        found = self.find(text)
        return found if found and found[0].id == found[-1].id else []

    def earlier(self, row: Row, *, maybe: bool = False) -> list[Row]:
        """The rows that this one supersedes, or with `maybe` the ones that its prose might mean."""
        return (self._maybe if maybe else self._earlier).get(row, [])

    def later(self, row: Row, *, maybe: bool = False) -> list[Row]:
        return (self._maybe_later if maybe else self._later).get(row, [])

    def chain(self, row: Row, limit: int = 200) -> list[Row]:
        """The row with what it supersedes and what supersedes it, oldest first."""
        before = list(self._walk(row, self._earlier, limit))
        return list(dict.fromkeys([*reversed(before), row, *self._walk(row, self._later, limit)]))

    @staticmethod
    def _walk(row: Row, links: _Links, limit: int) -> Iterator[Row]:
        queue = [row]
        seen = {row}
        for current in queue:
            for found in links.get(current, ()):
                if found not in seen and len(seen) <= limit:
                    seen.add(found)
                    queue.append(found)
                    yield found

    @cached_property
    def _sorted(self) -> list[Row]:
        return sorted((row for trail in self.by_name.values() for row in trail.rows), key=lambda row: row.id)

    def _follow_links(self) -> set[Row]:
        """Fill the tables of links, and return the rows that another row resolves."""
        resolved: set[Row] = set()
        for trail in (*self.work, self.ledger_file):
            for row in trail.rows:
                # A refused proposal was never acted on, so its links change nothing.
                if row.fields and not is_refusal(row):
                    self._follow_fields(row, resolved)
        for trail in self.work:
            self._follow_repeats(trail)
            for row, candidates in maybe_links(trail.rows):
                self._maybe[row] = [other for other in candidates if other not in self.earlier(row)]
                for other in self._maybe[row]:
                    self._maybe_later.setdefault(other, []).append(row)
        return resolved

    def _set_states(self, resolved: set[Row]) -> None:
        copies: dict[Row, Row] = {}
        linked = {*self._earlier, *self._later, *self._maybe}
        for trail in (*self.work, self.ledger_file):
            for row in trail.rows:
                if not (row in linked or row.supersedes or row.superseded_by or row.maybe_supersedes):
                    continue
                before = (row.supersedes, row.superseded_by, row.maybe_supersedes)
                ids = (_ids(self._earlier.get(row)), _ids(self._later.get(row)), _ids(self._maybe.get(row)))
                state = self._state(row, resolved)
                if ids == before and state == row.state:
                    continue
                target = row
                if row.line <= trail.shared_lines:
                    target = copies[row] = copy.copy(row)
                target.supersedes, target.superseded_by, target.maybe_supersedes = ids
                target.state = state
            trail.shared_lines = trail.lines
        if copies:
            self._swap_in(copies)

    def _state(self, row: Row, resolved: set[Row]) -> State:
        if row not in self._later:
            return "standing"
        return "resolved" if row in resolved else "superseded"

    def _swap_in(self, copies: dict[Row, Row]) -> None:
        """Hold each copy in place of its original, in copies of the trails and in the tables of links."""

        def swap(rows: list[Row]) -> list[Row]:
            return list(map(copies.get, rows, rows))

        new_trails: dict[Trail, Trail] = {}
        for name in {row.trail for row in copies}:
            old = self.by_name[name]
            new_trails[old] = copy.copy(old)
            new_trails[old].rows = swap(old.rows)
        self._hold(
            [new_trails.get(trail, trail) for trail in self.trails],
            [new_trails.get(trail, trail) for trail in self.others],
            new_trails.get(self.ledger_file, self.ledger_file),
            self.marks,
        )
        for forward, backward in ((self._earlier, self._later), (self._maybe, self._maybe_later)):
            # Only the entries of the copied rows and of their neighbours can hold an original.
            neighbours = {other for row in copies for other in (*forward.get(row, ()), *backward.get(row, ()))}
            for row in neighbours.union(copies):
                for links in (forward, backward):
                    if row in links:
                        links[copies.get(row, row)] = swap(links.pop(row))
        if "_sorted" in vars(self):
            self._sorted = swap(self._sorted)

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
        """A row supersedes the last one with the same phase, decision and command."""
        latest: dict[tuple[str, str, str], list[Row]] = {}
        times_said = Counter(row.decision for row in trail.rows)
        for row in trail.rows:
            if times_said[row.decision] == 1 or not row.decision or is_refusal(row):
                continue
            key = (row.phase, row.decision, self._command(row) if row.fields else "")
            same = latest.setdefault(key, [])
            if same and same[-1].id == row.id:
                same.append(row)  # one row written twice, as a merge can leave it
                continue
            linked = {*self.earlier(row), *self.later(row)} if same else ()
            latest[key] = []
            for target in same:
                if not _may_replace(row, target):
                    latest[key].append(target)
                elif target not in linked:
                    self._link(target, row)
            latest[key].append(row)

    def _command(self, row: Row) -> str:
        """The command that the row ran, or that the row which it resolves ran."""
        subjects = (row, *self.earlier(row)) if "resolves" in row.fields else (row,)
        return next(filter(None, (field(subject, "command") for subject in subjects)), "")

    def _link(self, earlier: Row, later: Row) -> None:
        if earlier is not later:
            self._earlier.setdefault(later, []).append(earlier)
            self._later.setdefault(earlier, []).append(later)


def _may_replace(row: Row, earlier: Row) -> bool:
    """A scoped MCP server names its stamps in `scope`. Its rows replace only rows with the same stamps."""
    return all(field(row, stamp) == field(earlier, stamp) for stamp in field_items(row, "scope"))


def _ids(rows: list[Row] | None) -> tuple[str, ...]:
    if not rows:
        return ()
    if len(rows) == 1:
        return (rows[0].id,)
    return tuple(dict.fromkeys(row.id for row in rows))
