"""Commits that hardly need a row: formatting, and small fixes to files that a logged commit changed."""

import re
from collections import Counter
from collections.abc import Sequence

from decisionlog.git.diffs import lines_changed
from decisionlog.git.log import Change, Commit
from decisionlog.git.repo import Repo

_SMALL_FIX_LINES = 10  # added and removed together
_LARGEST_FILE = 2**19
_SAYS_FORMATTING = r"(?i)\b(?:(?:re)?format\w*|\w*fmt|style|lint\w*|prettier|black|isort|whitespace|sort\w* imports)\b"
# Formatters add and remove brackets, commas and semicolons, change quotation marks, and sort imports.
_TOKEN = re.compile(rb"""\w+|[^\w\s,;(){}'"]""")


def minor_commits(repo: Repo, unlogged: Sequence[Commit], logged: Sequence[str]) -> set[Commit]:
    """Those of a run's `unlogged` commits that are minor, given the ids of its `logged` ones.

    What a commit changed decides it. Its subject alone never does.
    """
    if repo.partial:
        return set()  # reading old files would fetch them
    changes = repo.commit_changes
    changes.learn([*logged, *(commit.sha for commit in unlogged)])
    logged_paths = {change.path for change in changes.made_by(logged)}
    minor = set()
    beside_logged = []
    for commit in unlogged:
        made = changes.made_by([commit.sha])
        if not made or not all(change.old and change.new for change in made):
            continue
        if all(_only_formats(repo, commit, change) for change in made):
            minor.add(commit)
        elif all(change.path in logged_paths for change in made):
            beside_logged.append(commit)
    sizes = lines_changed(repo, [commit.sha for commit in beside_logged])
    return minor | {commit for commit in beside_logged if 0 < sizes[commit.sha] <= _SMALL_FIX_LINES}


def _only_formats(repo: Repo, commit: Commit, change: Change) -> bool:
    old = repo.at(commit.parents[0], change.path)
    new = repo.at(commit.sha, change.path)
    if not (old and new) or max(old.size, new.size) > _LARGEST_FILE:
        return False
    before = repo.read(old, _LARGEST_FILE)
    after = repo.read(new, _LARGEST_FILE)
    if re.search(_SAYS_FORMATTING, commit.subject):
        return Counter(_TOKEN.findall(before)) == Counter(_TOKEN.findall(after))
    return b"".join(before.split()) == b"".join(after.split())
