"""What lies in and beside a work tree: nested folders of one name, submodules and linked worktrees."""

import os
from pathlib import Path

from decisionlog.git.launcher import Git


def files_in_folders(root: Path, name: str) -> list[str]:
    """The `.tsv` files directly in any folder of this name, tracked or not.

    The folder itself may be ignored. Other ignored folders, such as `node_modules`, are not searched.
    """
    not_ignored = (f"--exclude=!{name}/", f"--exclude=!**/{name}/*")
    options = ("-z", "--cached", "--others", "--exclude-standard", *not_ignored)
    listing = ask_git(root, "ls-files", *options, "--", f":(glob,icase)**/{name}/*.tsv")
    return sorted(set(listing.split("\0")) - {""})


def submodule_folders(root: Path) -> list[str]:
    """The submodules that `.gitmodules` names, from the root. They need not be checked out."""
    if not (root / ".gitmodules").is_file():
        return []
    listing = ask_git(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    folders = {entry.partition("\n")[2].rstrip("/") for entry in listing.split("\0")}
    return sorted(folder for folder in folders if _is_below(root, folder))


def worktrees(root: Path) -> list[Path]:
    """The folders of the repository's worktrees that still exist, the main one first."""
    if (root / ".git").is_dir() and not (root / ".git/worktrees").exists():
        return [root]
    lines = ask_git(root, "worktree", "list", "--porcelain").split("\n")
    folders = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [Path(os.path.realpath(folder)) for folder in folders if is_work_tree(Path(folder))]


def main_worktree(root: Path) -> Path | None:
    """For a linked worktree, the folder of the main one. A bare repository has none."""
    if not (root / ".git").is_file():
        return None
    first = ask_git(root, "worktree", "list", "--porcelain").partition("\n")[0]
    folder = Path(os.path.realpath(root / first.removeprefix("worktree ")))
    if folder == root or not is_work_tree(folder):
        return None
    return folder


def is_work_tree(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _is_below(root: Path, folder: str) -> bool:
    """Anyone can write `.gitmodules`, so a path that climbs out or passes through a link is refused."""
    return (
        root in Path(os.path.realpath(root / folder)).parents and os.path.realpath(root / folder) == f"{root / folder}"
    )


def ask_git(root: Path, *args: str) -> str:
    """A command's output. It is empty where there is no repository, or no git."""
    if not is_work_tree(root):
        return ""
    try:
        return Git(root).ask(*args)
    except ImportError:
        return ""
