"""Pass a command's output on to one of this process's streams, whatever its reader does."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress

_MOST_UNREAD_BYTES = 64 * 1024 * 1024
_MOST_UNREAD_SECONDS = 5.0
_STALL_SECONDS = 1.0  # how long a reader may hold up a request to stop
_POLL_SECONDS = 0.1


class Passthrough:
    """Standard output or standard error, while a command's output goes to it.

    When the reader leaves, as `head` does, the command gets some time to finish, so that its real ending is logged.
    `is_stopping` says whether this process has been asked to stop. `will_end` lifts the limit on that time.
    """

    def __init__(self, fd: int, is_stopping: Callable[[], bool], *, will_end: bool = False) -> None:
        self._fd = fd
        self._is_stopping = is_stopping
        self._will_end = will_end
        self._reader_left_at: float | None = None
        self._unread_bytes = 0

    def write(self, chunk: bytes) -> None:
        if self._reader_left_at is not None:
            self._unread_bytes += len(chunk)
            return
        try:
            self._write_all(memoryview(chunk))
        except BrokenPipeError:
            self._reader_left_at = time.monotonic()
        except OSError:
            pass  # a full disk or a lost terminal is no reason to stop keeping the output

    @property
    def seems_endless(self) -> bool:
        """Whether the command has gone on for too long since the reader left, as `yes` and `tail -f` would."""
        if self._reader_left_at is None:
            return False
        if self._unread_bytes > _MOST_UNREAD_BYTES:
            return True
        return not self._will_end and time.monotonic() - self._reader_left_at > _MOST_UNREAD_SECONDS

    def release_if_blocked(self) -> None:
        """Send the stream nowhere if its reader takes nothing, so that no later write can hold this process up."""
        with suppress(OSError):
            if not self._has_room(0):
                self._send_nowhere()

    def _write_all(self, rest: memoryview) -> None:
        give_up_at = None
        while rest:
            if give_up_at is None and self._is_stopping():
                give_up_at = time.monotonic() + _STALL_SECONDS
            if give_up_at is not None and time.monotonic() > give_up_at:
                self._send_nowhere()
                return
            if not self._has_room(_POLL_SECONDS):
                continue
            # A large write may block until a signal cuts it short. After a signal, only what surely fits is written.
            size = select.PIPE_BUF if self._is_stopping() else len(rest)
            with suppress(BlockingIOError):
                rest = rest[os.write(self._fd, rest[:size]) :]

    def _has_room(self, seconds: float) -> bool:
        return bool(select.select([], [self._fd], [], seconds)[1])

    def _send_nowhere(self) -> None:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), self._fd)
