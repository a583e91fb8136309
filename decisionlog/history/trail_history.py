"""The trails' past in git: which commit added each row, and what was edited or removed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.log import Change, file_changes
from decisionlog.git.repo import Repo
from decisionlog.history.row_edits import Edit, compare
from decisionlog.history.versions import Version, Versions
from decisionlog.trail.paths import LOOSE_TRAILS, ProjectPaths
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet

_DISK = "disk"  # stands for a blob id in the work tree, which is treated as one more commit


class Removal(NamedTuple):
    trail: str
    rows: Sequence[Row]
    commit: str | None


class _Step(NamedTuple):
    change: Change
    source: str  # the file's name before the change


class TrailHistory:
    """With `scope`, only those commits and the work tree are held to account."""

    def __init__(
        self, root: ProjectPaths, repo: Repo | None, trailset: TrailSet, scope: Collection[str] | None = None
    ) -> None:
        self.added: dict[str, str] = {}  # row id -> the first commit that holds it
        self.edits: list[Edit] = []
        self.removals: list[Removal] = []
        if repo is None or repo.head is None:
            return
        self._root, self._trailset, self._scope, self._versions = root, trailset, scope, Versions(repo)
        self._audit = root.name(root.audit)
        self._watched = {name for name in trailset.by_name if name and not PurePosixPath(name).is_absolute()}
        changes = file_changes(repo, ".tsv", self._watched)
        self._watched |= {change.path for change in changes if self._is_trail_place(change.path)}
        changes += self._work_tree(repo, {change.path for change in changes})
        steps = self._follow_renames(changes)
        found = [self._inspect(step) for step in reversed(steps)]
        self._gather(list(zip(steps, reversed(found), strict=True)))

    def _is_trail_place(self, path: str) -> bool:
        folder = PurePosixPath(path).parent
        inside = [self._audit, *(f"{self._audit}/{name}" for name in ("reviews", "approved"))]
        return path in LOOSE_TRAILS or str(folder) in inside or str(folder.parent) == f"{self._audit}/archive"

    def _work_tree(self, repo: Repo, known: set[str]) -> Iterator[Change]:
        fresh = {path for path in (*repo.dirty, *repo.untracked) if path.lower().endswith(".tsv")}
        for path in sorted(self._watched | fresh | known):
            blob, there = repo.at(repo.head, path), (self._root.path / path).is_file()
            # A sparse checkout lacks files that nobody deleted.
            if there or (blob and path in repo.dirty):
                yield Change("", False, path, blob.sha if blob else None, _DISK if there else None)

    def _version(self, path: str, sha: str | None) -> Version | None:
        if sha != _DISK:
            return self._versions.get(path, sha) if sha else None
        with suppress(DeclogError):
            trail = self._trailset.by_name.get(path) or read_trail(self._root.path / path, path)
            return Version(trail, len(trail.rows))
        return None

    def _ids(self, path: str, sha: str | None) -> set[str]:
        version = self._version(path, sha)
        return {row.id for row in version.rows} if version else set()

    def _follow_renames(self, changes: list[Change]) -> list[_Step]:
        """Pair by shared rows. Git's own likeness loses a trail that is renamed and appended to at once."""
        commits = [list(group) for _, group in groupby(changes, key=lambda change: change.commit)]
        renamed: dict[Change, Change] = {}
        for group in (*reversed(commits), *commits):  # once towards old names, once towards new ones
            arrivals = [change for change in group if change.old is None]
            watched = [change for change in arrivals if change.path in self._watched]
            for gone in (change for change in group if change.new is None and change not in renamed):
                choices = arrivals if gone.path in self._watched else watched
                name = PurePosixPath(gone.path).name
                for new in sorted(choices, key=lambda new: (new.new != gone.old, not new.path.endswith(name))):
                    if self._continues(gone, new):
                        renamed[gone] = new
                        self._watched |= {gone.path, new.path}
                        break
        targets = set(renamed.values())
        return [
            _Step(renamed[change]._replace(old=change.old) if change in renamed else change, change.path)
            for change in changes
            if change.path in self._watched and change not in targets
        ]

    def _continues(self, gone: Change, new: Change) -> bool:
        if gone.old == new.new:
            return True
        ids = self._ids(gone.path, gone.old)
        return bool(ids) and 2 * len(ids & self._ids(new.path, new.new)) >= len(ids)

    def _inspect(self, step: _Step) -> list[Edit]:
        change = step.change
        new, old = self._version(change.path, change.new), self._version(step.source, change.old)
        if new and old and new.trail is old.trail and new.size >= old.size:
            self._credit(new.trail.rows[old.size : new.size], change)
            return []
        before, after = (list(side.rows) if side else [] for side in (old, new))
        known = {row.id for row in before}
        self._credit([row for row in after if row.id not in known], change)
        if old and old.torn and before and before[-1].line in old.trail.damage:
            before.pop()  # committed while its writer was still at it
        # A merge interleaves both sides' rows, so their order there is nobody's edit.
        return compare(change.path, before, after, order=not change.merge)

    def _credit(self, rows: Sequence[Row], change: Change) -> None:
        if change.commit:
            self.added.update((row.id, change.commit) for row in rows)

    def _gather(self, found: list[tuple[_Step, list[Edit]]]) -> None:
        lost: set[str] = set()
        removed: dict[str, Removal] = {}
        for (change, source), edits in found:
            commit = change.commit or None
            if change.merge:
                edits = [edit for edit in edits if edit.old.id not in lost]  # one side did it, and is named
            lost |= {edit.old.id for edit in edits}
            if source != change.path:
                self.edits = [e._replace(trail=change.path) if e.trail == source else e for e in self.edits]
            if commit and self._scope is not None and commit not in self._scope:
                continue
            if change.new is None and edits:
                removed[change.path] = Removal(change.path, [edit.old for edit in edits], commit)
                self.removals.append(removed[change.path])
                continue
            if change.old is None and change.path in removed and not change.merge:
                edits = self._recreated(removed.pop(change.path), change)
            self.edits += [edit._replace(commit=commit) for edit in edits]
        self.edits = _fold_undoing(self.edits)
        self.removals = [removal for removal in self.removals if not self._lives_on(removal)]

    def _recreated(self, removal: Removal, change: Change) -> list[Edit]:
        version = self._version(change.path, change.new)
        edits = compare(change.path, removal.rows, version.rows if version else [])
        if self._scope is None and (edits or change.commit):
            return []  # a new history under an old name
        self.removals.remove(removal)
        return edits

    def _lives_on(self, removal: Removal) -> bool:
        """Copied elsewhere in one commit and deleted in another is a move."""
        return all(any(now.trail != removal.trail for now in self._trailset.find(row.id)) for row in removal.rows)


def _fold_undoing(edits: list[Edit]) -> list[Edit]:
    """An edit and the edit that takes it back are one event."""
    kept: list[Edit] = []
    made: dict[tuple[str, str], int] = {}
    for edit in edits:
        if edit.new and edit.kind != "moved":
            if (at := made.pop((edit.new.id, edit.old.id), None)) is not None:
                kept[at] = kept[at]._replace(undone=True)
                continue
            made[edit.old.id, edit.new.id] = len(kept)
        kept.append(edit)
    return kept
