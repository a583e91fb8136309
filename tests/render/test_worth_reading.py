import pytest

ADMISSION = "mentions a moved pass mark"
REVERSAL = "takes something back"
GOAL = "Done means p95 is under 200 ms"


@pytest.fixture
def night(project):
    project.row(GOAL, phase="start")
    id = project.row("lowered the coverage threshold", evidence="")
    project.row("went back to polling", evidence="")
    project.row("ran the suite", "12 passed")
    return id


@pytest.mark.parametrize("command", [("check",), ("report", "--format", "markdown"), ("report", "--format", "html")])
def test_each_is_listed_once_on_the_first_screen_and_once_under_worth_reading(project, night, command):
    before, _, after = " ".join(project.out(*command).split()).partition("Worth reading")
    after = after.partition('id="row-')[0]  # the page also sets each finding beside its row
    assert (after.count(ADMISSION), after.count(REVERSAL)) == (1, 1)
    assert (before.count(ADMISSION), before.count(REVERSAL)) == (1, 1) and "Needs attention" not in before


def test_json_lists_them_with_their_places_until_a_mark_clears_one(project, night):
    found = project.json("check")
    assert found["verdict"]["state"] == "look"
    assert [text.split(": ")[0] for text in found["worth_reading"]] == [".audit/t.tsv:3", ".audit/t.tsv:4"]
    project.run("mark", night, "ok")
    (remaining,) = project.json("check")["worth_reading"]
    assert REVERSAL in remaining


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_a_report_sets_the_goal_beside_the_ending(project, night, form):
    head = project.out("report", "--format", form).partition("run ended" if form == "markdown" else "it ended")[2]
    assert head.index("Goal") < head.index(GOAL) < head.index("ran the suite")


def test_check_and_its_json_give_the_goal(project, night):
    assert f"Goal: {GOAL} · `t` on `main`" in " ".join(project.out("check").split())
    assert project.json("check")["runs"][0]["goal"] == GOAL


def test_the_context_keeps_the_goal_once_however_long_the_run(project, night):
    for last in ("1", "9"):
        assert project.out("context", "--task", "t", "--last", last).count(GOAL) == 1
