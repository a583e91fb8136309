"""The one appender. It follows the same protocol as scripts/log.sh, so the two can share a file."""

import codecs
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from decisionlog.errors import InputError, SystemFault
from decisionlog.printable import clean
from decisionlog.trail.cells import COLUMNS, encode
from decisionlog.trail.disk import flush_folder, make_folder
from decisionlog.trail.journal import record

MAX_ROW_BYTES = 64 * 1024
HEADER = ("\t".join(COLUMNS) + "\n").encode()
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_APPENDS_ARE_ATOMIC = os.name != "nt"
_PAUSE = 0.05
_LOCK_ATTEMPTS = 60  # after these, the lock is taken to be left over from a killed writer
_FLAGS = os.O_CREAT | getattr(os, "O_BINARY", 0)
# For each file, where `line_at` last stopped: the offset, the lines up to it, and the last of them.
_counted: dict[Path, tuple[int, int, bytes]] = {}


def not_written(cause: str, cells: Sequence[str]) -> str:
    """An error message that hands the row back, so that it is not lost."""
    row = "\t".join(map(clean, cells)).rstrip(" ")
    if len(row.encode()) > MAX_ROW_BYTES:
        row = row[:1000] + " ..."
    return f"{cause} This row was not written:\n{row}"


@contextmanager
def handing_back(cells: Sequence[str]) -> Iterator[None]:
    """Add the row to any refusal raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(not_written(str(error), cells)) from None


def encode_row(cells: Sequence[str]) -> bytes:
    if not clean(cells[COLUMNS.index("decision")]).strip(" "):
        raise InputError(not_written("The decision is empty. Say what was decided.", cells))
    line = "\t".join(map(encode, cells)).encode()
    if len(line) > MAX_ROW_BYTES:
        cause = "The row is over 64 KiB. Put the long text in a file and cite that."
        raise InputError(not_written(cause, cells))
    return line + b"\n"


def append(path: Path, cells: Sequence[str]) -> int:
    """Append one row, flush it and journal it. Returns the file offset at which it ends."""
    line = encode_row(cells)
    try:
        with handing_back(cells), _one_writer(path):
            end = _append_lines(path, line)
            record(path, line)
    except OSError as error:
        cause = f"Cannot append to {path}: {error.strerror}. Check the path, permissions and free space."
        raise SystemFault(not_written(cause, cells)) from None
    return end


def append_lines(path: Path, lines: bytes) -> int:
    """Append encoded rows in one write, and flush them. Returns the file offset at which they end."""
    with _one_writer(path):
        return _append_lines(path, lines)


def _one_writer(path: Path) -> AbstractContextManager[object]:
    """Keep other writers out, where the system would let two appends overwrite each other."""
    if _APPENDS_ARE_ATOMIC:
        return nullcontext()
    from filelock import FileLock

    return FileLock(f"{path}.writing")


def _append_lines(path: Path, lines: bytes) -> int:
    make_folder(path.parent)
    with open(os.open(path, os.O_RDWR | os.O_APPEND | _FLAGS, 0o666), "r+b", buffering=0) as file:
        fd = file.fileno()
        if os.fstat(fd).st_size == 0:
            # At offset 0 and not appended: writers that race here all write the same bytes.
            with open(os.open(path, os.O_WRONLY | _FLAGS), "wb", buffering=0) as start:
                _write(start.fileno(), HEADER)
            flush_folder(path.parent)
        _refuse_utf16(path, fd)
        _, ended = _tail(fd)
        if not ended:
            with _lock(Path(f"{path}.lock")):
                _end_last_line(path, fd)
        _write(fd, lines)
        os.fsync(fd)
        return os.lseek(fd, 0, os.SEEK_CUR)


def _refuse_utf16(path: Path, fd: int) -> None:
    os.lseek(fd, 0, os.SEEK_SET)
    start = os.read(fd, 2)
    if start in UTF16_MARKS or 0 in start:
        raise InputError(f"{path} looks like UTF-16, and rows are UTF-8. Save it as UTF-8, or use another trail.")


def line_at(path: Path, end: int) -> int:
    """The number of the line that ends at this offset."""
    # Counting resumes where it stopped if the last line is still there, so logging in a loop stays linear.
    start, lines, last = _counted.get(path, (0, 0, b""))
    with path.open("rb") as file:
        file.seek(start - len(last))
        if start > end or file.read(len(last)) != last:
            start = file.seek(0)
            lines = 0
        while start < end and (chunk := file.readline(end - start)):
            start += len(chunk)
            lines += len(chunk.splitlines())
            last = chunk
    _counted[path] = start, lines, last
    return lines


def _write(fd: int, data: bytes) -> None:
    # One write, never a second for the rest: another writer's row could land in between.
    if os.write(fd, data) < len(data):
        raise OSError(0, "only part of the row fit (is the disk full?)")


def _tail(fd: int) -> tuple[int, bool]:
    """The file's size, and whether its last line is ended."""
    size = os.fstat(fd).st_size
    os.lseek(fd, max(size - 1, 0), os.SEEK_SET)
    return size, size == 0 or os.read(fd, 1) == b"\n"


def _end_last_line(path: Path, fd: int) -> None:
    # An unended line may be a row that another writer is still writing. Wait until the size stops changing.
    before = -1
    while True:
        size, ended = _tail(fd)
        if ended:
            return None
        if size == before:
            return _write(fd, b"\n")
        before = size
        time.sleep(_PAUSE)
        # A busy system can pause a write part-way for longer than that. On Linux, this waits for the write to end.
        with suppress(OSError):
            os.utime(path)


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    for _ in range(_LOCK_ATTEMPTS):
        try:
            folder.mkdir()
            break
        except FileExistsError:
            time.sleep(_PAUSE)
        except OSError:
            break  # a read-only folder: going on risks a blank line, stopping would lose the row
    try:
        yield
    finally:
        with suppress(OSError):
            folder.rmdir()
