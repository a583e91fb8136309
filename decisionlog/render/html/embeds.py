"""The excerpts that a page may embed: files that git tracks and output that `declog exec` kept.

A page travels, and a cell can name any path, so everything else is refused here, whatever its status.
"""

import base64
import hashlib
import io
import os
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.checks.context import CheckContext
from decisionlog.checks.rules.evidence import kept_output
from decisionlog.evidence.excerpts import line_of
from decisionlog.evidence.resolver import Evidence
from decisionlog.redaction import mask
from decisionlog.trail.cells import clean
from decisionlog.trail.row import Row, field

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_FILE, _LARGEST_PICTURE, _PAGE_BYTES = 4 * 2**20, 2**19, 6 * 2**20
_MOST_READS = 600
_CONTEXT, _SHOWN, _WIDEST = 3, 24, 240
_KEY_LINES = 120  # how far above an excerpt a private key may begin


class HtmlLine(NamedTuple):
    number: int | None
    text: str
    cited: bool = False


class Embed(NamedTuple):
    lines: tuple[HtmlLine, ...] = ()
    note: str = ""
    picture: str = ""  # a data: address


class Embeds:
    def __init__(self, context: CheckContext) -> None:
        self._context, self._repo = context, context.repo
        self._made: dict[tuple[Evidence, str], Embed] = {}
        self._room = _PAGE_BYTES

    def of(self, row: Row, found: Evidence) -> Embed:
        if found.matches or found.status == "missing" or not (found.path or found.commit):
            return Embed()
        key = found, field(row, "sha256") if found.path == kept_output(self._context, row) else ""
        if self._room <= 0 or (key not in self._made and len(self._made) >= _MOST_READS):
            return Embed(note="No excerpt: this page holds as many as it can.")
        if key not in self._made:
            self._made[key] = self._make(*key)
        made = self._made[key]
        self._room -= len(made.picture) + sum(len(line.text) + 40 for line in made.lines)
        return made

    def _make(self, found: Evidence, report: str) -> Embed:
        if not found.path:
            return self._commit(found.commit or "")
        if report:
            for data in (self._on_disk(found.path), self._in_git(found)):
                if data is not None and hashlib.sha256(data).hexdigest() == report:
                    return _excerpt(data, found, tail=True)
            return Embed(note="No excerpt: the output as it was kept is not here.")
        entry = self._repo.at(found.commit or self._repo.head, found.path) if self._repo else None
        if entry and entry.kind != "blob":
            return Embed()
        if self._repo and found.commit:
            data = self._in_git(found)
        elif self._repo and found.path in self._repo.tracked:
            data = self._on_disk(found.path)
        else:
            return Embed(note="No excerpt: git does not track it." if found.status != "unchecked" else "")
        if data is None:
            return Embed(note="No excerpt of a link, an ignored file or one over 4 MiB.")
        return _excerpt(data, found, tail=found.path.endswith((".log", ".out")))

    def _commit(self, sha: str) -> Embed:
        # Names and counts only: a patch could hold a file that has been ignored since.
        shape = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--format=%s%n%an, %as")
        stat = ("--stat=90", "--stat-count=12", "--stat-graph-width=20", "-m", "--first-parent")
        data = self._repo.start_of(2**16, "show", *shape, *stat, sha, "--") if self._repo else b""
        return Embed(tuple(HtmlLine(None, text) for text in _safe(data.splitlines()) if text))

    def _in_git(self, found: Evidence) -> bytes | None:
        repo, path = self._repo, found.path
        blob = repo.at(found.commit, path) if repo else None
        if not (repo and blob and found.commit) or blob.kind != "blob" or blob.size > _LARGEST_FILE:
            return None
        if self._context.resolver.paths.is_ignored(path):
            return None
        entry = repo.ask("ls-tree", found.commit, "--", f":(literal){path}")
        return repo.read(blob, _LARGEST_FILE) if entry.startswith("100") else None

    def _on_disk(self, path: str) -> bytes | None:
        file = self._context.root.path / path
        try:
            # A link anywhere on the way makes the two spellings differ.
            plain = os.path.realpath(file) == str(file) and file.is_relative_to(self._context.root.path)
            return file.read_bytes() if plain and file.is_file() and file.stat().st_size <= _LARGEST_FILE else None
        except OSError:
            return None


def _excerpt(data: bytes, found: Evidence, *, tail: bool) -> Embed:
    kind = _PICTURES.get(PurePosixPath(found.path).suffix.lower())
    if kind and 0 in data[:8192] and len(data) <= _LARGEST_PICTURE:
        return Embed(picture=f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
    if not data or 0 in data[:8192]:
        return Embed(note=f"A binary file of {len(data):,} bytes." if data else "An empty file.")
    lines, cited = data.removesuffix(b"\n").split(b"\n"), found.pointer.lines
    if not cited and (line := line_of(io.BytesIO(data), len(data), found.pointer.anchor)):
        cited = ((line, line),)
    if cited:
        start = max(cited[0][0] - 1 - _CONTEXT, 0)
        end = min(max(cited[0]) + _CONTEXT, start + _SHOWN)
    else:
        start = max(len(lines) - _SHOWN, 0) if tail else 0
        end = start + (_SHOWN if tail else _SHOWN // 2)
    lead = min(start, _KEY_LINES)
    texts = _safe(lines[start - lead : end])[lead:]
    shown = tuple(HtmlLine(n, text, any(a <= n <= b for a, b in cited)) for n, text in enumerate(texts, start + 1))
    part = f"Lines {start + 1:,} to {start + len(shown):,} of {len(lines):,}."
    return Embed(shown, part if 0 < len(shown) < len(lines) else "")


def _safe(lines: list[bytes]) -> list[str]:
    """Masked together, since a key spans lines, and cut only afterwards."""
    last_drawn = (line.rstrip(b"\r").rpartition(b"\r")[2][: _WIDEST + 2000] for line in lines)
    text = mask("\n".join(clean(line.decode("utf-8", "replace").expandtabs(4)) for line in last_drawn))
    return [line if len(line) <= _WIDEST else line[:_WIDEST] + "…" for line in text.split("\n")]
