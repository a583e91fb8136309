"""Record what a command runs on, and what it changes."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import SystemFault
from decisionlog.git.branches import default_branch, fork_point
from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT, Entries, changes_between, files_of
from decisionlog.git.work_tree import WorkTree
from decisionlog.readers.file_kinds import is_code
from decisionlog.run.content.hidden import IgnoredSource, overlooked_edits
from decisionlog.run.content.manifest import SUFFIX, Manifest, digest_of, read_manifest
from decisionlog.run.content.snapshot import CodeSnapshot, CountedFiles, fingerprint, read_snapshot
from decisionlog.trail.paths import ProjectPaths

MOST_FILES = 20_000  # in a manifest
_MOST_EARLIER = 50  # manifests to search for the same command's last run


class RecordedContent(NamedTuple):
    """The fingerprint of what a command ran on, and its manifest if one could be made."""

    fingerprint: str
    manifest: bytes | None


class Recording:
    """Create one just before a command starts, and call `finish` when it has ended.

    `kept_in` is the folder of the trail's output. `command` tells this command's runs from those of others.
    """

    def __init__(self, root: ProjectPaths, repo: Repo, kept_in: Path, command: str) -> None:
        self._root = root
        self._repo = repo
        self._kept_in = kept_in
        self._command = digest_of(os.fsencode(command))
        self._counted = CountedFiles(root)
        # Each of these goes through every file, which is most of the cost in a large repository.
        with ThreadPoolExecutor() as pool:
            status = pool.submit(WorkTree, repo)
            ignored = pool.submit(IgnoredSource, repo)
            overlooked = pool.submit(repo.overlooked)
            self._committed = files_of(repo, repo.head)
        self._ignored = ignored.result()
        work_tree = status.result()
        if work_tree.head != repo.head:  # someone has just committed
            self._committed = files_of(repo, work_tree.head)
        self._before = read_snapshot(root.path, work_tree, self._counted)
        self.branch = repo.branch
        work = (path for path in work_tree.changes if not (root.path / path).is_relative_to(root.audit))
        self.is_dirty = work_tree.head is not None and any(work)
        self._lasting = self._lasting_commit()
        self._overlooked = overlooked_edits(repo, work_tree, overlooked.result())
        self._used = work_tree.untracked_entries(self._ignored.used_by(self._before, self._lasting, self._committed))

    def finish(self) -> RecordedContent:
        created = self._created_earlier()
        snapshot = replace(self._before, created=created)
        try:
            with ThreadPoolExecutor() as pool:
                written = pool.submit(self._ignored.written_since)
                work_tree = WorkTree(self._repo)
            built = work_tree.untracked_entries(written.result()) | self._built_earlier()
            snapshot = self._with_hidden(self._with_own_changes(snapshot, work_tree), built)
            content = fingerprint(self._committed, replace(snapshot, created=created), self._counted)
            snapshot = self._from_lasting_commit(snapshot)
        except (SystemFault, OSError):
            return RecordedContent(fingerprint(self._committed, self._with_hidden(snapshot, {}), self._counted), None)
        if len(snapshot.files) + len(snapshot.after) > MOST_FILES:
            return RecordedContent(content, None)
        return RecordedContent(content, Manifest(snapshot, self._command).encode())

    def _lasting_commit(self) -> str | None:
        """Where the branch left the default branch. On that branch, the last commit that origin has."""
        head = self._before.commit
        default = default_branch(self._repo) if head else None
        if default is None:
            return head
        if default.name == self.branch:
            default = default._replace(tips=default.tips[-1:])
        return fork_point(self._repo, default) or head

    def _from_lasting_commit(self, snapshot: CodeSnapshot) -> CodeSnapshot:
        committed = changes_between(self._repo, self._lasting, snapshot.commit)
        files = {path: entry for path, entry in committed.items() if self._counted.counts(path)}
        return replace(snapshot, commit=self._lasting, files=files | snapshot.files)

    def _with_own_changes(self, before: CodeSnapshot, work_tree: WorkTree) -> CodeSnapshot:
        now = read_snapshot(self._root.path, work_tree, self._counted)
        files_now = changes_between(self._repo, before.commit, now.commit) | now.files
        after: Entries = {}
        created = set(before.created)
        for path in filter(self._counted.counts, before.files.keys() | files_now.keys()):
            committed = self._committed.get(path, ABSENT)
            old = before.files.get(path, committed)
            new = files_now.get(path, committed)
            if new != old:
                after[path] = new
            if old == ABSENT and path in now.untracked:
                created.add(path)
        return replace(before, created=frozenset(created), after=after)

    def _with_hidden(self, snapshot: CodeSnapshot, built: Entries) -> CodeSnapshot:
        written = {path: entry for path, entry in self._used.items() if path not in built}
        hidden = {path: entry for path, entry in (written | self._overlooked).items() if self._counted.counts(path)}
        return replace(snapshot, files=snapshot.files | hidden, hidden=frozenset(hidden), built=built)

    def _built_earlier(self) -> Entries:
        """The ignored source in use that is as a watched command left it."""
        if not self._used:
            return {}
        built = {pair for manifest in self._earlier_manifests() for pair in manifest.snapshot.built.items()}
        return dict(built & self._used.items())

    def _created_earlier(self) -> frozenset[str]:
        """The untracked files that this command made in its last run, and that nobody has changed since."""
        if not any(map(is_code, self._before.untracked)):
            return frozenset()
        last = self._last_run()
        if last is None:
            return frozenset()
        left = last.files | last.after
        still_there = last.created & self._before.untracked
        return frozenset(path for path in still_there if left.get(path) == self._before.files[path])

    def _last_run(self) -> CodeSnapshot | None:
        return next((each.snapshot for each in self._earlier_manifests() if each.command == self._command), None)

    def _earlier_manifests(self) -> Iterator[Manifest]:
        with suppress(OSError):
            newest_first = sorted(self._kept_in.glob(f"*{SUFFIX}"), key=os.path.getmtime, reverse=True)
            for file in newest_first[:_MOST_EARLIER]:
                if manifest := read_manifest(self._root, str(file)):
                    yield manifest
