"""What only OpenCode has: a plugin in place of hooks, and a database in place of session files."""

import json

import pytest
from hosts.harness import only
from hosts.host_opencode import Tool
from hosts.scripted_model import Say, Shell

from decisionlog.readers.transcripts.hosts.opencode import main_sessions
from decisionlog.readers.transcripts.read import read_transcript

pytestmark = pytest.mark.hosts


@only("opencode")
def test_the_database_shows_what_ran_and_what_was_refused(stage):
    stage.project.write("opencode.json", json.dumps({"permission": {"bash": {"rm *": "deny"}}}))
    stage.play(
        Tool("write", {"filePath": "a.txt", "content": "one"}),
        Tool("edit", {"filePath": "a.txt", "oldString": "absent", "newString": "two"}),
        Shell("rm a.txt"),
        Tool("bash", {"command": "sleep 30", "timeout": 200, "description": "Waits"}),
        Tool("task", {"description": "Look", "prompt": "Look.", "subagent_type": "general"}),
        Shell("exit 3"),
        Say("I looked."),
        Say("Done."),
    )
    [session] = main_sessions(stage.home.path / ".local/share/opencode/opencode.db")
    transcript = read_transcript(session.path)
    assert [(each.text, each.status) for each in transcript.commands] == [("sleep 30", None), ("exit 3", 3)]
    assert [each.path for each in transcript.edits] == [str(stage.project.path / "a.txt")]
    assert (transcript.final_message, transcript.gaps, transcript.skipped) == ("Done.", [], 0)


@only("opencode")
def test_the_stream_is_a_transcript_too(stage):
    command = ["sh", "-c", "opencode run --format json > ../stream.jsonl"]
    stage.play(Shell("exit 3"), Say("Done."), command=command)
    transcript = read_transcript(stage.folder / "stream.jsonl")
    assert [(each.text, each.status) for each in transcript.commands] == [("exit 3", 3)]
    assert (transcript.final_message, transcript.gaps, transcript.skipped) == ("Done.", [], 0)


@only("opencode")
def test_an_agent_that_was_sent_back_waits_for_no_permission(stage):
    stage.project.write("opencode.json", json.dumps({"permission": {"bash": {"touch *": "ask"}}}))
    stage.declog("init", "--agent", "opencode")
    stage.project.commit("start", at="2026-01-02T00:00:00Z")
    played = stage.play(
        Shell("declog log night verify 'ran the suite' 'the gate' pytest 'tests pass'"),
        Say("Done."),
        Shell("touch asked"),
    )
    assert "Before you stop" in played.asked[2]
    assert stage.project.git("status", "--porcelain").strip() == ""
