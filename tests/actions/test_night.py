"""`declog run`, with shell scripts as the agent."""

import os
import signal
import subprocess
import sys
import time

import pytest
from playground import DECLOG

from decisionlog.trail.journalled import journalled_trails
from decisionlog.trail.paths import find_root

FIX = "echo 'def total(n): return abs(n) * 2' > shop.py\n"
TEST = "echo 'assert shop.total(-2) == 4' >> test_shop.py\n"
NOTES = "echo more >> README.md\n"
LOG = 'declog log night build "wrote notes" "asked" README.md done\n'


@pytest.fixture
def shop(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("OUT", str(project.path.parent))
    project.write("shop.py", "def total(n): return n * 2\n")
    project.write("test_shop.py", "import shop\nassert shop.total(2) == 4\n")
    project.write("README.md", "A shop.\n")
    project.write(".audit/config.toml", f"[gate]\ncommands = ['touch .coverage; {sys.executable} test_shop.py']\n")
    project.commit("start", at="2026-01-02T00:00:00Z")
    return project


def agent(project, script):
    path = project.path.parent / "agent.sh"
    path.write_text(
        f'#!/bin/sh\necho x >> "$OUT/calls"\nround=$(wc -l < "$OUT/calls")\ncat > "$OUT/prompt$round"\n{script}'
    )
    path.chmod(0o755)
    return str(path)


def night(project, script, *options, status=0):
    done = project.spawn("run", "night", *options, "--", agent(project, script), timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def outside(project, name):
    return (project.path.parent / name).read_text()


def rounds(project):
    return outside(project, "calls").count("x")


def committed(project):
    return project.git("diff", "--name-only", "main", "HEAD").split()


def hook(project, script):
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}").chmod(0o755)


def started(project, *options):
    """A run whose command has logged a row, edited a file, and hangs."""
    script = f'if [ $round = 1 ]; then {NOTES}{LOG}echo x > new.py; touch "$OUT/ready"; sleep 60; fi\nrm -f new.py\n'
    words = [*DECLOG, "run", "night", *options, "--", agent(project, script)]
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    while not (project.path.parent / "ready").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    return process, script


def test_a_command_is_sent_back_for_a_failing_gate(shop):
    main = shop.git("rev-parse", "main")
    script = f"if [ $round = 1 ]; then {TEST} else {FIX} fi\n"
    script += 'cmp "$DECLOG_PROMPT" "$OUT/prompt$round" && echo same prompt'
    printed = night(shop, script)
    assert rounds(shop) == 2
    assert "What is still missing" not in outside(shop, "prompt1")
    assert "AssertionError" in printed
    assert "failed" in outside(shop, "prompt2")
    assert "declog verify night" in outside(shop, "prompt1")
    assert shop.git("branch", "--show-current") == "declog/night"
    assert shop.git("rev-parse", "main") == main
    assert committed(shop) == ["shop.py", "test_shop.py"]
    rows = {row["decision"]: row for row in shop.rows()}
    assert rows["began round 2"]["why"].startswith("sent back: ")
    assert shop.read(rows["began round 2"]["evidence"]) == outside(shop, "prompt2")
    assert any(path.read_text() == "same prompt\n" for path in shop.path.glob(".audit/output/night/*.log"))
    assert "declog review night" in printed
    assert shop.rules() == []


def test_its_own_rows_explain_no_change(shop):
    night(shop, "echo 'def total(n): return n + n' > shop.py\n", status=1)
    assert "no row says that it is a refactoring" in outside(shop, "prompt2")


def test_a_command_that_commits_and_logs_nothing(shop):
    night(shop, f"{NOTES}git commit -qam notes\n")
    assert shop.rules(notes=True) == []


def test_a_round_that_changes_nothing_is_the_last(shop):
    assert "round 2 changed nothing" in night(shop, f"[ $round = 1 ] && {TEST}true", "--rounds", "5", status=1)
    assert rounds(shop) == 2


def test_the_limit_on_rounds(shop):
    assert "Stopped at --rounds 2" in night(shop, TEST, "--rounds", "2", status=1)
    assert rounds(shop) == 2


def test_a_crash_is_not_confirmed_and_a_later_round_answers_it(shop):
    assert "exit 7" in night(shop, "exit 7", status=1)
    assert rounds(shop) == 1
    night(shop, NOTES)
    assert shop.rules(notes=True) == []


def test_half_done_work_is_not_confirmed_at_the_time_limit(shop):
    assert "Stopped at --hours" in night(shop, f"{NOTES}sleep 60", "--hours", "0.001", status=1)
    assert committed(shop) == ["README.md"]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        ("echo x >> shop.py", "uncommitted changes to `shop.py`"),
        ("echo x > new.py", "uncommitted changes to `new.py`"),
        ("git rm -q .audit/config.toml; git commit -qm gone", "has no gate"),
        ("git config user.name ''", "does not know who you are"),
        ("echo 'Only: a:b' >> ../task.md", "Only:"),
        ("rm ../agent.sh", "Cannot find the command"),
        ("chmod -x ../agent.sh", "Make it executable"),
    ],
)
def test_what_would_waste_the_night_changes_nothing(shop, spoil, said):
    command = agent(shop, NOTES)
    shop.write("../task.md", "Write notes.\n\n")
    subprocess.run(spoil, shell=True, check=True)
    before = shop.git("status", "--porcelain", "--branch")
    assert said in shop.run("run", "night", "--brief", "../task.md", "--", command, status=2).stderr
    assert shop.git("status", "--porcelain", "--branch") == before


def test_the_command_goes_after_two_dashes(shop):
    assert "after `--`" in shop.run("run", "night", "true", status=2).stderr


def test_secrets_caches_and_the_users_files_are_not_committed(shop):
    shop.write("night.log", "")
    token = "ghp_" + "aB3dE6gH9j" * 3 + "K2mN5p"
    script = f"{NOTES}echo A=1 > .env; echo A= > .env.example; git add .env\n"
    script += "mkdir -p __pycache__; echo > __pycache__/a\n"
    script += f"if [ $round = 1 ]; then echo {token} > notes.txt; else echo gone > notes.txt; fi"
    assert "Left out `.env`, `notes.txt`" in night(shop, script)
    assert "`notes.txt` out of the commit" in outside(shop, "prompt2")
    assert committed(shop) == [".env.example", "README.md", "notes.txt"]
    assert token not in shop.git("log", "-p")


def test_a_hook_that_refuses_is_heard_and_not_bypassed(shop):
    hook(shop, "echo no notes today; exit 1")
    night(shop, f"[ $round = 1 ] && {NOTES}true", status=1)
    assert "no notes today" in outside(shop, "prompt2")
    assert committed(shop) == []
    hook(shop, "grep -q tidy README.md || { echo tidy >> README.md; exit 1; }")
    night(shop, "true")
    assert shop.git("show", "HEAD:README.md").endswith("more\ntidy")


def test_nothing_is_committed_on_another_branch(shop):
    main = shop.git("rev-parse", "main")
    assert "left the branch" in night(shop, f"git switch -q main; {NOTES}", status=1)
    assert shop.git("rev-parse", "main") == main


@pytest.mark.parametrize("options", [(), ("--worktree", "../tree")])
def test_the_same_command_carries_on_after_a_kill(shop, options):
    process, script = started(shop, *options)
    with process:
        try:
            assert "Another run is working" in night(shop, script, *options, status=2)
        finally:
            process.kill()
    printed = night(shop, script, *options)
    assert "Round 2" in printed
    assert shop.git("diff", "--name-only", "main", "declog/night") == "README.md"
    assert shop.git("branch", "--show-current") == ("main" if options else "declog/night")


def test_a_signal_leaves_rows_and_a_verdict(shop):
    process, script = started(shop)
    process.send_signal(signal.SIGTERM)
    printed = process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert "Stopped by a signal" in printed
    assert "declog review night" in printed
    assert committed(shop) == ["README.md", "new.py"]
    shop.git("switch", "-q", "main")
    night(shop, script)
    assert shop.git("branch", "--show-current") == "declog/night"


def test_the_command_is_an_agent_and_its_sandboxed_rows_are_journalled(shop):
    row = "$(date -u +%FT%TZ)\tbuild\twrote notes\tasked\tREADME.md\tdone"
    printed = night(shop, f'{NOTES}echo "{row}" >> .audit/night.tsv\ndeclog mark night:last ok\ntrue')
    assert "Only a person decides this" in printed
    [journal] = journalled_trails(find_root())
    assert [row.id for row in journal.by_row] == [row["id"] for row in shop.rows()]


def test_a_second_opinion_is_asked_and_left_to_a_person(shop, monkeypatch):
    answer = '{"points": [{"file": "README.md", "quote": "more words here", "why": "It says too little."}]}'
    shop.write("../model.sh", f"cat > /dev/null; echo '{answer}'")
    monkeypatch.setenv("DECLOG_SECOND_OPINION", "sh ../model.sh")
    assert "It says too little." in night(shop, "echo more words here >> README.md", status=1)
    assert rounds(shop) == 1


def test_a_brief_from_an_agents_shell_is_the_agents_own(shop, monkeypatch):
    monkeypatch.setitem(os.environ, "CODEX_THREAD_ID", "1")
    shop.write("task.md", "- Write notes. Check: `touch ../ran`\n")
    done = shop.spawn("run", "night", "--brief", "task.md", "--rounds", "1", "--", agent(shop, NOTES))
    assert "shown as the agent's own" in done.stderr
    assert not (shop.path.parent / "ran").exists()


def test_a_command_is_sent_back_for_a_failed_ask(shop, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
    brief = "# Manual\n\n- More. Check: `grep -q more README.md`\n- Most. Check: `grep -q most README.md`\n"
    brief += "\nOnly: README.md\n"
    shop.write("task.md", brief)
    script = f"if [ $round = 1 ]; then {NOTES} else echo most >> README.md; exit 3; fi"
    assert "Check: grep -q most README.md" in night(shop, script, "--brief", "task.md")
    assert brief in outside(shop, "prompt1")
    assert '- Ask 2, "Most.", failed' in outside(shop, "prompt2")
    assert committed(shop) == ["README.md"]
    assert shop.rules(notes=True) == []


def test_a_claimed_ask_starts_no_round(shop):
    shop.write("../task.md", "Write notes")
    printed = night(shop, NOTES + LOG.replace("done", "done --ask 1"), "--brief", "../task.md", status=1)
    assert "for a person to settle" in printed
    assert rounds(shop) == 1


def test_a_signal_during_the_gate_starts_no_round(shop):
    shop.write(".audit/config.toml", "[gate]\ncommands = ['kill $PPID; sleep 60']\n")
    shop.commit()
    assert "Stopped by a signal" in night(shop, NOTES, status=1)
    assert rounds(shop) == 1


def test_a_command_that_does_nothing_is_not_confirmed(shop):
    assert "The command changed nothing" in night(shop, "true", status=1)


@pytest.mark.parametrize(("also", "status"), [("", 0), ("echo 'exit' >> mine.sh\n", 1)])
def test_the_users_untracked_script_is_no_work_of_the_run_until_it_is_edited(shop, also, status):
    shop.write("mine.sh", f"{FIX}{TEST}{also}")
    done = shop.spawn("run", "night", "--rounds", "2", "--", "sh", "mine.sh", timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    assert committed(shop) == ["shop.py", "test_shop.py"]
