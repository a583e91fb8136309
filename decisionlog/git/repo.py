"""A repository's objects and files. The only module that uses GitPython."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.errors import SystemFault


class Object(NamedTuple):
    sha: str
    kind: str  # blob, tree, commit or tag
    size: int


class NoRepo(Exception):
    """Why git cannot be asked here."""


class Repo:
    """Read-only unless a method says otherwise, and safe to share between threads."""

    def __init__(self, root: Path) -> None:
        if not (root / ".git").exists():
            raise NoRepo("this is not a git repository")
        if not shutil.which("git"):
            raise NoRepo("git is not installed")
        try:
            import git
        except ImportError:
            raise NoRepo("git does not run") from None

        self.root = root
        self._git: Any = git.Git(root)
        # Never take the index lock from a running job, and never fetch for a partial clone.
        self._git.update_environment(GIT_OPTIONAL_LOCKS="0", GIT_NO_LAZY_FETCH="1", GIT_NO_REPLACE_OBJECTS="1")
        self._lock = threading.Lock()
        self._objects: dict[str, Object | None] = {}
        status, out, error = self._run(["rev-parse", "--is-shallow-repository"])
        if status:
            raise NoRepo(f"git refuses this folder ({error.splitlines()[0] if error else status})")
        self.shallow = out.strip() == b"true"
        self.head = self.revision("HEAD")

    def close(self) -> None:
        with self._lock:
            self._git.clear_cache()

    def _run(self, args: list[str], lines: Iterable[str] | None = None) -> tuple[int, bytes, str]:
        with tempfile.TemporaryFile() if lines is not None else open(os.devnull, "rb") as given:
            if lines is not None:
                given.write(b"".join(os.fsencode(line) for line in lines))
                given.seek(0)
            result: tuple[int, bytes, str] = self._git.execute(
                ["git", "-c", "log.showSignature=false", "-c", "log.follow=false", *args],
                istream=given,
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        return result

    def ask(self, *args: str, lines: Iterable[str] | None = None) -> str:
        """A command's output, where no output is as good an answer as a failure."""
        return os.fsdecode(self._run(list(args), lines)[1])

    def run(self, *args: str, lines: Iterable[str] | None = None) -> str:
        """A command's output, where a failure must not pass for an empty answer."""
        status, out, error = self._run(list(args), lines)
        if status:
            raise SystemFault(f"git failed: {error.strip()[:500]} Fix that and run this again.")
        return os.fsdecode(out)

    def start_of(self, limit: int, *args: str) -> bytes:
        """Up to `limit` bytes of a command's output; the command is stopped there."""
        # GitPython kills the process once its wrapper is dropped, so the wrapper needs a name.
        running = self._git.execute(["git", "-c", "core.quotePath=false", *args], as_process=True)
        with running.proc as process:
            data: bytes = process.stdout.read(limit)
            process.kill()
        return data

    def lookup(self, name: str) -> Object | None:
        if name not in self._objects:
            with self._lock:
                try:
                    sha, kind, size = self._git.get_object_header(name)
                    self._objects[name] = Object(os.fsdecode(sha), os.fsdecode(kind), size)
                except (ValueError, OSError) as error:
                    if "missing" not in str(error):
                        self._git.clear_cache()  # the process may have died, or be out of step
                    self._objects[name] = None
        return self._objects[name]

    def commit(self, hex: str) -> str | None:
        """The full id of the commit that these hex digits name."""
        found = self.lookup(f"{hex}^{{commit}}") if re.fullmatch(r"[0-9a-f]{4,40}", hex) else None
        return found.sha if found else None

    def at(self, commit: str | None, path: str) -> Object | None:
        # "HEAD:../x" would kill the process that answers these.
        if not commit or not path.isprintable() or {"..", ".", ""} & set(path.split("/")):
            return None
        return self.lookup(f"{commit}:{path}")

    def read(self, blob: Object, limit: int) -> bytes:
        if blob.size > limit:
            return self.start_of(limit, "cat-file", "blob", blob.sha)
        with self._lock:
            data: bytes = self._git.get_object_data(blob.sha)[3]
        return data

    def revision(self, ref: str) -> str | None:
        """The commit that a branch, tag or other name stands for."""
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}").strip() or None

    def _paths(self, *args: str) -> list[str]:
        return [path for path in self.ask(*args).split("\0") if path]

    @cached_property
    def tracked(self) -> frozenset[str]:
        return frozenset(self._paths("ls-files", "-z"))

    @cached_property
    def untracked(self) -> list[str]:
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def dirty(self) -> frozenset[str]:
        """Tracked files that differ from HEAD."""
        return frozenset(self._paths("diff", "--name-only", "--no-renames", "-z", "HEAD", "--"))

    @cached_property
    def deleted(self) -> frozenset[str]:
        """Files that recent commits deleted or moved away."""
        options = (
            "--diff-filter=D",
            "--no-renames",
            "--name-only",
            "--format=",
            "-z",
            "--no-walk",
            "--stdin",
        )
        recent = self.ask("rev-list", "--max-count=3000", "--no-merges", "HEAD", "--").splitlines(True)
        return frozenset(self.ask("log", *options, lines=recent).split("\0") if recent else ()) - {""}

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Which of these paths git ignores, whether or not they exist."""
        rest, found = list(paths), set()
        while rest:
            options = ["check-ignore", "-z", "--stdin", "--verbose", "--non-matching"]
            answer = self.ask(*options, lines=(f"./{path}\0" for path in rest)).split("\0")
            patterns = answer[2:-1:4]
            found |= {path for path, rule in zip(rest, patterns, strict=False) if rule and rule[0] != "!"}
            rest = rest[len(patterns) + 1 :]  # git stops at a path behind a link or in a submodule
        return found

    def config_value(self, name: str) -> str:
        return self.ask("config", "--get", name).strip()


@contextmanager
def open_repo(root: Path) -> Iterator[Repo | None]:
    """None where git cannot be asked."""
    try:
        repo = Repo(root)
    except NoRepo:
        yield None
    else:
        with closing(repo):
            yield repo
