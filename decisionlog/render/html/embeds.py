"""The excerpts that a page may embed: files that the branch or its base holds, and output that `declog exec` kept.

A page gets shared, and a cell can name any path, so every other file is refused here.
"""

import base64
import io
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.checks.context import CheckContext
from decisionlog.evidence.preview import cited_lines, commit_summary, read_committed, read_on_disk
from decisionlog.evidence.resolver import Evidence
from decisionlog.redaction import mask, without_terminal_codes
from decisionlog.trail.cells import clean
from decisionlog.trail.kept_files import Hashes
from decisionlog.trail.row import Row, output_hashes

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_FILE = 4 * 2**20
_LARGEST_PICTURE = 2**19
_PAGE_BYTES = 6 * 2**20
_MOST_READS = 600
_CONTEXT = 3  # lines around the cited ones
_SHOWN = 24  # lines in an excerpt
_WIDEST = 240
_KEY_LINES = 120  # how far above an excerpt a private key may begin
_NOT_HELD = "No excerpt: neither this branch nor its base holds that commit."


class HtmlLine(NamedTuple):
    """One line of an excerpt."""

    number: int | None
    text: str
    cited: bool = False


class Embed(NamedTuple):
    """What the page shows under a piece of evidence: lines, a picture, or a note on why there is neither."""

    lines: tuple[HtmlLine, ...] = ()
    note: str = ""
    picture: str = ""  # a data: address


class Embeds:
    """Decides what one page may embed, and stops when the page is full."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._repo = context.repo
        self._made: dict[tuple[Evidence, Hashes | None], Embed] = {}
        self._room = _PAGE_BYTES
        self._held: dict[str, bool] = {}

    def of(self, row: Row, evidence: Evidence) -> Embed:
        if evidence.matches or evidence.status == "missing" or not (evidence.path or evidence.commit):
            return Embed()
        hashes = output_hashes(row) if evidence.path == self._context.kept_output(row) else None
        key = (evidence, hashes)
        if self._room <= 0 or (key not in self._made and len(self._made) >= _MOST_READS):
            return Embed(note="No excerpt: this page holds as many as it can.")
        if key not in self._made:
            self._made[key] = self._make(*key)
        made = self._made[key]
        self._room -= len(made.picture) + sum(len(line.text) + 40 for line in made.lines)
        return made

    def _make(self, evidence: Evidence, hashes: Hashes | None) -> Embed:
        """`hashes` are given for output that `declog exec` kept, which is embedded only if it still matches."""
        if not evidence.path:
            return self._commit(evidence.commit or "")
        if hashes:
            for data in (self._on_disk(evidence.path), self._in_git(evidence)):
                if data is not None and hashes.match(data):
                    return _excerpt(data, evidence, tail=True)
            return Embed(note="No excerpt: the output as it was kept is not here.")
        entry = self._repo.at(evidence.commit or self._repo.head, evidence.path) if self._repo else None
        if entry and entry.kind != "blob":
            return Embed()
        if self._repo and evidence.commit:
            is_same_now = entry == self._repo.at(self._repo.head, evidence.path)
            if not (is_same_now or self._is_held(evidence.commit)):
                return Embed(note=_NOT_HELD)
            data = self._in_git(evidence)
        elif self._repo and evidence.path in self._repo.tracked:
            data = self._on_disk(evidence.path)
        else:
            return Embed(note="No excerpt: git does not track it." if evidence.status != "unchecked" else "")
        if data is None:
            return Embed(note="No excerpt of a link, an ignored file or one over 4 MiB.")
        return _excerpt(data, evidence, tail=evidence.path.endswith((".log", ".out")))

    def _commit(self, sha: str) -> Embed:
        if not self._is_held(sha):
            return Embed(note=_NOT_HELD)
        # Names and counts only: a patch could hold a file that has been ignored since.
        data = commit_summary(self._repo, sha) if self._repo else b""
        return Embed(tuple(HtmlLine(None, text) for text in _masked(data.splitlines()) if text))

    def _is_held(self, commit: str) -> bool:
        """False for a stash, a dropped commit or another branch's, which the page's readers may never be given."""
        repo = self._repo
        if commit not in self._held:
            self._held[commit] = any(repo and repo.merge_base(commit, tip) == commit for tip in self._tips)
        return self._held[commit]

    @cached_property
    def _tips(self) -> list[str]:
        """HEAD and the base. With no base, the default branch stands in."""
        context = self._context
        if self._repo is None:
            return []
        tips = [self._repo.head]
        if context.base_ref:
            tips.append(self._repo.revision(context.base_ref))
        elif context.default_branch:
            tips += context.default_branch.tips
        return [tip for tip in dict.fromkeys(tips) if tip]

    def _in_git(self, evidence: Evidence) -> bytes | None:
        if not (self._repo and evidence.commit) or self._context.resolver.paths.is_ignored(evidence.path):
            return None
        return read_committed(self._repo, evidence.commit, evidence.path, _LARGEST_FILE)

    def _on_disk(self, path: str) -> bytes | None:
        return read_on_disk(self._context.root.path, path, _LARGEST_FILE)


def _excerpt(data: bytes, evidence: Evidence, *, tail: bool) -> Embed:
    kind = _PICTURES.get(PurePosixPath(evidence.path).suffix.lower())
    if kind and 0 in data[:8192] and len(data) <= _LARGEST_PICTURE:
        return Embed(picture=f"data:image/{kind};base64,{base64.b64encode(data).decode()}")
    if not data:
        return Embed(note="An empty file.")
    if 0 in data[:8192]:
        return Embed(note=f"A binary file of {len(data):,} bytes.")
    lines = data.removesuffix(b"\n").split(b"\n")
    cited = cited_lines(io.BytesIO(data), len(data), evidence.pointer)
    if cited:
        start = max(cited[0][0] - 1 - _CONTEXT, 0)
        end = min(max(cited[0]) + _CONTEXT, start + _SHOWN)
    elif tail:
        start = max(len(lines) - _SHOWN, 0)
        end = start + _SHOWN
    else:
        start = 0
        end = _SHOWN // 2
    lead = min(start, _KEY_LINES)
    texts = _masked(lines[start - lead : end])[lead:]
    shown = tuple(HtmlLine(n, text, any(a <= n <= b for a, b in cited)) for n, text in enumerate(texts, start + 1))
    part = f"Lines {start + 1:,} to {start + len(shown):,} of {len(lines):,}."
    return Embed(shown, part if 0 < len(shown) < len(lines) else "")


def _masked(lines: list[bytes]) -> list[str]:
    """The lines as text. They are masked together, since a key can span lines, and only then shortened."""
    last_drawn = (line.rstrip(b"\r").rpartition(b"\r")[2][: _WIDEST + 2000] for line in lines)
    plain = (without_terminal_codes(line.decode("utf-8", "replace")) for line in last_drawn)
    text = mask("\n".join(clean(line.expandtabs(4)) for line in plain))
    return [line if len(line) <= _WIDEST else line[:_WIDEST] + "…" for line in text.split("\n")]
