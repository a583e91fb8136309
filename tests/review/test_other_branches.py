"""Under a base, an untracked trail counts only on the branch that it was logged on."""

import pytest

import decisionlog

BASE = ("--base", "main")


@pytest.fixture
def left(project):
    """A failure that was logged on the branch `other`, in a trail that git ignores."""
    project.write(".gitignore", ".audit/\n")
    project.commit(at="2026-01-02T00:00:00Z")
    project.git("checkout", "-qb", "other")
    decisionlog.log("old", "verify", "ran the old suite", "the gate", "src/a.py", "3 failed")
    return project


def test_another_branchs_trail_and_its_flags_reach_neither_verdict_nor_comment(left):
    left.run("mark", "old:last", "flag")
    left.git("checkout", "-qb", "run", "main")
    decisionlog.log("new", "plan", "began again", "asked", "src/a.py", "noted")
    assert left.json("check", *BASE)["verdict"]["state"] == "unconfirmed"
    published = left.run("publish", "--dry-run", *BASE)
    assert "began again" in published.stdout
    assert "old" not in published.stdout
    assert "Left out runs of other branches, in .audit/old.tsv" in published.stderr
    assert left.rules("old", *BASE) == ["failed"]


@pytest.mark.parametrize("moves", [["branch -m run"], ["checkout -qb run"], ["checkout -q main", "checkout -q other"]])
def test_a_trail_follows_its_branch_when_that_is_renamed_or_built_on(left, moves):
    for move in moves:
        left.git(*move.split())
    assert left.rules(*BASE) == ["failed"]


def test_a_trail_counts_once_its_branch_is_merged_in(left):
    left.commit()
    left.git("checkout", "-qb", "run", "main")
    assert left.rules(*BASE) == []
    left.git("merge", "-q", "other")
    assert "failed" in left.rules(*BASE)


def test_work_that_began_on_the_default_branch_counts(project):
    decisionlog.log("night", "verify", "ran the suite", "the gate", "src/a.py", "3 failed")
    project.git("checkout", "-qb", "run")
    assert project.rules(*BASE) == ["failed"]


def test_the_reflog_places_rows_that_another_tool_wrote(project):
    def switch(time, *args):
        project.git("checkout", "-q", *args, env={"GIT_COMMITTER_DATE": f"2026-03-01T{time}:00Z"})

    switch("20:00", "-b", "other")
    project.row("ran the old suite", "3 failed", at="20:30", trail="old")
    switch("21:00", "-b", "run", "main")
    project.row("ran the new suite", "2 failed", at="21:30", trail="new")
    assert [finding["trail"] for finding in project.findings(*BASE)] == [".audit/new.tsv"]


def test_a_row_from_the_second_in_which_head_was_detached_is_kept(project):
    at = {"GIT_COMMITTER_DATE": "2026-03-01T22:00:00Z"}
    project.git("checkout", "-qb", "run", env={"GIT_COMMITTER_DATE": "2026-03-01T20:00:00Z"})
    project.row("tracked work", at="20:30")
    project.commit(at="21:00")
    project.git("checkout", "-q", "main", env={"GIT_COMMITTER_DATE": "2026-03-01T21:30:00Z"})
    project.git("checkout", "-q", "--detach", "run", env=at)
    project.row("logged in the job", trail="job", at="22:00")
    assert "logged in the job" in project.out("report", "--base", "main")
