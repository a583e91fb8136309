"""The content that one trail's runs left behind, in a form that a mark or a sign-off can store."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from decisionlog.git.trees import id_in
from decisionlog.git.work_tree import WorkTree
from decisionlog.readers.diff import FileChange
from decisionlog.readers.file_kinds import is_code
from decisionlog.run.diff import Diff
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row, field, field_items

_MOST_KEYS = 3000  # in a sign-off, which keeps it within the size of a row
_MOST_UNCOMMITTED_KEYS = 200  # in a mark


def ids_on_disk(resolver: EvidenceResolver) -> Mapping[str, str]:
    """The id that git would give each file whose last change is only on disk. It is empty for a deleted one."""
    repo = resolver.repo
    if not (repo and repo.head and (repo.dirty or repo.untracked)):
        return {}
    work_tree = WorkTree(repo)
    # Untracked files that are not code, such as a report that was just saved, are no part of the run's content.
    code = filter(is_code, Diff(resolver, (), ()).untracked)
    entries = work_tree.changes | work_tree.untracked_entries(code)
    return {path: id_in(entry) for path, entry in entries.items()}


class TrailContent:
    """Each file that the trail's runs changed, with a key that depends only on its path and its final content."""

    def __init__(self, resolver: EvidenceResolver, changes: Sequence[Diff], on_disk: Mapping[str, str]) -> None:
        self.changes = changes
        self._resolver = resolver
        self._on_disk = on_disk
        self._last = changes[-1] if changes else None
        self.commit = (self._last and self._last.end) or (resolver.repo and resolver.repo.head) or ""

    @cached_property
    def ids(self) -> dict[str, str]:
        """Each file's final id. It is empty for a deleted one."""
        ids = {}
        for changes in self.changes:
            for path in changes.files:
                if path not in changes.uncommitted:
                    ids[path] = changes.committed_ids.get(path, "")
                elif path in self._on_disk:
                    ids[path] = self._on_disk[path]
        return ids

    def key(self, path: str) -> str:
        return fingerprint(path, self.ids.get(path, ""))

    @cached_property
    def digest(self) -> str:
        return fingerprint(*map(self.key, sorted(self.ids)))

    def for_mark(self) -> dict[str, str]:
        """The fields that let a later review show what has changed since."""
        uncommitted = sorted(self._last.uncommitted & self.ids.keys()) if self._last else []
        keys = map(self.key, uncommitted[:_MOST_UNCOMMITTED_KEYS])
        return {"commit": self.commit, "content": self.digest, "files": ", ".join(keys), "from": self._start}

    def for_sign_off(self) -> dict[str, str]:
        """These name every file, so that they still hold once the commit has been squashed away."""
        keys = map(self.key, sorted(self.ids)[:_MOST_KEYS])
        return self.for_mark() | {"files": ", ".join(keys)}

    def differs_from(self, sign_off: Row) -> bool:
        if field(sign_off, "content") == self.digest:
            return False
        # Once a run is merged, rebased or left behind, fewer files may count as its own. That is no change.
        is_same_view = self._last and not self._last.end and field(sign_off, "from") == self._start
        return bool(is_same_view or set(map(self.key, self.ids)) - set(field_items(sign_off, "files")))

    def changed_since(self, review: Row) -> list[FileChange] | None:
        """What differs from the content that a mark or sign-off saw. None if that is not known.

        A file that was uncommitted then is compared with the commit, so it also shows its older changes.
        """
        if field(review, "content") == self.digest:
            return []
        repo = self._resolver.repo
        then = repo.commit(field(review, "commit")) if repo else None
        if not (repo and then and self._last):
            return None
        since = Diff(self._resolver, (), (), fork=then, end=self._last.end)
        # After a rebase or a merge, the base's own changes would show too.
        own = {path for changes in self.changes for paths in changes.paths_by_commit.values() for path in paths}
        own |= self.ids.keys()
        seen = set(field_items(review, "files"))
        return [file for path, file in since.files.items() if path in own and self.key(path) not in seen]

    @property
    def _start(self) -> str:
        return (self._last and self._last.fork) or ""
