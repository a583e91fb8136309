"""The project's files at one moment, and their fingerprint."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from decisionlog.changes.kinds import is_code, is_prose
from decisionlog.content.counted import CountedFiles
from decisionlog.git.trees import ABSENT, Entries
from decisionlog.git.work_tree import UNREAD, WorkTree

DIGITS = 16  # of a fingerprint, and of a manifest's name

# Untracked data may be huge, and matters only if it is committed later. Past these limits it is not read.
_LARGEST_DATA_FILE = 4 * 1024 * 1024
_MOST_DATA_FILES = 200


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
