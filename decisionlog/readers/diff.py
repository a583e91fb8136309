"""A file's change, and the lines and hunks that differ."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from decisionlog.printable import clean
from decisionlog.redaction import mask

FileKind = Literal["source", "test", "gate", "dependency", "docs"]

MAX_FILE_BYTES = 1024 * 1024

# Returns up to MAX_FILE_BYTES + 1 bytes of one version of a file.
Reader = Callable[[], bytes]

_CONTEXT = 3
_LONGEST_HUNK = 40
_LONGEST_LINE = 300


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
    def mark(self) -> str:
        """The byte order mark that the newest version starts with, if any. `before` and `after` leave it out."""
        read = self._read_before if self.is_deleted else self._read_after
        return "\ufeff" if read().startswith(codecs.BOM_UTF8) else ""

    @cached_property
    def is_utf8(self) -> bool:
        """Whether `before` and `after` lose nothing of the file's bytes."""
        versions = ((self.before, self._read_before), (self.after, self._read_after))
        return all("\ufffd" not in text or read().endswith(text.encode()) for text, read in versions)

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


class DiffLine(NamedTuple):
    """A line of a diff, with the number that it has, or would have, in each version."""

    sign: str  # a space, "-" or "+"
    text: str
    before: int
    after: int


def count_lines(change: FileChange) -> tuple[int, int]:
    """How many lines were added and removed. Both are 0 for a file that is binary or too large."""
    if change.is_binary or change.is_too_large:
        return 0, 0
    before = split_lines(change.before)
    after = split_lines(change.after)
    kept = Indel.similarity(before, after) // 2
    return len(after) - kept, len(before) - kept


def diff_lines(change: FileChange) -> list[DiffLine]:
    """Every line of both versions, in the order of a unified diff. Empty for a file that is binary or too large."""
    if change.is_binary or change.is_too_large:
        return []
    before = split_lines(change.before)
    after = split_lines(change.after)
    lines: list[DiffLine] = []
    added: list[DiffLine] = []  # held back, so that a stretch's removals come before its additions
    for step in Levenshtein.opcodes(before, after):
        old = range(step.src_start, step.src_end)
        new = range(step.dest_start, step.dest_end)
        if step.tag == "equal":
            lines += added
            added = []
            lines += [DiffLine(" ", before[i], i + 1, j + 1) for i, j in zip(old, new, strict=True)]
        else:
            lines += [DiffLine("-", before[i], i + 1, new.start + 1) for i in old]
            added += [DiffLine("+", after[j], old.stop + 1, j + 1) for j in new]
    return lines + added


def added_lines(change: FileChange) -> set[int]:
    """The numbers of the lines that the change added."""
    return {line.after for line in diff_lines(change) if line.sign == "+"}


def hunks(change: FileChange) -> list[Hunk]:
    """The whole diff."""
    return [_hunk(change.path, stretch) for stretch in _stretches(diff_lines(change))]


def first_changed_line(hunk: Hunk) -> int:
    """Its number in the file as it is now."""
    context = takewhile(lambda line: line.startswith(" "), hunk.text.split("\n")[1:])
    return hunk.line + len(list(context))


def hunks_at(change: FileChange, observations: Sequence[Observation]) -> list[Hunk]:
    """The part of the diff that shows each observation, cut to a length that fits a screen."""
    stretches = list(_stretches(diff_lines(change)))
    if not stretches:
        return []
    found: list[Hunk] = []
    shown: set[DiffLine] = set()
    for observation in observations:
        places = ((stretch, index) for stretch in stretches for index in range(len(stretch)))
        stretch, index = min(places, key=lambda place: _distance(place[0][place[1]], observation))
        if stretch[index] in shown:
            continue
        start = max(0, min(index - _CONTEXT, len(stretch) - _LONGEST_HUNK))
        part = stretch[start : start + _LONGEST_HUNK]
        shown.update(part)
        found.append(_hunk(change.path, part))
    return found


def _distance(line: DiffLine, observation: Observation) -> tuple[int, bool]:
    if observation.side == "before":
        return abs(line.before - observation.line), line.sign != "-"
    return abs(line.after - observation.line), line.sign != "+"


def split_lines(text: str) -> list[str]:
    # Not splitlines, which also cuts at form feeds and would upset the line numbers.
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _stretches(lines: list[DiffLine]) -> Iterator[list[DiffLine]]:
    """Changed lines with their context. Changes whose contexts touch share a stretch."""
    start = end = 0
    for index, line in enumerate(lines):
        if line.sign == " ":
            continue
        if not end or index - _CONTEXT > end:
            if end:
                yield lines[start:end]
            start = max(0, index - _CONTEXT)
        end = index + _CONTEXT + 1
    if end:
        yield lines[start:end]


def as_in_hunk(line: DiffLine) -> str:
    return line.sign + line.text[:_LONGEST_LINE]


def _hunk(path: str, lines: list[DiffLine]) -> Hunk:
    before = _range([line.before for line in lines if line.sign != "+"])
    after = _range([line.after for line in lines if line.sign != "-"])
    body = list(map(as_in_hunk, lines))
    return Hunk(path, lines[0].after, "\n".join([f"@@ -{before} +{after} @@", *body]))


def _range(numbers: list[int]) -> str:
    return f"{numbers[0] if numbers else 0},{len(numbers)}"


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
