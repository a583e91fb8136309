"""What happened to a trail's rows between two versions of the file."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from decisionlog.trail.cells import COLUMNS
from decisionlog.trail.row import Row

# "result" is a change to the result cell alone.
EditKind = Literal["changed", "result", "deleted", "moved"]


class RowEdit(NamedTuple):
    """One row that was changed, deleted or moved after it had been written."""

    trail: str
    kind: EditKind
    old: Row
    new: Row | None
    commit: str | None = None  # None in the work tree
    undone: bool = False  # a later edit took it back


def differences(old: Row, new: Row) -> list[tuple[str, str, str]]:
    """Each cell or field that differs, with its old and new text."""
    before = _values(old)
    after = _values(new)
    found = []
    for name in before | after:
        old_text = str(before.get(name, ""))
        new_text = str(after.get(name, ""))
        if old_text != new_text:
            found.append((name, old_text, new_text))
    return found


def compare(trail: str, old: Sequence[Row], new: Sequence[Row], *, order: bool = True) -> list[RowEdit]:
    """The edits that turn the old rows into the new ones. Appending is no edit, nor is moving without `order`."""
    before = _by_id(old)
    after = _by_id(new)
    lost = _absent(before, after)
    became = _pair_up(lost, _absent(after, before))
    edits = []
    for _, row in lost:
        now = became.get(row)
        edits.append(RowEdit(trail, _kind(row, now), row, now))
    if order:
        kept = [row for row in before.values() if row.id in after]
        for index in out_of_order([after[row.id].line for row in kept]):
            row = kept[index]
            edits.append(RowEdit(trail, "moved", row, after[row.id]))
    return edits


def out_of_order(numbers: Sequence[int]) -> list[int]:
    """The fewest indexes whose removal leaves the numbers rising: all but a longest increasing subsequence."""
    ends: list[int] = []  # ends[n] is where the best rising sequence of n + 1 numbers ends
    previous: list[int] = []  # for each index, the one before it in its sequence, or -1
    for index, number in enumerate(numbers):
        length = bisect_left(ends, number, key=numbers.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    if not ends:
        return []
    rising = set()
    index = ends[-1]
    while index >= 0:
        rising.add(index)
        index = previous[index]
    return [index for index in range(len(numbers)) if index not in rising]


def _values(row: Row) -> dict[str, object]:
    cells = {name: getattr(row, name) for name in COLUMNS}
    return {**cells, **row.extra, **row.fields}


def _kind(old: Row, new: Row | None) -> EditKind:
    if new is None:
        return "deleted"
    if [name for name, *_ in differences(old, new)] == ["result"]:
        return "result"
    return "changed"


def _pair_up(lost: list[tuple[str, Row]], gained: list[tuple[str, Row]]) -> dict[Row, Row]:
    """The new row that each lost row became. Editing a row changes its id, so ids cannot tell."""
    by_subject: dict[tuple[str, str, str], list[Row]] = {}
    by_predecessor: dict[str, list[Row]] = {}
    for predecessor, row in reversed(gained):  # reversed, so that pop() gives the first
        by_subject.setdefault((row.ts, row.phase, row.decision), []).append(row)
        by_predecessor.setdefault(predecessor, []).append(row)

    # First, rows with the same time, phase and decision.
    became = {}
    for _, row in lost:
        if same := by_subject.get((row.ts, row.phase, row.decision)):
            became[row] = same.pop()

    # Then similar rows at the same point in the file.
    taken = set(became.values())
    for predecessor, row in lost:
        candidates = by_predecessor.get(predecessor, [])
        while candidates and candidates[-1] in taken:
            candidates.pop()
        if row not in became and candidates and _alike(row, candidates[-1]):
            became[row] = candidates.pop()
    return became


def _by_id(rows: Sequence[Row]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for row in rows:
        found.setdefault(row.id, row)
    return found


def _absent(rows: dict[str, Row], other: dict[str, Row]) -> list[tuple[str, Row]]:
    """Rows that the other version lacks, each with the id of the last row before it that both have."""
    predecessor = ""
    found = []
    for id, row in rows.items():
        if id in other:
            predecessor = id
        else:
            found.append((predecessor, row))
    return found


def _alike(old: Row, new: Row) -> bool:
    """Whether two rows share their decision, their reason or any three cells."""
    same = [name for name in COLUMNS if getattr(old, name) and getattr(old, name) == getattr(new, name)]
    return len(same) >= 3 or bool({"decision", "why"} & set(same))
