"""A run belongs to its branch, has a status, and is judged the same from any checkout."""

import sys
import time

import pytest

GATE = f"{sys.executable} -B check.py"


@pytest.fixture
def shop(project):
    project.write("check.py", "import shop\nassert shop.TAX == 5\n")
    project.write("shop.py", "TAX = 5\n")
    project.out("init")
    project.write(".audit/config.toml", f'[gate]\ncommands = ["{GATE}"]\n')
    project.commit("start", at="10:00")
    return project


def commit(shop, message):
    shop.git("add", "-A")
    shop.git("commit", "-qm", message)
    return shop.git("rev-parse", "--short", "HEAD")


def night(shop, name, *, tax=5, verify=True, track=False, file="notes"):
    """A run on a branch of its own name. Only data changes, so there is nothing to prove."""
    shop.git("switch", "-qc", name, "main")
    shop.write(f"{file}-{name}.json", "{}\n")
    if tax != 5:
        shop.write("shop.py", f"TAX = {tax}\n")
    shop.out("log", name, "build", f"did {name}", "asked", f"commit {commit(shop, name)}", "done")
    if verify:
        shop.run("verify", name, status=0 if tax == 5 else 1)
    if track:
        shop.out("track", name)
        commit(shop, "add the trail")


def verdict(shop, *args):
    return shop.json("check", *args, "--fail-on", "never")["verdict"]


def runs(shop, *args):
    found = shop.json("check", *args, "--fail-on", "never")["runs"]
    return [(run["branch"], run["status"], run["verdict"]["state"]) for run in found]


def inbox(shop):
    return [(run["branch"], run["status"], run["verdict"]["state"]) for run in shop.json("inbox")["runs"]]


@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("checkout", ["main", "good", "broken"])
def test_each_run_is_judged_on_its_own_branch(shop, checkout, track):
    night(shop, "broken", tax=7, track=track)
    night(shop, "good", track=track)
    shop.git("switch", "-q", checkout)
    before = shop.git("status", "--porcelain", "--branch")
    for base in ([], ["--base", "main"]):
        assert verdict(shop, "broken", *base)["state"] == "stop"
        assert verdict(shop, "good", *base)["state"] == "confirmed"
    assert inbox(shop) == [("broken", "open", "stop"), ("good", "open", "confirmed")]
    assert verdict(shop)["state"] == "stop"
    assert shop.git("status", "--porcelain", "--branch") == before


def test_a_base_leaves_out_another_branch_and_its_flag(shop):
    night(shop, "broken", tax=7)
    shop.out("mark", "broken:2", "flag", "--note", "wrong tax")
    night(shop, "good")
    assert "wrong tax" not in shop.out("check", "--base", "main")
    assert runs(shop, "--base", "main") == [("good", "open", "confirmed")]


@pytest.mark.parametrize("track", [False, True])
def test_a_sign_off_records_the_runs_own_commit(shop, track):
    night(shop, "first", track=track)
    tip = shop.git("rev-parse", "HEAD")
    night(shop, "second")
    shop.out("sign-off", "first", "accept", "--yes")
    [marks] = (shop.path / ".audit/reviews").iterdir()
    assert f"commit: {tip}" in marks.read_text()
    assert inbox(shop) == [("second", "open", "confirmed")]
    shop.git("switch", "-q", "first")
    assert runs(shop, "first") == [("first", "accepted", "confirmed")]


@pytest.mark.parametrize("track", [False, True])
def test_verify_says_how_to_reach_the_runs_branch(shop, track):
    night(shop, "first", track=track)
    shop.git("switch", "-q", "main")
    assert "git switch first" in shop.run("verify", "first", status=2).stderr


@pytest.mark.parametrize("delete", [False, True])
@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("how", ["merge", "fast-forward", "squash", "rebase"])
def test_a_merged_run_leaves_the_inbox_and_the_headline(shop, how, track, delete):
    night(shop, "work", verify=False, track=track)
    shop.out("log", "work", "test", "tried the login", "asked", "", "FAIL")
    if track:
        commit(shop, "more rows")
    shop.git("switch", "-q", "main")
    if how != "fast-forward":
        shop.write("other.json", "{}\n")
        commit(shop, "other work")
    if how == "rebase":
        shop.git("cherry-pick", "main..work")
    else:
        shop.git("merge", "-q", {"merge": "--no-ff", "fast-forward": "--ff", "squash": "--squash"}[how], "work")
    if how == "squash":
        shop.git("commit", "-qm", "the work")
    if delete:
        shop.git("branch", "-qD", "work")
    shop.write("later.json", "{}\n")
    commit(shop, "later work")
    result = shop.json("check")
    assert inbox(shop) == []
    assert [run["status"] for run in result["runs"]] == ["merged"]
    assert result["verdict"]["state"] == "unconfirmed"
    assert [finding["finished"] for finding in result["findings"] if finding["rule"] == "failed"] == [True]
    assert "tried the login" not in shop.out("check", "--fail-on", "warning")
    assert verdict(shop, "work")["state"] == "look"


@pytest.mark.parametrize("track", [False, True])
def test_an_abandoned_run_leaves_the_context(shop, track):
    night(shop, "work", tax=7, track=track)
    shop.git("switch", "-q", "main")
    shop.out("sign-off", "work", "reject", "--note", "abandon this branch", "--yes")
    assert "abandon this branch" in shop.out("context")
    assert verdict(shop)["state"] == "unconfirmed"
    shop.git("branch", "-qD", "work")
    assert "abandon this branch" not in shop.out("context")
    assert inbox(shop) == []
    assert verdict(shop)["state"] == "unconfirmed"
    assert [status for _, status, _ in runs(shop)] == ([] if track else ["abandoned"])


def test_a_run_with_no_commits_stays_open(shop):
    shop.git("switch", "-qc", "work")
    shop.out("log", "work", "plan", "read the code", "asked", "shop.py", "done")
    shop.git("switch", "-q", "main")
    assert inbox(shop) == [("work", "open", "unconfirmed")]
    shop.git("branch", "-qD", "work")
    assert [status for _, status, _ in inbox(shop)] == ["open"]


@pytest.mark.parametrize("checkout", ["main", "renamed"])
def test_a_renamed_branch_keeps_its_run(shop, checkout):
    night(shop, "work")
    shop.git("branch", "-m", "renamed")
    shop.git("switch", "-q", checkout)
    assert inbox(shop) == [("renamed", "open", "confirmed")]


def test_a_rejection_stops_until_the_code_changes_and_a_person_signs_off(shop):
    night(shop, "work")
    shop.out("sign-off", "work", "reject", "--note", "half done", "--yes")
    assert runs(shop) == [("work", "rejected", "stop")]
    assert inbox(shop) == []
    shop.run("check", "--require", "confirmed", status=1)
    shop.out("log", "work", "build", "addressed it", "asked", "shop.py", "noted")
    assert inbox(shop) == [("work", "rejected", "stop")]
    shop.run("verify", "another")
    assert verdict(shop, "another")["state"] == "stop"
    shop.write("more.json", "{}\n")
    shop.out("log", "work", "build", "did the rest", "asked", f"commit {commit(shop, 'the rest')}", "done")
    shop.run("verify", "work")
    assert runs(shop, "work") == [("work", "open", "look")]
    shop.out("sign-off", "work", "accept", "--yes")
    assert runs(shop, "work") == [("work", "accepted", "confirmed")]


def test_a_run_hears_nothing_of_what_another_ran(shop):
    night(shop, "work")
    shop.write("shop.py", "TAX = 5  # percent\n")
    shop.out("log", "plain", "build", "explained the tax", "asked", f"commit {commit(shop, 'explain')}", "done")
    for run in shop.json("check")["runs"]:
        assert ("code has changed" in run["verdict"]["reasons"][-1]) == run["trail"].endswith("work.tsv")


@pytest.mark.parametrize("checkout", ["main", "broken"])
def test_a_merged_branchs_pass_answers_no_failure_of_an_open_one(shop, checkout):
    night(shop, "broken", tax=7)
    night(shop, "good")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "good")
    shop.git("switch", "-q", checkout)
    assert inbox(shop) == [("broken", "open", "stop")]


def test_another_branchs_pass_confirms_no_merged_run(shop):
    night(shop, "first", verify=False)
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "first")
    night(shop, "second")
    assert runs(shop, "first") == [("first", "merged", "unconfirmed")]


@pytest.mark.parametrize("delete", [False, True])
def test_a_commit_in_the_second_of_a_merged_runs_last_row_is_the_runs_only_if_its_branch_had_it(shop, delete):
    shop.git("switch", "-qc", "work")
    shop.out("log", "work", "plan", "began", "asked", "", "done")
    time.sleep(1)  # so that the run has two seconds
    shop.out("log", "work", "test", "tried the login", "asked", "", "FAIL")
    last_second = shop.json("show", "work")["rows"][-1]["ts"]

    def commit_then(name):
        shop.write(name, "{}\n")
        shop.git("add", "-A")
        shop.git("commit", "-qm", name, env={"GIT_AUTHOR_DATE": last_second})

    commit_then("own.json")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--ff", "work")
    if delete:
        shop.git("branch", "-qD", "work")
    commit_then("later.json")
    assert [file["path"] for file in shop.json("check")["changes"]] == ["own.json"]
    assert "tried the login" not in shop.out("check", "--fail-on", "warning")
