"""Load trails beside their repository, and check them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from decisionlog.checks.context import CheckContext
from decisionlog.checks.engine import CheckResult, Progress, check
from decisionlog.checks.finding import Finding
from decisionlog.checks.registry import CONFLICTS
from decisionlog.errors import DeclogError
from decisionlog.git.branches import default_branch
from decisionlog.git.repo import open_repo
from decisionlog.git.submodules import pinned_commit
from decisionlog.trail.paths import ProjectPaths, find_root
from decisionlog.trail.times import now
from decisionlog.trailset.load import Warn, open_trailset
from decisionlog.trailset.trees import LoadedTree, Tree, find_trees, load_others, load_tree, warn_in

# Rules whose finding on one trail may be answered by any row of another.
_ANSWERED_BY_ANY_TRAIL = ("unlogged-commits", "rewritten", "resurfaced")


def _ignore(*arguments: object) -> None:
    pass


def open_context(
    names: Sequence[str] = (), base: str | None = None, warn: Warn = _ignore, transcripts: Sequence[str] = ()
) -> CheckContext:
    """What the rules read about these trails, or about all of this tree's. The caller closes it."""
    root, trailset = open_trailset(names, warn)
    return CheckContext(root, trailset, now(), base, warn=warn, transcripts=transcripts)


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
) -> Iterator[CheckResult]:
    """Run every rule in every tree. The result can read the repositories until the block ends.

    A base leaves out the other worktrees, since they hold other branches.
    """
    first, *rest = find_trees(root or find_root(), names, with_worktrees=with_worktrees and not base)
    with ExitStack() as stack:
        result = _check(load_tree(first, warn), base, warn, transcripts, progress)
        context = stack.enter_context(closing(result.context))
        for other in check_others(context, result.found, rest, base, warn):
            stack.enter_context(closing(other.context))
            result.others.append(other)
        yield result


def check_others(
    first: CheckContext, findings: Sequence[Finding], trees: Sequence[Tree], base: str | None, warn: Warn
) -> Iterator[CheckResult]:
    """A result for each of the trees that adds to the first one's rows and findings. The caller closes each context."""
    reported = {finding.fingerprint for finding in findings}
    for loaded in load_others(LoadedTree(first.tree, first.trailset), trees, warn):
        tree = loaded.tree
        try:
            whole = _check(loaded, base, warn_in(tree, warn), first.transcript_names)
        except DeclogError as error:
            if tree.paths:
                raise
            warn_in(tree, warn)(f"No rule could run. {error}")
            continue
        found = [finding for finding in whole.found if _is_news(finding, tree, reported)]
        result = CheckResult(whole.context, found)
        if tree.paths or result.runs or any(map(_is_about_trails, result.open)):
            reported.update(finding.fingerprint for finding in found)
            yield result
        else:
            result.context.close()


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


def check_conflicts(warn: Warn = _ignore) -> CheckResult:
    """Run only the rules about conflicts with the ledger."""
    with closing(open_context(warn=warn)) as context:
        return check(context, steps=CONFLICTS)


def _check(
    loaded: LoadedTree, base: str | None, warn: Warn, transcripts: Sequence[str], progress: Progress = _ignore
) -> CheckResult:
    """Check one tree. Skimmed trails are read whole after all if their other rows, or their past, could matter."""
    skimmed = loaded.trailset.skimmed
    if not (base and any(trail.rows for trail in skimmed)):
        with ExitStack() as stack:
            result = check(stack.enter_context(closing(_context(loaded, base, warn, transcripts))), progress)
            if not (skimmed and any(finding.rule in _ANSWERED_BY_ANY_TRAIL for finding in result.found)):
                stack.pop_all()
                return result
    return _check(load_tree(loaded.tree, may_skim=False), base, warn, transcripts, progress)


def _context(loaded: LoadedTree, base: str | None, warn: Warn, transcripts: Sequence[str]) -> CheckContext:
    tree, trailset, repeated = loaded
    base = base_in(tree, base)
    return CheckContext(
        tree.root, trailset, now(), base, warn=warn, transcripts=transcripts, tree=tree, repeated=repeated
    )


def _pinned_at_fork(parent: Tree, submodule: Tree, base: str | None) -> str | None:
    with open_repo(parent.root.path) as repo:
        tip = repo.revision(base) if repo and base else None
        if not (repo and repo.head and tip):
            return None
        fork = repo.merge_base(tip, repo.head) or tip
        return pinned_commit(repo, fork, parent.root.name(submodule.root.path))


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
