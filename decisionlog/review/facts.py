"""What a check learns besides its findings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from decisionlog.ledger.marks import Marks, SignOff, standing_rejections
from decisionlog.readers.diff import FileChange, FileKind, count_lines
from decisionlog.readers.diff_facts import DiffFact
from decisionlog.readers.file_kinds import kind_of_change
from decisionlog.readers.transcripts.effects import worth_reading
from decisionlog.review.claims import Claim, find_claims
from decisionlog.run.diff import Diff
from decisionlog.run.project import Project
from decisionlog.run.trail_content import TrailContent, ids_on_disk
from decisionlog.trail.row import field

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

    def __init__(self, project: Project) -> None:
        self.project = project
        self.runs = project.runs
        self.final_code = project.final_code
        self._contents: dict[str, TrailContent] = {}
        self._changed: dict[str, list[ChangedFile]] = {}

    @cached_property
    def claims(self) -> dict[tuple[str, str], Claim]:
        """By each row's trail and id."""
        return {(row.trail, row.id): claim for row, claim in find_claims(self.project).items()}

    @property
    def found_transcripts(self) -> list[str]:
        return [str(transcript.path) for transcript in self.project.transcripts.found]

    @cached_property
    def risky_commands(self) -> list[str]:
        timeline = self.project.timeline
        return worth_reading(((step.event, step.project) for step in timeline.steps), timeline.shown)

    @property
    def has_changes(self) -> bool:
        return any(diff.fork and diff.files for diff in self.runs.diffs)

    @cached_property
    def ids_on_disk(self) -> Mapping[str, str]:
        return ids_on_disk(self.project.resolver)

    def content_of(self, trail: str) -> TrailContent:
        if trail not in self._contents:
            self._contents[trail] = TrailContent(self.project.resolver, self.runs.diffs_of(trail), self.ids_on_disk)
        return self._contents[trail]

    def rejections_of_code(self, marks: Marks) -> list[SignOff]:
        """The standing rejections, on any trail, of exactly the changes that this branch has."""
        rejections = standing_rejections(marks.sign_offs)
        if not (rejections and self.has_changes):
            return []
        digest = self.content_of("").digest
        latest = [each for each in marks.sign_offs if field(each.row, "content") == digest][-1:]
        return [each for each in latest if each in rejections]

    def changed_by(self, trail: str) -> list[ChangedFile]:
        if trail not in self._changed:
            self._changed[trail] = changed_files_of(self.content_of(trail).changes)
        return self._changed[trail]

    @cached_property
    def changed_files(self) -> list[ChangedFile]:
        """By path. Counting lines reads every file, so it waits until it is asked for."""
        return changed_files_of(self.runs.diffs)

    def diff_facts(self, trail: str | None = None) -> list[DiffFact]:
        """Those of one trail's runs, or of all."""
        diffs = self.runs.diffs if trail is None else self.content_of(trail).changes
        return facts_of(diffs)


def facts_of(diffs: Sequence[Diff]) -> list[DiffFact]:
    return list(dict.fromkeys(fact for diff in diffs for fact in diff.facts))


def changed_files_of(run_changes: Sequence[Diff]) -> list[ChangedFile]:
    by_path: dict[str, ChangedFile] = {}
    for changes in run_changes:
        for path, change in changes.files.items():
            by_path[path] = _add(by_path.get(path), changed_file(changes, change))
    return [by_path[path] for path in sorted(by_path)]


def reading_order(file: ChangedFile) -> tuple[bool, bool, str]:
    """Files that no row accounts for come first, and tests, gates and dependencies lead each group."""
    return bool(file.rows), file.kind not in MARKED_KINDS, file.path


def changed_file(changes: Diff, change: FileChange) -> ChangedFile:
    explaining = (row for row in changes.rows_for(change.path) if changes.explains(row, change.path))
    rows = tuple(dict.fromkeys(row.id for row in explaining))
    return ChangedFile(change.path, *count_lines(change), kind_of_change(change), rows)


def _add(earlier: ChangedFile | None, later: ChangedFile) -> ChangedFile:
    """Runs on the default branch may each have changed the file."""
    if earlier is None:
        return later
    return later._replace(
        added=earlier.added + later.added, removed=earlier.removed + later.removed, rows=earlier.rows + later.rows
    )
