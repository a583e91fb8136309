"""Every acknowledged row is there, whole, whatever happens to the other writers."""

import asyncio
import os
import random
import signal
import subprocess
import sys
import time

from playground import LOG_SH

import decisionlog

# Each prints a row's name only once its writer has said that the row is in.
SHELL = """
for ((n = 0; n < $3; n++)); do
  "$1" t p "$2-$n" "$(printf "%$((n % 4 * 3000))s" | tr " " x)" é whole && echo "$2-$n"
done
"""
PYTHON = """
import sys, time, decisionlog
for n in range(int(sys.argv[3])):
    print(decisionlog.log("t", "p", f"{sys.argv[2]}-{n}", "x" * (n % 4 * 3000), "é", "whole").decision, flush=True)
    time.sleep(0.01)
"""


def start(number, rows):
    program = ["bash", "-c", SHELL, "-"] if number % 2 else [sys.executable, "-c", PYTHON]
    return subprocess.Popen(
        [*program, LOG_SH, str(number), str(rows)], stdout=subprocess.PIPE, text=True, start_new_session=True
    )


def whole_rows():
    rows = (row for row in decisionlog.read("t") if (row.evidence, row.result) == ("é", "whole"))
    return [row.decision for row in rows if row.why == "x" * (int(row.decision.partition("-")[2]) % 4 * 3000)]


def test_writers_killed_at_random_moments(folder):
    chance, acknowledged = random.Random(7), []
    jobs = [start(number, 100_000) for number in range(12)]
    acknowledged += [job.stdout.readline().strip() for job in jobs]
    for job in chance.sample(jobs, len(jobs)):
        time.sleep(chance.random() / 10)
        os.killpg(job.pid, signal.SIGKILL)
        with job:
            acknowledged += [line.strip() for line in job.stdout if line.endswith("\n")]
    found = whole_rows()
    assert set(acknowledged) <= set(found) and len(found) == len(set(found))


async def test_64_mixed_writers_under_a_live_reviewer(folder):
    from decisionlog.tui.app import make_app

    folder.row("first")
    app = make_app(["t"])
    async with app.run_test() as pilot:
        jobs = [start(number, 4) for number in range(64)]
        said = await asyncio.to_thread(lambda: [name for job in jobs for name in job.communicate()[0].split()])
        assert sorted(whole_rows()) == sorted(said) and len(said) == 256
        for _ in range(600):
            if len(app.review_screen.snapshot.trailset.rows) == 257:
                break
            await pilot.pause(0.1)
        assert [row.id for row in app.review_screen.snapshot.trailset.rows] == [row.id for row in decisionlog.read("t")]
        assert not app.review_screen.snapshot.trailset.trails[0].damage
