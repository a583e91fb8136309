"""The trails of other worktrees and submodules, which the reviewer lists and can switch to."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.render.symbols import run_summary
from decisionlog.trailset.trees import Tree

if TYPE_CHECKING:
    from decisionlog.checks.review import Review
    from decisionlog.checks.verdict import VerdictState


class OtherTrail(NamedTuple):
    """A trail of another tree, and how its last run ended there."""

    tree: Tree
    name: str  # from that tree's root
    state: "VerdictState"
    summary: str


def trails_of(result: "Review") -> Iterator[OtherTrail]:
    last_runs = {run.trail: run for run in result.runs}
    for name, run in last_runs.items():
        yield OtherTrail(result.project.tree, name, result.verdict_of_trail(name).state, run_summary(run, result))
