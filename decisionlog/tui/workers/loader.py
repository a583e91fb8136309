"""Follow the files and run the rules, off the screen's thread."""

import gc
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.errors import DeclogError
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trailset.watch import TrailWatcher
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

if TYPE_CHECKING:
    from decisionlog.checks.context import CheckContext
    from decisionlog.checks.finding import Finding


_MANY_ROWS = 10_000


class Loader:
    """Hands each new snapshot to `publish`, from a worker thread. Rows never wait for the rules."""

    def __init__(
        self,
        root: ProjectPaths,
        paths: Sequence[Path],
        base: str | None,
        publish: Callable[[Snapshot], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._watcher, self._publish = TrailWatcher(root, paths), publish
        self._base = base
        self._reading, self._checking = LatestOnlyWorker(failed), LatestOnlyWorker(failed)
        self._warn: Callable[[str], None] = lambda message: failed(DeclogError(message))
        self._lock = threading.Lock()
        self._forced = threading.Event()
        self._forced.set()
        self._latest: CheckContext | None = None
        self._evidence_context: CheckContext | None = None
        self._judged: CheckContext | None = None  # the review that the findings came from
        self._found: Sequence[Finding] = ()
        self._checked: frozenset[str] | None = None
        self._unreadable: list[str] = []
        self._unchecked: list[str] = []
        self._reviewer = ""
        self._opening = True

    @property
    def busy(self) -> bool:
        return self._reading.busy or self._checking.busy

    def poll(self, *, force: bool = False) -> None:
        """Look for changes. With `force`, run the rules again even if there are none."""
        if force:
            self._forced.set()
        self._reading.submit(self._read)

    def include(self, name: str) -> None:
        """Check one more trail than was named."""
        watcher = self._watcher
        if watcher.paths and (path := watcher.root.path / name) not in watcher.paths and path.is_file():
            watcher.paths = [*watcher.paths, path]
            self.poll(force=True)

    def close(self) -> None:
        if self._evidence_context and not self.busy:
            self._evidence_context.close()

    def _read(self) -> None:
        from decisionlog.actions.identity import current_user
        from decisionlog.checks.context import CheckContext
        from decisionlog.trail.times import now

        if force := self._forced.is_set():
            self._forced.clear()
        watcher = self._watcher
        update = watcher.poll(time.time(), force=force)
        if update is None:
            return
        self._reviewer = self._reviewer or current_user(watcher.root)
        context = CheckContext(watcher.root, update.trailset, now(), self._base, warn=self._warn)
        with self._lock:
            self._latest, self._unreadable = context, update.problems
            if not update.only_marks:
                self._evidence_context = context
            self._tell()
        if not update.only_marks:
            self._checking.submit(partial(self._check, context))

    def _check(self, context: "CheckContext") -> None:
        from decisionlog.checks.engine import check

        checked = frozenset(trail.name for trail in context.trailset.trails)
        try:
            found, unchecked = check(context).found, []
        except DeclogError as error:
            found, unchecked, checked = [], [f"No rule could run. {error}"], frozenset()
        finally:
            context.close()
        with self._lock:
            self._judged, self._found, self._unchecked, self._checked = context, found, unchecked, checked
            self._tell()

    def _tell(self) -> None:
        from decisionlog.checks.engine import CheckResult

        assert self._latest
        snapshot = Snapshot(
            self._latest.trailset,
            CheckResult(self._latest, self._found),
            checked=self._checked if self._judged is self._evidence_context else None,
            evidence_context=self._evidence_context,
            problems=self._unreadable + self._unchecked,
            reviewer=self._reviewer,
        )
        _ = self._latest.pending  # read here, so that the briefing does not on the screen's thread
        if self._opening and len(snapshot.trailset.rows) > _MANY_ROWS:
            # Python's collector would walk every row again and again, and keys would wait a tenth of a second
            # each time. Only while opening, since cycles that are frozen are never freed.
            gc.freeze()
        self._opening = self._checked is None
        self._publish(snapshot)
