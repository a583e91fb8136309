"""A worker thread that cares only about the latest request."""

import threading
from collections.abc import Callable


class LatestOnlyWorker:
    """Textual's own thread workers are waited for at exit, so a long check would hold up `q`."""

    def __init__(self, failed: Callable[[Exception], None]) -> None:
        self._failed = failed
        self._lock = threading.Lock()
        self._next: Callable[[], object] | None = None
        self.busy = False

    def submit(self, job: Callable[[], object]) -> None:
        """Run the job after the one in hand, in place of any that is waiting."""
        with self._lock:
            self._next = job
            if not self.busy:
                self.busy = True
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                job, self._next = self._next, None
                if job is None:
                    self.busy = False
                    return
            try:
                job()
            except Exception as error:
                self._failed(error)
