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
    assert "Raise it again" in [commit.subject for found in decisionlog.check() for commit in found.commits]
    assert "superseded" in {row["state"] for row in folder.rows()}
    async with reviewing(size=(80, 24)) as s:
        assert "Stop  ended unfinished" in s.drawn(s.main.heading)
        statuses = set()
        for _ in s.main.rows.items[1:]:
            await s.press("j")
            statuses |= {found.status for found in s.main.detail.evidence_view.evidence}
        assert {"found", "changed", "missing"} <= statuses
