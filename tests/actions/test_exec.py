import hashlib
import signal
import subprocess
import sys

from playground import DECLOG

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
