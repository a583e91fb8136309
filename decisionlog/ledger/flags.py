"""The flags that no person has lifted, with the row that answered each, and the rejected runs, in any worktree."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.ledger.marks import Mark, Marks, SignOff, standing_rejections
from decisionlog.ledger.signing.signers import Signers
from decisionlog.trail.clock import RowOrder
from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import Trail, read_trail
from decisionlog.trail.row import Row, field
from decisionlog.trail.skim import skim_trail
from decisionlog.trail.trailset import TrailSet


class OpenFlag(NamedTuple):
    """A standing flag. An answer does not lift it: only a person's ok does."""

    mark: Mark
    row: Row | None  # None for a flag on a finding, or on a row that is gone
    answer: Row | None


class SentBack(NamedTuple):
    """What people have sent back to the agent. Unanswered flags come first, and the newest first."""

    flags: list[OpenFlag]
    rejections: list[SignOff]


def sent_back(trailsets: Sequence[TrailSet], signers: Signers | None) -> SentBack:
    """Where trees disagree, the latest mark or sign-off stands."""
    each_tree = [Marks(trailset, signers) for trailset in trailsets]
    by_id = {mark.row.id: mark for marks in reversed(each_tree) for mark in marks.all}
    sign_offs = {each.row.id: each for marks in reversed(each_tree) for each in marks.sign_offs}
    order = RowOrder(marks.order.rows for marks in each_tree)
    standing: dict[str, Mark] = {}
    for record in reversed(order.rows):
        if mark := by_id.get(record.id):
            standing.setdefault(mark.target, mark)
    flags = [_with_answer(mark, trailsets) for mark in standing.values() if mark.kind == "flag"]
    flags.sort(key=lambda flag: flag.answer is not None)
    return SentBack(flags, standing_rejections(sign_offs[row.id] for row in order.rows if row.id in sign_offs))


def load_for_flags(roots: Sequence[ProjectPaths]) -> dict[ProjectPaths, TrailSet]:
    """Each tree's files. Long trails that have no marks are only skimmed for answers."""
    marked = {slug(path.name) for root in roots for path in root.marks_dir.glob("*")}
    trailsets = {}
    for root in roots:

        def read(path: Path, name: str, ledger: Path = root.ledger_path) -> Trail:
            if path == ledger or slug(name) in marked:
                return read_trail(path, name)
            return skim_trail(path, name)

        try:
            trailsets[root] = load_trailset(root, read=read)
        except DeclogError:
            continue  # one broken worktree must not fail every run's start hook; `check` names it
    return trailsets


def answer_to(mark: Mark, trailsets: Sequence[TrailSet]) -> Row | None:
    """The latest row that answers a flag. For a flag on a hunk, that is a later row which cites its file."""
    answers: list[Row] = []
    for trailset in trailsets:
        for row in trailset.linked(mark.target):
            answers += _answers(mark, trailset, row)
        trail = trailset.by_name.get(mark.trail)
        if trail and (path := field(mark.row, "file")):
            later = takewhile(lambda row: row.id != field(mark.row, "upto"), reversed(trail.rows))
            answers += [row for row in later if path in row.evidence][:1]
    return max(reversed(answers), key=lambda row: row.ts, default=None)


def _with_answer(mark: Mark, trailsets: Sequence[TrailSet]) -> OpenFlag:
    flagged_row = next((row for trailset in trailsets for row in trailset.linked(mark.target)), None)
    return OpenFlag(mark, flagged_row, answer_to(mark, trailsets))


def _answers(mark: Mark, trailset: TrailSet, row: Row) -> Iterator[Row]:
    """The rows that superseded or resolved this one since it was flagged."""
    last_seen = next(iter(trailset.linked(field(mark.row, "upto"))), None)
    chain = trailset.chain(row)
    for later in chain[chain.index(row) + 1 :]:
        if last_seen and last_seen.trail == later.trail:
            is_new = later.line > last_seen.line
        else:
            is_new = not (later.time and mark.row.time) or later.time >= mark.row.time
        if is_new:
            yield later
