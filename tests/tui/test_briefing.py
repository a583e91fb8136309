"""The briefing's goal, and its list of what the run owned up to."""

import pytest
from tui.driving import reviewing


@pytest.mark.parametrize("opening", ["done means p95 is under 200 ms", "Goal: done means p95 is under 200 ms"])
async def test_the_goal_stands_under_the_verdict_on_a_small_screen(project, opening):
    project.row(opening, phase="start")
    project.row("ran the suite", "12 passed")
    async with reviewing(size=(80, 24)) as session:
        first, second, *_ = session.pane.splitlines()
        assert "Unconfirmed: " in first and "Goal: done means p95 is under 200 ms" in second
        assert session.page.count("Goal") == 1


async def test_admissions_and_reversals_are_listed_once_until_they_are_accepted(project):
    project.row("lowered the coverage threshold", evidence="")
    project.row("went back to polling", evidence="")
    project.row("ran the suite", "12 passed")
    async with reviewing() as session:
        before, _, after = session.page.partition("Worth reading")
        assert (after.count("admitted"), after.count("reversed")) == (1, 1)
        assert "In full" not in before and "Notes" not in after
        await session.press("n")
        assert session.decision == "lowered the coverage threshold"
        await session.press("a", "escape")
        assert "admitted" not in session.page and "reversed" in session.page
