"""Which branch a work tree had checked out at each moment, as its reflog tells."""

import re
from bisect import bisect_left, bisect_right
from datetime import datetime
from typing import NamedTuple

from decisionlog.git.repo import Repo

_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_RENAME = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")


class _Entry(NamedTuple):
    """One line of a reflog."""

    second: int
    message: str


class _Switch(NamedTuple):
    """A change of branch. A detached HEAD is named by its commit."""

    second: int
    left: str


class Checkouts:
    """HEAD's changes of branch. `current` is the branch that is checked out now."""

    def __init__(self, repo: Repo, current: str) -> None:
        self._repo = repo
        self._current = current
        self._entries = _reflog(repo, "HEAD")
        matches = ((entry, _SWITCH.match(entry.message)) for entry in self._entries)
        self._switches = [_Switch(entry.second, match[1]) for entry, match in matches if match]

    def at(self, moment: datetime) -> set[str]:
        """The branches that were checked out during this second.

        Empty before the reflog begins, and if HEAD was detached for any of it, since a row may be from that part.
        """
        second = int(moment.timestamp())
        if not self._entries or second < self._entries[0].second:
            return set()
        first = bisect_left(self._switches, second, key=lambda switch: switch.second)
        last = bisect_right(self._switches, second, key=lambda switch: switch.second)
        names = {switch.left for switch in self._switches[first : last + 1]}
        if last == len(self._switches):
            names.add(self._current)
        is_detached = any(not name or _COMMIT_ID.fullmatch(name) for name in names)
        return set() if is_detached else names

    def forerunners(self) -> set[str]:
        """The current branch's earlier names, and the branch that was checked out when it was made from HEAD."""
        entries = _reflog(self._repo, f"refs/heads/{self._current}") if self._current else []
        names = {match[1] for entry in entries if (match := _RENAME.match(entry.message))}
        if entries and entries[0].message.endswith("Created from HEAD"):
            switches = (_SWITCH.match(entry.message) for entry in self._entries if entry.second >= entries[0].second)
            sources = [match[1] for match in switches if match and match[2] in {self._current, *names}]
            names.update(sources[:1])
        return names


def _reflog(repo: Repo, ref: str) -> list[_Entry]:
    """Oldest first."""
    text = repo.ask("log", "--walk-reflogs", "--max-count=20000", "--date=unix", "--format=%gd %gs", ref, "--")
    found = re.findall(r"^\S*@\{(\d+)\} (.*)$", text, re.MULTILINE)
    return [_Entry(int(second), message) for second, message in reversed(found)]
