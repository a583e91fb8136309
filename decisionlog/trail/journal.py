"""A second copy of every row and of kept output, in git's own folder, where no git command deletes it.

    declog/journal/WORKTREE/PATH   a trail's rows. Each entry is a newline, the branch, a tab, the row, a tab and a dot
    declog/output/PATH             kept output

PATH is the file's path from the top of its worktree. scripts/log.sh writes the same entries.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.trail.cells import COLUMNS
from decisionlog.trail.disk import flush_folder, make_folder, write_whole

_MAIN = "main"
# In a linked worktree's git folder. Git reuses a removed worktree's name, but this file goes with the worktree.
_KEY_FILE = "declog-key"
_BRANCH_PREFIX = "ref: refs/heads/"
_NO_BRANCH = ".invalid"  # what HEAD names where git keeps its refs in a reftable
_END = b"\t."  # an entry without it was cut short


class Entry(NamedTuple):
    """A row as a writer acknowledged it."""

    branch: str  # empty if there was none, or it is not known
    line: bytes  # without its line end


class JournalFile(NamedTuple):
    """The journal of one trail in one worktree."""

    path: Path
    name: str  # the trail's path from the top of its worktree
    key: str

    @property
    def worktree(self) -> str:
        """The name that git gave the worktree."""
        return self.key.rpartition("-")[0] or self.key

    def entries(self) -> list[Entry]:
        try:
            data = self.path.read_bytes()
        except OSError:
            return []
        found = []
        for entry in data.split(b"\n"):
            if entry.endswith(_END) and entry.count(b"\t") == len(COLUMNS) + 1 and b"\r" not in entry:
                branch, _, line = entry.removesuffix(_END).partition(b"\t")
                found.append(Entry(_known(os.fsdecode(branch)), line))
        return found

    def keep_only(self, entries: list[Entry]) -> None:
        if entries:
            write_whole(self.path, b"".join(map(_encode, entries)))
        else:
            self.path.unlink(missing_ok=True)
            flush_folder(self.path.parent)


class Journal:
    """The journal as one worktree sees it. It is found from git's files alone, so that writing starts no process."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._git_dir = top / ".git"
        if self._git_dir.is_file():
            self._git_dir = top / _first_line(self._git_dir).removeprefix("gitdir: ")
        common = _first_line(self._git_dir / "commondir")
        self._is_linked = bool(common)
        self._common = Path(os.path.realpath(self._git_dir / common))
        self._rows = self._common / "declog" / "journal"
        self._output = self._common / "declog" / "output"

    @classmethod
    def of(cls, folder: Path) -> "Journal | None":
        """The journal of the worktree that holds this folder. None outside a repository."""
        real = Path(os.path.realpath(folder))
        top = next((path for path in (real, *real.parents) if os.path.exists(path / ".git")), None)
        if top is None:
            return None
        journal = cls(top)
        if not os.path.isfile(journal._git_dir / "HEAD"):
            return None
        return journal

    @property
    def branch(self) -> str:
        head = _first_line(self._git_dir / "HEAD")
        if not head.startswith(_BRANCH_PREFIX):
            return ""
        return _known(head.removeprefix(_BRANCH_PREFIX))

    def name_of(self, path: Path) -> str:
        """The path from the top of the worktree. Empty for a file outside it."""
        real = Path(os.path.realpath(path.parent)) / path.name
        if path.name == ".." or not real.is_relative_to(self.top):
            return ""
        return real.relative_to(self.top).as_posix()

    def add(self, name: str, entries: list[Entry]) -> None:
        if not self._key:
            # Writers that race here each append a key, and all then use the first.
            _append(self._git_dir / _KEY_FILE, os.fsencode(f"{self._git_dir.name}-{os.urandom(4).hex()}\n"))
        _append(self._rows / self._key / name, b"".join(map(_encode, entries)))

    def own_files(self) -> list[JournalFile]:
        return list(self._files(self._key)) if self._key else []

    def all_files(self) -> list[JournalFile]:
        return [file for key in self._keys() for file in self._files(key)]

    def orphaned_files(self) -> list[JournalFile]:
        """Those of removed worktrees. The main worktree answers for all, and another for those of its own branch."""
        keys = set(self._keys()) - {_MAIN, self._key}
        if keys:
            keys -= {_first_line(git_dir / _KEY_FILE) for git_dir in self._linked()}
        files = [file for key in sorted(keys) for file in self._files(key)]
        is_bare = self._common.name != ".git"
        if is_bare or not self._is_linked:
            return files
        branch = self.branch
        return [file for file in files if branch and any(entry.branch == branch for entry in file.entries())]

    def other_worktrees(self) -> list[Path]:
        tops = [self._common.parent, *self._linked().values()]
        return [top for top in tops if top != self.top]

    def copy_of(self, name: str) -> Path:
        """Where the copy of this kept output is, or would be."""
        return self._output / name

    def copies(self) -> list[str]:
        return _names_under(self._output)

    @property
    def _key(self) -> str:
        """Empty in a linked worktree where nothing has been logged."""
        if self._is_linked:
            return _first_line(self._git_dir / _KEY_FILE)
        return _MAIN

    def _keys(self) -> list[str]:
        return sorted(path.name for path in self._rows.glob("*"))

    def _files(self, key: str) -> Iterator[JournalFile]:
        for name in _names_under(self._rows / key):
            yield JournalFile(self._rows / key / name, name, key)

    def _linked(self) -> dict[Path, Path]:
        """The git folder and the top of each linked worktree that is still there, or is locked while it is away."""
        found = {}
        for git_dir in self._common.glob("worktrees/*"):
            link = git_dir / _first_line(git_dir / "gitdir")
            if os.path.isfile(link) or os.path.exists(git_dir / "locked"):
                found[git_dir] = Path(os.path.realpath(link.parent))
        return found


def record(path: Path, line: bytes) -> None:
    """Journal a row that is now in its trail. Where git's folder cannot be written, the trail alone has it."""
    with suppress(OSError):
        if journal := Journal.of(path.parent):
            journal.add(journal.name_of(path), [Entry(journal.branch, line.removesuffix(b"\n"))])


def record_output(path: Path, data: bytes) -> None:
    with suppress(OSError):
        if copy := _copy_path(path):
            write_whole(copy, data)


def file_or_copy(path: Path) -> Path:
    """The file itself or, if it is kept output that has gone, the journal's copy."""
    if os.path.lexists(path):
        return path
    copy = _copy_path(path)
    return copy if copy and os.path.isfile(copy) else path


def _copy_path(path: Path) -> Path | None:
    journal = Journal.of(path.parent)
    if journal and (name := journal.name_of(path)):
        return journal.copy_of(name)
    return None


def _encode(entry: Entry) -> bytes:
    # The newline comes first, so that an entry which was cut short spoils no other.
    return b"\n" + os.fsencode(entry.branch) + b"\t" + entry.line + _END


def _known(branch: str) -> str:
    return "" if branch == _NO_BRANCH else branch


def _append(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    with path.open("ab", buffering=0) as file:
        is_new = file.tell() == 0
        file.write(data)
        os.fsync(file.fileno())
    if is_new:
        flush_folder(path.parent)


def _first_line(path: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        return os.fsdecode(path.read_bytes().partition(b"\n")[0].rstrip(b"\r"))
    except OSError:
        return ""


def _names_under(folder: Path) -> list[str]:
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return sorted(path.relative_to(folder).as_posix() for path in paths)
