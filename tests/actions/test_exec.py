import hashlib
import os
import select
import shlex
import signal
import subprocess
import sys
import time

import pytest
from playground import DECLOG

from decisionlog import process
from decisionlog.process import Launch
from decisionlog.run.content.manifest import read_manifest
from decisionlog.trail.kept_files import Hashes, hash_fields
from decisionlog.trail.paths import find_root

EXEC = ["exec", "t", "verify", "ran it", "the gate", "--"]


def kept(project):
    row = project.rows()[-1]
    return row, project.path / row["evidence"].split(";")[0]


def test_output_status_and_commit_are_the_real_ones(project):
    done = project.spawn(*EXEC, "sh", "-c", 'echo "$1"; echo err >&2; exit 7', "-", "$HOME; {x}")
    row, path = kept(project)
    assert (done.returncode, done.stdout, done.stderr) == (7, "$HOME; {x}\n", f"err\n{row['id']}\n")
    assert sorted(path.read_text().splitlines()) == ["$HOME; {x}", "err"]
    assert row["fields"]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert row["fields"]["command"].endswith("'$HOME; {x}'") and row["result"].startswith("exit 7 after ")
    assert project.git("rev-parse", "--short", "HEAD") in row["evidence"]


def test_altered_output_is_an_error_that_superseding_does_not_clear(project):
    project.spawn(*EXEC, "echo", "2 failed")
    assert project.rules() == []
    kept(project)[1].write_text("all passed\n")
    project.spawn(*EXEC, "echo", "2 failed")
    assert [(f["rule"], f["lines"]) for f in project.findings()] == [("output-altered", [2])]


def test_a_missing_command_leaves_a_row(folder):
    assert folder.spawn(*EXEC, "no-such-program").returncode == 127
    assert kept(folder)[0]["outcome"] == "fail"


def test_a_signal_leaves_a_row(folder):
    with subprocess.Popen([*DECLOG, *EXEC, "sh", "-c", "echo up; exec sleep 60"], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGTERM)
    row = kept(folder)[0]
    assert (job.returncode, row["outcome"]) == (143, "fail") and "SIGTERM" in row["result"]


def test_huge_output_keeps_its_head_and_tail(folder):
    done = folder.spawn(*EXEC, sys.executable, "-c", "print('first', 'x' * 9_000_000, 'last')")
    row, path = kept(folder)
    text = path.read_text()
    assert len(done.stdout) > 9_000_000 > 3 * len(text) and row["outcome"] == "pass"
    assert text.startswith("first") and text.endswith("last\n") and "left out" in text and "left out" in row["result"]


def test_a_daemon_left_behind_does_not_hold_it_up(folder):
    assert folder.spawn(*EXEC, "sh", "-c", "sleep 20 & echo started", timeout=15).stdout == "started\n"


def test_a_row_that_would_be_refused_runs_nothing(folder):
    assert folder.spawn("exec", "t", "p", "", "w", "--", "touch", "ran").returncode == 2
    assert not (folder.path / "ran").exists()


def test_status_3_when_it_cannot_log(folder):
    folder.write(".audit", "in the way")
    done = folder.spawn(*EXEC, "true")
    assert done.returncode == 3 and "ran it" in done.stderr


def test_a_command_needs_its_two_dashes(folder):
    for rest in (["true"], ["stray", "--", "true"]):
        assert "`--`" in folder.run("exec", "t", "p", "d", "false", *rest, status=2).stderr
    assert folder.rows() == []


def in_shell(words, then):
    """declog's exit status and what the pipeline printed, when the shell text `then` follows the command."""
    line = f"{shlex.join([*DECLOG, *words])} {then}; exit ${{PIPESTATUS[0]}}"
    done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=60)
    assert "Traceback" not in done.stderr and "Unexpected" not in done.stderr
    return done.returncode, done.stdout


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_reader_that_leaves_changes_neither_status_nor_output(folder):
    assert in_shell([*EXEC, "sh", "-c", "seq 100000; exit 7"], "2>&1 | head -1") == (7, "1\n")
    row, path = kept(folder)
    assert row["result"].startswith("exit 7 ") and path.read_text().endswith("\n100000\n")


def test_endless_output_ends_once_its_reader_has_left(folder):
    assert in_shell([*EXEC, "yes"], "| head -1") == (141, "y\n")
    assert "cut off" in kept(folder)[0]["result"]


@pytest.mark.parametrize(("will_end", "endless"), [(False, True), (True, False)])
def test_only_a_check_is_waited_for_without_a_reader(monkeypatch, will_end, endless):
    monkeypatch.setattr(process, "_MOST_UNREAD_SECONDS", -1)
    reader, writer = os.pipe()
    os.close(reader)
    stream = process.Passthrough(writer, lambda: False, will_end=will_end)
    stream.write(b"tick")
    os.close(writer)
    assert stream.seems_endless == endless
    assert Launch.from_words(["pytest", "-q"] if will_end else ["tail", "-f", "log"]).will_end == will_end


def test_sigterm_ends_it_while_nobody_takes_its_output(folder):
    reader, writer = os.pipe()
    with subprocess.Popen([*DECLOG, *EXEC, "yes"], stdout=writer, stderr=writer) as job:
        try:
            wait_for(lambda: not select.select([], [writer], [], 0)[1])
            job.terminate()
            assert job.wait(30) == 143
        finally:
            os.close(reader)
            os.close(writer)
    assert "SIGTERM" in kept(folder)[0]["result"]


@pytest.mark.parametrize("closed", ["<&- >&- 2>&-", ">&-", "2>/dev/full"])
def test_closed_streams_change_no_status(folder, closed):
    assert in_shell(["log", "t", "p", "chose it", "w", "e", "open"], closed)[0] == 0
    assert in_shell([*EXEC, "sh", "-c", "cat; echo out; echo err >&2; exit 7"], f"</dev/null {closed}")[0] == 7
    assert in_shell(["check", "--fail-on", "warning"], closed)[0] == 1
    assert in_shell(["show", "--no-such-flag"], closed)[0] == 2
    assert [row["decision"] for row in folder.rows()] == ["chose it", "ran it"]


def test_piped_output_is_utf8_whatever_the_locale(folder):
    folder.row("café ✓")
    done = folder.spawn("show", env=os.environ | {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}, encoding="utf-8")
    assert "café ✓" in done.stdout


def test_a_background_process_outlives_it(folder):
    server = "(while [ ! -e go ]; do sleep 0.05; done; seq 100000; echo log >&2; touch lived) &"
    assert folder.spawn(*EXEC, "sh", "-ec", server, timeout=30).returncode == 0
    folder.write("go", "")
    wait_for((folder.path / "lived").exists)


def test_a_killed_run_is_reported_until_it_is_run_again(project):
    command = [*EXEC, "sh", "-c", "echo up; read line || true"]
    with subprocess.Popen([*DECLOG, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        assert project.rules() == [] and project.git("status", "--porcelain") == ""
        job.kill()
        job.wait()
        [finding] = project.findings()
    assert (finding["rule"], finding["trail"]) == ("never-ended", ".audit/t.tsv") and "echo up" in finding["message"]
    project.git("switch", "-qc", "other")
    assert project.rules() == []
    project.git("switch", "-q", "main")
    project.spawn(*EXEC, "true")
    assert project.rules("t") == ["never-ended"]
    project.run("mark", finding["fingerprint"], "ok")
    assert project.rules() == []
    project.spawn(*command, input="")
    assert project.findings("--all") == []


UNTIDY = b"a b  \r\n\tc\t\n50%\r100% \n2 passed in 0.1s \n\n"


@pytest.mark.parametrize(
    ("printed", "stored", "altered"),
    [
        (UNTIDY, b"a b\r\n\tc\n50%\r100%\n2 passed in 0.1s\n\n", False),
        (UNTIDY, b"a b\r\n\tc\r\n50%\r\n100%\r\n2 passed in 0.1s\r\n", False),
        (b"ok", b"ok\n", False),
        (b"one\ntwo\n", b"one\r\ntwo\r\n", False),
        (b"\n", b"", False),
        (UNTIDY, UNTIDY.replace(b"2 p", b"3 p"), True),
        (UNTIDY, UNTIDY.replace(b"a b", b"ab"), True),
        (UNTIDY, UNTIDY + b"more\n", True),
    ],
)
def test_only_white_space_at_the_ends_of_lines_may_change(printed, stored, altered):
    assert Hashes(*hash_fields(printed).values()).match(stored) != altered


def test_a_hook_that_tidies_kept_files_alters_nothing(project):
    project.spawn(*EXEC, "printf", "2 passed in 0.1s  \\n\\n")
    row, path = kept(project)
    path.write_text("2 passed in 0.1s\n")
    manifest = path.with_name(f"{row['fields']['manifest']}.json")
    manifest.write_text(manifest.read_text() + "\n")
    assert project.rules() == [] and read_manifest(find_root(), str(manifest))
    project.run("report", "-o", "page.html")
    assert "the output as it was kept is not here" not in project.read("page.html")


def test_output_of_a_row_without_the_trimmed_hash_is_compared_with_its_commit(project):
    output = project.write(".audit/output/t/old.log", "2 passed  \n")
    digest = hashlib.sha256(output.read_bytes()).hexdigest()
    project.row("ran it", "exit 0 after 0.1 s", f".audit/output/t/old.log {{command: true; sha256: {digest}}}")
    project.commit()
    output.write_text("2 passed\n")
    assert project.rules() == []
    output.write_text("3 passed\n")
    assert project.rules() == ["output-altered"]
