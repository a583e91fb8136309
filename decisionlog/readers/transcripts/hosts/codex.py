"""Codex's transcripts."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import MAXYEAR, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ast_grep_py import SgNode, SgRoot

from decisionlog.readers.transcripts.hosts.base import MISSING_START, MISSING_SUB_AGENT, Reader
from decisionlog.readers.transcripts.hosts.records import (
    Record,
    as_status,
    as_text,
    as_time,
    is_file_within,
    parse_record,
    records_in,
    strings_in,
    text_of,
)
from decisionlog.readers.transcripts.model import Command
from decisionlog.regex import Regex

_STATUS = Regex(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = Regex(r"(?m)^(?:Process running with session|Script running with cell) ID (\w+)")
_WALL_TIME = Regex(r"(?m)^Wall time:? (\d{1,9}(?:\.\d+)?) seconds")
_ESCAPE = Regex(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)

_SHELL_PREFIX = Regex(r"(?:\S*/)?(?:ba|z|da)?sh -l?c ")
_SHELLS = ("sh", "bash", "zsh", "dash")
_LONGEST_UNQUOTED = 100_000  # shlex is slow on more
_PLAIN_EVENTS = ("turn.completed", "turn.failed", "error")
_ITEMS_WITHOUT_EVENTS = ("reasoning", "todo_list", "web_search", "error")

SESSION_FOLDERS = ("sessions", "archived_sessions")  # in Codex's home

_SHELL_TOOLS = ("shell", "shell_command", "container.exec", "exec_command")
_PLAIN_ITEMS = (
    "reasoning",
    "web_search_call",
    "tool_search_call",
    "tool_search_output",
    "ghost_snapshot",
    "compaction",
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
_APPLIES_PATCH = Regex(r"\s*apply_?patch\b")
_REFUSED = Regex(r"(?i)reject|denied|declined|not permitted|failed to parse|CreateProcess")
_DEFAULT_WAIT_MS = "10000"
_MOST_RUNNING_OUTPUT = 2_000_000  # characters kept of a command that has not ended


class CallResult(NamedTuple):
    """What Codex told the agent of a call."""

    output: str
    status: int | None = None
    running: str = ""  # the id by which the agent asks for more
    seconds: float | None = None
    was_started: bool = True


class ScriptCall(NamedTuple):
    """A call to `tools.NAME(...)` in a script."""

    tool: str
    arguments: dict[str, str]  # only those that are written out


def parse_result(text: str) -> CallResult:
    if result := parse_json_result(text):
        return result
    header, separator, output = text.partition("\nOutput:")
    if not separator:
        header, output = text, text
    status = _STATUS.search(header)
    running = _RUNNING.search(header)
    seconds = _WALL_TIME.search(header)
    return CallResult(
        output.removeprefix("\n"),
        as_status(int(status[1])) if status else None,
        running[1] if running else "",
        float(seconds[1]) if seconds else None,
        was_started=bool(status or running or seconds),
    )


def parse_json_result(text: str) -> CallResult | None:
    record = parse_record(text) if text.lstrip().startswith("{") else None
    if record is None or not isinstance(record.get("output"), str):
        return None
    status = as_status((record.get("metadata") or record).get("exit_code"))
    running = str(record.get("session_id") or "") if status is None else ""
    return CallResult(as_text(record["output"]), status, running)


def script_calls(script: str) -> list[ScriptCall]:
    """The script is parsed, never run."""
    calls = SgRoot(script, "javascript").root().find_all(pattern="tools.$TOOL($ARGUMENT)")
    return [ScriptCall(call["TOOL"].text(), _written_out(call["ARGUMENT"])) for call in calls]


def unescape(text: str) -> str:
    """The value of the text between a JavaScript string's quotes."""
    return as_text(_ESCAPE.sub(_escaped_character, text))


def _escaped_character(match: re.Match[str]) -> str:
    if len(match[1]) > 1 or match[1] in "bfnrt":
        return str(json.loads(f'"{match[0]}"'))
    return "" if match[1] == "\n" else match[1]


def _written_out(argument: SgNode) -> dict[str, str]:
    values = {}
    for pair in argument.children():
        key = pair.field("key")
        value = pair.field("value")
        if key is None or value is None:
            continue
        name = key.text().strip("\"'")
        is_computed = any(child.kind() == "template_substitution" for child in value.children())
        if value.kind() == "number":
            values[name] = value.text()
        elif value.kind() in ("string", "template_string") and not is_computed:
            values[name] = unescape(value.text()[1:-1])
    return values


class CodexStreamReader(Reader):
    """Reads events that have no times and name no folder."""

    host = "codex"
    _turn = 0  # a resumed session numbers its items from the start again

    def take(self, record: Record) -> None:
        kind = record.get("type")
        self.set_time(as_time(record.get("timestamp")))
        if kind in ("thread.started", "turn.started"):
            self._turn += 1
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._take_item(record["item"], is_complete=kind == "item.completed")
        elif kind not in _PLAIN_EVENTS:
            self.skip(record)

    def _take_item(self, item: Record, *, is_complete: bool) -> None:
        kind = item["type"]
        if kind in _ITEMS_WITHOUT_EVENTS:
            return
        if kind == "agent_message":
            self.set_final_message(as_text(item["text"]))
            return
        call_id = f"{self._turn}/{item['id']}"
        if self.begin_call(call_id):
            self._begin_item(call_id, item)
        commands = self.commands_of(call_id)
        if item.get("status") == "declined" or (item.get("status") == "failed" and not commands):
            self.refuse(call_id)
        elif commands and is_complete:
            status = as_status(item.get("exit_code"))
            self.finish(commands[0], status, as_text(item.get("aggregated_output")), cut=status is None)

    def _begin_item(self, call_id: str, item: Record) -> None:
        if item["type"] == "command_execution":
            self.add_command(call_id, command_line(item["command"]))
        elif item["type"] == "file_change":
            add_changes(self, call_id, item["changes"])
        elif item["type"] == "mcp_tool_call":
            self.add_other_call(call_id, item["tool"], item.get("arguments"))
        elif item["type"] == "collab_tool_call":
            self.add_gap(MISSING_SUB_AGENT)
        else:
            self.skip(item)


def add_changes(reader: Reader, call_id: str, changes: Any) -> None:
    """Changes are a list, or a mapping from each path."""
    pairs = changes.items() if isinstance(changes, dict) else [(change["path"], change) for change in changes]
    for path, change in pairs:
        reader.add_edit(call_id, path, strings_in([change.get(key) for key in ("content", "diff", "unified_diff")]))


def command_line(command: Any) -> str:
    """The line that the agent wrote, without the `bash -lc` that Codex puts around it."""
    words = command
    if isinstance(command, str):
        if not _SHELL_PREFIX.match(command) or len(command) > _LONGEST_UNQUOTED:
            return command
        try:
            words = shlex.split(command)
        except ValueError:
            return command
    if len(words) == 3 and posixpath.basename(words[0]) in _SHELLS and words[1] in ("-c", "-lc"):
        return as_text(words[2])
    return command if isinstance(command, str) else shlex.join(words)


def folder_from(value: object) -> str:
    """A folder is a path or a `file://` URL."""
    text = as_text(value)
    return unquote(text.removeprefix("file://")) if text.startswith("file://") else text


@dataclass
class _Running:
    """A command whose output comes in pieces."""

    command: Command
    pieces: list[str] = field(default_factory=list)
    size: int = 0


@dataclass
class _CodeCall:
    """A call in code mode."""

    call_id: str
    running: _Running | None = None  # the command that its output belongs to, if there is only one
    wait_seconds: float = 0  # how long Codex waits for that command before it returns


class CodexReader(Reader):
    """Joins calls to results. Some versions also record a command as an event or an item, which is the same run."""

    host = "codex"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._waiting: dict[str, _Running | _CodeCall | None] = {}  # by call; None for a patch
        self._sessions: dict[str, _Running] = {}
        self._cells: dict[str, _CodeCall] = {}
        self._scripted: dict[str, list[Command]] = {}  # scripts' commands that no item has matched yet, by text
        self._scripted_edits: set[str] = set()
        self._has_computed_commands = False
        self._has_command_items = False
        self._thread = ""
        self._spawned = 0

    def read_files(self) -> None:
        self._read_inherited()
        self.read_file(self.transcript.path)
        if self._spawned:
            self._read_sub_agents()
        if self._has_computed_commands and not self._has_command_items:
            self.add_gap("a script ran commands that it does not spell out")

    def _read_inherited(self) -> None:
        """A fork, or a session that was rewound, refers to its history and does not copy it."""
        parts = _inherited(self.transcript.path)
        if parts is None:
            self.add_gap(MISSING_START)
        elif parts:
            # The first record that is read says whose session this is.
            self.read_records(islice(records_in(self.transcript.path), 1))
            try:
                for file, end in parts:
                    self.read_records(_records_before(file, end))
            except (OSError, LookupError):
                self.add_gap(MISSING_START)

    def _read_sub_agents(self) -> None:
        name = self.transcript.path.name
        began = name[: len("rollout-2026-01-01T00-00-00")] if name.startswith("rollout-") else ""
        last_name = last_name_by(self.transcript.end)
        threads = {self._thread}
        found = 0
        for file in _sessions_near(self.transcript.path):
            if file.name == name or not began <= file.name <= last_name:
                continue
            about = session_meta(file)
            if parent_thread(about) in threads - {""}:
                threads.add(str(about.get("id")))
                found += 1
                self._sessions.clear()
                self.read_sub_agent(file)
        if found < self._spawned:
            self.add_gap(MISSING_SUB_AGENT)

    def take(self, record: Record) -> None:
        kind = record.get("type")
        payload = record.get("payload", record)  # the oldest files have no envelope
        self.set_time(as_time(record.get("timestamp")))
        if kind == "event_msg":
            self._take_event(payload)
        elif kind == "session_meta" or (kind is None and "instructions" in record):
            self._take_session(payload)
        elif kind == "turn_context":
            self.set_folder(payload.get("cwd"))
        elif kind == "compacted":
            if not self.calls:
                self.add_gap(MISSING_START)
        elif kind == "response_item" or (kind and payload is record):
            self._take_response(payload)
        elif kind != "world_state" and "record_type" not in record:
            self.skip(record)

    def _take_session(self, about: Record) -> None:
        self.set_folder(about.get("cwd"))
        if not self._thread:
            self._thread = as_text(about.get("id"))
            self.transcript.branch = as_text((about.get("git") or {}).get("branch"))
            if parent_thread(about):
                self.add_gap("it is only a sub-agent's record")

    def _take_response(self, item: Record) -> None:
        kind = item["type"]
        if kind in _CALLS:
            call_id = item.get("call_id") or item["id"]
            if self.begin_call(call_id):
                self._take_call(call_id, item)
        elif kind in _RESULTS:
            self._take_result(item["call_id"], item["output"])
        elif kind == "message":
            if item["role"] == "assistant":
                self._take_message(text_of(item["content"]), item)
        elif kind not in _PLAIN_ITEMS:
            self.skip(item)

    def _take_message(self, text: str, item: Record) -> None:
        self.set_final_message("" if item.get("phase") == "commentary" else text)

    def _take_call(self, call_id: str, item: Record) -> None:
        tool = item.get("name", "shell")
        if item["type"] == "custom_tool_call":
            arguments = {"input": item["input"]}
        else:
            arguments = item.get("action") or json.loads(item["arguments"])
        if tool in _SHELL_TOOLS:
            self._take_shell_call(call_id, arguments)
        elif tool == "apply_patch":
            self.add_patch(call_id, arguments["input"])
            self._waiting[call_id] = None
        elif tool == "exec" and "input" in arguments:
            self._take_script(call_id, as_text(arguments["input"]))
        elif tool == "write_stdin":
            if running := self._polled(arguments):
                self._waiting[call_id] = running
        elif tool == "wait" and str(arguments.get("cell_id")) in self._cells:
            self._waiting[call_id] = self._cells.pop(str(arguments["cell_id"]))
        elif tool == "spawn_agent":
            self._spawned += 1
        else:
            self.add_other_call(call_id, tool, arguments)

    def _take_shell_call(self, call_id: str, arguments: Record) -> None:
        given = arguments.get("cmd") or arguments["command"]
        line = command_line(given)
        folder = as_text(arguments.get("workdir") or arguments.get("working_directory"))
        if _APPLIES_PATCH.match(line):
            self.add_patch(call_id, given if isinstance(given, str) else given[-1], folder)
            self._waiting[call_id] = None
        else:
            self._waiting[call_id] = _Running(self.add_command(call_id, line, folder))

    def _polled(self, arguments: Record) -> _Running | None:
        if "\n" in as_text(arguments.get("chars")).lstrip():
            self.add_gap("the agent typed into a running program")
        return self._sessions.get(str(arguments.get("session_id")))

    def _take_script(self, call_id: str, source: str) -> None:
        script = _CodeCall(call_id)
        calls = script_calls(source)
        for tool, arguments in calls:
            line = arguments.get("cmd") or arguments.get("command")
            script.wait_seconds = float(arguments.get("yield_time_ms", _DEFAULT_WAIT_MS)) / 1000
            if tool in _SHELL_TOOLS and line:
                command = self.add_command(call_id, line, arguments.get("workdir"))
                self._scripted.setdefault(line, []).append(command)
                script.running = _Running(command)
            elif tool in _SHELL_TOOLS:
                self._has_computed_commands = True
            elif tool == "write_stdin":
                script.running = self._polled(arguments)
            elif tool.endswith("spawn_agent"):
                self._spawned += 1
            elif tool != "apply_patch":
                self.add_other_call(call_id, tool, arguments)
        if any(call.tool == "apply_patch" for call in calls):
            self.add_patch(call_id, unescape(source))
            self._scripted_edits.add(call_id)
        if len(calls) != 1:
            script.running = None
        self._waiting[call_id] = script

    def _take_result(self, call_id: str, content: object) -> None:
        if call_id not in self._waiting:
            if call_id not in self.calls:
                self.add_gap("it has the result of a call that it does not show")
            return
        waiting = self._waiting.pop(call_id)
        text = json.dumps(content) if isinstance(content, dict) else text_of(content)
        result = parse_result(text)
        if isinstance(waiting, _CodeCall):
            self._take_scripts_result(waiting, result, has_failed=text.startswith("Script failed"))
        elif waiting is None:
            if result.status or not (result.was_started or text.startswith(("Success", "Done"))):
                self.refuse(call_id)
        elif result.was_started:
            self._take_output(waiting, result)
        elif self.commands_of(call_id) and waiting.command.status is None:
            if _REFUSED.search(text[:300]) and "Sandbox" not in text[:300] and "in sandbox" not in text[:300]:
                self.refuse(call_id)
            else:
                self.set_output(waiting.command, text, cut=True)

    def _take_scripts_result(self, script: _CodeCall, result: CallResult, *, has_failed: bool) -> None:
        if result.running:
            self._cells[result.running] = script
        elif has_failed:
            if script.running and _REFUSED.search(result.output[:300]) and script.running.command.status is None:
                self.refuse(script.call_id)
        elif script.running and (printed := parse_json_result(result.output)):
            self._take_output(script.running, printed)
        elif script.running and script.running.command.status is None:
            # The script printed no status. A command that took less than the wait has ended, at least.
            has_ended = result.seconds is not None and result.seconds < script.wait_seconds
            output = "".join([*script.running.pieces, result.output])
            self.finish(script.running.command, None, output, cut=not has_ended)

    def _take_output(self, running: _Running, result: CallResult) -> None:
        command = running.command
        if command.status is not None:  # an event gave its end, with all of its output
            return
        if running.size < _MOST_RUNNING_OUTPUT or not result.running:
            running.pieces.append(result.output)
        running.size += len(result.output)
        if result.running:
            self._sessions[result.running] = running
            command.output_cut = True
            if not command.summary:
                self.set_output(command, result.output, cut=True)
        else:
            is_cut = result.status is None or running.size > _MOST_RUNNING_OUTPUT
            self.finish(command, result.status, "".join(running.pieces), cut=is_cut)
            running.pieces.clear()

    def _take_event(self, event: Record) -> None:
        kind = event["type"]
        if kind == "item_completed":
            self._take_item(event["item"])
        elif kind == "exec_command_end":
            self._take_ended_command(event["call_id"], event)
        elif kind == "patch_apply_end":
            self._take_applied_patch(event["call_id"], event, has_failed=event.get("success") is False)
        elif kind == "agent_message":
            self._take_message(as_text(event["message"]), event)
        elif kind == "task_complete" and event.get("last_agent_message"):
            self.set_final_message(as_text(event["last_agent_message"]))

    def _take_item(self, item: Record) -> None:
        kind = item["type"]
        if kind == "CommandExecution":
            self._take_ended_command(item.get("id") or f"item {len(self.calls)}", item)
        elif kind == "FileChange":
            has_failed = item.get("status") in ("failed", "declined")
            self._take_applied_patch(item.get("id") or f"item {len(self.calls)}", item, has_failed=has_failed)
        elif kind == "AgentMessage":
            self._take_message(text_of(item.get("content")), item)

    def _take_ended_command(self, call_id: str, item: Record) -> None:
        if call_id not in self.calls or not self.commands_of(call_id):
            line = command_line(item["command"])
            if _APPLIES_PATCH.match(line) or item.get("source") == "unified_exec_interaction":
                return
            self._has_command_items = True
            if self._scripted.get(line):
                self.calls[call_id] = [self._scripted[line].pop()]
            else:
                self.begin_call(call_id)
                self.add_command(call_id, line, folder_from(item.get("cwd")))
        command = self.commands_of(call_id)[0]
        if item.get("status") == "declined":
            self.refuse(call_id)
        elif command.status is None:
            status = as_status(item.get("exit_code"))
            output = item.get("aggregated_output") or f"{as_text(item.get('stdout'))}{as_text(item.get('stderr'))}"
            self.finish(command, status, as_text(output), cut=status is None)

    def _take_applied_patch(self, call_id: str, item: Record, *, has_failed: bool) -> None:
        if call_id not in self.calls:
            # A script's patch is recorded again, with paths that need no guessing.
            for script_id in self._scripted_edits & self._waiting.keys():
                if not self.commands_of(script_id):
                    self.refuse(script_id)
            self.begin_call(call_id)
            add_changes(self, call_id, item.get("changes") or {})
        if has_failed:
            self.refuse(call_id)


def session_meta(path: Path) -> Record:
    """What a session file's first line says of it. Nothing further is parsed."""
    try:
        first = next(records_in(path), None) or {}
    except OSError:
        return {}
    payload = first.get("payload")
    if first.get("type") != "session_meta" or not isinstance(payload, dict):
        return {}
    return {"timestamp": first.get("timestamp"), **payload}


def parent_thread(about: Record) -> str:
    """The session that started this one as a sub-agent, if any did."""
    try:
        return as_text(about["source"]["subagent"]["thread_spawn"]["parent_thread_id"])
    except (KeyError, TypeError):
        return ""


def session_files(folders: Iterable[Path], pattern: str = "**/rollout-*") -> list[Path]:
    """Oldest first, since a name starts with the time. A session that is there both plain and compressed comes once."""
    files: dict[str, Path] = {}
    for folder in folders:
        for file in sorted(folder.glob(pattern)):
            name = file.name.removesuffix(".zst")
            if name.endswith(".jsonl") and is_file_within(file, folder):
                files.setdefault(name, file)
    return [files[name] for name in sorted(files)]


def last_name_by(time: datetime | None) -> str:
    """No session that began by this time has a later name. A name has the local date."""
    return f"rollout-{time + timedelta(days=2):%Y-%m-%d}" if time and time.year < MAXYEAR else "rollout-9"


def _sessions_near(path: Path) -> list[Path]:
    """The sessions that Codex keeps with this one. For a copy, those that lie beside it."""
    folder = path.absolute().parent
    is_by_day = re.search(r"/\d{4}/\d\d/\d\d$", folder.as_posix())
    store = folder.parents[2] if is_by_day else folder
    if store.name in SESSION_FOLDERS:
        return session_files(store.with_name(name) for name in SESSION_FOLDERS)
    return session_files([store], "*/*/*/rollout-*" if is_by_day else "rollout-*")


def _inherited(path: Path) -> list[tuple[Path, int]] | None:
    """The files that hold a fork's history, oldest first, each with the ordinal of the first record that is not its.

    None if one of them is missing.
    """
    parts: dict[Path, int] = {}
    file = path
    while base := session_meta(file).get("history_base"):
        match base:
            case {"thread_id": str(rollout), "end_ordinal_exclusive": int(end)}:
                # The id is the last in a file's name. A thread that was rewound has several files, each with its own.
                endings = (f"-{rollout}.jsonl", f"_{rollout}.jsonl")
                found = [each for each in _sessions_near(path) if each.name.removesuffix(".zst").endswith(endings)]
            case _:
                return None
        if not found or found[0] in parts:
            return None
        file = found[0]
        parts[file] = end
    return list(reversed(parts.items()))


def _records_before(path: Path, end: int) -> Iterator[Record | None]:
    """Raises `LookupError` if the file does not reach that ordinal."""
    for record in records_in(path):
        ordinal = record.get("ordinal") if record else None
        if isinstance(ordinal, int) and ordinal >= end:
            return
        yield record
        if ordinal == end - 1:
            return
    raise LookupError(end)
