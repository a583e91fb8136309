"""OpenCode's database of sessions, and its `run --format json`.

One database holds every project's sessions, so a session is named as if it were a file in it: `opencode.db/ses_…`.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.errors import InputError
from decisionlog.readers.transcripts.hosts.base import MISSING_SUB_AGENT, Reader
from decisionlog.readers.transcripts.hosts.records import Record, as_status, as_text, as_time, parse_record, strings_in

_PLAIN_PARTS = ("step-start", "step-finish", "reasoning", "patch", "snapshot", "file", "agent", "compaction", "retry")
_PARTS = """
    SELECT message.data, part.data, part.time_created FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_DESCENDANTS = """
    WITH RECURSIVE family(id) AS (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
    SELECT id FROM family WHERE id != ?1
"""
_MAIN_SESSIONS = """
    SELECT id, directory, time_created, (SELECT max(time_updated) FROM message WHERE session_id = session.id)
    FROM session WHERE parent_id IS NULL
"""


class Session(NamedTuple):
    """Where and when a session ran."""

    path: Path
    folder: str
    start: datetime | None
    end: datetime | None


def database_path() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return data / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode.db")


def is_stored_session(path: Path) -> bool:
    return path.name.startswith("ses_") and path.parent.is_file()


def main_sessions(database: Path) -> list[Session]:
    """None of their messages is read. Empty if the database is missing or cannot be read."""
    try:
        rows = list(_query(database, _MAIN_SESSIONS))
    except InputError:
        return []
    return [Session(database / id, folder, as_time(start), as_time(end)) for id, folder, start, end in rows]


def stored_parts(session: Path) -> Iterator[bytes]:
    """The JSON of each part of the session's messages."""
    return (part.encode() for _, part, _ in _query(session.parent, _PARTS, session.name))


def _query(database: Path, sql: str, *values: str) -> Iterator[Any]:
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield from connection.execute(sql, values)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {database} as OpenCode's database: {error}. Check its name.") from error


class OpenCodeStreamReader(Reader):
    """Reads the stream, in which each record holds one finished part of the agent's messages."""

    host = "opencode"
    _message_id: object = None

    def take(self, record: Record) -> None:
        self.set_time(as_time(record.get("timestamp")))
        if record.get("type") != "error":
            self.take_part(record["part"], record["part"].get("messageID"))

    def take_part(self, part: Record, message_id: object) -> None:
        if part["type"] == "tool":
            self._take_call(part["tool"], part["state"])
        elif part["type"] == "text":
            earlier = self.transcript.final_message if message_id == self._message_id else ""
            self.set_final_message(f"{earlier}\n{as_text(part['text'])}".strip())
            self._message_id = message_id
        elif part["type"] not in _PLAIN_PARTS:
            self.skip(part)

    def has_sub_agent(self, session_id: object) -> bool:
        return False

    def _take_call(self, tool: str, state: Record) -> None:
        # Each call is one part. The model's own ids are not used, since some providers repeat them.
        call_id = f"call {len(self.calls)}"
        self.begin_call(call_id)
        arguments = state.get("input") or {}
        details = state.get("metadata") or {}
        times = state.get("time") or {}
        # An error is a refusal or a call that could not be made, unless the call was cut short.
        if state["status"] == "pending" or (state["status"] == "error" and not details):
            return
        self.set_time(as_time(times.get("start")) or self.time)
        if tool == "bash":
            command = self.add_command(call_id, arguments["command"], arguments.get("workdir"))
            if "end" in times:
                self.set_time(as_time(times["end"]))
                status = as_status(details.get("exit"))
                output = as_text(state.get("output") or details.get("output"))
                self.finish(command, status, output, cut=status is None or bool(details.get("truncated")))
        elif tool in ("edit", "write"):
            added = strings_in([arguments.get("newString"), arguments.get("content")])
            self.add_edit(call_id, arguments["filePath"], added)
        elif tool == "apply_patch":
            self.add_patch(call_id, arguments["patchText"])
        elif tool != "task":
            self.add_other_call(call_id, tool, arguments)
        elif not self.has_sub_agent(details.get("sessionId")):
            self.add_gap(MISSING_SUB_AGENT)


class OpenCodeReader(OpenCodeStreamReader):
    """Reads one session of the database, with those of its sub-agents."""

    def read_files(self) -> None:
        path = self.transcript.path
        if not list(_query(path.parent, "SELECT id FROM session WHERE id = ?", path.name)):
            raise InputError(f"{path.parent} has no session {path.name}. `opencode session list` gives their ids.")
        self._sub_agents = [id for (id,) in _query(path.parent, _DESCENDANTS, path.name)]
        self.read_file(path)
        for id in self._sub_agents:
            self.read_sub_agent(path.parent / id)

    def read_file(self, path: Path) -> None:
        rows = _query(path.parent, _PARTS, path.name)
        self.read_records(
            {"message": parse_record(message), "part": parse_record(part), "time": time} for message, part, time in rows
        )

    def take(self, record: Record) -> None:
        self.set_time(as_time(record["time"]))
        message = record["message"]
        # A summary is the host's own, written when it compacts the session.
        if message["role"] == "assistant" and not message.get("summary"):
            self.set_folder(message["path"]["cwd"])
            self.take_part(record["part"], message["time"]["created"])

    def has_sub_agent(self, session_id: object) -> bool:
        return session_id in self._sub_agents
