"""Put lost rows and kept output back from the journal. Rows are only ever appended."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.repo import open_repo
from decisionlog.run.content.manifest import manifest_of
from decisionlog.run.losses import Loss, find_losses
from decisionlog.trail.append import append_lines
from decisionlog.trail.disk import flush, flush_folder, make_folder, write_whole
from decisionlog.trail.journal import Journal, file_or_copy
from decisionlog.trail.journalled import JournalledTrail, gone_trails, is_read_unasked, journalled_trails
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import MAX_BYTES, read_trail
from decisionlog.trail.row import Row, brief_of, output_of


class Restored(NamedTuple):
    """What was put back for one trail."""

    trail: str
    rows: int
    files: int  # of kept output
    after_newer_rows: bool


def restore(root: ProjectPaths, path: Path | None = None) -> Iterator[Restored]:
    """Restore one trail with its marks, or else every trail, the ledger and all marks."""
    trails = _chosen(root, path)
    losses = {loss.trail: loss for loss in find_losses(root, trails)}
    for trail in trails:
        before = _rows_in(trail)
        appended = _append_lost(root, losses[trail]) if trail in losses else []
        present = {row.id for row in (*before, *appended)}
        files = restore_output(root, (row for row in trail.by_row if row.id in present))
        if appended or files:
            is_late = bool(appended and before) and appended[0].ts < before[-1].ts
            yield Restored(trail.name, len(appended), files, is_late)


def refuse_if_gone(root: ProjectPaths, path: Path) -> None:
    """For actions that need the trail's file, and not only its rows."""
    name = root.name(path)
    if not path.exists() and name in gone_trails(root, [path]):
        raise InputError(f"{name} is gone, and only the journal has its rows. Run `declog restore` first.")


def restore_output(root: ProjectPaths, rows: Iterable[Row]) -> int:
    """Copy back the files that these rows cite and that are gone. Returns how many."""
    count = 0
    for name in kept_names(rows):
        path = root.path / name
        copy = file_or_copy(path)
        if copy != path:
            write_whole(path, copy.read_bytes())
            count += 1
    return count


def kept_names(rows: Iterable[Row]) -> set[str]:
    """The output, manifests and briefs that these rows cite, from the root."""
    return {name for row in rows for name in (output_of(row), manifest_of(row), brief_of(row)) if name}


def trails_at(root: ProjectPaths, trails: Sequence[JournalledTrail], path: Path) -> list[JournalledTrail]:
    """The trails that were logged under this path, or that belong at it."""
    real = Path(os.path.realpath(path.parent)) / path.name
    return [trail for trail in trails if real in (trail.path, root.path / trail.file.name)]


def _chosen(root: ProjectPaths, path: Path | None) -> list[JournalledTrail]:
    trails = journalled_trails(root)
    if path is None:
        return [trail for trail in trails if _is_restored_unasked(root, trail)]
    named = trails_at(root, trails, path)
    if not (named or path.exists()):
        raise InputError(f"Neither the journal nor the disk has {root.name(path)}. `declog check` names lost rows.")
    marks = trails_at(root, trails, root.marks_file(path.name))
    return list(dict.fromkeys(named + marks))


def _is_restored_unasked(root: ProjectPaths, trail: JournalledTrail) -> bool:
    return is_read_unasked(root, trail) or root.kind(trail.name) != "trail"


def _rows_in(trail: JournalledTrail) -> list[Row]:
    return [] if trail.is_gone else read_trail(trail.path, trail.name).rows


def _append_lost(root: ProjectPaths, loss: Loss) -> list[Row]:
    trail = loss.trail
    rows = loss.rows
    if trail.is_gone:
        _start_from_head(root, trail)
        rows = trail.logged_with(rows)
    present = {row.id for row in _rows_in(trail)}
    rows = [row for row in rows if row.id not in present]
    if not rows:
        return []
    entries = [trail.by_row[row] for row in rows]
    append_lines(trail.path, b"".join(entry.line + b"\n" for entry in entries))
    if trail.orphaned:
        # From now on this worktree answers for them.
        with suppress(OSError):
            Journal(root.path).add(trail.name, entries)
            trail.forget({row.id for row in rows})
    return rows


def _start_from_head(root: ProjectPaths, trail: JournalledTrail) -> None:
    """A committed trail begins as it was committed, or its rows that were never journalled would look deleted."""
    with open_repo(root.path) as repo:
        blob = repo.file_at(repo.head, trail.name) if repo else None
        if repo and blob:
            make_folder(trail.path.parent)
            with suppress(FileExistsError), trail.path.open("xb") as file:
                file.write(repo.read(blob, MAX_BYTES))
            flush(trail.path)
            flush_folder(trail.path.parent)
