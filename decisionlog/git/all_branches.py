"""Versions of files on any branch, not only in HEAD's history."""

from collections.abc import Iterable, Iterator

from decisionlog.git.log import RAW_FORMAT, Change, parse_changes
from decisionlog.git.repo import Repo


def branch_tip(repo: Repo, branch: str) -> str | None:
    """None if there is no such local branch."""
    if not (branch and branch.isprintable()):
        return None
    tip = repo.lookup(f"refs/heads/{branch}")
    return tip.sha if tip else None


def changes_anywhere(repo: Repo, suffix: str, paths: Iterable[str], *, with_reflogs: bool = False) -> Iterator[Change]:
    """Every change to these paths and to files with this suffix, on any branch, tag or HEAD. Stashes are left out."""
    pathspecs = [f":(icase)*{suffix}"]
    pathspecs += [f":(literal){path}" for path in paths if not path.lower().endswith(suffix)]
    starts = ["--exclude=refs/stash", "--all"]
    if with_reflogs:
        starts.append("--reflog")
    return parse_changes(repo.ask("log", "--full-history", "-m", *RAW_FORMAT, *starts, "--", *pathspecs))
