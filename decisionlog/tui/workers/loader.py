"""Follow the files and run the rules, off the screen's thread."""

import gc
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from decisionlog.errors import DeclogError
from decisionlog.trailset.trees import LoadedTree, Tree
from decisionlog.trailset.watch import TrailWatcher
from decisionlog.tui.model.other_trails import OtherTrail, trails_of
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

if TYPE_CHECKING:
    from decisionlog.checks.facts import Facts
    from decisionlog.checks.finding import Finding
    from decisionlog.checks.project import Project
    from decisionlog.checks.review import Review


_MANY_ROWS = 10_000


class Loader:
    """Calls `publish` with each new snapshot. One thread reads and another checks, so rows never wait for rules."""

    def __init__(
        self,
        tree: Tree,
        find_trees: Callable[[], list[Tree]],
        base: str | None,
        transcripts: Sequence[str],
        publish: Callable[[Snapshot], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._watcher = TrailWatcher(tree.root, tree.paths)
        self.tree = tree
        self._find_trees = find_trees
        self._elsewhere: list[OtherTrail] = []
        self._elsewhere_is_due = True
        self._publish = publish
        self._base = base
        self._transcripts = transcripts
        self._reading = LatestOnlyWorker(on_error)
        self._checking = LatestOnlyWorker(on_error)
        self._warn: Callable[[str], None] = lambda message: on_error(DeclogError(message))
        self._lock = threading.Lock()
        self._forced = threading.Event()
        self._forced.set()
        self._latest: Project | None = None
        self._evidence_project: Project | None = None
        self._checked_project: Project | None = None  # the one that the findings came from
        self._findings: Sequence[Finding] = ()
        self._facts: Facts | None = None
        self._checked: frozenset[str] | None = None
        self._unreadable: list[str] = []
        self._check_problems: list[str] = []
        self._user_name = ""
        self._opening = True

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
        """Check this trail too, if the command line named only others."""
        watcher = self._watcher
        if watcher.paths and (path := watcher.root.path / name) not in watcher.paths and path.is_file():
            watcher.paths = [*watcher.paths, path]
            self.poll(force=True)

    def close(self) -> None:
        if self._evidence_project and not self.busy:
            self._evidence_project.close()

    def _read(self) -> None:
        from decisionlog.actions.check import project_of
        from decisionlog.actions.identity import current_user

        if force := self._forced.is_set():
            self._forced.clear()
        watcher = self._watcher
        update = watcher.poll(time.time(), force=force)
        if update is None:
            return
        self._user_name = self._user_name or current_user(watcher.root)
        project = project_of(LoadedTree(self.tree, update.trailset), self._base, self._warn, self._transcripts)
        with self._lock:
            self._latest = project
            self._unreadable = update.problems
            if not update.only_marks:
                self._evidence_project = project
            self._publish_snapshot()
        if not update.only_marks:
            self._checking.submit(partial(self._check, project))

    def _check(self, project: "Project") -> None:
        from decisionlog.checks.engine import check
        from decisionlog.checks.review import Review

        checked = frozenset(trail.name for trail in project.trailset.trails)
        findings: Sequence[Finding] = ()
        facts = None
        problems = []
        try:
            result = check(project)
            facts = result.facts
            findings = result.found
            # A mark is tied to the content that was on disk now. The first briefing counts its lines.
            first = next(iter(project.trailset.trails), None)
            facts.changed_by(first.name if first else "")
        except DeclogError as error:
            problems.append(f"No rule could run. {error}")
            checked = frozenset()
        finally:
            project.close()
        with self._lock:
            self._checked_project = project
            self._findings = findings
            self._facts = facts
            self._check_problems = problems
            self._checked = checked
            self._publish_snapshot()
        if self._elsewhere_is_due and facts:
            self._elsewhere_is_due = False
            self._check_elsewhere(Review(project, findings, facts))

    def _check_elsewhere(self, first: "Review") -> None:
        """Other trees are checked on opening and on request, and are not followed."""
        from decisionlog.actions.check import check_others

        trees = [tree for tree in self._find_trees() if tree.root != self.tree.root]
        elsewhere: list[OtherTrail] = []
        for result in check_others(first, trees, self._base, self._warn, with_branches=not self._base):
            with closing(result.project):
                elsewhere += trails_of(result)
        with self._lock:
            if elsewhere != self._elsewhere:
                self._elsewhere = elsewhere
                self._publish_snapshot()

    def _publish_snapshot(self) -> None:
        from decisionlog.checks.review import Review

        assert self._latest
        snapshot = Snapshot(
            self._latest.trailset,
            Review(self._latest, self._findings, self._facts),
            checked=self._checked if self._checked_project is self._evidence_project else None,
            evidence_project=self._evidence_project,
            problems=self._unreadable + self._check_problems,
            user_name=self._user_name,
            elsewhere=self._elsewhere,
        )
        _ = self._latest.pending  # cache it here, or the briefing would compute it on the screen's thread
        if self._opening and len(snapshot.trailset.rows) > _MANY_ROWS:
            # Each garbage collection would walk every row, and delay a key by a tenth of a second.
            # Frozen cycles are never freed, so freeze only while opening.
            gc.freeze()
        self._opening = self._checked is None
        self._publish(snapshot)
