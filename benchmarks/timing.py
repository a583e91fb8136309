"""Running a command beside its floor, and the fixtures that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

DECLOG = str(Path(sys.executable).with_name("declog"))
GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"]
HEADER = "ts\tphase\tdecision\twhy\tevidence\tresult\n"
SIZES = (1000, 10_000, 100_000)
START = datetime(2026, 1, 1, tzinfo=UTC)

Command = Sequence[str]


class Figure(NamedTuple):
    what: str
    measured: float
    limit: float | None  # None where there is a peer to compare with, but no target

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.measured > self.limit

    def __str__(self) -> str:
        word, target = (
            ("", "") if self.limit is None else ("MISSED" if self.missed else "ok", f"(at most {self.limit:.3g})")
        )
        return f"{word:<6} {self.measured:7.2f} {target:<14} {self.what}"


def once(command: Command, folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status):
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def in_turns(first: tuple[Command, Path], second: tuple[Command, Path], runs: int) -> tuple[float, float]:
    """The median seconds of two commands, each in its folder. They take turns, so that both meet the same load."""
    firsts, seconds = zip(*((once(*first)[0], once(*second)[0]) for _ in range(runs)), strict=True)
    return statistics.median(firsts), statistics.median(seconds)


def ratio(what: str, ours: Command, floor: Command, folder: Path, runs: int, limit: float | None) -> Figure:
    mine, theirs = in_turns((ours, folder), (floor, folder), runs)
    return Figure(f"{what} ({mine * 1000:,.1f} / {theirs * 1000:,.1f} ms)", mine / theirs, limit)


def row(n: int, evidence: str = "") -> str:
    phase = ("design", "build", "verify")[n % 3]
    result = (f"{n % 900 + 1} tests pass", "done", f"p95 {n % 700} ms", "kept")[n % 4]
    why = f"request {n} waited on a lock that the batch job held for too long"
    cells = f"step{n:06} moved the call out of the loop", why, evidence or f"src/m{n % 50}.py:{n % 200 + 1}", result
    return "\t".join((f"{START + timedelta(seconds=20 * n):%Y-%m-%dT%H:%M:%SZ}", phase, *cells)) + "\n"


def build(folder: Path, rows: int) -> Path:
    """A repository with 50 source files, and an uncommitted trail that cites them."""
    (folder / "src").mkdir(parents=True)
    for n in range(50):
        (folder / f"src/m{n}.py").write_text("".join(f"def f{k}(x): return x + {k}\n" for k in range(200)))
    for command in (["init", "-q", "-b", "main"], ["add", "src"], ["commit", "-qm", "Start"]):
        subprocess.run([*GIT, *command], cwd=folder, check=True)
    trail = folder / ".audit" / "long.tsv"
    trail.parent.mkdir()
    with trail.open("w") as file:
        file.write(HEADER)
        file.writelines(map(row, range(rows)))
    return trail
