"""The tree that `declog run` works in: take it, give it a branch, and commit what a round leaves in it."""

import fcntl
import json
import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from decisionlog.actions.check import open_project
from decisionlog.errors import InputError
from decisionlog.git import committing
from decisionlog.git.branches import default_branch
from decisionlog.git.layout import worktrees
from decisionlog.git.repo import Repo
from decisionlog.git.work_tree import WorkTree
from decisionlog.readers.file_kinds import is_code, is_credentials_file, is_generated, kind_of
from decisionlog.redaction import secrets_by_line
from decisionlog.text import code, listing
from decisionlog.trail.paths import ProjectPaths, find_root

_LOCK = "declog-run"  # in git's folder, where `git clean` does not reach
_LARGEST_SCANNED = 8 * 1024 * 1024
_TEMPLATES = (".example", ".sample", ".template", ".dist")  # `.env.example` is meant to be committed


class Committed(NamedTuple):
    """What became of the files that a round left."""

    paths: list[str]  # those that are now committed
    secrets: list[str]  # those that were left out
    refusal: str  # what git or a hook said, if the commit failed


class NightTree:
    """A locked work tree. While a run has work on disk there, the lock's file says whose it is."""

    def __init__(self, root: ProjectPaths, trail: Path, lock: TextIO) -> None:
        self.root = root
        self.trail = trail
        self.branch = ""
        self.users_files: set[str] = set()  # they were there before the run, and are never committed
        self._lock = lock

    def refuse_uncommitted(self, inputs: Collection[Path]) -> None:
        """`inputs` are the files that the command line names, which need not be committed."""
        with closing(Repo(self.root.path)) as repo:
            self._lock.seek(0)
            with suppress(ValueError, KeyError, TypeError):
                earlier = json.load(self._lock)
                if [earlier["trail"], earlier["branch"]] == [str(self.trail), repo.branch]:
                    self.users_files = set(earlier["users_files"])
                    return
            changed = self._changed(repo)
            named = set(map(self.root.name, inputs))
            untracked = set(repo.untracked)
            self.users_files = {path for path in changed if path in untracked and (path in named or not is_code(path))}
            # A brief is often edited last thing in the evening.
            self.users_files |= {path for path in changed if path in named and kind_of(path) == "docs"}
        if blocking := [code(path) for path in changed if path not in self.users_files]:
            raise InputError(
                f"There are uncommitted changes to {listing(blocking)}, which would pass for the run's work. "
                "Commit or stash them, or give the run a tree of its own with --worktree DIR."
            )

    def take_branch(self) -> None:
        """Stay on a branch of the user's. From the default branch, go to the trail's unfinished run or a new branch."""
        with closing(open_project(root=self.root)) as project:
            repo = project.repo
            assert repo
            default = default_branch(repo)
            trunk = ("", default.name if default else "")
            self.branch = repo.branch
            if self.branch not in trunk:
                return
            runs = [run for run in project.runs.all if run.trail == self.root.name(self.trail)]
            if runs and runs[-1].branch_status == "open" and runs[-1].branch not in trunk:
                self.branch = runs[-1].branch
                committing.switch(repo, self.branch)
            else:
                self.branch = _new_branch(repo, self.trail)
                committing.switch(repo, self.branch, create=True)

    def claim_changes(self) -> None:
        """Until `release_changes`, the same command may carry on over what is uncommitted."""
        self.release_changes()
        claim = {"trail": str(self.trail), "branch": self.branch, "users_files": sorted(self.users_files)}
        print(json.dumps(claim), file=self._lock, flush=True)

    def release_changes(self) -> None:
        self._lock.truncate(0)

    @contextmanager
    def leaving_by_products(self) -> Iterator[None]:
        """Files that appear in the block, such as the gate's coverage report, are not the run's work."""
        with closing(Repo(self.root.path)) as repo:
            before = set(repo.untracked)
        yield
        with closing(Repo(self.root.path)) as repo:
            self.users_files.update(path for path in repo.untracked if path not in before and not is_code(path))

    def content(self) -> object:
        """It is equal to an earlier one only if the code is the same."""
        with closing(Repo(self.root.path)) as repo:
            return repo.head, WorkTree(repo, with_untracked=False).untracked_entries(self._changed(repo))

    def commit(self, message: str) -> Committed:
        before = self.content()
        done = self._commit_once(message)
        if done.refusal and self.content() != before:
            return self._commit_once(message)  # a hook that formats files refuses the first time
        return done

    def _commit_once(self, message: str) -> Committed:
        with closing(Repo(self.root.path)) as repo:
            changed = self._changed(repo)
            secrets = [path for path in changed if _gained_a_secret(repo, path)]
            paths = [path for path in changed if path not in secrets]
            if not paths:
                return Committed([], secrets, "")
            refusal = committing.commit(repo, paths, message)
        return Committed([] if refusal else paths, secrets, refusal)

    def _changed(self, repo: Repo) -> list[str]:
        """Without declog's records, which `track` shares, and without caches, builds and nested repositories."""
        status = WorkTree(repo)
        new = [path for path in status.untracked if not (is_generated(path) or (repo.root / path / ".git").exists())]
        paths = {*status.changes, *new} - self.users_files - {self.root.name(self.trail)}
        records = self.root.name(self.root.audit) + "/"
        settings = self.root.name(self.root.config)
        return sorted(path for path in paths if path == settings or not path.startswith(records))


@contextmanager
def locked_tree(root: ProjectPaths, trail: Path) -> Iterator[NightTree]:
    """The system frees the lock when this process ends, however it ends."""
    with closing(Repo(root.path)) as repo:
        path = committing.own_git_folder(repo) / _LOCK
    with path.open("a+", encoding="utf-8") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is working in {root.path}. Wait for it, or give this one a tree with --worktree DIR."
            ) from None
        yield NightTree(root, trail, lock)


def worktree_at(root: ProjectPaths, trail: Path, folder: Path) -> ProjectPaths:
    """The repository's worktree in this folder. Where there is none yet, it starts a new branch at HEAD."""
    folder = Path(os.path.realpath(folder))
    if folder not in worktrees(root.path):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists, and is no worktree of this repository. Give --worktree a new folder.")
        with closing(Repo(root.path)) as repo:
            committing.add_worktree(repo, folder, _new_branch(repo, trail))
    return find_root(folder)


def _new_branch(repo: Repo, trail: Path) -> str:
    return committing.free_branch_name(repo, f"declog/{trail.stem}")


def _gained_a_secret(repo: Repo, path: str) -> bool:
    file = repo.root / path
    if file.is_symlink() or not file.is_file():
        return False
    committed = repo.file_at(repo.head, path)
    if not committed and is_credentials_file(path) and not path.endswith(_TEMPLATES):
        return True
    with file.open("rb") as opened:
        text = opened.read(_LARGEST_SCANNED).decode(errors="replace")
    before = repo.read(committed, _LARGEST_SCANNED).decode(errors="replace") if committed else ""
    # Tests make up passwords. A vendor's token gets no such excuse.
    is_test = kind_of(path) == "test"
    return any(found.text not in before for found in secrets_by_line(text) if found.is_known_by_shape or not is_test)
