"""Which branch a work tree had checked out at each moment, as its reflog tells."""

import re
from bisect import bisect_left, bisect_right
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from decisionlog.git.log import branch_tip
from decisionlog.git.repo import Repo
from decisionlog.grouping import group_by
from decisionlog.regex import Regex

_SWITCH = Regex(r"checkout: moving from (\S+) to (\S+)")
_RENAME = Regex(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")
_COMMIT_ID = Regex(r"[0-9a-f]{40,64}")
_COMMITS = ("commit", "cherry-pick", "revert", "am:")  # how the message of a new commit starts


class _Entry(NamedTuple):
    """One line of a reflog."""

    second: int
    commit: str
    message: str


class _Switch(NamedTuple):
    """A change of branch. A detached HEAD is named by its commit."""

    second: int
    left: str
    left_at: str  # the commit
    had_committed: bool  # since the switch before


class Checkouts:
    """HEAD's changes of branch, and what each branch's own reflog says."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._of_branch: dict[str, list[_Entry]] = {}
        self._names: dict[tuple[int, int], list[str]] = {}  # by the indexes of two switches

    def at(self, moment: datetime) -> list[str]:
        """The branches that were checked out during this second, sorted.

        Empty before the reflog begins, and if HEAD was detached for any of it, since a row may be from that part.
        """
        second = int(moment.timestamp())
        if not self._entries or second < self._entries[0].second:
            return []
        first = bisect_left(self._switches, second, key=lambda switch: switch.second)
        last = bisect_right(self._switches, second, key=lambda switch: switch.second)
        if (first, last) not in self._names:
            self._names[first, last] = self._names_between(first, last)
        return self._names[first, last]

    def _names_between(self, first: int, last: int) -> list[str]:
        names = {switch.left for switch in self._switches[first : last + 1]}
        if last == len(self._switches):
            names.add(self._repo.checked_out_branch)
        is_detached = any(not name or _COMMIT_ID.fullmatch(name) for name in names)
        return [] if is_detached else sorted(names)

    @cached_property
    def forerunners(self) -> set[str]:
        """The branch's earlier names, and the branch that was checked out when it was made from HEAD."""
        branch = self._repo.branch
        entries = self._reflog_of(branch) if branch else []
        names = {match[1] for entry in entries if (match := _RENAME.match(entry.message))}
        if entries and entries[0].message.endswith("Created from HEAD"):
            switches = (_SWITCH.match(entry.message) for entry in self._entries if entry.second >= entries[0].second)
            sources = [match[1] for match in switches if match and match[2] in {branch, *names}]
            names.update(sources[:1])
        return names

    def created(self, branch: str) -> datetime | None:
        """When a branch was made here. None if that is not known, or if it only copies a remote's."""
        entries = self._reflog_of(branch)
        if not entries or not entries[0].message.startswith("branch: Created from"):
            return None
        if entries[0].message.endswith(f"/{branch}"):
            return None
        return datetime.fromtimestamp(entries[0].second, UTC)

    def has_committed_on(self, branch: str) -> bool:
        if any(switch.had_committed for switch in self._leaving.get(branch, ())):
            return True
        return any(entry.message.startswith(_COMMITS) for entry in self._reflog_of(branch))

    def left_at(self, branch: str) -> str | None:
        """The commit that a deleted branch last had checked out, before its name was used again."""
        created = self.created(branch)
        switches = self._leaving.get(branch, [])
        earlier = [switch for switch in switches if not created or switch.second <= created.timestamp()]
        return earlier[-1].left_at if earlier else None

    @cached_property
    def _entries(self) -> list[_Entry]:
        return _reflog(self._repo, "HEAD")

    @cached_property
    def _switches(self) -> list[_Switch]:
        switches = []
        commit = ""
        has_committed = False
        for entry in self._entries:
            if match := _SWITCH.match(entry.message):
                switches.append(_Switch(entry.second, match[1], commit, has_committed))
                has_committed = False
            has_committed = has_committed or entry.message.startswith(_COMMITS)
            commit = entry.commit
        return switches

    @cached_property
    def _leaving(self) -> dict[str, list[_Switch]]:
        return group_by(self._switches, lambda switch: switch.left)

    def _reflog_of(self, branch: str) -> list[_Entry]:
        if branch not in self._of_branch:
            exists = branch_tip(self._repo, branch) is not None
            self._of_branch[branch] = _reflog(self._repo, f"refs/heads/{branch}") if exists else []
        return self._of_branch[branch]


def _reflog(repo: Repo, ref: str) -> list[_Entry]:
    """Oldest first."""
    text = repo.ask("log", "--walk-reflogs", "--max-count=20000", "--date=unix", "--format=%H %gd %gs", ref, "--")
    found = re.findall(r"^(\w+) \S*@\{(\d+)\} (.*)$", text, re.MULTILINE)
    return [_Entry(int(second), commit, message) for commit, second, message in reversed(found)]
