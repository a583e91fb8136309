"""The rows that the journal holds for each trail, and those that nothing else holds any more."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath

from decisionlog.errors import DeclogError
from decisionlog.git.log import branch_tip, changes_anywhere
from decisionlog.git.repo import Repo, open_repo
from decisionlog.trail.append import HEADER
from decisionlog.trail.journal import Entry, Journal, JournalFile, record, record_output
from decisionlog.trail.kept_files import read_kept
from decisionlog.trail.packages import all_trails, package_of, records_of
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trail.reader import MAX_BYTES, Trail, parse, read_bytes
from decisionlog.trail.row import Row, output_hashes, output_of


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


def journal_rows_since(root: ProjectPaths, start: datetime) -> None:
    """Journal the newer rows and their output, for a writer whose sandbox kept it out of git's folder."""
    own = [trail for trail in journalled_trails(root) if not trail.orphaned]
    for path in all_trails(root):
        newer = _unjournalled_rows(path, start, own)
        if not newer:
            continue
        # A row that was pulled or merged was not logged on this branch.
        held = {row.id for trail in own for row in trail.by_row} | ids_in(_at_head(root, path), times_of(newer))
        for row, line in newer.items():
            if row.id not in held:
                record(path, line)
                records = records_of(root, root.name(path), output_of(row))
                if output := read_kept(records, output_of(row), output_hashes(row)):
                    record_output(root.path / output_of(row), output)


def _unjournalled_rows(path: Path, start: datetime, journal: Sequence[JournalledTrail]) -> dict[Row, bytes]:
    """The rows since then, with their lines. The stop hook asks at every turn, so known lines are not parsed."""
    try:
        if path.stat().st_mtime < start.timestamp():
            return {}
        known = {entry.line for trail in journal if trail.path == path for entry in trail.entries}
        lines = [line for line in contents(path).splitlines() if line not in known]
        rows = parse(path.name, b"\n".join(lines)).rows
    except (OSError, DeclogError):
        return {}  # `check` reports a trail that cannot be read
    return {row: lines[row.line - 1] for row in rows if row.time and row.time >= start}


def _at_head(root: ProjectPaths, path: Path) -> bytes:
    with open_repo(root.path) as repo:
        return repo.read_at(repo.head, root.name(path), MAX_BYTES) if repo else b""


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


# A larger file of another name is taken for data, and is not searched for a renamed trail's rows.
_LARGEST_STRANGER = 4 * 1024 * 1024

RowsByTrail = dict[JournalledTrail, list[Row]]


def missing_rows(root: ProjectPaths, trails: Iterable[JournalledTrail], *, any_branch: bool = False) -> RowsByTrail:
    """The rows that are in no file here and on no branch. Trails that lack nothing are left out.

    A tracked trail belongs to its branch, so its rows are missed only there, unless `any_branch` is set.
    """
    missing = {trail: rows for trail in trails if (rows := trail.absent_rows())}
    missing = _not_in(missing, map(contents, _usual_files(root, missing)))
    if not missing:
        return {}
    with open_repo(root.path) as repo:
        if repo is None:
            return {}  # without git, a row that is safe on another branch would look lost
        missing = _not_in(missing, _on_their_branches(repo, missing))
        missing = _not_in(missing, map(contents, _other_files(repo)))
        missing = _not_in(missing, _committed(repo, missing))
        if any_branch:
            return missing
        return _of_this_branch(repo, missing)


def gone_trails(root: ProjectPaths, paths: Sequence[Path] = ()) -> dict[str, Trail]:
    """The trails whose file is gone with rows that nothing else holds, by name. Each is as `restore` would write it.

    Those outside the usual folders count only if they are among `paths`.
    """
    named = set(map(root.name, paths))
    gone = [trail for trail in journalled_trails(root) if trail.is_gone]
    wanted = [trail for trail in gone if trail.name in named or is_read_unasked(root, trail)]
    entries: dict[str, list[Entry]] = {}
    for trail, missing in missing_rows(root, wanted).items():
        entries.setdefault(trail.name, []).extend(trail.by_row[row] for row in trail.logged_with(missing))
    return {name: trail_of(name, held) for name, held in entries.items()}


def _not_in(missing: RowsByTrail, files: Iterable[bytes]) -> RowsByTrail:
    """The rows that none of these files holds. Files are read only while some row is still wanted."""
    wanted = {row.id for rows in missing.values() for row in rows}
    if not wanted:
        return {}
    times = times_of(row for rows in missing.values() for row in rows)
    for data in files:
        wanted -= ids_in(data, times)
        if not wanted:
            break
    return {trail: left for trail, rows in missing.items() if (left := [row for row in rows if row.id in wanted])}


def _usual_files(root: ProjectPaths, missing: RowsByTrail) -> Iterator[Path]:
    """Where a trail is after it has been renamed, archived or copied to another worktree."""
    yield from root.trails()
    yield from root.archived()
    names = {trail.file.name for trail in missing}
    for top in (root.path, *Journal(root.path).other_worktrees()):
        yield from (top / name for name in names)


def _other_files(repo: Repo) -> Iterator[Path]:
    for name in (*repo.tracked, *repo.untracked):
        path = repo.root / name
        if name.lower().endswith(".tsv") and os.path.isfile(path) and path.stat().st_size <= _LARGEST_STRANGER:
            yield path


def _on_their_branches(repo: Repo, missing: RowsByTrail) -> Iterator[bytes]:
    """Each trail as the branches that it was logged on have it. This answers most cases without a walk of history."""
    for trail, rows in missing.items():
        for branch in {trail.by_row[row].branch for row in rows}:
            yield repo.read_at(branch_tip(repo, branch), trail.file.name, MAX_BYTES)


def _committed(repo: Repo, missing: RowsByTrail, *, with_reflogs: bool = False) -> Iterator[bytes]:
    """The committed versions of trails. One that later grew is passed over, since the longer one has its rows."""
    names = {trail.file.name for trail in missing}
    file_names = {PurePosixPath(name).name for name in (*names, *LOOSE_TRAILS)}
    versions = {}
    outgrown = set()
    for change in changes_anywhere(repo, ".tsv", names, with_reflogs=with_reflogs):
        path = PurePosixPath(change.path)
        if not (".audit" in path.parts or path.name in file_names):
            continue
        if change.new and (new := repo.blob(change.new)):
            versions[new.sha] = new
            old = repo.blob(change.old) if change.old else None
            if old and old.size < new.size:
                outgrown.add(old.sha)
    yield from (repo.read(blob, MAX_BYTES) for sha, blob in versions.items() if sha not in outgrown)


def _of_this_branch(repo: Repo, missing: RowsByTrail) -> RowsByTrail:
    """Leave out the rows that another branch answers for, and those that were deleted along with their branch."""
    here = Journal(repo.root).branch
    kept: RowsByTrail = {}
    of_deleted_branches: RowsByTrail = {}
    for trail, rows in missing.items():
        for row in rows:
            branch = trail.by_row[row].branch
            if trail.orphaned or branch in ("", here):
                kept.setdefault(trail, []).append(row)
            elif (tip := branch_tip(repo, branch)) is None:
                of_deleted_branches.setdefault(trail, []).append(row)
            elif not repo.at(tip, trail.file.name):
                kept.setdefault(trail, []).append(row)
    if of_deleted_branches:
        once_committed = _committed(repo, of_deleted_branches, with_reflogs=True)
        for trail, rows in _not_in(of_deleted_branches, once_committed).items():
            kept[trail] = sorted([*kept.get(trail, []), *rows], key=lambda row: row.line)
    return kept
