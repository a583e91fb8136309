"""Who is at the keyboard."""

import getpass
from contextlib import suppress

from decisionlog.git.repo import open_repo
from decisionlog.trail.paths import ProjectPaths


def current_user(root: ProjectPaths) -> str:
    """Git's user name, else the login name."""
    with open_repo(root.path) as repo:
        if repo and (name := repo.config_value("user.name")):
            return name
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return "unknown"
