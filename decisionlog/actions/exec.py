"""Run a command, pass its output through, and log what really happened."""

import hashlib
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from decisionlog.actions.log import Written, stamped_fields, trail_path, write
from decisionlog.errors import SystemFault
from decisionlog.git.repo import open_repo
from decisionlog.trail.append import encode_row, handing_back
from decisionlog.trail.fields import collect, join_block
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.times import now, stamp

KEPT_EACH_END = 1024 * 1024
_LONGEST_COMMAND = 4000
_DRAIN_SECONDS = 0.5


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


def execute(
    root: ProjectPaths, trail: str, cells: Sequence[str], command: Sequence[str], given: Mapping[str, object]
) -> tuple[int, Written]:
    """`cells` are phase, decision and why. Returns the status to exit with, and the row."""
    shown = shlex.join(command)
    if len(shown) > _LONGEST_COMMAND:
        shown = shown[:_LONGEST_COMMAND] + " ..."
    with handing_back(cells):
        path = trail_path(root, trail)
        fields = stamped_fields(root, given)
    # Refuse now what would be refused after an hour's run.
    encode_row([stamp(now()), *cells, join_block("", fields | {"command": shown}), " " * 500])
    commit, dirty = _checkout(root)
    output = Output()
    started = time.monotonic()
    status, ending = _run(command, output)
    result = f"{ending} after {time.monotonic() - started:.1f} s"
    if output.left_out:
        result += f"; output truncated to its head and tail, {output.left_out:,} bytes left out"
    data = output.kept()
    digest = hashlib.sha256(data).hexdigest()
    kept = root.output / slug(path.name) / f"{digest[:8]}.log"
    try:
        kept = _keep(kept, data, digest)
    except OSError as error:
        lost = write(path, [*cells, commit, f"{result}; output not kept"], {"command": shown} | fields, now())
        cause = f"Cannot keep the output in {kept.parent}: {error.strerror}. Check permissions and free space."
        raise SystemFault(f"{cause} Row {lost.id} was logged without it.") from None
    evidence = "; ".join(filter(None, (root.name(kept), commit)))
    facts = collect([("command", shown), ("sha256", digest), ("dirty", "yes" if dirty else "")])
    return status, write(path, [*cells, evidence, result], facts | fields, now())


def _checkout(root: ProjectPaths) -> tuple[str, bool]:
    """The commit that the command runs on, and whether tracked files differ from it."""
    with open_repo(root.path) as repo:
        if repo and repo.head:
            work = (path for path in repo.dirty if not (root.path / path).is_relative_to(root.audit))
            return f"commit {repo.short_id(repo.head)}", any(work)
    return "", False


def _keep(path: Path, data: bytes, digest: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Other bytes under this name are another row's evidence, or the sign that it was altered.
    if path.exists() and path.read_bytes() != data:
        path = path.with_name(f"{digest[:8]}-{time.time_ns()}.log")
    partial = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        partial.write_bytes(data)
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _run(command: Sequence[str], output: Output) -> tuple[int, str]:
    children: list[subprocess.Popen[bytes]] = []
    with _forwarding_signals(children):
        try:
            children.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            cause = "command not found" if status == 127 else f"cannot run it: {error.strerror}"
            _pass_on(f"declog: {command[0]!r}: {cause}\n".encode(errors="replace"), 2, output)
            return status, f"exit {status} ({cause})"
        with children[0] as child:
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
