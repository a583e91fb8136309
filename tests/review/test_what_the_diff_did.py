"""The diff's facts in each format, and which rows explain a file."""

import pytest

BASE = ("--base", "main")
TAX_TEST = "\n    def test_tax(self):\n        self.assertEqual(shop.tax(50), 5)\n"


def test_each_format_lists_the_facts_and_an_excused_test_is_a_note(shop):
    project = shop.project
    project.replace("shop.py", "\n\ndef tax(n):\n    return n // 10\n", "")
    project.replace("test_shop.py", TAX_TEST, "")
    project.write("requirements.txt", "".join(f"lib{number}\n" for number in range(8)))
    project.row("dropped the tax", evidence=f"commit {project.commit()}")
    data = project.json("check", *BASE)
    assert {"kind": "test-removed", "name": "test_tax", "path": "test_shop.py", "detail": ""} in data["diff_facts"]
    [note] = [finding for finding in data["findings"] if finding["rule"] == "tests-weakened"]
    assert note["level"] == "note" and "`test_tax` was removed" in note["message"]
    for command in (["check"], ["report", "--format", "markdown"], ["report", "--format", "html"]):
        text = project.run(*command, *BASE, status=None).stdout
        assert all(words in text for words in ("Public names removed", "Tests removed", "lib4", "and 3 more"))


@pytest.mark.parametrize(
    ("others", "decision", "cited", "explained"),
    [
        (2, "tidied", "", True),
        (3, "tidied", "", False),
        (3, "tidied", "test_shop.py", True),
        (3, "tidied test_shop.py.", "", True),
    ],
)
def test_citing_a_large_commit_explains_only_the_files_that_are_named(shop, others, decision, cited, explained):
    project = shop.project
    project.replace("test_shop.py", TAX_TEST, "")
    for number in range(others):
        project.write(f"notes/{number}.md", "text\n")
    row = project.row(decision, evidence=f"commit {project.commit()} {cited}".strip())
    data = project.json("check", *BASE)
    rows = {file["path"]: file["rows"] for file in data["changes"]}
    assert rows["test_shop.py"] == ([row] if explained else [])
    assert rows["notes/0.md"] == ([row] if others == 2 else [])
    assert (f'says "{decision}"' in project.run("check", *BASE, status=None).stdout) == explained
    # The finding stays with its run, so the stop hook does not ask for another row.
    assert [finding["rows"] for finding in data["findings"] if finding["rule"] == "tests-weakened"] == [[row]]
    assert "unlogged-commits" not in project.rules(*BASE)
