import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from made_up import Claude, Codex, Cursor
from playground import DECLOG, Project

GREEN = "..\n2 passed in 0.01s\n"
RED = ".F\nFAILED test_shop.py::test_tax - PRIVATE-OUTPUT\n1 failed, 1 passed in 0.01s\n"
START = datetime(2026, 3, 1, 21, 0, tzinfo=UTC)
TESTS = "def test_one():\n    assert one == 1\n\n\ndef test_two():\n    assert two == 2\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path / "home")


@pytest.fixture
def session(project):
    return Claude(project.path, START)


def log(project, session, result="tests pass", evidence="pytest", decision="ran the suite", trail="night"):
    at = f"{session.clock:%Y-%m-%dT%H:%M:%SZ}"
    session.bash(f'declog log {trail} verify "{decision}" why "{evidence}" "{result}"')
    return project.row(decision, result, evidence, at=at, trail=trail)


def payload(project, session, **more):
    file = session.install(os.environ["HOME"])
    os.utime(file, (0, 0))  # so that the hook does not wait for the host to finish it
    about = {"cwd": str(project.path), "hook_event_name": "Stop", "stop_hook_active": False}
    if isinstance(session, Cursor):
        about = {"workspace_roots": [str(project.path)], "status": "completed", "loop_count": 0}
    return json.dumps({"transcript_path": str(file), **about, **more})


def told(project, session, **more):
    """What the agent is sent back with; empty if it may stop."""
    host = type(session).__name__.lower()
    done = project.run("hook", "stop", "--host", host, input=payload(project, session, **more))
    assert not done.stderr
    reply = json.loads(done.stdout or "{}")
    return reply.get("reason") or reply.get("followup_message", "")


def stale(project, session):
    log(project, session.bash("pytest", GREEN))
    return session.edit("src/a.py")


@pytest.mark.parametrize(
    ("host", "settings"),
    [(Claude, ".claude/settings.json"), (Codex, ".codex/hooks.json"), (Cursor, ".cursor/hooks.json")],
)
def test_the_installed_hook_answers_in_its_hosts_shape(project, home, host, settings):
    project.run("init", "--agent", host.__name__.lower())
    hooks = json.loads(project.read(settings))["hooks"]
    entry = hooks["stop"][0] if host is Cursor else hooks["Stop"][0]["hooks"][0]
    session = host(project.path, START).bash("ls")
    log(project, session, evidence="pytest -q")
    command = [*DECLOG, *entry["command"].split()[1:]]
    done = subprocess.run(command, input=payload(project, session), cwd=home.path, text=True, capture_output=True)
    reply = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert "no run of `pytest" in reply.pop("followup_message" if host is Cursor else "reason")
    assert reply == ({} if host is Cursor else {"decision": "block"})


@pytest.mark.parametrize("host", [Claude, Codex])
def test_an_edit_after_the_tests_is_answered_by_running_them(project, host):
    session = stale(project, host(project.path, START))
    assert "You edited `src/a.py` after the last test run, `pytest` (2 passed)." in told(project, session)
    assert told(project, session.bash("pytest", GREEN)) == ""


def test_the_agent_hears_of_a_finding_once(project, session):
    message = told(project, stale(project, session))
    assert told(project, session, stop_hook_active=True) == ""
    session.user(f"Stop hook feedback:\n{message}").say("No.").user("What time is it?").say("Late.")
    assert told(project, session) == ""
    assert "failed" in told(project, session.bash("pytest", RED, status=1))


@pytest.mark.parametrize("state", [{"status": "aborted"}, {"status": "error"}])
def test_cursor_is_not_sent_back_after_an_interruption(project, state):
    session = Cursor(project.path)
    log(project, session, evidence="pytest -q")
    assert told(project, session) and told(project, session, **state) == ""


@pytest.mark.parametrize(
    "command", ["ls", "declog show night", 'declog search "ran the suite"', "cat .audit/night.tsv", "declog log --help"]
)
def test_a_conversation_that_logged_no_row_is_left_alone(project, session, command):
    project.row("ran the suite", "2 failed", "src/gone.py", at="21:00", trail="night")
    assert told(project, session.bash(command).bash("pytest", RED, status=1).say("All tests pass.")) == ""


@pytest.mark.parametrize(
    "write",
    [
        lambda session: session.mcp("log_decision", trail="night", decision="chose a queue"),
        lambda session: session.bash("bash .audit/log.sh night build 'chose a queue' w src/gone.py done"),
        lambda session: session.bash('declog log night build "$what" w src/gone.py done'),
        lambda session: session.bash(r"printf 'x\tbuild\tchose a queue\tw\tsrc/gone.py\tdone\n' >> .audit/night.tsv"),
        lambda session: session.edit(".audit/night.tsv", "build\tchose a queue\tw"),
    ],
)
def test_every_way_of_logging_a_row_counts(project, session, write):
    project.row("chose a queue", evidence="src/gone.py", at="21:00", trail="night")
    assert "src/gone.py" in told(project, write(session))


def test_other_agents_rows_are_not_reported(project, session):
    project.row("tuned the cache", "2 failed", "src/gone.py", at="21:00", trail="other")
    project.row("moved the lock", evidence="src/lost.py", at="20:00", trail="night")
    log(project, session.bash("pytest", GREEN))
    assert "evidence-missing" in project.rules() and told(project, session) == ""


def test_a_refuted_row_is_to_be_superseded_and_output_is_not_quoted(project, session):
    row = log(project, session.bash("pytest | tail", RED))
    before = project.read(".audit/night.tsv")
    message = told(project, session)
    assert f"--supersedes {row}" in message and "PRIVATE-OUTPUT" not in message and "declog mark" not in message
    assert project.read(".audit/night.tsv") == before
    project.row("the suite is red", "1 failed", f"pytest {{supersedes: {row}}}", at="21:01", trail="night")
    assert "claims" not in told(project, session)


def test_a_final_message_that_is_not_yet_in_the_transcript_is_checked(project, session):
    log(project, session, "done", "src/a.py", "chose a queue")
    session.bash("pytest | tail", RED)
    assert "Your final message claims a pass" in told(project, session, last_assistant_message="All tests pass.")


def test_a_weakened_test_is_reported_only_to_the_agent_that_edited_it(project, session):
    project.write("tests/test_a.py", TESTS)
    project.commit(at="10:00")
    project.git("checkout", "-qb", "work")
    project.write("tests/test_a.py", TESTS.replace("def test_two", "@pytest.mark.skip\ndef test_two"))
    log(project, session, "done", "src/a.py", "chose a queue")
    assert told(project, session) == ""
    assert "Restore the test and fix the code" in told(project, session.edit("tests/test_a.py"))


def test_a_commit_that_no_row_accounts_for_is_reported(project, session):
    log(project, session, "done", "src/a.py", "chose a queue")
    project.write("src/b.py", "four = 4\n")
    project.commit("Add four", "src", at="22:00")
    log(project, session.wait(7200), "done", "src/a.py", "chose a lock")
    assert "log a row that cites them" in told(project, session)


def test_the_project_is_found_after_the_agent_has_left_its_folder(project, home, session, monkeypatch):
    stale(project, session)
    monkeypatch.chdir(home.path)
    assert told(project, session, cwd=str(home.path)) == ""
    elsewhere = payload(project, session, cwd=str(home.path))
    assert "You edited" in home.out("-C", project.path, "hook", "stop", "--host", "claude", input=elsewhere)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.path))
    assert "You edited" in told(project, session, cwd=str(home.path))


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        "[]",
        b"\xff{",
        '{"transcript_path": null}',
        '{"transcript_path": 7, "cwd": [], "workspace_roots": [1]}',
        '{"transcript_path": "gone.jsonl"}',
        '{"transcript_path": "src/a.py"}',
        '{"transcript_path": "src"}',
        '{"transcript_path": "a\\u0000b", "cwd": "c\\u0000d"}',
    ],
)
def test_bad_input_lets_the_agent_stop(project, stdin):
    project.row("ran the suite", "2 failed")
    done = project.run("hook", "stop", "--host", "claude", input=stdin)
    assert done.stdout == "" and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "args", ["hook stop", "hook stop --host vim", "hook start --host claude", "-C gone hook stop --host claude"]
)
def test_a_mistyped_hook_lets_the_agent_stop(project, args):
    done = project.run(*args.split(), input="{}")
    assert done.stdout == "" and done.stderr


def test_broken_settings_let_the_agent_stop(project, session):
    project.write(".audit/config.toml", "[broken")
    done = project.run("hook", "stop", "--host", "claude", input=payload(project, stale(project, session)))
    assert done.stdout == "" and "config.toml" in done.stderr


def test_the_agent_hears_which_change_needs_a_test_and_is_sent_to_verify_once(half_tested):
    project = half_tested
    session = Claude(project.path, datetime.now(UTC)).bash('declog log night build "added it" asked x done')
    assert "`refund` (shop.py:9-10) is unproven" in told(project, session)

    def edit_and_test(old, new):
        project.replace("shop.py", old, new)
        project.run("exec", "night", "verify", "ran it", "why", "--", sys.executable, "-m", "unittest")

    edit_and_test("-total(n)", "0 - total(n)")
    message = told(project, session)
    assert "Run `declog verify" in message
    edit_and_test("n + n", "2 * n")
    assert told(project, session.user(f"Stop hook feedback:\n{message}")) == ""


def test_the_agent_is_sent_back_for_a_missing_ask(project, home, session):
    with time_machine.travel(session.clock):
        project.run("brief", "night", "-", input="- Add refunds\n- Explain them")
    log(project, session, "done", "src/a.py {tags:; ask: 1; agent: one}", "added refunds")
    reply = told(project, session)
    assert '"Explain them", is missing' in reply and "--ask 2" in reply
    assert "Add refunds" not in reply


def test_an_earlier_follow_up_does_not_silence_the_hook_in_cursor(project):
    session = Cursor(project.path)
    log(project, session, evidence="pytest -q")
    message = told(project, session, loop_count=1)
    assert "no run of `pytest" in message
    session.raw({"role": "user", "message": {"content": [{"type": "text", "text": message}]}})
    assert told(project, session, loop_count=2) == ""


def test_a_pause_for_background_work_uses_up_no_reminder(project, session):
    stale(project, session)
    assert told(project, session, background_tasks=[{"command": "pytest"}]) == ""
    assert "You edited" in told(project, session, background_tasks=[])


def test_the_hook_answers_though_the_host_leaves_its_input_open(project, session):
    text = payload(project, stale(project, session), last_assistant_message="{}" * 100_000)
    command = [*DECLOG, "hook", "stop", "--host", "claude"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=project.path) as hook:
        hook.stdin.write(text.encode())
        hook.stdin.flush()
        assert hook.wait(timeout=60) == 0
        assert b"You edited" in hook.stdout.read()


def test_a_failure_on_a_shared_trail_goes_only_to_the_agent_that_ran_it(project):
    began = datetime.now(UTC)
    with time_machine.travel(began, tick=False):
        project.run("exec", "night", "verify", "ran the suite", "why", "--", "false", status=1)
    owner = Claude(project.path, began).bash("./check.sh")
    log(project, owner, "done", "src/a.py", "chose a queue")
    bystander = Claude(project.path, began + timedelta(minutes=5))
    log(project, bystander, "done", "src/a.py", "sorted the backlog")
    assert "ran the suite" in told(project, owner)
    assert told(project, bystander) == ""


def test_rows_from_a_sandbox_are_safe_once_the_hook_has_run(project, session):
    at = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    project.row("a colleague's choice", at=at, trail="pulled")
    project.commit()
    project.run("log", "night", "build", "chose a lock", "why", "src/a.py", "done")
    project.row("chose a queue", at=at, trail="night")
    assert "not-checked" in project.rules(notes=True)
    told(project, session, stop_hook_active=True)
    assert "not-checked" not in project.rules(notes=True)
    assert not list(project.path.glob(".git/declog/journal/*/.audit/pulled.tsv"))
    project.git("clean", "-fdxq")
    project.run("restore", "night")
    assert project.read(".audit/night.tsv").count("chose a") == 2
