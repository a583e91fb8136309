"""Move idle trails, their briefs and transcripts away, and empty their journals. Bytes and ids stay as they are."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path

from decisionlog.actions.discard import drop_copies
from decisionlog.actions.restore import restore_output
from decisionlog.git.log import last_commit_of
from decisionlog.git.repo import Repo, open_repo
from decisionlog.run.losses import Loss, find_losses
from decisionlog.trail.append import append_lines
from decisionlog.trail.disk import flush, flush_folder, make_folder
from decisionlog.trail.journalled import JournalledTrail, journalled_trails
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import brief_of
from decisionlog.trail.trailset import TrailSet


def archive(
    root: ProjectPaths, trailset: TrailSet, today: date, days: int, *, dry_run: bool = False
) -> Iterator[tuple[str, str]]:
    """Yields each file's old and new name, once it has moved."""
    with open_repo(root.path) as repo:
        for path, last_used, name_in_archive in _candidates(root, trailset, repo):
            if (today - last_used).days < days:
                continue
            target = _unused(root.archive / str(last_used.year) / name_in_archive)
            moves = {path: target}
            for brief in _briefs_of(root, trailset, path):
                moves[brief] = _unused(target.parent / brief.relative_to(root.audit))
            for old, new in moves.items():
                if not dry_run:
                    _move(root, repo, old, new)
                yield root.name(old), root.name(new)
    yield from _empty_idle_journals(root, today, days, dry_run=dry_run)


def _briefs_of(root: ProjectPaths, trailset: TrailSet, path: Path) -> list[Path]:
    trail = trailset.by_name.get(root.name(path))
    cited = set(map(brief_of, trail.rows if trail else ()))
    return [file for file in sorted((root.briefs / slug(path.name)).glob("*")) if root.name(file) in cited]


def _move(root: ProjectPaths, repo: Repo | None, path: Path, target: Path) -> None:
    """The file and its new name are flushed, because the journal's copy is about to go."""
    flush(path)
    make_folder(target.parent)
    if repo and root.name(path) in repo.tracked:
        # Staged as a move, or the ignored archive would look like a deletion to everyone else.
        repo.move(path, target)
    else:
        path.rename(target)
    flush_folder(target.parent)


def _empty_idle_journals(root: ProjectPaths, today: date, days: int, *, dry_run: bool) -> Iterator[tuple[str, str]]:
    """Rows that only the journal has are written to the archive first. The ledger keeps its journal."""
    trails = [trail for trail in journalled_trails(root) if root.kind(trail.name) != "ledger"]
    idle = [trail for trail in trails if (today - _last_logged(trail)).days >= days]
    of_work = [trail for trail in idle if root.kind(trail.name) == "trail"]
    for loss in find_losses(root, of_work, any_branch=True):
        if loss.rows:
            name = f"{loss.trail.path.stem}.tsv"
            target = _unused(root.archive / str(_last_logged(loss.trail).year) / name)
            if not dry_run:
                _write_lost_rows(root, loss, target)
            yield f"{loss.trail.name} (from the journal)", root.name(target)
    if dry_run:
        return
    # A journal that cannot be written stays as it is, and misses no row: the archive has them all.
    with suppress(PermissionError):
        for trail in idle:
            trail.file.keep_only([])
        drop_copies(root, (row for trail in idle for row in trail.by_row))


def _last_logged(trail: JournalledTrail) -> date:
    return max((row.time.date() for row in trail.by_row if row.time), default=date.min)


def _write_lost_rows(root: ProjectPaths, loss: Loss, target: Path) -> None:
    append_lines(target, b"".join(loss.trail.by_row[row].line + b"\n" for row in loss.rows))
    restore_output(root, loss.rows)


def _candidates(root: ProjectPaths, trailset: TrailSet, repo: Repo | None) -> Iterator[tuple[Path, date, Path]]:
    """Each trail and transcript, with the day that it was last used and its name inside a year's archive."""
    for trail in trailset.trails:
        path = root.path / trail.name
        if not path.exists():
            continue  # it was read from the journal
        if trail.rows and trail.rows[-1].time:
            last_used = max(row.time for row in trail.rows if row.time).date()
        else:
            last_used = _last_changed(root, repo, path)
        yield path, last_used, Path(path.name)
    for path in sorted(root.transcripts.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            yield path, _last_changed(root, repo, path), path.relative_to(root.audit)


def _last_changed(root: ProjectPaths, repo: Repo | None, path: Path) -> date:
    """The day that a file last changed. A checkout makes files look new, so an unedited file's commit counts too."""
    name = root.name(path)
    times = [datetime.fromtimestamp(path.stat().st_mtime, UTC)]
    if repo and name in repo.tracked and name not in repo.dirty:
        commit = last_commit_of(repo, name)
        if commit:
            times.append(commit.committed)
    return min(times).date()


def _unused(path: Path) -> Path:
    """The path itself if it is free, or else the first free one of NAME-2, NAME-3 and so on."""
    if not path.exists():
        return path
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in numbered if not other.exists())
