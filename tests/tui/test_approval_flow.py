from tui.driving import reviewing


def statuses(project):
    return {d["decision"]: (d["status"], d["do_not_resurface"]) for d in project.json("decisions")["decisions"]}


async def test_any_row_is_approved_or_rejected_after_a_confirmation(project):
    project.row("Keep [bold]one tier")
    project.row("Usage pricing")
    async with reviewing() as s:
        await s.press("j", "A")
        await s.press("enter", "n")
        assert statuses(project) == {}
        await s.press("A")
        await s.press("y")
        await s.press("j", "R", *"no", "enter")
        await s.press("d")
        await s.press("A")
        assert "Blocked" in s.toasts
    assert statuses(project) == {"Keep [bold]one tier": ("approved", False), "Usage pricing": ("rejected", True)}


async def test_the_ledger_screen(project):
    old = project.out("approve", project.row("Use Postgres for orders"), "--tag", "db", "--yes")
    project.run("assign", old, "Tell sales", "--owner", "CRO", "--due", "2020-01-01")
    project.run("reject", project.row("Ads"), "--why", "no", "--yes")
    project.run("propose", "t", "db", "Do not use Postgres for orders", "too slow", "--tag", "db")
    async with reviewing() as s:
        assert "1 proposal to approve" in s.page
        await s.press("l")
        ledger_screen = s.app.screen
        listed = " ".join(str(option.prompt) for option in ledger_screen.choices.options)
        assert listed.index("Do not use") < listed.index("Overdue") < listed.index("Tell sales") < listed.index("Ads")
        await s.press("A")
        assert "opposed to: Use Postgres" in s.app.screen.lines[-1]
        await s.press("s")
        await s.until(lambda: not s.main.snapshot.proposals)
        await s.press("G", "k", "o", *"now", "enter")
        await s.press("y")
        await s.until(lambda: s.main.snapshot.proposals)
        await s.press("g", "enter")
        assert s.app.screen is s.main and s.decision == "Ads"
    assert [status for status, _ in statuses(project).values()] == ["superseded", "approved"]


async def test_similar_past_decisions(project):
    project.row("cached sessions in Redis", "FAIL", trail="past", why="latency")
    project.row("renamed a module", trail="past", why="clarity")
    project.row("cached pages in Redis")
    async with reviewing("t") as s:
        await s.press("j", "r")
        await s.press("enter")
        assert s.decision == "cached sessions in Redis"


async def test_two_contradicting_decisions_are_merged_after_a_confirmation(project):
    project.run("approve", project.row("Use Postgres for orders"), "--tag", "db", "--yes")
    project.run("propose", "t", "db", "Do not use Postgres for orders", "too slow", "--tag", "db")
    before = statuses(project)
    async with reviewing() as s:
        await s.press("G", "A")
        await s.press("m", "enter")
        assert "merged decision is empty" in s.toasts
        await s.press("A")
        await s.press("m", *"Both", "enter")
        assert s.app.screen.lines[0] == "Both" and statuses(project) == before
        await s.press("y")
    assert {decision: status for decision, (status, _) in statuses(project).items()} == {
        "Use Postgres for orders": "superseded",
        "Do not use Postgres for orders": "superseded",
        "Both": "approved",
    }
