"""Changes, verify, sign-off and the second review."""

import random

import pytest
from tui.driving import reviewing

from decisionlog.tui import keys


@pytest.fixture
def night(project):
    project.write(".audit/config.toml", '[gate]\ncommands = ["echo gate-ran"]\n')
    project.write("src/long.py", "".join(f"line_{n} = {n}\n" for n in range(40)))
    project.commit(at="19:00")
    project.git("checkout", "-qb", "run")
    for number, at in ((2, "21:00"), (30, "21:10")):
        project.replace("src/long.py", f"line_{number} = {number}\n", f"line_{number} = None\n")
        project.row(f"cleared line {number}", evidence=f"commit {project.commit('clear', 'src', at=at)[:9]}", at=at)
    project.write("tests/test_new.py", "def test_new():\n    assert 1 + 1 == 2\n")
    return project


def diff(session):
    return session.drawn(session.app.screen.diff)


async def test_changes_lists_unexplained_files_first_and_goes_from_each_hunk_to_its_row(night):
    async with reviewing(size=(80, 24)) as s:
        await s.press("c")
        first, second = s.drawn(s.app.screen.files).splitlines()
        assert "tests/test_new.py" in first and "no row test" in first and "src/long.py" in second
        await s.press("enter")
        assert "No row accounts" in s.toasts
        await s.press("n", "enter")
        assert s.decision == "cleared line 2"
        await s.press("c", "n", "n", "enter")
        assert s.decision == "cleared line 30"
        await s.press("C")
        assert "+line_30 = None" in diff(s) and "line_2 = None" not in diff(s)


async def test_the_briefing_says_what_the_diff_did(night):
    night.write("requirements.txt", "rich\n")
    async with reviewing() as s:
        assert "Dependencies added: rich" in s.page.replace("`", "")


async def test_a_tick_lasts_until_the_file_changes(night):
    async with reviewing() as s:
        await s.press("c", "a", "a")
    night.write("tests/test_new.py", "def test_new():\n    assert 2 + 2 == 4\n")
    async with reviewing() as s:
        await s.press("c")
        assert ["[x]" in line for line in s.drawn(s.app.screen.files).splitlines()] == [False, True]


async def test_a_flag_on_a_hunk_reaches_the_agent_and_is_lifted_with_its_answer(night):
    async with reviewing() as s:
        await s.press("c", "j", "n", "x", *"why", "enter")
        assert "⚑ why" in diff(s)
    assert "src/long.py:31" in night.out("feedback") and "why [not answered]" in night.out("context")
    assert night.json("check")["runs"][0]["verdict"]["state"] == "look"
    night.replace("src/long.py", "line_30 = None", "line_30 = 30")
    night.run("log", "t", "fix", "put it back", "asked", "src/long.py", "done")
    async with reviewing() as s:
        await s.press("n")
        assert s.decision == "put it back" and "no change to the code" not in s.page
        await s.press("a")
    assert night.json("feedback") == {"flags": []}


async def test_the_second_review_shows_only_what_is_new(night):
    night.run("mark", "t:2", "flag", "--note", "keep the value")
    night.run("resolve", "t:2", "Fixed")
    for name in ("one", "two"):
        night.run("log", "t", "fix", f"new {name}", "why", "", "noted")
    async with reviewing() as s:
        assert s.listed == ["cleared line 2", "new one", "new two"]
        assert 'keep the value ↳ Answered "Fixed", with no change to the code.' in s.page
        await s.press("G", "a", "b")
        assert "3 new rows since your last review" in s.page
        await s.press("n")
        assert s.main.row.result == "Fixed"
    night.replace("src/long.py", "line_2 = None", "line_2 = 2")
    async with reviewing() as s:
        assert "no change to the code" not in s.page
        await s.press("c")
        assert "+line_2 = 2" in diff(s) and "line_30" not in diff(s)
        await s.press("w", "j")
        assert "line_30" in diff(s)
        await s.press("escape", "n", "a")
    assert night.json("feedback") == {"flags": []}


async def test_verify_shows_the_command_before_it_runs(night):
    async with reviewing() as s:
        await s.press("v")
        assert "  $ echo gate-ran" in s.app.screen.lines
        await s.press("n")
        assert len(night.rows()) == 2
        await s.press("v", "y")
        await s.until(lambda: "passed on the final code" in s.page)
    assert night.rows()[-1]["fields"]["command"] == "echo gate-ran"


async def test_sign_off_asks_first_and_is_tied_to_what_was_on_the_screen(night):
    async with reviewing() as s:
        await s.press("o", "enter", "escape")
        assert len(night.json("inbox")["runs"]) == 1
        night.write("src/a.py", "changed = 'unseen'\n")
        await s.press("o", "y")
    assert "its content has changed" in night.out("inbox")


async def test_a_finding_on_a_branch_with_no_trail_can_be_reached_and_marked(project):
    project.write("tests/test_a.py", "def test_a():\n    assert 1 + 1 == 2\n\n\ndef test_b():\n    assert 2 * 2 == 4\n")
    project.commit()
    project.git("checkout", "-qb", "run")
    project.replace("tests/test_a.py", "def test_b", "@pytest.mark.skip\ndef test_b")
    project.commit()
    async with reviewing() as s:
        assert "Tests were weakened" in s.page
        await s.press("n", "x", *"no", "enter")
        assert "+@pytest.mark.skip" in s.page and project.json("feedback")["flags"][0]["note"] == "no"
        await s.press("a")
    assert project.rules() == [] and project.json("feedback") == {"flags": []}


async def test_times_are_local_and_titles_have_room(project, set_zone):
    set_zone("JST-9")
    title = "moved the session sweep out of the request handler"
    project.row(title, at="22:00")
    project.row("only a date", at="2026-03-02")
    async with reviewing(size=(80, 24)) as s:
        await s.press("j")
        assert f"07:00 build {title}" in s.drawn(s.main.rows) and "03-02" in s.drawn(s.main.rows)
        assert "Mar 02 07:00" in s.page and "src/a.py as it is now" in s.pane


async def test_two_quick_enters_in_the_ledger(project):
    project.row("use tabs", "proposed")
    async with reviewing() as s:
        await s.press("l")
        choices = s.app.screen.choices
        choices.action_select()
        choices.action_select()
        await s.settle()
        assert s.decision == "use tabs"


@pytest.mark.parametrize("size", [(20, 2), (3, 3), (4, 10)])
async def test_page_keys_in_a_menu_with_no_room(project, size):
    project.row("use tabs", "proposed")
    async with reviewing(size=size) as s:
        for menu in "ftl":
            await s.press(menu, "pagedown", "pageup", "escape")
        assert s.app.screen is s.main


@pytest.mark.parametrize(("seed", "size"), [(1, (80, 24)), (2, (12, 4)), (3, (150, 40))])
async def test_random_keys_crash_nothing_and_change_no_row(night, monkeypatch, seed, size):
    from textual import events

    monkeypatch.setattr("decisionlog.tui.external_programs.open_evidence", lambda *arguments: None)
    night.row("use tabs", "proposed")
    night.row("ran it", "FAIL", "src/gone.py")
    night.write(".git/info/exclude", "t.tsv")  # the offer to commit it would end the reviewer
    before = night.read(".audit/t.tsv")
    bound = {key for each in (*keys.BINDINGS, *keys.CHANGES_BINDINGS) for key in each.key.split(",")}
    choices = [*sorted(bound - {"q", "ctrl+c"}), *["enter", "escape", "y"] * 4]
    generator = random.Random(seed)
    async with reviewing(size=size) as s:
        for _ in range(60):
            # Typed ahead, with no pause between them.
            for key in generator.choices(choices, k=4):
                s.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await s.pilot.pause()
        await s.settle()
        assert s.app.is_running
    assert night.read(".audit/t.tsv").startswith(before)
