"""Trails in other worktrees, in packages and in submodules."""

import shutil

import pytest
from playground import Project

import decisionlog
from decisionlog.cli.agents.mcp_tools import Tools
from decisionlog.trail.paths import find_root

FAILED = "3 tests failed"


def repository(path):
    path.mkdir()
    made = Project(path)
    made.git("init", "-q", "-b", "main")
    made.git("config", "user.name", "Test Runner")
    made.git("config", "user.email", "runner@example.com")
    made.write("core/lib.py", "x = 1\n")
    made.commit("first", at="2026-01-01T00:00:00Z")
    return made


def add_worktree(project, folder, branch):
    project.git("worktree", "add", "-q", str(folder), "-b", branch)
    return Project((project.path / folder).resolve())


def add_submodule(project, library):
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.path), "lib")
    project.commit("add the library", at="2026-01-02T00:00:00Z")
    inner = Project(project.path / "lib")
    inner.git("config", "user.name", "Test Runner")
    inner.git("config", "user.email", "runner@example.com")
    return inner


def places(project, *args):
    return [(finding["rule"], finding["trail"]) for finding in project.findings(*args)]


@pytest.fixture
def helper(project):
    """A worktree whose run failed, and cites a file that only it has."""
    project.row("handed the work over")
    worktree = add_worktree(project, ".trees/w", "helper")
    worktree.write("only_here.py", "")
    worktree.failure = worktree.row("ran the tax suite", FAILED, "only_here.py", trail="night")
    return worktree


def test_a_worktrees_trail_is_judged_against_its_own_files(project, helper):
    assert places(project) == [("failed", ".trees/w/.audit/night.tsv")]
    checked = project.json("check")
    assert checked["verdict"]["state"] == "look"
    assert checked["verdict"]["reasons"][0].startswith("In `.trees/w`: ")
    assert [run["trail"] for run in checked["runs"]] == [".audit/t.tsv", ".trees/w/.audit/night.tsv"]
    assert ".trees/w/.audit/night.tsv:2: warning [failed]" in project.out("check")
    project.run("check", "--fail-on", "warning", status=1)


def test_every_front_end_has_the_worktrees_rows(project, helper):
    for args in (["show"], ["show", "night"], ["search", "tax"], ["recall", "tax"], ["show", "--row", helper.failure]):
        assert "ran the tax suite" in project.out(*args)
    for form in ("markdown", "html"):
        assert "In the worktree" in project.out("report", "--format", form)
        assert project.out("report", "--format", form).count("ran the tax suite") >= 2
    names = [".audit/t.tsv", ".trees/w/.audit/night.tsv"]
    assert [row["trail"] for row in project.json("report")["rows"]] == names
    assert [row.trail for row in decisionlog.read()] == names
    assert [finding.trail for finding in decisionlog.check() if finding.rule == "failed"] == names[1:]
    tools = Tools(find_root(), None, None, print)
    assert tools.check()["verdict"]["state"] == "look"
    assert tools.search_decisions("tax")["matches"] == 1
    assert "tax" not in str(Tools(find_root(), "another", None, print).check())


def test_a_mark_is_written_in_the_tree_that_holds_the_row(project, helper):
    project.run("mark", helper.failure, "ok")
    assert (helper.path / ".audit/reviews/night.tsv").exists()
    assert project.rules() == []


def test_a_base_a_named_trail_and_a_comment_leave_other_worktrees_out(project, helper):
    assert project.rules("--base", "main") == project.rules("t") == []
    assert "tax" not in project.out("publish", "--dry-run", "--base", "main")
    assert "tax" not in project.out("publish", "--dry-run")


def test_a_tracked_trail_is_shown_once_with_the_rows_that_a_worktree_adds(project):
    project.row("ran the suite", FAILED)
    project.commit()
    add_worktree(project, "../same", "same")
    longer = add_worktree(project, "../longer", "longer")
    assert len(project.rows()) == len(project.json("check")["runs"]) == 1
    longer.row("wrote the notes", evidence="src/nowhere.py", at="22:30")
    assert [row["decision"] for row in project.rows()] == ["ran the suite", "wrote the notes"]
    assert places(project) == [("failed", ".audit/t.tsv"), ("evidence-missing", f"{longer.path}/.audit/t.tsv")]


def test_an_idle_checkout_takes_its_worktrees_verdict(project):
    project.write(".audit/config.toml", '[gate]\ncommands = ["true"]\n')
    project.commit(at="2026-01-02T00:00:00Z")
    worktree = add_worktree(project, "../w", "work")
    assert worktree.spawn("verify", "night").returncode == 0
    project.run("check", "--require", "confirmed")


def test_a_worktree_that_is_gone_or_broken_stops_nothing(project, helper):
    shutil.rmtree(add_worktree(project, "../gone", "gone").path)
    helper.write(".audit/config.toml", "not toml")
    assert "In .trees/w: No rule could run." in project.run("check").stderr


def test_a_report_of_many_trees_keeps_to_its_size(project, helper):
    for number in range(200):
        helper.row(f"step {number}", FAILED, trail="night")
    for size in (5000, 12_000):
        text = project.out("report", "--max-bytes", size)
        assert len(text.encode()) <= size
        assert "`.trees/w`" in text


@pytest.mark.parametrize("ignored", ["", ".audit/\n", "*.tsv\n"])
def test_a_packages_trail_cites_the_packages_files(project, ignored):
    project.write(".gitignore", ignored)
    project.git("checkout", "-qb", "run")
    project.write("packages/api/src/a.py", "line\n" * 9)
    project.commit(at="21:59")
    project.row("ran the api suite", FAILED, "src/a.py:2", trail="packages/api/.audit/api.tsv")
    assert places(project) == places(project, "api") == [("failed", "packages/api/.audit/api.tsv")]
    assert project.json("report")["rows"][0]["pointers"][0]["status"] == "found"
    assert project.json("check")["changes"][-1]["rows"] == [project.rows()[0]["id"]]


def test_a_packages_own_output_marks_and_removal_count(project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DECLOG_DIR", str(project.path / "api/.audit"))
        project.spawn("exec", "api", "verify", "ran it", "the gate", "--", "sh", "-c", "echo hello")
        project.run("mark", "api:last", "flag")
    next((project.path / "api/.audit/output/api").glob("*.log")).write_text("other")
    assert project.rules() == ["output-altered"]
    assert "flagged" in project.out("check", status=1)
    project.commit()
    project.git("rm", "-rq", "api")
    project.commit()
    assert "trail-removed" in project.rules()


@pytest.mark.parametrize("place", ["tests/cases/shop", "src/__fixtures__", "vendor/lib", "a/node_modules/b", "build"])
def test_fixtures_and_vendored_folders_are_read_only_by_name(project, place):
    project.write(".gitignore", "/build/\n")
    project.row("ran the suite", FAILED, trail=f"{place}/.audit/t.tsv")
    project.commit()
    assert project.rows() == project.rules() == []
    assert project.rules(f"{place}/.audit/t.tsv") == ["failed"]


def test_trails_named_from_several_repositories_are_each_checked_in_their_own(project, tmp_path):
    project.row("here", evidence="core/lib.py")
    names = []
    for name in ("one", "two"):
        other = repository(tmp_path / name)
        other.row(name, evidence=f"core/lib.py; src/a.py; commit {other.git('rev-parse', 'HEAD')}")
        names.append(f"{other.path}/.audit/t.tsv")
    assert places(project, *names) == [("evidence-missing", name) for name in names]
    assert [row["trail"] for row in project.rows(*names)] == names
    statuses = [each["status"] for each in project.json("check", names[0], "t")["evidence"]]
    assert statuses == ["missing", "found", "missing", "found"]


def test_under_a_base_a_submodule_answers_for_what_the_branch_added(project, tmp_path):
    library = repository(tmp_path / "library")
    library.row("an old run", FAILED, "core/lib.py", trail="old")
    library.commit()
    inner = add_submodule(project, library)
    assert places(project) == [("failed", "lib/.audit/old.tsv")]
    assert places(project, "--base", "main") == places(project, "--base", "main~") == []
    project.git("checkout", "-qb", "run")
    inner.row("a new run", FAILED, "core/lib.py", trail="new")
    inner.commit()
    project.commit()
    assert places(project, "--base", "main") == [("failed", "lib/.audit/new.tsv")]
    assert "a new run" in project.out("publish", "--dry-run", "--base", "main")


def test_a_submodules_files_and_commits_are_not_missing(project, tmp_path):
    library = repository(tmp_path / "library")
    library.write("old.py", "")
    library.commit()
    inner = add_submodule(project, library)
    project.git("checkout", "-qb", "run")
    inner.write("core/lib.py", "x = 2\n")
    inner.git("rm", "-q", "old.py")
    sha = inner.commit(at="21:50")
    project.commit("bump", at="21:55")
    project.row("edited the library", evidence="lib/core/lib.py:1")
    project.row("fixed it", evidence=f"commit {sha[:9]}; lib/old.py; lib/core/*.py")
    assert project.rules("--base", "main") == []
    project.row("invented", evidence="lib/core/none.py; commit 1234abcd9")
    assert project.rules("--base", "main") == ["evidence-missing"] * 2
    project.git("submodule", "-q", "deinit", "-f", "lib")
    assert project.rules("--base", "main") == []


def test_a_worktrees_trail_is_seen_after_its_file_is_cleaned_away(project):
    worktree = add_worktree(project, "../w", "work")
    worktree.spawn("log", "night", "verify", "ran the tax suite", "the gate", "src/a.py", FAILED)
    worktree.git("clean", "-fdxq")
    assert "failed" in project.rules()
    assert "ran the tax suite" in project.out("show", "night")


def test_a_git_hooks_variables_do_not_lead_another_tree_here(project, helper, monkeypatch):
    helper.commit(at="21:00")
    helper.row("a later step", evidence="only_here.py", at="22:30", trail="night")
    expected = project.json("check")
    monkeypatch.setenv("GIT_DIR", str(project.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert project.json("check") == expected
