"""Rows survive ordinary git commands, and honest use of git raises nothing."""

import os
import subprocess
import sys

import pytest
from playground import LOG_SH, Project
from tui.driving import reviewing

import decisionlog

JOURNAL_RULES = {"rows-lost", "rewritten", "result-edited", "trail-removed"}
TRAIL = ".audit/t.tsv"
writers = pytest.mark.parametrize("writer", ["shell", "python"])


@pytest.fixture
def run(project):
    """A project that ignores its trails, on the branch `run`."""
    project.out("init")
    project.commit("set up")
    project.git("checkout", "-qb", "run")
    return project


def log(project, decision, *, trail="t", writer="python", why="needed"):
    cells = ["build", decision, why, "src/a.py", "done"]
    path = project.path / ".audit" / f"{trail}.tsv"
    if writer == "shell":
        subprocess.run([LOG_SH, path, *cells], check=True)
    else:
        decisionlog.log(str(path), *cells)


def hand_in(project):
    project.git("add", "-f", TRAIL)
    project.commit("add the trail")


def raised(project, *args):
    findings = project.findings(*args, notes=True)
    return [(each["rule"], each["level"]) for each in findings if each["rule"] in JOURNAL_RULES and not each["cleared"]]


def decisions(project, *args):
    return [row["decision"] for row in project.rows(*args)]


def worktree(project, name, branch):
    path = project.path.parent / name
    project.git("worktree", "add", "-q", str(path), "-b", branch)
    return Project(path)


def journal_bytes(project):
    return b"".join(path.read_bytes() for path in (project.path / ".git/declog").rglob("*") if path.is_file())


LOST = [("rows-lost", "warning")]


@writers
def test_a_cleaned_trail_is_read_searched_checked_and_restored(run, writer):
    log(run, 'kept "Redis" café', writer=writer)
    log(run, "long", why="x" * 5000, writer=writer)
    before = run.read(TRAIL)
    rows = run.rows()
    run.git("clean", "-fdxq")
    assert run.rows() == run.rows("t") == rows
    assert [row.id for row in decisionlog.read("t")] == [row["id"] for row in rows]
    assert "Redis" in run.out("search", "redis") and "Redis" in run.out("context", "--task", "t")
    assert raised(run) == raised(run, "t") == raised(run, "--base", "main") == LOST
    assert "declog restore" in run.run("resolve", "t:last", "fine", status=2).stderr
    assert run.out("restore", "t") == ".audit/t.tsv: restored 2 rows"
    assert (run.read(TRAIL), raised(run), run.out("restore")) == (before, [], "Nothing is lost.")


@pytest.mark.parametrize("command", ["reset -q --hard", "stash -q", "checkout -q -- ."])
def test_uncommitted_rows_of_a_tracked_trail(run, command):
    log(run, "one")
    hand_in(run)
    log(run, "two")
    run.git(*command.split())
    [finding] = [each for each in run.findings() if each["rule"] in JOURNAL_RULES]
    assert "two" in finding["message"] and "one" not in finding["message"]
    run.git("checkout", "-q", "main")
    assert (raised(run), decisions(run)) == ([], [])
    run.git("checkout", "-q", "run")
    run.out("restore")
    assert (decisions(run), raised(run)) == (["one", "two"], [])


def test_a_commit_that_reset_dropped(run):
    log(run, "one")
    hand_in(run)
    run.git("reset", "-q", "--hard", "HEAD^")
    assert (raised(run), decisions(run)) == (LOST, ["one"])


def test_a_checkout_that_overwrites_an_ignored_trail(run):
    run.row("theirs")
    hand_in(run)
    run.git("checkout", "-q", "main")
    log(run, "mine")
    run.git("checkout", "-q", "run")
    assert (raised(run), raised(run, "--base", "main")) == (LOST, [])
    run.git("checkout", "-q", "main")
    assert (raised(run), decisions(run)) == (LOST, ["mine"])


def test_a_deleted_tracked_trail_is_restored_with_its_committed_rows(run):
    run.row("by hand")
    hand_in(run)
    log(run, "two")
    os.remove(TRAIL)
    run.out("restore")
    assert (decisions(run), raised(run)) == (["by hand", "two"], [])


@writers
def test_a_removed_worktree(run, writer):
    helper = worktree(run, "w", "helper")
    log(helper, "theirs", writer=writer)
    assert raised(run) == []
    run.git("worktree", "remove", str(helper.path))
    assert (decisions(run), raised(run), raised(run, "--base", "main")) == (["theirs"], LOST, [])
    run.out("restore")
    assert "theirs" in run.read(TRAIL) and raised(run) == []
    run.git("clean", "-fdxq")
    assert decisions(run) == ["theirs"]


@writers
def test_worktrees_with_one_trail_name_stay_apart(run, writer, monkeypatch):
    log(run, "mine")
    first = worktree(run, "w", "first")
    log(first, "first", writer=writer)
    assert raised(run) == []
    run.git("worktree", "remove", str(first.path))
    second = worktree(run, "w", "second")  # git gives it the name that the first had
    log(second, "second", writer=writer)
    with monkeypatch.context() as inside:
        inside.chdir(second.path)
        assert (decisions(second, "t"), raised(second, "t")) == (["second"], [])
    assert (raised(run, "t"), raised(run, "t-w"), decisions(run, "t-w")) == ([], LOST, ["first"])
    run.out("restore")
    assert (decisions(run, "t"), decisions(run, "t-w"), raised(run)) == (["mine"], ["first"], [])


def test_both_writers_share_a_worktrees_journal(run, monkeypatch):
    helper = worktree(run, "a tree", "helper")
    for writer in ("shell", "python", "shell"):
        log(helper, f"by {writer}", writer=writer)
    helper.git("clean", "-fdxq")
    monkeypatch.chdir(helper.path)
    assert decisions(helper, "t") == ["by shell", "by python", "by shell"]


def test_another_worktrees_cleaned_trail_is_still_seen(run):
    helper = worktree(run, "w", "helper")
    log(helper, "theirs")
    helper.git("clean", "-fdxq")
    assert (decisions(run), raised(run), raised(run, "--base", "main")) == (["theirs"], LOST, [])


def test_a_removed_worktrees_run_is_not_judged_under_a_base(run):
    helper = worktree(run, "w", "helper")
    decisionlog.log(str(helper.path / TRAIL), "build", "theirs", "needed", "src/absent.py", "FAIL")
    run.git("worktree", "remove", str(helper.path))
    assert (run.rules(), run.rules("--base", "main")) == (["failed", "rows-lost"], [])


def test_a_merged_worktrees_lost_rows_count_under_a_base(run):
    helper = worktree(run, "w", "helper")
    helper.write("src/b.py", "b = 1\n")
    commit = helper.commit()
    decisionlog.log(str(helper.path / TRAIL), "build", "theirs", "needed", f"commit {commit}", "done")
    run.git("worktree", "remove", str(helper.path))
    run.git("merge", "-q", "helper")
    run.git("branch", "-qd", "helper")
    assert raised(run, "--base", "main") == LOST
    assert "declog restore" in run.run("track", "t", status=2).stderr


def test_a_renamed_branch_keeps_its_losses(run):
    log(run, "one")
    hand_in(run)
    log(run, "two")
    run.git("reset", "-q", "--hard")
    run.git("branch", "-m", "renamed")
    assert raised(run) == raised(run, "--base", "main") == LOST


@pytest.mark.parametrize("trails", [(), ("t",)], ids=["all", "named"])
async def test_the_reviewer_opens_a_trail_that_is_gone(run, trails):
    log(run, "one")
    log(run, "two")
    run.git("clean", "-fdxq")
    async with reviewing(*trails) as session:
        assert session.listed == ["one", "two"]
        await session.press("end")
        assert "declog restore" in session.page


def suite(project, status):
    command = [sys.executable, "-c", "import sys; print('the', 'output'); sys.exit(open('status').read() != '0')"]
    project.write("status", str(status))
    assert project.spawn("exec", "t", "verify", "ran it", "why", "--", *command).returncode == status


def test_kept_output_survives(run):
    suite(run, 0)
    files = {path: path.read_bytes() for path in (run.path / ".audit/output").rglob("*.*")}
    run.git("clean", "-fdxq")
    run.git("rm", "-q", ".audit/.gitignore")
    assert "evidence-missing" not in run.rules()
    assert "the output" in run.out("report", "--format", "html")
    assert run.out("restore") == ".audit/t.tsv: restored 1 row and 2 files of kept output"
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.parametrize(("first", "second"), [(1, 0), (0, 1)])
def test_restored_commands_are_judged_in_the_order_that_they_ran(run, first, second):
    suite(run, first)
    run.git("clean", "-fdxq")
    suite(run, second)
    run.out("restore")
    assert ("failed" in run.rules()) == bool(second)


@writers
@pytest.mark.parametrize(("old", "rule"), [("done", "result-edited"), ("needed", "rewritten"), ("one", "rewritten")])
def test_an_edit_to_an_uncommitted_row(run, writer, old, rule):
    log(run, "one", writer=writer)
    assert "not-checked" not in run.rules(notes=True)
    run.replace(TRAIL, f"\t{old}", "\tother")
    assert raised(run) == [(rule, "warning")]
    assert run.out("restore") == "Nothing is lost."
    hand_in(run)
    assert raised(run, "--base", "main") == [(rule, "warning")]
    run.out("mark", "t:2", "ok")
    assert raised(run) == []


def test_a_reviewer_accepts_a_loss(run):
    log(run, "one")
    before = run.read(TRAIL)
    log(run, "two")
    run.write(TRAIL, before)
    [finding] = [each for each in run.findings() if each["rule"] == "rows-lost"]
    run.out("mark", finding["fingerprint"], "ok")
    assert raised(run) == []


def test_a_lost_ruling_is_reported_and_lost_marks_are_not(run):
    log(run, "one")
    run.out("mark", "t:last", "flag", "--note", "look at this")
    os.remove(".audit/reviews/t.tsv")
    assert raised(run) == []
    run.out("approve", "t:last", "--yes")
    assert raised(run) == []
    run.git("clean", "-fdq")
    assert raised(run) == LOST
    run.out("restore")
    assert raised(run) == [] and "one" in run.out("decisions") and "look at this" in run.out("feedback")


def switch_branch(run):
    hand_in(run)
    run.git("checkout", "-q", "main")


def delete_branch(run):
    switch_branch(run)
    run.git("branch", "-qD", "run")


def squash(run):
    switch_branch(run)
    run.git("merge", "-q", "--squash", "run")
    run.commit("squashed")
    run.git("branch", "-qD", "run")


def rename_and_switch(run):
    os.rename(TRAIL, ".audit/u.tsv")
    run.git("add", "-f", ".audit/u.tsv")
    run.commit("add the trail")
    run.git("checkout", "-q", "main")


def detach(run):
    hand_in(run)
    run.git("checkout", "-q", "--detach", "main")


HONEST = {
    "switch": switch_branch,
    "delete-branch": delete_branch,
    "squash": squash,
    "detach": detach,
    "rename-and-switch": rename_and_switch,
    "rename": lambda run: os.rename(TRAIL, ".audit/u.tsv"),
    "move-out": lambda run: os.rename(TRAIL, "src/notes.tsv"),
    "archive": lambda run: run.out("archive", "--as-of", "2099-01-01"),
    "by-hand": lambda run: run.row("by hand"),
    "line-ends": lambda run: run.write(TRAIL, run.read(TRAIL).replace("\n", " \r\n")),
    "other-layout": lambda run: run.write(TRAIL, run.read(TRAIL).replace("\t", ",")),
}


@pytest.mark.parametrize("step", HONEST.values(), ids=HONEST)
def test_honest_steps_raise_nothing(run, step):
    log(run, "one")
    log(run, "two", writer="shell")
    step(run)
    assert (raised(run), run.out("restore")) == ([], "Nothing is lost.")
    assert len(run.rows()) == len(set(decisions(run)))


def test_a_fresh_clone_and_another_tools_trail(run, monkeypatch):
    log(run, "one")
    hand_in(run)
    run.git("clone", "-q", ".", "../clone")
    clone = Project(run.path.parent / "clone")
    monkeypatch.chdir(clone.path)
    clone.row("by another tool", trail="u")
    assert raised(clone) == [] and "not-checked" in clone.rules(notes=True)
    assert not (clone.path / ".git/declog").exists()


@pytest.mark.parametrize("writer", [[LOG_SH], [sys.executable, "-m", "decisionlog", "log"]], ids=["shell", "python"])
def test_the_row_is_logged_where_the_journal_cannot_be_written(run, writer):
    run.write(".git/declog", "a file in its place stops root too")
    done = subprocess.run([*writer, "t", "p", "one", "w", "src/a.py", "done"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    suite(run, 0)
    assert (decisions(run), raised(run)) == (["one", "ran it"], [])


def test_an_entry_that_was_cut_short_spoils_no_other(run):
    log(run, "one")
    with open(".git/declog/journal/main/.audit/t.tsv", "ab") as journal:
        journal.write(b"\nrun\t2026-01-01T00:00:00Z\tp\td\tw\te\tcut sho")
    log(run, "two", writer="shell")
    assert raised(run) == []
    os.remove(TRAIL)
    assert decisions(run) == ["one", "two"]


@pytest.mark.parametrize("state", ["there", "gone", "staged", "renamed"])
def test_discard_leaves_no_copy(run, state):
    log(run, "a private matter")
    log(run, "unrelated", trail="other")
    suite(run, 0)
    run.out("mark", "t:2", "ok")
    name = "t"
    if state == "gone":
        os.remove(TRAIL)
    elif state == "staged":
        run.out("track", "t")
    elif state == "renamed":
        name = "u"
        os.rename(TRAIL, ".audit/u.tsv")
    assert "--yes" in run.run("archive", "--discard", name, status=2).stderr
    assert "2 rows" in run.out("archive", "--discard", name, "--dry-run")
    assert "a private matter" in decisions(run)
    run.out("archive", "--discard", name, "--yes")
    left = journal_bytes(run) + b"".join(path.read_bytes() for path in run.path.glob(".audit/*/**/*.*"))
    assert b"private" not in left and b"the output" not in left and b"unrelated" in left
    assert (decisions(run), raised(run), run.git("diff", "--cached")) == (["unrelated"], [], "")


def test_discard_refuses_what_is_no_trail_and_says_what_git_keeps(run):
    for name in ("src/a.py", "absent", ".audit/approved/decisions.tsv"):
        run.run("archive", "--discard", name, "--yes", status=2)
    assert run.read("src/a.py")
    log(run, "one")
    hand_in(run)
    assert "history still has it" in run.run("archive", "--discard", "t", "--yes").stderr


def test_archive_empties_idle_journals_and_keeps_their_lost_rows(run):
    log(run, "lost", trail="gone")
    os.remove(".audit/gone.tsv")
    suite(run, 0)
    before = journal_bytes(run)
    run.out("archive")
    assert "gone.tsv" in run.out("archive", "--as-of", "2099-01-01", "--dry-run")
    assert journal_bytes(run) == before
    run.out("archive", "--as-of", "2099-01-01")
    assert (journal_bytes(run), raised(run)) == (b"", [])
    assert (decisions(run, "gone"), decisions(run, "t")) == (["lost"], ["ran it"])
