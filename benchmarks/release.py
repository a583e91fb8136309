"""Beside an earlier release: real repositories, a very long trail, and very many trails."""

import json
import shlex
import subprocess
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from growth import many_trails
from reviewer import REVIEW, running
from stopping import Claude, hook_and_check
from timing import DECLOG, GIT, HEADER, Command, Figure, build, in_turns, once

RUNS = 5
THREE_TIMES_AS_FAST = 1 / 3
CHECK = ["check", "--fail-on=never"]


def _beside(release: str, what: str, arguments: Command, folder: Path, runs: int = RUNS) -> Iterator[Figure]:
    plain = ["env", "DECLOG_SEMANTIC=0", "sh", "-c", 'exec "$0" "$@" 2>/dev/null']
    turns = [[once([*plain, program, *arguments], folder) for program in (DECLOG, release)] for _ in range(runs)]
    ours, theirs = ([median(each) for each in zip(*results, strict=True)] for results in zip(*turns, strict=True))
    yield Figure(f"{what} / the release ({ours[0]:.2f} / {theirs[0]:.2f} s)", ours[0] / theirs[0], THREE_TIMES_AS_FAST)
    yield Figure(f"its memory / the release's ({ours[1]:.0f} / {theirs[1]:.0f} MB)", ours[1] / theirs[1], 1)


def large(folder: Path, release: str | None) -> Iterator[Figure]:
    if not release:
        print("Give --release to compare with it.")
        return
    build(folder / "rows", 100_000)
    yield from _beside(release, "check of 100,000 rows", CHECK, folder / "rows", 3)
    many_trails(folder / "trails", 1000)
    yield from _beside(release, "check of 1,000 committed trails", CHECK, folder / "trails", 3)


def real(folder: Path, release: str | None, repositories: Sequence[Path]) -> Iterator[Figure]:
    if not (release and repositories):
        print("Give --release and --real to measure on real repositories.")
        return
    tiny = build(folder / "tiny", 3).parent.parent
    for repository in repositories:
        name = repository.name
        clone = folder.resolve() / name
        subprocess.run(["git", "clone", "-q", "--single-branch", repository, clone], check=True)
        if not json.loads(_output([DECLOG, "show", "--json"], clone))["rows"]:
            log_latest_commits(clone)
        page = ["report", "--format", "html"]
        for what, arguments in (("check", CHECK), ("inbox", ["inbox"]), ("the page", page)):
            yield next(_beside(release, f"{name}: {what}", arguments, clone))
        hook, check = hook_and_check(_work_a_little(clone), clone)
        ours, floor = in_turns((hook, clone), (check, tiny), RUNS)
        yield Figure(f"{name}: the stop hook / a tiny check ({ours:.2f} / {floor:.2f} s)", ours / floor, 2)
        turns = [(_to_first_verdict(clone), once(check, tiny)[0]) for _ in range(RUNS)]
        ours, floor = map(median, zip(*turns, strict=True))
        yield Figure(f"{name}: the reviewer's verdict / a tiny check ({ours:.2f} / {floor:.2f} s)", ours / floor, 2)


def _output(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def log_latest_commits(project: Path) -> None:
    """Commits ten trails of twenty rows, each of which cites one of the project's own commits."""
    listed = _output(["git", "log", "--no-merges", "-200", "--reverse", "--format=%ct%x09%h%x09%s"], project)
    (project / ".audit").mkdir(exist_ok=True)
    for number, line in enumerate(listed.splitlines()):
        second, sha, subject = line.split("\t")[:3]
        logged = datetime.fromtimestamp(int(second) + 30, UTC)
        trail = project / f".audit/night{number // 20}.tsv"
        with trail.open("a") as file:
            file.write("" if number % 20 else HEADER)
            file.write(f"{logged:%Y-%m-%dT%H:%M:%SZ}\tbuild\t{subject}\tthe task needs it\tcommit {sha}\tdone\n")
    subprocess.run([*GIT, "add", "-f", ".audit"], cwd=project, check=True)
    subprocess.run([*GIT, "commit", "-qm", "Add trails"], cwd=project, check=True)


def _work_a_little(project: Path) -> Path:
    """A new run of three rows on a branch, which tests and then edits. Returns its transcript."""
    subprocess.run([*GIT, "checkout", "-qb", "tonight"], cwd=project, check=True)
    session = Claude(project, datetime.now(UTC))
    for number in range(3):
        words = ["log", "tonight", "build", f"took step {number}", "the task needs it", "tonight.py", "done"]
        (project / "tonight.py").write_text(f"step = {number}\n")
        subprocess.run([DECLOG, *words], cwd=project, check=True, capture_output=True)
        session.bash("pytest -q", "....\n4 passed in 0.31s\n").bash(shlex.join(["declog", *words]))
    return session.edit("tonight.py").say("Done.").save(project.with_suffix(".jsonl"))


def _to_first_verdict(folder: Path) -> float:
    began = time.perf_counter()
    with running(REVIEW, folder) as terminal:
        terminal.wait_for("known to pass")
        return time.perf_counter() - began
