"""Run a command, pass its output through, and keep the head and tail of it."""

import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

KEPT_EACH_END = 1024 * 1024
_DRAIN_SECONDS = 0.5


class Command(NamedTuple):
    """A command to run. Without a folder or an environment, it gets this process's own."""

    words: Sequence[str]
    text: str  # how its row gives it
    folder: Path | None = None
    environment: Mapping[str, str] | None = None

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Command":
        return cls(words, shlex.join(words))

    @classmethod
    def from_shell(cls, line: str, folder: Path, environment: Mapping[str, str] | None = None) -> "Command":
        return cls(["sh", "-c", line], line, folder, environment)


class Output:
    """The head and tail of a stream of any length."""

    def __init__(self) -> None:
        self.head = bytearray()
        self.tail = bytearray()
        self.size = 0

    def add(self, chunk: bytes) -> None:
        room = KEPT_EACH_END - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        del self.tail[:-KEPT_EACH_END]
        self.size += len(chunk)

    @property
    def left_out(self) -> int:
        return self.size - len(self.head) - len(self.tail)

    def kept(self) -> bytes:
        gap = f"\n[declog: truncated, {self.left_out:,} bytes left out here]\n" if self.left_out else ""
        return bytes(self.head + gap.encode() + self.tail)


class Finished(NamedTuple):
    """How a command ended."""

    status: int
    ending: str  # the status in words, such as "exit 143 (killed by SIGTERM)"
    seconds: float
    output: Output


@contextmanager
def run_to_end(command: Command) -> Iterator[Finished]:
    """Run the command, and then the block. A request to stop goes to the command, and never interrupts the block."""
    children: list[subprocess.Popen[bytes]] = []
    output = Output()
    with _forwarding_signals(children):
        started = time.monotonic()
        status, ending = _run(command, children, output)
        yield Finished(status, ending, time.monotonic() - started, output)


def _run(command: Command, children: "list[subprocess.Popen[bytes]]", output: Output) -> tuple[int, str]:
    try:
        child = subprocess.Popen(
            command.words, cwd=command.folder, env=command.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        cause = "command not found" if status == 127 else f"cannot run it: {error.strerror}"
        _pass_on(f"declog: {command.words[0]!r}: {cause}\n".encode(errors="replace"), 2, output)
        return status, f"exit {status} ({cause})"
    children.append(child)
    with child:
        _pump(child, output)
    if child.returncode >= 0:
        return child.returncode, f"exit {child.returncode}"
    number = -child.returncode
    name = signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
    return 128 + number, f"exit {128 + number} (killed by {name})"


def _pump(child: "subprocess.Popen[bytes]", output: Output) -> None:
    assert child.stdout and child.stderr
    with selectors.DefaultSelector() as pipes:
        pipes.register(child.stdout, selectors.EVENT_READ, 1)
        pipes.register(child.stderr, selectors.EVENT_READ, 2)
        deadline = None
        while pipes.get_map():
            # A daemon that the command left behind may hold the pipes open for ever.
            if deadline is None and child.poll() is not None:
                deadline = time.monotonic() + _DRAIN_SECONDS
            last_round = deadline is not None and time.monotonic() > deadline
            for key, _ in pipes.select(0.1):
                if chunk := os.read(key.fd, 1 << 20):
                    _pass_on(chunk, key.data, output)
                else:
                    pipes.unregister(key.fd)
            if last_round:
                break


def _pass_on(chunk: bytes, fd: int, output: Output) -> None:
    output.add(chunk)
    with suppress(OSError):  # nobody reading is no reason to stop keeping it
        while chunk:
            chunk = chunk[os.write(fd, chunk) :]


@contextmanager
def _forwarding_signals(children: "list[subprocess.Popen[bytes]]") -> Iterator[None]:
    """Outlive a request to stop, and hand it to the command, so that its ending is still logged."""

    def forward(number: int, frame: object) -> None:
        # Ctrl-C on a terminal reaches the command too, and many take a second one as "stop now".
        if number != signal.SIGINT or not _in_foreground():
            for child in children:
                child.send_signal(number)

    wanted = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    before = {n: signal.signal(n, forward) for n in wanted if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False
