"""Make the standard streams safe to use, however the caller left them."""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Messages(io.FileIO):
    """Standard error. A message that cannot be delivered changes neither the work nor the exit status."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(memoryview(data))


def prepare_streams() -> None:
    """Call this before any file is opened."""
    # In this order each gets its own number back. Otherwise a trail could get that number, and with it the output.
    sys.stdin = sys.stdin or _nowhere("r")
    sys.stdout = sys.stdout or _nowhere("w")
    sys.stderr = sys.stderr or _nowhere("w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # `emit` flushes when it is done. PYTHONUNBUFFERED would otherwise cost a system call for each line.
        sys.stdout.reconfigure(errors="replace", write_through=False)
        if not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="replace")
        if not sys.stderr.isatty():
            messages = io.BufferedWriter(_Messages(sys.stderr.fileno(), "w", closefd=False))
            sys.stderr = io.TextIOWrapper(messages, encoding="utf-8", errors="replace", line_buffering=True)


def _nowhere(mode: str) -> TextIO:
    """A stand-in for a stream that was closed. Commands that this process runs inherit it."""
    fd = os.open(os.devnull, os.O_RDWR)
    os.set_inheritable(fd, True)
    return io.TextIOWrapper(io.FileIO(fd, mode, closefd=False), encoding="utf-8")
