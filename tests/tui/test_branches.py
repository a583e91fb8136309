"""The reviewer judges each run on its own branch, and knows when a run is finished."""

import pytest
from run.test_runs import night, shop, verdict  # noqa: F401
from tui.driving import reviewing

from decisionlog.actions.inbox import read_inbox

# ruff: noqa: F811


def heading(session):
    return session.drawn(session.main.heading)


@pytest.mark.parametrize("track", [False, True])
async def test_a_run_of_another_branch_is_read_marked_and_rejected_there(shop, track):
    night(shop, "broken", tax=7, track=track)
    tip = shop.git("rev-parse", "HEAD")
    night(shop, "good")
    async with reviewing("broken") as s:
        assert "Stop" in heading(s) and "on broken" in heading(s)
        assert s.main.snapshot.verdicts[".audit/broken.tsv"].reasons == tuple(verdict(shop, "broken")["reasons"])
        await s.press("v")
        assert "git switch broken" in s.toasts
        await s.press("c")
        assert [line.text.plain.split()[-3] for line in s.app.screen.files.lines][-1] == "shop.py"
        await s.press("escape", "down")
        await s.until(lambda: "+TAX = 7" in s.page)
        await s.press("a")
        await s.until(lambda: s.main.snapshot.marks.all)
        await s.press("o", "r", *"no", "enter")
        await s.until(lambda: "■ rejected" in heading(s))
        await s.press("home")
        assert 'rejected this run: "no"' in " ".join(s.pane.split())
    [marks] = (shop.path / ".audit/reviews").glob("broken*.tsv")
    assert marks.read_text().count(tip) == 2
    assert shop.git("branch", "--show-current") == "good"


@pytest.mark.parametrize("track", [False, True])
async def test_with_no_name_it_opens_an_open_run_and_switches_between_branches(shop, track):
    night(shop, "broken", tax=7, track=track)
    night(shop, "good", track=track)
    shop.git("switch", "-q", "main")
    async with reviewing() as s:
        seen = []
        for _ in range(2):
            await s.until(lambda: s.main.snapshot.checked and len(s.main.snapshot.elsewhere) == 1)
            seen.append((s.main.snapshot.tree.branch, s.main.snapshot.verdicts[s.main.trail_view.name].state))
            await s.press("t", "down", "enter")
        assert sorted(seen) == [("broken", "stop"), ("good", "confirmed")]


async def test_a_cited_file_is_compared_with_its_branch_and_not_opened_from_the_checkout(shop):
    night(shop, "broken", tax=7, verify=False)
    shop.out("log", "broken", "build", "set the tax", "asked", f"shop.py:1, {shop.git('rev-parse', 'HEAD')}", "done")
    shop.git("switch", "-q", "main")
    async with reviewing("broken") as s:
        await s.press("down", "down")
        assert "TAX = 7" in s.page
        await s.press("d")
        assert "The same now" in s.page
        await s.press("e")
        assert "on the branch broken" in s.toasts


async def test_each_inbox_entry_of_a_reused_trail_opens_on_its_own_branch(shop):
    for branch, tax in (("first", 7), ("second", 5)):
        shop.git("switch", "-qc", branch, "main")
        shop.out("log", "nightly", "start", f"began {branch}", "asked", "none", "started")
        shop.write("shop.py", f"TAX = {tax}  # {branch}\n")
        shop.git("commit", "-qam", branch)
        shop.run("verify", "nightly", status=int(tax != 5))
    shop.git("switch", "-q", "first")
    entries = read_inbox([shop.path]).runs
    assert [entry.branch for entry in entries] == ["first", "second"]
    for entry in entries:
        async with reviewing("nightly", branch=entry.judged_on) as s:
            assert f"on {entry.branch}" in heading(s)
            assert s.main.snapshot.verdicts[entry.trail].reasons == entry.verdict.reasons


async def test_a_merged_run_leaves_the_headline_and_the_walk_but_opens_by_name(shop):
    night(shop, "old", verify=False)
    shop.out("log", "old", "test", "ran the suite", "asked", "gone.log", "3 tests failed")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "-m", "merge", "old")
    night(shop, "good")
    (shop.path / ".audit/old.tsv").touch()
    async with reviewing() as s:
        await s.until(lambda: s.main.trail_view.name == ".audit/good.tsv")
        assert "1 finished trail" in s.page
        await s.press("n")
        assert s.main.trail_view.name == ".audit/good.tsv"
        await s.press("escape", "t", "down", "enter")
        assert "■ merged" in heading(s) and "to see" in heading(s)
    async with reviewing("old") as s:
        assert "Merged: the changes of old" in s.page
        assert verdict(shop, "old")["state"].capitalize() in heading(s)


async def test_a_finished_trail_is_judged_once_it_is_opened(shop):
    night(shop, "old", verify=False)
    shop.out("log", "old", "test", "ran the suite", "asked", "gone.log", "3 tests failed")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "-m", "merge", "old")
    night(shop, "good")
    async with reviewing() as s:
        assert ".audit/old.tsv" not in s.main.snapshot.verdicts
        await s.press("t", "down", "enter")
        await s.until(lambda: "A failure still stands" in s.page)
        assert verdict(shop, "old")["state"].capitalize() in heading(s)
