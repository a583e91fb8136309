import subprocess
import sys

import pytest
from playground import CASES
from tui.driving import reviewing

from decisionlog.errors import InputError
from decisionlog.tui.app import make_app
from decisionlog.tui.model.row_filter import RowFilter


def many(project, rows=60):
    for n in range(rows):
        project.row(f"step {n}", at=f"22:{n:02}", phase="verify" if n % 10 == 0 else "build")


async def test_opens_on_the_briefing_of_the_last_trail_written(project):
    project.row("older work", "tests pass", trail="a")
    project.row("newer work", "in progress", trail="b", at="23:00")
    (project.path / ".audit/b.tsv").touch()
    async with reviewing() as s:
        assert s.main.row is None and s.listed == ["newer work"]
        for words in (
            "The run ended unfinished",
            "! Work was left unfinished",
            "1 row · ended on a claimed pass",
            "Not checked",
        ):
            assert words in s.page
        assert "! 1 to see" in s.drawn(s.main.heading)


async def test_keys_and_mouse_move(project):
    many(project)
    async with reviewing(size=(100, 24)) as s:
        moves = {"j": 0, "down": 1, "k": 0, "pagedown": 19, "up": 18, "ctrl+d": 37, "pageup": 18, "G": 59}
        for key, step in moves.items():
            await s.press(key)
            assert s.decision == f"step {step}"
            assert f"▸ · 22:{step:02} " in s.drawn(s.main.rows)
        await s.press("g")
        assert s.main.row is None
        await s.pilot.click(s.main.rows, (8, 3))
        assert s.decision == "step 2"
        await s.pilot.click(s.main.timeline, (99, 0))
        assert s.decision == "step 59"
        await s.press("b")
        assert "The run ended" in s.pane
        line = next(y for y, text in enumerate(s.pane.split("\n")) if "step 59" in text)
        await s.pilot.click(s.main.detail, (5, line))
        await s.settle()
        assert s.decision == "step 59"


async def test_a_chain_is_followed_both_ways_across_trails(project):
    first = project.row("use redis", trail="a")
    second = project.row("use files", evidence=f"{{supersedes: {first}}}", trail="b")
    project.row("use postgres", evidence=f"{{supersedes: {second}}}", trail="b")
    async with reviewing("b") as s:
        await s.press("G")
        assert all(name in s.page for name in ("use redis", "use files", "use postgres"))
        await s.press("s", "s")
        assert (s.decision, s.main.trail_view.name) == ("use redis", ".audit/a.tsv")
        assert ".audit/a.tsv" in s.main.snapshot.checked
        await s.press("s")
        assert "supersedes nothing" in s.toasts
        await s.press("S", "S")
        assert s.decision == "use postgres"


async def test_search_filter_and_trails(project):
    many(project, 21)
    project.row("elsewhere", trail="u")
    async with reviewing("t") as s:
        await s.press("slash", *"VERIFY :10", "enter")
        assert (s.listed, s.decision) == (["step 10"], "step 10")
        await s.press("escape", "slash", *"qq", "escape")
        assert len(s.listed) == 21 and s.app.is_running
        await s.press("f", "G", "enter")
        assert s.listed == ["step 0", "step 10", "step 20"]
        assert "3 matches: phase verify" in s.drawn(s.main.hints)
        await s.press("j", "escape")
        assert (len(s.listed), s.decision) == (21, "step 10")
        await s.press("t", "j", "enter")
        assert s.listed == ["elsewhere"]


async def test_help_theme_and_quit(project):
    project.row("one")
    async with reviewing(theme="light") as s:
        assert not s.app.current_theme.dark
        await s.press("T", "question_mark")
        assert s.app.current_theme.dark
        assert "Mark ok and move on" in str(s.app.screen.query_one("Static").content)
        await s.press("q")
        assert s.app.screen is s.main
        await s.pilot.press("q")
    assert s.app.return_code == 0


@pytest.mark.parametrize(
    ("size", "beside"), [((80, 24), False), ((200, 50), True), ((60, 30), False), ((20, 6), False)]
)
async def test_layout(project, size, beside):
    project.row("one", why="because " * 200 + "finally")
    async with reviewing(size=size) as s:
        await s.press("j")
        assert (s.main.detail.region.y == s.main.rows.region.y) == beside
        assert "finally" in s.page and "q quit" in s.drawn(s.main.hints)


async def test_a_long_row_scrolls(project):
    project.row("one", why="because " * 150 + "finally")
    async with reviewing(size=(80, 24)) as s:
        await s.press("j")
        assert "finally" not in s.pane
        await s.press("space", "J")
        assert "finally" in s.pane
        await s.press("K", "K")
        assert s.main.detail.top == 0
        await s.press("enter", "home", "down")
        assert (s.main.detail.top, s.decision) == (1, "one")
        await s.press("end", "ctrl+u", "ctrl+u", "enter")
        assert s.main.detail.top == 0 and not s.main.detail.inside


async def test_markup_and_escapes_are_only_text(project):
    project.write(".audit/[b]x.tsv", (CASES / "trails" / "markup.tsv").read_bytes())
    project.write("src/a.py", "x = '[/bold] \x1b]0;title\x07'\n")
    async with reviewing() as s:
        await s.press("j")
        assert "ran [/usr/bin/make] on list[str]" in s.pane and "[/bold]" in s.pane
        assert "[b]x" in s.drawn(s.main.heading)
        await s.press("x", *"[/i]", "enter", "t", "enter", "f", "escape")
        assert "[/i]" in s.page
        await s.press("j")
        assert "\x1b" not in s.app.export_screenshot() + s.pane


async def test_with_no_trail_it_says_how_to_start_and_waits(folder):
    async with reviewing() as s:
        await s.press(*"jnaxydets", "tab", "enter", "f", "enter")
        assert "declog log my-task" in s.page
        folder.row("the first")
        await s.until(lambda: s.listed)
        assert s.listed == ["the first"]


def test_refusals(project):
    assert "needs a terminal" in project.run("review", status=2).stderr
    with pytest.raises(InputError, match="no trail"):
        make_app(["absent"])


def test_the_first_frame_needs_no_git_pictures_or_rules(project):
    project.row("one")
    code = "import sys; from decisionlog.tui.app import make_app; make_app(); print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "textual.app" in loaded
    assert not loaded & {"git", "PIL", "pandas", "decisionlog.review.engine", "decisionlog.run.evidence.resolver"}


async def test_search_reads_a_query_as_the_command_does_and_finds_ids_times_and_commits(project):
    cafe = project.row("opened the café", at="20:00")
    project.write("lib/b.py", "quiet\n")
    sha = project.commit("add billing", "lib", at="21:00")
    project.row("tried redis", at="22:10")
    project.row("tried mongo", at="23:00")
    async with reviewing() as s:

        def found(query):
            return RowFilter(query).apply(s.main.snapshot, s.main.trail_view)[1:]

        first, commits, redis, mongo = s.main.rows.items[1:]
        assert found("redis OR mongo") == [redis, mongo]
        assert found(cafe[:7]) == [first]
        assert found("22:10") == found("2026-03-01T22") == [redis]
        assert found("billing") == found(sha[:7]) == [commits]
        await s.press("slash", *"cafe", "enter")
        assert s.listed == ["opened the café"]
