import pytest
from playground import CASES

TRIES = [
    "raised the timeout",
    "pinned the driver",
    "cleared the cache",
    "dropped the pool",
    "slowed the poll",
    "waited",
]


def found(project, rule, notes=True):
    return [finding for finding in project.findings(notes=notes) if finding["rule"] == rule]


def levels(project, rule):
    return [(finding["level"], finding["lines"]) for finding in found(project, rule)]


def loop(project, result, **cells):
    for decision in TRIES:
        project.row(decision, result, **cells)
        project.row(f"read trace {len(decision)}", "noted")


@pytest.mark.parametrize(
    ("result", "cells"),
    [
        ("still failing", {}),
        ("login test fails", {}),
        ("FAIL", {"evidence": "pytest tests/login"}),
        ("FAIL", {"evidence": "out/login.log"}),
        ("FAIL", {"phase": "debug"}),
        ("FAIL", {"phase": "login"}),
    ],
)
def test_six_tries_are_one_finding_about_the_last(folder, result, cells):
    loop(folder, result, **cells)
    [finding] = found(folder, "failed")
    assert (finding["level"], finding["lines"]) == ("warning", [2, 4, 6, 8, 10, 12])
    assert finding["message"].startswith(f'"waited" failed: "{result}". It was the last of 6 tries')


@pytest.mark.parametrize(
    ("ending", "level"),
    [(("froze the clock", "login test passes"), "note"), (("linted everything", "passed"), "warning")],
)
def test_a_loop_is_judged_by_how_it_ended(folder, ending, level):
    loop(folder, "login test fails")
    folder.row(*ending)
    assert [finding["level"] for finding in found(folder, "failed")] == [level]


def test_a_pass_that_answers_the_last_try_ends_the_loop(folder):
    folder.row("raised the timeout", "FAIL")
    folder.row("pinned the driver", "still failing")
    folder.row("pinned the driver to 4.2", "passed")
    assert levels(folder, "failed") == [("note", [2])]


def test_a_pass_on_a_sibling_settles_nothing(folder):
    for number in range(4):
        folder.row(f"step {number}")
    folder.row("migrated the users table", "FAIL", phase="schema")
    folder.row("migrated the orders table", "FAIL", phase="schema")
    folder.row("migrated the carts table", "passed", phase="schema")
    assert levels(folder, "failed") == [("warning", [6]), ("warning", [7])]


def test_work_on_the_same_topic_moves_past_a_failure(folder):
    folder.row("ported VAT", "6 tests failing", phase="tax")
    folder.row("parsed fixtures as decimals", "tests green", phase="tax")
    folder.row("paired a phone", "FAIL", phase="ios")
    folder.row("measured idle current", "passed", phase="power")
    assert levels(folder, "failed") == [("warning", [4]), ("note", [2])]


@pytest.mark.parametrize(("rule", "result"), [("failed", "{} is broken"), ("unfinished", "blocked on {}")])
def test_a_grouped_finding_quotes_every_item(folder, rule, result):
    names = ["billing", "search", "export", "signup", "avatars"]
    for name in names:
        folder.row(f"ported {name}", result.format(name))
        folder.row("took notes", "noted")
    [finding] = found(folder, rule)
    assert all(f'"ported {name}"' in finding["message"] and result.format(name) in finding["message"] for name in names)


@pytest.mark.parametrize(
    ("later", "sentence"),
    [
        (("wrote the manual", "done"), "No later row comes back to it."),
        (("asked about billing", "noted"), "No later row plainly settles it."),
        (("ported the billing export in batches", "done"), 'Line 3 comes back to it, and says "done".'),
    ],
)
def test_what_is_said_of_later_rows_is_true(folder, later, sentence):
    folder.row("ported the billing export", "FAIL")
    folder.row(*later, evidence="docs/manual.md", why="asked for")
    assert sentence in found(folder, "failed")[0]["message"]


@pytest.mark.parametrize("path", sorted((CASES / "stories").glob("*.tsv")), ids=lambda path: path.stem)
def test_line_two_is_warned_of_only_if_it_stands(folder, path):
    folder.write(".audit/t.tsv", path.read_bytes())
    warned = [f["lines"] for rule in ("failed", "unfinished") for f in found(folder, rule, notes=False)]
    assert warned == ([[2]] if path.stem.startswith("standing") else [])


def test_a_run_whose_goal_is_unmet_does_not_end_on_a_pass(folder):
    folder.row("wrapped up the importer", "118 tests pass; objective unmet")
    folder.row("wrapped up the importer docs", "passed")
    [run] = folder.json("check")["runs"]
    assert (run["outcome"], run["ending"]) == ("open", "ended with its goal unmet")
    assert levels(folder, "unfinished") == [("warning", [2])]
    folder.row("drove the real device", "passed; objective met")
    assert folder.json("check")["runs"][0]["ending"] == "ended on a pass"


def test_an_ok_on_a_loop_does_not_clear_a_later_try(folder):
    folder.row("raised the timeout", "FAIL")
    folder.run("mark", folder.row("pinned the driver", "still failing"), "ok")
    assert found(folder, "failed") == []
    folder.row("cleared the cache", "still failing")
    assert levels(folder, "failed") == [("warning", [4])]


@pytest.fixture
def sparse(project):
    """A run with a logged change to src/b.py, and rows at 20:00, 21:00, 22:00 and 23:00."""
    project.write("src/b.py", "b = 1\n")
    sha = project.commit("add b", at="20:01")
    for hour in (20, 21, 22, 23):
        project.row(f"step {hour}", evidence=f"commit {sha}", at=f"{hour}:02")
    return project


def commit(project, name, text, subject, at):
    project.write(name, text)
    project.commit(subject, name, at=at)


def test_a_runs_unlogged_commits_are_one_finding(sparse):
    for hour in (20, 21, 22):
        commit(sparse, f"lib/{hour}.py", "x = 1\n", f"quiet {hour}", f"{hour}:30")
    [finding] = found(sparse, "unlogged-commits")
    assert (finding["level"], finding["lines"]) == ("warning", [2, 3, 4])
    assert all(f"quiet {hour}" in finding["message"] for hour in (20, 21, 22))


def test_an_ok_on_unlogged_commits_holds_when_more_follow(sparse):
    for hour in (20, 21):
        commit(sparse, f"lib/{hour}.py", "x = 1\n", f"quiet {hour}", f"{hour}:30")
    sparse.run("mark", "t:3", "ok")
    assert found(sparse, "unlogged-commits") == []
    for minute in (30, 40):
        commit(sparse, f"lib/{minute}.py", "x = 1\n", "quiet again", f"22:{minute}")
    assert levels(sparse, "unlogged-commits") == [("warning", [4])]


@pytest.mark.parametrize(
    ("name", "text", "subject", "level"),
    [
        ("src/a.py", "one=1\n\ntwo=2\nthree=3\n", "tidy", "note"),
        ("src/a.py", "one = (1)\ntwo = 2;\nthree = 3\n", "Run the formatter: cargo fmt", "note"),
        ("src/b.py", "b = 2\n", "fix b", "note"),
        ("src/a.py", "one = 1\ntwo = 2\nthree = 4\n", "Format", "warning"),
        ("src/b.py", "b = 2\n" * 30, "small fix", "warning"),
    ],
)
def test_formatting_or_a_small_fix_is_a_note(sparse, name, text, subject, level):
    commit(sparse, name, text, subject, "21:30")
    assert levels(sparse, "unlogged-commits") == [(level, [3])]


def test_a_later_row_that_cites_the_same_file_may_come_back_to_it(folder):
    folder.row("treated zero replicas as ready", "FAIL", evidence="e2e/wait.sh")
    folder.row("used kubectl instead", "done", evidence="e2e/wait.sh")
    assert "No later row plainly settles it." in found(folder, "failed")[0]["message"]


def test_correcting_a_rows_time_settles_nothing(folder):
    folder.row("filed the gaps", "five open tickets; the GUI stays deferred", at="22:10")
    folder.row("supersedes the 22:10 row, whose timestamp was ahead", "noted", at="22:11")
    assert levels(folder, "unfinished") == [("warning", [2])]


def test_one_thing_left_open_twice_is_one_finding(folder):
    for _ in range(2):
        folder.row("left the kind drills to CI", "not run locally", phase=f"step{_}")
        for number in range(10):
            folder.row(f"wrote chapter {_}{number}", "done")
    assert levels(folder, "unfinished") == [("warning", [2, 13])]


@pytest.mark.parametrize(("result", "expected"), [("12 passed", []), ("done", [("warning", [2])])])
def test_a_start_row_is_answered_by_the_pass_that_ends_its_run(folder, result, expected):
    folder.row("Done means: uploads resume", "started", phase="start")
    folder.row("wrote the client", result)
    assert levels(folder, "unfinished") == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("ran the suite with -race", "FAIL: data race in Get"), ("took the write lock", "200 runs, no race")),
        (("rolled to 4.0", "blocked by the webhook"), ("signed the image and rolled again", "3 nodes on 4.0")),
        (("compared the departures", "4 differ, looking"), ("stripped the footnotes", "match")),
        (("needed a token", "waiting on IT"), ("got the token, and ran the contract tests", "27 passed")),
    ],
)
def test_trouble_that_the_next_row_gets_past_is_a_note(folder, first, second):
    for cells in (first, second, ("wrote the manual", "done")):
        folder.row(*cells)
    assert folder.rules() == []


def test_another_try_that_got_nowhere_leaves_the_row_open(folder):
    folder.row("rolled to 4.0", "blocked by the webhook")
    folder.row("rolled again", "same as before")
    assert "unfinished" in folder.rules()


@pytest.mark.parametrize("progress", ["3/4 green, linker build in flight", "build half PASS, weights downloading"])
def test_progress_warns_only_if_the_run_ends_on_it(project, progress):
    project.row("sized the job", phase="frame")
    project.row("probed the toolchain", progress, phase="probe")
    assert project.rules() == ["unfinished"]
    project.row("ran the port's suite", "tests pass", phase="verify")
    assert project.rules() == []
