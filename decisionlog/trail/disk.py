"""Files on the disk: when one was written, and making what was written survive a power cut."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

# Windows flushes only a file that is open for writing. Elsewhere, a folder can be opened only for reading.
_TO_FLUSH = os.O_RDWR if os.name == "nt" else os.O_RDONLY


def modified_at(path: Path) -> datetime | None:
    """None if there is no such file. A link's own time is given."""
    with suppress(OSError):
        return datetime.fromtimestamp(path.lstat().st_mtime, UTC)
    return None


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that no reader sees a part of it, even after a power cut. It keeps its permissions."""
    make_folder(path.parent)
    partial = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        with partial.open("wb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.write(data)
        flush(partial)
        partial.replace(path)
        flush_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Wait until a file's contents are on the disk."""
    fd = os.open(path, _TO_FLUSH)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def flush_folder(folder: Path) -> None:
    """Wait until a folder's list of names is on the disk, on the systems that can be asked to."""
    with suppress(OSError):
        flush(folder)


def make_folder(folder: Path) -> None:
    """Create a folder and those above it, and flush each new name."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for path in missing:
        flush_folder(path.parent)
