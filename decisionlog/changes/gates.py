"""Reads a diff for checks that it loosens."""

from collections.abc import Sequence

from decisionlog.changes.kinds import kind_of
from decisionlog.changes.model import FileChange, Reading, Unread


def loosened_gates(files: Sequence[FileChange]) -> Reading:
    """What the changes loosen in CI, test, lint, type, coverage and hook settings."""
    return Reading([], [Unread(file.path, "no reader knows it") for file in files if kind_of(file.path) == "gate"])
