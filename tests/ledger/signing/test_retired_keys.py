"""A key whose `valid-before` has passed. The list is committed at 20:00, and the key is valid until 22:00."""

from contextlib import chdir
from datetime import UTC, datetime

import pytest
from playground import Project, moment

LIST = ".audit/allowed_signers"


def approve(project, decision, at):
    project.run("approve", project.row(decision, "proposed"), "--yes")
    project.commit(at=at)


def retire(project, at, time=None):
    time = time or f"{datetime.fromisoformat(moment('22:00')).astimezone(UTC):%Y%m%d%H%M}Z"
    project.write(LIST, project.read(LIST).replace('"declog"', f'"declog",valid-before="{time}"'))
    project.commit("retire the key", at=at)


def merge(project, branch, at):
    project.git("merge", "-q", "--no-ff", "--no-commit", branch)
    project.commit("merge", at=at)


def in_force(project):
    context = project.out("context")
    return [word for word in ("tabs", "Postgres") if word in context]


@pytest.fixture
def main(signing):
    signing.git("checkout", "-q", "main")
    approve(signing, "Use tabs", "21:00")
    return signing


@pytest.mark.parametrize("at", ["21:30", "23:00"])
def test_what_was_on_the_default_branch_by_then_keeps_counting(main, at):
    retire(main, at)
    assert in_force(main) == ["tabs"] and "unsigned" not in main.rules()


def test_what_came_after_that_time_does_not_count(main):
    main.commit(at="22:30")
    approve(main, "Keep Postgres", "21:10")
    retire(main, "23:00")
    assert in_force(main) == ["tabs"] and "unsigned" in main.rules()


def test_a_branch_that_was_merged_after_that_time_gains_nothing(main):
    main.git("checkout", "-qb", "late")
    approve(main, "Keep Postgres", "21:10")
    main.git("checkout", "-q", "main")
    merge(main, "late", "22:30")
    retire(main, "23:00")
    assert in_force(main) == ["tabs"]


@pytest.mark.parametrize("retired_at", ["21:30", "23:00"])
def test_a_backdated_commit_gains_nothing_on_its_branch_or_once_it_is_merged(main, retired_at):
    retire(main, retired_at)
    main.git("checkout", "-qb", "late")
    approve(main, "Keep Postgres", "21:40")
    assert in_force(main) == ["tabs"]
    main.git("branch", "-f", "main")
    assert in_force(main) == ["tabs"]


@pytest.mark.parametrize("retires_it_too", [False, True])
def test_a_backdated_branch_that_becomes_the_first_parent_gains_nothing(main, retires_it_too):
    main.git("branch", "late")
    retire(main, "23:00")
    main.git("checkout", "-q", "late")
    approve(main, "Keep Postgres", "21:10")
    if retires_it_too:
        retire(main, "21:20")
    merge(main, "main", "21:30")
    main.git("branch", "-f", "main")
    assert in_force(main) == ["tabs"]


def test_a_key_that_was_never_listed_gains_nothing(main, keys, monkeypatch):
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "agent"))
    approve(main, "Keep Postgres", "21:10")
    retire(main, "23:00")
    assert in_force(main) == ["tabs"]


@pytest.mark.parametrize(("time", "expected"), [("20010101", []), ("20019999", []), ("29990101", ["tabs"])])
def test_other_times(main, time, expected):
    retire(main, "23:00", time)
    assert in_force(main) == expected


def test_a_shallow_clone_says_that_it_cannot_tell(main, tmp_path):
    retire(main, "23:00")
    main.git("clone", "-q", "--depth=1", f"file://{main.path}", str(tmp_path / "shallow"))
    with chdir(tmp_path / "shallow"):
        assert "cannot tell" in Project(tmp_path / "shallow").run("check", status=2).stderr
