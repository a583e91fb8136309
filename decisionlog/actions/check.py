"""Load trails beside their repository, and check them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from decisionlog.errors import DeclogError
from decisionlog.git.base import Base
from decisionlog.git.branches import default_branch
from decisionlog.git.repo import open_repo
from decisionlog.review.engine import Judged, Progress, check
from decisionlog.review.finding import Finding
from decisionlog.review.previews import Previews
from decisionlog.review.registry import CONFLICTS, RULES
from decisionlog.review.review import Review
from decisionlog.run.project import Project
from decisionlog.trail.load import Warn, load_trailset, locate
from decisionlog.trail.paths import ProjectPaths, find_root
from decisionlog.trail.times import now
from decisionlog.trail.trees import (
    LoadedTree,
    Tree,
    branches_with_trails,
    find_trees,
    load_others,
    load_tree,
    warn_in,
)

# Rules whose finding on one trail may be answered by any row of another.
_ANSWERED_BY_ANY_TRAIL = ("unlogged-commits", "rewritten", "resurfaced")


def _ignore(*arguments: object) -> None:
    pass


def open_project(
    names: Sequence[str] = (), base: str | None = None, warn: Warn = _ignore, root: ProjectPaths | None = None
) -> Project:
    """The project with these trails, or with all of this tree's. The caller closes it."""
    paths: list[Path] = []
    if root is None:
        root, paths = locate(names)
    return Project(LoadedTree(Tree(root, paths), load_trailset(root, paths, warn=warn)), now(), base, warn=warn)


@contextmanager
def run_check(
    names: Sequence[str] = (),
    base: str | None = None,
    warn: Warn = _ignore,
    progress: Progress = _ignore,
    transcripts: Sequence[str] = (),
    *,
    root: ProjectPaths | None = None,
    with_worktrees: bool = True,
    judged: Judged = "all",
) -> Iterator[Review]:
    """Run every rule in every tree. The review can read the repositories until the block ends.

    A base leaves out the other worktrees and branches, unless a trail of theirs is named.
    The review lacks the findings of runs that are not `judged`, but for those that outlive a run.
    """
    is_wide = with_worktrees and not base
    first, *rest = find_trees(root or find_root(), names, with_worktrees=is_wide)
    with ExitStack() as stack:
        review = _check(load_tree(first, warn), base, warn, transcripts, progress, judged=judged)
        stack.enter_context(closing(review.project))
        with_branches = is_wide or bool(names)
        for other in check_others(review, rest, base, warn, with_branches=with_branches, judged=judged):
            stack.enter_context(closing(other.project))
            review.others.append(other)
        yield _led_by_named_run(review)


class TreeCheck:
    """One tree's check in steps, for a screen that draws the rows and their evidence before the rules have run."""

    def __init__(self, loaded: LoadedTree, base: str | None, warn: Warn, transcripts: Sequence[str]) -> None:
        self._project = project_of(loaded, base, warn, transcripts)
        self._base = base
        self._review: Review | None = None
        self.previews = Previews(self._project)

    def finish(self, opened: Collection[str]) -> Review:
        """Run the rules. Finished runs are judged only in the trails that were `opened`.

        Where the tree's branch has no run of the named trails any more, this is the checkout's review.
        """
        project = self._project
        tree = project.tree
        with closing(project):
            if tree.branch:
                names = list(map(str, tree.paths))
                with run_check(
                    names, self._base, project.warn, transcripts=project.transcript_names, root=tree.root
                ) as whole:
                    review = next((each for each in whole.trees if each.tree.branch == tree.branch), whole)
                self._project = review.project
                self.previews = review.previews
            else:
                review = check(project, judged="headline", also=opened)
            # A mark is tied to the content that is on disk now. The first briefing counts its lines.
            first = next((trail.name for trail in review.project.trails if trail.name in opened), "")
            review.facts.changed_by(first)
            review.facts.diff_facts(first)
        self._review = review
        return review

    def others(self, trees: Sequence[Tree]) -> Iterator[Review]:
        """After `finish`, the other trees' and branches' reviews. A branch's own is among them."""
        assert self._review
        project = self._project
        own = project.tree
        with ExitStack() as stack:
            if own.branch:
                first = _check(load_tree(trees[0]), self._base, project.warn, project.transcript_names)
                stack.enter_context(closing(first.project))
                yield first
            else:
                first = self._review
            rest = [tree for tree in trees if tree.root != first.tree.root]
            with_branches = not self._base or bool(own.paths)
            for other in check_others(first, rest, self._base, project.warn, with_branches=with_branches):
                with closing(other.project):
                    yield other

    def close(self) -> None:
        self._project.close()


def with_marks_on_disk(review: Review) -> Review:
    """The review under the marks as they are now."""
    return review.with_marks(load_tree(review.tree).trailset.marks)


def _led_by_named_run(review: Review) -> Review:
    """Where the named trails' runs are all on other branches, the checkout speaks only of harm to the files."""
    if not review.project.tree.paths or review.all_runs or not review.project.runs.elsewhere:
        return review
    on_branches = [other for other in review.others if other.project.tree.branch]
    if not on_branches or any(RULES[finding.rule].outlives_run for finding in review.all):
        return review
    leader = on_branches[0]
    leader.others = [other for other in review.others if other is not leader]
    return leader


def check_others(
    first: Review,
    trees: Sequence[Tree],
    base: str | None,
    warn: Warn,
    *,
    with_branches: bool,
    judged: Judged = "all",
) -> Iterator[Review]:
    """A review of each tree and branch that adds to the first one's. The caller closes each one's project."""
    project = first.project
    reported = {finding.fingerprint for finding in first.found}
    seen_rows = _judged_rows(project)

    def review_of(loaded: LoadedTree) -> Review | None:
        tree = loaded.tree
        try:
            whole = _check(loaded, base, warn_in(tree, warn), project.transcript_names, judged=judged)
        except DeclogError as error:
            if tree.paths:
                raise
            warn_in(tree, warn)(f"No rule could run. {error}")
            return None
        found = [finding for finding in whole.found if _is_news(finding, tree, reported)]
        review = Review(whole.project, found, whole.facts)
        if not ((tree.paths and not tree.branch) or review.all_runs or any(map(_is_about_trails, review.open))):
            review.project.close()
            return None
        reported.update(finding.fingerprint for finding in found)
        seen_rows.update(_judged_rows(review.project))
        return review

    branches = {run.branch for run in project.runs.elsewhere}
    for loaded in load_others(LoadedTree(project.tree, project.trailset), trees, warn):
        # A run that this checkout has a copy of may belong to that worktree's branch.
        if review := review_of(loaded._replace(repeated=loaded.repeated & seen_rows)):
            yield review
            if loaded.tree.kind == "worktree":
                branches.update(run.branch for run in review.project.runs.elsewhere)
    if not with_branches:
        return
    if not project.tree.branch:
        branches.update(branches_with_trails(project.root, project.tree.paths))
    for branch in sorted(branches - {"", project.repo.branch if project.repo else ""}):
        loaded = load_tree(project.tree.on_branch(branch), warn)
        has_new_rows = any(row.id not in seen_rows for row in loaded.trailset.rows)
        if has_new_rows and (review := review_of(loaded._replace(repeated=frozenset(seen_rows)))):
            yield review


def _judged_rows(project: Project) -> set[str]:
    """The ids of the rows, in any file, that a tree does not leave to another branch."""
    return project.trailset.ids() - project.runs.left_out


def base_in(tree: Tree, base: str | None) -> str | None:
    """What `base` means in a tree. In a submodule it is the commit that was pinned where the branch left the base."""
    if not (base and tree.parent):
        return base
    pinned = _pinned_at_fork(tree.parent, tree, base_in(tree.parent, base))
    with open_repo(tree.root.path) as repo:
        if repo is None:
            return None
        if pinned and repo.commit(pinned):
            return pinned
        # The branch adds the submodule, and does not answer for all that its origin holds.
        default = default_branch(repo)
        return repo.revision(f"refs/remotes/origin/{default.name}") if default else None


def check_conflicts(warn: Warn = _ignore) -> Review:
    """Run only the rules about conflicts with the ledger."""
    with closing(open_project(warn=warn)) as project:
        return check(project, steps=CONFLICTS)


def _check(
    loaded: LoadedTree,
    base: str | None,
    warn: Warn,
    transcripts: Sequence[str],
    progress: Progress = _ignore,
    *,
    judged: Judged = "all",
) -> Review:
    """Check one tree. Skimmed trails are read whole after all if their other rows, or their past, could matter."""
    skimmed = loaded.trailset.skimmed
    if not (base and any(trail.rows for trail in skimmed)):
        with ExitStack() as stack:
            project = stack.enter_context(closing(project_of(loaded, base, warn, transcripts)))
            result = check(project, progress, judged=judged)
            if not (skimmed and any(finding.rule in _ANSWERED_BY_ANY_TRAIL for finding in result.found)):
                stack.pop_all()
                return result
    whole = load_tree(loaded.tree, may_skim=False)._replace(repeated=loaded.repeated)
    return _check(whole, base, warn, transcripts, progress, judged=judged)


def project_of(loaded: LoadedTree, base: str | None, warn: Warn, transcripts: Sequence[str]) -> Project:
    return Project(loaded, now(), base_in(loaded.tree, base), warn=warn, transcripts=transcripts)


def _pinned_at_fork(parent: Tree, submodule: Tree, base: str | None) -> str | None:
    with open_repo(parent.root.path) as repo:
        named = Base(repo, base)
        if not (repo and named.tip):
            return None
        fork = named.fork or named.tip
        return repo.pinned_commit(fork, parent.root.name(submodule.root.path))


def _is_about_trails(finding: Finding) -> bool:
    """A tree with no run of its own is still heard if it changed or lost rows, or cannot be read."""
    if finding.rule == "unreadable":
        return True
    return finding.needs_attention and bool(finding.edits or finding.rows) and not finding.path


def _is_news(finding: Finding, tree: Tree, reported: set[str]) -> bool:
    """Worktrees share a ledger and a past, and the first tree answers for the transcript as a whole."""
    if finding.subject == "transcript":
        return False
    return bool(tree.paths or finding.path) or finding.fingerprint not in reported
