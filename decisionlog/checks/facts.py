"""What a check learns besides its findings."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from decisionlog.changes.hunks import count_lines
from decisionlog.changes.kinds import kind_of_change
from decisionlog.changes.model import FileChange, FileKind
from decisionlog.checks.claims import find_claims
from decisionlog.checks.context import CheckContext
from decisionlog.checks.final_code import final_code
from decisionlog.checks.run_bounds import all_run_changes, changes_of_trail
from decisionlog.checks.run_changes import RunChanges
from decisionlog.checks.timeline import Timeline
from decisionlog.checks.trail_content import TrailContent
from decisionlog.checks.transcript_sources import found_transcripts
from decisionlog.transcripts.effects import worth_reading

MARKED_KINDS: tuple[FileKind, ...] = ("test", "gate", "dependency")


class ChangedFile(NamedTuple):
    """A file that the runs changed. Its attributes are the keys of `changes` in `declog check --json`."""

    path: str
    added: int
    removed: int
    kind: FileKind
    rows: tuple[str, ...]  # the ids of the rows that account for it


class Facts:
    """Whether the final code was tested, what backs each claim, and what changed. Marks alter none of it."""

    def __init__(self, context: CheckContext) -> None:
        self.context = context
        self._contents: dict[str, TrailContent] = {}
        self._changed: dict[str, list[ChangedFile]] = {}
        self.run_changes = context.shared(all_run_changes)
        self.final_code = final_code(context)
        self.claims = {(row.trail, row.id): claim for row, claim in find_claims(context).items()}
        self.found_transcripts = [str(transcript.path) for transcript in context.shared(found_transcripts)]
        timeline = context.shared(Timeline)
        self.risky_commands = worth_reading(((step.event, step.project) for step in timeline.steps), timeline.shown)

    @property
    def has_changes(self) -> bool:
        return any(changes.fork and changes.files for changes in self.run_changes)

    def content_of(self, trail: str) -> TrailContent:
        if trail not in self._contents:
            self._contents[trail] = TrailContent(self.context, changes_of_trail(self.context, trail))
        return self._contents[trail]

    def changed_by(self, trail: str) -> list[ChangedFile]:
        if trail not in self._changed:
            self._changed[trail] = changed_files_of(self.content_of(trail).changes)
        return self._changed[trail]

    @cached_property
    def changed_files(self) -> list[ChangedFile]:
        """By path. Counting lines reads every file, so it waits until it is asked for."""
        return changed_files_of(self.run_changes)


def changed_files_of(run_changes: Sequence[RunChanges]) -> list[ChangedFile]:
    by_path: dict[str, ChangedFile] = {}
    for changes in run_changes:
        for path, change in changes.files.items():
            by_path[path] = _add(by_path.get(path), changed_file(changes, change))
    return [by_path[path] for path in sorted(by_path)]


def reading_order(file: ChangedFile) -> tuple[bool, bool, str]:
    """Files that no row accounts for come first, and tests, gates and dependencies lead each group."""
    return bool(file.rows), file.kind not in MARKED_KINDS, file.path


def changed_file(changes: RunChanges, change: FileChange) -> ChangedFile:
    rows = tuple(dict.fromkeys(row.id for row in changes.rows_for(change.path)))
    return ChangedFile(change.path, *count_lines(change), kind_of_change(change), rows)


def _add(earlier: ChangedFile | None, later: ChangedFile) -> ChangedFile:
    """Runs on the default branch may each have changed the file."""
    if earlier is None:
        return later
    return later._replace(
        added=earlier.added + later.added, removed=earlier.removed + later.removed, rows=earlier.rows + later.rows
    )
