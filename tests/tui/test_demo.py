import subprocess
import sys

from playground import TOP
from tui.driving import reviewing

import decisionlog


async def test_the_demo_is_a_night_worth_reviewing(folder):
    subprocess.run([sys.executable, TOP / "examples" / "overnight.py", "--no-review", "."], check=True)
    assert set(folder.rules()) == {"failed", "tests-weakened", "gate-changed", "untested"} | {
        *("unfinished", "evidence-missing", "unsupported", "unlogged-commits")
    }
    shown = (TOP / "README.md").read_text().partition("$ declog check\n")[2].partition("```")[0]
    printed = folder.out("check")
    assert all(part.strip() in printed for line in shown.splitlines() for part in line.split("…"))
    assert "Raise it again" in [commit.subject for found in decisionlog.check() for commit in found.commits]
    assert "superseded" in {row["state"] for row in folder.rows()}
    async with reviewing(size=(80, 24)) as s:
        assert "Stop  ended unfinished" in s.drawn(s.main.heading)
        statuses = set()
        for _ in s.main.rows.items[1:]:
            await s.press("j")
            statuses |= {found.status for found in s.main.detail.evidence_view.evidence}
        assert {"found", "changed", "missing"} <= statuses


async def test_the_demo_is_judged_and_signed_off_in_fifteen_keys(folder):
    subprocess.run([sys.executable, TOP / "examples" / "overnight.py", "--no-review", "."], check=True)
    keys = ["n", "a", "a", "a", "x", "enter", "n", "x", "enter", "n", "a", "a", "o", "r", "enter"]
    async with reviewing(size=(80, 24)) as s:
        for key in keys:
            await s.press(key)
        assert "rejected" in s.drawn(s.main.heading)
    flagged = {flag["id"] for flag in folder.json("feedback")["flags"]}
    assert len(keys) <= 15 and all(flagged & set(finding["rows"]) for finding in folder.findings())
    waiting = {run["trail"]: run["verdict"] for run in folder.json("inbox")["runs"]}
    assert set(waiting) == {".audit/upgrade-flask.tsv", ".audit/idle-sign-out.tsv"}
    assert "1 of 2 changes proven. No test notices `drop_all`" in str(waiting[".audit/idle-sign-out.tsv"])
