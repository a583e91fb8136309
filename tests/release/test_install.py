"""The product as a user gets it: from a wheel or a git URL, with no extras, outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from playground import LOG_SH, TOP


def sh(*args, status=0, **options):
    done = subprocess.run([str(arg) for arg in args], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.install
def test_a_wheel_and_a_git_url_work_without_extras(project, tmp_path, monkeypatch):
    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(TOP, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "dist"))
    for args in (["init"], ["add", "."], ["-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "x"]):
        sh("git", *args, cwd=source)
    sh(sys.executable, "-m", "build", source, "--outdir", tmp_path / "dist")
    sh(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet", "--no-compile"]
    monkeypatch.delenv("DECLOG_SEMANTIC")
    monkeypatch.setenv("PATH", f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for origin in ([*(tmp_path / "dist").glob("*.whl")], ["--force-reinstall", "--no-deps", f"git+{source.as_uri()}"]):
        sh(*pip, *origin)
        shutil.rmtree(project.path / ".audit", ignore_errors=True)
        sh("declog", "init", "--agent", "claude", "--workflow")
        assert project.read(".audit/log.sh").startswith(LOG_SH.read_text())  # a stamp follows
        sh("declog", "log", "t", "db", "added an index", "slow page", "src/a.py:2", "FAIL")
        assert "[failed]" in sh("declog", "check")
        assert "added an index" in sh("declog", "report", "--format", "html")
        assert "added an index" in sh("declog", "recall", "index")
        assert "mcp extra" in sh("declog", "mcp", status=2)
        assert "semantic extra" in sh("declog", "recall", "index", "--semantic", status=2)
        assert "decisionlog[embeddings]" in sh("declog", "recall", "index", "--semantic", status=2)
        assert shown_by_the_reviewer("added an index")


def shown_by_the_reviewer(text):
    ours, theirs = os.openpty()
    screen = b""
    with subprocess.Popen(["declog", "review"], stdin=theirs, stdout=theirs, stderr=theirs) as job:
        os.close(theirs)
        while text.encode() not in screen:
            screen += os.read(ours, 65536)
        job.kill()
    os.close(ours)
    return text.encode() in screen
