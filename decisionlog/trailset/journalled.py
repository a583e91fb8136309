"""The trails that the journal knows of in a project, and the rows that it holds for each."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from decisionlog.errors import DeclogError
from decisionlog.trail.append import HEADER
from decisionlog.trail.journal import Entry, Journal, JournalFile
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trail.reader import Trail, parse, read_bytes
from decisionlog.trail.row import Row
from decisionlog.trailset.packages import package_of


class JournalledTrail:
    """What writers acknowledged for one trail. The journal is read on first use."""

    def __init__(self, root: ProjectPaths, file: JournalFile, name: str, *, orphaned: bool = False) -> None:
        self.file = file
        self.name = name  # the file that the rows belong in, from the root
        self.path = root.path / name
        self.orphaned = orphaned  # the worktree that it was written in has been removed

    @cached_property
    def entries(self) -> list[Entry]:
        return self.file.entries()

    @cached_property
    def by_row(self) -> dict[Row, Entry]:
        """Each row in the order of writing, with its entry."""
        trail = trail_of(self.name, self.entries)
        # Line 1 is the header.
        return {row: self.entries[row.line - 2] for row in trail.rows}

    @property
    def is_gone(self) -> bool:
        return not os.path.lexists(self.path)

    def absent_rows(self) -> list[Row]:
        """The rows that the trail's file lacks."""
        # The journal is read first. Writers append to it last, so a row in flight is never taken for a lost one.
        entries = self.entries
        data = contents(self.path)
        lines = set(data.splitlines())
        if all(entry.line in lines for entry in entries):
            return []
        absent = [row for row, entry in self.by_row.items() if entry.line not in lines]
        held = ids_in(data, times_of(absent))
        return [row for row in absent if row.id not in held]

    def logged_with(self, rows: Iterable[Row]) -> list[Row]:
        """These rows, and the others that were logged on their branches."""
        branches = {self.by_row[row].branch for row in rows}
        return [row for row, entry in self.by_row.items() if entry.branch in branches]

    def forget(self, ids: Iterable[str]) -> None:
        """Take these rows out of the journal."""
        unwanted = set(ids)
        kept = [entry for row, entry in self.by_row.items() if row.id not in unwanted]
        if len(kept) < len(self.by_row):
            self.file.keep_only(kept)


def journalled_trails(root: ProjectPaths) -> list[JournalledTrail]:
    """This worktree's trails, ledger and marks, then those that it has inherited from removed worktrees."""
    journal = Journal.of(root.path)
    if journal is None or journal.top != root.path:
        return []
    trails = [JournalledTrail(root, file, file.name) for file in journal.own_files()]
    taken = {trail.name for trail in trails}
    for file in journal.orphaned_files():
        name = _name_for_orphan(root, file, taken)
        taken.add(name)
        trails.append(JournalledTrail(root, file, name, orphaned=True))
    return trails


def _name_for_orphan(root: ProjectPaths, file: JournalFile, taken: Collection[str]) -> str:
    """Its own name, unless another run has that one here. Then `night.tsv` of the worktree `w` is `night-w.tsv`."""
    path = root.path / file.name
    if file.name not in taken and not os.path.lexists(path):
        return file.name
    if root.kind(file.name) != "trail":
        return file.name
    lines = set(contents(path).splitlines())
    if any(entry.line in lines for entry in file.entries()):
        return file.name
    name = PurePosixPath(file.name)
    return str(name.with_stem(f"{name.stem}-{file.worktree}"))


def is_read_unasked(root: ProjectPaths, trail: JournalledTrail) -> bool:
    """Whether the trail is one that commands read when none is named."""
    folder = trail.path.parent
    in_package = folder.name == ".audit" and bool(package_of(trail.name))
    in_audit = folder == Path(os.path.realpath(root.audit))
    return trail.file.name in LOOSE_TRAILS or ((in_audit or in_package) and trail.path.suffix.lower() == ".tsv")


def row_branches(trails: Iterable[JournalledTrail]) -> dict[str, str]:
    """The branch that each row was logged on, by its id. A row that was logged on none is left out."""
    return {row.id: entry.branch for trail in trails for row, entry in trail.by_row.items() if entry.branch}


def trail_of(name: str, entries: Iterable[Entry]) -> Trail:
    return parse(name, HEADER + b"".join(entry.line + b"\n" for entry in entries))


def contents(path: Path) -> bytes:
    """Empty if the file cannot be read."""
    try:
        return read_bytes(path, path.name)
    except DeclogError:
        return b""


def times_of(rows: Iterable[Row]) -> set[bytes]:
    return {row.ts.encode() for row in rows}


def ids_in(data: bytes, times: Collection[bytes]) -> set[str]:
    """The ids of a file's rows that have one of these timestamps. Reading only those lines is what keeps this quick."""
    lines = [line for line in data.splitlines() if line.partition(b"\t")[0].strip(b'" ') in times]
    return {row.id for row in parse("", HEADER + b"\n".join(lines)).rows}
