"""Compare what a watched command ran on with the final code, or with what another ran on."""

from decisionlog.content.difference import Comparer, Content, Difference
from decisionlog.content.manifest import Manifest, manifest_of, read_manifest
from decisionlog.errors import SystemFault
from decisionlog.git.repo import Repo
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.watched import commit_of

__all__ = ["Contents", "Difference"]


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
