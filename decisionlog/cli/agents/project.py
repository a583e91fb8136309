"""The project that a host means. Hosts may start a program in any folder, often the home folder."""

import os
from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.trail.paths import ProjectPaths, find_project_root, find_root


def project_at(folder: Path) -> ProjectPaths | None:
    """None if the folder is in no project. A home folder is none, even with dotfiles in git or a stray `.audit`."""
    if not folder.is_dir():
        return None
    root = find_root(folder)
    if os.path.isabs(os.environ.get("DECLOG_DIR", "")):
        return root
    is_home = root.path == Path(os.path.realpath(os.path.expanduser("~")))
    if is_home or not find_project_root(root.path):
        return None
    return root


def project_from_host(named: str | None, fallback: str | None = None) -> ProjectPaths | None:
    """The current folder's project, else the fallback's or Claude Code's. `named` is the folder that `-C` gave."""
    folders = [".", fallback]
    # Claude Code sets this in the environment, but may expand it to "." in a server's arguments.
    if named in (None, "."):
        folders.append(os.environ.get("CLAUDE_PROJECT_DIR"))
    roots = (project_at(Path(folder)) for folder in folders if folder)
    return next(filter(None, roots), None)


def project_to_serve(named: str | None, fallback: str | None = None) -> ProjectPaths:
    root = project_from_host(named, fallback)
    if root is None:
        raise InputError(
            f"{Path.cwd()} is not a project: that is a git repository or a folder with .audit/, other than your home "
            "folder. Start the server as `declog -C PROJECT mcp`, or run `declog init` in the project."
        )
    return root
