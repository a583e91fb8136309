"""`declog review` in a real pseudo-terminal, beside its floors and VisiData."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from timing import SIZES, Figure, build, row

ROWS = 100_000
STARTS = 7
KEYS = 120
REVIEW = [sys.executable, "-m", "decisionlog", "review"]
# A list with nothing in it would draw nothing in answer to a key, so the floor holds bare labels.
BARE_LIST = f"""
from textual.app import App
from textual.widgets import OptionList
class Bare(App):
    CSS = "OptionList {{ height: 1fr; }}"
    BINDINGS = [("q", "quit")]
    def compose(self):
        yield OptionList(*(f"step{{n:06}}" for n in range(-1, {2 * KEYS})))
Bare().run()
"""


class Terminal:
    """Our end of a pseudo-terminal: it sends keys, and waits for text to be drawn."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.peak_mb = 0.0
        self._seen = b""

    def send(self, keys: bytes) -> None:
        os.write(self.fd, keys)

    def drain(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                self._seen += os.read(self.fd, 1 << 16)

    def wait_for(self, text: str, *, earlier_too: bool = False) -> None:
        start = 0 if earlier_too else len(self._seen)
        while self._seen.find(text.encode(), start) < 0:
            if not select.select([self.fd], [], [], 60)[0]:
                raise TimeoutError(f"{text!r} never reached the screen")
            self._seen += os.read(self.fd, 1 << 16)


@contextmanager
def running(command: Sequence[str], folder: Path) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "DECLOG_DIR")}
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    child = subprocess.Popen(command, cwd=folder, env=env | {"TERM": "xterm-256color"}, **ends)
    os.close(theirs)
    terminal = Terminal(ours)
    try:
        yield terminal
    finally:
        child.kill()
        with suppress(ChildProcessError):
            usage = os.wait4(child.pid, 0)[2]
            terminal.peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        child.wait()
        os.close(ours)


def start_up(folder: Path) -> tuple[float, float]:
    """Median seconds to the first rows, and to import Textual, taken in turns."""
    ours = []
    floors = []
    for _ in range(STARTS):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import textual.app"], check=True)
        floors.append(time.perf_counter() - began)
        began = time.perf_counter()
        with running(REVIEW, folder) as terminal:
            terminal.wait_for("step000020")
            ours.append(time.perf_counter() - began)
    return statistics.median(ours), statistics.median(floors)


def key_times(terminal: Terminal, first: int) -> float:
    """The 95th percentile of seconds from the down arrow to the next row being drawn."""
    times = []
    for n in range(first, first + KEYS):
        terminal.drain((0.03, 0.06, 0.12)[n % 3])  # a held key, and rests long enough for evidence to load
        began = time.perf_counter()
        terminal.send(b"\x1b[B")
        terminal.wait_for(f"step{n:06}")
        times.append(time.perf_counter() - began)
    return statistics.quantiles(times, n=20)[-1]


def opening(command: Sequence[str], folder: Path, finished: str) -> tuple[float, float, float]:
    """Seconds to the first rows and to the end of loading, and peak megabytes."""
    began = time.perf_counter()
    with running(command, folder) as terminal:
        terminal.wait_for("step000020")
        first = time.perf_counter() - began
        terminal.wait_for(finished, earlier_too=True)
        whole = time.perf_counter() - began
    return first, whole, terminal.peak_mb


def beside_visidata(folder: Path) -> Iterator[Figure]:
    wholes = []
    for size in SIZES:
        trail = build(folder / str(size), size)
        first, whole, peak = opening(REVIEW, trail.parent, "no open findings")
        wholes.append(whole)
        ours = f"{size:,} rows: first rows {first:.2f} s, all checked {whole:.1f} s, {peak:.0f} MB"
        ratio = 1.0
        if find_spec("visidata"):
            peer = [
                str(Path(sys.executable).with_name("vd")),
                "--nothing",
                "--disp-status-fmt={sheet.nRows}r",
                str(trail),
            ]
            their_first, their_whole, their_peak = opening(peer, trail.parent, f"{size}r")
            ours += f" / VisiData's {their_first:.2f} s, all read {their_whole:.1f} s, {their_peak:.0f} MB"
            ratio = first / their_first
        yield Figure(ours, ratio, None)
    yield Figure("opening and checking, cost of ten times the rows", max(b / a for a, b in pairwise(wholes)), 12)


def measure(folder: Path) -> Iterator[Figure]:
    yield from beside_visidata(folder)
    folder /= str(ROWS)
    first_rows, importing = start_up(folder)
    times = f"{first_rows * 1000:.0f} / {importing * 1000:.0f} ms"
    yield Figure(f"first rows of {ROWS:,} / import textual.app ({times})", first_rows / importing, 2)
    with running([sys.executable, "-c", BARE_LIST], folder) as bare:
        bare.wait_for("step000020")
        bare.drain(0.5)
        floor = key_times(bare, 0)
    with running(REVIEW, folder) as terminal:
        terminal.wait_for("step000020")
        loading = key_times(terminal, 0)
        terminal.wait_for("no open findings", earlier_too=True)
        settled = key_times(terminal, KEYS)
        # A mark and a new row each build a second trail set beside the first.
        terminal.send(b"a")
        terminal.drain(3)
        assert any((folder / ".audit/reviews").iterdir()), "the key marked nothing"
        with (folder / ".audit/long.tsv").open("a") as file:
            file.write(row(ROWS).replace("tests pass", "tests failed"))
        terminal.wait_for("1 to see")
    for when, seconds in (("while loading", loading), ("once loaded", settled)):
        times = f"{seconds * 1000:.1f} / {floor * 1000:.1f} ms"
        yield Figure(f"95th-percentile key {when} / a bare Textual list ({times})", seconds / floor, 3)
    yield Figure(f"peak megabytes at {ROWS:,} rows, after a mark and a new row", terminal.peak_mb, 300)
