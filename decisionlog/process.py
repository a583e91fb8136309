"""Run a user's command: feed it, pass its output on, keep that output, and end its processes when it must stop."""

import math
import os
import select
import selectors
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from decisionlog.caller import STARTED_BY_DECLOG
from decisionlog.readers.commands.model import INTERRUPTED
from decisionlog.readers.commands.parse import parse_command

if TYPE_CHECKING:
    import psutil

KEPT_EACH_END = 1024 * 1024
OUT_OF_TIME = 124  # the status that timeout(1) gives

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_GRACE_SECONDS = 3.0  # between asking a command to stop and killing it
_DRAIN_SECONDS = 0.5
_MOST_UNREAD_BYTES = 64 * 1024 * 1024
_MOST_UNREAD_SECONDS = 5.0
_STALL_SECONDS = 1.0  # how long a reader may hold up a request to stop
_POLL_SECONDS = 0.1


class Launch(NamedTuple):
    """A command to run. Without a folder or an environment, it gets this process's own."""

    words: Sequence[str]
    text: str  # how its row gives it
    folder: Path | None = None
    environment: Mapping[str, str] | None = None
    will_end: bool = False  # it is a check, so it is given time to finish even if nobody reads its output
    input: bytes | None = None  # with None, it shares this process's standard input and terminal
    seconds: float = math.inf
    answer_limit: int | None = None  # with a size, nothing is passed on, and standard output is kept as its answer

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Launch":
        text = shlex.join(words)
        is_check = any(invocation.is_check for invocation in parse_command(text))
        return cls(words, text, will_end=is_check)

    @classmethod
    def of_gate(cls, line: str, folder: Path, environment: Mapping[str, str], seconds: float) -> "Launch":
        """Nobody is there to answer it. Test runners take CI=1 to mean that they must not watch or ask."""
        environment = {**environment, "CI": "1"}
        return cls(["sh", "-c", line], line, folder, environment, will_end=True, input=b"", seconds=seconds)

    @property
    def is_unattended(self) -> bool:
        return self.input is not None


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
    cause: str  # what the status alone does not say, such as "killed by SIGTERM"
    seconds: float
    output: Output
    answer: bytes
    cut_off: bool  # its output was refused, because there was too much of it
    stop_signal: int | None  # what this process received while the command ran
    out_of_time: bool
    start_error: OSError | None

    @property
    def was_stopped(self) -> bool:
        """Whether it is a check that was cut short, or any command that ran out of time."""
        return self.cause.startswith(INTERRUPTED)

    @property
    def ending(self) -> str:
        return f"exit {self.status} ({self.cause})" if self.cause else f"exit {self.status}"


@contextmanager
def run_to_end(command: Launch) -> Iterator[Finished]:
    """Run the command, and then the block. A request to stop goes to the command, and never interrupts the block."""
    job = _Job(command)
    with handling_stop_requests(job.note_signal):
        yield job.run()
        job.release_blocked_streams()


@contextmanager
def cleaning_up_if_killed(script: str, argument: str) -> Iterator[None]:
    """If this process dies in the block, even by SIGKILL, a shell runs the script with the argument as `$1`."""
    waiting = ["/bin/sh", "-c", f"read -r line || {{ {script}; }}", "sh", argument]
    quiet = subprocess.DEVNULL
    shell = subprocess.Popen(
        waiting, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
    )
    try:
        yield
    finally:
        shell.communicate(b"\n")


class _Job:
    """One run of a command."""

    def __init__(self, command: Launch) -> None:
        self._command = command
        self._output = Output()
        self._answer = bytearray()
        self._unsent = memoryview(command.input or b"")
        self._cut_off = False
        self._out_of_time = False
        self._stop_signal: int | None = None
        self._signals_to_send: list[int] = []
        self._kill_at = math.inf
        self._tree: set[psutil.Process] = set()
        self._stdout = Passthrough(1, self._is_stopping, will_end=command.will_end)
        self._stderr = Passthrough(2, self._is_stopping, will_end=command.will_end)
        self._started = time.monotonic()

    def run(self) -> Finished:
        command = self._command
        no_input = subprocess.DEVNULL if command.is_unattended else None
        try:
            child = subprocess.Popen(
                command.words,
                cwd=command.folder,
                env={**(command.environment or os.environ), STARTED_BY_DECLOG: "1"},
                stdin=subprocess.PIPE if command.input else no_input,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=command.is_unattended,  # so that it has no terminal to ask on
            )
        except OSError as error:
            return self._not_started(error)
        with child, ExitStack() as stack:
            if command.is_unattended:
                # In a session of its own, it would outlive a SIGKILL that was meant for the whole job.
                stack.enter_context(cleaning_up_if_killed('kill -s KILL -- "-$1"', str(child.pid)))
            self._pump(child)
            if command.is_unattended and not self._may_live_on():
                self._signal_tree(child, signal.SIGKILL)
        return self._finished(*self._status_and_cause(child.returncode))

    def note_signal(self, number: int, frame: object) -> None:
        """The loop hands a request to stop to the command, so that its ending is still logged."""
        self._stop_signal = number
        # Ctrl-C on a terminal reaches an attended command too, and many take a second one as "stop now".
        if self._command.is_unattended or number != signal.SIGINT or not _in_foreground():
            self._signals_to_send.append(number)

    def release_blocked_streams(self) -> None:
        if self._is_stopping():
            self._stdout.release_if_blocked()
            self._stderr.release_if_blocked()

    def _is_stopping(self) -> bool:
        return self._stop_signal is not None or self._is_late()

    def _is_late(self) -> bool:
        return time.monotonic() - self._started > self._command.seconds

    def _may_live_on(self) -> bool:
        """Whether what the command left in the background is meant to stay, as a server or a build daemon is."""
        return not self._is_stopping() and self._command.answer_limit is None

    def _status_and_cause(self, returncode: int) -> tuple[int, str]:
        status = returncode if returncode >= 0 else 128 - returncode
        if self._out_of_time:
            return OUT_OF_TIME, f"{INTERRUPTED}: out of time"
        stopped_by = self._stop_signal or status - 128
        if stopped_by in _STOP_SIGNALS and self._command.will_end:
            # A check that ends in good order when it is asked to has still not passed.
            return status or 128 + stopped_by, f"{INTERRUPTED}: stopped by {_name(stopped_by)}"
        return status, f"killed by {_name(-returncode)}" if returncode < 0 else ""

    def _finished(self, status: int, cause: str, start_error: OSError | None = None) -> Finished:
        return Finished(
            status=status,
            cause=cause,
            seconds=time.monotonic() - self._started,
            output=self._output,
            answer=bytes(self._answer),
            cut_off=self._cut_off,
            stop_signal=self._stop_signal,
            out_of_time=self._out_of_time,
            start_error=start_error,
        )

    def _not_started(self, error: OSError) -> Finished:
        status = 127 if isinstance(error, FileNotFoundError) else 126
        cause = "command not found" if status == 127 else f"cannot run it: {error.strerror}"
        message = f"declog: {self._command.words[0]!r}: {cause}\n".encode(errors="replace")
        self._take(message, self._stderr)
        return self._finished(status, cause, error)

    def _pump(self, child: "subprocess.Popen[bytes]") -> None:
        """Feed the command and read from it at once, until it has ended."""
        assert child.stdout and child.stderr
        with selectors.DefaultSelector() as pipes:
            pipes.register(child.stdout, selectors.EVENT_READ, (child.stdout, self._stdout))
            pipes.register(child.stderr, selectors.EVENT_READ, (child.stderr, self._stderr))
            if child.stdin:
                os.set_blocking(child.stdin.fileno(), False)
                pipes.register(child.stdin, selectors.EVENT_WRITE, (child.stdin, None))
            read_until = math.inf
            while pipes.get_map() or child.poll() is None:
                self._stop_if_due(child)
                if child.poll() is not None:
                    # A background process that the command started may hold the pipes open for ever.
                    read_until = min(read_until, time.monotonic() + _DRAIN_SECONDS)
                # The shell ends at the first signal, and what it started may still be tidying up.
                in_grace = time.monotonic() < self._kill_at < math.inf
                last_round = time.monotonic() > read_until and not in_grace
                if not pipes.get_map():
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_SECONDS)
                    continue
                for key, _ in pipes.select(_POLL_SECONDS):
                    pipe, stream = key.data
                    stays_open = self._read(pipe, stream) if stream else self._feed(pipe)
                    if not stays_open:
                        pipes.unregister(pipe)
                        pipe.close()
                if last_round:
                    break
            if self._may_live_on():
                for key in pipes.get_map().values():
                    _keep_draining(key.fd)

    def _stop_if_due(self, child: "subprocess.Popen[bytes]") -> None:
        if self._is_late() and not self._out_of_time and child.poll() is None:
            self._out_of_time = True
            self._signals_to_send.append(signal.SIGTERM)
        while self._signals_to_send:
            self._signal_tree(child, self._signals_to_send.pop(0))
            if self._command.is_unattended:
                self._kill_at = min(self._kill_at, time.monotonic() + _GRACE_SECONDS)
        if time.monotonic() > self._kill_at:
            self._signal_tree(child, signal.SIGKILL)

    def _signal_tree(self, child: "subprocess.Popen[bytes]", number: int) -> None:
        """Signal the command, what is in its session, and their descendants. Those found earlier stay known."""
        import psutil

        for process in psutil.process_iter():
            with suppress(OSError):
                is_child = process.pid == child.pid and child.returncode is None
                if is_child or os.getsid(process.pid) == child.pid:
                    self._tree.add(process)
        for process in list(self._tree):
            with suppress(psutil.Error):
                self._tree.update(process.children(recursive=True))
        # Parents first, or a shell would see its command end and start the next.
        for process in sorted(self._tree, key=lambda process: (process.pid != child.pid, process.pid)):
            with suppress(psutil.Error):
                process.send_signal(number)

    def _feed(self, pipe: IO[bytes]) -> bool:
        """Write what fits. False if the pipe is to be closed."""
        try:
            self._unsent = self._unsent[os.write(pipe.fileno(), self._unsent) :]
        except BlockingIOError:
            return True
        except BrokenPipeError:
            return False  # it wants no more
        return bool(self._unsent)

    def _read(self, pipe: IO[bytes], stream: "Passthrough") -> bool:
        """Take what is in the pipe. False if the pipe is to be closed."""
        chunk = os.read(pipe.fileno(), 1 << 20)
        if not chunk:
            return False
        self._take(chunk, stream)
        limit = self._command.answer_limit
        if limit is not None and len(self._answer) > limit:
            self._kill_at = 0
        elif not stream.seems_endless:
            return True
        self._cut_off = True
        return False

    def _take(self, chunk: bytes, stream: "Passthrough") -> None:
        if self._command.answer_limit is None:
            self._output.add(chunk)
            stream.write(chunk)
        elif stream is self._stdout:
            self._answer += chunk
        else:
            self._output.add(chunk)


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


def _name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"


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
def handling_stop_requests(handler: Callable[[int, object], None]) -> Iterator[None]:
    # Only the main thread hears signals.
    numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _in_foreground() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()
    return False
