"""Which files a written path might mean."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from decisionlog.evidence.pointers import Pointer
from decisionlog.git.repo import Repo
from decisionlog.trail.paths import ProjectPaths

_MOST_EXPANSIONS = 64


class PathCandidates:
    def __init__(self, root: ProjectPaths, repo: Repo | None) -> None:
        self._root, self._repo = root, repo
        self._audit = root.name(root.audit)
        self._ignored: dict[str, bool] = {}

    def normalize(self, target: str) -> str:
        """From the root; absolute, or starting with `..`, where it leads outside."""
        target = target.replace("\\", "/").replace("\0", "\ufffd")
        if target.startswith("~/"):
            target = os.path.expanduser(target)
        return self._root.name(self._root.path / target) if target[:1] == "/" else posixpath.normpath(target)

    def candidates(self, pointer: Pointer, trail: str, folder: str) -> Iterator[str]:
        """Likeliest first: as written, with spaces, from the trail, beside the path before, anywhere."""
        path = self.normalize(pointer.target)
        words = pointer.lead.split()
        yield from (self.normalize(" ".join([*words[at:], pointer.target])) for at in range(len(words)))
        if folder and "/" not in path:
            yield posixpath.join(folder, path)
        yield path
        if posixpath.isabs(path):
            return
        for start in dict.fromkeys((posixpath.dirname(trail), self._audit, folder)):
            yield posixpath.normpath(posixpath.join(start, path))
        if path.startswith(f"{self._audit}/"):
            yield from (f"{year}{path.removeprefix(self._audit)}" for year in self._archive_years)
        yield from [name for name in self._by_name.get(posixpath.basename(path), ()) if name.endswith(f"/{path}")][:8]

    def matching(self, pattern: str) -> list[str]:
        # Square brackets name route folders far more often than they are wildcards.
        pattern = self.normalize(pattern).replace("[", "[[]").replace("**/", "*")
        if self._repo is None:
            found = () if is_outside(pattern) else self._root.path.glob(re.sub(r"\*+", "*", pattern))
            return sorted(self._root.name(path) for path in found)
        return fnmatch.filter(self._files, pattern) or fnmatch.filter(self._files, f"*/{pattern}")

    def learn_ignored(self, paths: Iterable[str]) -> None:
        """Ask git about many paths at once, since each question is a process."""
        if self._repo:
            asked = {path for path in paths if path not in self._ignored and path not in self._repo.tracked}
            asked = {path for path in asked if not is_outside(path)}
            # Whether an absent path is a folder is unknown, and "build/" matches only folders.
            found = self._repo.ignored([*asked, *(f"{path}/" for path in asked if "." not in path[1:])])
            self._ignored.update((path, path in found or f"{path}/" in found) for path in asked)

    def is_ignored(self, path: str) -> bool:
        self.learn_ignored([path])
        return self._ignored.get(path, False)

    @cached_property
    def _archive_years(self) -> list[str]:
        return [self._root.name(year) for year in sorted(self._root.archive.glob("*"), reverse=True)]

    @cached_property
    def _files(self) -> list[str]:
        return sorted({*self._repo.tracked, *self._repo.untracked, *self._repo.deleted}) if self._repo else []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in (*self._files, *sorted({posixpath.dirname(path) for path in self._files})):
            names.setdefault(posixpath.basename(path), []).append(path)
        return names


def is_outside(path: str) -> bool:
    return path == ".." or path.startswith(("/", "../")) or path[1:3] == ":/"


def expand_braces(path: str) -> list[str]:
    paths = [path]
    for done, text in enumerate(paths):
        while len(paths) < _MOST_EXPANSIONS and (group := re.search(r"\{([^{}]*,[^{}]*)\}", text)):
            text, *others = (text[: group.start()] + part + text[group.end() :] for part in group[1].split(","))
            paths += others
        paths[done] = text
    return [text for text in paths[:_MOST_EXPANSIONS] if text]
