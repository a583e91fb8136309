"""When files were last changed, on any branch."""

from datetime import UTC, datetime

from decisionlog.git.repo import Repo

_LATEST_SECOND = 2**37  # git accepts dates that datetime cannot hold


def last_changed(repo: Repo, since: datetime, *selection: str) -> dict[str, datetime]:
    """For each file that the selected commits changed since then, the date of the latest."""
    options = ("--name-only", "--no-renames", "--root", "-z", "--format=%x01%ct")
    text = repo.run("log", *options, f"--max-age={max(int(since.timestamp()), 0)}", *selection, "--")
    found: dict[str, datetime] = {}
    time = since
    for part in text.split("\0"):
        part = part.removeprefix("\n")
        if part.startswith("\x01"):
            time = datetime.fromtimestamp(min(int(part[1:] or 0), _LATEST_SECOND), UTC)
        elif part:
            found[part] = max(time, found.get(part, time))
    return found
