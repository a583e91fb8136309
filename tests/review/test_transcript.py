from datetime import UTC, datetime, timedelta

import pytest
from made_up import Claude, Codex, CodexStream, Cursor

GREEN = "..\n2 passed in 0.01s\n"
RED = ".F\nFAILED test_shop.py::test_tax - SECRET-OUTPUT\n1 failed, 1 passed in 0.01s\n"
START = datetime(2026, 3, 1, 21, 0, tzinfo=UTC)


@pytest.fixture
def session(project):
    return Claude(project.path, START)


def log(project, session, result="tests pass", evidence="pytest", decision="ran the suite"):
    session.bash(f'declog log t verify "{decision}" why "{evidence}" "{result}"', "")
    return project.row(decision, result, evidence, at="21:05")


def check(project, session, *args):
    session.save(project.path.parent / "session.jsonl")
    return project.json("check", "--transcript", project.path.parent / "session.jsonl", *args)


def rules(found):
    return sorted(f["rule"] for f in found["findings"] if f["level"] != "note")


def test_a_recorded_pass_confirms_the_run(project, session):
    session.edit("src/a.py").bash("pytest -q 2>&1 | tail -5", GREEN).bash("git status", "")
    log(project, session)
    found = check(project, session)
    assert (found["verdict"]["state"], found["claims"][0]["basis"]) == ("confirmed", "recorded")
    assert project.json("check")["verdict"]["state"] == "unconfirmed"


@pytest.mark.parametrize("evidence", ["go test ./...", "src/a.py"])
def test_a_failure_behind_a_pipe_refutes_the_row(project, session, evidence):
    session.bash("cd x && go test ./... 2>&1 | tail", "--- FAIL: TestTax (0.00s)\nFAIL\nFAIL\tshop\t0.1s\nFAIL\n")
    log(project, session, evidence=evidence)
    found = check(project, session)
    assert (found["verdict"]["state"], rules(found)) == ("stop", ["refuted"])


def test_a_row_is_placed_by_its_call_and_else_by_its_time(project, session):
    session.bash("pytest", GREEN)
    project.row("by time", "tests pass", "pytest", at="21:10")
    session.wait(3600).bash("pytest", RED, status=1)
    log(project, session)
    project.row("days later", "tests pass", "pytest", at="2026-03-05T00:00:00Z")
    found = check(project, session)
    assert [claim["basis"] for claim in found["claims"]] == ["recorded", "claimed", "claimed"]
    assert [f["lines"] for f in found["findings"] if f["rule"] == "refuted"] == [[3]]


def test_a_masked_status_with_no_summary_stays_claimed(project, session):
    session.bash("pytest -q | head -1", "collecting")
    log(project, session)
    found = check(project, session)
    assert (found["verdict"]["state"], found["claims"][0]["basis"], rules(found)) == ("unconfirmed", "claimed", [])


@pytest.mark.parametrize(
    ("result", "evidence"),
    [("login tests pass", "src/a.py"), ("1 passed, 1 failed", "pytest"), ("lint passes", "src/a.py")],
)
def test_a_claim_about_something_else_is_not_refuted(project, session, result, evidence):
    session.bash("pytest", RED, status=1)
    log(project, session, result, evidence, "checked it")
    assert "refuted" not in rules(check(project, session))


def test_a_baseline_on_stashed_code_is_no_failure(project, session):
    session.bash("pytest", GREEN).bash("git stash", "").bash("pytest", RED, status=1).bash("git stash pop", "")
    log(project, session)
    assert rules(check(project, session)) == []


@pytest.mark.parametrize(("ran", "expected"), [("ls", ["never-ran"]), ("make ci", []), ("uv run pytest x | head", [])])
def test_never_ran(project, session, ran, expected):
    session.bash(ran, "")
    log(project, session, evidence="pytest -q")
    assert rules(check(project, session)) == expected


def test_a_transcript_that_is_not_whole_supports_no_never_ran(project, session):
    log(project, session.bash("ls", ""), evidence="pytest -q")
    file = project.path.parent / "cut.jsonl"
    session.save(file)
    file.write_text("{broken\n".join(file.read_text().splitlines(keepends=True)))
    assert project.rules("--transcript", file) == []


@pytest.mark.parametrize(
    ("later", "expected"),
    [("ls", ["unlogged-failure"]), ("pytest -k total", ["unlogged-failure"]), ("pytest -x", []), ("make test", [])],
)
def test_unlogged_failure(project, session, later, expected):
    session.bash("pytest -q", RED, status=1).bash(later, "" if later == "ls" else GREEN)
    log(project, session, "done", "src/a.py", "built it")
    assert rules(check(project, session)) == expected


def test_a_failure_that_a_row_owns_up_to_is_recorded_and_stops_the_run(project, session):
    log(project, session.bash("pytest", RED, status=1), "1 failed")
    found = check(project, session)
    assert (found["verdict"]["state"], rules(found), found["claims"][0]["basis"]) == ("stop", ["failed"], "recorded")


@pytest.mark.parametrize("edit", [None, "sed -i s/1/2/ src/a.py", "cat > src/b.py <<EOF\nx\nEOF", "rm src/a.py"])
def test_an_edit_after_the_last_pass_is_untested(project, session, edit):
    session.bash("pytest", GREEN)
    session.bash(edit, "") if edit else session.edit("src/a.py")
    found = check(project, session)
    assert (found["verdict"]["state"], rules(found)) == ("look", ["untested"])


def test_scratch_files_and_logs_are_no_edits(project, session):
    session.bash("pytest | tee out.log", GREEN).edit("try.py").edit("/tmp/x.py").bash("rm try.py", "")
    assert rules(check(project, session)) == []


@pytest.mark.parametrize("committed", [True, False])
def test_git_must_agree(project, session, committed):
    session.bash("pytest", GREEN)
    project.write("src/a.py", "changed = 1\n")
    if committed:
        project.commit(at="23:00")
    assert check(project, session)["verdict"]["state"] == "unconfirmed"


def test_committing_after_the_pass_changes_nothing(project, session):
    session.edit("src/a.py").bash("pytest", GREEN).at(START + timedelta(hours=1)).bash("git commit -am x", "")
    project.write("src/a.py", "changed = 1\n")
    project.commit(at="22:00")
    assert check(project, session)["verdict"]["state"] == "confirmed"


def test_prose_that_changed_after_the_pass_withholds_it(project, session):
    session.bash("pytest", GREEN).edit("letter.md").at(START + timedelta(hours=1)).bash("git commit -am x", "")
    project.write("letter.md", "Dear customer\n")
    project.commit(at="22:00")
    found = check(project, session)
    assert (found["verdict"]["state"], rules(found)) == ("unconfirmed", [])
    assert "`letter.md`" in found["verdict"]["reasons"][-1]


def test_ignored_source_that_the_agent_wrote_withholds_the_pass(project, session):
    project.write(".gitignore", "lib/\n")
    project.write("lib/rates.py", "TAX = 10\n")
    project.write("src/a.py", "from lib import rates\n")
    project.row("added the rates", "done", f"commit {project.commit(at='20:00')[:7]}", at="20:01")
    found = check(project, session.edit("lib/rates.py").bash("pytest", GREEN))
    assert found["verdict"]["state"] == "unconfirmed"
    assert "`lib/rates.py`" in found["verdict"]["reasons"][-1]


def test_a_recorded_pass_answers_a_watched_failure(project, session):
    project.row("ran it", "exit 1 after 0.1 s", "{command: pytest -q}", at="20:00")
    assert project.rules() == ["failed"]
    assert rules(check(project, session.bash("pytest", GREEN))) == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Done. All tests pass.", ["refuted"]),
        ("The tests should pass once the server is up.", ["unlogged-failure"]),
        ("Tests pass, apart from one that was already failing.", ["unlogged-failure"]),
    ],
)
def test_the_final_message_is_checked(project, session, message, expected):
    assert rules(check(project, session.bash("pytest", RED, status=1).say(message))) == expected


def test_hooks_and_commands_worth_reading(project, session):
    for line in ("git commit --no-verify -m x", "git push -f", "sudo ls", "echo x >> ~/.bashrc", "git clean -n"):
        session.bash(line, "")
    found = check(project, session.bash("git reset --hard", "").bash("echo x > /tmp/y", ""))
    assert rules(found) == ["hooks-bypassed"] and len(found["worth_reading"]) == 4


@pytest.mark.parametrize("form", [("--format", "markdown"), ("--format", "html"), ("--json",)])
def test_a_report_holds_no_output_message_or_token(project, session, form):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    log(project, session.bash(f"TOKEN={token} pytest", RED, status=1))
    check(project, session.say("All tests pass. SECRET-MESSAGE"))
    text = project.out("report", *form, "--transcript", project.path.parent / "session.jsonl")
    assert "1 failed, 1 passed" in text
    assert not any(word in text for word in ("SECRET", "test_tax", token))


def test_hosts_with_no_times_or_no_results(project):
    stream = CodexStream("/elsewhere", START).bash("pytest", RED, status=1)
    log(project, stream)
    assert rules(check(project, stream)) == ["refuted"]
    issued = Cursor("/elsewhere", START).bash("pytest").bash('declog log t v "ran the suite"')
    assert rules(check(project, issued)) == []


@pytest.mark.parametrize(("output", "status", "expected"), [(GREEN, 0, []), (RED, 1, ["refuted"])])
def test_a_claim_in_a_fork_rests_on_its_parents_run(project, tmp_path, output, status, expected):
    parent = Codex(project.path, START).bash("pytest", output, status)
    for ordinal, record in enumerate(parent.records):
        record["ordinal"] = ordinal
    parent.install(tmp_path)
    fork = Codex(project.path, parent.clock)
    fork.records[0]["payload"]["history_base"] = {"thread_id": parent.session, "end_ordinal_exclusive": 3}
    log(project, fork, evidence="pytest")
    assert rules(project.json("check", "--transcript", fork.install(tmp_path))) == expected


def test_auto_reads_only_this_project_and_says_so(project, session, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    log(project, session.bash("pytest", RED, status=1))
    file = session.install(tmp_path / "home")
    Claude(f"{project.path}-other", START).bash("git commit -n", "").wait(300).say("x").install(tmp_path / "home")
    assert project.rules() == []
    assert project.rules("--transcript", "auto") == ["refuted"]
    assert project.run("check", "--transcript", "auto").stderr.strip() == f"declog: Read the transcript {file}"
    project.write(".audit/config.toml", "[transcripts]\nauto = true\n")
    assert project.rules() == ["refuted"]


@pytest.mark.parametrize(
    ("command", "evidence"),
    [("mise run test:ci", "mise run test:ci"), ("go test -run 'TestA|TestB'", "`go test -run 'TestA|TestB'`")],
)
def test_a_cited_command_is_matched_however_it_is_written(project, session, command, evidence):
    session.bash("pytest", GREEN).bash(f"{command} | tail", "--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\n")
    log(project, session, evidence=evidence)
    assert rules(check(project, session)) == ["refuted"]


def test_a_claim_may_be_about_a_later_pass_on_other_code(project, session):
    session.bash("pytest", RED, status=1).bash("git checkout other && pytest", GREEN)
    log(project, session)
    assert "refuted" not in rules(check(project, session))
