"""Compare what a watched command ran on with the final code, or with what another ran on."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from decisionlog.errors import SystemFault
from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT
from decisionlog.git.work_tree import EDITED, UNREAD, WorkTree
from decisionlog.readers.file_kinds import is_code, is_prose
from decisionlog.run.content.base_moves import BaseMoves
from decisionlog.run.content.manifest import Manifest, manifest_of, read_manifest
from decisionlog.run.content.snapshot import CodeSnapshot, CountedFiles, Versions, fingerprint, read_snapshot
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.watched import commit_of

_Verdict = Literal["differs", "unsure", "does not count"]


class Difference(NamedTuple):
    """How later content differs from earlier content."""

    paths: tuple[str, ...] = ()  # what differs by the run's own doing
    base_paths: tuple[str, ...] = ()  # what differs only because the base moved
    same: bool = True  # nothing that counts is known to differ
    exact: bool = True  # both contents are fully known, so nothing else differs
    unsure: tuple[str, ...] = ()  # what may differ too
    prose: tuple[str, ...] = ()  # prose that differs, which only withholds a confirmation
    lacking: tuple[str, ...] = ()  # what git did not show then, and the later content lacks

    @property
    def identical(self) -> bool:
        """Whether a pass on the one content holds for the other."""
        return self.same and self.exact and not self.prose


class Content(NamedTuple):
    """What is known of the files at one moment."""

    snapshot: CodeSnapshot
    ran_on: str | None = None  # the commit that was checked out or, if that is gone, one before it
    is_whole: bool = True  # False if the untracked files are not known


class Comparer:
    """Compares contents in one repository."""

    def __init__(self, root: ProjectPaths, repo: Repo) -> None:
        self._root = root
        self._repo = repo
        self._counted = CountedFiles(root)
        self._versions = Versions(repo)
        self._base_moves = BaseMoves(repo, self._versions)
        self._fingerprints: dict[str | None, set[str]] = {}
        self._is_ignored: dict[str, bool] = {}

    def snapshot_at(self, commit: str | None) -> CodeSnapshot:
        """A commit's files. None stands for the work tree."""
        return CodeSnapshot(commit) if commit else self._on_disk

    def fingerprints(self, commit: str | None) -> set[str]:
        """With prose, and without it as older rows have it."""
        if commit not in self._fingerprints:
            snapshot = self.snapshot_at(commit)
            committed = self._versions.files_of(snapshot.commit)
            self._fingerprints[commit] = {
                fingerprint(committed, snapshot, self._counted),
                fingerprint(committed, snapshot, self._counted, with_prose=False),
            }
        return self._fingerprints[commit]

    def content_of(self, row: Row, manifest: Manifest | None) -> Content | None:
        """What a watched command ran on, as far as this clone can tell."""
        ran_on = self._repo.commit(commit_of(row))
        if manifest:
            snapshot = manifest.snapshot
            if snapshot.commit is None:
                return Content(snapshot)
            # The manifest's files can be laid over either commit.
            if commit := self._repo.commit(snapshot.commit) or ran_on:
                return Content(replace(snapshot, commit=commit), ran_on or commit)
        if ran_on and not field(row, "dirty"):
            return Content(CodeSnapshot(ran_on), ran_on, is_whole=False)
        return None

    def fork_of(self, content: Content) -> str | None:
        """Where the content of a row leaves the default branch."""
        if content.is_whole:
            return content.snapshot.commit
        return None

    def compare(self, then: Content, now: Content, fork: str | None, trail: str) -> Difference:
        """`fork` is where `now` leaves the base. `trail` is the path of the row's trail, which may have moved since."""
        differing = self._versions.differing(then.snapshot, now.snapshot)
        verdicts = {path: self._judge(path, then, now) for path in differing if path != trail}
        counted = [path for path, verdict in verdicts.items() if verdict != "does not count"]
        prose = [path for path in counted if is_prose(path) and then.snapshot.has_prose and now.snapshot.has_prose]
        lacking = [path for path in counted if path in then.snapshot.hidden and path not in now.snapshot.hidden]
        counted = [path for path in counted if not is_prose(path) and path not in lacking]
        from_base: set[str] = set()
        if counted and fork and then.ran_on:
            from_base = self._base_moves.explained(counted, then.snapshot, now.snapshot, then.ran_on, fork)
        own = [path for path in counted if path not in from_base]
        unsure = {path for path in own if verdicts[path] == "unsure"}
        # An ignored file may have been there all along, until `git add --force`.
        unsure |= self._ignored([path for path in own if self._versions.entry(then.snapshot, path) == ABSENT])
        paths = tuple(path for path in own if path not in unsure)
        exact = then.is_whole and now.is_whole and not unsure
        return Difference(
            paths=paths,
            base_paths=tuple(sorted(from_base)),
            same=not (paths or from_base),
            exact=exact and not lacking,
            unsure=tuple(sorted(unsure)),
            prose=tuple(prose),
            lacking=tuple(lacking),
        )

    def _judge(self, path: str, then: Content, now: Content) -> _Verdict:
        """What to make of a file whose two entries differ."""
        if not self._counted.counts(path):
            return "does not count"
        old = self._versions.entry(then.snapshot, path)
        new = self._versions.entry(now.snapshot, path)
        if self._is_by_product(path, then.snapshot, now.snapshot):
            return "does not count"
        if then.snapshot.after.get(path) == new:
            # The command may have rewritten this code before its tests ran, or after.
            is_rewritten_code = path not in then.snapshot.created and is_code(path)
            return "unsure" if is_rewritten_code else "does not count"
        if (
            UNREAD in (old, new, then.snapshot.after.get(path))
            and new != ABSENT
            and (old or path in then.snapshot.after)
        ):
            return "unsure"
        if EDITED in old and old.partition(EDITED)[0] != new.partition(EDITED)[0]:
            return "unsure"  # the submodule's new commit may hold just those edits
        may_have_been_untracked = (old == ABSENT and not then.is_whole) or (new == ABSENT and not now.is_whole)
        return "unsure" if may_have_been_untracked else "differs"

    def _is_by_product(self, path: str, then: CodeSnapshot, now: CodeSnapshot) -> bool:
        """Whether git tracks the file at neither moment, and it is data or the command's own work."""
        if self._is_tracked(path, then) or self._is_tracked(path, now):
            return False
        if path in then.created or (path in now.created and path in now.untracked):
            return True
        # Data that appears between two rows, and is committed in the end, was part of the work.
        is_committed_later = path in now.untracked and self._is_tracked(path, self._on_disk)
        return not (is_code(path) or is_committed_later)

    def _is_tracked(self, path: str, snapshot: CodeSnapshot) -> bool:
        return path not in snapshot.untracked and self._versions.entry(snapshot, path) != ABSENT

    def _ignored(self, paths: list[str]) -> set[str]:
        unknown = [path for path in paths if path not in self._is_ignored]
        found = self._repo.ignored(unknown, even_if_tracked=True)
        self._is_ignored |= {path: path in found for path in unknown}
        return {path for path in paths if self._is_ignored[path]}

    @cached_property
    def _on_disk(self) -> CodeSnapshot:
        return read_snapshot(self._root.path, WorkTree(self._repo), self._counted)


class Contents:
    """Answers are cached, and the work tree is read once. None always means that the answer is not known."""

    def __init__(self, root: ProjectPaths, repo: Repo | None) -> None:
        self._root = root
        self._comparer = Comparer(root, repo) if repo else None
        self._manifests: dict[str, Manifest | None] = {}
        self._since: dict[tuple[object, ...], Difference | None] = {}
        self._between: dict[tuple[object, ...], Difference | None] = {}

    def since(self, row: Row, end: str | None, fork: str | None) -> Difference | None:
        """How the commit `end`, or else the work tree, differs. `fork` is where it leaves the base."""
        key = (_key(row), end, fork)
        if key not in self._since:
            try:
                self._since[key] = self._compare_with_end(row, end, fork)
            except SystemFault:  # a partial or damaged clone lacks some trees
                self._since[key] = None
        return self._since[key]

    def between(self, earlier: Row, later: Row) -> Difference | None:
        key = (_key(earlier), _key(later))
        if key not in self._between:
            try:
                self._between[key] = self._compare_rows(earlier, later)
            except SystemFault:
                self._between[key] = None
        return self._between[key]

    def untracked(self, row: Row) -> tuple[str, ...]:
        """The untracked files that were there when the command started, without those that it made itself."""
        manifest = self._manifest(row)
        if manifest is None:
            return ()
        return tuple(sorted(manifest.snapshot.untracked - manifest.snapshot.created))

    def _compare_with_end(self, row: Row, end: str | None, fork: str | None) -> Difference | None:
        comparer = self._comparer
        if comparer is None or not is_watched(row):
            return None
        then = comparer.content_of(row, self._manifest(row))
        recorded = field(row, "content")
        if not (then and then.is_whole) and recorded and recorded in comparer.fingerprints(end):
            return Difference()
        if then is None:
            return None
        now = Content(comparer.snapshot_at(end))
        return comparer.compare(then, now, fork, row.trail)

    def _compare_rows(self, earlier: Row, later: Row) -> Difference | None:
        if not (is_watched(earlier) and is_watched(later)):
            return None
        comparer = self._comparer
        then = comparer and comparer.content_of(earlier, self._manifest(earlier))
        now = comparer and comparer.content_of(later, self._manifest(later))
        are_whole = then and now and then.is_whole and now.is_whole
        if not are_whole and field(earlier, "content") and field(earlier, "content") == field(later, "content"):
            return Difference()
        if not (comparer and then and now):
            return None
        return comparer.compare(then, now, comparer.fork_of(now), earlier.trail)

    def _manifest(self, row: Row) -> Manifest | None:
        name = manifest_of(row)
        if name and name not in self._manifests:
            self._manifests[name] = read_manifest(self._root, name)
        return self._manifests.get(name)


def _key(row: Row) -> tuple[object, ...]:
    """Rows that agree in these ran on the same content."""
    return (is_watched(row), row.trail, commit_of(row), field(row, "dirty"), field(row, "content"), manifest_of(row))
