"""What every reader does: go through a file, keep calls until their results come, and note what is missing."""

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from decisionlog.readers.commands.output import read_output
from decisionlog.readers.commands.programs import plainly_only_looks
from decisionlog.readers.transcripts.hosts.records import Record, as_text, records_in, strings_in
from decisionlog.readers.transcripts.model import KEPT_OUTPUT, Command, Edit, Event, Host, RowWrite, Transcript
from decisionlog.regex import Regex

MISSING_SUB_AGENT = "a sub-agent's own record is missing"
UNKNOWN_RECORD = "a record that was not understood may hold a command"
MISSING_START = "it begins in the middle of a session"

_LOGGING_TOOLS = ("log_decision", "propose_decision", "record_outcome")
_RUNNING_TOOL = Regex(r"(?i)bash|shell|terminal|exec|run_?(?:test|command|code|script)")
_SIGN_OF_A_COMMAND = Regex(r'"(?:command|cmd|tool_use|tool_call|arguments)\\?"')
# What a host puts in place of the output that it drops.
_TRUNCATION = Regex(r"\d (?:lines|characters|chars|tokens|bytes) truncated|\[\.\.\. omitted \d|\[output truncated")
_PATCHED_FILE = Regex(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
_PRINTS_A_LOG = Regex(r"\b(?:cat|tail|gh)\b|\.(?:log|out|output|txt|xml)\b")
_WINDOWS_DRIVE = Regex(r"[A-Za-z]:[\\/]")
_NO_TIME = datetime.min.replace(tzinfo=UTC)


class Reader(ABC):
    """Builds one transcript. A subclass says what each record of its format means."""

    host: ClassVar[Host]

    def __init__(self, path: Path) -> None:
        self.transcript = Transcript(path, self.host)
        self.time: datetime | None = None  # of the record being read
        self.folder = ""  # where the next command starts
        self.in_sub_agent = False
        self.calls: dict[str, list[Event]] = {}  # by the host's id for the call
        self._refused: set[Event] = set()
        self._has_sub_agent_files = False

    @abstractmethod
    def take(self, record: Record) -> None:
        """Read one record. It may raise on one of an unexpected shape, which is then skipped."""

    def read(self) -> Transcript:
        self.read_files()
        events = [event for event in self.transcript.events if event not in self._refused]
        if self._has_sub_agent_files and all(event.time for event in events):
            events.sort(key=lambda event: event.time or _NO_TIME)
        self.transcript.events = events
        return self.transcript

    def read_files(self) -> None:
        self.read_file(self.transcript.path)

    def read_file(self, path: Path) -> None:
        self.read_records(records_in(path))

    def read_records(self, records: Iterable[Record | None]) -> None:
        broken = 0
        record: Record | None = {}
        for record in records:
            if record is None:
                broken += 1
                continue
            try:
                self.take(record)
            except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                self.transcript.skipped += 1
                self.add_gap(UNKNOWN_RECORD)
        self.transcript.skipped += broken
        if record is None:
            broken -= 1
            self.add_gap("its last line is cut")
        if broken:
            self.add_gap("some of its lines cannot be read")

    def read_sub_agent(self, path: Path) -> None:
        self._has_sub_agent_files = True
        self.in_sub_agent = True
        try:
            self.read_file(path)
        except OSError:
            self.add_gap(MISSING_SUB_AGENT)
        self.in_sub_agent = False

    def add_gap(self, reason: str) -> None:
        if reason not in self.transcript.gaps:
            self.transcript.gaps.append(reason)

    def skip(self, record: Record) -> None:
        """Count a record of an unknown type. Hosts add harmless ones often, so not every one is a gap."""
        self.transcript.skipped += 1
        if _RUNNING_TOOL.search(str(record.get("type"))) or _SIGN_OF_A_COMMAND.search(json.dumps(record)):
            self.add_gap(UNKNOWN_RECORD)

    def set_time(self, time: datetime | None) -> None:
        self.time = time
        if time:
            transcript = self.transcript
            if transcript.start is None or time < transcript.start:
                transcript.start = time
            if transcript.end is None or time > transcript.end:
                transcript.end = time

    def set_folder(self, folder: object) -> None:
        if folder:
            self.folder = as_text(folder)
            if not self.transcript.folder and not self.in_sub_agent:
                self.transcript.folder = self.folder

    def set_final_message(self, text: str) -> None:
        if not self.in_sub_agent:
            self.transcript.final_message = text

    def begin_call(self, call_id: str) -> bool:
        """False for a call that was seen before, as in history that a fork copied."""
        if call_id in self.calls:
            return False
        self.calls[call_id] = []
        self.set_final_message("")
        return True

    def add_command(self, call_id: str, text: object, folder: object = None) -> Command:
        if not isinstance(text, str):
            raise TypeError("expected a command line")
        command = Command(as_text(text), self.time, folder=self._absolute(as_text(folder)))
        self._add(call_id, command)
        return command

    def add_edit(self, call_id: str, path: object, added: Iterable[str] = ()) -> None:
        name = as_text(path)
        if not name:
            raise ValueError("expected a path")
        self._add(call_id, Edit(self._absolute(name), self.time))
        if name.endswith(".tsv") and (text := "\n".join(added)):
            self._add(call_id, RowWrite(text, self.time))

    def add_patch(self, call_id: str, patch: str, folder: str = "") -> None:
        """The edits of a patch in the format of Codex's `apply_patch`."""
        _, *parts = _PATCHED_FILE.split(patch)
        for path, body in zip(parts[::2], parts[1::2], strict=True):
            added = (line[1:] for line in body.split("\n") if line.startswith("+"))
            self.add_edit(call_id, posixpath.join(folder, path.strip()), added)

    def add_other_call(self, call_id: str, tool: str, arguments: object) -> None:
        """A call to a tool that is neither the host's shell nor its editor."""
        takes_command = isinstance(arguments, dict) and ("command" in arguments or "cmd" in arguments)
        if tool.endswith(_LOGGING_TOOLS):
            self._add(call_id, RowWrite("\n".join(strings_in(arguments)), self.time))
        elif takes_command or _RUNNING_TOOL.search(tool):
            self.add_gap("a tool other than the shell may have run commands")

    def commands_of(self, call_id: str) -> list[Command]:
        return [event for event in self.calls.get(call_id, ()) if isinstance(event, Command)]

    def refuse(self, call_id: str) -> None:
        """Drop what the call would have done."""
        self._refused.update(self.calls.get(call_id, ()))

    def finish(self, command: Command, status: int | None, output: str, *, cut: bool = False) -> None:
        command.ended = self.time
        command.status = status
        self.set_output(command, output, cut=cut)

    def set_output(self, command: Command, output: str, *, cut: bool = False) -> None:
        is_listing = plainly_only_looks(command.text) and not _PRINTS_A_LOG.search(command.text)
        command.summary = read_output(output) if output and not is_listing else None
        may_be_truncated = "truncated" in output or "omitted" in output
        command.output_cut = cut or (may_be_truncated and bool(_TRUNCATION.search(output)))
        command.output = output[-KEPT_OUTPUT:] if command.summary or command.status else ""

    def _add(self, call_id: str, event: Event) -> None:
        self.calls.setdefault(call_id, []).append(event)
        self.transcript.events.append(event)

    def _absolute(self, path: str) -> str:
        if not path:
            return self.folder
        if _WINDOWS_DRIVE.match(path):
            return path
        return posixpath.normpath(posixpath.join(self.folder, path))
