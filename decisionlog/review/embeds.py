"""The excerpts that a page may embed: files that the branch or its base holds, and output that `declog exec` kept.

A page gets shared, and a cell can name any path, so every other file is refused here.
"""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.printable import clean
from decisionlog.redaction import mask, without_terminal_codes
from decisionlog.regex import Regex
from decisionlog.review.shareable import CommitDiff, Diffs
from decisionlog.run.evidence.preview import cited_lines, read_committed, read_on_disk
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.run.project import Project
from decisionlog.run.proof import Trials
from decisionlog.trail.kept_files import Hashes
from decisionlog.trail.row import Row, is_watched, output_hashes
from decisionlog.trail.watched import PROOF_OF

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_FILE = 4 * 2**20
_LARGEST_PICTURE = 32 * 2**20
_PAGE_BYTES = 6 * 2**20
_FOLD_BYTES = 2 * 2**20  # of those, what folded lines may take
_LINE_BYTES = 40  # what the page adds to each line
_MOST_READS = 600
_NOT_HELD = "No excerpt: neither this branch nor its base holds that commit."
_CONTEXT = 3  # lines around the cited ones
_SHOWN = 24  # lines in a stretch
_MOST_RANGES = 30
_MOST_FOLDED = 200  # lines in one fold
_WIDEST = 600
_KEY_LINES = 120  # how far above a stretch a private key may begin
_SEARCHED_BYTES = 300  # of each line, for a failure
_LARGEST_AS_IT_IS = 2**19
_LONGEST_SIDE = 1600
_MOST_PIXELS = 50_000_000
# Where runners begin to explain a failure, and failing that, any word for one.
_FAILURES = (
    Regex(
        r"^(?:_{2,} .+ _{2,}$|(?:FAIL|ERROR): |\s*--- FAIL|\s*● \S|\s*not ok |---- .+ stdout|\s+1\) |Traceback"
        r"| FAIL .+ > |\[ERROR\] .+<<<|\s*Failed \S+ \[)"
    ),
    Regex(r"\b(?:FAIL(?:ED|URE)?|ERROR|\w*Error:|panic(?:ked)?)(?!\w)|(?i:\berror(?:\[\w+\])?:)|[✗✖×] "),
)

Span = tuple[int, int]  # indexes of lines, without the second


class EmbeddedLine(NamedTuple):
    """One line of an excerpt."""

    number: int
    text: str
    cited: bool = False


class Stretch(NamedTuple):
    """Lines that are shown, or a fold of the lines between two such stretches."""

    lines: Sequence[EmbeddedLine]
    folded: int = 0  # how many lines the fold stands for; it may hold only some


class Embed(NamedTuple):
    """What the page shows under a piece of evidence: lines, commits, a picture, or a note on why there is none."""

    stretches: Sequence[Stretch] = ()
    note: str = ""
    picture: str = ""  # a data: address
    commits: Sequence[CommitDiff] = ()
    more_commits: int = 0


class Embeds:
    """Decides what one page may embed, and stops when the page is full."""

    def __init__(self, project: Project, diffs: Diffs) -> None:
        self._project = project
        self._repo = project.repo
        self._diffs = diffs
        self._made: dict[tuple[Evidence, Hashes | None], Embed] = {}
        self._room = _PAGE_BYTES

    def of(self, row: Row, evidence: Evidence) -> Embed:
        if evidence.matches or evidence.status == "missing" or not (evidence.path or evidence.commit):
            return Embed()
        if not evidence.path:
            return self._commits(row, evidence)
        hashes = output_hashes(row) if evidence.path == self._project.kept_output(row) else None
        key = (evidence, hashes)
        if self._room <= 0 or (key not in self._made and len(self._made) >= _MOST_READS):
            return Embed(note="No excerpt: this page holds as many as it can.")
        if key not in self._made:
            self._made[key] = self._make(row, *key)
        made = self._made[key]
        if not self._has_room_for_folds:
            made = made._replace(
                stretches=[Stretch((), part.folded) if part.folded else part for part in made.stretches]
            )
        lines = (line for stretch in made.stretches for line in stretch.lines)
        self._room -= len(made.picture) + sum(len(line.text) + _LINE_BYTES for line in lines)
        return made

    @property
    def _has_room_for_folds(self) -> bool:
        return self._room > _PAGE_BYTES - _FOLD_BYTES

    def _commits(self, row: Row, evidence: Evidence) -> Embed:
        if is_watched(row):
            return Embed(note="The command ran on this commit.")
        assert evidence.commit
        if not self._diffs.is_held(evidence.commit):
            return Embed(note=_NOT_HELD)
        shas = [evidence.commit]
        if evidence.range_start:
            covered = self._project.resolver.commits_covered(row, evidence.pointer)
            # Git lists what the end reaches. The start is listed too, and may be on another branch.
            shas = [sha for sha in covered if sha != evidence.range_start or self._diffs.is_held(sha)]
        commits = self._diffs.of_commits(shas)
        return Embed(commits=commits, more_commits=len(shas) - len(commits))

    def _make(self, row: Row, evidence: Evidence, hashes: Hashes | None) -> Embed:
        """`hashes` are given for output that `declog exec` kept, which is embedded only if it still matches."""
        if hashes:
            for data in (self._on_disk(evidence.path), self._in_git(evidence)):
                if data is not None and hashes.match(data):
                    if PROOF_OF in row.fields and (trials := Trials.decode(data)):
                        listed = "\n".join(trials.as_lines()).encode()
                        return self._excerpt(listed, evidence, is_output=False, has_failed=False)
                    return self._excerpt(data, evidence, is_output=True, has_failed=row.outcome == "fail")
            return Embed(note="No excerpt: the output as it was kept is not here.")
        entry = self._repo.at(evidence.commit or self._repo.head, evidence.path) if self._repo else None
        if entry and entry.kind != "blob":
            return Embed()
        if self._repo and evidence.commit:
            is_same_now = entry == self._repo.at(self._repo.head, evidence.path)
            if not (is_same_now or self._diffs.is_held(evidence.commit)):
                return Embed(note=_NOT_HELD)
            data = self._in_git(evidence)
        elif self._repo and evidence.path in self._repo.tracked:
            data = self._on_disk(evidence.path)
        else:
            return Embed(note="No excerpt: git does not track it." if evidence.status != "unchecked" else "")
        if data is None:
            return Embed(note="No excerpt of a link, an ignored file or one over 4 MiB.")
        # A cited log may fail whatever its row says.
        return self._excerpt(data, evidence, is_output=evidence.path.endswith((".log", ".out")), has_failed=True)

    def _excerpt(self, data: bytes, evidence: Evidence, *, is_output: bool, has_failed: bool) -> Embed:
        if not data:
            return Embed(note="An empty file.")
        if 0 in data[:8192]:
            if kind := _picture_kind(evidence.path):
                address, note = _picture_address(data, kind)
                return Embed(picture=address, note=note)
            return Embed(note=f"A binary file of {len(data):,} bytes.")
        cited = cited_lines(io.BytesIO(data), len(data), evidence.pointer)
        with_folds = self._has_room_for_folds
        return Embed(_stretches(data, cited, is_output=is_output, has_failed=has_failed, with_folds=with_folds))

    def _in_git(self, evidence: Evidence) -> bytes | None:
        if not (self._repo and evidence.commit) or self._project.resolver.paths.is_ignored(evidence.path):
            return None
        return read_committed(self._repo, evidence.commit, evidence.path, _size_limit(evidence.path))

    def _on_disk(self, path: str) -> bytes | None:
        return read_on_disk(self._project.root.path, path, _size_limit(path))


def _picture_kind(path: str) -> str | None:
    return _PICTURES.get(PurePosixPath(path).suffix.lower())


def _size_limit(path: str) -> int:
    return _LARGEST_PICTURE if _picture_kind(path) else _LARGEST_FILE


def _stretches(
    data: bytes, cited: Sequence[tuple[int, int]], *, is_output: bool, has_failed: bool, with_folds: bool
) -> list[Stretch]:
    lines = data.removesuffix(b"\n").split(b"\n")
    if cited:
        spans = [(first - 1 - _CONTEXT, min(max(first, last) + _CONTEXT, first + _SHOWN)) for first, last in cited]
    elif is_output:
        spans = [(len(lines) - _SHOWN, len(lines))]
        if has_failed and (index := _first_failure(lines)) is not None:
            cited = [(index + 1, index + 1)]
            spans.append((index - 1, index + _SHOWN))
    else:
        spans = [(0, _SHOWN // 2)]

    def read(start: int, end: int) -> list[EmbeddedLine]:
        lead = min(start, _KEY_LINES)
        texts = enumerate(_masked(lines[start - lead : end])[lead:], start + 1)
        return [EmbeddedLine(n, text, any(first <= n <= last for first, last in cited)) for n, text in texts]

    found = []
    done = 0
    for start, end in [*_merged(spans[:_MOST_RANGES], len(lines)), (len(lines), len(lines))]:
        if start > done:
            # The first fold keeps its end, which leads up to what is shown.
            kept = (done, min(start, done + _MOST_FOLDED)) if done else (max(start - _MOST_FOLDED, 0), start)
            found.append(Stretch(read(*kept) if with_folds else (), start - done))
        if end > start:
            found.append(Stretch(read(start, end)))
        done = end
    return found


def _merged(spans: Sequence[Span], length: int) -> Iterator[Span]:
    """In order, within the file, and joined where they touch."""
    inside = sorted((max(start, 0), min(end, length)) for start, end in spans if start < length)
    current = None
    for start, end in inside:
        if current and start > current[1]:
            yield current
            current = None
        current = (current[0], max(current[1], end)) if current else (start, end)
    if current:
        yield current


def _first_failure(lines: Sequence[bytes]) -> int | None:
    texts = [without_terminal_codes(line[:_SEARCHED_BYTES].decode("utf-8", "replace")).rstrip() for line in lines]
    matches = (index for pattern in _FAILURES for index, text in enumerate(texts) if pattern.search(text))
    return next(matches, None)


def _masked(lines: list[bytes]) -> list[str]:
    """The lines as text. They are masked together, since a key can span lines, and only then shortened."""
    last_drawn = (line.rstrip(b"\r").rpartition(b"\r")[2][: _WIDEST + 2000] for line in lines)
    plain = (without_terminal_codes(line.decode("utf-8", "replace")) for line in last_drawn)
    text = mask("\n".join(clean(line.expandtabs(4)) for line in plain))
    return [line if len(line) <= _WIDEST else f"{line[:_WIDEST]} … (line cut)" for line in text.split("\n")]


def _picture_address(data: bytes, kind: str) -> tuple[str, str]:
    """A `data:` address, and a note if the picture was scaled down. The address is empty if it cannot be."""
    if len(data) <= _LARGEST_AS_IT_IS:
        return _address(data, kind), ""
    from PIL import Image

    smaller = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
        width, height = image.size
        if width * height > _MOST_PIXELS:
            return "", f"A picture of {width:,} × {height:,}, too large to scale down."
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        image.convert("RGBA").save(smaller, "WEBP", quality=70)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return "", "Not a picture that can be read."
    return _address(smaller.getvalue(), "webp"), f"Scaled down from {width:,} × {height:,} and {len(data):,} bytes."


def _address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
