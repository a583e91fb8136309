"""Changes and hunks with their secrets masked."""

from collections.abc import Sequence

from decisionlog.changes.model import FileChange, Hunk
from decisionlog.printable import clean
from decisionlog.redaction import mask


def masked(change: FileChange) -> FileChange:
    """Whole files are masked: a hunk can begin in the middle of a key, or cut a token short."""
    return FileChange.of_texts(change.path, mask(change.before), mask(change.after))


def hunk_lines(hunks: Sequence[Hunk], most: int) -> list[str]:
    """Masked, without control characters, and cut to `most` lines with a line that says so."""
    text = mask("\n".join(hunk.text for hunk in hunks))
    lines = [clean(line.expandtabs(4)) for line in text.split("\n") if line]
    if len(lines) > most:
        lines[most:] = [f"… {len(lines) - most:,} more lines"]
    return lines
