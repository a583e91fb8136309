"""The project's default branch, and how the other branches stand to it."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decisionlog.git.repo import Repo

_USUAL_NAMES = ("main", "master", "trunk")
_MOST_COMPARED = 200  # of a branch's files, to tell whether it was squashed


class DefaultBranch(NamedTuple):
    """The branch that work is merged into."""

    name: str
    tips: tuple[str, ...]  # the local branch's commit, then origin's, as far as each exists


def default_branch(repo: "Repo") -> DefaultBranch | None:
    """The one that origin names, else the first of the usual names that exists."""
    origins = repo.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD").strip().removeprefix("refs/remotes/origin/")
    for name in filter(None, (origins, *_USUAL_NAMES)):
        found = (repo.lookup(f"refs/heads/{name}"), repo.lookup(f"refs/remotes/origin/{name}"))
        if tips := tuple(tip.sha for tip in found if tip):
            return DefaultBranch(name, tips)
    return None


def fork_point(repo: "Repo", default: DefaultBranch, commit: str = "") -> str | None:
    """The newest commit that this one, or else HEAD, shares with the default branch, here or on origin."""
    return repo.ask("merge-base", commit or repo.head or "HEAD", *default.tips).strip() or None


class Branches:
    """The branches beside the default one. Each question about all of them is one call to git."""

    def __init__(self, repo: "Repo", default: DefaultBranch | None) -> None:
        self._repo = repo
        self._default = default
        self._default_tips = default.tips if default else ()
        self._has_landed: dict[str, bool] = {}

    @cached_property
    def tips(self) -> dict[str, str]:
        """Each local branch's commit."""
        listing = self._repo.ask("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listing.split("\n") if line)

    def is_in_default(self, commit: str) -> bool:
        return commit in self._first_parents

    def is_on_main_line(self, commit: str) -> bool:
        """Whether the commit was made on the default branch, and did not come by a merge."""
        return commit in self._main_line

    def holding(self, commit: str) -> str | None:
        """A local branch that has this commit, if the default branch lacks it."""
        return self._holders.get(commit)

    def changing(self, *pathspecs: str) -> set[str]:
        """The branches with an unmerged commit that changes these paths, without any that is checked out."""
        not_checked_out = "--format=%(if)%(worktreepath)%(then)%(else)%(refname:lstrip=2)%(end)"
        unmerged = [f"--no-merged={tip}" for tip in self._default_tips]
        names = self._repo.ask("for-each-ref", not_checked_out, *unmerged, "refs/heads").split()
        if not names:
            return set()
        commits = self._repo.ask("rev-list", "--branches", "--not", *self._default_tips, "--", *pathspecs).split()
        return set(names).intersection(map(self.holding, commits))

    def has_landed(self, tip: str) -> bool:
        """Whether the default branch has this commit's changes, by a merge, a rebase or a squash."""
        if tip not in self._has_landed:
            self._has_landed[tip] = self.is_in_default(tip) or self._has_its_patches(tip)
        return self._has_landed[tip]

    def _has_its_patches(self, tip: str) -> bool:
        repo = self._repo
        fork = fork_point(repo, self._default, tip) if self._default else None
        if fork is None or set(self._default_tips) == {fork}:
            return False
        changed = repo.ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", fork, tip).split("\0")
        work = [f":(literal){path}" for path in changed if path and ".audit/" not in path][:_MOST_COMPARED]
        if not work:
            return False
        landed = self._patch_ids("log", "--no-merges", *self._default_tips, f"^{fork}", "--", *work)
        if not landed:
            return False
        squashed = self._patch_ids("diff", fork, tip, "--", *work)
        one_by_one = self._patch_ids("log", "--no-merges", tip, f"^{fork}", "--", *work)
        return any(patches and patches <= landed for patches in (squashed, one_by_one))

    def _patch_ids(self, command: str, *selection: str) -> set[str]:
        """Without context, so that they hold where the lines around a change have moved on."""
        options = ("--patch", "--unified=0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
        patches = self._repo.ask(command, *options, "--format=commit %H", *selection)
        ids = self._repo.ask("patch-id", "--stable", lines=[patches])
        return {line.partition(" ")[0] for line in ids.splitlines()}

    @cached_property
    def _first_parents(self) -> dict[str, str]:
        """For each commit of the default branch."""
        listing = self._repo.ask("rev-list", "--parents", *self._default_tips, "--") if self._default_tips else ""
        commits = (line.split() for line in listing.splitlines())
        return {ids[0]: "".join(ids[1:2]) for ids in commits}

    @cached_property
    def _main_line(self) -> set[str]:
        line: set[str] = set()
        for commit in self._default_tips:
            while commit in self._first_parents and commit not in line:
                line.add(commit)
                commit = self._first_parents[commit]
        return line

    @cached_property
    def _holders(self) -> dict[str, str]:
        listing = self._repo.ask("log", "--format=%H %S", "--branches", "--not", *self._default_tips, "--")
        return dict(line.split(" ") for line in listing.split("\n") if line)
