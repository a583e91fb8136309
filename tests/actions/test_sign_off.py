import pytest
from playground import Project


@pytest.fixture
def night(project):
    project.run("init")
    project.commit(at="19:00")
    project.git("checkout", "-qb", "run")
    project.write("src/a.py", "one = 11\n")
    project.row("raised one", evidence=f"commit {project.commit('raise', at='21:50')[:9]}")
    return project


def waiting(project, *folders):
    return [(run["trail"], run["verdict"]["state"]) for run in project.json("inbox", *folders)["runs"]]


def test_it_asks_first(night):
    assert "--yes" in night.run("sign-off", "t", "accept", status=2).stderr
    assert waiting(night) == [(".audit/t.tsv", "unconfirmed")]
    night.run("sign-off", "t", "accept", "--yes", "--by", "Ana")
    assert waiting(night) == [] and 'Accepted by "Ana"' in night.out("check")
    assert night.json("report", "--base", "main")["sign_offs"] == []


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.row("went on"),
        lambda project: project.write("src/a.py", "one = 12\n"),
        lambda project: project.write("src/new.py", "new = 1\n"),
        lambda project: project.git("revert", "--no-edit", "HEAD"),
        lambda project: project.replace(".audit/t.tsv", "done", "passed"),
    ],
)
def test_a_run_comes_back_when_it_changes(night, change):
    night.run("sign-off", "t", "accept", "--yes")
    change(night)
    assert len(waiting(night)) == 1


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_committing_merging_and_later_work_do_not_bring_it_back(night, how):
    night.write("src/b.py", "two = 2\n")
    night.run("sign-off", "t", "accept", "--yes")
    night.run("report", "-o", "../report.html")
    night.run("track", "t")
    night.commit("hand in", at="22:01")
    assert waiting(night) == []
    night.git("checkout", "-q", "main")
    night.git("merge", "--no-commit", how, "run")
    night.commit("land", at="22:30")
    night.write("src/a.py", "one = 99\n")
    night.commit("later", at="2026-03-09T00:00:00Z", author="Bo <bo@example.com>")
    assert waiting(night) == []


def test_two_trails_on_the_default_branch_are_signed_off_apart(project):
    for name, at in (("a", "21:00"), ("b", "21:00")):
        project.write(f"lib/{name}.py", "x = 1\n")
        sha = project.commit(name, "lib", at=at)
        project.row(f"wrote {name}", evidence=f"commit {sha[:9]}", trail=name, at=at)
    project.run("sign-off", "b", "accept", "--yes")
    assert [trail for trail, _ in waiting(project)] == [".audit/a.tsv"]


def test_a_rejection_reaches_the_next_run_until_it_is_accepted(night):
    night.row("checked it", "verified", "")
    night.run("sign-off", "t", "reject", "--note", "show the test", "--yes")
    assert "show the test" in night.out("context", "--task", "another")
    assert "show the test" in night.out("feedback") and "Run the check with `declog exec`" in night.out("feedback")
    assert night.json("feedback")["rejections"][0]["note"] == "show the test"
    night.run("sign-off", "t", "accept", "--yes")
    assert "show the test" not in night.out("context") + night.out("feedback")


def test_an_ok_on_the_answer_lifts_the_flag(night):
    night.run("mark", "t:2", "flag", "--note", "why")
    night.run("mark", night.out("resolve", "t:2", "because"), "ok")
    assert night.json("feedback") == {"flags": []} and night.rules() == []


def test_the_inbox_covers_worktrees_worst_first_and_names_what_is_broken(night, tmp_path):
    other = Project(tmp_path / "other")
    night.git("worktree", "add", "-q", str(other.path), "-b", "other", "main")
    other.row("ported it", "FAIL", trail="port")
    broken = Project(tmp_path / "broken")
    broken.write(".git/HEAD", "nonsense")
    unreadable = Project(tmp_path / "unreadable")
    unreadable.write(".audit/config.toml", "[rules")
    folders = (tmp_path / "absent", broken.path, unreadable.path, night.path, other.path)
    assert waiting(night, *folders) == [
        (".git", "stop"),
        (".git", "stop"),
        (".audit/port.tsv", "look"),
        (".audit/t.tsv", "unconfirmed"),
    ]
    assert night.json("inbox")["runs"][0]["root"] == str(other.path)
    said = night.run("inbox", *folders).stderr
    assert all(str(folder) in said for folder in folders[:3])
