"""A repository's submodules, whose files and commits a row may cite as its own."""

from collections.abc import Iterator
from functools import cached_property

from decisionlog.git.layout import submodule_folders
from decisionlog.git.repo import Repo


class Submodules:
    """Opens each submodule when first asked about one. Folders are given from the root."""

    def __init__(self, repo: Repo | None) -> None:
        self._repo = repo

    def close(self) -> None:
        for repo in vars(self).get("_repos", {}).values():
            if repo:
                repo.close()

    def files(self) -> Iterator[str]:
        """The files that they have, or had until lately."""
        for folder, repo in self._repos.items():
            if repo:
                yield from (f"{folder}/{name}" for name in (*repo.tracked, *repo.untracked, *repo.deleted))

    def with_commit(self, hex: str) -> str:
        """The folder of a submodule that has this commit; empty if none has."""
        return next((folder for folder, repo in self._repos.items() if repo and repo.commit(hex)), "")

    def holding(self, path: str) -> list[str]:
        """The folders of the submodules that this path lies in."""
        return [folder for folder in self._repos if path.startswith(f"{folder}/")]

    def has_deleted(self, path: str) -> bool:
        for folder in self.holding(path):
            repo = self._repos[folder]
            if repo and path.removeprefix(f"{folder}/") in repo.deleted:
                return True
        return False

    def doubt(self, path: str = "") -> str:
        """Why a submodule may hold this path unseen, or with no path a commit. Empty if none can."""
        for folder in self.holding(path) if path else self._repos:
            repo = self._repos[folder]
            if repo is None:
                return f"the submodule {folder} is not checked out"
            if repo.shallow:
                return f"the submodule {folder} is shallow"
        return ""

    @cached_property
    def _repos(self) -> dict[str, Repo | None]:
        """None for one that is not checked out."""
        return dict(_submodules_of(self._repo, "")) if self._repo else {}


def _submodules_of(repo: Repo, prefix: str) -> Iterator[tuple[str, Repo | None]]:
    for folder in submodule_folders(repo.root):
        if folder in repo.tracked:  # `.gitmodules` often outlives a submodule
            inner = repo.nested(folder)
            yield prefix + folder, inner
            if inner:
                yield from _submodules_of(inner, f"{prefix}{folder}/")
