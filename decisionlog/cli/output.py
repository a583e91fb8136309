"""stdout, stderr and exit statuses."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

import click

from decisionlog.printable import clean
from decisionlog.redaction import mask

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from decisionlog.render.terminal.writer import TerminalWriter

# Exit statuses.
FINDINGS = 1
BAD_INPUT = 2
SYSTEM_FAULT = 3


def print_stderr(message: str) -> None:
    """Say something on stderr. Messages quote users' text, so nothing in them may steer the terminal."""
    lines = ("\t".join(map(clean, line.split("\t"))) for line in mask(message).split("\n"))
    click.echo("declog: " + "\n".join(lines), err=True)


def emit(lines: Iterable[str]) -> None:
    """Print results, with their secrets masked."""
    emit_verbatim(map(mask, lines))


def emit_verbatim(lines: Iterable[str]) -> None:
    """Print for `show`, or print text that was masked before it was wrapped or escaped.

    A reader that stops early, like `head`, changes neither the work nor the status.
    """
    try:
        for line in lines:
            sys.stdout.write(line + "\n")
        sys.stdout.flush()
    except BrokenPipeError:
        discard_stdout()


def discard_stdout() -> None:
    """Send stdout nowhere. Call this once its reader has gone, or the flush at exit fails again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def emit_json(document: dict[str, object]) -> None:
    from decisionlog.render.data.objects import json_lines

    emit_verbatim(json_lines(mask(document)))


def terminal_writer(*, masks: bool = True) -> "TerminalWriter":
    """A writer that suits stdout's width and whether it takes colour."""
    import shutil

    from decisionlog.render.terminal.writer import TerminalWriter

    terminal = sys.stdout.isatty()
    colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    # Lines sent down a pipe stay whole, so that grep finds them.
    width = None
    if terminal or "COLUMNS" in os.environ:
        width = shutil.get_terminal_size().columns
    return TerminalWriter(width, colour, masks)


def install_hint(extra: str) -> str:
    """The end of a sentence that says which extra a feature needs."""
    return f"the {extra} extra, decisionlog[{extra}]: run `pip install '.[{extra}]'` in declog's source folder."


def on_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on stderr, which appears only on a terminal and only once the work proves slow."""
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("")
    started = time.monotonic()

    def advance(label: str, done: int, total: int) -> None:
        bar.update(task, description=label, completed=done, total=total)
        if time.monotonic() - started > 0.4:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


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
