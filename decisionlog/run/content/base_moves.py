"""Tell the files that changed because the base moved from those that the run changed."""

from collections import Counter
from collections.abc import Sequence

from decisionlog.git.repo import Repo
from decisionlog.git.trees import ABSENT, id_in
from decisionlog.run.content.snapshot import CodeSnapshot, Versions

_LARGEST_FILE = 1024 * 1024  # whose lines are compared


class BaseMoves:
    """Compares a branch before and after a rebase, or a merge from its base."""

    def __init__(self, repo: Repo, versions: Versions) -> None:
        self._repo = repo
        self._versions = versions
        self._forks: dict[tuple[str, str], str | None] = {}
        self._merges: dict[tuple[str, ...], bool] = {}

    def explained(
        self, paths: Sequence[str], then: CodeSnapshot, now: CodeSnapshot, ran_on: str, fork: str
    ) -> set[str]:
        """Those of the differing paths that the base accounts for.

        `ran_on` is a commit in the history of `then`. `fork` is where `now` leaves the base.
        """
        old_fork = self._old_fork(ran_on, fork)
        if old_fork is None or old_fork == fork:
            return set()
        snapshots = (CodeSnapshot(old_fork), then, CodeSnapshot(fork), now)
        entries = {path: tuple(self._versions.entry(each, path) for each in snapshots) for path in paths}
        # If the base renamed a file that the run had edited, the edits arrive under a name that is new to the run.
        may_be_renamed = any(old and ours != old and not theirs for old, ours, theirs, _ in entries.values())
        explained = set()
        for path, (old, ours, theirs, merged) in entries.items():
            if old == theirs:
                continue
            if ours == old:
                is_explained = merged == theirs or (may_be_renamed and old == ABSENT)
            else:
                is_explained = self._may_be_merge(old, ours, theirs, merged)
            if is_explained:
                explained.add(path)
        return explained

    def _old_fork(self, ran_on: str, fork: str) -> str | None:
        if (ran_on, fork) not in self._forks:
            self._forks[ran_on, fork] = self._repo.merge_base(ran_on, fork)
        return self._forks[ran_on, fork]

    def _may_be_merge(self, *entries: str) -> bool:
        if entries not in self._merges:
            self._merges[entries] = not self._was_edited_again(entries)
        return self._merges[entries]

    def _was_edited_again(self, entries: Sequence[str]) -> bool:
        """Whether the merged file has a line that neither side had, or lacks one that both sides kept."""
        old, ours, theirs, merged = map(self._lines, entries)
        if old is None or ours is None or theirs is None or merged is None:
            return False
        written = merged.keys() - ours.keys() - theirs.keys()
        kept = (ours + theirs - old).keys() & ours.keys() & theirs.keys()
        return bool(written or kept - merged.keys())

    def _lines(self, entry: str) -> Counter[bytes] | None:
        """None if git does not have the contents, as when they were never committed."""
        if entry == ABSENT:
            return Counter()
        sha = id_in(entry)
        blob = self._repo.blob(sha) if sha.isascii() and sha.isalnum() else None
        if blob is None or blob.size > _LARGEST_FILE:
            return None
        return Counter(self._repo.read(blob, _LARGEST_FILE).splitlines())
