"""What a branch is judged against. Nothing else turns the name of a base into a commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.git.branches import DefaultBranch, default_branch, fork_point
from decisionlog.git.repo import Repo, open_repo


class Base:
    """The commit that `--base` names. Where `name` is empty, the default branch stands in."""

    def __init__(self, repo: Repo | None, name: str | None = None) -> None:
        if name == "":
            raise InputError("The base is empty, as an unset variable would leave it. Name a branch or commit.")
        self.repo = repo
        self.name = name or ""

    @cached_property
    def default_branch(self) -> DefaultBranch | None:
        return default_branch(self.repo) if self.repo else None

    @cached_property
    def tip(self) -> str | None:
        """The named commit. None if none is named, or if this clone has too little history to hold it."""
        repo = self.repo
        if not (self.name and repo and repo.head):
            return None
        tip = repo.revision(self.name)
        if tip is None and not repo.shallow:
            raise InputError(f"The base {self.name!r} names no commit here. Check it, or `git fetch` it.")
        return tip

    @property
    def tips(self) -> tuple[str, ...]:
        """The named commit, or else the default branch's."""
        if self.name:
            return (self.tip,) if self.tip else ()
        return self.default_branch.tips if self.default_branch else ()

    @cached_property
    def fork(self) -> str | None:
        """Where the branch left the base. None if this clone lacks that commit."""
        repo = self.repo
        if not (repo and repo.head):
            return None
        if self.name:
            return repo.merge_base(self.tip, repo.head) if self.tip else None
        return fork_point(repo, self.default_branch) if self.default_branch else None

    @cached_property
    def own_commits(self) -> frozenset[str]:
        """The ids of the commits that the branch has and the base lacks."""
        repo = self.repo
        start = self.tip if self.name else self.fork
        if not (repo and repo.head and start) or start == repo.head:
            return frozenset()
        return frozenset(repo.ids_between(start, repo.head))

    @property
    def is_checked(self) -> bool:
        """Whether the code that is being checked is the base's own, and not a branch beside it."""
        return self.repo is not None and (self.repo.branch in self.trunks or not (self.repo.branch or self.own_commits))

    @cached_property
    def trunks(self) -> frozenset[str]:
        """The names of the default branch and of the base."""
        default = self.default_branch.name if self.default_branch else ""
        return frozenset({default, self.name.removeprefix("origin/")}) - {""}


@contextmanager
def open_base(root: Path, name: str | None = None) -> Iterator[Base]:
    """For a command that has no repository open."""
    with open_repo(root) as repo:
        yield Base(repo, name)
