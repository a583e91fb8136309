"""Which changed files may leave this machine, in a page or a packet, and in what form."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.git.log import Commit, describe
from decisionlog.readers.diff import FileChange, count_lines, hunk_lines, hunks, masked
from decisionlog.readers.file_kinds import is_credentials_file
from decisionlog.readers.transcripts.read import holds_transcript
from decisionlog.review.facts import ChangedFile, reading_order
from decisionlog.run.diff import Diff
from decisionlog.run.project import Project
from decisionlog.run.proof import LineMark
from decisionlog.trail.row import field

_SESSION_SUFFIXES = (".jsonl", ".ndjson")
# Any value in these may be a secret, with no shape or name that masking would know it by.
_MOST_COMMITS = 30  # under one pointer or finding
_MOST_FILES = 300  # under "What changed"
_MOST_FILES_OF_COMMIT = 30
_MOST_LINES = 300  # of one file
_MOST_COMMITS_READ = 300
_SHOWN_BYTES = 3 * 2**20
_KEPT_FOR_SHORT = 2**19  # of those bytes, so that long diffs cannot crowd out every short one
_SHORT_LINES = 40
_READ_BYTES = 32 * 2**20
_LINE_BYTES = 30  # what the page adds to each line
_NO_ROOM = "Not shown: this page holds as many diffs as it can."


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
        if is_credentials_file(path):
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


class FileDiff(NamedTuple):
    """One file's changed lines, or why they are not shown."""

    path: str
    added: int
    removed: int
    lines: Sequence[str] = ()
    note: str = ""
    is_cut: bool = False
    marks: list[LineMark | None] = []  # one for each line, once the gate has passed
    states: list[str] = []  # of the whole file, even if its lines are cut


class CommitDiff(NamedTuple):
    """One commit's files."""

    commit: Commit
    files: Sequence[FileDiff]
    more_files: int = 0
    note: str = ""


class Diffs:
    """Reads the diffs of one tree, and stops when the page is full."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._repo = project.repo
        self._to_show = _SHOWN_BYTES
        self._to_read = _READ_BYTES
        self._commits: dict[str, CommitDiff] = {}
        self._held: dict[str, bool] = {}

    def of_runs(self, runs: Sequence[Diff], changed: Sequence[ChangedFile]) -> list[tuple[ChangedFile, list[FileDiff]]]:
        """The first files to read. Runs on the default branch may each have changed one."""
        files = sorted(changed, key=reading_order)[:_MOST_FILES]
        by_path: dict[str, list[FileDiff]] = {file.path: [] for file in files}
        committed = [
            (run, path) for path in by_path for run in runs if path in run.files and path not in run.uncommitted
        ]
        diffs = self._of_files([run.files[path] for run, path in committed])
        proofs = {proof.diff: proof for proof in self._project.proofs_in_force}
        for (run, path), diff in zip(committed, diffs, strict=True):
            proof = proofs.get(run)
            marked = proof and diff._replace(marks=proof.marks(path, diff.lines), states=proof.states_in(path))
            by_path[path].append(marked or diff)
        for run in runs:
            for diff in self._of_files(self._committed_parts(run, by_path.keys() & run.uncommitted)):
                by_path[diff.path].append(diff)
        for path in by_path.keys() & (runs[-1].uncommitted if runs else ()):
            by_path[path].append(FileDiff(path, 0, 0, note="Not shown: its last change is not committed.", is_cut=True))
        return [(file, by_path[file.path]) for file in files]

    def _committed_parts(self, run: Diff, paths: set[str]) -> list[FileChange]:
        """What the run committed to files that have been edited since."""
        if paths.isdisjoint(run.committed_ids):
            return []
        at_head = Diff(run.resolver, run.rows, run.commits, fork=run.fork, end=run.repo.head)
        return [change for path, change in at_head.files.items() if path in paths]

    def _of_files(self, changes: Sequence[FileChange]) -> list[FileDiff]:
        shareable = Shareable(self._project, (change.path for change in changes))
        return [self._of_file(change, shareable) for change in changes]

    def of_commits(self, shas: Sequence[str]) -> list[CommitDiff]:
        """The first few, in the order given."""
        if self._repo is None or self._to_show <= 0:
            return []
        shas = shas[:_MOST_COMMITS]
        new = [sha for sha in shas if sha not in self._commits][: _MOST_COMMITS_READ - len(self._commits)]
        for sha in shas:
            if sha in self._commits:
                self._to_show -= sum(_size(file.lines) for file in self._commits[sha].files)
        self._repo.commit_changes.learn(new)
        for sha, commit in describe(self._repo, new).items():
            self._commits[sha] = self._of_commit(commit)
        return [self._commits[sha] for sha in shas if sha in self._commits]

    def is_held(self, commit: str) -> bool:
        """False for a stash, a dropped commit or another branch's, which the page's readers may never be given."""
        repo = self._repo
        if repo and repo.head and commit in repo.ancestry:
            return True
        if commit not in self._held:
            self._held[commit] = any(repo and repo.merge_base(commit, tip) == commit for tip in self._tips)
        return self._held[commit]

    def _of_commit(self, commit: Commit) -> CommitDiff:
        changes = list(Diff(self._project.resolver, (), [commit], end=commit.sha).files.values())
        if not changes:
            return CommitDiff(commit, (), note="It changes no file outside the trail's own records.")
        shown = changes[:_MOST_FILES_OF_COMMIT]
        return CommitDiff(commit, self._of_files(shown), len(changes) - len(shown))

    def _of_file(self, change: FileChange, shareable: Shareable) -> FileDiff:
        if self._to_read <= 0:
            return FileDiff(change.path, 0, 0, note=_NO_ROOM, is_cut=True)
        self._to_read -= len(change.before) + len(change.after)
        counted = FileDiff(change.path, *count_lines(change))
        if reason := shareable.why_withheld(change):
            return counted._replace(note=f"Not shown: {reason}.")
        is_short = counted.added + counted.removed <= _SHORT_LINES
        if self._to_show <= (0 if is_short else _KEPT_FOR_SHORT):
            return counted._replace(note=_NO_ROOM, is_cut=True)
        lines = hunk_lines(hunks(masked(change)), _MOST_LINES)
        self._to_show -= _size(lines)
        note = "" if lines else "No line that can be shown differs."
        return counted._replace(lines=lines, note=note, is_cut=len(lines) > _MOST_LINES)

    @cached_property
    def _tips(self) -> list[str]:
        """HEAD and the base. With no base, the default branch stands in."""
        project = self._project
        if self._repo is None:
            return []
        tips = [self._repo.head, *project.scope.base.tips]
        return [tip for tip in dict.fromkeys(tips) if tip]


def _size(lines: Sequence[str]) -> int:
    return sum(len(line) + _LINE_BYTES for line in lines)
