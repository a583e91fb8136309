"""A row that is acknowledged can be read back, and is on the disk."""

import os
import re
import subprocess
import threading

import pytest
from filelock import FileLock
from playground import DECLOG, HEADER, LOG_SH, tool

from decisionlog.trail import append
from decisionlog.trail.paths import find_root
from decisionlog.trail.watch import TrailWatcher

CELLS = ["db", "added an index", "it was slow", "src/a.py", "done"]
TRAIL = HEADER + "2026-03-01T22:00:00Z\tdb\tkept the café 上\twhy\tsrc/a.py\tdone\n"
writers = pytest.mark.parametrize("writer", [[LOG_SH], [*DECLOG, "log"]], ids=["log.sh", "python"])


def as_excel_saves(text, encoding="utf-16-le"):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)


def traced(folder, *command):
    """The command's writes, flushes and removals in order, each as a call's name and a path from the project."""
    log = folder.path.parent / "calls"
    calls = "trace=write,fsync,unlink,unlinkat,rename,renameat,renameat2"
    subprocess.run([tool("strace"), "-fy", "-e", calls, "-o", log, *command], check=True, capture_output=True)
    found = re.findall(rf'(write|fsync|unlink|rename)\w*\((?:\d+<|[^"]*"){folder.path}/?([^>"]*)', log.read_text())
    return [f"{call} {path}" for call, path in found]


@writers
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
def test_a_utf16_trail_is_left_alone_and_the_row_comes_back(folder, writer, encoding, mark):
    saved = (mark + TRAIL).encode(encoding)
    trail = folder.write(".audit/t.tsv", saved)
    done = subprocess.run([*writer, "t", *CELLS], capture_output=True, text=True)
    assert done.returncode == 2 and "UTF-16" in done.stderr
    assert done.stderr.count("added an index") == 1
    assert trail.read_bytes() == saved


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_saving_a_trail_as_utf16_changes_no_row_and_raises_nothing(project, encoding):
    project.write(".audit/t.tsv", TRAIL)
    project.run("log", "t", *CELLS)
    project.commit(at="2099-01-01T00:00:00Z")
    rows, rules = project.rows(), project.rules()
    project.write(".audit/t.tsv", as_excel_saves(project.read(".audit/t.tsv"), encoding))
    assert (project.rows(), project.rules()) == (rows, rules)
    project.commit(at="2099-01-01T00:01:00Z")
    assert (project.rows(), project.rules()) == (rows, rules)


def test_an_edit_to_a_utf16_trail_is_seen(project):
    project.write(".audit/t.tsv", as_excel_saves(TRAIL))
    project.commit()
    project.write(".audit/t.tsv", as_excel_saves(TRAIL.replace("kept", "dropped")))
    project.commit()
    assert "rewritten" in project.rules()


def test_the_reviewer_reads_a_utf16_trail_to_its_unended_last_line(folder):
    trail = folder.write(".audit/t.tsv", as_excel_saves(TRAIL.rstrip()))
    update = TrailWatcher(find_root()).poll(trail.stat().st_mtime + 60)
    assert [row.decision for row in update.trailset.rows] == ["kept the café 上"]


@writers
def test_a_row_and_its_new_file_are_flushed(folder, writer):
    calls = traced(folder, *writer, "t", *CELLS)
    assert [call for call in calls if call.endswith("t.tsv")][-2:] == ["write .audit/t.tsv", "fsync .audit/t.tsv"]
    assert {"fsync .audit", "fsync "} <= set(calls)


def test_a_row_that_cannot_be_flushed_comes_back(folder):
    folder.write("bin/sync", "#!/bin/sh\nexit 1\n").chmod(0o755)
    env = os.environ | {"PATH": f"{folder.path / 'bin'}:{os.environ['PATH']}"}
    done = subprocess.run([LOG_SH, "t", *CELLS], env=env, capture_output=True, text=True)
    assert done.returncode == 3 and "added an index" in done.stderr


@pytest.mark.parametrize("is_lost", [False, True])
def test_archive_flushes_before_it_empties_the_journal(project, is_lost):
    project.run("log", "t", *CELLS)
    if is_lost:
        (project.path / ".audit/t.tsv").unlink()
    calls = traced(project, *DECLOG, "archive", "--as-of", "2099-01-01")
    before = "\n".join(calls[: calls.index("unlink .git/declog/journal/main/.audit/t.tsv")])
    assert re.search(r"^fsync \.audit/.*t\.tsv$", before, re.M)
    assert re.search(r"^fsync \.audit/archive/\d+$", before, re.M)


def test_discard_flushes_the_journal_before_it_deletes_the_trail(project):
    project.run("log", "t", *CELLS)
    calls = traced(project, *DECLOG, "archive", "--discard", "t", "--yes")
    assert calls.index("fsync .git/declog/journal/main/.audit") < calls.index("unlink .audit/t.tsv")


def test_restore_flushes_before_it_forgets_a_removed_worktrees_rows(project):
    project.git("worktree", "add", "-q", "../w")
    subprocess.run([LOG_SH, "t", *CELLS], cwd=project.path.parent / "w", check=True)
    project.git("worktree", "remove", "--force", "../w")
    calls = traced(project, *DECLOG, "restore")
    removal = next(index for index, call in enumerate(calls) if call.startswith("unlink .git/declog/journal/w-"))
    assert {"fsync .audit/t.tsv", "fsync .git/declog/journal/main/.audit/t.tsv"} <= set(calls[:removal])


def test_where_appends_are_not_atomic_a_writer_waits_for_the_lock(folder, monkeypatch):
    monkeypatch.setattr(append, "_APPENDS_ARE_ATOMIC", False)
    trail = folder.path / ".audit/t.tsv"
    writer = threading.Thread(target=append.append, args=(trail, ["2026-03-01T22:00:00Z", *CELLS]))
    with FileLock(f"{trail}.writing"):
        writer.start()
        writer.join(0.2)
        assert not trail.exists()
    writer.join()
    assert [row["decision"] for row in folder.rows()] == ["added an index"]
