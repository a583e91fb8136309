"""After accepting a run, the reviewer offers to commit its trail and marks."""

import os
import pty
import select
import subprocess

import pytest
from playground import DECLOG, tool
from run.test_runs import inbox, night, shop, verdict  # noqa: F401
from tui.driving import reviewing

from decisionlog.errors import DeclogError

# ruff: noqa: F811

TO_COMMIT = [("Open which?", "1\r"), ("Confirmed", "o"), ("Sign off?", "y"), ("Commit the trail", "y")]


async def accept(*trails):
    """The commit that was offered and chosen, if any, and what the reviewer said."""
    async with reviewing(*trails) as s:
        await s.press("o", "y")
        said = s.toasts
        if s.app.screen is not s.main:
            await s.pilot.press("y")
    return s.app.return_value, said


def from_the_inbox(steps):
    """On a real terminal, wait for each step's words and press its keys, until the inbox is empty."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([*DECLOG, "inbox"], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for awaited, keys in [*steps, ("No run awaits you", "")]:
                shown = b""
                while awaited.encode() not in shown:
                    assert select.select([ours], [], [], 60)[0], shown
                    shown += os.read(ours, 65536)
                os.write(ours, keys.encode())
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def last_commit(project):
    return project.git("show", "--name-only", "--format=").splitlines()


def test_a_proven_night_takes_five_keys_from_the_inbox_to_a_commit(half_tested):
    project = half_tested
    project.run("init")
    project.replace("shop.py", "\n\ndef refund(n):\n    return -total(n)\n", "")
    project.git("add", ".audit/.gitignore", ".audit/.gitattributes", "shop.py")
    project.git("commit", "-qm", "no refunds")
    project.run("log", "night", "build", "tidied", "asked", f"commit {project.git('rev-parse', 'HEAD')}", "done")
    project.run("verify", "night")
    assert verdict(project)["state"] == "confirmed", project.out("check")
    from_the_inbox(TO_COMMIT)
    assert sum(len(keys) for _, keys in TO_COMMIT) <= 5
    assert {".audit/night.tsv", ".audit/reviews/night.tsv"} <= set(last_commit(project))
    assert verdict(project)["state"] == verdict(project, "night")["state"] == "confirmed"


@pytest.mark.parametrize("track", [False, True])
async def test_only_the_trails_own_files_are_committed_and_the_run_stays_finished(shop, track):
    night(shop, "good", track=track)
    commit, _ = await accept("good")
    shop.write("staged.txt", "mine\n")
    shop.git("add", "staged.txt")
    shop.write("staged.txt", "mine, edited\n")
    shop.write("loose.txt", "mine too\n")
    before = shop.git("status", "--porcelain")
    assert "on good" in commit.commit()
    assert ".audit/reviews/good.tsv" in last_commit(shop)
    assert all(name.startswith(".audit/") and "good" in name for name in last_commit(shop))
    assert shop.git("status", "--porcelain") == before and shop.git("show", ":staged.txt") == "mine"
    assert "already committed" in commit.commit()
    shop.git("rm", "-qf", "staged.txt")
    (shop.path / "loose.txt").unlink()
    assert inbox(shop) == [] and verdict(shop)["state"] == "confirmed"
    shop.git("switch", "-q", "main")
    assert inbox(shop) == []


async def test_a_run_on_the_default_branch_stays_finished(shop):
    shop.write("notes.json", "{}\n")
    shop.git("add", "-A")
    shop.git("commit", "-qm", "notes")
    shop.out("log", "t", "build", "did it", "asked", f"commit {shop.git('rev-parse', 'HEAD')}", "done")
    shop.run("verify", "t")
    commit, _ = await accept()
    commit.commit()
    assert inbox(shop) == [] and verdict(shop, "t")["state"] == "confirmed"


@pytest.mark.parametrize("rule", [".audit/", "good.tsv"])
async def test_what_the_user_ignores_is_not_offered(shop, rule):
    night(shop, "good")
    (shop.path / ".audit/.gitignore").unlink()
    shop.write(".git/info/exclude", rule)
    assert await accept("good") == (None, "The run is accepted.")


async def test_no_offer_outside_git_or_after_a_rejection(folder):
    folder.row("did it")
    assert await accept() == (None, "The run is accepted.")
    folder.git("init", "-q")
    async with reviewing() as s:
        await s.press("o", "r", "enter")
        assert s.app.screen is s.main and s.toasts == "The run is rejected."


async def test_another_branchs_run_is_never_committed_to_this_one(shop):
    night(shop, "good", track=True)
    shop.git("switch", "-q", "main")
    commit, said = await accept("good")
    assert commit is None and "switch to good, and run `declog track good`" in said
    shop.git("switch", "-q", "good")
    assert ".audit/reviews/good" in shop.out("track", "good")


def test_the_commit_holds_the_signature(shop, tmp_path, monkeypatch):
    subprocess.run([tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(tmp_path / "key"))
    shop.run("init", "--signing")
    shop.commit("list the signers", at="11:00")
    night(shop, "good")
    from_the_inbox(TO_COMMIT)
    assert "signed 1 row" in shop.git("show", "HEAD:.audit/reviews/good.tsv")


async def test_a_secret_stops_the_offer(shop):
    night(shop, "good")
    shop.row("set the key", evidence="AKIA" + "Q7R2M4XK9P3LW8ZD", trail="good")
    commit, said = await accept("good")
    assert commit is None and "secret at .audit/good.tsv" in said


@pytest.mark.parametrize("fault", ["hook", "identity", "switched"])
async def test_a_refusal_is_explained_and_stages_nothing(shop, fault):
    night(shop, "good")
    commit, _ = await accept("good")
    if fault == "hook":
        shop.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed\nexit 1\n").chmod(0o755)
    elif fault == "identity":
        shop.git("config", "user.name", "")
    else:
        shop.git("switch", "-q", "main")
    cause = {"hook": "lint failed", "identity": "git config user.name", "switched": "no longer checked out"}[fault]
    with pytest.raises(DeclogError, match=f"accepted, but nothing was committed.*{cause}.*declog track good"):
        commit.commit()
    assert shop.git("status", "--porcelain") == "" and inbox(shop) == []
