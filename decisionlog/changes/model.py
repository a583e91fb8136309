"""A changed file, and what can be seen in one."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

FileKind = Literal["source", "test", "gate", "dependency", "docs"]

MAX_FILE_BYTES = 1024 * 1024

# Returns up to MAX_FILE_BYTES + 1 bytes of one version of a file.
Reader = Callable[[], bytes]


class FileChange:
    """One file before and after a run. A version is read only when it is first asked for.

    A file that moved is two changes: a deletion and an addition.
    """

    def __init__(self, path: str, read_before: Reader | None, read_after: Reader | None) -> None:
        self.path = path
        self.is_new = read_before is None
        self.is_deleted = read_after is None
        self._read_before = read_before or bytes
        self._read_after = read_after or bytes

    @classmethod
    def of_texts(cls, path: str, before: str | None, after: str | None) -> "FileChange":
        """None stands for a file that is absent."""
        return cls(path, None if before is None else before.encode, None if after is None else after.encode)

    @cached_property
    def before(self) -> str:
        """Empty for a new file."""
        return self._read_before().decode("utf-8-sig", "replace")

    @cached_property
    def after(self) -> str:
        """Empty for a deleted file."""
        return self._read_after().decode("utf-8-sig", "replace")

    @cached_property
    def is_too_large(self) -> bool:
        return max(len(self.before.encode()), len(self.after.encode())) > MAX_FILE_BYTES

    @property
    def is_binary(self) -> bool:
        return "\0" in self.before or "\0" in self.after


class Hunk(NamedTuple):
    """One stretch of a unified diff."""

    path: str
    line: int  # where it starts in the file as it is now
    text: str  # the `@@` line, then lines that start with a space, `-` or `+`


class Observation(NamedTuple):
    """One thing that a diff does, such as skipping a test."""

    path: str
    what: str  # what was seen, as a clause: "`test_tax` was deleted"
    line: int  # counted from 1, in the version that `side` names
    side: Literal["before", "after"] = "after"


class Unread(NamedTuple):
    """A file that could not be examined."""

    path: str
    why: str  # a clause: "it does not parse as Python"


class Reading(NamedTuple):
    """What was seen in some changed files, and which of them could not be examined."""

    observations: list[Observation]
    unread: list[Unread]
