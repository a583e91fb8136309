"""Tell which host wrote a file, and read it."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

from decisionlog.errors import InputError
from decisionlog.readers.transcripts.hosts.base import Reader
from decisionlog.readers.transcripts.hosts.claude import ClaudeReader
from decisionlog.readers.transcripts.hosts.codex import CodexReader, CodexStreamReader
from decisionlog.readers.transcripts.hosts.cursor import CursorReader, CursorStreamReader
from decisionlog.readers.transcripts.hosts.gemini import GeminiReader
from decisionlog.readers.transcripts.hosts.opencode import OpenCodeReader, OpenCodeStreamReader, is_stored_session
from decisionlog.readers.transcripts.hosts.records import Record, records_in
from decisionlog.readers.transcripts.model import Transcript

_FIRST_LINES = 200  # a file must show its host within these
_NEXT_STEP = (
    "Name a .jsonl session file of Claude Code, Codex, Cursor or Gemini CLI, a saved JSON stream of the first three "
    "or of OpenCode, or opencode.db/SESSION_ID."
)
_COMPRESSED = {b"\x28\xb5\x2f\xfd": "zstd -dk", b"\x1f\x8b": "gzip -dk", b"\xfd7zXZ": "xz -dk", b"PK\x03\x04": "unzip"}
_CODEX_RECORDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_EVENTS = ("thread.started", "turn.started", "item.started", "item.completed")


def read_transcript(path: Path) -> Transcript:
    """The session in the file, with the sub-agents and side files that lie beside it."""
    try:
        if is_stored_session(path):
            return OpenCodeReader(path).read()
        if path.is_dir():
            raise InputError(f"{path} is a folder, not a transcript. {_NEXT_STEP}")
        if not path.exists():
            raise InputError(f"The transcript {path} does not exist. {_NEXT_STEP}")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the transcript to a file, and name that.")
        reader = _reader_for(path)
        if reader is None:
            raise InputError(_why_no_transcript(path))
        return reader(path).read()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name and its permissions.") from error


def read_once(path: Path) -> Transcript:
    """As `read_transcript`, but an unchanged file is not read again. The reviewer checks again after each new row."""
    try:
        status = path.stat()
    except OSError:
        return read_transcript(path)  # which says what is wrong
    return _read_version(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=16)
def _read_version(path: Path, size: int, modified: int) -> Transcript:
    return read_transcript(path)


def holds_transcript(path: Path) -> bool:
    """Whether any line is a host's record, as in the output of a command that ran an agent or printed its session."""
    return any(_reader_shown_by(record) or _is_message(record) for record in filter(None, records_in(path)))


def _reader_for(path: Path) -> type[Reader] | None:
    likely: type[Reader] | None = None
    for record in filter(None, islice(records_in(path), _FIRST_LINES)):
        if reader := _reader_shown_by(record):
            return reader
        if _is_message(record):
            # The streams of Claude Code and Cursor can begin alike. Only Claude's messages have ids.
            likely = CursorStreamReader if "session_id" in record and "id" not in record["message"] else ClaudeReader
    return likely


def _reader_shown_by(record: Record) -> type[Reader] | None:
    kind = record.get("type")
    if kind in _CODEX_RECORDS and isinstance(record.get("payload"), dict):
        return CodexReader
    if record.get("record_type") == "state" or (kind == "function_call" and "call_id" in record):
        return CodexReader
    if kind in _CODEX_EVENTS:
        return CodexStreamReader
    if "projectHash" in record and "startTime" in record and "messages" not in record:
        return GeminiReader
    if "sessionID" in record and isinstance(record.get("part"), dict):
        return OpenCodeStreamReader
    if kind == "tool_call" and "tool_call" in record:
        return CursorStreamReader
    if kind is None and record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict):
        return CursorReader
    if kind == "file-history-snapshot" or (kind == "summary" and "leafUuid" in record):
        return ClaudeReader
    if kind == "system" and record.get("subtype") == "init" and "tools" in record:
        return ClaudeReader
    if _is_message(record) and not {"sessionId", "uuid", "parent_tool_use_id"}.isdisjoint(record):
        return ClaudeReader
    if _is_message(record) and "'tool_use'" in str(record["message"]):
        return ClaudeReader
    return None


def _is_message(record: Record) -> bool:
    message = record.get("message")
    return record.get("type") in ("user", "assistant") and isinstance(message, dict) and "content" in message


def _why_no_transcript(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        return f"{path} is empty, so it is not a transcript. {_NEXT_STEP}"
    if start == b"SQLite f":
        return f"{path} is a database. Name one of OpenCode's sessions as {path}/ID, from `opencode session list`."
    for signature, program in _COMPRESSED.items():
        if start.startswith(signature):
            return f"{path} is compressed. Unpack it with `{program}`, and name the transcript that comes out."
    return f"{path} is not a transcript that declog can read. {_NEXT_STEP}"
