"""`n` goes through the review in the first screen's order, and the counts on the screen are the verdict's."""

import pytest
from tui.driving import reviewing

from decisionlog.tui.screens.changes import ChangesScreen
from decisionlog.tui.screens.dialogs import Confirm


@pytest.fixture
def full(half_tested):
    """One of each: an ask, faults in the log and in the work, an unproven change, two places to read and a caveat."""
    project = half_tested
    project.write("limits.yaml", "rate: 5\n")
    project.git("add", "limits.yaml")
    project.git("commit", "-qm", "limits")
    commit = f"commit {project.git('rev-parse', 'HEAD')}"
    project.run("log", "night", "caveat", "rates are per minute", "simple", commit, "noted")
    project.run("log", "night", "docs", "cited a draft", "asked", "docs/draft.md", "done")
    project.run("log", "night", "port", "ported the importer", "asked", "shop.py", "in progress")
    project.run("brief", "night", "-", input="# Refunds\n\n- Explain refunds")
    project.run("verify", "night")
    return project


def place(s):
    screen = s.app.screen
    if isinstance(screen, Confirm):
        return "sign-off"
    if isinstance(screen, ChangesScreen):
        return [line.text.plain.lstrip("~! ") for line in screen.diff.lines if line.highlighted][-1]
    findings = s.main.trail_view.findings_on.get(s.main.item)
    return findings[0].rule if findings else s.decision


ORDER = ["ask-unmet", "unfinished", "evidence-missing", "unproven", "+    return n + n", "+rate: 5"]
ORDER += ["rates are per minute", "sign-off"]


async def places(s, keys):
    seen = []
    for key in keys:
        await s.press(key)
        seen.append(place(s))
    return seen


async def test_one_key_walks_the_whole_review_and_another_walks_back(full):
    async with reviewing(size=(80, 24)) as s:
        titles = ["Look:", "Goal: Refunds", "The brief", "Worst first", "To read", "Waiting for you", "per minute"]
        found = [s.pane.index(title) for title in titles]
        assert found == sorted(found)
        assert await places(s, "n" * len(ORDER)) == ORDER
        await s.press("N")
        assert await places(s, "N" * len(ORDER)) == [*ORDER[-2::-1], None]


async def test_accepting_each_stop_keeps_the_order(full):
    async with reviewing() as s:
        assert await places(s, "n" + "a" * (len(ORDER) - 1)) == ORDER
        assert "Verdict: Confirmed" in s.app.screen.lines


async def test_flagging_each_stop_keeps_the_place(full):
    async with reviewing() as s:
        for expected in ORDER[:-1]:
            await s.press("n")
            assert place(s) == expected
            await s.press("x", "enter")
        await s.press("n")
        assert place(s) == "sign-off"


async def test_a_look_aside_keeps_the_place(full):
    async with reviewing() as s:
        await s.press(*"nnnnn", "escape")
        assert await places(s, "n") == ["+rate: 5"]


async def test_among_the_changes_n_goes_by_what_is_to_read(full):
    async with reviewing() as s:
        await s.press("c")
        assert await places(s, "nnnn") == ["+    return -total(n)", *ORDER[4:7]]


async def test_the_sign_off_comes_after_stops_that_were_jumped_over_and_before_the_next_trail(project):
    project.write(".git/info/exclude", ".audit")
    project.row("compiled the wasm target", "FAILED: linker error", trail="a")
    project.row("second", evidence="src/absent.py", trail="a", phase="docs")
    project.row("third", "FAILED", trail="b")
    async with reviewing("a", "b") as s:
        await s.press("G")
        assert await places(s, "nnn") == ["failed", "evidence-missing", "sign-off"]
        await s.press("y", *"nnnn")
        assert s.decision == "third"


async def test_failures_that_were_meant_or_mended_are_not_counted(project):
    project.write(".audit/config.toml", "[gate]\ncommands = ['test -f notes.txt']\n")
    project.commit("gate")
    project.run("exec", "t", "test", "reproduced it", "first", "--expect-fail", "--", "false", status=None)
    project.run("verify", "t", status=1)
    project.write("notes.txt", "mended\n")
    project.git("add", "notes.txt")
    project.git("commit", "-qm", "mend")
    project.run("log", "t", "docs", "wrote notes", "asked", f"commit {project.git('rev-parse', 'HEAD')}", "done")
    project.run("verify", "t")
    assert [row["outcome"] for row in project.rows()].count("fail") == 2
    async with reviewing(size=(200, 40)) as s:
        heading = s.drawn(s.main.heading)
    assert "Confirmed" in heading and "no open findings" in heading
    assert "failed" not in heading and "reviewed" not in heading


async def test_a_flag_is_counted_and_what_stops_the_run_says_so(project):
    project.row("plain")
    project.run("mark", "t:last", "flag")
    project.run(
        "exec", "t", "test", "ran the suite", "asked", "--", "sh", "-c", "echo 1 failed in 0.1s; exit 1", status=1
    )
    project.write(".audit/config.toml", "[rules]\nfailed = 'error'\n")
    async with reviewing() as s:
        assert "‼ 2 to see" in s.drawn(s.main.heading) and "‼ Stop: A failure still stands" in s.page
        await s.press("n")
        assert "‼ Stop: A failure still stands" in s.page
