"""Move idle trails and transcripts out of the way. Bytes and ids stay as they are."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path

from decisionlog.git.log import last_commit_of
from decisionlog.git.repo import Repo, open_repo
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trailset.links import TrailSet


def archive(
    root: ProjectPaths, trailset: TrailSet, today: date, days: int, *, dry_run: bool = False
) -> Iterator[tuple[str, str]]:
    """Yields each file's old and new name, once it has moved."""
    with open_repo(root.path) as repo:
        for path, last_used, name_in_archive in _candidates(root, trailset, repo):
            if (today - last_used).days < days:
                continue
            target = _unused(root.archive / str(last_used.year) / name_in_archive)
            if not dry_run:
                target.parent.mkdir(parents=True, exist_ok=True)
                if repo and root.name(path) in repo.tracked:
                    # Staged as a move, or the ignored archive would look like a deletion to everyone else.
                    repo.move(path, target)
                else:
                    path.rename(target)
            yield root.name(path), root.name(target)


def _candidates(root: ProjectPaths, trailset: TrailSet, repo: Repo | None) -> Iterator[tuple[Path, date, Path]]:
    """Each trail and transcript, with the day that it was last used and its name inside a year's archive."""
    for trail in trailset.trails:
        path = root.path / trail.name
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
