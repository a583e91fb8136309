"""What happened to a trail's rows between two versions of the file."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.trail.cells import COLUMNS
from decisionlog.trail.row import Row


class Edit(NamedTuple):
    trail: str
    kind: str  # changed, result, deleted or moved
    old: Row
    new: Row | None
    commit: str | None = None  # None in the work tree
    undone: bool = False


def differences(old: Row, new: Row) -> list[tuple[str, str, str]]:
    """Each cell or field that differs, with its old and new text."""
    before, after = ({name: getattr(row, name) for name in COLUMNS} | row.extra | row.fields for row in (old, new))
    pairs = ((name, str(before.get(name, "")), str(after.get(name, ""))) for name in before | after)
    return [pair for pair in pairs if pair[1] != pair[2]]


def compare(trail: str, old: Sequence[Row], new: Sequence[Row], *, order: bool = True) -> list[Edit]:
    before, after = _by_id(old), _by_id(new)
    by_subject: dict[tuple[str, str, str], list[Row]] = {}
    by_place: dict[str, list[Row]] = {}
    for place, row in reversed(_absent(after, before)):
        by_subject.setdefault((row.ts, row.phase, row.decision), []).append(row)
        by_place.setdefault(place, []).append(row)
    lost = _absent(before, after)
    became = {row: same.pop() for _, row in lost if (same := by_subject.get((row.ts, row.phase, row.decision)))}
    taken = set(became.values())
    edits = []
    for place, row in lost:
        there = by_place.get(place, [])
        while there and there[-1] in taken:
            there.pop()
        if row not in became and there and _alike(row, there[-1]):
            became[row] = there.pop()
        now = became.get(row)
        only_result = now and [name for name, *_ in differences(row, now)] == ["result"]
        edits.append(Edit(trail, "result" if only_result else "changed" if now else "deleted", row, now))
    if order:
        kept = [row for id, row in before.items() if id in after]
        moved = out_of_order([after[row.id].line for row in kept])
        edits += [Edit(trail, "moved", kept[at], after[kept[at].id]) for at in moved]
    return edits


def out_of_order(numbers: Sequence[int]) -> list[int]:
    """The fewest positions whose removal leaves the numbers rising."""
    ends: list[int] = []
    previous: list[int] = []
    for at, number in enumerate(numbers):
        length = bisect_left(ends, number, key=numbers.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [at]
    rising, at = set(), ends[-1] if ends else -1
    while at >= 0:
        rising.add(at)
        at = previous[at]
    return [at for at in range(len(numbers)) if at not in rising]


def _by_id(rows: Sequence[Row]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for row in rows:
        found.setdefault(row.id, row)
    return found


def _absent(rows: dict[str, Row], other: dict[str, Row]) -> list[tuple[str, Row]]:
    """Rows that the other version lacks, each with the id of the last row before it that both have."""
    place, found = "", []
    for id, row in rows.items():
        if id in other:
            place = id
        else:
            found.append((place, row))
    return found


def _alike(old: Row, new: Row) -> bool:
    same = [name for name in COLUMNS if getattr(old, name) and getattr(old, name) == getattr(new, name)]
    return len(same) >= 3 or bool({"decision", "why"} & set(same))
