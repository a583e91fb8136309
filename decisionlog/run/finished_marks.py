"""The flags and rejections that no longer concern the next run, since their run was merged or abandoned."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing

from decisionlog.ledger.marks import Mark, SignOff
from decisionlog.run.project import Project
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import field
from decisionlog.trail.times import now
from decisionlog.trail.trailset import TrailSet
from decisionlog.trail.trees import LoadedTree, Tree, branches_with_trails


def finished_marks(trees: Mapping[ProjectPaths, TrailSet], marks: Sequence[Mark | SignOff]) -> set[Mark | SignOff]:
    with ExitStack() as stack:
        loaded = (LoadedTree(Tree(root), trailset) for root, trailset in trees.items())
        projects = [stack.enter_context(closing(Project(each, now()))) for each in loaded]
        return {mark for mark in marks if projects and _is_finished(projects, mark)}


def _is_finished(projects: Sequence[Project], mark: Mark | SignOff) -> bool:
    # A mark names no fork if it was made on the default branch, and so after any merge.
    was_made_on_branch = bool(field(mark.row, "from"))
    row_id = field(mark.row, "for") or field(mark.row, "upto")
    for project in projects:
        if run := project.runs.of_row(mark.trail, row_id):
            return run.branch_status == "abandoned" or (run.branch_status == "merged" and was_made_on_branch)
    if not was_made_on_branch or any(mark.trail in project.trailset.by_name for project in projects):
        return False
    # The trail was committed on its branch, and has gone with it unless that branch is still there.
    root = projects[0].root
    return not branches_with_trails(root, [root.path / mark.trail])
