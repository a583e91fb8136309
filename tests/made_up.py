"""Made-up transcripts, in each host's shape.

    Claude(folder, start).edit("src/a.py").bash("pytest", "3 passed in 0.1s").say("Done.").save(path)

Every record moves the builder's `clock` on by a second; `wait` and `at` move it further.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

_ids = count(1)


class Builder:
    """What the hosts' builders share: a folder, a clock and a list of records."""

    def __init__(self, folder="/home/dev/shop", start="2026-01-02T10:00:00Z", branch="main"):
        self.folder = str(folder)
        self.branch = branch
        self.session = f"session-{next(_ids)}"
        self.records = []
        self.at(start)
        self.begin()

    def begin(self):
        """Add the records with which the host opens a session."""

    def at(self, time):
        self.clock = (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)
        return self

    def wait(self, seconds):
        return self.at(self.clock + timedelta(seconds=seconds))

    def tick(self):
        time = self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.wait(1)
        return time

    def raw(self, record):
        self.records.append(record)
        return self

    def new_call(self):
        self.call_id = f"call_{next(_ids)}"
        return self.call_id

    def save(self, path):
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return path


class Claude(Builder):
    """A session file of Claude Code."""

    def begin(self):
        self.user("Fix the totals.")

    def record(self, kind, **more):
        about = {"sessionId": self.session, "cwd": self.folder, "gitBranch": self.branch, "uuid": f"u{next(_ids)}"}
        return self.raw({"type": kind, "timestamp": self.tick(), **about, **more})

    def user(self, content, **more):
        return self.record("user", message={"role": "user", "content": content}, **more)

    def assistant(self, block):
        return self.record("assistant", message={"id": f"m{next(_ids)}", "role": "assistant", "content": [block]})

    def say(self, text):
        return self.assistant({"type": "text", "text": text})

    def call(self, tool, **arguments):
        return self.assistant({"type": "tool_use", "id": self.new_call(), "name": tool, "input": arguments})

    def result(self, text, *, error=False, **details):
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text, "is_error": error}
        return self.user([block], toolUseResult=f"Error: {text}" if error else details)

    def bash(self, command, output="", status=0):
        """A status of None leaves the call without a result."""
        self.call("Bash", command=command)
        if status is None:
            return self
        if status:
            return self.result(f"Exit code {status}\n{output}", error=True)
        return self.result(output, stdout=output, stderr="", interrupted=False)

    def refused(self, command):
        return self.call("Bash", command=command).result("Permission to use Bash has been denied.", error=True)

    def edit(self, path, text="changed"):
        return self.call("Edit", file_path=str(Path(self.folder, path)), old_string="", new_string=text).result("ok")

    def mcp(self, tool, **arguments):
        return self.call(f"mcp__declog__{tool}", **arguments).result("ok")

    def install(self, home):
        """Save it where the host would, under this home folder."""
        project = re.sub(r"[^A-Za-z0-9]", "-", self.folder)
        return self.save(Path(home, ".claude", "projects", project, f"{self.session}.jsonl"))


class ClaudeStream(Claude):
    """`claude -p --output-format stream-json`, which has no times."""

    def begin(self):
        self.raw({"type": "system", "subtype": "init", "cwd": self.folder, "tools": ["Bash"]})

    def record(self, kind, toolUseResult=None, **more):
        about = {"session_id": self.session, "parent_tool_use_id": None, "tool_use_result": toolUseResult}
        return self.raw({"type": kind, **about, **more})


class Codex(Builder):
    """A session file of Codex."""

    def begin(self):
        self.name = f"{self.clock:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.session}.jsonl"
        self.record("session_meta", id=self.session, cwd=self.folder, git={"branch": self.branch})

    def child_of(self, parent):
        self.records[0]["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": parent.session}}}
        return self

    def record(self, kind, /, **payload):
        return self.raw({"timestamp": self.tick(), "type": kind, "payload": payload})

    def event(self, kind, /, **payload):
        return self.record("event_msg", type=kind, **payload)

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return self.record("response_item", type="message", role="assistant", content=content)

    def call(self, tool, **arguments):
        call = {"name": tool, "call_id": self.new_call(), "arguments": json.dumps(arguments)}
        return self.record("response_item", type="function_call", **call)

    def custom_call(self, tool, text):
        return self.record("response_item", type="custom_tool_call", name=tool, call_id=self.new_call(), input=text)

    def result(self, output):
        return self.record("response_item", type="function_call_output", call_id=self.call_id, output=output)

    def exited(self, output, status):
        return self.result(f"Wall time: 0.5 seconds\nProcess exited with code {status}\nOutput:\n{output}")

    def bash(self, command, output="", status=0):
        self.call("exec_command", cmd=command, workdir=self.folder)
        return self if status is None else self.exited(output, status)

    def refused(self, command):
        return self.call("exec_command", cmd=command).result("exec command rejected by user")

    def edit(self, path, text="changed"):
        self.custom_call("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n+{text}\n*** End Patch\n")
        return self.result("Exit code: 0\nWall time: 0.1 seconds\nOutput:\nSuccess.")

    def mcp(self, tool, **arguments):
        return self.call(f"mcp__declog__{tool}", **arguments).result("ok")

    def install(self, home):
        return self.save(Path(home, ".codex", "sessions", self.name))


class CodexStream(Builder):
    """`codex exec --json`, which has no times and no folder."""

    def begin(self):
        self.raw({"type": "thread.started", "thread_id": self.session})

    def item(self, kind, **more):
        return self.raw({"type": "item.completed", "item": {"id": self.new_call(), "type": kind, **more}})

    def say(self, text):
        return self.item("agent_message", text=text)

    def bash(self, command, output="", status=0):
        return self.item("command_execution", command=command, aggregated_output=output, exit_code=status)

    def refused(self, command):
        return self.item("command_execution", command=command, status="declined")

    def edit(self, path):
        return self.item("file_change", changes=[{"path": str(Path(self.folder, path)), "kind": "update"}])


class CursorStream(Builder):
    """`cursor-agent --output-format stream-json`."""

    def begin(self):
        self.raw({"type": "system", "subtype": "init", "cwd": self.folder, "session_id": self.session})

    def say(self, text):
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        return self.raw({"type": "assistant", "message": message, "session_id": self.session})

    def call(self, tool, arguments, result):
        self.new_call()
        for subtype, call in (("started", {"args": arguments}), ("completed", {"result": result})):
            about = {"subtype": subtype, "call_id": self.call_id, "timestamp_ms": int(self.clock.timestamp() * 1000)}
            self.raw({"type": "tool_call", **about, "tool_call": {tool: call}}).wait(1)
        return self

    def bash(self, command, output="", status=0):
        result = {"failure" if status else "success": {"exitCode": status, "stdout": output, "stderr": ""}}
        return self.call("shellToolCall", {"command": command}, result)

    def refused(self, command):
        return self.call("shellToolCall", {"command": command}, {"permissionDenied": {"command": command}})

    def edit(self, path):
        return self.call("editToolCall", {"path": str(Path(self.folder, path))}, {"success": {}})


class Cursor(Builder):
    """A saved transcript of Cursor, which has no results and no times."""

    def assistant(self, block):
        return self.raw({"role": "assistant", "message": {"content": [block]}})

    def say(self, text):
        return self.assistant({"type": "text", "text": text})

    def call(self, tool, **arguments):
        return self.assistant({"type": "tool_use", "name": tool, "input": arguments})

    def bash(self, command):
        return self.call("Shell", command=command)

    def edit(self, path, text="changed"):
        return self.call("StrReplace", path=str(Path(self.folder, path)), old_string="", new_string=text)

    def install(self, home):
        project = re.sub(r"[^A-Za-z0-9]+", "-", self.folder).strip("-")
        folder = Path(home, ".cursor", "projects", project, "agent-transcripts", self.session)
        return self.save(folder / f"{self.session}.jsonl")
