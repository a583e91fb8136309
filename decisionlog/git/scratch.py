"""A throwaway clone, for running commands beside a repository without changing it."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from decisionlog.errors import SystemFault
from decisionlog.git.repo import Repo
from decisionlog.git.settings import PLAIN_PATHSPECS

# Inside a hook these name the user's repository, and would send the clone's writes there.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def detached_environment() -> dict[str, str]:
    """This process's environment, without what ties git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}


def clone_without_files(repo: Repo, folder: Path) -> None:
    """The clone borrows the repository's objects, and has no remote to push to."""
    _git(folder.parent, "clone", "--quiet", "--shared", "--no-checkout", "--origin=user", str(repo.root), str(folder))
    _git(folder, "remote", "remove", "user")
    _git(folder, "read-tree", "HEAD")


def restore(folder: Path, commit: str, paths: Iterable[str]) -> None:
    """Give these files in the clone the contents that they have in the commit. Git never writes through a link."""
    if names := "".join(f"{path}\0" for path in paths):
        options = ("--pathspec-from-file=-", "--pathspec-file-nul")
        _git(folder, "--literal-pathspecs", "checkout", "--quiet", commit, *options, given=names)


def _git(folder: Path, *args: str, given: str = "") -> None:
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *args]
    environment = detached_environment() | PLAIN_PATHSPECS
    done = subprocess.run(
        command, cwd=folder, env=environment, input=os.fsencode(given), capture_output=True, check=False
    )
    if done.returncode:
        raise SystemFault(f"git failed: {done.stderr.decode(errors='replace').strip()[:500]}")
