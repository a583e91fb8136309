"""Gemini CLI's sessions: reading them, finding them, and the hooks that `init` installs."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from made_up import Builder

from decisionlog.readers.transcripts.find import find_transcripts
from decisionlog.readers.transcripts.hosts.base import MISSING_SUB_AGENT, UNKNOWN_RECORD
from decisionlog.readers.transcripts.model import RowWrite
from decisionlog.readers.transcripts.outcome import outcome_of
from decisionlog.readers.transcripts.read import read_transcript

SETTINGS = ".gemini/settings.json"


class Gemini(Builder):
    """A session file in the shape that Gemini CLI 0.72 writes."""

    def begin(self):
        self.raw({"sessionId": self.session, "projectHash": "0" * 64, "startTime": self.tick(), "kind": "main"})

    def say(self, content):
        return self.raw({"id": self.new_call(), "timestamp": self.tick(), "type": "gemini", "content": content})

    def call(self, tool, arguments, response, status="success", shown=""):
        message = self.say("I will use a tool.").records[-1]
        call = {"id": self.call_id, "name": tool, "args": arguments, "timestamp": message["timestamp"]}
        self.raw({**message, "toolCalls": [{**call, "status": "scheduled"}]})
        result = [{"functionResponse": {"id": self.call_id, "name": tool, "response": response}}]
        ended = {**call, "status": status, "timestamp": self.tick(), "result": result, "resultDisplay": shown}
        self.raw({**message, "toolCalls": [ended]})
        self.raw({"id": self.new_call(), "timestamp": ended["timestamp"], "type": "user", "content": result})
        return self.raw({"$set": {"lastUpdated": ended["timestamp"]}})

    def shell(self, command, result, shown="", **more):
        response = {"output": f"<untrusted_context>\n{result}\n</untrusted_context>"}
        return self.call("run_shell_command", {"command": command, **more}, response, shown=shown)

    def bash(self, command, output="", status=0, **more):
        exit_line = f"\nExit Code: {status}" if status else ""
        return self.shell(command, f"Output: {output or '(empty)'}{exit_line}\nProcess Group PGID: 7", output, **more)

    def install(self, home):
        store = Path(home, ".gemini", "tmp", self.session)
        file = self.save(store / "chats" / f"session-{self.session}.jsonl")
        (store / ".project_root").write_text(self.folder)
        return file


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def read(home):
    return lambda session: read_transcript(session.install(home))


def test_a_session_gives_its_commands_edits_and_last_message(read):
    session = Gemini().bash("pytest", "1 failed, 2 passed in 0.1s", 1, dir_path="api")
    session.call("replace", {"file_path": "a.py", "new_string": "x"}, {"output": "Modified."})
    transcript = read(session.bash("pytest", "3 passed in 0.1s").say("All pass."))
    failed, edit, passed = transcript.events
    assert (failed.status, failed.summary.failed, failed.folder) == (1, 1, "/home/dev/shop/api")
    assert failed.ended - failed.time == timedelta(seconds=1)
    assert edit.path == "/home/dev/shop/a.py"
    assert (passed.status, outcome_of(passed)) == (0, "pass")
    assert (transcript.host, transcript.final_message) == ("gemini", "All pass.")
    assert (transcript.gaps, transcript.skipped) == ([], 0)


def test_words_beside_a_call_and_thoughts_are_no_last_message(read):
    assert read(Gemini().say("Done.").bash("ls")).final_message == ""
    assert read(Gemini().say([{"text": "Hm.", "thought": True}, {"text": "Done."}])).final_message == "Done."


@pytest.mark.parametrize(
    "result",
    [
        "Command moved to background (PID: 47). Output hidden. Press Ctrl+B to view.",
        "Command was cancelled by user before it could complete. Below is the output before it was cancelled:\n..",
        "Output: (empty)\nSignal: 9\nProcess Group PGID: 51",
    ],
)
def test_a_command_that_did_not_end_by_itself_has_no_outcome(read, result):
    [command] = read(Gemini().shell("pytest", result)).commands
    assert (command.status, outcome_of(command)) == (None, "unknown")


@pytest.mark.parametrize("status", [0, 1, 2])
def test_a_status_that_the_command_prints_is_not_its_own(read, status):
    assert read(Gemini().bash("./report", "job 4\nExit Code: 1", status)).commands[0].status == status


def test_long_output_keeps_its_status_and_counts_as_cut(read):
    text = "Output too large. Showing first 8 and last 32 characters.\nOutput: 1\nExit Code: 2\nProcess Group PGID: 4"
    [command] = read(Gemini().call("run_shell_command", {"command": "make"}, {"output": text})).commands
    assert (command.status, command.output_cut) == (2, True)


@pytest.mark.parametrize("status", ["error", "cancelled"])
def test_a_refused_call_is_no_event(read, status):
    session = Gemini().call("run_shell_command", {"command": "pytest"}, {"error": "Denied."}, status)
    session.call("write_file", {"file_path": "a.py", "content": ""}, {"error": "Denied."}, status)
    assert read(session).events == []


def test_a_row_logged_over_mcp_is_seen(read):
    [event] = read(Gemini().call("mcp_declog_log_decision", {"decision": "chose a"}, {"output": "ok"})).events
    assert isinstance(event, RowWrite) and event.text == "chose a"


def test_rewritten_history_neither_drops_nor_repeats_a_command(read):
    session = Gemini().bash("pytest", "1 failed in 0.1s", 1)
    message = session.records[3]
    session.raw({"$rewindTo": message["id"]}).raw({"$patch": {"removeIds": [message["id"]]}})
    transcript = read(session.raw({"$set": {"messages": [message]}}))
    assert ([command.status for command in transcript.commands], transcript.gaps) == ([1], [])


def test_a_call_that_only_the_history_holds_is_a_gap(read):
    call = {"functionCall": {"id": "other", "name": "run_shell_command", "args": {"command": "pytest"}}}
    assert read(Gemini().say([call])).gaps == [UNKNOWN_RECORD]


def test_a_sub_agent_is_read_with_its_parent(home):
    parent = Gemini().call("invoke_agent", {"prompt": "test"}, {"output": "Finished."}).say("Done.")
    file = parent.install(home)
    assert read_transcript(file).gaps == [MISSING_SUB_AGENT]
    Gemini().bash("pytest").say("Mine.").save(file.parent / parent.session / "helper.jsonl")
    transcript = read_transcript(file)
    assert [command.text for command in transcript.commands] == ["pytest"]
    assert (transcript.final_message, transcript.gaps) == ("Done.", [])
    assert find_transcripts([Path(parent.folder)], None, None) == [file]


def test_only_the_projects_sessions_in_the_runs_hours_are_found(home, tmp_path, monkeypatch):
    start = datetime.now(UTC) - timedelta(minutes=10)
    hours = (start, start + timedelta(minutes=5))
    own = Gemini("/home/dev/shop/api", start).bash("ls").install(home)
    Gemini("/home/dev/shop-two", start).bash("ls").install(home)
    Gemini(start=start - timedelta(days=1)).bash("ls").install(home)
    Gemini(start=start + timedelta(minutes=6)).bash("ls").install(home)
    assert find_transcripts([Path("/home/dev/shop")], *hours) == [own]
    moved = Gemini(start=start).bash("ls").install(tmp_path / "moved")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    assert find_transcripts([Path("/home/dev/shop")], *hours) == [moved]


def hook_arguments(project, event):
    [hook] = json.loads(project.read(SETTINGS))["hooks"][event][0]["hooks"]
    return hook["command"].split()[1:]


def test_init_installs_the_skill_the_context_and_the_server(project):
    project.run("init", "--agent", "gemini")
    reply = json.loads(project.out(*hook_arguments(project, "SessionStart")))
    assert reply["hookSpecificOutput"]["additionalContext"].startswith("# Decisions in force")
    assert json.loads(project.read(SETTINGS))["mcpServers"]["declog"]["args"] == ["mcp"]
    assert "declog verify" in project.read(".agents/skills/declog/SKILL.md")


def test_the_installed_stop_hook_sends_the_agent_back(project, home):
    project.run("init", "--agent", "gemini")
    session = Gemini(project.path, datetime.now(UTC) - timedelta(minutes=5))
    at = f"{session.clock:%Y-%m-%dT%H:%M:%SZ}"
    session.bash('declog log night verify "ran the suite" why "pytest -q" "tests pass"')
    project.row("ran the suite", "tests pass", "pytest -q", at=at, trail="night")
    payload = {"transcript_path": str(session.install(home)), "cwd": str(project.path), "stop_hook_active": False}
    reply = json.loads(project.run(*hook_arguments(project, "AfterAgent"), input=json.dumps(payload)).stdout)
    assert reply["decision"] == "block" and "no run of `pytest" in reply["reason"]


def test_removing_the_installed_hooks_is_a_changed_gate(project):
    project.run("init", "--agent", "gemini")
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    project.write(SETTINGS, "{}\n")
    project.commit()
    [finding] = project.findings("--base", "main")
    assert (finding["rule"], finding["path"]) == ("gate-changed", SETTINGS)
    assert "`declog context`" in finding["message"] and "`declog hook stop`" in finding["message"]
