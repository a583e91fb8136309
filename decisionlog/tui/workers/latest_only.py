"""A worker thread that cares only about the latest request."""

import threading
from collections.abc import Callable


class LatestOnlyWorker:
    """Runs one job at a time on a daemon thread, and drops a waiting job when a newer one comes.

    Textual waits for its own thread workers at exit, so with those a long check would delay `q`.
    """

    def __init__(self, on_error: Callable[[Exception], object]) -> None:
        self._on_error = on_error
        self._lock = threading.Lock()
        self._next: Callable[[], object] | None = None
        self.busy = False

    def submit(self, job: Callable[[], object]) -> None:
        """Run the job after the current one, in place of any that is waiting."""
        with self._lock:
            self._next = job
            if not self.busy:
                self.busy = True
                threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                job = self._next
                self._next = None
                if job is None:
                    self.busy = False
                    return
            try:
                job()
            except Exception as error:
                self._on_error(error)
