"""A throwaway clone, for running commands beside a repository without changing it."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from decisionlog.git.launcher import LOCATING_VARIABLES, Git
from decisionlog.git.repo import Repo

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def detached_environment() -> dict[str, str]:
    """This process's environment, without what ties git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}


def clone_without_files(repo: Repo, folder: Path) -> None:
    """The clone borrows the repository's objects, and has no remote to push to."""
    (folder / ".git").mkdir(parents=True)
    clone = Git(folder)
    hash_name = repo.ask("rev-parse", "--show-object-format").strip()
    clone.run("init", "--quiet", "--template=", f"--object-format={hash_name}")
    objects = repo.root / repo.run("rev-parse", "--git-path", "objects").removesuffix("\n")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    if repo.shallow:
        shutil.copy(repo.root / repo.run("rev-parse", "--git-path", "shallow").removesuffix("\n"), folder / ".git")
    # Builds often take their version from a tag, and tests may ask for the branch.
    tags = repo.ask("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    clone.run(*_NO_HOOKS, "update-ref", "--stdin", lines=[tags])
    clone.run("symbolic-ref", "HEAD", f"refs/heads/{repo.branch or 'detached'}")
    clone.run(*_NO_HOOKS, "update-ref", "HEAD", repo.tip)
    clone.run(*_NO_HOOKS, "read-tree", "HEAD")


def restore(folder: Path, commit: str, paths: Iterable[str]) -> None:
    """Give these files in the clone the contents that they have in the commit. Git never writes through a link."""
    if names := "".join(f"{path}\0" for path in paths):
        options = ("--pathspec-from-file=-", "--pathspec-file-nul")
        Git(folder).run(*_NO_HOOKS, "--literal-pathspecs", "checkout", "--quiet", commit, *options, lines=[names])
