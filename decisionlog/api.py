"""The Python API. Each function imports what it needs, so that importing the package is instant."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from decisionlog.errors import InputError

if TYPE_CHECKING:
    import pandas

    from decisionlog.ledger.recall import Recalled
    from decisionlog.review.finding import Finding
    from decisionlog.trail.row import Row

TrailName = str | os.PathLike[str]


def _name(trail: TrailName) -> str:
    if not isinstance(trail, str | os.PathLike):
        raise InputError(f"A trail is a slug or a path, not a {type(trail).__name__}. Pass several as arguments.")
    # A Path is a file even when it looks like a slug.
    return trail if isinstance(trail, str) else os.path.abspath(trail)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)


def log(
    trail: TrailName,
    phase: str,
    decision: str,
    why: str = "",
    evidence: str = "",
    result: str = "",
    **fields: object,
) -> Row:
    """Append a decision and return its row. Fields go by name: `tags=["db"]`, `outcome="pass"`, `ask=[1, 2]`."""
    from decisionlog.actions import log as log_action
    from decisionlog.trail.paths import find_root

    root = find_root()
    cells = [_text(cell) for cell in (phase, decision, why, evidence, result)]
    return log_action.log(root, _name(trail), cells, fields).row(root)


def resolve(row: Row | str, result: str, why: str = "", evidence: str = "", **fields: object) -> Row:
    """Close a row (or an id, `TRAIL:LINE` or `TRAIL:last`) with how it turned out; return the new row.

    If a person approved the row, their decision stays open and a warning says so. See `close_decision`.
    """
    from decisionlog.actions.resolve import open_decision_warning, resolve_in_trail
    from decisionlog.trail.load import find_row, load_trailset, open_row
    from decisionlog.trail.paths import find_root

    root = find_root()
    if isinstance(row, str):
        trailset, target = open_row(root, row)
    else:
        trailset = load_trailset(root, [root.path / row.trail])
        target = find_row(root, trailset, row.id)
    written = resolve_in_trail(root, trailset, target, _text(result), _text(why), _text(evidence), fields)
    next_step = "If a person has decided to close it, call close_decision."
    if warning := open_decision_warning(root, trailset, target, next_step):
        _warn(warning)
    return written.row(root)


def close_decision(
    row: Row | str, result: str, why: str = "", evidence: str = "", *, by: str | None = None, **fields: object
) -> Row:
    """Close an approved decision or an action item in the ledger; return the ledger's new row.

    Like `declog resolve --yes`, it asks nobody: call it only when a person has decided. `by` names that person.
    From an agent's shell, closing a decision raises `InputError`.
    """
    import shlex

    from decisionlog.actions.decide import LedgerService
    from decisionlog.caller import PersonOnly
    from decisionlog.trail.load import trailset_for
    from decisionlog.trail.paths import find_root

    root = find_root()
    ref = row if isinstance(row, str) else row.id
    service = LedgerService(root, trailset_for(root, ref), _warn)
    draft = service.completion(service.find(ref), _text(result), _text(why), _text(evidence), fields)
    try:
        return service.record(draft, by).row(root)
    except PersonOnly as refusal:
        refusal.command = shlex.join(["declog", "resolve", ref, _text(result), "--yes"])
        raise


def read(*trails: TrailName) -> list[Row]:
    """The rows of these trails, or of every trail, in file order."""
    from decisionlog.trail.paths import find_root
    from decisionlog.trail.trees import read_everywhere

    _, trailset = read_everywhere(find_root(), [_name(trail) for trail in trails], _warn)
    return trailset.rows


def check(*trails: TrailName, base: str | None = None) -> list[Finding]:
    """The findings that no reviewer has cleared, worst first."""
    from decisionlog.actions.check import run_check

    with run_check([_name(trail) for trail in trails], base, _warn) as review:
        return review.everywhere()


def recall(query: str, k: int = 5) -> list[Recalled]:
    """The `k` most similar past decisions, best first: rows with a `score`."""
    from decisionlog.config import read_config
    from decisionlog.ledger.recall import recall as recall_rows
    from decisionlog.ledger.similarity.models.loader import models_for
    from decisionlog.trail.paths import find_root
    from decisionlog.trail.trees import read_everywhere

    root, trailset = read_everywhere(find_root(), warn=_warn)
    models = models_for(read_config(root.config), _warn)
    return recall_rows(root, trailset, trailset.everything, query, k, models)


def to_dataframe(*trails: TrailName) -> pandas.DataFrame:
    """The rows of `read`, with typed columns."""
    from decisionlog.review.stats import to_frame

    return to_frame(read(*trails))


def _warn(message: str) -> None:
    import warnings

    warnings.warn(message, RuntimeWarning, stacklevel=2)
