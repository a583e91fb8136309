"""The file that `exec` holds locked while its command runs. One that is left unlocked shows a run that was killed."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.trail.paths import ProjectPaths

_FOLDER = "running"
_LARGEST_FILE = 2**20


class Begun(NamedTuple):
    """A command that was started, and whose row is still to be written."""

    trail: str
    command: str
    folder: str
    branch: str
    decision: str
    ts: str

    def repeats(self, other: "Begun") -> bool:
        return (self.command, self.folder, self.branch) == (other.command, other.folder, other.branch)


@contextmanager
def recording_start(root: ProjectPaths, begun: Begun) -> Iterator[None]:
    """Keep a locked file for as long as the block runs. Where none can be written, the block still runs.

    Once the block has ended, the files left by earlier runs of the same command are removed.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(_locked_file(scratch_folder(root), begun))
        yield
    for path, earlier in abandoned(root).items():
        if begun.repeats(earlier):
            with suppress(OSError):
                path.unlink()


def abandoned(root: ProjectPaths) -> dict[Path, Begun]:
    """The commands whose process is gone and wrote no row, by the file that each left, oldest first."""
    found = {}
    for path in sorted((root.audit / _FOLDER).glob("*.json")):
        # A held lock is an OSError too: that command is still running.
        with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
            if path.is_file() and not path.is_symlink():
                found[path] = _read_unlocked(path)
    return found


def scratch_folder(root: ProjectPaths) -> Path:
    """The folder for files that matter only while a command runs. Git ignores it."""
    folder = root.audit / _FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    ignore = folder / ".gitignore"
    if not ignore.exists():
        ignore.write_text("*\n")  # the command may be `git add -A`
    return folder


@contextmanager
def _locked_file(folder: Path, begun: Begun) -> Iterator[None]:
    import fcntl  # not on Windows, where the rest of the package still loads

    path = folder / f"{time.time_ns()}-{os.getpid()}.json"
    with path.open("x", encoding="utf-8") as file:
        try:
            # Locked while it is still empty, so that no reader takes it for an abandoned one.
            fcntl.flock(file, fcntl.LOCK_EX)
            json.dump(begun._asdict(), file)
            file.flush()
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def _read_unlocked(path: Path) -> Begun:
    import fcntl

    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        path.stat()  # fails if its command ended just before the lock was taken
        stored = json.loads(file.read(_LARGEST_FILE))
    return Begun(*(str(stored[name]) for name in Begun._fields))
