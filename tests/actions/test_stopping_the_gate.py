"""The gate never waits for a person, and nothing of it is left once it is stopped."""

import json
import os
import signal
import subprocess

import pytest
from playground import DECLOG

# A plain child, one that ignores the request to stop, an orphan, and one in a session of its own.
TREE = 'exec 3>"$LIFELINE"; (trap "" TERM INT HUP; sleep 600) & (sleep 600 &); setsid sleep 600 & echo up >&3; wait'


def set_gate(project, *commands, minutes=60):
    project.write(".audit/config.toml", f"[gate]\ncommands = {json.dumps(commands)}\nminutes = {minutes}\n")
    project.commit("gate", at="2026-01-02T00:00:00Z")
    project.git("checkout", "-qb", "run")


@pytest.fixture
def lifeline(tmp_path, monkeypatch):
    """A named pipe. Reading it ends only when every process that opened it has gone."""
    path = tmp_path / "lifeline"
    os.mkfifo(path)
    monkeypatch.setenv("LIFELINE", str(path))
    return path


def test_the_gate_gets_no_input_and_is_told_that_nobody_is_there(project):
    set_gate(project, 'cat && test "$CI" = 1')
    with subprocess.Popen([*DECLOG, "verify", "night"], stdin=subprocess.PIPE) as declog:
        assert declog.wait(60) == 0


@pytest.mark.parametrize("ending", ["limit", signal.SIGTERM, signal.SIGINT])
def test_a_stopped_gate_leaves_no_process_and_neither_fails_nor_passes(project, lifeline, ending):
    set_gate(project, f'trap "exit 0" TERM INT; {TREE}', "touch second", minutes=0.03 if ending == "limit" else 60)
    with subprocess.Popen([*DECLOG, "verify", "night", "--base-tests"]) as declog, lifeline.open() as pipe:
        assert pipe.readline() == "up\n"
        if ending != "limit":
            declog.send_signal(ending)
        assert pipe.read() == ""
    [row] = project.rows("night")
    assert declog.returncode == 1 and not (project.path / "second").exists()
    assert "did not finish" in row["result"] and row["outcome"] == "unverified"
    assert project.rules() == ["unfinished"] and project.json("check")["verdict"]["state"] == "look"


def test_the_limit_holds_for_a_gate_that_closed_its_output_and_ignores_signals(project):
    set_gate(project, "exec >&- 2>&-; trap '' TERM; sleep 600", minutes=0.01)
    project.write(".audit/config.toml", "[gate]\nminutes = 600\n")
    assert "[gate] minutes" in project.spawn("verify", "night", timeout=60).stderr


def test_a_gate_dies_with_declog(project, lifeline):
    set_gate(project, 'exec 3>"$LIFELINE"; sleep 1; echo up >&3; sleep 600')
    with subprocess.Popen([*DECLOG, "verify", "night"]) as declog, lifeline.open() as pipe:
        pipe.readline()
        declog.kill()
        assert pipe.read() == ""


@pytest.mark.parametrize("first", ["exit 1", "echo '1 failed in 0.1s'; sleep 600"])
def test_an_unfinished_run_hides_no_failure(project, monkeypatch, first):
    set_gate(project, 'eval "$STEP"', minutes=0.02)
    for step in (first, "echo '2 passed in 0.1s'; sleep 600"):
        monkeypatch.setenv("STEP", step)
        project.run("verify", "night", status=1)
    assert project.json("check")["verdict"]["state"] == "stop"


def test_a_later_pass_answers_an_unfinished_run(project, monkeypatch):
    set_gate(project, 'eval "$STEP"')
    for step, status in (("kill -TERM $$", 1), ("true", 0)):
        monkeypatch.setenv("STEP", step)
        project.run("verify", "night", status=status)
    assert [row["outcome"] for row in project.rows("night")] == ["unverified", "pass"]
    assert project.json("check")["verdict"]["state"] == "confirmed"


@pytest.mark.parametrize("minutes", ["0", "-1", "nan", "true", '"5"'])
def test_a_limit_is_a_number_above_zero(project, minutes):
    set_gate(project, "true", minutes=minutes)
    assert "a number above 0" in project.run("verify", "night", status=2).stderr
