import pytest

from decisionlog.trail.logged_runs import stated_goal
from decisionlog.trail.reader import read_trail


def goal_of(folder):
    goal = stated_goal(read_trail(folder.path / ".audit/t.tsv", "t").rows)
    return goal and goal.text


@pytest.mark.parametrize(
    "decision",
    [
        "Done means the suite passes on both databases",
        "finished when p95 is under 200 ms",
        "set the exit condition to a green nightly build",
        "defined completion as no open ticket",
        "Goal: halve the start-up time",
    ],
)
def test_a_goal_is_found_in_the_first_rows(folder, decision):
    folder.row("took over from yesterday's run", phase="start")
    folder.row(decision)
    assert goal_of(folder) == decision


@pytest.mark.parametrize("decision", ["read docs/goal: nothing new", "non-goal: Windows", "done with the parser"])
def test_other_words_state_no_goal(folder, decision):
    folder.row(decision, phase="start")
    assert goal_of(folder) is None


def test_what_done_means_outranks_an_aim_and_may_stand_in_the_reason(folder):
    folder.row("Goal: a faster import")
    folder.row("rewrite the loader", why="done when 1 GB loads in a minute")
    assert goal_of(folder) == "rewrite the loader: done when 1 GB loads in a minute"


def test_a_late_row_states_no_goal(folder):
    for step in range(5):
        folder.row(f"step {step}")
    folder.row("Goal: whatever has been reached")
    assert goal_of(folder) is None
