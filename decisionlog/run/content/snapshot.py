"""The project's files at one moment: which of them count, their fingerprint, and their versions."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT, Entries, changes_between, files_of
from decisionlog.git.work_tree import UNREAD, WorkTree
from decisionlog.readers.file_kinds import is_code, is_prose
from decisionlog.regex import Regex
from decisionlog.trail.cells import COLUMNS
from decisionlog.trail.packages import package_of
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths

_TEST_FOLDER = Regex(r"(?:^|/)_*(?:tests?|specs?|testdata|fixtures?|snapshots?|golden|e2e)_*/", re.IGNORECASE)
_TRAIL_HEADER = "\t".join(COLUMNS).encode()

DIGITS = 16  # of a fingerprint, and of a manifest's name

# Untracked data may be huge, and matters only if it is committed later. Past these limits it is not read.
_LARGEST_DATA_FILE = 4 * 1024 * 1024
_MOST_DATA_FILES = 200


class CountedFiles:
    """Every file counts, except the audit folder, trails, and logs outside test folders."""

    def __init__(self, root: ProjectPaths) -> None:
        self._root = root
        self._audit = (".audit/", f"{root.name(root.audit)}/")

    def counts(self, path: str) -> bool:
        if path.startswith(self._audit) or ("/.audit/" in path and package_of(path)):
            return False
        if path.endswith(".log"):
            return _TEST_FOLDER.search(path) is not None
        return not (path.endswith(".tsv") and self._is_trail(path))

    def _is_trail(self, path: str) -> bool:
        if path in LOOSE_TRAILS:
            return True
        file = self._root.path / path
        with suppress(OSError, ValueError):
            if file.is_file():
                with file.open("rb") as opened:
                    return opened.read(len(_TRAIL_HEADER)) == _TRAIL_HEADER
        return False


@dataclass(frozen=True, eq=False)
class CodeSnapshot:
    """A commit, and the files that differ from it."""

    commit: str | None
    files: Entries = field(default_factory=dict)
    untracked: frozenset[str] = frozenset()
    created: frozenset[str] = frozenset()  # untracked files that the command made, in this run or an earlier one
    after: Entries = field(default_factory=dict)  # the files that the command changed, as it left them
    hidden: frozenset[str] = frozenset()  # files that git does not show: ignored source in use, and overlooked edits
    built: Entries = field(default_factory=dict)  # ignored source that a watched command wrote
    has_prose: bool = True  # False in a manifest from before prose was recorded


def read_snapshot(folder: Path, work_tree: WorkTree, counted: CountedFiles) -> CodeSnapshot:
    """The files on disk."""
    untracked = list(filter(counted.counts, work_tree.untracked))
    code = [path for path in untracked if is_code(path)]
    data = [path for path in untracked if not is_code(path)]
    data = [path for path in data[:_MOST_DATA_FILES] if _is_worth_reading(folder / path)]
    files = {path: entry for path, entry in work_tree.changes.items() if counted.counts(path)}
    files |= dict.fromkeys(untracked, UNREAD)
    files |= work_tree.untracked_entries(code + data)
    return CodeSnapshot(work_tree.head, files, frozenset(untracked))


def fingerprint(
    committed: Mapping[str, str], snapshot: CodeSnapshot, counted: CountedFiles, *, with_prose: bool = True
) -> str:
    """A hash of the files that count, whichever commits hold them. `committed` has those of the snapshot's commit."""
    files = {**committed, **snapshot.files}
    if not with_prose:
        files = {path: entry for path, entry in files.items() if not is_prose(path)}
    for path in snapshot.untracked:
        if path in snapshot.created or not is_code(path):
            files[path] = ABSENT
    records = [f"{path}\0{entry}\0" for path, entry in files.items() if entry and counted.counts(path)]
    records.sort()
    return hashlib.sha256(os.fsencode("".join(records))).hexdigest()[:DIGITS]


def _is_worth_reading(file: Path) -> bool:
    # The id of a short file of passwords would let someone test guesses at them.
    if file.name.startswith(".env"):
        return False
    try:
        return file.lstat().st_size <= _LARGEST_DATA_FILE
    except OSError:
        return False


class Versions:
    """Holds each commit as its difference from HEAD, so a further commit costs one small call to git."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._commits: dict[str | None, Entries] = {}

    def entry(self, snapshot: CodeSnapshot, path: str) -> str:
        if path in snapshot.files:
            return snapshot.files[path]
        changes = self._changes_in(snapshot.commit)
        if path in changes:
            return changes[path]
        return self._head.get(path, ABSENT)

    def differing(self, one: CodeSnapshot, other: CodeSnapshot) -> list[str]:
        paths = one.files.keys() | other.files.keys()
        if one.commit != other.commit:
            paths |= self._changes_in(one.commit).keys() | self._changes_in(other.commit).keys()
        return sorted(path for path in paths if self.entry(one, path) != self.entry(other, path))

    def files_of(self, commit: str | None) -> Entries:
        return self._head | self._changes_in(commit)

    @cached_property
    def _head(self) -> Entries:
        return files_of(self._repo, self._repo.head)

    def _changes_in(self, commit: str | None) -> Entries:
        if commit not in self._commits:
            self._commits[commit] = changes_between(self._repo, self._repo.head, commit)
        return self._commits[commit]
