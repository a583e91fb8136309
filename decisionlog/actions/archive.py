"""Move idle trails and transcripts out of the way. Bytes and ids stay as they are."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path

from decisionlog.git.log import commits
from decisionlog.git.repo import Repo, open_repo
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trailset.links import TrailSet


def archive(
    root: ProjectPaths, trailset: TrailSet, today: date, days: int, *, dry_run: bool = False
) -> Iterator[tuple[str, str]]:
    """Yields each file's old and new name, once it has moved."""
    with open_repo(root.path) as repo:
        for path, last, inside in _candidates(root, trailset, repo):
            if (today - last).days < days:
                continue
            target = _unused(root.archive / str(last.year) / inside)
            if not dry_run:
                target.parent.mkdir(parents=True, exist_ok=True)
                if repo and root.name(path) in repo.tracked:
                    # Staged as a move, or the ignored archive would look like a deletion to everyone else.
                    repo.run("--literal-pathspecs", "mv", "--", str(path), str(target))
                else:
                    path.rename(target)
            yield root.name(path), root.name(target)


def _candidates(root: ProjectPaths, trailset: TrailSet, repo: Repo | None) -> Iterator[tuple[Path, date, Path]]:
    for trail in trailset.trails:
        path = root.path / trail.name
        times = [time for row in trail.rows if (time := row.time)]
        dated = trail.rows and trail.rows[-1].time
        yield path, max(times).date() if dated else _changed(root, repo, path), Path(path.name)
    for path in sorted(root.transcripts.rglob("*")):
        if path.is_file() and not path.name.startswith("."):
            yield path, _changed(root, repo, path), path.relative_to(root.audit)


def _changed(root: ProjectPaths, repo: Repo | None, path: Path) -> date:
    """A checkout makes every file look new, so git's date counts for a file that is as git has it."""
    times, name = [datetime.fromtimestamp(path.stat().st_mtime, UTC)], root.name(path)
    if repo and name in repo.tracked and name not in repo.dirty:
        times += [commit.committed for commit in commits(repo, "-1", "HEAD", paths=[name])]
    return min(times).date()


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in numbered if not other.exists()) if path.exists() else path
