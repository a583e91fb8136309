"""What every call to git overrides, so that a user's settings cannot change an answer."""

import os
from contextlib import suppress
from pathlib import Path

# Any of these would change what a pathspec matches, and git refuses some of them together.
PLAIN_PATHSPECS = {f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}

ENVIRONMENT = {
    **PLAIN_PATHSPECS,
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

GIT = ("git", *(word for name, value in _CONFIG.items() for word in ("-c", f"{name}={value}")))


def environment_for(root: Path) -> dict[str, str]:
    """The variables to set for a work tree. A git hook is given some that would lead every tree to the hook's own."""
    if not {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} & os.environ.keys() or root == Path.cwd():
        return ENVIRONMENT
    git_dir = root / ".git"
    with suppress(OSError):  # a worktree or a submodule has a file that names the folder
        git_dir = root / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir: ").strip()
    return ENVIRONMENT | {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root), "GIT_INDEX_FILE": str(git_dir / "index")}
