"""The stop hook on a transcript of 10 MB and a trail of 40 rows, beside a plain `check` of that trail."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import DECLOG, START, Command, Figure, build, ratio, row

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from made_up import Claude

ROWS = 40
BYTES = 10_000_000
_SOURCE = "".join(f"{n:6}\tdef f{n}(x): return x + {n}\n" for n in range(200))


def measure(folder: Path) -> Iterator[Figure]:
    project = folder.resolve() / "project"
    build(project, ROWS)
    for name, reads_files in (("mixed work", True), ("short calls only", False)):
        session = _session(project, reads_files=reads_files)
        yield _figure(name, session.save(folder / "session.jsonl"), project)


def hook_and_check(transcript: Path, project: Path) -> tuple[Command, Command]:
    """The two commands, each with a temporary home."""
    os.utime(transcript, (0, 0))  # the hook waits for a file that is still being written
    payload = transcript.with_name("payload.json")
    payload.write_text(json.dumps({"transcript_path": str(transcript), "cwd": str(project)}))
    alone = ["env", "-i", f"PATH={os.environ['PATH']}", f"HOME={project.parent}"]
    alone += [f"{name}={value}" for name, value in os.environ.items() if name.startswith("PYTHON")]
    hook = [*alone, "sh", "-c", 'exec "$0" hook stop --host claude < "$1"', DECLOG, str(payload)]
    check = [*alone, "sh", "-c", 'exec "$0" check', DECLOG]
    # The hook exits 0 on any error, so a quick failure could pass for speed.
    if "You edited" not in subprocess.run(hook, cwd=project, capture_output=True, text=True).stdout:
        raise SystemExit("The hook did not report the edit that follows the last test run.")
    return hook, check


def _figure(name: str, transcript: Path, project: Path) -> Figure:
    hook, check = hook_and_check(transcript, project)
    commands = transcript.read_text().count('"Bash"')
    what = f"hook stop, {name}, {transcript.stat().st_size / 1e6:.1f} MB, {commands:,} commands / check"
    return ratio(what, hook, check, project, 15, 2)


def _session(project: Path, *, reads_files: bool) -> Claude:
    """Before each row the agent reads, searches, edits and tests. It ends on an edit."""
    session = Claude(project, START)
    for n in range(ROWS):
        size = 0
        while size < BYTES / ROWS:
            known = len(session.records)
            path = f"src/m{known % 50}.py"
            if reads_files:
                session.say("I will look at the lock next.").call("Read", file_path=str(project / path))
                session.result(_SOURCE, file={"content": _SOURCE})
            session.bash(f"grep -rn 'f{known}(' src | head -40", _SOURCE[:1200]).edit(path)
            session.bash(f"git diff --stat -- {path}", f" {path} | 2 +-\n")
            size += sum(len(json.dumps(record)) for record in session.records[known:])
        session.bash("pytest -q 2>&1 | tail -5", f"....\n{n + 1} passed in 0.31s\n")
        session.bash(shlex.join(["declog", "log", "long", *row(n).rstrip("\n").split("\t")[1:]]))
    return session.edit("src/m1.py").say("Done.")
