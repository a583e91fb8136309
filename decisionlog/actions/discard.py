"""Drop a trail for good, from the disk and from the journal. Only a person does this."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from decisionlog.actions.restore import kept_names, trails_at
from decisionlog.errors import InputError
from decisionlog.git.log import changes_anywhere
from decisionlog.git.repo import open_repo
from decisionlog.text import plural
from decisionlog.trail.journal import Journal
from decisionlog.trail.journalled import JournalledTrail, journalled_trails
from decisionlog.trail.load import load_trailset
from decisionlog.trail.packages import records_of
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.reader import read_trail
from decisionlog.trail.row import Row, field, is_signature
from decisionlog.trail.running import abandoned


class Discarding:
    """A trail with its kept output, its marks and the journal's copies. Nothing is deleted until `carry_out`."""

    def __init__(self, root: ProjectPaths, path: Path) -> None:
        self._root = root
        self._path = path
        self.name = root.name(path)
        if root.kind(self.name) != "trail":
            raise InputError(f"{self.name} holds what a reviewer decided, and is never discarded. Name a trail.")
        self._all = journalled_trails(root)
        # Another worktree's run of the same name is listed under a name of its own, and is not this trail.
        self._journals = [trail for trail in trails_at(root, self._all, path) if _belongs_at(trail, path)]
        self._rows = [row for trail in self._journals for row in trail.by_row]
        if os.path.lexists(path) or not self._journals:
            self._rows += read_trail(path, self.name).rows
        self._ids = {row.id for row in self._rows}
        self._trailset = load_trailset(root)
        self._files = [file for file in (path, *self._output(), *self._marks_files()) if os.path.lexists(file)]
        self._files += [file for file, begun in abandoned(root).items() if begun.trail == self.name]

    def describe(self) -> list[str]:
        heading = f"This deletes {plural(len(self._ids), 'row')} of {self.name}, here and in the journal, and:"
        return [heading, *(f"  {self._root.name(file)}" for file in self._files)]

    def carry_out(self) -> bool:
        """Delete it all. Returns whether a commit still holds the trail."""
        # The journal goes first. If it cannot be written, the trail stays and no row looks lost.
        for trail in self._all:
            if trail in self._journals:
                trail.file.keep_only([])
            elif self._root.kind(trail.name) == "marks":
                trail.forget(row.id for row in trail.by_row if self._is_own_mark(row))
            else:
                trail.forget(self._ids)  # the trail may have had another name
        drop_copies(self._root, self._rows)
        for file in self._files:
            file.unlink(missing_ok=True)
        for folder in (self._root.output, self._root.briefs):
            with suppress(OSError):
                (folder / slug(self.name)).rmdir()
        with open_repo(self._root.path) as repo:
            if repo is None or self.name.startswith("/"):
                return False
            repo.unstage(name for name in map(self._root.name, self._files) if name in repo.tracked)
            return any(change.path == self.name for change in changes_anywhere(repo, ".tsv", [self.name]))

    def _output(self) -> list[Path]:
        """Kept output that no other trail cites. A row may name any path, so only declog's folders count."""
        others = (trail for trail in self._trailset.work if trail.name != self.name)
        names = kept_names(self._rows) - kept_names(row for trail in others for row in trail.rows)
        files = []
        for name in sorted(names):
            records = records_of(self._root, self.name, name)
            folders = map(os.path.realpath, (records.output, records.briefs))
            file = self._root.path / name
            if any(map(Path(os.path.realpath(file)).is_relative_to, folders)) and file.is_file():
                files.append(file)
        return files

    def _marks_files(self) -> list[Path]:
        """Marks quote their rows. A file of them goes too, unless it also has marks on another trail."""
        own = (file for file in self._trailset.marks if self._has_only_own_marks(file.rows))
        return [self._root.path / file.name for file in own]

    def _has_only_own_marks(self, rows: list[Row]) -> bool:
        marks = [row for row in rows if not is_signature(row)]
        return bool(marks) and all(map(self._is_own_mark, marks))

    def _is_own_mark(self, mark: Row) -> bool:
        return mark.evidence == self.name or field(mark, "for") in self._ids


def _belongs_at(trail: JournalledTrail, path: Path) -> bool:
    return trail.path.name == path.name


def drop_copies(root: ProjectPaths, rows: Iterable[Row]) -> None:
    """Delete the journal's copies of these rows' output, unless a row that is still journalled cites them too."""
    journal = Journal.of(root.path)
    unwanted = kept_names(rows)
    if journal is None or not unwanted:
        return
    for file in journal.all_files():
        unwanted -= kept_names(JournalledTrail(root, file, file.name).by_row)
    for name in unwanted.intersection(journal.copies()):
        journal.copy_of(name).unlink(missing_ok=True)
