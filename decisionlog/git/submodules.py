"""What a repository records about its submodules."""

from decisionlog.git.repo import Repo
from decisionlog.git.trees import SUBMODULE_MODE


def pinned_commit(repo: Repo, commit: str, folder: str) -> str | None:
    """The submodule's commit as of a commit of the repository that holds it."""
    words = repo.ask("--literal-pathspecs", "ls-tree", commit, "--", folder).split()
    if words[:1] != [SUBMODULE_MODE]:
        return None
    return words[2]
