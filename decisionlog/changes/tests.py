"""Reads a diff for tests that it weakens."""

from collections.abc import Sequence

from decisionlog.changes.kinds import kind_of
from decisionlog.changes.model import FileChange, Reading, Unread


def can_read_tests(path: str) -> bool:
    """Whether the file is in a language whose tests are understood."""
    return False


def weakened_tests(files: Sequence[FileChange]) -> Reading:
    """What the changes take away from tests that existed before them."""
    return Reading([], [Unread(file.path, "no reader knows it") for file in files if kind_of(file.path) == "test"])
