"""The files in marks/ were written by the first release's `declog mark ROW ok`, on the trails that are built here."""

from pathlib import Path

import pytest

STORED = Path(__file__).parent / "marks"
RULES = ("failed", "unfinished", "unsupported", "unlogged-commits")


def tries(project):
    for decision in ("raised the timeout", "pinned the driver", "cleared the cache"):
        project.row(decision, "login still fails")
        project.row(f"read trace {len(decision)}", "noted")


def neighbours(project):
    project.row("paired a phone", "FAIL")
    project.row("took notes", "noted")
    for number in range(40):
        project.row(f"ported module {number}", "FAIL")


def habit(project):
    for number, result in enumerate(["pending", "120 passed, 2 skipped", "blocked", "not run", "waiting"]):
        project.row(f"ported module {number}", result)
        project.row(f"note {number}", "noted")


def read_differently(project):
    project.row("added checkout", "VERIFIED; real card test remains", "by eye")
    project.row("capped the bundle", "VERIFIED: now fails on an oversized bundle", "by eye")
    project.row("added retries", "failure queue pending")


def stretches(project):
    for hour in (19, 20, 21, 22):
        project.row(f"step {hour}", at=f"{hour}:00")
    for at in ("19:20", "19:30", "20:20", "20:30", "21:20"):
        project.write(f"lib/{at[:2]}{at[3:]}.py", "x = 1\n")
        project.commit(f"quiet work at {at}", "lib", at=at)


def warned_lines(project):
    return [finding["lines"] for finding in project.findings() if finding["rule"] in RULES]


def store_marks(project, name):
    project.write(".audit/reviews/t.tsv", (STORED / f"{name}.tsv").read_bytes())


@pytest.mark.parametrize(
    ("build", "marks", "still_warned"),
    [
        (tries, "tries-2-4-6", []),
        (tries, "tries-2", [[4, 6]]),
        (neighbours, "neighbours-43", [[2]]),
        (read_differently, "read_differently-2-3-4", []),
        (stretches, "stretches-2-3", []),
        (stretches, "stretches-2", [[3, 4]]),
    ],
)
def test_a_stored_mark_clears_what_it_cleared(project, build, marks, still_warned):
    build(project)
    assert warned_lines(project) != still_warned
    store_marks(project, marks)
    assert warned_lines(project) == still_warned


def test_a_stored_mark_clears_no_later_row_and_a_flag_takes_it_back(project):
    habit(project)
    store_marks(project, "habit-2")
    project.row("ported the rest", "pending")

    def open_lines():
        findings = project.findings(notes=True)
        return sorted(line for finding in findings if finding["rule"] in RULES for line in finding["lines"])

    assert open_lines() == [6, 8, 10, 12]
    project.run("mark", "t:2", "flag")
    assert open_lines() == [2, 6, 8, 10, 12]
