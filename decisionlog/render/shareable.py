"""Which changed files may leave this machine, in a page or a packet, and in what form."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.changes.model import FileChange
from decisionlog.checks.context import CheckContext
from decisionlog.trail.row import field
from decisionlog.transcripts.read import holds_transcript

_SESSION_SUFFIXES = (".jsonl", ".ndjson")
# Any value in these may be a secret, with no shape or name that masking would know it by.
_CREDENTIALS_FILE = re.compile(r"\.env.*|.*\.env|\.(netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials)|credentials")


class Shareable:
    """Answers for the changed files with these paths."""

    def __init__(self, context: CheckContext, paths: Iterable[str]) -> None:
        self._context = context
        self._paths = list(paths)

    def why_withheld(self, change: FileChange) -> str:
        """Why nobody else may read the file's contents; empty if they may."""
        path = change.path
        if path in self._context.shared(_untracked):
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
        if PurePosixPath(path).suffix in _SESSION_SUFFIXES or path in self._context.shared(_cited_transcripts):
            return True
        file = self._context.root.path / path
        return file.is_file() and not file.is_symlink() and holds_transcript(file)

    @cached_property
    def _ignored(self) -> set[str]:
        repo = self._context.repo
        return repo.ignored(self._paths, even_if_tracked=True) if repo else set()


def _cited_transcripts(context: CheckContext) -> set[str]:
    cited = {field(row, "transcript") for trail in context.trails for row in context.rows(trail)} - {""}
    return set(map(context.resolver.paths.normalize, cited))


def _untracked(context: CheckContext) -> set[str]:
    return set(context.repo.untracked) if context.repo else set()
