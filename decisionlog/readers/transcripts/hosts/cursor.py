"""Cursor's `--output-format stream-json`, and its saved transcripts."""

from decisionlog.readers.transcripts.hosts.base import MISSING_SUB_AGENT, Reader
from decisionlog.readers.transcripts.hosts.records import (
    Record,
    as_status,
    as_text,
    as_time,
    is_file_within,
    strings_in,
    text_of,
)

_STREAM_EDIT_TOOLS = ("editToolCall", "writeToolCall", "deleteToolCall")
_SHELL_TOOLS = ("Shell", "run_terminal_cmd")
_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook")
_ADDED_TEXT = ("contents", "content", "new_string", "fileText", "streamContent")
_REFUSALS = ("rejected", "permissionDenied", "spawnError")


class CursorStreamReader(Reader):
    """Reads the stream of `cursor-agent`, in which each call is started and then completed."""

    host = "cursor"

    def take(self, record: Record) -> None:
        kind = record.get("type")
        self.set_time(as_time(record.get("timestamp_ms")))
        if kind == "tool_call":
            self._take_call(record["call_id"], record["tool_call"])
        elif kind == "assistant":
            self.set_final_message(text_of(record["message"]["content"]))
        elif kind == "system":
            self.set_folder(record.get("cwd"))
        elif kind not in ("user", "thinking", "result"):  # the result runs all of the agent's messages together
            self.skip(record)

    def _take_call(self, call_id: str, wrapper: Record) -> None:
        tools = [name for name in wrapper if name.endswith("ToolCall") or name == "function"]
        tool = tools[0]
        call = wrapper[tool]
        result = call.get("result") or {}
        is_refused = any(key in result for key in _REFUSALS)
        if self.begin_call(call_id) and not is_refused:
            self._begin(call_id, tool, call)
        commands = self.commands_of(call_id)
        if is_refused or (result and not commands and "success" not in result):
            self.refuse(call_id)
        elif commands and result:
            ending = result.get("success") or result.get("failure") or {}
            printed = f"{as_text(ending.get('stdout'))}\n{as_text(ending.get('stderr'))}"
            status = _status(result, ending, call.get("args") or {})
            self.finish(commands[0], status, as_text(ending.get("interleavedOutput")) or printed, cut=status is None)

    def _begin(self, call_id: str, tool: str, call: Record) -> None:
        arguments = call.get("args") or {}
        if tool == "shellToolCall":
            self.add_command(call_id, arguments["command"], arguments.get("workingDirectory"))
        elif tool in _STREAM_EDIT_TOOLS:
            self.add_edit(call_id, arguments["path"], strings_in([arguments.get(key) for key in _ADDED_TEXT]))
        elif tool == "mcpToolCall":
            self.add_other_call(call_id, arguments.get("toolName") or arguments["name"], arguments.get("args"))
        elif tool == "taskToolCall":
            self.add_gap(MISSING_SUB_AGENT)
        else:
            self.add_other_call(call_id, call.get("name", tool), arguments)


def _status(result: Record, ending: Record, arguments: Record) -> int | None:
    if result.get("isBackground") or arguments.get("isBackground") or ending.get("aborted"):
        return None
    if "success" in result:
        return as_status(ending.get("exitCode", 0))
    return as_status(ending.get("exitCode")) or None


class CursorReader(Reader):
    """Reads a saved transcript, which shows that a command was issued, but not when or how it ended."""

    host = "cursor"
    _sub_agents = 0

    def read_files(self) -> None:
        path = self.transcript.path
        self.read_file(path)
        # Only a transcript in a folder of its own name has sub-agents beside it.
        beside = (path.parent / "subagents").glob("*.jsonl") if path.absolute().parent.name == path.stem else ()
        files = sorted(file for file in beside if is_file_within(file, path.parent))
        for file in files:
            self.read_sub_agent(file)
        if len(files) < self._sub_agents:
            self.add_gap(MISSING_SUB_AGENT)

    def take(self, record: Record) -> None:
        if record.get("role") == "assistant":
            content = record["message"]["content"]
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                self._take_block(block)
        elif record.get("role") != "user" and record.get("type") != "turn_ended":
            self.skip(record)

    def _take_block(self, block: Record) -> None:
        if block["type"] == "text":
            self.set_final_message(as_text(block["text"]))
        elif block["type"] == "tool_use":
            call_id = block.get("id") or f"call {len(self.calls)}"
            if self.begin_call(call_id):
                self._take_call(call_id, block["name"], block["input"])
        elif block["type"] != "thinking":
            self.skip(block)

    def _take_call(self, call_id: str, tool: str, arguments: Record) -> None:
        if tool in _SHELL_TOOLS:
            self.add_command(call_id, arguments["command"], arguments.get("working_directory"))
        elif tool in _EDIT_TOOLS:
            path = arguments.get("path") or arguments.get("file_path") or arguments.get("target_notebook")
            self.add_edit(call_id, path, strings_in([arguments.get(key) for key in _ADDED_TEXT]))
        elif tool == "ApplyPatch":
            self.add_patch(call_id, "\n".join(strings_in(arguments)))
        elif tool in ("Task", "Subagent"):
            self._sub_agents += 1
        elif tool == "CallMcpTool":
            self.add_other_call(call_id, arguments["toolName"], arguments.get("arguments"))
        else:
            self.add_other_call(call_id, tool, arguments)
