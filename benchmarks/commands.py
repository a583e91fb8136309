"""The commands' speed targets, each as a ratio to its floor."""

import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from timing import DECLOG, HEADER, SIZES, START, Figure, build, once, ratio, row

LOG_SH = str(Path(__file__).parent.parent / "scripts" / "log.sh")
PLAIN = ["perf", "moved the call out of the loop", "it held the lock", "src/m1.py:40", "tests green"]
AWKWARD = ["perf", 'used "fast" mode', "café", "src/m1.py:40", "-12%"]
COMMITS, CHECKED_ROWS = 2000, 10_000


def writers(folder: Path, peer: str | None) -> Iterator[Figure]:
    trail, bash = str(build(folder, 1000)), ["bash", "-c", ":"]
    cases = {
        "plain row, new trail": ([str(folder / ".audit/new.tsv"), *PLAIN], 75, 2.5),
        "plain row, long trail": ([trail, *PLAIN], 300, 2.5),
        "quotes and non-ASCII": ([trail, *AWKWARD], 300, 4.5),
    }
    for what, (arguments, runs, limit) in cases.items():
        ours = [LOG_SH, *arguments]
        if peer:
            yield ratio(f"log.sh, {what} / the peer", ours, ["bash", peer, *arguments], folder, runs // 2, 1 / 2.5)
        yield ratio(f"log.sh, {what} / bash -c :", ours, bash, folder, runs, limit)
    click = [sys.executable, "-c", "import click"]
    yield ratio("declog log / import click", [DECLOG, "log", "long", *PLAIN], click, folder, 40, 1.5)
    ledger = folder / ".audit/approved/decisions.tsv"
    ledger.parent.mkdir()
    today = f"{datetime.now(UTC):%Y-%m-%d}"
    rows = (row(n, f"{{approves: {n:012x}; by: Bench; owner: CFO; tags: t{n % 9}}}") for n in range(200))
    ledger.write_text(HEADER + "".join(today + line[10:] for line in rows))
    yield ratio("declog context, 200 ledger rows / import click", [DECLOG, "context"], click, folder, 40, 1.5)


def _history(folder: Path, *, with_trail: bool) -> list[str]:
    """2,000 commits. With the trail, each also appends five rows that cite the commit before it."""
    trail = build(folder, 0)
    shas, text = [], HEADER
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, **pipes) as git:
        for n in range(COMMITS):
            files = {f"work/f{n % 100}.txt": f"{n}\n"} | ({".audit/long.tsv": text} if with_trail else {})
            when = int(START.timestamp()) + 100 * n
            git.stdin.write(f"commit refs/heads/main\nmark :{n + 1}\ncommitter Bench <b@example.com> {when} +0000\n")
            git.stdin.write("data 4\nwork\n" + ("" if n else "from refs/heads/main^0\n"))
            git.stdin.writelines(f"M 644 inline {name}\ndata {len(data)}\n{data}\n" for name, data in files.items())
            git.stdin.write(f"\nget-mark :{n + 1}\n")
            git.stdin.flush()
            shas.append(git.stdout.readline().strip())
            text += "".join(row(5 * n + k, f"src/m{n % 50}.py:{k + 1}; commit {shas[-1][:9]}") for k in range(5))
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    trail.parent.mkdir(exist_ok=True)
    trail.write_text(text)
    return shas


def checking(folder: Path) -> Iterator[Figure]:
    for name, with_trail in (("uncommitted", False), ("appended to in every commit", True)):
        place = folder / str(with_trail)
        shas = _history(place, with_trail=with_trail)
        floor = ["bash", "-c", 'for sha; do git cat-file -t "$sha"; done', "-", *shas]
        what = f"check, {CHECKED_ROWS:,} rows, {name} / {COMMITS:,} git cat-file"
        yield ratio(what, [DECLOG, "check"], floor, place, 3, 1)


def recalling(folder: Path) -> Iterator[Figure]:
    build(folder, 10_000)
    pandas, ask = [sys.executable, "-c", "import pandas"], [DECLOG, "recall", "a batch job holds the lock"]
    modes = {"BM25": "0"} | ({"embeddings": "1"} if find_spec("onnxruntime") else {})
    for name, semantic in modes.items():
        command = ["env", f"DECLOG_SEMANTIC={semantic}", f"DECLOG_CACHE_DIR={folder / '.git/cache'}", *ask]
        once(command, folder)  # fills the cache
        yield ratio(f"cold recall, 10,000 rows, {name} / import pandas", command, pandas, folder, 5, 4)


def scaling(folder: Path) -> Iterator[Figure]:
    for size in SIZES:
        build(folder / str(size), size)
    for args in (["show"], ["check"], ["report"], ["search", "lock"], ["recall", "lock"], ["stats"]):
        command = ["env", "DECLOG_SEMANTIC=0", DECLOG, *args]
        rounds = [[once(command, folder / str(size)) for size in SIZES] for _ in range(3)]
        runs = [sorted(same_size)[1] for same_size in zip(*rounds, strict=True)]
        growth = max(later[0] / earlier[0] for earlier, later in pairwise(runs))
        costs = ", ".join(f"{seconds:.2f} s {megabytes:.0f} MB" for seconds, megabytes in runs)
        yield Figure(f"{args[0]}, cost of ten times the rows (1,000, 10,000, 100,000: {costs})", growth, 12)
