"""What a person decided reaches the next run, and the run cannot decide for them."""

import subprocess

import pytest
from playground import LOG_SH, Project

from decisionlog.cli.agents.mcp_tools import Tools
from decisionlog.trail.paths import find_root


def reject(project, decision, *options):
    return project.out("reject", project.row(decision, "proposed"), "--why", "too fiddly", "--yes", *options)


def test_a_plain_rejection_is_in_the_context_and_a_repeat_is_warned_of(folder):
    reject(folder, "Add navigation dots")
    assert "Add navigation dots, because: too fiddly" in folder.out("context")
    assert "too fiddly" in folder.run("propose", "next", "ui", "Add navigation dots", "why").stderr
    assert "too fiddly" in folder.run("log", "next", "ui", "add navigation dots", "why", "", "proposed").stderr
    assert folder.run("propose", "next", "ui", "Do not add navigation dots", "why").stderr == ""


@pytest.mark.parametrize(
    ("text", "is_blocked"),
    [
        ("added navigation dots", True),
        ("Adding a navigation dot", True),
        ("did not add navigation dots", False),
        ("removed the navigation dots", False),
        ("added navigation dots; took them out again", False),
    ],
)
def test_another_tense_repeats_a_barred_idea(folder, text, is_blocked):
    reject(folder, "Add navigation dots", "--do-not-resurface")
    assert bool(folder.run("propose", "next", "ui", text, "why", status=None).exit_code) == is_blocked


@pytest.mark.parametrize("task", [(), ("--task", "t"), ("--task", "new-task")])
def test_an_open_flag_reaches_every_run_and_says_whether_it_was_answered(folder, task):
    row = folder.row("cached the page", "open")
    folder.run("mark", row, "flag", "--note", "needs a load test")
    assert "needs a load test [not answered]" in folder.out("context", *task)
    answer = folder.out("resolve", row, "load test passes")
    assert f"needs a load test [answered by {answer}" in folder.out("context", *task)
    folder.run("mark", row, "ok")
    assert "needs a load test" not in folder.out("context", *task)


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_older_worktree_sees_rulings_and_flags(project, monkeypatch, is_committed):
    older = Project(project.path.parent / "older")
    project.git("worktree", "add", "-q", str(older.path))
    reject(project, "Add navigation dots", "--do-not-resurface")
    project.run("mark", project.row("cached the page"), "flag", "--note", "needs a load test")
    if is_committed:
        project.commit()
    monkeypatch.chdir(older.path)
    assert "navigation dots" in older.out("context") and "needs a load test" in older.out("context")
    older.run("propose", "next", "ui", "Add navigation dots", "why", status=1)
    older.run("log", "t", "ui", "added navigation dots", "why", "", "done")
    assert "resurfaced" in older.rules("t")


def test_init_lets_two_branches_rule_and_mark_and_either_may_merge_first(project):
    project.run("init")
    assert "kept    .audit/.gitattributes" in project.out("init")
    proposal = project.row("Use tabs", "proposed")
    project.run("track", "t")
    project.commit()
    for branch, ruling, mark in (("one", ["approve"], "ok"), ("two", ["reject", "--why", "no"], "flag")):
        project.git("checkout", "-qb", branch, "main")
        project.run(*ruling, proposal, "--yes")
        project.run("mark", proposal, mark)
        project.run("track", "t")
        project.commit()
    seen = []
    for first, second in (("one", "two"), ("two", "one")):
        project.git("checkout", "-q", "--detach", first)
        project.git("merge", "--no-edit", second)
        seen.append(project.out("context"))
        assert project.rules() == []
    assert seen[0] == seen[1] and "Recently rejected" in seen[0] and "Flagged" in seen[0]


def test_recall_says_why_an_attempt_was_reverted(folder):
    folder.run("resolve", folder.row("cache pages in Redis"), "reverted", "--why", "evicted at peak")
    attempt = folder.row("shard the queue")
    folder.row("Reverted that", "done", f"{{supersedes: {attempt}}}", why="order was lost")
    assert "reverted because: evicted at peak" in folder.out("recall", "Redis")
    assert folder.json("recall", "shard queue")["rows"][0]["reverted_because"] == "order was lost"


@pytest.mark.parametrize(
    ("result", "is_raised"),
    [
        ("approved by the user", True),
        ("APPROVED", True),
        ("the owner agreed", True),
        ("got the go-ahead", True),
        ("not approved", False),
        ("will do it once approved", False),
        ("needs to be approved", False),
        ("replaced by the approved plan", False),
        ("withdrawn", False),
    ],
)
def test_a_proposal_closed_as_approved_needs_a_ruling(folder, result, is_raised):
    proposal = folder.row("Drop the tax function", "proposed")
    folder.run("resolve", proposal, result)
    assert ("self-approved" in folder.rules()) == is_raised
    folder.run("approve", proposal, "--yes")
    assert "self-approved" not in folder.rules()


def test_a_mark_made_on_the_branch_is_named_in_the_headline(project):
    project.git("checkout", "-qb", "run")
    project.run("mark", project.row("ported it", "FAIL", "by eye"), "ok")
    headline = project.out("report", "--base", "main").splitlines()[0]
    assert "ok mark made on this branch" in headline and "✅" not in headline
    assert project.json("report", "--base", "main")["level"] == "warning"


@pytest.mark.parametrize(
    "trail", [".audit/approved/decisions.tsv", "src/../.audit/reviews/t.tsv", "link/decisions.tsv", "alias.tsv"]
)
def test_log_sh_refuses_what_a_reviewer_decided(project, trail):
    reject(project, "Use tabs")
    (project.path / "link").symlink_to(".audit/approved")
    (project.path / "alias.tsv").symlink_to(".audit/approved/decisions.tsv")
    done = subprocess.run([LOG_SH, trail, "p", "Use spaces", "w", "", "approved"], capture_output=True, text=True)
    assert done.returncode == 2 and "Use spaces" in done.stderr
    assert "spaces" not in project.out("context")


def test_log_sh_still_writes_to_a_folder_that_is_only_called_reviews(folder):
    subprocess.run([LOG_SH, "docs/reviews/t.tsv", "p", "Use spaces", "w", "", "done"], check=True)
    assert "Use spaces" in folder.read("docs/reviews/t.tsv")


def test_a_scoped_agent_supersedes_only_its_own_rows(folder):
    one, two = (Tools(find_root(), name, None, print) for name in ("one", "two"))
    one.log_decision("t", "db", "ran the migration", "why", result="FAIL")
    two.log_decision("t", "db", "ran the migration", "why", result="open")
    two.log_decision("t", "db", "ran the migration", "why", result="passed")
    two.log_decision("t", "db", "supersedes line 2", "why")
    assert [row["state"] for row in folder.rows()] == ["standing", "superseded", "standing", "standing"]
    one.log_decision("t", "db", "ran the migration", "why", result="passed")
    assert folder.rows()[0]["state"] == "superseded"
