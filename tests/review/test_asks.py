"""A run is held to its brief, with real repositories and a real test runner."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from playground import LOG_SH

import decisionlog
from decisionlog.cli.agents.mcp_tools import Tools
from decisionlog.trail.paths import find_root

TESTS = "import unittest\n\nimport shop\n\n\nclass T(unittest.TestCase):\n"
TESTS += "    def test_total(self):\n        self.assertEqual(shop.total(2), 4)\n"
NEW_TESTS = "\n    def test_a(self):\n        self.assertEqual(shop.refund(2), -4)\n"
NEW_TESTS += "\n    def test_b(self):\n        self.assertLess(shop.refund(3), 0)\n"


@pytest.fixture
def shop(project):
    project.write("shop.py", "def total(n):\n    return n * 2\n")
    project.write("test_shop.py", TESTS)
    project.write(".gitignore", "__pycache__\n")
    project.run("init")
    project.write(".audit/config.toml", f"[gate]\ncommands = ['{sys.executable} -m unittest']\n")
    project.commit("start", at="2026-01-02T00:00:00Z")
    project.git("switch", "-qc", "run")
    return project


def brief(project, text):
    project.run("brief", "night", "-", input=text)


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "work")


def add_refunds(project):
    project.write("shop.py", project.read("shop.py") + "\n\ndef refund(n):\n    return -total(n)\n")
    project.write("test_shop.py", TESTS + NEW_TESTS)
    commit(project)
    project.run("log", "night", "build", "added refunds", "asked", f"commit {project.git('rev-parse', 'HEAD')}", "done")


def answer(project, number, evidence):
    return project.out("log", "night", "build", f"did part {number}", "asked", evidence, "done", "--ask", number)


def states(project, *arguments):
    found = project.json("check", *arguments)
    return found["verdict"]["state"], [ask["state"] for ask in found["asks"]]


def test_a_cited_test_shows_an_ask_only_if_it_proves_a_change_and_serves_no_other(shop):
    brief(shop, "- One\n- Two\n- Three\n- Four")
    add_refunds(shop)
    first = answer(shop, 1, "test_shop.py::test_a")
    answer(shop, 2, "test_shop.py::T::test_b")
    answer(shop, 3, "test_shop.py::test_total")
    shop.run("verify", "night")
    assert states(shop) == ("look", ["shown", "shown", "claimed", "missing"])
    assert shop.json("report")["asks"][0] == {"text": "One", "state": "shown", "rows": [first]}
    answer(shop, 4, "test_shop.py::test_b")
    assert states(shop) == ("unconfirmed", ["shown", "claimed", "claimed", "claimed"])
    for form in ("check",), ("report",), ("report", "--format", "html"):
        assert "also serves ask 4" in shop.out(*form)


def test_of_a_cited_file_the_test_of_what_the_ask_names_is_shown(shop):
    brief(shop, "- Add `tax(n)`")
    add_refunds(shop)
    shop.write("shop.py", shop.read("shop.py") + "\n\ndef tax(n):\n    return n // 10\n")
    shop.write("test_shop.py", TESTS + NEW_TESTS + "\n    def test_z(self):\n        assert shop.tax(50) == 5\n")
    commit(shop)
    answer(shop, 1, "test_shop.py")
    shop.run("verify", "night")
    assert "test_z` fails without `tax`" in " ".join(shop.out("check").split())


def test_an_ok_stands_in_for_a_claimed_ask_until_the_code_changes(shop):
    brief(shop, "Explain it")
    shop.write("README.md", "It is a shop.\n")
    commit(shop)
    row = answer(shop, 1, "README.md")
    shop.run("verify", "night")
    assert states(shop) == ("unconfirmed", ["claimed"])
    shop.run("mark", row, "ok")
    assert states(shop) == ("confirmed", ["claimed"])
    assert states(shop, "--base", "main")[0] == "unconfirmed"
    shop.write("README.md", "It is not.\n")
    assert "ask-unproven" in shop.rules(notes=True)


def test_checks_are_bound_to_the_content_and_compared_with_the_base(shop):
    brief(shop, "- New. Check: `grep -q refund shop.py`\n- Old. Check: `cat && test -f shop.py`")
    shop.run("verify", "night", status=1)
    assert states(shop) == ("stop", ["failed", "met"])
    assert shop.rules() == ["ask-unmet"]
    add_refunds(shop)
    shop.run("exec", "night", "verify", "ran it", "gate", "--", sys.executable, "-m", "unittest")
    assert states(shop) == ("unconfirmed", ["unchecked", "unchecked"])
    assert shop.run("verify", "night").stderr.count("also passes on the base") == 1
    assert states(shop) == ("confirmed", ["met", "met"])
    assert shop.out("check").count("also passes on the base") == 1


def test_an_agents_checks_never_run(shop, monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    brief(shop, "Do it. Check: `touch ran`")
    monkeypatch.delenv("CODEX_THREAD_ID")
    shop.run("verify", "night")
    assert not (shop.path / "ran").exists()
    assert states(shop) == ("look", ["missing"])
    assert "agent's own" in shop.out("check")


def test_in_ci_a_branchs_brief_is_named_and_its_checks_get_no_token(shop, monkeypatch):
    brief(shop, 'Do it. Check: `test -z "$GITHUB_TOKEN$DEPLOY_KEY"`')
    shop.run("track", "night")
    commit(shop)
    for name in ("GITHUB_ACTIONS", "GITHUB_TOKEN", "DEPLOY_KEY"):
        monkeypatch.setenv(name, "true")
    shop.run("verify", "ci-verify", "--base", "main")
    assert states(shop, "--base", "main")[1] == ["met"]
    assert "This branch brought the brief" in shop.out("report", "--base", "main")
    monkeypatch.setenv("DECLOG_VERIFIED_ROWS", "")
    assert states(shop, "--base", "main")[1] == ["unchecked"]


def test_only_what_changed_under_the_brief_can_be_out_of_scope(shop):
    shop.write("earlier.txt", "mine\n")
    commit(shop)
    shop.run("brief", "night", shop.write("task.md", "Do it\n\nOnly: shop.py"))
    add_refunds(shop)
    shop.run("track", "night")
    commit(shop)
    shop.run("brief", "night", "-", input="Do more")
    shop.write("later.txt", "more\n")
    assert [each["path"] for each in shop.findings() if each["rule"] == "out-of-scope"] == ["test_shop.py"]


def test_a_merged_runs_brief_does_not_bind_the_next_branch(shop):
    brief(shop, "Do it. Check: `true`\n\nOnly: *.py")
    add_refunds(shop)
    shop.run("verify", "night")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "run")
    shop.git("switch", "-qc", "next")
    shop.write("notes.txt", "more\n")
    commit(shop)
    assert not {"out-of-scope", "ask-unmet", "ask-unproven"} & set(shop.rules(notes=True))
    assert "Do it" not in shop.out("context")


def test_an_edited_or_deleted_brief_is_an_error_and_its_asks_stand(shop):
    brief(shop, "- One\n- Two")
    kept = shop.rows("night")[0]["evidence"]

    def errors():
        assert states(shop)[1] == ["missing", "missing"]
        return [each["rule"] for each in shop.findings() if each["level"] == "error"]

    shop.write(kept, "- One")
    assert errors() == ["rewritten"]
    shop.git("clean", "-fdxq")
    assert errors() == []
    assert "2. Two" in shop.out("context", "--task", "night")
    shop.run("restore")
    shop.run("track", "night")
    commit(shop)
    shop.git("rm", "-q", kept)
    assert errors() == ["rewritten"]


def test_an_answer_to_an_ask_that_is_not_there_is_kept_and_said(shop):
    cells = ["night", "build", "did it", "why"]
    assert "its run has no brief" in shop.run("log", *cells, "shop.py", "done", "--ask", "1").stderr
    brief(shop, "- One\n- Two\n- Three\n")
    assert shop.run("log", *cells, "shop.py", "open", "--ask", "3").stderr == ""
    said = "there is no ask 9 to answer: its brief has 3 asks"
    logged = shop.run("log", *cells, "test_shop.py", "open", "--ask", "2", "--ask", "9")
    assert said in logged.stderr
    assert said in shop.run("resolve", logged.stdout.strip(), "done", "--ask", "9").stderr
    assert said in shop.run("exec", *cells, "--ask", "9", "--", "true").stderr
    assert states(shop)[1] == ["missing", "claimed", "claimed"]


def test_every_writer_takes_asks(shop):
    brief(shop, "".join(f"- Part {number}\n" for number in range(1, 8)))
    cells = ["night", "build", "by script", "why", "shop.py", "done"]
    subprocess.run([LOG_SH, *cells, "--ask", "1", "--ask=2"], check=True)
    assert subprocess.run([LOG_SH, *cells, "--ask", "x"], capture_output=True).returncode == 2
    shop.run("log", *cells, "--ask", "0", status=2)
    shop.run("exec", "night", "build", "by exec", "why", "--ask", "3", "--", "true")
    row = decisionlog.log("night", "build", "by Python", "why", "shop.py", "open", ask=[4])
    shop.run("resolve", row.id, "done", "--ask", "5")
    shop.run(
        "log", "night", "build", "another way", "why", "shop.py", "done", "--supersedes", answer(shop, 6, "shop.py")
    )
    assert states(shop)[1] == ["claimed"] * 5 + ["missing"] * 2


def test_on_the_default_branch_a_commit_in_the_briefs_own_second_is_the_runs(shop):
    shop.git("switch", "-q", "main")
    with time_machine.travel("2026-03-01T22:00:00Z", tick=False) as clock:
        brief(shop, "Do it. Only: shop.py")
        shop.write("other.txt", "more\n")
        shop.commit(at="22:00")
        clock.shift(60)
        answer(shop, 1, "shop.py")
        assert [each["path"] for each in shop.findings() if each["rule"] == "out-of-scope"] == ["other.txt"]


def test_an_agents_brief_in_another_trail_does_not_lift_only(shop, monkeypatch):
    brief(shop, "Do it. Only: shop.py")
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    with time_machine.travel(datetime.now(UTC) + timedelta(seconds=5)):
        shop.run("brief", "other", "-", input="Do anything")
    shop.write("other.txt", "more\n")
    assert "out-of-scope" in shop.rules()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_brief_recorded_on_the_default_branch_binds_the_branch_that_does_the_work(shop, is_committed):
    shop.git("switch", "-q", "main")
    brief(shop, "Do it. Check: `grep -q refund shop.py`\n\nOnly: shop.py")
    if is_committed:
        shop.run("track", "night")
        commit(shop)
    shop.git("switch", "-qc", "work")
    add_refunds(shop)
    shop.run("verify", "night", "--base", "main")
    assert states(shop) == states(shop, "--base", "main") == ("look", ["met"])
    assert "out-of-scope" in shop.rules("--base", "main")
    assert ("brought the brief" in shop.out("check", "--base", "main")) != is_committed


def test_mcp_gives_the_asks_and_takes_answers(shop):
    brief(shop, "- One\n- Two\n- Three")
    tools = Tools(find_root(), None, None, print)
    assert "2. Two" in tools.get_context()
    row = tools.log_decision("night", "build", "did one", "asked", "shop.py", "open", ask=1)
    tools.record_outcome(row["id"], "done", ask=[2])
    assert states(shop)[1] == ["claimed", "claimed", "missing"]


def test_a_check_that_runs_out_of_time_neither_meets_nor_fails_its_ask(project):
    project.write(".audit/config.toml", "[gate]\ncommands = ['true']\nminutes = 0.03\n")
    project.commit("gate")
    brief(project, "Do it. Check: `sleep 60`")
    assert "did not finish" in project.run("verify", "night", status=1).stderr
    assert states(project)[1] == ["unchecked"]
