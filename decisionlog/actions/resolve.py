"""Close a row with how it turned out."""

from collections.abc import Mapping

from decisionlog.actions.log import Written, prepare, write
from decisionlog.errors import InputError
from decisionlog.trail.append import handing_back
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, where
from decisionlog.trail.times import now
from decisionlog.trailset.links import TrailSet


def resolve(
    root: ProjectPaths,
    trailset: TrailSet,
    row: Row,
    result: str,
    why: str,
    evidence: str,
    given: Mapping[str, object],
    *,
    parse_inline_fields: bool = False,
) -> Written:
    """The row's phase and decision are repeated, so that scripts which know no fields see it closed too."""
    cells = [row.phase, row.decision or "(no decision)", why or row.why, evidence, result]
    with handing_back(cells):
        if trailset.kind(row.trail) != "trail":
            raise InputError(f"{where(row)} is what a reviewer decided, not a row of a run. Name a trail's row.")
        if not result.strip():
            raise InputError("The result is empty. Say how it turned out.")
        fields = {"resolves": row.id} | prepare(root, given)
    return write(root.path / row.trail, cells, fields, now(), parse_inline_fields=parse_inline_fields)
