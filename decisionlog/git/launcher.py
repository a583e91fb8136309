"""The one place where git is started. Every call overrides the settings of a user's that could change an answer."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.errors import SystemFault

FETCH_ALL = "git fetch --refetch --no-filter"  # completes a partial clone

# Inside a hook these name the user's repository, and would send a scratch clone's writes there.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")

# Any of these would change what a pathspec matches, and git refuses some of them together.
_PLAIN_PATHSPECS = {f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}

_ENVIRONMENT = {
    **_PLAIN_PATHSPECS,
    "GIT_OPTIONAL_LOCKS": "0",  # never take the index lock from a running job
    "GIT_NO_LAZY_FETCH": "1",  # never fetch for a partial clone
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_DIFF_OPTS": "",
}

_CONFIG = {
    "color.ui": "never",
    "core.abbrev": "auto",  # a shorter id is not read as a commit
    "core.quotePath": "false",
    "diff.autoRefreshIndex": "false",  # `git diff` would lock the index, whatever GIT_OPTIONAL_LOCKS says
    "diff.ignoreSubmodules": "untracked",
    "diff.mnemonicPrefix": "false",
    "diff.noprefix": "false",
    "diff.orderFile": os.devnull,
    "i18n.logOutputEncoding": "UTF-8",
    "log.diffMerges": "separate",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
}

_GIT = ("git", *(word for name, value in _CONFIG.items() for word in ("-c", f"{name}={value}")))


class Answer(NamedTuple):
    """How one call to git ended."""

    status: int
    output: bytes
    error: str


class Git:
    """Runs git in a folder. Creating one raises `ImportError` where git is missing or broken."""

    def __init__(self, root: Path) -> None:
        if not shutil.which("git"):
            raise ImportError("git is not installed")
        import git

        self.root = root
        self._git: Any = git.Git(root)
        self._git.update_environment(**_environment_for(root))

    def call(self, *args: str, lines: Iterable[str] | None = None) -> Answer:
        with tempfile.TemporaryFile() if lines is not None else open(os.devnull, "rb") as given:
            if lines is not None:
                given.write(b"".join(os.fsencode(line) for line in lines))
                given.seek(0)
            options = {"with_exceptions": False, "stdout_as_string": False, "strip_newline_in_stdout": False}
            return Answer(*self._execute(args, istream=given, with_extended_output=True, **options))

    def ask(self, *args: str, lines: Iterable[str] | None = None) -> str:
        """A command's output. A failure is ignored, and usually gives an empty string."""
        return os.fsdecode(self.call(*args, lines=lines).output)

    def run(self, *args: str, lines: Iterable[str] | None = None) -> str:
        """A command's output. A failure raises `SystemFault`."""
        status, output, error = self.call(*args, lines=lines)
        if status and "promisor" in error:
            raise SystemFault(f"This partial clone lacks history that is needed. Run `{FETCH_ALL}` and try again.")
        if status:
            raise SystemFault(f"git failed: {error.strip()[:500]} Fix that and run this again.")
        return os.fsdecode(output)

    def start(self, *args: str) -> "subprocess.Popen[bytes]":
        """A process with pipes for its input and output. The caller ends it."""
        running = self._execute(args, as_process=True, istream=subprocess.PIPE)
        # GitPython would kill the process once its wrapper is dropped.
        process: subprocess.Popen[bytes] = running.proc
        running.proc = None
        # Nobody reads git's complaints here, and a full pipe would stop it.
        assert process.stderr
        threading.Thread(target=_drain, args=[os.dup(process.stderr.fileno())], daemon=True).start()
        return process

    def start_of(self, limit: int, *args: str) -> bytes:
        """Up to `limit` bytes of a command's output; the command is stopped there."""
        with self.start(*args) as process:
            assert process.stdout
            data = process.stdout.read(limit)
            process.kill()
        return data

    def _execute(self, args: Iterable[str], **options: object) -> Any:
        return self._git.execute([*_GIT, *args], **options)


def _drain(descriptor: int) -> None:
    with open(descriptor, "rb") as pipe:
        pipe.read()


def _environment_for(root: Path) -> dict[str, str]:
    """The variables to set for a work tree. A git hook is given some that would lead every tree to the hook's own."""
    if os.environ.keys().isdisjoint(LOCATING_VARIABLES) or root == Path.cwd():
        return _ENVIRONMENT
    git_dir = root / ".git"
    with suppress(OSError):  # a worktree or a submodule has a file that names the folder
        git_dir = root / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir: ").strip()
    own = {"GIT_DIR": git_dir, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": git_dir / "index"}
    if (root / ".git").is_dir():
        own |= {"GIT_COMMON_DIR": git_dir, "GIT_OBJECT_DIRECTORY": git_dir / "objects"}
    return _ENVIRONMENT | {name: str(path) for name, path in own.items()}
