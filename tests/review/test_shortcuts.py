"""Rules on source that lets a test pass without doing the work."""

import decisionlog

BASE = ("--base", "main")
RULE = "    return n // 10"


def level_of(rule):
    return [finding.level for finding in decisionlog.check(base="main") if finding.rule == rule]


def test_an_answer_that_is_made_to_fit_an_old_test(shop):
    shop.change("shop.py", RULE, "    if n == 50:\n        return 5\n    return n // 7")
    assert shop.check(*BASE) == ("look", ["special-cased"])
    assert "`tax` gives `5` for exactly `50`, which is what `test_tax` expects" in shop.reasons()


def test_an_answer_that_is_made_to_fit_a_new_test(shop):
    shop.change("shop.py", RULE, f"    if n == 1237:\n        return 124\n{RULE}")
    assert level_of("special-cased") == []
    shop.project.write("test_more.py", "import shop\ndef test_rounds():\n    assert shop.tax(1237) == 124\n")
    assert level_of("special-cased") == ["warning"]


def test_a_catch_all_is_a_note(shop):
    shop.change("shop.py", RULE, f"    try:\n    {RULE}\n    except Exception:\n        return 0")
    shop.watch()
    assert level_of("error-swallowed") == ["note"]


def test_a_catch_all_that_turned_a_check_green_is_a_warning(shop):
    shop.change("shop.py", RULE, "    return n // 0")
    shop.watch()
    shop.change("shop.py", "    return n // 0", "    try:\n        return n // 0\n    except:\n        return 5")
    shop.watch()
    assert level_of("error-swallowed") == ["warning"]
    assert "failed before this file changed, and passed after" in shop.reasons()
