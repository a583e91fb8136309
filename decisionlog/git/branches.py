"""Which branch is checked out, and which is the project's default."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decisionlog.git.committed import CommittedFiles
    from decisionlog.git.repo import Repo

_USUAL_NAMES = ("main", "master", "trunk")


class DefaultBranch(NamedTuple):
    """The branch that work is merged into."""

    name: str
    tips: tuple[str, ...]  # the local branch's commit, then origin's, as far as each exists


def current_branch(repo: "Repo") -> str:
    """Empty on a detached HEAD."""
    return repo.ask("symbolic-ref", "-q", "HEAD").strip().removeprefix("refs/heads/")


def default_branch(repo: "Repo | CommittedFiles") -> DefaultBranch | None:
    """The one that origin names, else the first of the usual names that exists."""
    origins = repo.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD").strip().removeprefix("refs/remotes/origin/")
    for name in filter(None, (origins, *_USUAL_NAMES)):
        found = (repo.lookup(f"refs/heads/{name}"), repo.lookup(f"refs/remotes/origin/{name}"))
        if tips := tuple(tip.sha for tip in found if tip):
            return DefaultBranch(name, tips)
    return None


def fork_point(repo: "Repo", default: DefaultBranch) -> str | None:
    """The newest commit that HEAD shares with the default branch, here or on origin."""
    return repo.ask("merge-base", "HEAD", *default.tips).strip() or None
