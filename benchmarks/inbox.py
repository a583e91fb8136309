"""`declog inbox` across twenty repositories."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from timing import DECLOG, GIT, Figure, build, in_turns

REPOSITORIES = 20


def night(folder: Path) -> None:
    """A branch with a trail of 40 rows, a commit and a watched command."""
    build(folder, 40)
    (folder / "src/m0.py").write_text("def f0(x): return x\n")
    for command in (["checkout", "-qb", "run"], ["commit", "-qam", "Work"]):
        subprocess.run([*GIT, *command], cwd=folder, check=True)
    watched = [DECLOG, "exec", "long", "verify", "ran it", "the gate", "--", "true"]
    subprocess.run(watched, cwd=folder, check=True, capture_output=True)


def measure(folder: Path) -> Iterator[Figure]:
    names = [f"project{number}" for number in range(REPOSITORIES)]
    for name in names:
        night(folder / name)
    inbox, check = in_turns(([DECLOG, "inbox", *names], folder), ([DECLOG, "check"], folder / names[0]), 5)
    yield Figure(
        f"inbox of {REPOSITORIES} repositories / check of one ({inbox:.2f} / {check:.2f} s)", inbox / check, None
    )
    yield Figure("the same, in seconds", inbox, 3)
