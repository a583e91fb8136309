"""Claude Code's session files, and its `--output-format stream-json`."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from decisionlog.readers.transcripts.hosts.base import MISSING_START, MISSING_SUB_AGENT, Reader
from decisionlog.readers.transcripts.hosts.records import Record, as_text, as_time, is_file_within, strings_in, text_of
from decisionlog.readers.transcripts.model import Command
from decisionlog.regex import Regex

MAX_SIDE_FILE_BYTES = 8_000_000  # read from the file's end

_SHELL_TOOLS = ("Bash", "PowerShell")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_AGENT_TOOLS = ("Task", "Agent", "Workflow")
_OUTPUT_TOOLS = ("TaskOutput", "BashOutput")
_TOOLS_THAT_RUN_NOTHING = ("SlashCommand", "Skill", "KillShell", "KillBash")
_PLAIN_RECORDS = frozenset(
    {"summary", "file-history-snapshot", "pr-link", "permission-mode", "worktree-state", "mode", "last-prompt"}
    | {"custom-title", "ai-title", "agent-name", "tag", "rate_limit_event", "stream_event", "tool_progress"}
)
_PLAIN_BLOCKS = ("thinking", "redacted_thinking", "server_tool_use")
_LINES_IN_A_READ = 2_000  # unless the call asks for another number
_LONGEST_CUT_STDOUT = 32_000  # newer versions cut the copy that they keep beside a side file's name

_EXIT_CODE = Regex(r"(?:Error: )?Exit code:? (\d{1,9})\b\n?")
_STOPPED = Regex(r"(?i)command (?:timed out|was aborted|was killed)|interrupted by user")
_REFUSED = Regex(r"(?i)<tool_use_error>|doesn't want to|permission|approval|denied|blocked|rejected|hook|cancel")
_BACKGROUND = Regex(r"Command [^\n]{0,200}?background[^\n]{0,40}?ID: ([\w-]+)")
_BACKGROUND_STATUS = Regex(r"exit code:? (\d{1,9})\)?$")
_TASK_FILE = Regex(r"[\\/]tasks[\\/]([\w-]+)\.output$")
_NUMBERED_LINE = Regex(r"(?m)^ *(\d{1,9})[\t→](.*)")
_SIDE_FILE = Regex(r"saved to: ([^\n]+)")
_AGENT_ID = Regex(r"agentId: ([\w-]+)")


@dataclass
class _SubAgent:
    """What the parent's record says of a sub-agent."""

    id: str = ""
    calls: int | None = None  # how many it made; None unless it was seen to finish


class ClaudeReader(Reader):
    """Reads records in file order, because the chain of parents breaks at each compaction."""

    host = "claude"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._waiting: dict[str, tuple[str, Record]] = {}  # a call's tool and arguments, until its result
        self._background: dict[str, Command] = {}  # by task id
        self._earlier_output: dict[str, str] = {}  # by task id
        self._lines_read: dict[str, dict[int, str]] = {}  # by task id, then by line number
        self._sub_agents: dict[str, _SubAgent] = {}  # by the call that started each
        self._calls_under: Counter[str] = Counter()  # the sub-agents' calls that the main file shows
        self._has_begun = False
        self._message_id: object = None

    def read_files(self) -> None:
        path = self.transcript.path
        # Sub-agents' own files go first: the copies of their records in the main file say less.
        below = (path.parent / path.stem / "subagents").rglob("agent-*.jsonl")
        files = sorted(file for file in below if is_file_within(file, path.parent))
        for file in files:
            self.read_sub_agent(file)
        self.folder = ""
        self.read_file(path)
        names = {file.name for file in files}
        unnamed_files = len(names - {f"agent-{agent.id}.jsonl" for agent in self._sub_agents.values()})
        for call_id, agent in list(self._sub_agents.items()):
            name = f"agent-{agent.id}.jsonl"
            if name in names or self._read_older_sub_agent(name):
                continue
            if not agent.id and unnamed_files:
                unnamed_files -= 1
            elif agent.calls is None or self._calls_under[call_id] < agent.calls:
                self.add_gap(MISSING_SUB_AGENT)

    def _read_older_sub_agent(self, name: str) -> bool:
        folder = self.transcript.path.parent
        for file in (folder / name, folder / "subagents" / name):
            if is_file_within(file, folder):
                self.read_sub_agent(file)
                return True
        return False

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if kind in _PLAIN_RECORDS:
            return
        self.set_time(as_time(record.get("timestamp")))
        self.set_folder(record.get("cwd"))
        if not self._has_begun and not self.in_sub_agent and kind in ("user", "assistant", "system", "progress"):
            self._take_first(record)
        if kind in ("user", "assistant"):
            self._take_message(record, record.get("parent_tool_use_id"))
        elif kind == "progress":
            data = record.get("data") or {}
            if data.get("type") in ("agent_progress", "skill_progress"):
                self._take_message(data["message"], record.get("parentToolUseID") or "unknown")
        elif kind == "queue-operation":
            self._take_notifications(text_of(record.get("content")))
        elif kind == "attachment":
            self._take_notifications(text_of(record["attachment"].get("prompt")))
        elif kind == "system":
            if record.get("subtype") == "task_notification":
                self._end_background(as_text(record.get("task_id")), as_text(record.get("summary")))
        elif kind == "result":
            if not record.get("is_error") and record.get("result"):
                self.set_final_message(as_text(record["result"]))
        else:
            self.skip(record)

    def _take_first(self, record: Record) -> None:
        self._has_begun = True
        if record.get("isSidechain"):
            self.add_gap("it is only a sub-agent's record")
        elif record.get("subtype") == "compact_boundary" or record.get("isCompactSummary"):
            self.add_gap(MISSING_START)

    def _take_message(self, record: Record, parent_call: str | None) -> None:
        was_in_sub_agent = self.in_sub_agent
        self.in_sub_agent = bool(was_in_sub_agent or parent_call or record.get("isSidechain"))
        try:
            if not self.in_sub_agent and record.get("gitBranch"):
                self.transcript.branch = as_text(record["gitBranch"])
            content = record["message"]["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            for block in blocks:
                if record["type"] == "assistant":
                    self._take_agents_block(block, record["message"], parent_call)
                elif block["type"] == "tool_result":
                    self._take_result(block, record.get("toolUseResult") or record.get("tool_use_result"))
                elif block["type"] == "text":
                    self._take_users_text(block["text"])
        finally:
            self.in_sub_agent = was_in_sub_agent

    def _take_users_text(self, text: str) -> None:
        if text.startswith("<bash-input>"):
            self.add_gap("the user ran commands too")
        self._take_notifications(text)

    def _take_agents_block(self, block: Record, message: Record, parent_call: str | None) -> None:
        if block["type"] == "tool_use":
            if self.begin_call(block["id"]):
                self._calls_under[parent_call or ""] += 1
                self._take_call(block["id"], block["name"], block["input"])
        elif block["type"] == "text":
            # The host writes messages of its own, such as an API error, under this model's name.
            if message.get("model") != "<synthetic>" and not self.in_sub_agent:
                self._take_agents_text(as_text(block["text"]).strip(), message.get("id"))
        elif block["type"] not in _PLAIN_BLOCKS:
            self.skip(block)

    def _take_agents_text(self, text: str, message_id: object) -> None:
        earlier = self.transcript.final_message
        if message_id and message_id == self._message_id and text != earlier:
            text = f"{earlier}\n{text}".strip()
        self._message_id = message_id
        self.set_final_message(text)

    def _take_call(self, call_id: str, tool: str, arguments: Record) -> None:
        self._waiting[call_id] = (tool, arguments)
        if tool in _SHELL_TOOLS:
            self.add_command(call_id, arguments["command"])
        elif tool in _EDIT_TOOLS:
            changes = arguments.get("edits") or [arguments]
            added = strings_in([change.get("new_string") or change.get("content") for change in changes])
            # A call without a path is the model's mistake, which the host refuses.
            if path := arguments.get("file_path") or arguments.get("notebook_path"):
                self.add_edit(call_id, path, added)
        elif tool in _AGENT_TOOLS:
            self._sub_agents[call_id] = _SubAgent()
        elif tool not in _OUTPUT_TOOLS and tool not in _TOOLS_THAT_RUN_NOTHING:
            self.add_other_call(call_id, tool, arguments)

    def _take_result(self, block: Record, details: object) -> None:
        call_id = block["tool_use_id"]
        if call_id not in self._waiting:
            if call_id not in self.calls:
                self.add_gap("it has the result of a call that it does not show")
            return
        tool, arguments = self._waiting.pop(call_id)
        details = details if isinstance(details, dict) else {}
        if commands := self.commands_of(call_id):
            text = text_of(block.get("content"))
            if block.get("is_error"):
                self._take_error(call_id, commands[0], text)
            else:
                self._take_output(commands[0], text, details, arguments)
        elif block.get("is_error"):
            self.refuse(call_id)
            if not self._calls_under[call_id]:
                self._sub_agents.pop(call_id, None)
        elif tool in _OUTPUT_TOOLS:
            self._take_background_output(arguments, text_of(block.get("content")))
        elif tool == "Read":
            self._take_read(arguments, block.get("content"), details)
        elif tool in _AGENT_TOOLS or "agentId" in details:
            self._take_sub_agents_result(call_id, text_of(block.get("content")), details)

    def _take_error(self, call_id: str, command: Command, text: str) -> None:
        if exit_code := _EXIT_CODE.match(text):
            output, cut = self._whole_output(text[exit_code.end() :], {})
            self.finish(command, int(exit_code[1]), output, cut=cut)
        elif _STOPPED.search(text[:300]):
            self.finish(command, None, text, cut=True)
        else:
            self.refuse(call_id)
            if not _REFUSED.search(text[:300]):
                self.add_gap("it does not say whether a command was run or refused")

    def _take_output(self, command: Command, text: str, details: Record, arguments: Record) -> None:
        announced = _BACKGROUND.match(text)
        task = details.get("backgroundTaskId") or (announced and announced[1])
        if task or arguments.get("run_in_background"):
            self._background[task or ""] = command
        elif details.get("interrupted"):
            self.finish(command, None, text, cut=True)
        else:
            # The host does not call it an error when grep, diff and the like exit with 1. It explains the status.
            status = 1 if details.get("returnCodeInterpretation") else 0
            output, cut = self._whole_output(text, details)
            self.finish(command, status, output, cut=cut)

    def _whole_output(self, text: str, details: Record) -> tuple[str, bool]:
        """As much of the output as there is, and whether some is missing."""
        if not text.lstrip().startswith("<persisted-output>"):
            return text, False
        path = self.transcript.path
        named = _SIDE_FILE.search(text)
        name = posixpath.basename(details.get("persistedOutputPath") or (named[1].strip() if named else ""))
        file = path.parent / path.stem / "tool-results" / name
        if is_file_within(file, path.parent) and (whole := _read_end(file)):
            return whole
        stdout = as_text(details.get("stdout"))
        is_whole = len(stdout) > _LONGEST_CUT_STDOUT and "persistedOutputPath" not in details
        return f"{stdout or text}\n{as_text(details.get('stderr'))}", not is_whole

    def _take_notifications(self, text: str) -> None:
        for notification in text.split("<task-notification>")[1:]:
            self._end_background(_tagged(notification, "task-id"), _tagged(notification, "summary"))

    def _end_background(self, task: str, summary: str) -> None:
        command = self._background.get(task)
        status = _BACKGROUND_STATUS.search(summary)
        if command and status and command.status is None:
            command.status = int(status[1])
            command.ended = self.time

    def _take_background_output(self, arguments: Record, text: str) -> None:
        task = as_text(arguments.get("task_id") or arguments.get("bash_id") or arguments.get("shell_id"))
        command = self._background.get(task)
        if command is None:
            return
        header, output = _split_background_output(text)
        if "<stdout>" in text or "<stderr>" in text:  # the older tool gives only what is new
            output = self._earlier_output.get(task, "") + output
            self._earlier_output[task] = output[-MAX_SIDE_FILE_BYTES:]
        status = _tagged(header, "exit_code")
        if status.isdecimal() and command.status is None:
            command.status = int(status)
            command.ended = self.time
        self.set_output(command, output, cut=command.status is None)

    def _take_read(self, arguments: Record, content: object, details: Record) -> None:
        """The agent may read a background command's output from its file, in parts and before it has ended."""
        named = _TASK_FILE.search(as_text(arguments.get("file_path")))
        if not named or named[1] not in self._background:
            return
        new_lines = {int(number): line for number, line in _NUMBERED_LINE.findall(text_of(content))}
        command = self._background[named[1]]
        if not new_lines or (command.summary and not command.output_cut):
            return
        lines = self._lines_read.setdefault(named[1], {})
        lines.update(new_lines)
        if total := details.get("file", {}).get("totalLines"):
            has_end = max(lines) >= total
        else:
            has_end = len(new_lines) < int(arguments.get("limit") or _LINES_IN_A_READ)
        is_whole = command.status is not None and has_end and len(lines) >= max(lines)
        self.set_output(command, "\n".join(lines[number] for number in sorted(lines)), cut=not is_whole)

    def _take_sub_agents_result(self, call_id: str, text: str, details: Record) -> None:
        named = _AGENT_ID.search(text)
        agent = _SubAgent(as_text(details.get("agentId") or (named and named[1])))
        if isinstance(details.get("totalToolUseCount"), int):
            agent.calls = details["totalToolUseCount"]
        elif counted := re.search(r"tool_uses: (\d{1,9})", text):
            agent.calls = int(counted[1])
        elif not details.get("isAsync") and self._calls_under[call_id]:
            agent.calls = self._calls_under[call_id]
        self._sub_agents[call_id] = agent


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _split_background_output(text: str) -> tuple[str, str]:
    """What the host says of a background command, and what the command printed."""
    header, *printed = re.split(r"</?(?:output|stdout|stderr)>", text)
    return header, "".join(printed)


def _read_end(file: Path) -> tuple[str, bool] | None:
    """A side file's text, and whether its start was left out. None if it cannot be read."""
    try:
        with file.open("rb") as opened:
            start = max(0, file.stat().st_size - MAX_SIDE_FILE_BYTES)
            opened.seek(start)
            return opened.read(MAX_SIDE_FILE_BYTES).decode(errors="replace"), start > 0
    except OSError:
        return None
