"""`declog inbox` across twenty repositories, and beside a long past."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from timing import DECLOG, GIT, HEADER, START, Figure, build, in_turns, row

REPOSITORIES = 20
FINISHED = 1000


def merge_runs(folder: Path, count: int) -> None:
    """Each commits a change and a trail of ten rows on a branch, which is merged and deleted."""
    script = ["reset refs/heads/main\nfrom refs/heads/main^0\n\n"]
    for task in range(count):
        numbers = range(-10 * (count - task), -10 * (count - task - 1))
        files = {f".audit/task{task}.tsv": HEADER + "".join(map(row, numbers)), f"work/f{task}.py": f"x = {task}\n"}
        written = "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
        committer = f"committer Bench <b@example.com> {int(START.timestamp()) + 20 * numbers[-1] + 5} +0000\n"
        script.append(f"commit refs/task\nmark :1\n{committer}data 4\nwork\nfrom refs/heads/main\n{written}")
        script.append(f"commit refs/heads/main\n{committer}data 5\nMerge\nmerge :1\n{written}")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(script), text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)


def night(folder: Path, finished: int = 0) -> None:
    """A branch with a trail of 40 rows, a commit and a watched command."""
    build(folder, 40)
    merge_runs(folder, finished)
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


def beside_finished_runs(folder: Path) -> Iterator[Figure]:
    night(folder / "alone")
    night(folder / "beside", FINISHED)
    inbox = [DECLOG, "inbox", "--json"]
    listed = json.loads(subprocess.run(inbox, cwd=folder / "beside", capture_output=True, check=True).stdout)["runs"]
    if len(listed) != 1:
        raise SystemExit(f"The inbox lists {len(listed)} runs, and only one is open.")
    beside, alone = in_turns((inbox, folder / "beside"), (inbox, folder / "alone"), 5)
    yield Figure(f"inbox beside {FINISHED:,} finished runs / alone ({beside:.2f} / {alone:.2f} s)", beside / alone, 2)
