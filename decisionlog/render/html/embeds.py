"""The excerpts that a page may embed: files that the branch or its base holds, and output that `declog exec` kept.

A page gets shared, and a cell can name any path, so every other file is refused here.
"""

import io
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.checks.project import Project
from decisionlog.evidence.preview import cited_lines, read_committed, read_on_disk
from decisionlog.evidence.resolver import Evidence
from decisionlog.render.html.diffs import CommitDiff, Diffs
from decisionlog.render.html.excerpts import Stretch, picture_address, stretches
from decisionlog.trail.kept_files import Hashes
from decisionlog.trail.row import Row, is_watched, output_hashes

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_LARGEST_FILE = 4 * 2**20
_LARGEST_PICTURE = 32 * 2**20
_PAGE_BYTES = 6 * 2**20
_FOLD_BYTES = 2 * 2**20  # of those, what folded lines may take
_LINE_BYTES = 40  # what the page adds to each line
_MOST_READS = 600
_NOT_HELD = "No excerpt: neither this branch nor its base holds that commit."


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
                address, note = picture_address(data, kind)
                return Embed(picture=address, note=note)
            return Embed(note=f"A binary file of {len(data):,} bytes.")
        cited = cited_lines(io.BytesIO(data), len(data), evidence.pointer)
        with_folds = self._has_room_for_folds
        return Embed(stretches(data, cited, is_output=is_output, has_failed=has_failed, with_folds=with_folds))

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
