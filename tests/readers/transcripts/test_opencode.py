"""Made-up sessions in the shape of OpenCode's database and stream."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from decisionlog.errors import InputError
from decisionlog.readers.transcripts.find import find_transcripts
from decisionlog.readers.transcripts.hosts.base import MISSING_SUB_AGENT, UNKNOWN_RECORD
from decisionlog.readers.transcripts.model import RowWrite
from decisionlog.readers.transcripts.outcome import outcome_of
from decisionlog.readers.transcripts.read import holds_transcript, read_transcript

TABLES = """
    CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, time_created);
    CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_created, data);
"""
NIGHT = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data #1"))
    (tmp_path / "data #1/opencode").mkdir(parents=True)
    return tmp_path / "data #1/opencode/opencode.db"


def store(database, *parts, id="ses_a", parent=None, folder="/shop", at=NIGHT, role="assistant"):
    """Add each part to the session, in a message of its own."""
    start = int(at.timestamp() * 1000)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.executescript(TABLES)
        connection.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (id, parent, str(folder), start))
        for moment, part in enumerate(parts, start):
            key = f"{id}{moment}"
            message = json.dumps({"role": role, "path": {"cwd": str(folder)}, "time": {"created": moment}})
            connection.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", (key, id, moment, moment, message))
            connection.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", (key, key, id, moment, json.dumps(part)))
    return database / id


def call(tool, arguments, status="completed", output="", **metadata):
    times = {} if status == "running" else {"end": None}
    state = {"status": status, "input": arguments, "output": output, "metadata": metadata, "time": times}
    return {"type": "tool", "tool": tool, "callID": "call_0", "state": state}


def bash(command, **more):
    return call("bash", {"command": command}, **more)


def said(text):
    return {"type": "text", "text": text}


def test_a_session_gives_its_commands_edits_rows_and_last_words(database):
    session = store(
        database,
        said("Looking."),
        call("bash", {"command": "pytest", "workdir": "api"}, output="1 failed in 0.1s", exit=1),
        call("edit", {"filePath": "a.py", "newString": "x"}),
        call("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: b.py\n+x\n*** End Patch"}),
        call("declog_log_decision", {"decision": "chose a queue"}),
        said("Done."),
    )
    transcript = read_transcript(session)
    [command] = transcript.commands
    assert (command.folder, command.status, command.summary.failed) == ("/shop/api", 1, 1)
    assert [edit.path for edit in transcript.edits] == ["/shop/a.py", "/shop/b.py"]
    assert isinstance(transcript.events[-1], RowWrite)
    assert (transcript.final_message, transcript.start, transcript.gaps) == ("Done.", NIGHT, [])


@pytest.mark.parametrize(
    "part, outcomes",
    [
        (bash("pytest", exit=0), ["pass"]),
        (bash("pytest", output="3 passed in 0.1s", exit=None), ["unknown"]),
        (bash("pytest; true", output="3 passed in 0.1s", exit=0, truncated=True), ["unknown"]),
        (bash("pytest", status="running"), ["unknown"]),
        (bash("pytest", status="error", interrupted=True), ["unknown"]),
        (bash("pytest", status="error"), []),
        (bash("pytest", status="pending"), []),
    ],
)
def test_only_a_command_that_ended_has_an_outcome(database, part, outcomes):
    assert list(map(outcome_of, read_transcript(store(database, part)).commands)) == outcomes


def test_sub_agents_are_read_with_their_parent(database):
    session = store(database, call("task", {}, sessionId="ses_b"), said("Done."))
    assert read_transcript(session).gaps == [MISSING_SUB_AGENT]
    store(database, bash("pytest", exit=0), said("Mine."), id="ses_b", parent="ses_a")
    transcript = read_transcript(session)
    assert (len(transcript.commands), transcript.final_message, transcript.gaps) == (1, "Done.", [])


def test_a_part_of_an_unknown_shape_is_a_gap(database):
    assert read_transcript(store(database, {"type": "tool"}, "text")).gaps == [UNKNOWN_RECORD]


def test_auto_finds_only_this_projects_sessions_from_these_hours(database, tmp_path):
    shop = tmp_path / "shop"
    hours = (NIGHT - timedelta(hours=1), NIGHT + timedelta(hours=1))
    assert find_transcripts([shop], *hours) == []
    assert not database.exists()
    ours = store(database, said("a"), folder=shop / "api")
    store(database, said("b"), id="ses_child", parent="ses_a", folder=shop)
    store(database, said("c"), id="ses_other", folder=tmp_path / "shop-2")
    store(database, said("d"), id="ses_old", folder=shop, at=NIGHT - timedelta(days=1))
    store(database, said("e"), id="ses_new", folder=shop, at=NIGHT + timedelta(days=1))
    assert find_transcripts([shop], *hours) == [ours]


def test_a_wrong_name_says_what_to_give(database):
    store(database)
    with pytest.raises(InputError, match=r"opencode\.db/ID"):
        read_transcript(database)
    with pytest.raises(InputError, match="has no session ses_b"):
        read_transcript(database / "ses_b")
    database.write_text("not a database")
    with pytest.raises(InputError, match="as OpenCode's database"):
        read_transcript(database / "ses_a")


def test_a_saved_stream_is_read(tmp_path):
    stream = tmp_path / "stream.jsonl"
    record = {"type": "tool_use", "timestamp": 1, "sessionID": "ses_a", "part": bash("pytest", exit=1)}
    stream.write_text(json.dumps(record) + "\n")
    assert holds_transcript(stream)
    assert [command.status for command in read_transcript(stream).commands] == [1]


def test_the_stop_hook_finds_the_session_and_says_each_thing_once(project, database):
    project.run("log", "night", "verify", "ran the suite", "the gate", "pytest", "tests pass")
    logged = bash("declog log night verify 'ran the suite' 'the gate' pytest 'tests pass'", exit=0)
    failed = bash("pytest", output="1 failed in 0.1s", exit=1)
    then = datetime.now(UTC)
    store(database, failed, logged, folder=project.path, at=then)

    def stop():
        payload = json.dumps({"session_id": "ses_a", "cwd": str(project.path)})
        done = project.spawn("hook", "stop", "--host", "opencode", input=payload)
        assert done.stderr == ""
        return done.stdout

    reason = json.loads(stop())["reason"]
    assert "1 failed" in reason
    store(database, said(reason), folder=project.path, at=then + timedelta(seconds=1), role="user")
    assert stop() == ""
