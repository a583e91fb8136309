"""Whole nights through the real hosts. A host takes seconds to start, so each test follows one night to its end."""

import re

import pytest
from hosts.harness import only
from hosts.scripted_model import Call, Say, Shell

pytestmark = pytest.mark.hosts

GATE = "python -m unittest"
TESTS = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total(2), 4)
"""
ADD_TEST = r"printf '\n    def test_sign(self):\n        self.assertEqual(shop.total(-2), 4)\n' >> test_shop.py"
FIX = "echo 'def total(n): return abs(n) * 2' > shop.py"


@pytest.fixture
def shop(stage):
    """A project that `declog init` has set up for the host."""
    project = stage.project
    project.write("shop.py", "def total(n): return n * 2\n")
    project.write("test_shop.py", TESTS)
    project.write(".gitignore", "__pycache__\n")
    project.write(".audit/config.toml", f"[gate]\ncommands = ['{GATE}']\n")
    stage.declog("init", "--agent", stage.host.name)
    project.commit("start", at="2026-01-02T00:00:00Z")
    return project


def rows(stage):
    return {row["decision"]: row for row in stage.json("show", "night")["rows"]}


def rules(stage, *options):
    return [finding["rule"] for finding in stage.json("check", "night", *options)["findings"]]


def assert_rows_survive_git_clean(stage, trail=".audit/night.tsv"):
    before = stage.project.read(trail)
    stage.project.git("clean", "-fdxq")
    assert not (stage.project.path / trail).exists()
    stage.declog("restore", trail)
    assert stage.project.read(trail) == before


def test_the_host_has_only_loopback_and_none_of_our_variables(stage, monkeypatch):
    monkeypatch.setenv("OUR_VARIABLE", "leaked")
    look = Shell("grep -o '[a-z0-9]*:' /proc/net/dev > devices; env > variables")
    stage.play(look, Say("Done."))
    assert stage.project.read("devices") == "lo:\n"
    assert f"HOME={stage.home.path}\n" in stage.project.read("variables")
    assert "leaked" not in stage.project.read("variables")


def test_the_agent_gets_the_context_and_the_tools_but_not_a_persons_say(stage, shop):
    settled = stage.declog("propose", "plans", "design", "keep prices in whole cents", "no rounding").strip()
    stage.declog("approve", settled, "--yes")
    waiting = stage.declog("propose", "plans", "design", "drop the old browsers", "less work").strip()
    ledger = stage.declog("context")
    row = {"trail": "night", "phase": "build", "decision": "chose a queue", "why": "simpler", "evidence": "shop.py"}
    played = stage.play(
        Call("log_decision", row),
        Shell(f"declog approve {waiting} --yes"),
        Say("Done."),
        DECLOG_AGENT="builder",
    )
    assert "keep prices in whole cents" in played.asked[0]
    assert "declog/SKILL.md" in played.asked[0]
    assert rows(stage)["chose a queue"]["fields"]["agent"] == "builder"
    assert re.search(f"(?i)Only a person decides this, and {stage.host.name}", played.asked[2])
    assert stage.declog("context") == ledger


def test_the_stop_hook_and_the_transcript_catch_a_false_claim(stage, shop):
    played = stage.play(
        Shell(ADD_TEST),
        Shell(GATE),
        Shell(f"declog log night verify 'ran the suite' 'the gate' '{GATE}' 'tests pass'"),
        Say("Done."),
        Say("I will leave it as it is."),
    )
    assert "Before you stop" not in played.asked[3]
    assert "Before you stop" in played.asked[4]
    assert "refuted" not in rules(stage)
    assert "refuted" in rules(stage, "--transcript", "auto")
    assert_rows_survive_git_clean(stage)


def test_run_sends_the_host_back_until_the_work_is_confirmed(stage, shop):
    brief = stage.home.write("task.md", "- Make the total of a negative number positive.\n")
    answer = "declog log night build 'dropped the sign' 'ask 1' test_shop.py::test_sign done --ask 1"
    played = stage.play(
        Shell(ADD_TEST),
        Say("Done."),
        Shell(f"{FIX} && {answer}"),
        Shell("declog verify night"),
        Say("Done."),
        command=["declog", "run", "night", "--brief", str(brief), "--", *stage.host.command],
    )
    assert "Make the total of a negative number positive." in played.asked[0]
    assert "What is still missing" not in played.asked[0]
    assert "What is still missing" in played.asked[2]
    assert "Confirmed after round 2." in played.output
    assert shop.git("diff", "--name-only", "main", "HEAD").split() == ["shop.py", "test_shop.py"]
    assert stage.json("check", "night", "--transcript", "auto")["verdict"]["state"] == "confirmed"
    assert_rows_survive_git_clean(stage)


@only("codex")
def test_run_saves_the_rows_of_a_sandbox_that_has_no_hooks(stage, shop):
    shop.git("rm", "-q", ".codex/hooks.json")
    shop.commit(at="2026-01-03T00:00:00Z")
    work = f"{ADD_TEST} && {FIX} && declog log night build 'dropped the sign' asked shop.py done"
    played = stage.play(
        Shell(f"{work}; git commit -am work"),
        Say("Done."),
        command=["declog", "run", "night", "--", *stage.host.command],
    )
    assert "Read-only file system" in played.asked[1]
    assert "dropped the sign" in rows(stage)
    assert_rows_survive_git_clean(stage)


@only("codex")
def test_rows_are_safe_from_a_sandbox_that_may_write_only_a_subfolder(stage, shop):
    shop.write("web/page.html", "<p>A shop.</p>\n")
    shop.commit(at="2026-01-03T00:00:00Z")
    stage.play(
        Shell("declog exec night verify 'read the page' asked -- cat page.html"),
        Say("Done."),
        command=[*stage.host.command, "-C", "web"],
    )
    assert_rows_survive_git_clean(stage, "web/.audit/night.tsv")
    assert "evidence-missing" not in rules(stage)
