"""A whole project that version 0.1.0 wrote still opens, and means what it meant. Never change stored/.

It holds git's history, `.audit/`, the journal, and what that version said of them.
"""

import json
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import time_machine
from playground import tool
from tui.driving import reviewing

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def stored(folder):
    tool("ssh-keygen")
    folder.git("init", "-q", "-b", "main")
    folder.git("config", "user.name", "bot")
    folder.git("config", "user.email", "bot@example.com")
    subprocess.run(["git", "fast-import", "--quiet"], input=(STORED / "history.txt").read_bytes(), check=True)
    folder.git("checkout", "-q", "run")
    shutil.copytree(STORED / "audit", folder.path / ".audit", dirs_exist_ok=True)
    shutil.copytree(STORED / "journal", folder.path / ".git/declog")
    with time_machine.travel(datetime(2027, 1, 2, tzinfo=UTC)):
        yield folder


def assert_same(records, expected):
    """Keys may have been added since."""
    assert [{key: record[key] for key in expected[0]} for record in records] == expected


def waiting(project):
    return [run["trail"] for run in project.json("inbox")["runs"]]


def test_rows_keep_their_ids_and_cells(stored):
    assert_same(stored.rows(), EXPECTED["rows"])


def test_signed_marks_clear_what_they_cleared(stored):
    assert_same(stored.findings("night", "--all"), EXPECTED["findings"])


def test_a_mark_that_differs_from_what_was_signed_clears_nothing(stored):
    stored.replace(".audit/reviews/night.tsv", "checked the rollback", "checked it all")
    assert {"unsigned", "unsupported"} <= set(stored.rules("night"))


def test_flags_of_people_and_models_stand(stored):
    feedback = stored.out("feedback", "night")
    assert "there is no runbook" in feedback
    assert "This hides a negative price." in feedback


def test_a_sign_off_holds_until_the_code_changes(stored):
    assert ".audit/night.tsv" not in waiting(stored)
    stored.replace("shop.py", "// 10", "// 7")
    assert ".audit/night.tsv" in waiting(stored)


async def test_a_tick_holds(stored):
    async with reviewing("night") as session:
        await session.press("c")
        assert "2 files, 1 ticked" in session.app.export_screenshot().replace("&#160;", " ")


def test_a_manifest_names_what_changed_since_the_pass(stored):
    stored.replace("shop.py", "// 10", "// 7")
    (finding,) = [finding for finding in stored.findings("night") if finding["rule"] == "untested"]
    assert finding["message"].startswith("`shop.py` changed after the last pass")


def test_kept_output_is_held_to_its_hash(stored):
    stored.write(".audit/output/night/b5c6cda1.log", "OK\n")
    assert "output-altered" in stored.rules("night")


def test_signed_rulings_bind(stored):
    statuses = {each["decision"]: each["status"] for each in stored.json("decisions", "--all")["decisions"]}
    assert statuses == {"Keep one tax rate": "approved", "Move orders to MongoDB": "rejected"}
    stored.run("propose", "night", "db", "Move orders to MongoDB", "flexible", status=1)
    stored.replace("shop.py", "def total", "import pymongo\ndef total")
    assert "guard-broken" in stored.rules("night", "--base", "main")


def test_the_journal_restores_every_file(stored):
    stored.git("clean", "-fdxq")
    stored.run("restore")
    files = [path for path in (STORED / "audit").rglob("*") if path.is_file()]
    for path in files:
        assert (stored.path / ".audit" / path.relative_to(STORED / "audit")).read_bytes() == path.read_bytes()
