"""A repository or a trail that cannot be read never passes."""

import os

import pytest

from decisionlog.trail.paths import find_root
from decisionlog.trail.watch import TrailWatcher


@pytest.fixture
def branch(project):
    """A branch that deletes a test, and has no trail."""
    project.write("tests/test_a.py", "def test_one():\n    assert 1 == one\n")
    project.commit(at="2026-01-02T00:00:00Z")
    project.git("checkout", "-q", "-b", "work")
    project.write("tests/test_a.py", "\n")
    project.commit()
    return project


def lose(project, name):
    sha = project.git("rev-parse", name)
    (project.path / ".git/objects" / sha[:2] / sha[2:]).unlink()


def garble(name):
    return lambda project, patch: project.write(f".git/{name}", "[garbage")


FAULTS = {
    "another owner": (lambda project, patch: patch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"), "safe.directory"),
    "no git": (lambda project, patch: patch.setenv("PATH", "/nowhere"), "git is not installed"),
    "HEAD": (garble("HEAD"), "git refuses"),
    "config": (garble("config"), "bad config"),
    "branch": (garble("refs/heads/work"), "the commit that is checked out"),
    "commit": (lambda project, patch: lose(project, "HEAD"), "the commit that is checked out"),
}
DEEPER_FAULTS = {
    "index": garble("index"),
    "tree": lambda project, patch: lose(project, "HEAD:tests"),
    "old tree": lambda project, patch: lose(project, "main:tests"),
    "old file": lambda project, patch: lose(project, "main:tests/test_a.py"),
    "old commit": lambda project, patch: lose(project, "main"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("has_trail", [False, True])
def test_an_unreadable_repository_is_a_stop(branch, monkeypatch, fault, has_trail):
    if has_trail:
        branch.row("tidied")
    spoil, cause = FAULTS[fault]
    spoil(branch, monkeypatch)
    assert cause in " ".join(branch.out("check", status=1).split())
    assert branch.json("check", *["t"] * has_trail)["verdict"]["state"] == "stop"
    assert "Stop" in branch.out("publish", "--dry-run", "--base", "main", status=1)
    assert "cannot be read" in branch.out("report", "--format", "html")
    assert {run["verdict"]["state"] for run in branch.json("inbox")["runs"]} == {"stop"}


@pytest.mark.parametrize("fault", DEEPER_FAULTS)
def test_damage_that_is_met_later_fails_too(branch, monkeypatch, fault):
    DEEPER_FAULTS[fault](branch, monkeypatch)
    done = branch.spawn("check", "--base", "main")
    assert done.returncode and "git" in done.stderr and "Traceback" not in done.stderr, done.stdout


def test_the_branch_cannot_turn_the_rule_off(branch, monkeypatch):
    branch.write(".audit/config.toml", '[rules]\nunreadable = "off"\n')
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert branch.rules("--base", "main") == ["unreadable"]


@pytest.mark.parametrize("is_new_repository", [False, True])
def test_no_repository_and_no_commits_are_fine(folder, is_new_repository):
    if is_new_repository:
        folder.git("init", "-q")
    folder.write("src/a.py", "one = 1\n")
    folder.row("tidied")
    assert folder.json("check")["verdict"]["state"] == "unconfirmed"


@pytest.mark.parametrize("place", [".", "../w"])
def test_an_unreadable_trail_is_a_stop_and_is_in_the_inbox(project, place):
    project.git("worktree", "add", "-q", "../w")
    project.write(f"{place}/.audit/night.tsv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    project.run("check", status=1)
    (finding,) = project.findings()
    assert (finding["rule"], finding["level"]) == ("unreadable", "error") and "not text" in finding["message"]
    (run,) = project.json("inbox")["runs"]
    assert (run["trail"], run["verdict"]["state"]) == (".audit/night.tsv", "stop")
    assert "night" in project.out("inbox")


def test_the_reviewers_rules_hear_of_an_unreadable_trail(project):
    trail = project.write(".audit/night.tsv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    update = TrailWatcher(find_root()).poll(trail.stat().st_mtime + 60)
    assert list(update.trailset.unreadable) == [".audit/night.tsv"]


def test_a_folder_of_trails_that_may_not_be_read_is_not_an_empty_one(project, monkeypatch):
    project.row("tidied")
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: not str(path).endswith(".audit"))
    assert "permission denied" in project.run("check", status=3).stderr
    assert [run["verdict"]["state"] for run in project.json("inbox")["runs"]] == ["stop"]
