"""Follow the files and have them checked, off the screen's thread."""

import gc
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from decisionlog.errors import DeclogError
from decisionlog.trail.trees import LoadedTree, Tree
from decisionlog.trail.watch import TrailWatcher, Update
from decisionlog.tui.model.other_trails import OtherTrail, Place, better_start, is_worth_opening, place_in, trails_of
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

if TYPE_CHECKING:
    from decisionlog.actions.check import TreeCheck
    from decisionlog.review.review import Review

_MANY_ROWS = 10_000


class Loader:
    """Calls `publish` with each new snapshot. One thread reads and another checks, so rows never wait for rules.

    `start` is a trail that was opened before its branch and status were known. `move` hears of a better place,
    and whether that one is such a trail too.
    """

    def __init__(
        self,
        tree: Tree,
        start: str | None,
        find_trees: Callable[[], list[Tree]],
        base: str | None,
        transcripts: Sequence[str],
        publish: Callable[[Snapshot], None],
        move: Callable[[Place, bool], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self.tree = tree
        self._on_disk = tree._replace(kind="worktree" if tree.folder else "project", branch="")
        self._start = start
        self._opened = frozenset([start or "", *map(tree.root.name, tree.paths)])
        self._find_trees = find_trees
        self._base = base
        self._transcripts = transcripts
        self._publish = publish
        self._move = move
        self._watcher = TrailWatcher(tree.root, () if tree.branch else tree.paths)
        self._reading = LatestOnlyWorker(on_error)
        self._checking = LatestOnlyWorker(on_error)
        self._warn: Callable[[str], None] = lambda message: on_error(DeclogError(message))
        self._lock = threading.Lock()
        self._forced = threading.Event()
        self._forced.set()
        self._update: Update | None = None
        self._newest: TreeCheck | None = None
        self._finished: TreeCheck | None = None  # the one that the review came from
        self._review: Review | None = None
        self._check_problems: list[str] = []
        self._elsewhere: list[OtherTrail] = []
        self._elsewhere_is_due = True
        self._user_name = ""
        self._has_opened = False

    @property
    def busy(self) -> bool:
        return self._reading.busy or self._checking.busy

    def poll(self, *, force: bool = False) -> None:
        """Look for changes. With `force`, run the rules again even if there are none."""
        if force:
            self._forced.set()
            self._elsewhere_is_due = True
        self._reading.submit(self._read)

    def include(self, name: str) -> None:
        """Check this trail too, if it is finished or the command line named only others."""
        if name not in self._opened:
            self._opened |= {name}
            if self._review is None or any(run.trail == name for run in self._review.project.set_aside):
                self.poll(force=True)
        watcher = self._watcher
        path = watcher.root.path / name
        if path in (*self.tree.paths, *watcher.paths) or not (self.tree.paths and path.is_file()):
            return
        if self.tree.branch:
            self._move(Place(self._on_disk._replace(paths=[path]), name), True)
            return
        watcher.paths = [*watcher.paths, path]
        self._start = name
        self.poll(force=True)

    def close(self) -> None:
        if self._newest and not self.busy:
            self._newest.close()

    def _read(self) -> None:
        from decisionlog.actions.check import TreeCheck
        from decisionlog.actions.identity import current_user

        if force := self._forced.is_set():
            self._forced.clear()
        update = self._watcher.poll(time.time(), force=force)
        if update is None:
            return
        self._user_name = self._user_name or current_user(self.tree.root)
        with self._lock:
            self._update = update
            if not update.only_marks:
                loaded = LoadedTree(self.tree, update.trailset)
                self._newest = TreeCheck(loaded, self._base, self._warn, self._transcripts)
                self._checking.submit(partial(self._check, self._newest))
            self._publish_snapshot()

    def _check(self, tree_check: "TreeCheck") -> None:
        review = None
        problems = []
        try:
            review = tree_check.finish(self._opened)
        except DeclogError as error:
            problems.append(f"No rule could run. {error}")
        place = self._place_of_start(tree_check, review) if review else None
        if place and place.tree is not self.tree:
            self._move(place, False)
            return
        with self._lock:
            self._finished = tree_check
            self._review = review
            self._check_problems = problems
            self._publish_snapshot()
        if place:
            self._move(place, False)
        if review:
            self._check_elsewhere(tree_check)

    def _place_of_start(self, tree_check: "TreeCheck", review: "Review") -> Place | None:
        """Where the reviewer should be instead, now that the runs are known."""
        start = self._start
        self._start = None
        if review.tree.branch != self.tree.branch:
            # The branch has been checked out, merged or deleted since.
            return Place(self._on_disk, self.tree.root.name(self.tree.paths[0]))
        if start is None or self.tree.branch:
            return None
        if self.tree.paths:
            branch = review.branch_awaiting(start)
            return place_in(self.tree.on_branch(branch), start) if branch else None
        if is_worth_opening(review, start):
            return None
        self._elsewhere = self._trails_elsewhere(tree_check)
        return better_start(review, start, self._elsewhere)

    def _check_elsewhere(self, tree_check: "TreeCheck") -> None:
        """Other trees and branches are checked on opening and on request, and are not followed."""
        if self._elsewhere_is_due and (elsewhere := self._trails_elsewhere(tree_check)) != self._elsewhere:
            with self._lock:
                self._elsewhere = elsewhere
                self._publish_snapshot()

    def _trails_elsewhere(self, tree_check: "TreeCheck") -> list[OtherTrail]:
        self._elsewhere_is_due = False
        trails = (trail for review in tree_check.others(self._find_trees()) for trail in trails_of(review))
        return [trail for trail in trails if not self._is_open(trail.place.tree)]

    def _is_open(self, tree: Tree) -> bool:
        return (tree.root, tree.branch, list(tree.paths)) == (self.tree.root, self.tree.branch, list(self.tree.paths))

    def _publish_snapshot(self) -> None:
        from decisionlog.actions.check import with_marks_on_disk

        assert self._update and self._newest
        review = self._review
        is_checked = self._finished is self._newest
        trailset = self._update.trailset
        if self.tree.branch and review:
            review = with_marks_on_disk(review)
            trailset = review.trailset
        elif self.tree.branch and not is_checked:
            return  # only the check reads a branch's rows
        elif review and review.mark_files != trailset.marks:
            review = review.with_marks(trailset.marks)
        if review and is_checked:
            trailset = review.trailset
        snapshot = Snapshot(
            self.tree,
            trailset,
            review,
            is_checked=is_checked,
            previews=self._newest.previews,
            problems=self._update.problems + self._check_problems,
            user_name=self._user_name,
            elsewhere=self._elsewhere,
        )
        if len(trailset.rows) > _MANY_ROWS and not self._has_opened:
            # Each garbage collection would walk every row, and delay a key by a tenth of a second.
            # Frozen cycles are never freed, so freeze only while opening.
            gc.freeze()
        self._has_opened = self._finished is not None
        self._publish(snapshot)
