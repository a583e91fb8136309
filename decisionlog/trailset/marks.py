"""A reviewer's marks. The latest on a row stands."""

from typing import NamedTuple

from decisionlog.trail.row import Row, field, field_items
from decisionlog.trailset.links import TrailSet

VERDICTS = ("ok", "flag")


class Mark(NamedTuple):
    row: Row  # the mark's own row under reviews/
    trail: str
    target: str
    kind: str
    by: str
    note: str


class Marks:
    def __init__(self, trailset: TrailSet) -> None:
        self.all: list[Mark] = []
        self._by_target: dict[tuple[str, str], list[Mark]] = {}
        for row in (row for trail in trailset.marks for row in trail.rows):
            target, kind = field(row, "for"), row.result.lower()
            if not target or kind not in VERDICTS:
                continue
            found = trailset.linked(target)
            # A row keeps its marks when its trail is renamed or archived.
            here = next((other for other in found if other.trail == row.evidence), found[0] if found else None)
            trail, target = (here.trail, here.id) if here else (row.evidence, target)
            self.all.append(Mark(row, trail, target, kind, field(row, "by"), row.why))
            self._by_target.setdefault((trail, target), []).append(self.all[-1])

    def on(self, row: Row) -> Mark | None:
        marks = self._by_target.get((row.trail, row.id))
        return marks[-1] if marks else None

    def standing(self) -> list[Mark]:
        return [marks[-1] for marks in self._by_target.values()]

    def clearing(self) -> dict[str, list[Mark]]:
        """The marks that clear each fingerprint. A flag takes back every earlier ok on its row."""
        found: dict[str, list[Mark]] = {}
        for marks in self._by_target.values():
            for mark in reversed(marks):
                if mark.kind != "ok":
                    break
                for fingerprint in field_items(mark.row, "clears"):
                    found.setdefault(fingerprint, []).append(mark)
        return found
