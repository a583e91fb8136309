"""Pipe a packet to the user's command, within a time limit, and take what it prints."""

import os
import re
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

from decisionlog.caller import STARTED_BY_DECLOG
from decisionlog.errors import InputError, SystemFault
from decisionlog.opinion.answer import MAX_ANSWER_BYTES
from decisionlog.redaction import mask
from decisionlog.text import code, quote

_KEPT_ERROR_BYTES = 16 * 1024
_CHUNK = 64 * 1024
_POLL_SECONDS = 0.1
# Programs that only start the one that matters.
_LAUNCHERS = re.compile(r"env|npx|bunx|uvx|uv|pipx|run|node|python[\d.]*|(ba|z|da)?sh")


def model_named_by(words: Sequence[str]) -> str:
    """The program's name, and the model that it is asked for. No other argument is used, as one may be a secret."""
    program = _program(words)
    for word, following in pairwise([*words, ""]):
        if word.startswith("--model="):
            return f"{program} {word.removeprefix('--model=')}"
        if word in ("-m", "--model") and following != program:
            return f"{program} {following}".strip()
    return program


def _program(words: Sequence[str]) -> str:
    for word in words:
        name = os.path.basename(word)
        if word in ("-c", "-e"):
            break  # a script follows
        if not (word.startswith("-") or "=" in word or _LAUNCHERS.fullmatch(name)):
            return name
    return os.path.basename(words[0])


def ask(words: Sequence[str], packet: str, timeout: float) -> bytes:
    """What the command printed. Nothing that it started in its process group outlives this call."""
    name = code(words[0])
    with _deferred_signals() as signals, _started(words) as child:
        exchange = _Exchange(child, packet.encode())
        deadline = time.monotonic() + timeout
        while not signals and exchange.step():
            if len(exchange.output) > MAX_ANSWER_BYTES:
                raise SystemFault(
                    f"{name} printed over {MAX_ANSWER_BYTES // 2**20} MiB, and was stopped. Nothing was written. "
                    "Have it print only its answer."
                )
            if time.monotonic() > deadline:
                raise SystemFault(
                    f"{name} timed out after {timeout:g} s, and was stopped. Nothing was written. "
                    "Raise --timeout, or check that it reads standard input and asks no questions."
                )
    if child.returncode:
        raise SystemFault(f"{name} {_failure(child.returncode, exchange)} Nothing was written. Fix that and ask again.")
    return bytes(exchange.output)


def _failure(status: int, exchange: "_Exchange") -> str:
    ending = f"failed with exit status {status}" if status > 0 else f"was killed by signal {-status}"
    printed = exchange.errors.strip() or exchange.output[-_KEPT_ERROR_BYTES:].strip()
    if last_words := mask(printed.decode(errors="replace"))[-400:]:
        return f"{ending}, saying {quote(last_words, 400)}."
    return f"{ending}."


@contextmanager
def _started(words: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
    pipe = subprocess.PIPE
    environment = os.environ | {STARTED_BY_DECLOG: "1"}
    try:
        child = subprocess.Popen(
            words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True, env=environment
        )
    except OSError as error:
        raise InputError(f"Cannot run {code(words[0])}: {error.strerror}. Check its name, and your PATH.") from None
    with child:
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect the signals that end declog, and exit after the block.

    The command is in a session of its own and never hears them. Exiting while it starts would leave it running.
    """
    received: list[int] = []
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    wanted = [number for number in endings if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda number, frame: received.append(number)) for number in wanted}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])


class _Exchange:
    """Feeds a process and reads from it at once, so that neither side waits for the other."""

    def __init__(self, child: "subprocess.Popen[bytes]", packet: bytes) -> None:
        assert child.stdin and child.stdout and child.stderr
        self.output = bytearray()
        self.errors = bytearray()
        self._child = child
        self._stdin = child.stdin
        self._unsent = memoryview(packet)
        self._pipes = selectors.PollSelector()
        os.set_blocking(child.stdin.fileno(), False)
        self._pipes.register(child.stdin, selectors.EVENT_WRITE)
        self._pipes.register(child.stdout, selectors.EVENT_READ, self.output)
        self._pipes.register(child.stderr, selectors.EVENT_READ, self.errors)

    def step(self) -> bool:
        """Move what is ready. False once the process has ended and its output is read."""
        # A process that it left behind may hold the pipes open, so their end is not waited for.
        has_ended = self._child.poll() is not None
        size_before = len(self.output)
        for key, _ in self._pipes.select(0 if has_ended else _POLL_SECONDS):
            if key.fileobj is self._stdin:
                self._send()
            elif chunk := os.read(key.fd, _CHUNK):
                key.data.extend(chunk)
            else:
                self._pipes.unregister(key.fileobj)
        del self.errors[:-_KEPT_ERROR_BYTES]
        return not has_ended or len(self.output) > size_before

    def _send(self) -> None:
        try:
            sent = os.write(self._stdin.fileno(), self._unsent[:_CHUNK])
        except BlockingIOError:
            return
        except BrokenPipeError:
            sent = len(self._unsent)  # it wants no more
        self._unsent = self._unsent[sent:]
        if not self._unsent:
            self._pipes.unregister(self._stdin)
            self._stdin.close()
