"""The reviewer, with trails in other worktrees and in packages."""

from playground import Project
from tui.driving import reviewing


def failing_worktree(project):
    project.git("worktree", "add", "-q", "../w", "-b", "helper")
    worktree = Project(project.path.parent / "w")
    worktree.write("only_here.py", "tax = 7\n")
    worktree.row("ran the tax suite", "3 tests failed", "only_here.py:1", trail="night")
    return worktree


async def test_another_worktrees_trail_is_listed_opened_and_marked_there(project):
    project.row("handed the work over")
    worktree = failing_worktree(project)
    async with reviewing() as session:
        await session.until(lambda: "night look" in session.page)
        await session.press("t", "down", "enter")
        await session.until(lambda: "t unconfirmed · in project" in session.page)
        await session.press("n")
        assert session.decision == "ran the tax suite"
        assert "tax = 7" in session.page
        await session.press("a")
        assert (worktree.path / ".audit/reviews/night.tsv").exists()
        await session.press("escape", "t", "down", "enter")
        await session.until(lambda: session.listed == ["handed the work over"])


async def test_it_opens_where_the_only_trail_is(project):
    failing_worktree(project)
    async with reviewing() as session:
        assert session.listed == ["ran the tax suite"]
    project.row("split the package", trail="api/.audit/api.tsv")
    async with reviewing() as session:
        assert session.listed == ["split the package"]
