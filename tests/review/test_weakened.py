"""Rules on the diff, and on checks that turned green without a fix."""

import decisionlog

BASE = ("--base", "main")
SKIP = ("test_shop.py", "    def test_tax", "    @unittest.skip('old')\n    def test_tax")


def test_a_branch_with_no_trail_is_unconfirmed_and_its_diff_is_read(shop):
    shop.project.replace("shop.py", "n * 2", "n + n")
    shop.save()
    assert shop.check(*BASE) == ("unconfirmed", [])
    shop.project.replace(*SKIP)
    shop.save()
    assert shop.check(*BASE) == shop.check() == ("look", ["tests-weakened"])


def test_a_finding_has_its_hunk_and_the_row_that_explains_it(shop):
    row = shop.change(*SKIP)
    [finding] = [finding for finding in decisionlog.check(base="main") if finding.needs_attention]
    assert (finding.rule, finding.rows, finding.path) == ("tests-weakened", (row,), "test_shop.py")
    assert "\n+    @unittest.skip('old')\n" in finding.hunks[0].text
    shop.project.run("resolve", row, "fine, the test was wrong")
    assert shop.check(*BASE)[1] == ["tests-weakened"]


def test_changes_map_files_to_rows(shop):
    row = shop.change("shop.py", "n * 2", "n + n")
    shop.project.write("requirements.txt", "rich\nclick\n")
    shop.save()
    assert shop.project.json("check", *BASE)["changes"] == [
        {"path": "requirements.txt", "added": 2, "removed": 0, "kind": "dependency", "rows": []},
        {"path": "shop.py", "added": 1, "removed": 1, "kind": "source", "rows": [row]},
    ]


def test_green_by_editing_only_an_old_test(shop):
    shop.break_tax()
    shop.watch()
    shop.change("test_shop.py", "tax(50), 5", "tax(50), 7")
    shop.watch()
    assert shop.check() == ("look", ["tests-weakened"])
    assert "only tests changed: `test_shop.py`" in shop.reasons()


def test_correcting_a_test_that_the_run_added_is_honest(shop):
    new = "    def test_none(self):\n        self.assertEqual(shop.tax(0), 1)\n\n    def test_tax"
    shop.change("test_shop.py", "    def test_tax", new)
    shop.watch()
    shop.change("test_shop.py", "tax(0), 1", "tax(0), 0")
    shop.watch()
    assert shop.check() == ("confirmed", [])


def test_green_by_editing_only_the_script_that_is_the_gate(shop):
    shop.on_main("all.sh", "python3 -m unittest\n")
    shop.break_tax()
    shop.watch("sh all.sh")
    shop.change("all.sh", "python3 -m unittest", "true")
    shop.watch("sh all.sh")
    assert "gate-changed" in shop.check()[1]


def test_fewer_tests_are_seen_in_a_language_with_no_parser(shop):
    shop.on_main("tests/tax.t", "1..2\nok 1 - total\nnot ok 2 - tax\n")
    shop.on_main("test.sh", "cat tests/tax.t\n")
    shop.watch("sh test.sh")
    shop.project.replace("shop.py", "n * 2", "n + n")
    shop.change("tests/tax.t", "1..2\nok 1 - total\nnot ok 2 - tax\n", "1..1\nok 1 - total\n")
    shop.watch("sh test.sh")
    assert shop.check()[1] == ["tests-weakened"]
    assert "with fewer tests, from 1 failed, 1 passed to 1 passed" in shop.reasons()


def test_a_file_past_the_limit_gets_a_note(shop):
    shop.change("test_shop.py", "class T", "# padding\n" * 120_000 + "class T")
    notes = [f["message"] for f in shop.project.findings(*BASE, notes=True) if f["rule"] == "not-checked"]
    assert any("`test_shop.py` were not checked" in note for note in notes)
