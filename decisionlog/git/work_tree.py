"""How the files on disk differ from HEAD. Nothing here writes to the index or the object store, or takes a lock."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from decisionlog.errors import SystemFault
from decisionlog.git.trees import ABSENT, LINK_MODE, NO_MODE, SUBMODULE_MODE, Entries, entry

if TYPE_CHECKING:
    from decisionlog.git.repo import Repo

UNREAD = "unread"  # the entry of a file that is there, with contents that are not known
EDITED = "+"  # in a submodule's entry, this comes between its commit and a hash of its uncommitted edits

# `git diff` would rewrite the index to refresh it, even when told to take no optional locks.
_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_QUOTED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class WorkTree:
    """One reading of `git status`."""

    def __init__(self, repo: "Repo", *, with_untracked: bool = True) -> None:
        self._repo = repo
        self.head: str | None = None
        self.untracked: list[str] = []
        self._committed: Entries = {}
        self._staged: Entries = {}  # files that are on disk as the index has them
        self._edited: dict[str, str] = {}  # the other files, with their modes on disk
        if not repo.is_checked_out:
            self.head = repo.head
            return
        untracked = "--untracked-files=all" if with_untracked else "--untracked-files=no"
        for record in repo.run(*_STATUS, untracked, "--ignore-submodules=untracked").split("\0"):
            self._read(record)

    def _read(self, record: str) -> None:
        if record.startswith("? "):
            self.untracked.append(record[2:].removesuffix("/"))  # a repository inside this one ends in a slash
        elif record.startswith("1 "):
            _, state, _, head_mode, index_mode, disk_mode, head_id, index_id, path = record.split(" ", 8)
            self._committed[path] = entry(head_mode, head_id)
            if state[1] == ".":
                self._staged[path] = entry(index_mode, index_id)
            else:
                self._edited[path] = disk_mode
        elif record.startswith("u "):
            # In a conflict, the second of the three versions is HEAD's.
            _, _, _, _, head_mode, _, disk_mode, _, head_id, _, path = record.split(" ", 10)
            self._committed[path] = entry(head_mode, head_id)
            self._edited[path] = disk_mode
        elif record.startswith("# branch.oid ") and not record.endswith("(initial)"):
            self.head = record.rpartition(" ")[2]

    @cached_property
    def changes(self) -> Entries:
        """The tracked files that differ from HEAD, as `git add` would store them."""
        on_disk = self._staged | self._entries(self._edited)
        return {path: found for path, found in on_disk.items() if found != self._committed[path]}

    def untracked_entries(self, paths: Iterable[str]) -> Entries:
        """These untracked files, as `git add` would store them."""
        return self._entries({path: self._mode_of_new(path) for path in paths})

    def _entries(self, modes: dict[str, str]) -> Entries:
        ids = self._file_ids([path for path, mode in modes.items() if mode.startswith("100") and self._is_file(path)])
        entries = {}
        for path, mode in modes.items():
            if mode == NO_MODE:
                entries[path] = ABSENT
            elif sha := ids.get(path) or self._other_id(path, mode):
                entries[path] = entry(mode, sha)
            else:
                entries[path] = UNREAD
        return entries

    def _is_file(self, path: str) -> bool:
        """False for a named pipe, say, which git would wait on for ever."""
        return os.path.isfile(self._repo.root / path)

    def _mode_of_new(self, path: str) -> str:
        try:
            mode = (self._repo.root / path).lstat().st_mode
        except OSError:
            return NO_MODE
        if stat.S_ISLNK(mode):
            return LINK_MODE
        if stat.S_ISDIR(mode):
            return SUBMODULE_MODE
        if mode & stat.S_IXUSR and self._keeps_executable_bit:
            return "100755"
        return "100644"

    @cached_property
    def _keeps_executable_bit(self) -> bool:
        return self._repo.ask("config", "--type=bool", "--get", "core.fileMode").strip() != "false"

    def _file_ids(self, paths: list[str]) -> dict[str, str]:
        ids = self._hash(paths)
        # `git add` leaves line endings alone in a file that was committed with CRLF. `git hash-object` does not.
        raw = self._hash([path for path in ids if self._committed.get(path)], "--no-filters")
        converted = {path for path in raw if raw[path] != ids[path]}
        if converted:
            ids |= {path: raw[path] for path in self._keeping_crlf(converted)}
        return ids

    def _keeping_crlf(self, paths: set[str]) -> list[str]:
        # Naming thousands of paths could pass the limit on a command line. Without any, git lists them all.
        named = sorted(paths) if len(paths) < 500 else []
        keeping = []
        for record in self._repo.ask("--literal-pathspecs", "ls-files", "--eol", "-z", "--", *named).split("\0"):
            facts, _, path = record.partition("\t")
            attribute = facts.partition("attr/")[2].strip()
            is_automatic = not attribute or attribute.startswith("text=auto")
            if path in paths and facts.startswith(("i/crlf", "i/mixed")) and is_automatic:
                keeping.append(path)
        return keeping

    def _hash(self, paths: list[str], *options: str) -> dict[str, str]:
        ids: dict[str, str] = {}
        while paths:
            lines = (f'"{path.translate(_QUOTED)}"\n' for path in paths)
            answers = self._repo.ask("hash-object", *options, "--stdin-paths", lines=lines).split()
            ids.update(zip(paths, answers, strict=False))
            paths = paths[len(answers) + 1 :]  # git stops at a file that it cannot read
        return ids

    def _other_id(self, path: str, mode: str) -> str | None:
        with suppress(OSError, SystemFault):
            if mode == LINK_MODE:
                target = os.fsencode(os.readlink(self._repo.root / path))
                return hashlib.new(self._hash_name, b"blob %d\0%s" % (len(target), target)).hexdigest()
            if mode == SUBMODULE_MODE:
                return self._submodule_id(path)
        return None

    @cached_property
    def _hash_name(self) -> str:
        return self._repo.config_value("extensions.objectFormat") or "sha1"

    def _submodule_id(self, path: str) -> str | None:
        inner = self._repo.nested(path)
        if inner is None:
            return None
        with closing(inner):
            edits = WorkTree(inner, with_untracked=False).changes
        if not edits:
            return inner.head
        digest = hashlib.sha256(ascii(sorted(edits.items())).encode()).hexdigest()
        return f"{inner.head}{EDITED}{digest[:16]}"
