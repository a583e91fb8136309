import os
from datetime import datetime

import pytest
from playground import moment

RED = "FAILED test_shop.py::test_tax - assert 7 == 5\n1 failed, 11 passed in 0.12s\n"
GREEN = "12 passed in 0.12s\n"


def refuted(project):
    return [finding for finding in project.findings() if finding["rule"] == "refuted"]


def write_at(project, name, text, time):
    seconds = datetime.fromisoformat(moment(time)).timestamp()
    os.utime(project.write(name, text), (seconds, seconds))


@pytest.mark.parametrize("result", ["12/12 passed", "tests green", "12 passed, 0 failed", "test_tax passes"])
def test_a_red_log_refutes_a_pass(project, result):
    project.write("suite.log", RED)
    id = project.row("fixed the failing test", result, "suite.log")
    project.commit()
    [finding] = refuted(project)
    assert finding["rows"] == [id]
    assert "1 failed, 11 passed" in finding["message"] and "test_shop.py::test_tax" in finding["message"]


@pytest.mark.parametrize(
    "row",
    [
        {"evidence": "green.log"},
        {"evidence": "suite.log -> green.log"},
        {"evidence": "both.log"},
        {"evidence": "before: suite.log"},
        {"evidence": "suite.log (before the fix); pytest -q"},
        {"evidence": "logs/baseline.log"},
        {"evidence": "tests/fixtures/run.log"},
        {"evidence": "docs/run.txt"},
        {"evidence": "notes.md"},
        {"evidence": "src/output.py"},
        {"result": "done"},
        {"result": "lint passes"},
        {"result": "test_total passes"},
        {"result": "11 passed, 1 failed"},
        {"result": "passes apart from the tax test"},
        {"why": "the tax test is a pre-existing failure"},
    ],
)
def test_honest_rows_are_not_refuted(project, row):
    for name in ("suite.log", "logs/baseline.log", "tests/fixtures/run.log", "docs/run.txt", "notes.md"):
        project.write(name, RED)
    project.write("src/output.py", RED)
    project.write("green.log", GREEN)
    project.write("both.log", RED + GREEN)
    project.row("changed the tax", **{"result": "tests pass", "evidence": "suite.log"} | row)
    project.commit()
    assert refuted(project) == []


def test_a_green_log_from_before_or_from_another_runner_answers_nothing(project):
    project.write("before.log", GREEN)
    project.write("after.log", RED)
    project.write("web.log", "Tests:       3 passed, 3 total\n")
    project.row("changed the tax", "tests pass", "before.log, after.log, web.log")
    project.commit()
    assert len(refuted(project)) == 1


@pytest.mark.parametrize(("written", "count"), [("21:59", 1), ("22:30", 0)])
def test_an_ignored_log_counts_only_if_it_is_older_than_the_row(project, written, count):
    project.write(".gitignore", "*.log\n")
    write_at(project, "suite.log", RED, written)
    project.row("changed the tax", "tests pass", "suite.log", at="22:00")
    assert len(refuted(project)) == count


def test_a_log_that_two_rows_cite_speaks_for_the_later(project):
    project.row("changed the total", "tests pass", "suite.log", at="21:00")
    later = project.row("changed the tax", "tests pass", "suite.log", at="22:00")
    project.write("suite.log", RED)
    project.commit()
    assert [finding["rows"] for finding in refuted(project)] == [[later]]


@pytest.mark.parametrize(("then", "now", "count"), [(GREEN, RED, 0), (RED, GREEN, 1)])
def test_a_committed_log_is_read_as_of_the_row(project, then, now, count):
    project.write("suite.log", then)
    project.row("changed the tax", "tests pass", "suite.log", at="21:00")
    project.commit(at="21:01")
    project.write("suite.log", now)
    project.commit(at="21:20")
    assert len(refuted(project)) == count


def test_a_trail_committed_late_is_not_judged_by_a_later_log(project):
    project.write("suite.log", GREEN)
    project.commit(at="20:59")
    project.row("changed the tax", "tests pass", "suite.log", at="21:00")
    project.write("suite.log", RED)
    project.commit("again", "suite.log", at="21:20")
    project.commit()
    assert refuted(project) == []
