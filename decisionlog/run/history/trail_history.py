"""The trails' past in git: which commit added each row, and what was edited or removed."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.log import Change, file_changes
from decisionlog.git.repo import Repo
from decisionlog.git.trees import ids_of_files
from decisionlog.run.history.changed_lines import ChangedLines, ChangedRows
from decisionlog.run.history.row_edits import RowEdit, compare
from decisionlog.run.history.versions import TrailVersions, Version
from decisionlog.trail.packages import package_of
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row
from decisionlog.trail.trailset import TrailSet

_DISK = "disk"  # stands for a blob id in the work tree, which is treated as one more commit


class Removal(NamedTuple):
    """A whole trail that was deleted, with the rows that it held."""

    trail: str
    rows: Sequence[Row]
    commit: str | None  # None in the work tree


class _Step(NamedTuple):
    """One change to one trail. A rename is one step, not a deletion and an addition."""

    change: Change
    source: str  # the file's name before the change


class TrailHistory:
    """Compares every version of every trail with the one before it, up to the work tree.

    With `scope`, edits and removals are reported only from those commits and from the work tree.
    """

    def __init__(
        self, root: ProjectPaths, repo: Repo | None, trailset: TrailSet, scope: Collection[str] | None = None
    ) -> None:
        self.added: dict[str, str] = {}  # row id -> the first commit that holds it
        self.edits: list[RowEdit] = []
        self.removals: list[Removal] = []
        self.trailset = trailset
        self.unfetched: set[str] = set()  # trails with a change that a partial clone cannot show
        if repo is None or repo.head is None:
            return
        self._root = root
        self._repo = repo
        self._scope = scope
        self._versions = TrailVersions(repo, trailset.by_name)
        self._changed_lines = ChangedLines(repo)
        self._ids_of: dict[tuple[str, str | None], set[str]] = {}
        self._audit = root.name(root.audit)
        self._watched = {name for name in trailset.by_name if name and not PurePosixPath(name).is_absolute()}
        # Git walks the history on one core, and the work tree on another.
        with ThreadPoolExecutor(1) as pool:
            walk = pool.submit(file_changes, repo, ".tsv", self._watched)
            uncommitted = {path for path in (*repo.dirty, *repo.untracked) if path.lower().endswith(".tsv")}
        changes = walk.result()
        self._watched |= {change.path for change in changes if self._is_trail_path(change.path)}
        if repo.is_checked_out:
            changes += self._work_tree(repo, uncommitted.union(change.path for change in changes))
        skimmed = {trail.name for trail in trailset.skimmed}
        steps = self._follow_renames([change for change in changes if change.path not in skimmed])
        repo.prefetch_objects(step.change.new for step in steps if step.change.commit and step.change.new)
        # Newest first, because Versions reads far less in that order.
        inspected = [(step, self._inspect(step)) for step in reversed(steps)]
        self._collect(inspected[::-1])

    def _is_trail_path(self, path: str) -> bool:
        """Whether trails are kept at this path, even if no file is there today."""
        folder = PurePosixPath(path).parent
        if folder.name == ".audit" and package_of(path):
            return True
        inside = [self._audit, *(f"{self._audit}/{name}" for name in ("reviews", "approved"))]
        return path in LOOSE_TRAILS or str(folder) in inside or str(folder.parent) == f"{self._audit}/archive"

    def _work_tree(self, repo: Repo, known: set[str]) -> Iterator[Change]:
        """The uncommitted state of each file that may be a trail, as a change from HEAD."""
        paths = sorted(self._watched | known)
        committed = ids_of_files(repo, repo.head, paths)
        for path in paths:
            old = committed.get(path)
            if (self._root.path / path).is_file():
                yield Change(commit="", merge=False, path=path, old=old, new=_DISK)
            elif old and path in repo.dirty:  # a sparse checkout also lacks files, but git calls them clean
                yield Change(commit="", merge=False, path=path, old=old, new=None)

    def _version(self, path: str, sha: str | None) -> Version | None:
        if not sha:
            return None
        if sha != _DISK:
            return self._versions.get(path, sha)
        with suppress(DeclogError):
            trail = self.trailset.by_name.get(path) or read_trail(self._root.path / path, path)
            return Version(trail, len(trail.rows))
        return None

    def _ids(self, path: str, sha: str | None) -> set[str]:
        if (path, sha) not in self._ids_of:
            self._ids_of[path, sha] = {row.id for row in _rows(self._version(path, sha))}
        return self._ids_of[path, sha]

    def _follow_renames(self, changes: list[Change]) -> list[_Step]:
        """The changes to trails, with both halves of each rename joined into one step."""
        renamed = self._find_renames(changes)
        additions = set(renamed.values())
        steps = []
        for change in changes:
            if change.path not in self._watched or change in additions:
                continue
            if change in renamed:
                steps.append(_Step(renamed[change]._replace(old=change.old), change.path))
            else:
                steps.append(_Step(change, change.path))
        return steps

    def _find_renames(self, changes: list[Change]) -> dict[Change, Change]:
        """For each deletion that was a rename, the addition that goes with it. Both names become watched.

        Files are paired by the rows they share. Git's own detection misses a trail that grows as it is renamed.
        """
        self._repo.prefetch_objects(change.old for change in changes if change.old and not change.new)
        commits = [list(group) for _, group in groupby(changes, key=lambda change: change.commit)]
        renamed: dict[Change, Change] = {}
        for group in (*reversed(commits), *commits):  # backwards to find old names, then forwards to find new ones
            additions = [change for change in group if change.old is None]
            watched_additions = [change for change in additions if change.path in self._watched]
            by_contents = {change.new: change for change in (*additions, *watched_additions)}
            for gone in group:
                if gone.new is not None or gone in renamed:
                    continue
                candidates = additions if gone.path in self._watched else watched_additions
                same = by_contents.get(gone.old)
                if same and self._watched.isdisjoint((gone.path, same.path)):
                    continue  # some other table was moved, and need not be read
                if addition := same or self._renamed_to(gone, candidates):
                    renamed[gone] = addition
                    self._watched |= {gone.path, addition.path}
        return renamed

    def _renamed_to(self, gone: Change, additions: list[Change]) -> Change | None:
        """The added file that continues a deleted one. An equal name is tried first."""
        if not (additions and self._ids(gone.path, gone.old)):
            return None
        name = PurePosixPath(gone.path).name
        for addition in sorted(additions, key=lambda added: not added.path.endswith(name)):
            if self._continues(gone, addition):
                return addition
        return None

    def _continues(self, gone: Change, addition: Change) -> bool:
        """Whether the added file holds at least half of the deleted file's rows."""
        ids = self._ids(gone.path, gone.old)
        shared = ids & self._ids(addition.path, addition.new)
        return 2 * len(shared) >= len(ids)

    def _inspect(self, step: _Step) -> list[RowEdit]:
        """Record the rows that a step added, and return its edits."""
        change = step.change
        if changed := self._changed_rows(step):
            return self._edits(change, changed.old, changed.new)
        new = self._version(change.path, change.new)
        old = self._version(step.source, change.old)
        if self._is_unfetched(change.new, new) or self._is_unfetched(change.old, old):
            self._record_added(_rows(new), change)
            if self._scope is None or change.commit in self._scope:
                self.unfetched.add(change.path)
            return []
        if new and old and new.trail is old.trail and new.size >= old.size:  # rows were only appended
            self._record_added(new.trail.rows[old.size : new.size], change)
            return []
        before = _rows(old)
        if old and old.torn and before and before[-1].line in old.trail.damage:
            # The last row was committed half-written, so finishing it is no edit.
            return [edit for edit in self._edits(change, before, _rows(new)) if edit.old is not before[-1]]
        return self._edits(change, before, _rows(new))

    def _changed_rows(self, step: _Step) -> ChangedRows | None:
        """The quick way to compare, where it applies. In a partial clone, `TrailVersions` must see every version."""
        change = step.change
        if self._repo.partial or step.source != change.path or not (change.commit and change.old and change.new):
            return None
        return self._changed_lines.between(change.path, change.old, change.new)

    def _is_unfetched(self, sha: str | None, version: Version | None) -> bool:
        if version or not sha or sha == _DISK:
            return False
        return self._repo.partial and self._repo.blob(sha) is None

    def _edits(self, change: Change, before: Sequence[Row], after: Sequence[Row]) -> list[RowEdit]:
        if not before:
            self._record_added(after, change)
            return []
        known = {row.id for row in before}
        self._record_added([row for row in after if row.id not in known], change)
        # A merge interleaves the rows of both sides, so a change of order is no edit there.
        return compare(change.path, before, after, order=not change.merge)

    def _record_added(self, rows: Sequence[Row], change: Change) -> None:
        if change.commit:
            self.added.update((row.id, change.commit) for row in rows)

    def _collect(self, inspected: list[tuple[_Step, list[RowEdit]]]) -> None:
        """Fill in `edits` and `removals` from the steps, which come oldest first."""
        edited_ids: set[str] = set()
        removed: dict[str, Removal] = {}
        for (change, source), edits in inspected:
            commit = change.commit or None
            if change.merge:
                # An edit made on one side shows again in the merge. Report only the commit that made it.
                edits = [edit for edit in edits if edit.old.id not in edited_ids]
            edited_ids |= {edit.old.id for edit in edits}
            if source != change.path:
                self._rename_in_edits(source, change.path)
            if commit and self._scope is not None and commit not in self._scope:
                continue
            if change.new is None and edits:
                removal = Removal(change.path, [edit.old for edit in edits], commit)
                removed[change.path] = removal
                self.removals.append(removal)
                continue
            if change.old is None and change.path in removed and not change.merge:
                edits = self._recreated(removed.pop(change.path), change)
            self.edits += [edit._replace(commit=commit) for edit in edits]
        self.edits = _merge_undone_edits(self.edits)
        self.removals = [removal for removal in self.removals if not self._was_moved(removal)]

    def _rename_in_edits(self, old_name: str, new_name: str) -> None:
        for index, edit in enumerate(self.edits):
            if edit.trail == old_name:
                self.edits[index] = edit._replace(trail=new_name)

    def _recreated(self, removal: Removal, change: Change) -> list[RowEdit]:
        """The edits of a trail that was deleted and then created again. They replace the removal.

        Without a scope the removal stands, unless the work tree has simply restored the file.
        """
        edits = compare(change.path, removal.rows, _rows(self._version(change.path, change.new)))
        if self._scope is None and (edits or change.commit):
            return []
        self.removals.remove(removal)
        return edits

    def _was_moved(self, removal: Removal) -> bool:
        """Whether every removed row is in another trail, as after a copy in one commit and a deletion in the next."""
        return all(any(now.trail != removal.trail for now in self.trailset.find(row.id)) for row in removal.rows)


def _rows(version: Version | None) -> Sequence[Row]:
    return version.rows if version else ()


def _merge_undone_edits(edits: list[RowEdit]) -> list[RowEdit]:
    """Drop each edit that takes back an earlier one, and mark the earlier one as undone."""
    kept: list[RowEdit] = []
    indexes: dict[tuple[str, str], int] = {}  # (old id, new id) -> where that edit is in `kept`
    for edit in edits:
        if edit.new and edit.kind != "moved":
            opposite = indexes.pop((edit.new.id, edit.old.id), None)
            if opposite is not None:
                kept[opposite] = kept[opposite]._replace(undone=True)
                continue
            indexes[edit.old.id, edit.new.id] = len(kept)
        kept.append(edit)
    return kept
