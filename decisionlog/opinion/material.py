"""The parts of a checked run that a model may read and quote, with secrets masked."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from decisionlog.changes.model import FileChange
from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.redaction import mask, redacted_line
from decisionlog.render.symbols import facts_for_people
from decisionlog.trail.row import Row, field
from decisionlog.transcripts.read import holds_transcript

_SESSION_SUFFIXES = (".jsonl", ".ndjson")
# Any value in these may be a secret, with no shape or name that masking would know it by.
_CREDENTIALS_FILE = re.compile(r"\.env.*|.*\.env|\.(netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials)|credentials")


class Material:
    """One tree's rows, open findings and changed files."""

    def __init__(self, check_result: CheckResult) -> None:
        self.check_result = check_result
        self._context = check_result.context
        self.rows = [row for trail in self._context.trails for row in self._context.rows(trail)]
        self.findings = [finding for finding in check_result.open if finding.subject != "limit"]
        self.files = {file.path: file for file in check_result.facts.changed_files}
        self._masked: dict[str, list[FileChange]] = {}

    def rows_of(self, finding: Finding) -> list[Row]:
        return [row for id in finding.rows for row in self._context.trailset.find(id) if row.trail == finding.trail]

    def trail_of(self, path: str) -> str:
        """The trail of the last run that changed the file; empty if that run has none."""
        return next(changes.trail for changes in reversed(self.check_result.facts.run_changes) if path in changes.files)

    def why_withheld(self, path: str) -> str:
        """Why no model may read this changed file's contents; empty if one may."""
        if path in self._untracked:
            return "untracked"
        if path in self._ignored:
            return "ignored"
        if _CREDENTIALS_FILE.fullmatch(PurePosixPath(path).name):
            return "may hold credentials"
        if any(change.is_too_large for change in self._changes(path)):
            return "too large"
        if any(change.is_binary for change in self._changes(path)):
            return "binary"
        if self._may_be_transcript(path):
            return "may be a transcript"
        return ""

    def masked_changes(self, path: str) -> list[FileChange]:
        """The file before and after each run that changed it. Empty if it is withheld."""
        if path not in self._masked:
            changes = [] if self.why_withheld(path) else self._changes(path)
            # Whole files are masked: a hunk can begin in the middle of a key, or cut a token short.
            self._masked[path] = [FileChange.of_texts(path, mask(each.before), mask(each.after)) for each in changes]
        return self._masked[path]

    def _changes(self, path: str) -> list[FileChange]:
        return [changes.files[path] for changes in self.check_result.facts.run_changes if path in changes.files]

    def _may_be_transcript(self, path: str) -> bool:
        if PurePosixPath(path).suffix in _SESSION_SUFFIXES or path in self._cited_transcripts:
            return True
        file = self._context.root.path / path
        return file.is_file() and not file.is_symlink() and holds_transcript(file)

    @cached_property
    def _cited_transcripts(self) -> set[str]:
        cited = {field(row, "transcript") for row in self.rows} - {""}
        return set(map(self._context.resolver.paths.normalize, cited))

    @cached_property
    def _untracked(self) -> set[str]:
        repo = self._context.repo
        return set(repo.untracked) if repo else set()

    @cached_property
    def _ignored(self) -> set[str]:
        repo = self._context.repo
        return repo.ignored(self.files, even_if_tracked=True) if repo else set()


def cells_of(row: Row, longest: int) -> list[tuple[str, str]]:
    """The row's cells and fields that are not empty, as labels and masked text."""
    cells = [("phase", row.phase), ("decision", row.decision), ("why", row.why), ("evidence", row.evidence)]
    cells += [("result", row.result), *facts_for_people(row)]
    return [_masked_cell(label, text, longest) for label, text in cells if text]


def _masked_cell(label: str, text: str, longest: int) -> tuple[str, str]:
    label = redacted_line(label, 40)
    # A field's name may be all that marks its value as a secret, as in `password: ...`.
    labelled = redacted_line(f"{label}: {text}", len(label) + 2 + longest)
    return label, labelled.removeprefix(f"{label}: ")
