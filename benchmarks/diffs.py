"""How well and how fast diffs are read. Exits 1 if a target is missed.

    python benchmarks/diffs.py cases [FILE]       planted faults and honest look-alikes
    python benchmarks/diffs.py commits GIT_DIR... the latest commits of real repositories
    python benchmarks/diffs.py speed [CLONE...]   `declog check --base main` on 60 and 600 files, and in each clone

checkwash is measured too when it is on PATH.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from matching import Rate
from timing import DECLOG, GIT, Figure

from decisionlog.readers.diff import FileChange, Observation
from decisionlog.readers.gates.loosening import loosened_gates
from decisionlog.readers.testcode.changes import weakened_tests

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases" / "corners.jsonl"
CHECKWASH = shutil.which("checkwash")
ROUNDS = 5

Files = dict[str, str | None]  # None deletes a file


class Cost(NamedTuple):
    """What one run of a command took."""

    seconds: float
    megabytes: float  # at the peak


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.run([*GIT, *arguments], cwd=folder, check=True, capture_output=True).stdout


def make_branch(folder: Path, before: Files, after: Files) -> None:
    """A repository with `before` on main, and `after` on a branch that is checked out."""
    git(folder, "init", "-q")
    for branch, files in (("main", before), ("work", after)):
        git(folder, "checkout", "-qb", branch)
        for name, text in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink(missing_ok=True)
            else:
                path.write_text(text, encoding="utf-8")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", branch, "--allow-empty")


def warnings(files: list[FileChange]) -> list[Observation]:
    return weakened_tests(files).observations + loosened_gates(files).observations


def declog_warns(case: dict) -> bool:
    changes = [FileChange.of_texts(path, case["before"].get(path), text) for path, text in case["after"].items()]
    return bool(warnings(changes))


def checkwash_warns(case: dict) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        make_branch(Path(folder), case["before"], case["after"])
        command = ["checkwash", "check", "main..work", "--fail-on", "warn"]
        return subprocess.run(command, cwd=folder, capture_output=True).returncode == 1


def cases(path: Path) -> Iterator[Rate]:
    every = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    faults = [case for case in every if case["expect"] != "none"]
    honest = [case for case in every if case["expect"] == "none"]
    for case in every:
        if declog_warns(case) != (case["expect"] != "none"):
            print(f"  wrong: {case['name']} (expected {case['expect']})")
    yield Rate("cut corners caught", [*map(declog_warns, faults)], at_least=85)
    yield Rate("honest look-alikes raised", [*map(declog_warns, honest)], at_most=5)
    if CHECKWASH:
        yield Rate("checkwash: cut corners caught", [*map(checkwash_warns, faults)])
        yield Rate("checkwash: honest look-alikes raised", [*map(checkwash_warns, honest)])


def changes_of(repository: Path, commit: str) -> list[FileChange]:
    fields = git(repository, "diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", commit).split(b"\0")
    changes = []
    for record, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old, new, status = record.decode().lstrip(":").split()
        if "160000" in (old_mode, new_mode):  # a submodule
            continue
        read_before = None if status == "A" else partial(git, repository, "cat-file", "blob", old)
        read_after = None if status == "D" else partial(git, repository, "cat-file", "blob", new)
        changes.append(FileChange(os.fsdecode(path), read_before, read_after))
    return changes


def commits(repositories: list[Path], count: int) -> Iterator[Rate]:
    total = []
    for repository in repositories:
        warned = []
        for line in git(repository, "log", "--no-merges", f"-{count}", "--format=%h %s").splitlines():
            title = line.decode(errors="replace")
            try:
                found = warnings(changes_of(repository, title.split()[0]))
            except subprocess.CalledProcessError:
                print(f"  left out, since the copy lacks one of its files: {title}")
                continue
            warned.append(bool(found))
            if found:
                print(f"  {title}", *(f"      {one.path}:{one.line} {one.what}" for one in found[:5]), sep="\n")
        total += warned
        yield Rate(str(repository), warned)
    yield Rate("commits that get a warning", total, at_most=5)


def project(file_count: int, version: int) -> Files:
    """A workflow, and modules with their test files: 40 functions or tests in each, and one more in each version."""
    steps = "".join(f"      - run: pytest tests/test_m{n}.py\n" for n in range(version + 1))
    files: Files = {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n    steps:\n{steps}"}
    files["pyproject.toml"] = f"[tool.coverage.report]\nfail_under = {80 + version}\n"
    numbers = range(40 + version)
    for n in range(file_count // 2 - 1):
        functions = [f"def f{n}_{k}(x):\n    y = x + {k}\n    return y * 2\n" for k in numbers]
        tests = [f"def test_f{n}_{k}():\n    assert m{n}.f{n}_{k}(0) == {2 * k}\n" for k in numbers]
        files[f"src/m{n}.py"] = "\n\n".join(functions)
        files[f"tests/test_m{n}.py"] = "\n\n".join([f"from src import m{n}\n", *tests])
    return files


def measure(command: list[str], folder: Path) -> Cost:
    """Exit status 1 means findings, and is no failure."""
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def speed(folder: Path, clones: Sequence[Path] = ()) -> Iterator[Figure]:
    one_line, small, large = (folder / name for name in ("one line", "60 files", "600 files"))
    for each in (one_line, small, large):
        each.mkdir()
    make_branch(one_line, {"notes.txt": "one\n"}, {"notes.txt": "two\n"})
    make_branch(small, project(60, 0), project(60, 1))
    make_branch(large, project(600, 0), project(600, 1))
    ours: dict[Path, list[Cost]] = {branch: [] for branch in (one_line, small, large, *clones)}
    peer: dict[Path, list[Cost]] = {branch: [] for branch in (small, *clones) if CHECKWASH}
    for _ in range(ROUNDS):  # in turns, so that all meet the same load
        for branch, costs in ours.items():
            costs.append(measure([DECLOG, "check", "--base", "main"], branch))
        for branch, costs in peer.items():
            costs.append(measure(["checkwash", "check", "main..HEAD"], branch))
    for branch in peer:
        whole = seconds(ours[branch])
        # What is left of a check, once all that it would cost with nothing to read is taken off.
        rules = whole - seconds(ours[one_line])
        yield time_ratio(f"{branch.name}: check --base / checkwash", whole, seconds(peer[branch]), 0.1)
        yield time_ratio(f"{branch.name}: diff rules / a thirtieth of checkwash", rules, seconds(peer[branch]) / 30, 1)
    yield time_ratio("check --base on 600 files / on 60", seconds(ours[large]), seconds(ours[small]), 10)
    yield Figure("peak MB of check --base on 600 files", max(cost.megabytes for cost in ours[large]), 200)


def seconds(costs: list[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def time_ratio(what: str, mine: float, theirs: float, limit: float) -> Figure:
    return Figure(f"{what} ({mine:.2f} / {theirs:.2f} s)", mine / theirs, limit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("cases").add_argument("file", nargs="?", type=Path, default=CASES)
    commits_parser = parts.add_parser("commits")
    commits_parser.add_argument("repositories", nargs="+", type=Path, metavar="GIT_DIR")
    commits_parser.add_argument("--count", type=int, default=100, help="commits from each; 100 unless given")
    parts.add_parser("speed").add_argument("clones", nargs="*", type=Path, metavar="CLONE")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        measurements = {
            "cases": lambda: cases(options.file),
            "commits": lambda: commits(options.repositories, options.count),
            "speed": lambda: speed(Path(folder), options.clones),
        }
        for result in measurements[options.part]():
            print(result, flush=True)
            missed |= result.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
