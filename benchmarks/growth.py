"""How the cost grows with what surrounds a trail: other trails, files, commits and patterns."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from statistics import median

from reviewer import REVIEW, running
from timing import DECLOG, HEADER, START, Figure, build, once, ratio, row

CHECK = ["env", "DECLOG_SEMANTIC=0", DECLOG, "check"]
RUNS = 3
ROWS = 40  # in a night's trail


def commit(folder: Path, commits: list[dict[str, str]], step: int = 100) -> list[str]:
    """Add commits that write these files, `step` seconds apart, and check the last one out. Returns their ids."""
    script = []
    for number, files in enumerate(commits):
        when = int(START.timestamp()) + step * (number + 1) - 20
        script.append(f"commit refs/heads/main\ncommitter Bench <b@example.com> {when} +0000\ndata 4\nwork\n")
        if number == 0:
            script.append("from refs/heads/main^0\n")
        script += [f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items()]
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(script), text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    listing = ["git", "rev-list", "--reverse", f"--max-count={len(commits)}", "HEAD"]
    return subprocess.run(listing, cwd=folder, capture_output=True, text=True, check=True).stdout.split()


def many_trails(folder: Path, size: int) -> None:
    """Each task commits one change with its trail of ten rows."""
    build(folder, 0).unlink()
    commits = []
    for task in range(size):
        trail = HEADER + "".join(row(10 * task + n) for n in range(10))
        commits.append({f".audit/task{task}.tsv": trail, f"work/f{task}.py": f"x = {task}\n"})
    commit(folder, commits, step=200)


def many_untracked_trails(folder: Path, size: int) -> None:
    build(folder, 0).unlink()
    for task in range(size):
        (folder / f".audit/task{task}.tsv").write_text(HEADER + "".join(row(10 * task + n) for n in range(10)))


def unrelated_tables(folder: Path, size: int) -> None:
    """Tables of data, which a later commit moves."""
    build(folder, ROWS)
    commit(folder, [{f"data/t{n}.tsv": f"name\tsize\nitem{n}\t{n}\n" for n in range(size)}])
    subprocess.run(["git", "mv", "data", "tables"], cwd=folder, check=True)


def cited_ranges(folder: Path, size: int) -> None:
    trail = build(folder, 0)
    shas = commit(folder, [{f"work/f{n % 100}.txt": f"{n}\n"} for n in range(size + 3)], step=20)
    trail.write_text(HEADER + "".join(row(n + 3, f"commits {shas[n][:9]}..{shas[n + 3][:9]}") for n in range(size)))


def overlapping_ranges(folder: Path, size: int) -> None:
    """Each row cites all the commits so far."""
    trail = build(folder, 0)
    shas = commit(folder, [{f"work/f{n % 100}.txt": f"{n}\n"} for n in range(size + 1)], step=20)
    trail.write_text(HEADER + "".join(row(n + 1, f"commits {shas[0][:9]}..{shas[n + 1][:9]}") for n in range(size)))


def globs(folder: Path, size: int) -> None:
    """One row with ten globs, each of which stands for 64."""
    trail = build(folder, 0)
    folders = ["/".join(letters) for letters in product("ab", repeat=6)]
    commit(folder, [{f"p{n % 10}/{folders[n // 10 % 64]}/f{n}.py": "" for n in range(size)}])
    braces = "/".join(["{a,b}"] * 6)
    starts = ("p0", "p1", "p2", "p3", "**", "*4", "p5/**", "p*6", "nowhere", "**/nowhere")
    trail.write_text(HEADER + row(0, "; ".join(f"{start}/{braces}/*.py" for start in starts)))


CASES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "committed trails": (many_trails, 1000),
    "uncommitted trails": (many_untracked_trails, 1000),
    "unrelated .tsv files": (unrelated_tables, 5000),
    "cited ranges": (cited_ranges, 1000),
    "overlapping ranges": (overlapping_ranges, 3000),
    "files under ten globs": (globs, 50_000),
}


def seconds_to_check(folder: Path) -> float:
    return once(CHECK, folder)[0]


def seconds_to_review(folder: Path) -> float:
    began = time.perf_counter()
    with running(REVIEW, folder) as terminal:
        terminal.wait_for("Unconfirmed")
        return time.perf_counter() - began


def growth(what: str, seconds: Callable[[Path], float], small: Path, large: Path) -> Iterator[Figure]:
    pairs = [(seconds(small), seconds(large)) for _ in range(RUNS)]
    before, after = map(median, zip(*pairs, strict=True))
    yield Figure(f"{what} / a tenth of them ({after:.2f} / {before:.2f} s)", after / before, 12)
    if what.endswith("trails"):
        yield Figure(f"{what}, in seconds", after, 3)


def beside_a_long_trail(folder: Path) -> Iterator[Figure]:
    short = HEADER + "".join(row(200_000 + n) for n in range(ROWS))
    build(folder / "alone", 0).unlink()
    long = build(folder / "beside", 100_000)
    commit(folder / "beside", [{".audit/long.tsv": long.read_text()}])
    for place in ("alone", "beside"):
        (folder / place / ".audit/short.tsv").write_text(short)
    for command in ("show", "check"):
        beside, alone = ([DECLOG, "-C", place, command, "short"] for place in ("beside", "alone"))
        yield ratio(f"{command} of {ROWS} rows beside 100,000 / alone", beside, alone, folder, 5, 2)


def beside_visidata(folder: Path) -> Iterator[Figure]:
    if not find_spec("visidata"):
        print("Install visidata to compare `show` with it.")
        return
    trail = build(folder, 100_000)
    peer = [str(Path(sys.executable).with_name("vd")), "--nothing", "-b", "-y", str(trail), "-o", "copy.tsv"]
    yield ratio("show of 100,000 rows / vd -b reading and saving them", [DECLOG, "show"], peer, folder, RUNS, 0.5)


def measure(folder: Path) -> Iterator[Figure]:
    for name, (make, size) in CASES.items():
        small = folder / make.__name__ / "small"
        large = folder / make.__name__ / "large"
        make(small, size // 10)
        make(large, size)
        yield from growth(f"check, {size:,} {name}", seconds_to_check, small, large)
        if name.endswith("trails"):
            yield from growth(f"review, {size:,} {name}", seconds_to_review, small, large)
    yield from beside_a_long_trail(folder / "long")
    yield from beside_visidata(folder / "visidata")
