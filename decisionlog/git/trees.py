"""The files of commits, as git identifies them."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from decisionlog.git.log import between

if TYPE_CHECKING:
    from decisionlog.git.repo import Repo

# An entry is a file's mode, kind and id, as `git ls-tree` prints them: "100644 blob 3b18e5...".
# `Entries` maps paths to them.
Entries = dict[str, str]

ABSENT = ""  # the entry of a file that is not there
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
NO_MODE = "000000"
_LOOKED_UP_SINGLY = 200  # for more paths, listing the whole commit is quicker


def entry(mode: str, sha: str) -> str:
    if mode == NO_MODE:
        return ABSENT
    kind = "commit" if mode == SUBMODULE_MODE else "blob"
    return f"{mode} {kind} {sha}"


def id_in(file_entry: str) -> str:
    return file_entry.rpartition(" ")[2]


def files_of(repo: "Repo", commit: str | None) -> Entries:
    """Every file of a commit. None stands for the time before the first commit."""
    if commit is None:
        return {}
    files = {}
    for record in repo.run("ls-tree", "-r", "-z", commit).split("\0")[:-1]:
        file_entry, _, path = record.partition("\t")
        files[path] = file_entry
    return files


def ids_of_files(repo: "Repo", commit: str | None, paths: Collection[str]) -> dict[str, str]:
    """The ids that a commit has for these paths, as far as the clone holds their contents."""
    if len(paths) <= _LOOKED_UP_SINGLY or repo.partial:
        return {path: found.sha for path in paths if (found := repo.at(commit, path))}
    files = files_of(repo, commit)
    return {path: id_in(files[path]) for path in paths if path in files}


def changes_between(repo: "Repo", old: str | None, new: str | None) -> Entries:
    """The files that differ between two commits, as `new` has them."""
    if old == new:
        return {}
    if old is None:
        return files_of(repo, new)
    if new is None:
        return dict.fromkeys(files_of(repo, old), ABSENT)
    return {change.path: entry(change.mode, change.new or "") for change in between(repo, old, new)}
