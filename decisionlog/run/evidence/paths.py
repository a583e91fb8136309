"""Which files a written path might mean."""

import fnmatch
import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from pathlib import PurePosixPath

from decisionlog.git.layout import submodule_folders
from decisionlog.git.repo import Repo
from decisionlog.grouping import group_by
from decisionlog.run.evidence.pointers import Pointer
from decisionlog.trail.packages import package_of
from decisionlog.trail.paths import ProjectPaths

_MOST_EXPANSIONS = 64


class GlobIndex:
    """File names in one text. A glob is tried only on the names that hold its longest plain part."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._text = "\0".join(names)
        self._starts = list(accumulate((len(name) + 1 for name in names), initial=0))

    def matching(self, pattern: str) -> Iterator[str]:
        """The names that match, in order. `*` also matches slashes, and square brackets are plain text."""
        matches = re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match
        plain = max(re.split(r"[*?]", pattern), key=len)
        return filter(matches, self._holding(plain))

    def _holding(self, text: str) -> Iterator[str]:
        index = 0
        while index < len(self._names) and (found := self._text.find(text, self._starts[index])) >= 0:
            index = bisect_right(self._starts, found)
            yield self._names[index - 1]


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


class PathCandidates:
    """Turns a path as someone wrote it into paths from the root, and knows which of them git ignores."""

    def __init__(self, root: ProjectPaths, repo: Repo | None) -> None:
        self._root = root
        self._repo = repo
        self._audit = root.name(root.audit)
        self.submodules = Submodules(repo)
        self._ignored: dict[str, bool] = {}

    def normalize(self, target: str) -> str:
        """The path from the root. One that leads outside is absolute, or starts with `..`."""
        target = target.replace("\\", "/").replace("\0", "\ufffd")
        if target.startswith("~/"):
            target = os.path.expanduser(target)
        if target.startswith("/"):
            return self._root.name(self._root.path / target)
        return posixpath.normpath(target)

    def candidates(self, pointer: Pointer, trail: str, folder: str) -> Iterator[str]:
        """The paths that a pointer may mean, in the order to try them. `folder` holds the row's previous path."""
        path = self.normalize(pointer.target)
        # A name with spaces begins in the words before the pointer.
        words = pointer.lead.split()
        for index in range(len(words)):
            yield self.normalize(" ".join([*words[index:], pointer.target]))
        if folder and "/" not in path:
            yield posixpath.join(folder, path)
        if package := package_of(trail):
            yield posixpath.normpath(posixpath.join(package, path))
        yield path
        if posixpath.isabs(path):
            return
        for start in dict.fromkeys((posixpath.dirname(trail), self._audit, folder)):
            yield posixpath.normpath(posixpath.join(start, path))
        if path.startswith(f"{self._audit}/"):
            yield from (f"{year}{path.removeprefix(self._audit)}" for year in self._archive_years)
        # Last, any file or folder whose path ends this way.
        same_name = self._by_name.get(posixpath.basename(path), ())
        yield from [name for name in same_name if name.endswith(f"/{path}")][:8]

    def matching(self, pattern: str, most: int | None = None) -> list[str]:
        """The files that a glob matches, from the root or else from any folder. `most` keeps only the first few."""
        pattern = self.normalize(pattern).replace("**/", "*")
        if self._repo:
            from_root = list(islice(self._globs.matching(pattern), most))
            return from_root or list(islice(self._globs.matching(f"*/{pattern}"), most))
        if is_outside(pattern):
            return []
        # Square brackets name route folders far more often than they are wildcards.
        on_disk = self._root.path.glob(re.sub(r"\*+", "*", pattern.replace("[", "[[]")))
        return sorted(self._root.name(path) for path in on_disk)

    def learn_ignored(self, paths: Iterable[str]) -> None:
        """Ask git about many paths at once, since each question is a process."""
        if self._repo:
            asked = {path for path in paths if path not in self._ignored and path not in self._repo.tracked}
            asked = {path for path in asked if not is_outside(path)}
            # Whether an absent path is a folder is unknown, and "build/" matches only folders.
            spellings = [*asked, *(f"{path}/" for path in asked if "." not in path[1:])]
            # Left to tell tracked paths itself, git would go through its whole index for each one.
            found = {path.removesuffix("/") for path in self._repo.ignored(spellings, even_if_tracked=True)}
            self._ignored.update((path, path in found and not self._is_kept_by_git(path)) for path in asked)

    def _is_kept_by_git(self, path: str) -> bool:
        return path in self._tracked_folders or bool(self.submodules.holding(path))

    def is_ignored(self, path: str) -> bool:
        self.learn_ignored([path])
        return self._ignored.get(path, False)

    @cached_property
    def _tracked_folders(self) -> set[str]:
        assert self._repo
        folders = {posixpath.dirname(path) for path in self._repo.tracked}
        return folders | {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}

    @cached_property
    def _archive_years(self) -> list[str]:
        return [self._root.name(year) for year in sorted(self._root.archive.glob("*"), reverse=True)]

    @cached_property
    def _files(self) -> list[str]:
        if self._repo is None:
            return []
        return sorted({*self._repo.tracked, *self._repo.untracked, *self._repo.deleted, *self.submodules.files()})

    @cached_property
    def _globs(self) -> GlobIndex:
        return GlobIndex(self._files)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        folders = sorted({posixpath.dirname(path) for path in self._files})
        return group_by([*self._files, *folders], posixpath.basename)


def is_outside(path: str) -> bool:
    """Whether a normalized path leads out of the project."""
    return path == ".." or path.startswith(("/", "../")) or path[1:3] == ":/"


def expand_braces(path: str) -> list[str]:
    """`src/{a,b}.py` gives `src/a.py` and `src/b.py`."""
    paths = [path]  # grows during the loop, so that what is added is expanded in turn
    for index, text in enumerate(paths):
        while len(paths) < _MOST_EXPANSIONS and (group := re.search(r"\{([^{}]*,[^{}]*)\}", text)):
            text, *others = (text[: group.start()] + part + text[group.end() :] for part in group[1].split(","))
            paths += others
        paths[index] = text
    return [text for text in paths[:_MOST_EXPANSIONS] if text]
