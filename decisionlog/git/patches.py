"""Git's own text for commits and differences. Each function returns at most `limit` bytes."""

from collections.abc import Iterable

from decisionlog.git.repo import Repo

# A repository's settings can name programs for git to run on a diff.
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv")
_SHOW = ("show", *_PLAIN_DIFF, "--no-show-signature", "-m", "--first-parent")


def commit_patch(repo: Repo, commit: str, limit: int) -> bytes:
    """A commit's message, author, date and patch."""
    heading = ("--format=%s%n%an · %ad%+b", "--date=format-local:%b %d %H:%M")
    return repo.start_of(limit, *_SHOW, *heading, "--shortstat", "--patch", commit, "--")


def range_subjects(repo: Repo, start: str, end: str, limit: int) -> bytes:
    """One line for each of the newest 50 commits in `start..end`."""
    options = ("--no-color", "--no-show-signature", "-50", "--format=%h %s")
    return repo.start_of(limit, "log", *options, f"{start}..{end}", "--")


def range_patch(repo: Repo, start: str, end: str, limit: int) -> bytes:
    """What the commits in `start..end` changed, as one patch."""
    return repo.start_of(limit, "diff", *_PLAIN_DIFF, f"{start}...{end}", "--")


def work_tree_patch(repo: Repo, commit: str, paths: Iterable[str], limit: int) -> bytes:
    """How these paths differ between a commit and the work tree, or the branch that stands in for it."""
    pathspecs = [f":(literal){path}" for path in paths]
    sides = [commit] if repo.is_checked_out else [commit, repo.tip]
    return repo.start_of(limit, "diff", *_PLAIN_DIFF, *sides, "--", *pathspecs)
