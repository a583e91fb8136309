"""The flags that no person has lifted, in any worktree, and the row that answered each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.signing.signers import Signers
from decisionlog.trail.clock import RowOrder
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import Trail, read_trail
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.load import load_trailset
from decisionlog.trailset.marks import Mark, Marks
from decisionlog.trailset.skim import skim_trail


class OpenFlag(NamedTuple):
    """A standing flag. An answer does not lift it: only a person's ok does."""

    mark: Mark
    row: Row | None  # None for a flag on a finding, or on a row that is gone
    answer: Row | None


def open_flags(trailsets: Sequence[TrailSet], signers: Signers | None) -> list[OpenFlag]:
    """Unanswered flags first, and the newest first. Where trees disagree, the latest mark stands."""
    each_tree = [Marks(trailset, signers) for trailset in trailsets]
    by_id = {mark.row.id: mark for marks in reversed(each_tree) for mark in marks.all}
    order = RowOrder([mark.row for mark in marks.all] for marks in each_tree)
    standing: dict[str, Mark] = {}
    for record in reversed(order.rows):
        mark = by_id[record.id]
        standing.setdefault(mark.target, mark)
    flags = [_with_answer(mark, trailsets) for mark in standing.values() if mark.kind == "flag"]
    return sorted(flags, key=lambda flag: flag.answer is not None)


def load_for_flags(roots: Sequence[ProjectPaths]) -> list[TrailSet]:
    """Each tree's files. Long trails that have no marks are only skimmed for answers."""
    marked = {slug(path.name) for root in roots for path in root.marks_dir.glob("*")}
    trailsets = []
    for root in roots:

        def read(path: Path, name: str, ledger: Path = root.ledger_path) -> Trail:
            if path == ledger or slug(name) in marked:
                return read_trail(path, name)
            return skim_trail(path, name)

        try:
            trailsets.append(load_trailset(root, read=read))
        except DeclogError:
            continue  # one broken worktree must not fail every run's start hook; `check` names it
    return trailsets


def _with_answer(mark: Mark, trailsets: Sequence[TrailSet]) -> OpenFlag:
    copies = [(trailset, row) for trailset in trailsets for row in trailset.linked(mark.target)]
    answers = [answer for trailset, row in copies for answer in _answers(mark, trailset, row)]
    flagged_row = next((row for _, row in copies), None)
    return OpenFlag(mark, flagged_row, max(reversed(answers), key=lambda row: row.ts, default=None))


def _answers(mark: Mark, trailset: TrailSet, row: Row) -> Iterator[Row]:
    """The rows that superseded or resolved this one since it was flagged."""
    chain = trailset.chain(row)
    for later in chain[chain.index(row) + 1 :]:
        if not (later.time and mark.row.time) or later.time >= mark.row.time:
            yield later
