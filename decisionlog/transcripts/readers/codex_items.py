"""`codex exec --json`, whose items also stand in newer session files under other names."""

import posixpath
import re
import shlex
from typing import Any
from urllib.parse import unquote

from decisionlog.transcripts.readers.base import MISSING_SUB_AGENT, Reader
from decisionlog.transcripts.readers.records import Record, as_status, as_text, as_time, strings_in

_SHELL_PREFIX = re.compile(r"(?:\S*/)?(?:ba|z|da)?sh -l?c ")
_SHELLS = ("sh", "bash", "zsh", "dash")
_LONGEST_UNQUOTED = 100_000  # shlex is slow on more
_PLAIN_EVENTS = ("turn.completed", "turn.failed", "error")
_ITEMS_WITHOUT_EVENTS = ("reasoning", "todo_list", "web_search", "error")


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
