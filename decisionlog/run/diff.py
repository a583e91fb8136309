"""A run's diff: the files that it changed, and the rows that account for each."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import filterfalse
from operator import attrgetter
from pathlib import Path, PurePosixPath

from decisionlog.git.log import Change, Commit, between
from decisionlog.git.trees import ids_of_files
from decisionlog.readers.code.changes import CodeChange, changes_in
from decisionlog.readers.code.new_tests import NewTest, new_tests
from decisionlog.readers.diff import MAX_FILE_BYTES, FileChange, Reader, Reading
from decisionlog.readers.diff_facts import DiffFact, diff_facts
from decisionlog.readers.file_kinds import is_code, is_generated, is_source
from decisionlog.readers.gates.loosening import loosened_gates
from decisionlog.readers.testcode.changes import TestChanges, weakened_tests
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.text import code
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import BEGAN_WITH, Row, field_items, is_watched
from decisionlog.trail.watched import is_from_run

# A commit that appends more rows than this hands in the trail, and is not what each of those rows is about.
_FEW_ROWS = 3
# A row that cites a commit explains its files only if there are this few, such as a fix, its test and a changelog.
_FEW_FILES = 3


class Diff:
    """What one run changed, or several runs that share a branch. A branch with no trail has no rows.

    `fork` is where the branch left its base. It is None for a run on the default branch, whose changes are those of
    its own commits. `end` is the run's last commit if others have worked since; None means the work tree.
    """

    def __init__(
        self,
        resolver: EvidenceResolver,
        rows: Sequence[Row],
        commits: Sequence[Commit],
        *,
        fork: str | None = None,
        end: str | None = None,
    ) -> None:
        assert resolver.repo
        self.resolver = resolver
        self.repo = resolver.repo
        self._root = resolver.root
        self.rows = rows
        self.commits = commits
        self.fork = fork
        self.end = end
        self._explained: dict[Row, set[str]] = {}

    @property
    def trail(self) -> str:
        """The trail that a finding with no row is filed under."""
        return self.rows[-1].trail if self.rows else ""

    @property
    def start(self) -> str | None:
        """The commit where the branch began or, on the default branch, the run."""
        if self.fork:
            return self.fork
        return self.repo.first_parent(self.commits[0].sha) if self.commits else self.repo.head

    @cached_property
    def files(self) -> dict[str, FileChange]:
        """By path, in order. Trails and the other records in `.audit/` are left out."""
        before: dict[str, str | None] = {}
        after: dict[str, str | None] = {}
        for change in self._committed:
            before.setdefault(change.path, change.old)
            after[change.path] = change.new
        self.repo.prefetch_objects(filter(None, [*before.values(), *after.values()]))
        at_head = ids_of_files(self.repo, self.repo.head, self.uncommitted - self.untracked)
        files = {}
        for path in sorted(before.keys() | self.uncommitted):
            if path in self.unfetched:
                files[path] = FileChange(path, bytes, bytes)  # one side alone would look like a rewrite
            elif path in self.uncommitted:
                old = before[path] if path in before else at_head.get(path)
                file = self._root.path / path
                read_after = partial(_read_from_disk, file) if _is_there(file) else None
                if old or read_after:
                    files[path] = FileChange(path, self._reader(old), read_after)
            elif before[path] != after[path] and not self._is_record(path):
                files[path] = FileChange(path, self._reader(before[path]), self._reader(after[path]))
        return files

    @cached_property
    def code_changes(self) -> list[CodeChange]:
        """The functions and blocks of source that were added, edited or deleted."""
        return [change for file in self.files.values() if is_source(file) for change in changes_in(file)]

    @cached_property
    def moved_code(self) -> frozenset[CodeChange]:
        """What was added to one file exactly as it was deleted from another."""
        deleted = {(each.name, each.code) for each in self.code_changes if each.kind == "deleted" and each.code}
        added = (each for each in self.code_changes if each.kind == "added")
        return frozenset(each for each in added if (each.name, each.code) in deleted)

    def writes_code(self, change: CodeChange) -> bool:
        """False if it only removes or moves code. That no test notices such a change withholds nothing."""
        return not (change.only_removes or change in self.moved_code)

    @cached_property
    def new_tests(self) -> list[NewTest]:
        return [test for file in self.files.values() for test in new_tests(file)]

    @cached_property
    def weakened_tests(self) -> TestChanges:
        return weakened_tests(list(self.files.values()))

    @cached_property
    def facts(self) -> list[DiffFact]:
        return diff_facts(list(self.files.values()), self.weakened_tests.dropped)

    @cached_property
    def loosened_gates(self) -> Reading:
        return loosened_gates(list(self.files.values()))

    @cached_property
    def committed_ids(self) -> dict[str, str]:
        """The id of each file's last committed version. It is empty for a deleted one."""
        return {change.path: change.new or "" for change in self._committed}

    @cached_property
    def unfetched(self) -> frozenset[str]:
        """The changed files of which a partial clone lacks a version."""
        repo = self.repo
        if not repo.partial:
            return frozenset()
        lacking = {c.path for c in self._committed if not all(map(repo.blob, filter(None, (c.old, c.new))))}
        return frozenset(path for path in lacking if not (self._is_record(path) or repo.is_submodule(path)))

    @cached_property
    def uncommitted(self) -> frozenset[str]:
        """The files whose last change is only on disk, untracked ones included."""
        if self.end:
            return frozenset()
        return frozenset(path for path in self.repo.dirty if not self._is_record(path)) | self.untracked

    @property
    def uncommitted_work(self) -> list[str]:
        """In order. An untracked file that is not code is left out, since it is usually a log or a report."""
        return [path for path in sorted(self.uncommitted) if path not in self.untracked or is_code(path)]

    @cached_property
    def untracked(self) -> frozenset[str]:
        if self.end:
            return frozenset()
        # Git lists a nested repository as a folder. Caches and builds are nobody's work, ignored or not.
        files = (path for path in self.repo.untracked if not (path.endswith("/") or is_generated(path)))
        # `declog run` notes the user's own files, such as the brief and the command's script. They count once edited.
        users = {key for row in self.rows if is_from_run(row) for key in field_items(row, BEGAN_WITH)}
        paths = (path for path in files if not self._is_record(path))
        return frozenset(path for path in paths if not (users and key_on_disk(self._root.path, path) in users))

    @cached_property
    def rebased_onto(self) -> str | None:
        """For a run whose commits were rebased or squashed, the commit that they now start from."""
        assert self.resolver.commits
        successors = self.resolver.commits.rewrites.successors_of(self.rows)
        first = next((commit for commit in self.commits if commit.sha in successors), None)
        return self.repo.first_parent(first.sha) if first else None

    def rows_for(self, path: str) -> list[Row]:
        """The rows that cite the file, its folder or a commit that changed it, in the trails' order."""
        rows = {row for name in _places_of(path) for row in self._rows_by_path.get(name, ())}
        return sorted(rows, key=attrgetter("trail", "line"))

    def explains(self, row: Row, path: str) -> bool:
        """Whether one of `rows_for` names the file or its folder, or has it in a small commit."""
        places = _places_of(path)
        if row not in self._explained:
            added = self._small_commits.get(self.resolver.commit_of(row) or "", ())
            self._explained[row] = self._cited_by(row, self._small_commits).union(added)
        if not self._explained[row].isdisjoint(places):
            return True
        words = {word.rstrip("./") for word in re.findall(r"[\w./-]+", f"{row.decision} {row.why} {row.evidence}")}
        return posixpath.basename(path) in words or any("/" in place for place in places & words)

    @cached_property
    def _small_commits(self) -> dict[str, list[str]]:
        work = {sha: list(filterfalse(self._is_record, paths)) for sha, paths in self.paths_by_commit.items()}
        return {sha: paths for sha, paths in work.items() if len(paths) <= _FEW_FILES}

    def closest_row(self, path: str) -> Row | None:
        """The row to put a finding on the file beside: the last to name it, else the last to cite its commit."""
        rows = [row for row in self.rows_for(path) if self._speaks_of(row, path)]
        name = PurePosixPath(path).name
        naming = [row for row in rows if name in row.evidence]
        explaining = [row for row in rows if self.explains(row, path)]
        return next(reversed(naming or explaining or rows), None)

    def _speaks_of(self, row: Row, path: str) -> bool:
        """False for one of several rows that were only committed together with the file."""
        is_cited = not self._cited_by(row, self.paths_by_commit).isdisjoint({".", *_places_of(path)})
        return is_cited or self._rows_added[self.resolver.commit_of(row)] == 1

    def last_commit_of(self, path: str) -> str | None:
        """The run's last commit that changed the file; None if its last change is only on disk."""
        if path in self.uncommitted:
            return None
        return self._last_commits.get(path)

    def name_with_commit(self, path: str) -> str:
        """The file and its last commit, for a message."""
        commit = self.last_commit_of(path)
        when = f"last changed in {commit[:7]}" if commit else "not committed"
        return f"{code(path)} ({when})"

    @cached_property
    def paths_by_commit(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for change in self._by_commit:
            paths.setdefault(change.commit, []).append(change.path)
        return paths

    @cached_property
    def _last_commits(self) -> dict[str, str]:
        return {change.path: change.commit for change in self._by_commit}

    @cached_property
    def _by_commit(self) -> list[Change]:
        return self.repo.commit_changes.made_by([commit.sha for commit in self.commits])

    @cached_property
    def _committed(self) -> list[Change]:
        if self.fork and self.repo.head:
            return between(self.repo, self.fork, self.end or self.repo.head)
        return self._by_commit

    @cached_property
    def _rows_by_path(self) -> dict[str, list[Row]]:
        self.resolver.prefetch(self.rows)
        by_path: dict[str, list[Row]] = {}
        for row in self.rows:
            for path in self._paths_of(row):
                by_path.setdefault(path, []).append(row)
        return by_path

    def _paths_of(self, row: Row) -> Iterable[str]:
        if is_watched(row) or is_from_run(row):
            return  # its commit is what a command ran on or left, which it does not explain
        yield from self._cited_by(row, self.paths_by_commit)
        added = self.resolver.commit_of(row)
        if added and self._rows_added[added] <= _FEW_ROWS:
            yield from self.paths_by_commit.get(added, ())

    def _cited_by(self, row: Row, paths_by_commit: dict[str, list[str]]) -> set[str]:
        """The files and folders that the row cites, and the paths of the commits that it cites."""
        cited: set[str] = set()
        for evidence in self.resolver.evidence(row):
            cited.update(evidence.matches or (evidence.path,))
            shas = self.resolver.commits_covered(row, evidence.pointer)
            cited.update(*filter(None, map(paths_by_commit.get, shas)))
        return cited

    @cached_property
    def _rows_added(self) -> Counter[str | None]:
        return Counter(map(self.resolver.commit_of, self.rows))

    def _is_record(self, path: str) -> bool:
        if path == self._config_name:
            return False
        return path.startswith(self._audit_prefix) or "/.audit/" in path or path in self.resolver.trailset.by_name

    @cached_property
    def _config_name(self) -> str:
        return self._root.name(self._root.config)

    @cached_property
    def _audit_prefix(self) -> tuple[str, ...]:
        return ".audit/", self._root.name(self._root.audit) + "/"

    def _reader(self, sha: str | None) -> Reader | None:
        return partial(self._read_blob, sha) if sha else None

    def _read_blob(self, sha: str) -> bytes:
        if blob := self.repo.blob(sha):
            return self.repo.read(blob, MAX_FILE_BYTES + 1)
        self.repo.refuse_if_lost(sha)
        return b""  # a submodule has no contents


def with_folders(paths: Iterable[str]) -> set[str]:
    """These paths, and every folder that holds one."""
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return found


@lru_cache(maxsize=256)  # each of a file's rows asks
def _places_of(path: str) -> frozenset[str]:
    return frozenset(with_folders([path]))


def file_key(file: FileChange) -> str:
    return fingerprint(file.path, file.after)


def key_on_disk(root: Path, path: str) -> str:
    return file_key(FileChange(path, None, partial(_read_from_disk, root / path)))


def _is_there(file: Path) -> bool:
    """To git, a file whose folder has become a link is deleted. What the link leads to may be ignored or outside."""
    return os.path.lexists(file) and os.path.realpath(file.parent) == str(file.parent)


def _read_from_disk(file: Path) -> bytes:
    """A link is read as git stores it, so that nothing outside the repository is read."""
    try:
        if file.is_symlink():
            return os.fsencode(os.readlink(file))
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(MAX_FILE_BYTES + 1)
    except OSError:
        pass
    return b""
