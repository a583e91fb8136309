"""Gemini CLI's session files, which lie in `~/.gemini/tmp/PROJECT/chats/`."""

import re
from pathlib import Path

from decisionlog.readers.transcripts.hosts.base import MISSING_SUB_AGENT, UNKNOWN_RECORD, Reader
from decisionlog.readers.transcripts.hosts.records import Record, as_text, as_time, is_file_within, strings_in, text_of
from decisionlog.readers.transcripts.model import Command
from decisionlog.regex import Regex

_ENDED = ("success", "error", "cancelled")
_OTHER_MESSAGES = ("user", "info", "warning", "error")
# These change what the model remembers, not what was done.
_HISTORY_CHANGES = ("$patch", "$rewindTo")
_WRAPPER = Regex(r"(?m)^</?untrusted_context\b.*\n?")
_CUT = "Output too large."
# The lines that follow a finished command's output. A status of 0 is left out.
_ENDING = Regex(
    r"(?P<exit>\nExit Code: (?P<status>\d{1,10}))?(?P<signal>\nSignal: \w+)?"
    r"(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+\s*\Z"
)


def project_folder(store: Path) -> str:
    """The folder whose sessions Gemini CLI keeps in `store`. Empty if it does not say."""
    marker = store / ".project_root"
    try:
        return marker.read_text("utf-8", "replace").strip() if is_file_within(marker, store) else ""
    except OSError:
        return ""


class GeminiReader(Reader):
    """Reads a session, in which a message is written again each time that one of its calls moves on."""

    host = "gemini"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._session = ""
        self._ended_calls: set[str] = set()
        self._sub_agent_calls: set[str] = set()

    def read_files(self) -> None:
        chats = self.transcript.path.absolute().parent
        if chats.name == "chats":
            self.set_folder(project_folder(chats.parent))
        self.read_file(self.transcript.path)
        beside = (chats / self._session).glob("*.jsonl") if re.fullmatch(r"[\w-]{1,99}", self._session) else ()
        files = sorted(file for file in beside if is_file_within(file, chats))
        for file in files:
            self.read_sub_agent(file)
        if len(files) < len(self._sub_agent_calls):
            self.add_gap(MISSING_SUB_AGENT)

    def take(self, record: Record) -> None:
        self.set_time(as_time(record.get("timestamp") or record.get("startTime")))
        if record.get("type") == "gemini":
            self._take_message(record)
        elif "projectHash" in record:
            self._session = self._session or as_text(record["sessionId"])
        elif "$set" in record:
            for message in record["$set"].get("messages", ()):
                self.take(message)
        elif record.get("type") not in _OTHER_MESSAGES and record.keys().isdisjoint(_HISTORY_CHANGES):
            self.skip(record)

    def _take_message(self, message: Record) -> None:
        content = message.get("content")
        calls = message.get("toolCalls") or []
        if isinstance(content, list):
            content = [part for part in content if not part.get("thought")]
            # History that came from elsewhere holds calls in the model's own format.
            known = {*self.calls, *(call["id"] for call in calls)}
            if any(part["functionCall"].get("id") not in known for part in content if "functionCall" in part):
                self.add_gap(UNKNOWN_RECORD)
        if not calls:
            self.set_final_message(text_of(content))
        for call in calls:
            if self.begin_call(call["id"]):
                self._begin(call["id"], call["name"], call.get("args") or {})
        for call in calls:
            if call.get("status") in _ENDED and call["id"] not in self._ended_calls:
                self._end(call)

    def _begin(self, call_id: str, tool: str, arguments: Record) -> None:
        if tool == "run_shell_command":
            self.add_command(call_id, arguments["command"], arguments.get("dir_path"))
        elif tool in ("write_file", "replace"):
            added = strings_in([arguments.get("content"), arguments.get("new_string")])
            self.add_edit(call_id, arguments["file_path"], added)
        elif tool == "invoke_agent":
            self._sub_agent_calls.add(call_id)
        else:
            self.add_other_call(call_id, tool, arguments)

    def _end(self, call: Record) -> None:
        self._ended_calls.add(call["id"])
        self.set_time(as_time(call.get("timestamp")))
        responses = (part["functionResponse"] for part in call.get("result") or () if "functionResponse" in part)
        output = "".join(as_text(each["response"].get("output")) for each in responses)
        if call["status"] != "success" and not output:
            self.refuse(call["id"])
        for command in self.commands_of(call["id"]):
            self._finish(command, _WRAPPER.sub("", output), call.get("resultDisplay"))

    def _finish(self, command: Command, result: str, shown: object) -> None:
        """`result` is what the model was given, and `shown` is the output alone, as the user saw it."""
        ending = _ENDING.search(result)
        if ending is None:  # it went to the background, or was stopped
            self.set_output(command, result, cut=True)
            return
        output = result[: ending.start()].removeprefix("Output: ")
        status = int(ending["status"] or 0)
        line = (ending["exit"] or "").strip()
        if isinstance(shown, str) and shown.rstrip().endswith(line) and not output.rstrip().endswith(line):
            status = 0  # the command printed that line itself
        self.finish(command, None if ending["signal"] else status, output, cut=result.startswith(_CUT))
