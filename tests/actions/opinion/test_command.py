"""The user's command, with small scripts as the model."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest
from playground import DECLOG

from decisionlog.actions.opinion.command import model_named_by

READER = """
import json, re, sys
packet = sys.stdin.read()
id, decision = re.search(r"^row (\\w+).*\\n.*\\n  decision: (.*)", packet, re.M).groups()
print(packet)
print(json.dumps([{"row": id, "quote": decision, "why": "It stands out."}]))
"""


@pytest.fixture
def reader(tmp_path):
    script = tmp_path / "reader.py"
    script.write_text(READER)
    return [sys.executable, str(script)]


@pytest.fixture
def lifeline(tmp_path):
    """A named pipe. Reading it ends only when every process that opened it has gone."""
    path = tmp_path / "lifeline"
    os.mkfifo(path)
    return path


def test_the_packet_is_piped_to_the_command_and_its_echo_is_no_answer(night, reader):
    night.row('said {"points": []}')
    assert "Stored 1 point from the model reader.py" in night.out("second-opinion", "--", *reader)
    assert "no complete JSON" in night.run("second-opinion", "--", "cat", status=2).stderr


def test_the_command_may_come_from_the_environment_but_not_from_the_settings(night, reader, monkeypatch):
    night.write(".audit/config.toml", '[second-opinion]\ncommand = "touch ran"\n')
    night.run("second-opinion", status=2)
    assert not (night.path / "ran").exists()
    night.write(".audit/config.toml", "")
    monkeypatch.setenv("DECLOG_SECOND_OPINION", shlex.join(reader))
    assert "Stored 1 point" in night.out("second-opinion", "t")
    night.run("second-opinion", "--packet", "--", "cat", status=2)


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("echo $ANSWER; echo not logged in >&2; exit 7", 3, 'exit status 7, saying "not logged in"'),
        ("kill -9 $$", 3, "killed by SIGKILL"),
        ("true", 2, "The answer is empty"),
        (r"printf 'fine \377'", 2, "no complete JSON"),
        ("yes", 3, "printed over 4 MiB"),
    ],
)
def test_a_bad_command_gets_a_clear_error_and_writes_nothing(night, monkeypatch, script, status, message):
    monkeypatch.setenv("ANSWER", json.dumps([night.on_row]))
    assert message in night.run("second-opinion", "--", "sh", "-c", script, status=status).stderr
    assert night.git("status", "--porcelain") == ""


def test_a_missing_command(night):
    assert "Cannot run `no-such-model`" in night.run("second-opinion", "--", "no-such-model", status=2).stderr


def test_a_command_need_not_read_a_large_packet_or_wait_for_its_children(night):
    for number in range(100):
        night.row(f"step {number} " + "word " * 300)
    assert "Stored 0 points" in night.out("second-opinion", "--", "sh", "-c", "sleep 600 & echo '[]'")


@pytest.mark.parametrize("ending", ["timeout", signal.SIGTERM, signal.SIGINT])
def test_a_hanging_command_is_killed_with_its_children(night, lifeline, ending):
    limit = "1" if ending == "timeout" else "600"
    words = ["second-opinion", "--timeout", limit, "--", "sh", "-c", 'exec 3>"$0"; sleep 600 & wait', lifeline]
    with subprocess.Popen([*DECLOG, *words], stderr=subprocess.PIPE, text=True) as declog, lifeline.open() as pipe:
        if ending != "timeout":
            declog.send_signal(ending)
        assert pipe.read() == ""
        assert ("timed out after 1 s" in declog.stderr.read()) == (ending == "timeout")
    assert declog.returncode and night.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/claude -p", "claude"),
        ("llm -m gpt-5 --key abc", "llm gpt-5"),
        ("env KEY=abc npx codex exec --model=o3", "codex o3"),
        ("python3 -m judge", "judge"),
        ("sh -c 'curl -H abc'", "sh"),
    ],
)
def test_the_name_comes_from_the_command(command, name):
    assert model_named_by(shlex.split(command)) == name
