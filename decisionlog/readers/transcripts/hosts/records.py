"""The JSON records in a file, and the values in a record."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = dict[str, Any]

MAX_LINE_BYTES = 32_000_000


def records_in(path: Path) -> Iterator[Record | None]:
    """Each line's record, read one at a time. None stands for a line that is no JSON object, or is too long."""
    with zstd.open(path) if is_compressed(path) else path.open("rb", buffering=1 << 16) as file:
        try:
            while line := file.readline(MAX_LINE_BYTES):
                if not line.isspace():
                    yield parse_record(line)
        except (zstd.ZstdError, EOFError):
            yield None


def is_compressed(path: Path) -> bool:
    """Codex compresses its older sessions."""
    return path.name.endswith(".jsonl.zst")


def parse_record(data: bytes | str) -> Record | None:
    if isinstance(data, bytes):
        data = data.decode(errors="replace").removeprefix("\ufeff")
    # Any file may be asked whether it is a transcript, and the parser is slow to refuse a line.
    if not data.lstrip().startswith("{"):
        return None
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def is_file_within(path: Path, folder: Path) -> bool:
    """Whether it is a plain file in the folder or below it. A link that leads elsewhere is not."""
    try:
        return path.is_file() and path.resolve().is_relative_to(folder.resolve())
    except (OSError, ValueError):
        return False


def as_time(value: object) -> datetime | None:
    """The moment, in UTC, that an ISO timestamp or a count of milliseconds stands for."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if isinstance(value, int):
            return datetime.fromtimestamp(value / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return None


def as_status(value: object) -> int | None:
    """Codex gives -1 to a command that has no status of its own."""
    return value if type(value) is int and value >= 0 else None


def as_text(value: object) -> str:
    """Text that can be printed: JSON may hold half of a surrogate pair. A missing value is empty."""
    if value is None:
        return ""
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value if value.isascii() else value.encode(errors="replace").decode()


def text_of(content: Any) -> str:
    """The text of a message or a result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(as_text(block["text"]) for block in content if "text" in block)
    return as_text(content)


def strings_in(value: object) -> Iterator[str]:
    """Every string among a call's arguments."""
    if isinstance(value, str):
        yield as_text(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
