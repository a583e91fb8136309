"""Read only those rows of a long trail that can bear on another trail."""

from collections.abc import Iterator
from pathlib import Path

from decisionlog.trail.append import HEADER
from decisionlog.trail.reader import HEAD_BYTES, Trail, parse, read_bytes, read_trail
from decisionlog.trail.row import field_items
from decisionlog.trail.trailset import TrailSet

_LINKS = ("supersedes", "resolves")
# A row with none of these fields changes no other trail's rows, and is no run of the tests.
_TELLING_FIELDS = (*_LINKS, "command")


def skim_trail(path: Path, name: str) -> Trail:
    """A short trail, or one in an unusual form, is read whole."""
    if read_bytes(path, name, len(HEADER)) != HEADER:
        return read_trail(path, name)
    data = read_bytes(path, name)
    if len(data) <= HEAD_BYTES or b"\r" in data:
        return parse(name, data)
    trail = parse(name, HEADER)
    trail.is_skimmed = True
    read_to = len(HEADER)
    for start, end in sorted(set(_telling_lines(data))):
        trail.lines += data.count(b"\n", read_to, start)
        trail.feed(data[start:end])
        read_to = end
    return trail


def lacks_linked_rows(trailset: TrailSet) -> bool:
    """Whether a row that was asked for links to one that skimming may have passed over."""
    if not trailset.skimmed:
        return False
    links = (value for row in trailset.rows if row.fields for name in _LINKS for value in field_items(row, name))
    return not all(map(trailset.linked, links))


def _telling_lines(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends that has a brace before the name of a telling field."""
    if b"{" not in data:
        return
    lowered = data.lower()
    for name in map(str.encode, _TELLING_FIELDS):
        end = 0
        while (found := lowered.find(name, end)) >= 0:
            start = lowered.rfind(b"\n", 0, found) + 1
            end = lowered.find(b"\n", found) + 1 or len(data)
            if b"{" in lowered[start : lowered.rfind(name, start, end)]:
                yield start, end
