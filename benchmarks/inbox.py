"""`declog inbox` across twenty repositories."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from timing import DECLOG, Figure, build, once

REPOSITORIES = 20


def night(folder: Path) -> None:
    """A branch with a trail of 40 rows, a commit and a watched command."""
    build(folder, 40)
    (folder / "src/m0.py").write_text("def f0(x): return x\n")
    person = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
    for command in (["checkout", "-qb", "run"], ["commit", "-qam", "Work"]):
        subprocess.run(["git", *person, *command], cwd=folder, check=True)
    watched = [DECLOG, "exec", "long", "verify", "ran it", "the gate", "--", "true"]
    subprocess.run(watched, cwd=folder, check=True, capture_output=True)


def measure(folder: Path) -> Iterator[Figure]:
    names = [f"project{number}" for number in range(REPOSITORIES)]
    for name in names:
        night(folder / name)
    pairs = [
        (once([DECLOG, "inbox", *names], folder)[0], once([DECLOG, "check"], folder / names[0])[0]) for _ in range(5)
    ]
    inbox, check = map(median, zip(*pairs, strict=True))
    yield Figure(
        f"inbox of {REPOSITORIES} repositories / check of one ({inbox:.2f} / {check:.2f} s)", inbox / check, None
    )
    yield Figure("the same, in seconds", inbox, 3)
