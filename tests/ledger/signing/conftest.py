import os
import subprocess

import pytest
from playground import tool


@pytest.fixture
def keys(tmp_path):
    for name in ("owner", "agent"):
        subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    return tmp_path


@pytest.fixture
def signing(project, keys, monkeypatch):
    """On a branch of a project that lists the owner's key, with that key in use."""
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "owner"))
    project.run("init", "--signing")
    project.commit("list the signers", at="20:00")
    project.git("checkout", "-qb", "run")
    return project


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Counts the runs of ssh-keygen that hold a word."""
    spy = tmp_path / "spy" / "ssh-keygen"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$2" >>"$0.log"\nexec {tool("ssh-keygen")} "$@"\n')
    spy.chmod(0o755)
    spy.with_suffix(".log").touch()
    monkeypatch.setenv("PATH", f"{spy.parent}:{os.environ['PATH']}")
    return lambda word: spy.with_suffix(".log").read_text().split().count(word)
