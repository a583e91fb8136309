"""The trails of other branches, worktrees and submodules, and the choice of the trail to open on."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.render.symbols import run_summary
from decisionlog.trail.trees import Tree

if TYPE_CHECKING:
    from decisionlog.review.review import Review, RunStatus
    from decisionlog.review.verdict import VerdictState


class Place(NamedTuple):
    """A trail, in the tree that judges it."""

    tree: Tree
    name: str  # from that tree's root


class OtherTrail(NamedTuple):
    """A trail of another tree, and how its last run ended there."""

    place: Place
    state: "VerdictState"
    status: "RunStatus"
    awaits_person: bool
    summary: str


def place_in(tree: Tree, name: str) -> Place:
    """A branch is checked for one trail at a time, as `declog check TRAIL` does it."""
    return Place(tree._replace(paths=[tree.root.path / name]) if tree.branch else tree, name)


def trails_of(review: "Review") -> Iterator[OtherTrail]:
    for name in dict.fromkeys(run.trail for run in review.all_runs):
        run = review.runs_of(name)[-1]
        yield OtherTrail(
            place_in(review.tree, name),
            review.verdict_of_trail(name).state,
            review.status_of(run),
            review.awaits_person(run),
            run_summary(run, review),
        )


def is_worth_opening(review: "Review", name: str) -> bool:
    """Whether the trail has work that awaits a person here, or has no run to tell by."""
    if not name:
        return review.has_work
    if runs := review.runs_of(name):
        return any(map(review.awaits_person, runs)) and not review.branch_awaiting(name)
    return not review.is_elsewhere(name)


def better_start(review: "Review", name: str, elsewhere: Sequence[OtherTrail]) -> Place | None:
    """The same trail on its own branch, else a trail that awaits a person, this checkout's first."""
    others = [trail.place for trail in elsewhere if trail.awaits_person]
    own = [Place(review.tree, run.trail) for run in reversed(review.runs) if review.awaits_person(run)]
    places = [place for place in others if place.name == name] + own + others
    if not places and (branch := review.branch_awaiting(name)):
        return place_in(review.tree.on_branch(branch), name)
    return next(iter(places), None)
