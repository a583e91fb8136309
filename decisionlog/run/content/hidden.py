"""Code that a command runs on and `git status` does not show: ignored source, and edits that git overlooks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from decisionlog.git.repo import Repo
from decisionlog.git.trees import Entries, changes_between, id_in
from decisionlog.git.work_tree import WorkTree
from decisionlog.readers.file_kinds import is_code
from decisionlog.regex import Regex
from decisionlog.run.content.snapshot import CodeSnapshot

_MOST_WALKED = 5000  # files in one ignored folder; a larger one was installed or built
_LARGEST_FILE = 1024 * 1024
_INSTALLED_FOLDERS = frozenset({"vendor", "third_party", "deps", "_deps", "Pods", "bower_components", "__pypackages__"})
_INSTALLED_SIGNS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt", ".git", ".dist-info")
_GENERATED = Regex(r"(?i)@generated|generated (?:by|from|with|code|file)|auto-?generated|do not edit")
_IMPORT = Regex(r"""\b(?:import|require|require_relative|include|source|load|mod|use)\b|\bfrom ['"]|^\s*\. """)
_GO_IMPORT = Regex(r'^\s*(?:\w+ )?"[\w./-]+"\s*$')
_NAMED_BY_FOLDER = frozenset({"__init__", "index", "mod"})


def overlooked_edits(repo: Repo, work_tree: WorkTree, marked: dict[str, str]) -> Entries:
    """Of the files that `Repo.overlooked` lists, those that differ from the index."""
    # A sparse checkout leaves files out by the same mark.
    staged = {path: sha for path, sha in marked.items() if (repo.root / path).is_file()}
    on_disk = work_tree.untracked_entries(staged)
    return {path: entry for path, entry in on_disk.items() if id_in(entry) != staged[path]}


class IgnoredSource:
    """The ignored source files that are on disk now, without installed dependencies."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._times = self._modified_times()

    def written_since(self) -> list[str]:
        return [path for path, time in self._modified_times().items() if time != self._times.get(path)]

    def used_by(self, snapshot: CodeSnapshot, fork: str | None, committed: Entries) -> list[str]:
        """Those that a line added since `fork` imports, and that show no sign of having been built."""
        if not self._times:
            return []
        if fork and fork == snapshot.commit:
            # With no branch to bound the work, it began no later than the newest of these files.
            newest = max(self._times.values()) // 10**9
            fork = self._repo.last_commit_until(newest - 1, fork) or fork
        changed = changes_between(self._repo, fork, snapshot.commit) | snapshot.files
        used: set[str] = set()
        for user in filter(is_code, changed):
            text = self._read(user)
            imports = self._added_imports(user, text, fork)
            if imports:
                words = _words(text)
                used.update(path for path in self._times if _is_imported(path, user, imports, words))
        return sorted(path for path in used if not self._looks_built(path, committed | changed))

    def _added_imports(self, path: str, text: str, fork: str | None) -> set[str]:
        """The words of the file's new import lines."""
        old = self._repo.read_at(fork, path, _LARGEST_FILE).decode(errors="replace")
        added = set(text.splitlines()) - set(old.splitlines())
        is_go = path.endswith(".go")
        return _words("\n".join(line for line in added if _IMPORT.search(line) or (is_go and _GO_IMPORT.match(line))))

    def _looks_built(self, path: str, files: Entries) -> bool:
        """Whether it says so, or the project has the file that it is compiled from."""
        if _GENERATED.search(self._read(path)[:1000]):
            return True
        built = PurePosixPath(path)
        namesakes = [PurePosixPath(other) for other in files if _stem(other) == _stem(path) and is_code(other)]
        # Only JavaScript is commonly compiled to its own language.
        return any(other.suffix != built.suffix or built.suffix == ".js" for other in namesakes)

    def _read(self, path: str) -> str:
        file = self._repo.root / path
        with suppress(OSError):
            if file.is_file():
                with file.open("rb") as opened:
                    return opened.read(_LARGEST_FILE).decode(errors="replace")
        return ""

    def _modified_times(self) -> dict[str, int]:
        times = {}
        for name in self._repo.ignored_entries():
            paths = list(islice(self._walk(name), _MOST_WALKED)) if name.endswith("/") else [name]
            if len(paths) == _MOST_WALKED:
                continue
            for path in filter(is_code, paths):
                with suppress(OSError):
                    times[path] = (self._repo.root / path).stat().st_mtime_ns
        return times

    def _walk(self, top: str) -> Iterator[str]:
        for folder, folders, files in os.walk(self._repo.root / top):
            name = PurePosixPath(os.path.relpath(folder, self._repo.root).replace(os.sep, "/"))
            has_sign = any(each.endswith(_INSTALLED_SIGNS) for each in (*folders, *files))
            may_hold_code = is_code(f"{name}/any.py") and name.name != ".audit"
            if has_sign or name.name in _INSTALLED_FOLDERS or not may_hold_code:
                folders.clear()
            else:
                yield from (f"{name}/{file}" for file in files)


def _is_imported(path: str, user: str, imports: set[str], words: set[str]) -> bool:
    """`imports` are the words of the user's new import lines, and `words` those of all its lines."""
    folder = PurePosixPath(path).parent
    if _stem(path) in _NAMED_BY_FOLDER or path.endswith(".go"):
        return folder.name in imports
    # `import json` does not mean `scratch/json.py`.
    is_in_reach = not folder.name or folder == PurePosixPath(user).parent or folder.name in words
    return is_in_reach and _stem(path) in imports


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))
