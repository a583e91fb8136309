"""A file's change with its secrets masked, to take hunks from."""

from decisionlog.changes.model import FileChange
from decisionlog.redaction import mask


def masked(change: FileChange) -> FileChange:
    """Whole files are masked: a hunk can begin in the middle of a key, or cut a token short."""
    return FileChange.of_texts(change.path, mask(change.before), mask(change.after))
