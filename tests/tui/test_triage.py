from playground import moment
from textual import events
from tui.driving import reviewing

from decisionlog.tui.model.trail_view import DeletedRow, UnloggedCommits

PROBLEMS = {
    5: ("migrated the orders", "done", "src/absent.py"),
    12: ("benchmarked the cache", "tests pass", ""),
    20: ("compiled the wasm target", "FAILED: linker error", "src/a.py"),
    31: ("cited a draft", "done", "docs/draft.md"),
    39: ("rewrote the scheduler", "in progress", "src/a.py"),
}


def forty_rows(project):
    for n in range(40):
        project.row(*PROBLEMS.get(n, (f"step {n}",)), at=f"22:{n:02}", phase=f"p{n}" if n in PROBLEMS else "build")


async def test_five_problems_in_forty_rows_are_cleared_in_six_keys_and_stay_cleared(project):
    forty_rows(project)
    project.write(".audit/config.toml", '[rules]\nfailed = "warning"\n')
    assert len(project.findings()) == 5
    async with reviewing() as s:
        await s.press("n", *"aaaaa")
        assert "Verdict: Unconfirmed" in s.app.screen.lines
    assert project.findings() == []
    async with reviewing() as s:
        assert "no open findings" in s.drawn(s.main.heading) and "new row" not in s.page
        await s.press("n")
        assert "Verdict: Unconfirmed" in s.app.screen.lines


async def test_in_an_agents_shell_the_reviewer_clears_nothing(project, monkeypatch):
    project.row("cited a draft", "done", "docs/draft.md")
    monkeypatch.setenv("CURSOR_AGENT", "1")
    async with reviewing() as s:
        await s.press("n", "a")
        assert "Only a person decides this" in s.toasts
    assert project.rules() == ["evidence-missing"]


async def test_keys_typed_ahead_of_the_screen_are_neither_lost_nor_misread(project):
    forty_rows(project)
    async with reviewing() as s:
        for key in "naaxa qa":
            s.app.post_message(events.Key("space" if key == " " else key, key))
        await s.settle()
        await s.press("enter")
        marks = [(mark.row.decision, mark.kind, mark.note) for mark in s.main.snapshot.marks.all]
    assert marks == [(PROBLEMS[39][0], "ok", ""), (PROBLEMS[20][0], "ok", ""), (PROBLEMS[5][0], "flag", "a qa")]


async def test_one_finding_on_many_rows_is_one_alarm_and_one_stop(project):
    project.row("whole")
    short = "".join(f"2026-03-01T22:0{n}:00Z\tbuild\tshort {n}\tsrc/a.py\tdone\n" for n in range(6))
    project.write(".audit/t.tsv", project.read(".audit/t.tsv") + short)
    async with reviewing() as s:
        await s.press("n")
        assert s.decision == "short 0" and "raw line" in s.page and "1 of 1" in s.drawn(s.main.hints)
        assert (s.drawn(s.main.rows).count("!"), s.drawn(s.main.rows).count("╎")) == (1, 5)


async def test_a_flag_takes_back_an_ok_and_is_copied(project):
    project.row("plain")
    project.row("risky", "FAILED")
    async with reviewing() as s:
        await s.press("y")
        assert "Nothing is flagged" in s.toasts
        await s.press("j", "a")
        assert s.decision == "risky"
        await s.press("a", "escape", "G", "x", *"no", "escape")
        assert not s.main.snapshot.review.count("warning")
        await s.press("x", *"redo", "enter", "y")
        assert s.main.snapshot.review.count("warning") == 1 and "flagged by Test Runner: redo" in s.page
        assert "⚑" in s.drawn(s.main.rows)
        assert s.app.clipboard.strip() == project.out("feedback")


async def test_edited_and_deleted_rows_show_what_they_were(project):
    project.row("kept")
    project.row("dropped the backups", why="space", at="22:05", phase="ops")
    project.row("ran the suite", "3 failed", at="22:10")
    project.commit()
    lines = project.read(".audit/t.tsv").replace("3 failed", "tests pass").splitlines(True)
    project.write(".audit/t.tsv", "".join(line for line in lines if "backups" not in line))
    async with reviewing() as s:
        await s.press("n")
        assert isinstance(s.main.item, DeletedRow) and s.main.rows.cursor == 2
        assert "dropped the backups" in s.page and "deleted" in s.page
        await s.press("a")
        assert "result was 3 failed + result now tests pass" in s.page
        await s.press("a")
    assert project.findings() == []


async def test_a_removed_trail_can_be_read_and_accepted(project):
    project.row("stays")
    project.row("went", trail="old")
    project.commit()
    (project.path / ".audit/old.tsv").unlink()
    async with reviewing() as s:
        await s.press("n")
        assert "went" in s.page and "trail-removed" in s.page
        await s.press("a")
    assert project.findings() == []


async def test_unlogged_commits_open_like_evidence_and_clear_alone(project):
    project.row("began", evidence="src/absent.py", at="20:00")
    for at, name in (("21:00", "b"), ("21:30", "c")):
        project.write(f"lib/{name}.py", f"{name} = 'quiet'\n")
        project.commit(f"add {name}", "lib", at=at)
    project.row("ended", at="23:00")
    async with reviewing() as s:
        await s.press("n", "n")
        assert isinstance(s.main.item, UnloggedCommits) and "2 commits with no row" in s.drawn(s.main.rows)
        assert "+b = 'quiet'" in s.pane
        await s.press("tab")
        assert "+c = 'quiet'" in s.pane
        await s.press("a", "escape", "n")
        assert s.decision == "began"
        await s.press("x", "enter", "j", "a")
        assert "flagged" in s.toasts
    assert sorted(project.rules()) == ["evidence-missing", "unlogged-commits"]


async def test_a_mark_that_cannot_be_written_is_said_so(project):
    project.row("risky", "FAILED")
    project.write(".audit/reviews", "a file where the folder should be")
    async with reviewing() as s:
        await s.press("n", "a")
        assert s.decision == "risky" and "not written" in s.toasts


async def test_bad_settings_are_reported_and_never_read_as_a_clean_run(project):
    project.row("one")
    project.write(".audit/config.toml", "[nonsense]\n")
    async with reviewing() as s:
        assert "No rule could run" in s.page and "not checked" in s.drawn(s.main.heading)
        project.write(".audit/config.toml", "")
        await s.press("ctrl+r")
        assert "nothing needs attention" in s.page


async def test_with_a_base_it_finds_what_the_pull_request_will(project):
    project.git("checkout", "-qb", "topic")
    project.row("began", at="20:00")
    project.write("lib/late.py", "x\n")
    project.commit("after the last row", "lib", at="23:00")
    async with reviewing(base="main") as s:
        await s.press("n")
        assert "after the last row" in s.page
        await s.press("a")
    assert project.rules("--base", "main") == []
    async with reviewing(base="no-such-branch") as s:
        assert "names no commit" in s.page


async def test_rebased_commits_are_dated_by_their_author_as_check_does(project):
    project.row("began", at="20:00")
    for at, name in (("21:00", "b"), ("21:30", "c")):
        project.write(f"lib/{name}.py", "quiet\n")
        project.git("add", "lib")
        dates = {"GIT_AUTHOR_DATE": moment(at), "GIT_COMMITTER_DATE": moment("23:50")}
        project.git("commit", "-qm", f"add {name}", env=dates)
    project.row("ended", at="23:00")
    async with reviewing() as s:
        await s.press("n")
        assert "2 commits with no row, 30m" in s.drawn(s.main.rows)
        assert "Mar 01 21:00" in s.page and "23:50" not in s.page
        timeline = s.drawn(s.main.timeline)
        assert timeline.index("◆") < len(timeline) // 2
