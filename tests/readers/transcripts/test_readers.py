"""Each host's format, as `declog transcript` shows it."""

import json

import pytest
from made_up import Claude, ClaudeStream, Codex, CodexStream, Cursor, CursorStream

GREEN = "2 passed in 0.01s\n"
RED = "FAILED test_shop.py::test_tax - PRIVATE-OUTPUT\n1 failed, 1 passed in 0.01s\n"
WITH_RESULTS = {Claude: "claude", ClaudeStream: "claude", Codex: "codex", CodexStream: "codex", CursorStream: "cursor"}


@pytest.fixture
def read(folder):
    return lambda session: folder.json("transcript", session.save(folder.path / "s.jsonl"))


def endings(found):
    return [(each["command"], each["status"], each["outcome"]) for each in found["commands"]]


@pytest.mark.parametrize("host", WITH_RESULTS)
def test_every_host_yields_the_same_events(read, host):
    session = host().bash("pytest | tail", RED).edit("src/a.py").refused("rm -rf /").bash("ruff check .", "E501", 1)
    found = read(session.bash("pytest", GREEN).bash("make test | wc -l", "7").say("Done."))
    assert endings(found) == [
        ("pytest | tail", 0, "fail"),
        ("ruff check .", 1, "fail"),
        ("pytest", 0, "pass"),
        ("make test | wc -l", 0, "unknown"),
    ]
    assert found["commands"][0]["tests"] == {"passed": 1, "failed": 1, "skipped": 0}
    assert [edit["path"] for edit in found["edits"]] == ["/home/dev/shop/src/a.py"]
    assert (found["host"], found["skipped"], found["gaps"]) == (WITH_RESULTS[host], 0, [])


def test_cursors_transcript_shows_only_that_a_command_was_issued(read):
    found = read(Cursor().bash("pytest").edit("a.py"))
    assert (found["host"], endings(found), len(found["edits"])) == ("cursor", [("pytest", None, "unknown")], 1)


def test_the_text_names_checks_edits_and_risks_but_no_output_message_or_token(folder):
    token = "ghp_" + "aB3d" * 9
    session = Claude().bash(f"KEY={token} pytest | tail", RED).edit("src/a.py").bash("sed -i s/a/b/ src/b.py")
    session.bash("git push --force \x1b[2J").bash("ls > /tmp/list").say("PRIVATE-MESSAGE")
    file = session.save(folder.path / "s.jsonl")
    text = folder.out("transcript", file)
    assert "fail: 1 failed, 1 passed, though it exited with 0" in text
    assert "Edited\n  src/a.py\n  src/b.py\n\nWorth reading" in text and "is a forced push" in text
    for shown in (text, folder.out("transcript", file, "--json")):
        assert not any(private in shown for private in ("PRIVATE", "Fix the totals", token, "\x1b"))


def test_a_background_command_ends_where_the_host_says(read):
    session = Claude()
    for task in ("b1", "b2", "b3"):
        session.call("Bash", command="pytest", run_in_background=True).result("Running.", backgroundTaskId=task)
    notice = "<task-notification><task-id>b1</task-id><summary>failed with exit code 1</summary></task-notification>"
    session.record("queue-operation", content=notice)
    session.call("TaskOutput", task_id="b2").result(f"<exit_code>0</exit_code><output>{GREEN}</output>")
    assert [ending[1:] for ending in endings(read(session))] == [(1, "fail"), (0, "pass"), (None, "unknown")]


def in_background(*, has_ended=True):
    session = Claude().call("Bash", command="pytest | cat", run_in_background=True).result("", backgroundTaskId="b1")
    notice = "<task-notification><task-id>b1</task-id><summary>completed (exit code 0)</summary></task-notification>"
    return session.record("queue-operation", content=notice) if has_ended else session


def read_task_file(session, output, task="b1", first=1, total=None, form="{}\t{}", **arguments):
    numbered = "\n".join(form.format(*each) for each in enumerate(output.splitlines(), first))
    session.call("Read", file_path=f"/tmp/claude/shop/tasks/{task}.output", **arguments)
    return session.result(numbered, **({"file": {"totalLines": total}} if total else {}))


@pytest.mark.parametrize("form", ["{}\t{}", "{:6}→{}"])
@pytest.mark.parametrize(
    ("output", "how", "outcome"),
    [
        (RED, {}, "fail"),
        (RED, {"first": 40}, "fail"),
        (RED, {"task": "other"}, "unknown"),
        (GREEN, {}, "pass"),
        (GREEN, {"total": 1}, "pass"),
        (GREEN, {"total": 90}, "unknown"),
        (GREEN, {"first": 40}, "unknown"),
        (GREEN, {"limit": 1}, "unknown"),
    ],
)
def test_a_background_commands_output_is_read_from_its_file(read, form, output, how, outcome):
    found = read(read_task_file(in_background(), output, form=form, **how))
    assert (endings(found), found["gaps"]) == ([("pytest | cat", 0, outcome)], [])


def test_a_read_before_the_end_shows_no_pass(read):
    assert endings(read(read_task_file(in_background(has_ended=False), GREEN))) == [("pytest | cat", None, "unknown")]


def test_the_parts_of_a_task_file_are_joined(read):
    session = read_task_file(in_background(), GREEN, first=2, total=2)
    assert endings(read(read_task_file(session, "..", total=2, limit=1))) == [("pytest | cat", 0, "pass")]


def test_output_in_a_side_file_is_read_only_from_beside_the_transcript(folder, read):
    folder.write("s/tool-results/long.txt", RED)
    elsewhere = folder.write("elsewhere.txt", RED)
    session = Claude()
    for path in ("/gone/s/tool-results/long.txt", elsewhere):
        session.bash("pytest | cat", f"<persisted-output>\nFull output saved to: {path}\n\n{GREEN}")
    assert [each["outcome"] for each in read(session)["commands"]] == ["fail", "unknown"]


def test_a_sub_agents_commands_count_and_its_absence_is_a_gap(folder, read):
    session = Claude().call("Task", prompt="test it").result("done", agentId="a1")
    assert read(session)["gaps"] == ["a sub-agent's own record is missing"]
    Claude().bash("pytest", RED, 1).save(folder.path / "s/subagents/agent-a1.jsonl")
    found = read(session)
    assert (endings(found), found["gaps"]) == ([("pytest", 1, "fail")], [])


def test_codexs_sub_agents_have_files_of_their_own(folder):
    parent = Codex().call("spawn_agent").result("ok")
    Codex(start="2026-01-03T00:01:00Z").child_of(parent).bash("pytest", RED, 1).install(folder.path)
    found = folder.json("transcript", parent.install(folder.path))
    assert (endings(found), found["gaps"]) == ([("pytest", 1, "fail")], [])


def test_copied_history_counts_once_and_compaction_hides_nothing(read):
    session = Claude().bash("pytest", GREEN)
    session.records += session.records
    found = read(session.record("system", subtype="compact_boundary").bash("mypy"))
    assert ([each["command"] for each in found["commands"]], found["gaps"]) == (["pytest", "mypy"], [])


def test_a_session_that_begins_at_a_compaction_is_not_whole(read):
    session = Claude()
    session.records.clear()
    assert read(session.record("system", subtype="compact_boundary").bash("mypy"))["gaps"]


def test_codexs_oldest_shell_call(read):
    session = Codex().call("shell", command=["bash", "-lc", "cargo build"])
    session.result(json.dumps({"output": "error", "metadata": {"exit_code": 101}}))
    assert endings(read(session)) == [("cargo build", 101, "fail")]


def test_codex_ends_a_long_command_in_a_later_call(read):
    session = Codex().call("exec_command", cmd="pytest").result("Process running with session ID 7\nOutput:\n.F\n")
    found = read(session.call("write_stdin", session_id=7, chars="").exited(RED, 1))
    assert (endings(found), found["commands"][0]["tests"]["failed"]) == ([("pytest", 1, "fail")], 1)


@pytest.mark.parametrize(("has_item", "status"), [(False, None), (True, 1)])
def test_codexs_code_mode_and_its_item_are_one_run(read, has_item, status):
    session = Codex().custom_call("exec", 'text((await tools.exec_command({cmd: "pytest"})).output)')
    if has_item:
        item = {"type": "CommandExecution", "command": ["zsh", "-lc", "pytest"], "exit_code": 1}
        session.event("item_completed", item=item | {"aggregated_output": RED})
    session.result(f"Script completed\nWall time 0.4 seconds\nOutput:\n{RED}")
    assert endings(read(session)) == [("pytest", status, "fail")]


@pytest.mark.parametrize("host", [*WITH_RESULTS, Cursor])
def test_unknown_records_are_counted_and_a_cut_line_is_tolerated(folder, host):
    file = host().bash("mypy").raw({"type": "weather"}).save(folder.path / "s.jsonl")
    whole = folder.json("transcript", file)
    file.write_text(file.read_text() + '{"type": "us')
    cut = folder.json("transcript", file)
    assert (whole["skipped"], whole["gaps"], cut["skipped"], cut["gaps"]) == (1, [], 2, ["its last line is cut"])
    assert len(cut["commands"]) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is empty"), ("a\tb\n", "not a transcript"), ('{"a": 1}\n', "not a transcript"), (b"\x1f\x8b.", "gzip -dk")],
)
def test_a_file_that_is_no_transcript_gets_a_clear_error(folder, content, cause):
    assert cause in folder.run("transcript", folder.write("file", content), status=2).stderr
