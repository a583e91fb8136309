"""What a piece of evidence holds, in a bounded amount of time and memory. Nothing is run or fetched."""

import io
import os
import stat
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple

from decisionlog.git import patches
from decisionlog.git.repo import Repo
from decisionlog.printable import clean
from decisionlog.run.evidence import excerpts
from decisionlog.run.evidence.pointers import Pointer
from decisionlog.run.evidence.resolver import Evidence, EvidenceResolver
from decisionlog.trail.journal import file_or_copy
from decisionlog.trail.row import Row

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_LOGS = (".log", ".out")
_MOST_LINES = 2000
_LARGEST_BLOB = 32 * 1024 * 1024
_MOST_PIXELS = 25_000_000

PreviewKind = Literal["source", "log", "patch", "listing", "picture", "none"]


class Preview(NamedTuple):
    """The part of a piece of evidence that is shown beside its row."""

    kind: PreviewKind
    lines: Sequence[str] = ()  # safe to draw
    note: str = ""  # what was left out, or why there is nothing to show
    first: int | None = None  # the number of the first line, where lines have numbers
    cited: tuple[tuple[int, int], ...] = ()
    picture: "Image | None" = None
    partial: bool = False  # opening the file shows more: further lines, or the picture at full size


def preview(resolver: EvidenceResolver, evidence: Evidence) -> Preview:
    """The commit, folder or file that the evidence points at, as of its row."""
    try:
        if evidence.pointer.kind == "commit" and evidence.commit and resolver.repo:
            return _commit(resolver.repo, evidence, evidence.commit)
        if evidence.matches:
            return _listing(evidence.matches)
        if evidence.path:
            return _path(resolver, evidence)
        return Preview("none")
    except (FileNotFoundError, NotADirectoryError):
        return Preview("none")
    except OSError as error:
        return Preview("none", note=f"Cannot read it: {error.strerror}.")


def since_then(resolver: EvidenceResolver, row: Row, evidence: Evidence) -> Preview:
    """The cited file as it was, against the work tree."""
    repo = resolver.repo
    if evidence.pointer.kind != "path" or not evidence.path:
        return Preview("none", note="Only a cited file can be compared with now.")
    if repo is None:
        return Preview("none", note="Without git there is no earlier version to compare with.")
    first_cited = next(filter(None, resolver.cited_commits(row)), None)
    then = evidence.commit or first_cited or resolver.commit_as_of(row, row.time)
    paths = [path for path in evidence.matches[:200] or [evidence.path] if repo.at(then, path)]
    if not (then and paths):
        return Preview("none", note="Git has no version of it from the time of the row.")
    patch = _patch(patches.work_tree_patch(repo, then, paths, excerpts.WINDOW_BYTES))
    if not patch.lines:
        return Preview("none", note=f"The same now as in {then[:7]}.")
    return patch._replace(lines=[f"From {then[:7]} to now", *patch.lines])


def read_committed(repo: Repo, commit: str, path: str, limit: int) -> bytes | None:
    """A whole file as it was in a commit. None for a link, a folder or a file over `limit` bytes."""
    blob = repo.file_at(commit, path)
    if blob is None or blob.size > limit or not repo.is_regular_file(commit, path):
        return None
    return repo.read(blob, limit)


def read_final(resolver: EvidenceResolver, path: str, limit: int) -> bytes | None:
    """A whole file as the branch has it now. For one that is not checked out, that is as it was committed."""
    repo = resolver.repo
    if repo and not repo.is_checked_out and path in repo.tracked:
        return read_committed(repo, repo.tip, path, limit)
    return read_on_disk(resolver.root.path, path, limit)


def read_on_disk(root: Path, path: str, limit: int) -> bytes | None:
    """A whole regular file under `root`, or the journal's copy of kept output that has gone.

    None if it is unreadable, behind a link or over `limit` bytes.
    """
    file = root / path
    try:
        # A link anywhere on the way makes the two spellings differ.
        if os.path.realpath(file) != str(file) or not file.is_relative_to(root):
            return None
        file = file_or_copy(file)
        if not file.is_file() or file.stat().st_size > limit:
            return None
        return file.read_bytes()
    except OSError:
        return None


def cited_lines(file: BinaryIO, size: int, pointer: Pointer) -> tuple[tuple[int, int], ...]:
    """The line ranges that a pointer gives, or else the line that holds its anchor."""
    if pointer.lines:
        return pointer.lines
    if line := excerpts.line_of(file, size, pointer.anchor):
        return ((line, line),)
    return ()


def _commit(repo: Repo, evidence: Evidence, sha: str) -> Preview:
    limit = excerpts.WINDOW_BYTES
    if not evidence.range_start:
        return _patch(patches.commit_patch(repo, sha, limit))
    subjects = _patch(patches.range_subjects(repo, evidence.range_start, sha, limit))
    patch = _patch(patches.range_patch(repo, evidence.range_start, sha, limit))
    return patch._replace(lines=[*subjects.lines, "", *patch.lines])


def _patch(data: bytes) -> Preview:
    lines = excerpts.safe_lines(data, _MOST_LINES)
    if len(data) == excerpts.WINDOW_BYTES or len(lines) == _MOST_LINES:
        return Preview("patch", lines, "The patch goes on; git has the rest.")
    return Preview("patch", lines)


def _listing(names: Sequence[str]) -> Preview:
    note = ""
    if not names:
        note = "An empty folder."
    elif len(names) > _MOST_LINES:
        note = f"Only {_MOST_LINES:,} entries are shown."
    return Preview("listing", [clean(name) for name in names[:_MOST_LINES]], note)


def _path(resolver: EvidenceResolver, evidence: Evidence) -> Preview:
    repo = resolver.repo
    then = repo.at(evidence.commit, evidence.path) if repo else None
    if repo and then and then.kind == "tree":
        return _listing(repo.folder_names(then, excerpts.WINDOW_BYTES))
    # A large file that has not changed is read from the disk, where any line of it is within reach.
    is_on_disk = evidence.status == "found" and repo is not None and repo.is_checked_out
    if repo and then and then.kind == "blob" and (then.size <= _LARGEST_BLOB or not is_on_disk):
        data = repo.read(then, _LARGEST_BLOB)
        shown = _file(io.BytesIO(data), len(data), evidence)
        if len(data) < then.size:
            note = f"Only the first {len(data):,} of its {then.size:,} bytes at the time were read."
            return shown._replace(note=note, partial=False)
        return shown
    return _on_disk(file_or_copy(resolver.root.path / evidence.path), evidence)


def _on_disk(path: Path, evidence: Evidence) -> Preview:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        with os.scandir(path) as entries:
            names = [entry.name + "/" * entry.is_dir() for entry in islice(entries, _MOST_LINES + 1)]
        return _listing(sorted(names))
    if not stat.S_ISREG(status.st_mode):
        return Preview("none", note="A pipe, socket or device, which is never opened.")
    with path.open("rb") as file:
        return _file(file, status.st_size, evidence)


def _file(file: BinaryIO, size: int, evidence: Evidence) -> Preview:
    ending = Path(evidence.path).suffix.lower()
    if not size:
        return Preview("none", note="An empty file.")
    if ending in PICTURES:
        return _picture(file, size)
    if 0 in file.read(min(size, 8192)):
        return Preview("none", note=f"A binary file of {size:,} bytes.")
    cited = cited_lines(file, size, evidence.pointer)
    if ending in _LOGS and not cited:
        end = excerpts.ending(file, size)
        note = "" if end.first == 1 else f"The end of {size:,} bytes."
        return Preview("log", end.lines, note, end.first)
    wanted = max(cited[0][0], 1) if cited else 1
    part = excerpts.around(file, size, wanted)
    if part is None:
        searched = "the file"
        if size >= _LARGEST_BLOB:
            searched = f"the {min(size, excerpts.SCAN_BYTES):,} bytes read"
        return Preview("none", note=f"Line {wanted:,} is not in {searched}.")
    note = "The file goes on." if part.more else ""
    return Preview("source", part.lines, note, part.first, cited, partial=part.more)


def _picture(file: BinaryIO, size: int) -> Preview:
    from PIL import Image

    too_large = Preview("none", note="A picture too large to draw here.", partial=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=("PNG", "JPEG", "GIF", "WEBP", "BMP"))
        if size > _LARGEST_BLOB or image.width * image.height > _MOST_PIXELS:
            return too_large
        note = f"{image.width} × {image.height}."
        image.thumbnail((600, 600))
        small = image.convert("RGBA")
    except Image.DecompressionBombError:
        return too_large
    except (OSError, ValueError, SyntaxError):
        return Preview("none", note="Not a picture that can be read.")
    on_white = Image.alpha_composite(Image.new("RGBA", small.size, "white"), small)
    return Preview("picture", note=note, picture=on_white.convert("RGB"), partial=True)
