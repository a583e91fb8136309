"""Record what a command runs on, and what it changes."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from decisionlog.changes.kinds import is_code
from decisionlog.content.counted import CountedFiles
from decisionlog.content.manifest import SUFFIX, Manifest, digest_of, read_manifest
from decisionlog.content.snapshot import Snapshot, fingerprint, read_snapshot
from decisionlog.errors import SystemFault
from decisionlog.git.branches import current_branch, default_branch, fork_point
from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT, Entries, changes_between, files_of
from decisionlog.git.work_tree import WorkTree
from decisionlog.trail.paths import ProjectPaths

MOST_FILES = 20_000  # in a manifest
_MOST_EARLIER = 50  # manifests to search for the same command's last run


class Recorded(NamedTuple):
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
        # `git status` is most of the cost in a large repository, so other work is done while it runs.
        with ThreadPoolExecutor(1) as pool:
            status = pool.submit(WorkTree, repo)
            self._committed = files_of(repo, repo.head)
        work_tree = status.result()
        if work_tree.head != repo.head:  # someone has just committed
            self._committed = files_of(repo, work_tree.head)
        self._before = read_snapshot(root.path, work_tree, self._counted)
        self.branch = current_branch(repo)
        work = (path for path in work_tree.changes if not (root.path / path).is_relative_to(root.audit))
        self.is_dirty = work_tree.head is not None and any(work)
        self._lasting = self._lasting_commit()

    def finish(self) -> Recorded:
        snapshot = replace(self._before, created=self._created_earlier())
        with ThreadPoolExecutor(1) as pool:
            status = pool.submit(WorkTree, self._repo)
            content = fingerprint(self._committed, snapshot, self._counted)
        try:
            snapshot = self._from_lasting_commit(self._with_own_changes(snapshot, status.result()))
        except (SystemFault, OSError):
            return Recorded(content, None)
        if len(snapshot.files) + len(snapshot.after) > MOST_FILES:
            return Recorded(content, None)
        return Recorded(content, Manifest(snapshot, self._command).encode())

    def _lasting_commit(self) -> str | None:
        """Where the branch left the default branch. On that branch, the last commit that origin has."""
        head = self._before.commit
        default = default_branch(self._repo) if head else None
        if default is None:
            return head
        if default.name == self.branch:
            default = default._replace(tips=default.tips[-1:])
        return fork_point(self._repo, default) or head

    def _from_lasting_commit(self, snapshot: Snapshot) -> Snapshot:
        committed = changes_between(self._repo, self._lasting, snapshot.commit)
        files = {path: entry for path, entry in committed.items() if self._counted.counts(path)}
        return replace(snapshot, commit=self._lasting, files=files | snapshot.files)

    def _with_own_changes(self, before: Snapshot, work_tree: WorkTree) -> Snapshot:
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

    def _last_run(self) -> Snapshot | None:
        with suppress(OSError):
            newest_first = sorted(self._kept_in.glob(f"*{SUFFIX}"), key=os.path.getmtime, reverse=True)
            for file in newest_first[:_MOST_EARLIER]:
                manifest = read_manifest(self._root, str(file))
                if manifest and manifest.command == self._command:
                    return manifest.snapshot
        return None
