"""Journalled rows that nothing else holds any more, and the trails that are read from the journal."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from decisionlog.git.all_branches import branch_tip, changes_anywhere
from decisionlog.git.repo import Repo, open_repo
from decisionlog.trail.journal import Entry, Journal
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trail.reader import MAX_BYTES, Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.journalled import (
    JournalledTrail,
    contents,
    ids_in,
    is_read_unasked,
    journalled_trails,
    times_of,
    trail_of,
)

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
            blob = repo.at(branch_tip(repo, branch), trail.file.name)
            if blob and blob.kind == "blob":
                yield repo.read(blob, MAX_BYTES)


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
