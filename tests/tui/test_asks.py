"""The reviewer shows the asks under the verdict, and their checks before it runs them."""

from tui.driving import reviewing


async def test_checks_are_shown_and_then_run(project):
    project.write(".audit/config.toml", "[gate]\ncommands = ['true']\n")
    project.commit("gate")
    project.run("brief", "night", "-", input="- Keep [b]it[/b]. Check: `test -f src/a.py`\n- Explain it")
    async with reviewing(size=(80, 24)) as s:
        assert s.page.index("1. unchecked Keep [b]it[/b].") < s.page.index("2. missing") < s.page.index("Worst first")
        await s.press("v")
        assert "  $ test -f src/a.py" in s.app.screen.lines
        await s.press("y")
        await s.until(lambda: "1. met" in s.page)
