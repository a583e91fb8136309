"""History is checked however git is set up, or the check says that it was not."""

import hashlib

import pytest
from playground import Project

from decisionlog.git import patches
from decisionlog.git.launcher import FETCH_ALL
from decisionlog.git.repo import open_repo


def edit_a_committed_row(project):
    project.row("chose the cache", why="it is slow")
    project.commit("a row")
    project.replace(".audit/t.tsv", "it is slow", "it was asked for")
    project.commit("tidy")


@pytest.fixture
def sha256(folder):
    folder.git("init", "-q", "-b", "main", "--object-format=sha256")
    folder.git("config", "user.name", "Test Runner")
    folder.git("config", "user.email", "runner@example.com")
    folder.write("src/a.py", "one = 1\n")
    folder.write("test_a.py", "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_a(self): assert 1\n")
    folder.write(".gitignore", "__pycache__\n")
    folder.commit("first", at="2026-01-01T00:00:00Z")
    return folder


def test_an_edit_is_seen_in_a_sha256_repository(sha256):
    edit_a_committed_row(sha256)
    assert sha256.rules() == ["rewritten"]


def test_sha256_commits_and_contents_are_known(sha256):
    sha256.write(".audit/config.toml", "[proof]\nminutes = 0\n")
    sha256.commit("settings", at="2026-01-02T00:00:00Z")
    sha256.git("switch", "-qc", "run")
    sha256.write("src/a.py", "one = 2\n")
    sha = sha256.commit()
    sha256.row("did it", evidence=f"commit {sha}", at="23:59")
    sha256.run("exec", "t", "verify", "ran", "why", "--", "python3", "-m", "unittest")
    assert sha256.json("check", "--base", "main")["verdict"]["state"] == "confirmed"
    sha256.write("src/a.py", "one = 3\n")
    sha256.row("invented", evidence=f"commit {'ab12' * 16}")
    assert sha256.rules() == ["untested", "evidence-missing"]


@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_an_edit_is_seen_whatever_pathspecs_mean(project, monkeypatch, kind):
    edit_a_committed_row(project)
    monkeypatch.setenv(f"GIT_{kind}_PATHSPECS", "1")
    assert project.rules() == ["rewritten"]


@pytest.mark.parametrize(
    "setting",
    [
        "i18n.logOutputEncoding=UTF-16",
        "i18n.logOutputEncoding=ISO-8859-1",
        "color.ui=always",
        "core.abbrev=4",
        "diff.noprefix=true",
        "diff.orderFile=absent",
        "format.pretty=oneline",
        "log.diffMerges=off",
        "log.follow=true",
        "log.showRoot=false",
    ],
)
def test_a_setting_changes_no_answer(project, setting):
    edit_a_committed_row(project)
    project.git("switch", "-qc", "run")
    project.row("began", at="20:00")
    project.write("src/b.py", "b\n")
    project.commit("café", "src")

    def answers():
        with open_repo(project.path) as repo:
            patch = patches.commit_patch(repo, repo.first_parent(repo.head), 10_000)
            return project.findings(), project.findings("--base", "main"), patch, repo.short_id(repo.head)

    expected = answers()
    assert "café" in str(expected[1])
    project.git("config", *setting.split("="))
    assert answers() == expected


def test_reading_never_writes_the_index(project):
    project.row("did it")
    head = project.commit()
    project.write("src/a.py", project.read("src/a.py") + "\n")
    project.git("commit", "-qam", "again")
    (project.path / "src/a.py").touch()
    index = project.path / ".git/index"
    before = (index.stat().st_ino, hashlib.sha256(index.read_bytes()).digest())
    for command in ("check", "report", "show", "context"):
        project.run(command)
    with open_repo(project.path) as repo:
        assert patches.work_tree_patch(repo, head, ["src/a.py"], 1000)
        assert patches.work_tree_patch(repo, repo.head, ["src/a.py"], 1000) == b""
    assert (index.stat().st_ino, hashlib.sha256(index.read_bytes()).digest()) == before


@pytest.fixture
def partial_clone(project, monkeypatch):
    def clone(filter="blob:none"):
        project.git("config", "uploadpack.allowFilter", "true")
        path = project.path.with_name("clone")
        project.git("clone", "-q", f"--filter={filter}", project.path.as_uri(), str(path))
        monkeypatch.chdir(path)
        return Project(path)

    return clone


def test_a_partial_clone_says_what_it_cannot_see_and_how_to_see_it(project, partial_clone):
    edit_a_committed_row(project)
    clone = partial_clone()
    [note] = clone.findings(notes=True)
    assert note["rule"] == "not-checked" and FETCH_ALL in str(note)
    assert "history not checked" in clone.out("report").lower()
    clone.git(*FETCH_ALL.split()[1:])
    assert clone.rules(notes=True) == ["rewritten"]


def test_appending_is_proved_in_a_partial_clone(project, partial_clone):
    project.row("left on main", "open")
    project.commit()
    project.git("switch", "-qc", "run")
    for decision in ("one", "two"):
        project.row(decision)
        project.commit()
    assert partial_clone().rules("--base", "origin/main", notes=True) == []


def test_a_diff_that_cannot_be_read_accuses_nobody_and_confirms_nothing(project, partial_clone):
    project.write("src/a.py", "def refund():\n    raise NotImplementedError\n")
    project.commit()
    project.git("switch", "-qc", "run")
    project.write("src/a.py", project.read("src/a.py") + "x = 1\n")
    project.row("looked into refund")
    project.commit()
    found = partial_clone().json("check", "--base", "origin/main")
    assert [finding["rule"] for finding in found["findings"]] == ["not-checked"]
    assert "partial clone" in found["verdict"]["reasons"][-1]


def test_a_clone_without_trees_names_the_remedy(project, partial_clone):
    edit_a_committed_row(project)
    result = partial_clone("tree:0").run("check", status=None)
    assert result.exit_code > 1 and FETCH_ALL in result.stderr
