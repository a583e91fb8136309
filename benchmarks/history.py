"""How `check` grows with a trail whose rows keep being edited."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from timing import DECLOG, HEADER, START, Figure, build, once, row

FEW = 100
MANY = 1000
RUNS = 5
CHECK = ["env", "DECLOG_SEMANTIC=0", DECLOG, "check", "--fail-on=never"]


def _edit_in_each_commit(folder: Path, commits: int) -> None:
    """The trail has as many rows as there are commits, and each commit rewrites another row."""
    build(folder, 0)
    rows = [row(n) for n in range(commits)]
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True) as git:
        for n in range(commits + 1):
            if n:
                rows[n - 1] = rows[n - 1].replace("waited on", "queued for")
            text = HEADER + "".join(rows)
            when = int(START.timestamp()) + 20 * (commits + n)
            git.stdin.write(f"commit refs/heads/main\ncommitter Bench <b@example.com> {when} +0000\ndata 4\nedit\n")
            if not n:
                git.stdin.write("from refs/heads/main^0\n")
            git.stdin.write(f"M 644 inline .audit/long.tsv\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    subprocess.run(["git", "repack", "-qadf"], cwd=folder, check=True)


def measure(folder: Path) -> Iterator[Figure]:
    for commits in (FEW, MANY):
        _edit_in_each_commit(folder / str(commits), commits)
    times = [[once(CHECK, folder / str(commits))[0] for commits in (FEW, MANY)] for _ in range(RUNS)]
    few, many = map(statistics.median, zip(*times, strict=True))
    yield Figure(f"check, a row edited in each of {MANY:,} commits / {FEW} ({many:.2f} / {few:.2f} s)", many / few, 12)
