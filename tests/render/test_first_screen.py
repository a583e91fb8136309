"""`check`, the comment and the page open on the same things, in the same order."""

import sys

import pytest
from rendering import Page, render

CAVEAT = "a naive default is passed through without tz"


def first_screen(project, front_end, *args):
    if front_end == "check":
        text = project.out("check", *args).partition("In full")[0]
    elif front_end == "markdown":
        text = render(project.out("report", "--format", "markdown", *args).partition("<details>")[0]).text
    else:
        body = project.out("report", "--format", "html", *args).partition("<body>")[2]
        text = Page(body.partition("<h2")[0]).text
    return " ".join(text.replace("`", "").split())


def in_order(text, *parts):
    places = [text.find(part) for part in parts]
    return -1 not in places and places == sorted(places)


@pytest.fixture(params=["check", "markdown", "html"])
def front_end(request):
    return request.param


@pytest.fixture
def bad_night(project):
    """Faults in the log come first in the trail, and the one that stops the run comes last."""
    project.write("shop.py", "x = 1\n")
    project.commit()
    project.git("checkout", "-qb", "refunds")
    project.write("task.md", "# Add refunds\n\n- A refund is negative\n")
    project.run("brief", "t", "task.md")
    for number in range(3):
        project.run("log", "t", "build", f"step {number}", "why", f"src/gone{number}.py", "noted")
    project.run("log", "t", "design", "kept prices as integers", "floats drift", "shop.py", "chosen")
    project.run("log", "t", "caveat", CAVEAT, "the caller knows best", "shop.py", "noted")
    project.run("propose", "t", "scope", "drop the old endpoint", "nobody calls it")
    project.run("exec", "t", "verify", "ran the suite", "the gate", "--", sys.executable, "-c", "exit(1)", status=1)


def test_the_five_parts_come_in_order(project, bad_night, front_end):
    assert in_order(
        first_screen(project, front_end),
        *("Stop: ", "Add refunds", "on refunds", "1. missing A refund is negative"),
        *("Stop: A failure still stands", "An ask is not met", "To read", "changed (+"),
        *("Proposal: drop the old endpoint", f"Caveat: {CAVEAT}", "Choice: kept prices as integers"),
    )


def test_only_three_things_are_listed_and_the_rest_are_counted(project, bad_night, front_end):
    project.run("log", "t", "build", "lowered the coverage threshold", "it was in the way", "shop.py", "noted")
    screen = first_screen(project, front_end)
    listed = screen.partition("Worst first")[2].partition("To read")[0]
    assert "Stop: 7 warnings, and the code is not known to pass" in screen
    assert "Cites evidence" not in listed and listed.strip().endswith("And 4 more.")


def test_faults_in_the_work_outrank_those_in_the_log_and_one_kind_is_one_line(project, front_end):
    for trail in "abcd":
        project.row("cited it", evidence="src/gone.py", trail=trail)
    project.row("ported it", "FAIL", trail="z")
    screen = first_screen(project, front_end)
    assert in_order(screen, "Worst first", "A failure still stands", "Cites evidence that is not there (×4)")
    assert screen.count("Cites evidence that is not there") == 1
    assert project.rules()[0] == "failed"


def test_with_no_brief_the_first_row_stands_for_the_goal(project, front_end):
    project.row("move sessions to the database")
    project.row("wrote the migration")
    assert "Goal, by its first row: move sessions to the database" in first_screen(project, front_end)


def test_it_says_how_many_lines_to_read(half_tested, front_end):
    assert in_order(first_screen(half_tested, front_end), "To read", "1 of 3 changes proven", "Read ", "refund")


def test_the_inbox_and_json_name_a_waiting_proposal_even_once_its_run_is_signed_off(project):
    project.row("did the work")
    id = project.out("propose", "t", "scope", "drop the old endpoint", "nobody calls it").strip()
    waiting = {"kind": "proposal", "trail": ".audit/t.tsv", "row": id, "text": "drop the old endpoint"}
    assert project.json("check")["waiting"] == project.json("inbox")["runs"][0]["waiting"] == [waiting]
    assert "Proposal: drop the old endpoint" in project.out("inbox")
    project.run("sign-off", "t", "accept", "--yes")
    assert "Proposal: drop the old endpoint" in project.out("inbox")
    assert project.json("inbox")["proposals"] == [{"root": str(project.path), **waiting}]
    project.run("approve", id, "--yes")
    assert "Proposal" not in project.out("inbox") + project.out("check")


def test_a_finished_runs_changes_and_findings_are_no_part_of_a_later_runs(project, front_end):
    test = "def test_it():\n    assert 1 == 1\n"
    project.write("tests/test_a.py", test)
    project.commit(at="20:00")
    project.write("tests/test_a.py", "import pytest\n\n@pytest.mark.skip\n" + test)
    project.write("old.py", "x = 1\n")
    project.row("skipped it", evidence=f"commit {project.commit(at='21:00')}", trail="old", at="21:01")
    assert "tests-weakened" in project.rules()
    project.run("sign-off", "old", "accept", "--yes")
    project.write("tests/test_a.py", project.read("tests/test_a.py") + "# a note\n")
    project.row("noted it", evidence=f"commit {project.commit('note', 'tests', at='23:30')}", trail="new", at="23:31")
    screen = first_screen(project, front_end)
    assert "1 file changed (+1 −0)" in screen and "weakened" not in screen
    assert [each["finished"] for each in project.findings() if each["rule"] == "tests-weakened"] == [True]
