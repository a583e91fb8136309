"""Run a command, pass its output through, and keep the head and tail of it."""

import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.actions.passthrough import Passthrough
from decisionlog.caller import STARTED_BY_DECLOG
from decisionlog.testruns.commands import parse_command

KEPT_EACH_END = 1024 * 1024
_DRAIN_SECONDS = 0.5


class Command(NamedTuple):
    """A command to run. Without a folder or an environment, it gets this process's own."""

    words: Sequence[str]
    text: str  # how its row gives it
    folder: Path | None = None
    environment: Mapping[str, str] | None = None
    will_end: bool = False  # it is a check, so it is given time to finish even if nobody reads its output

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Command":
        text = shlex.join(words)
        is_check = any(invocation.purpose in ("test", "check") for invocation in parse_command(text))
        return cls(words, text, will_end=is_check)

    @classmethod
    def from_shell(cls, line: str, folder: Path, environment: Mapping[str, str] | None = None) -> "Command":
        return cls(["sh", "-c", line], line, folder, environment, will_end=True)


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
    cut_off: bool  # its output was refused, because it went on and on after the reader had left


@contextmanager
def run_to_end(command: Command) -> Iterator[Finished]:
    """Run the command, and then the block. A request to stop goes to the command, and never interrupts the block."""
    job = _Job(command)
    with _handling_stop_requests(job.forward):
        started = time.monotonic()
        status, ending = job.run()
        yield Finished(status, ending, time.monotonic() - started, job.output, job.cut_off)
        job.release_blocked_streams()


class _Job:
    """One run of a command."""

    def __init__(self, command: Command) -> None:
        self.output = Output()
        self.cut_off = False
        self._command = command
        self._child: subprocess.Popen[bytes] | None = None
        self._stop_signal: int | None = None
        self._stdout = Passthrough(1, self._is_stopping, will_end=command.will_end)
        self._stderr = Passthrough(2, self._is_stopping, will_end=command.will_end)

    def run(self) -> tuple[int, str]:
        """The exit status, and the same in words."""
        command = self._command
        try:
            child = subprocess.Popen(
                command.words,
                cwd=command.folder,
                env={**(command.environment or os.environ), STARTED_BY_DECLOG: "1"},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            return self._not_started(error)
        self._child = child
        if self._stop_signal:  # it came before there was a process to hand it to
            child.send_signal(self._stop_signal)
        with child:
            self._pump(child)
        if child.returncode >= 0:
            return child.returncode, f"exit {child.returncode}"
        number = -child.returncode
        name = signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
        return 128 + number, f"exit {128 + number} (killed by {name})"

    def forward(self, number: int, frame: object) -> None:
        """Hand a request to stop to the command, so that its ending is still logged."""
        self._stop_signal = number
        # Ctrl-C on a terminal reaches the command too, and many take a second one as "stop now".
        if self._child and (number != signal.SIGINT or not _in_foreground()):
            self._child.send_signal(number)

    def release_blocked_streams(self) -> None:
        if self._is_stopping():
            self._stdout.release_if_blocked()
            self._stderr.release_if_blocked()

    def _is_stopping(self) -> bool:
        return self._stop_signal is not None

    def _not_started(self, error: OSError) -> tuple[int, str]:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        cause = "command not found" if status == 127 else f"cannot run it: {error.strerror}"
        message = f"declog: {self._command.words[0]!r}: {cause}\n".encode(errors="replace")
        self.output.add(message)
        self._stderr.write(message)
        return status, f"exit {status} ({cause})"

    def _pump(self, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdout and child.stderr
        with selectors.DefaultSelector() as pipes:
            pipes.register(child.stdout, selectors.EVENT_READ, (child.stdout, self._stdout))
            pipes.register(child.stderr, selectors.EVENT_READ, (child.stderr, self._stderr))
            deadline = None
            while pipes.get_map():
                # A background process that the command started may hold the pipes open for ever.
                if deadline is None and child.poll() is not None:
                    deadline = time.monotonic() + _DRAIN_SECONDS
                last_round = deadline is not None and time.monotonic() > deadline
                for key, _ in pipes.select(0.1):
                    pipe, stream = key.data
                    if not self._pass_on(key.fd, stream):
                        pipes.unregister(pipe)
                        pipe.close()
                if last_round:
                    break
            # What is left of a command that was asked to stop is not meant to live on.
            if not self._is_stopping():
                for fd in [key.fd for key in pipes.get_map().values()]:
                    _keep_draining(fd)

    def _pass_on(self, fd: int, stream: Passthrough) -> bool:
        """Keep what is in the pipe and pass it on. False if the pipe is to be closed."""
        chunk = os.read(fd, 1 << 20)
        if not chunk:
            return False
        self.output.add(chunk)
        stream.write(chunk)
        if stream.seems_endless:
            self.cut_off = True
            return False
        return True


def _keep_draining(fd: int) -> None:
    """Leave a reader on the pipe until its last writer has gone. Without one, their next write would kill them."""
    with suppress(OSError):
        # The shell starts `cat` and ends, so that this process has no child left to wait for.
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
            stdin=fd,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )


@contextmanager
def _handling_stop_requests(handler: Callable[[int, object], None]) -> Iterator[None]:
    wanted = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    before = {n: signal.signal(n, handler) for n in wanted if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _in_foreground() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False
