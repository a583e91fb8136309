"""What models said in second opinions. Points lie among the marks, but never act as one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from decisionlog.trail.cells import row_id
from decisionlog.trail.row import Row, field
from decisionlog.trail.trailset import TrailSet

if TYPE_CHECKING:
    from decisionlog.ledger.marks import Mark

# Neither is `ok` or `flag`, so a version that knows no points passes over them.
PointKind = Literal["model-flag", "false-alarm"]
_KINDS: dict[str, PointKind] = {kind: kind for kind in get_args(PointKind)}


class Point(NamedTuple):
    """A model's flag on a row or a file, or its view that a finding is a false alarm."""

    id: str
    kind: PointKind
    model: str
    target: str  # a row's id, a file's path or a finding's fingerprint
    trail: str  # empty on a branch that has no trail
    row: Row | None  # the row that is flagged
    path: str  # the file that is flagged
    quote: str
    why: str
    record: Row  # its own row under reviews/
    cleared_by: tuple["Mark", ...]

    @property
    def place(self) -> str:
        """The flagged row's trail and line, or the flagged file."""
        return f"{self.trail}:{self.row.line}" if self.row else self.path


class Points:
    """Every point in a trail set, oldest first. `clearing` gives the ok marks that clear each id."""

    def __init__(self, trailset: TrailSet, clearing: Mapping[str, Sequence["Mark"]]) -> None:
        self._trailset = trailset
        self._clearing = clearing
        self.all = list({point.id: point for point in self._read()}.values())
        self._by_target: dict[str, list[Point]] = {}
        for point in self.all:
            self._by_target.setdefault(point.target, []).append(point)

    def about(self, target: str) -> list[Point]:
        """Cleared points too."""
        return self._by_target.get(target, [])

    def flags(self) -> list[Point]:
        """The flags on the trails that were asked for, cleared ones too."""
        flags = (point for point in self.all if point.kind == "model-flag")
        return [point for point in flags if not point.trail or self._trailset.covers(point.trail)]

    def open_flags(self) -> list[Point]:
        return [point for point in self.flags() if not point.cleared_by]

    def on(self, row: Row) -> list[Point]:
        """The open flags on this row."""
        return [point for point in self.about(row.id) if point.row and not point.cleared_by]

    def false_alarms(self, fingerprint: str) -> list[Point]:
        return [point for point in self.about(fingerprint) if point.kind == "false-alarm"]

    def _read(self) -> Iterator[Point]:
        for file in self._trailset.marks:
            for record in file.rows:
                kind = _KINDS.get(record.result)
                if kind and (point := self._point(record, kind)):
                    yield point

    def _point(self, record: Row, kind: PointKind) -> Point | None:
        """None if the flagged row is not here: it was edited, or is another branch's."""
        path = field(record, "file")
        target = path or field(record, "for")
        trail = record.evidence
        row = None
        if kind == "model-flag" and not path:
            found = self._trailset.linked(target)
            if not found:
                return None
            row = next((other for other in found if other.trail == trail), found[0])
            trail = row.trail
        model = field(record, "by")
        quote = field(record, "quote")
        id = row_id([kind, model, target, quote])
        cleared_by = tuple(self._clearing.get(id, ()))
        return Point(id, kind, model, target, trail, row, path, quote, record.why, record, cleared_by)
