"""The signs that history was rewritten after a row was written. A fresh clone has them too."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import islice, takewhile

from decisionlog.git.ancestry import Ancestry
from decisionlog.git.log import Commit
from decisionlog.git.repo import Repo
from decisionlog.regex import Regex
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.trail.row import Row

_SITTING = timedelta(hours=12)  # a commit that is older than this was not made in the row's sitting
_JUST_BEFORE = timedelta(minutes=45)
_MOST_EARLIER = 200  # commits that are looked at, for one row
_MOST_NEAREST = 20
_MOST_LATER = 50
# What GitHub, `git merge --squash`, `git rebase`, Bitbucket and Azure DevOps write, or a person who says so.
_SQUASH_SUBJECT = Regex(r"\([#!]\d+\)$|\(pull request #\d+\)$|^Merged PR \d+:|^[Ss]quash(?:ed)?\b")
_SQUASH_BODY = Regex(r"(?m)^(?:Squashed commit of the following:|# This is a combination of \d+ commits)")
_NAMED = Regex(r"(?m)^(?:\(cherry picked from )?commit ([0-9a-f]+)\)?$")
_GITHUB = "noreply@github.com"


class RewriteSigns:
    """Reads the dates and messages of the commits around a row."""

    def __init__(self, repo: Repo, ancestry: Ancestry, history: TrailHistory, audit: str) -> None:
        self._repo = repo
        self._ancestry = ancestry
        self._history = history
        self._audit = audit
        self.has_work = cache(self._has_work)
        self.says_squashed = cache(self._says_squashed)

    def holder(self, row: Row) -> Commit | None:
        """The commit that added the row."""
        return self._ancestry.get(self._history.added.get(row.id))

    def is_by_writer(self, commit: Commit, row: Row) -> bool:
        """Whether its author committed the row, or is who commits here."""
        holder = self.holder(row)
        return commit.email == self._repo.user_email or (holder is not None and commit.email == holder.email)

    def rewritten_before(self, row: Row, until: datetime) -> list[Commit]:
        """The work that was authored shortly before this time and committed after the row, oldest first.

        The writer's own commits, if there are any. Other people's are rebased too, as they are merged.
        """
        later = [commit for commit in self._authored_before(until) if _is_recommitted(commit, row)]
        work = sorted(filter(self.has_work, later), key=self._ancestry.position)
        return [commit for commit in work if self.is_by_writer(commit, row)] or work

    def last_rewritten(self, row: Row, until: datetime) -> Commit | None:
        """The writer's last commit that was authored shortly before this time and committed after the row."""
        for commit in self._authored_before(until, _MOST_NEAREST):
            if _is_recommitted(commit, row) and self.is_by_writer(commit, row):
                return commit
        return None

    def has_kept_commit(self, row: Row, until: datetime) -> bool:
        """Whether the writer has a commit from just before this time, besides the one that added the row."""
        recent = takewhile(lambda commit: until - commit.authored <= _JUST_BEFORE, self._authored_before(until))
        return any(self.is_by_writer(commit, row) and commit != self.holder(row) for commit in recent)

    def follows_newer_commit(self, commit: Commit, time: datetime) -> bool:
        """Whether its parent was committed after this time."""
        parents = filter(None, map(self._ancestry.get, commit.parents))
        return any(parent.committed > time for parent in parents)

    def work_after(self, row: Row) -> list[Commit]:
        """The first commits that may hold what was committed before the row, had it been squashed."""
        holder = self.holder(row)
        later = list(islice(self._ancestry.authored_since(row.time), _MOST_LATER)) if row.time else []
        if holder:
            position = self._ancestry.position
            later = [commit for commit in later if position(commit) < position(holder)]
            later = [*(commit for commit in later if commit.email == holder.email), holder]
        return list(filter(self.has_work, later))

    def _says_squashed(self, commit: Commit) -> bool:
        if _SQUASH_SUBJECT.search(commit.subject) or _SQUASH_BODY.search(self._ancestry.message(commit)):
            return True
        # Whoever presses the button can rewrite the message. Rebasing would have kept the author date.
        return commit.authored == commit.committed and self._ancestry.committer_email(commit) == _GITHUB

    def names(self, commit: Commit, id: str) -> bool:
        """Whether git wrote this id into the message, as it does for a squash, and for `cherry-pick -x`."""
        return any(named.startswith(id) for named in _NAMED.findall(self._ancestry.message(commit)))

    def _has_work(self, commit: Commit) -> bool:
        """Whether it changed anything besides trails and the other records."""
        trails = self._history.trailset.by_name
        paths = (change.path for change in self._ancestry.changes(commit))
        return any(not (path.startswith(self._audit) or "/.audit/" in path or path in trails) for path in paths)

    def _authored_before(self, time: datetime, most: int = _MOST_EARLIER) -> Iterator[Commit]:
        earlier = islice(self._ancestry.authored_until(time), most)
        return takewhile(lambda commit: time - commit.authored <= _SITTING, earlier)


def _is_recommitted(commit: Commit, row: Row) -> bool:
    return row.time is not None and commit.committed > max(row.time, commit.authored)
