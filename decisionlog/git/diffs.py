"""The files that differ between commits."""

from collections.abc import Sequence

from decisionlog.git.log import RAW_FORMAT, Change, parse_changes
from decisionlog.git.repo import Repo


def between(repo: Repo, start: str, end: str) -> list[Change]:
    """Each file that differs between two commits. A moved file is a deletion and an addition."""
    text = repo.run("diff-tree", "-r", "--raw", "--no-abbrev", "--no-renames", "-z", start, end, "--")
    return list(parse_changes(text))


def made_by(repo: Repo, shas: Sequence[str]) -> list[Change]:
    """What each of these commits changed, in the order given."""
    if not shas:
        return []
    text = repo.run("log", "--no-walk=unsorted", "--stdin", *RAW_FORMAT, lines=(f"{sha}\n" for sha in shas))
    return list(parse_changes(text))
