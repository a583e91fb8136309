"""Which changed files may leave this machine, in a page or a packet, and in what form."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.changes.model import FileChange
from decisionlog.checks.project import Project
from decisionlog.trail.row import field
from decisionlog.transcripts.read import holds_transcript

_SESSION_SUFFIXES = (".jsonl", ".ndjson")
# Any value in these may be a secret, with no shape or name that masking would know it by.
_CREDENTIALS_FILE = re.compile(r"\.env.*|.*\.env|\.(netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials)|credentials")


class Shareable:
    """Answers for the changed files with these paths."""

    def __init__(self, project: Project, paths: Iterable[str]) -> None:
        self._project = project
        self._paths = list(paths)

    def why_withheld(self, change: FileChange) -> str:
        """Why nobody else may read the file's contents; empty if they may."""
        path = change.path
        if path in self._untracked:
            return "untracked"
        if path in self._ignored:
            return "ignored"
        if _CREDENTIALS_FILE.fullmatch(PurePosixPath(path).name):
            return "may hold credentials"
        if change.is_too_large:
            return "too large"
        if change.is_binary:
            return "binary"
        return "may be a transcript" if self._may_be_transcript(path) else ""

    def _may_be_transcript(self, path: str) -> bool:
        if PurePosixPath(path).suffix in _SESSION_SUFFIXES or path in self._cited_transcripts:
            return True
        file = self._project.root.path / path
        return file.is_file() and not file.is_symlink() and holds_transcript(file)

    @cached_property
    def _ignored(self) -> set[str]:
        repo = self._project.repo
        return repo.ignored(self._paths, even_if_tracked=True) if repo else set()

    @cached_property
    def _cited_transcripts(self) -> set[str]:
        rows = (row for run in self._project.runs.checked for row in run.own_rows if row.fields)
        cited = {field(row, "transcript") for row in rows} - {""}
        return set(map(self._project.resolver.paths.normalize, cited))

    @cached_property
    def _untracked(self) -> set[str]:
        return set(self._project.repo.untracked) if self._project.repo else set()
