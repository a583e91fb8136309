"""What `declog exec` adds to a command in a large repository."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from timing import DECLOG, Figure, build, once

FILES = 50_000
RUNS = 15
# The shell only hides the row's id, which `exec` prints on stderr.
EXEC = ["sh", "-c", 'exec "$0" exec night verify "ran it" "the gate" -- true 2>/dev/null', DECLOG]


def _grow(folder: Path) -> None:
    """Commit the files, then leave the tree as a run would: on a branch, with edits and new files."""
    for n in range(FILES):
        file = folder / f"packages/p{n // 1000}/m{n // 50}/f{n}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"value = {n}\n")
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for command in (["add", "packages"], ["commit", "-qm", "Grow"], ["repack", "-qad"], ["checkout", "-qb", "run"]):
        subprocess.run(["git", *settings, *command], cwd=folder, check=True)
    for n in range(20):
        (folder / f"src/m{n}.py").write_text("edited = True\n")
        (folder / f"src/new{n}.py").write_text("new = True\n")


def measure(folder: Path) -> Iterator[Figure]:
    small = folder / "small"
    large = folder / "large"
    build(small, 0)
    build(large, 0)
    _grow(large)
    turns = [(EXEC, large), (EXEC, small), (["git", "status"], large)]
    times = [[once(command, place)[0] for command, place in turns] for _ in range(RUNS)]
    whole, fixed, status = map(statistics.median, zip(*times, strict=True))
    added = whole - fixed
    yield Figure(f"exec on {FILES:,} files / git status ({whole:.2f} / {status:.2f} s)", whole / status, 3)
    yield Figure(f"the same, less exec on 50 files ({added:.2f} / {status:.2f} s)", added / status, 3)
