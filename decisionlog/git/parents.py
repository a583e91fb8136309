"""A commit's parents, as the commit itself gives them."""

from decisionlog.git.repo import Repo


def recorded_parents(repo: Repo, commit: str) -> list[str]:
    """Also at the edge of a shallow clone, where git otherwise hides them."""
    header = repo.ask("cat-file", "commit", commit).partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
