"""The reviewer shows how each change fared."""

from tui.driving import reviewing


async def test_an_unproven_change_is_found_and_accepted_in_two_keys(half_tested):
    async with reviewing(size=(80, 24)) as s:
        assert "1 of 3 changes proven, 1 covered. Read " in s.page
        assert s.page.partition("In full")[0].count("refund") == 1 and "`shop.py:2`: tests run it" in s.page
        await s.press("n")
        assert "+def refund(n):" in s.page
        await s.press("a", "escape", "b")
        await s.until(lambda: "Confirmed" in s.page)


async def test_changed_lines_are_marked_and_the_kept_result_is_a_list(half_tested):
    async with reviewing() as s:
        await s.press("G")
        assert "(shop.py:9-10): to read: no test" in s.page and "weak_lines" not in s.page
        await s.press("c")
        while s.app.screen.file.facts.path != "shop.py":
            await s.press("j")
        lines = [line.text.plain for line in s.app.screen.diff.lines]
    assert {"✓ +    return abs(n) // 10", "~ +    return n + n", "! +def refund(n):"} <= set(lines)
    assert any(line.startswith("✓ proven by") and "test_sign" in line for line in lines)


async def test_verify_proves_too(half_tested):
    half_tested.write("test_refund.py", half_tested.read("test_shop.py").replace("total(2), 4", "refund(2), -4"))
    async with reviewing() as s:
        await s.press("v", "y")
        assert "2 of 3 changes proven" in s.toasts
