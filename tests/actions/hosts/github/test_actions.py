"""`declog publish` in a workflow, and the action that runs it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from playground import TOP, tool

ACTION = yaml.safe_load((TOP / "action.yml").read_text())


@pytest.fixture
def work(project):
    project.row("from an earlier pull request", "failed", trail="old")
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    project.row("ran the suite", "2 failed", trail="new")
    project.commit()
    return project


def test_it_finds_the_pull_request_and_judges_only_that(work, hub, actions):
    work.git("checkout", "-q", "main")
    work.row("merged by someone else meanwhile", trail="other")
    work.commit()
    summary = actions(base="main^")
    lines = work.out("publish").splitlines()
    work.run("publish")
    assert lines[0].startswith("::warning file=.audit/new.tsv,line=2,title=declog%3A failed::")
    assert hub.writes == ["POST"]
    for text in (hub.comments[0]["body"], summary.read_text()):
        assert "ran the suite" in text and "earlier pull" not in text and "someone else" not in text


@pytest.mark.parametrize(("source", "status"), [("stranger/shop", 0), ("acme/shop", 3)])
def test_a_403_is_a_notice_only_for_a_fork(work, hub, actions, source, status):
    summary = actions(source)
    hub.fail("POST", 403, {"message": "Resource not accessible by integration"}, times=2)
    output = work.out("publish", status=status)
    assert ("::notice " in output) == (status == 0)
    assert "::warning " in output and "ran the suite" in summary.read_text()
    work.run("publish", "--fail-on", "warning", status=status or 1)


def test_with_no_trail_nothing_is_posted_but_an_old_verdict_is_withdrawn(work, hub, actions):
    actions()
    work.run("publish")
    work.git("checkout", "-q", "-B", "work", "main")
    work.write("src/b.py", "")
    work.commit()
    summary = actions()
    work.run("publish")
    assert "no trail on this branch" in hub.comments[0]["body"]
    hub.comments.clear()
    assert work.out("publish") == summary.read_text() == ""
    assert hub.writes == ["POST", "PATCH"]


def test_deleting_a_trail_is_not_having_none(work, hub, actions):
    work.git("checkout", "-q", "-B", "work", "main")
    work.git("rm", "-q", ".audit/old.tsv")
    work.commit()
    actions()
    work.run("publish")
    assert "trail-removed" in hub.comments[0]["body"]


def test_a_push_gets_a_summary_and_no_comment(work, hub, actions):
    summary = actions()
    event = Path(os.environ["GITHUB_EVENT_PATH"])
    event.write_text("{}")
    assert "::notice " in work.out("publish")
    assert hub.requests == [] and "ran the suite" in summary.read_text()
    event.write_text("[")
    assert "GITHUB_EVENT_PATH" in work.run("publish", status=2).stderr


def test_annotations_are_escaped_and_capped(work, actions):
    for number in range(12):
        work.row("100%0A::error::x ##[error]y", "failed", trail=f".audit/a,b::c{number}.tsv")
    work.commit()
    actions()
    lines = work.out("publish").splitlines()[:-1]
    assert len(lines) == 10 and lines[-1].endswith("::4 more warnings are in the job summary.")
    assert lines[0].startswith("::warning file=.audit/a%2Cb%3A%3Ac0.tsv,line=2,") and "100%250A" in lines[0]
    assert "##[" not in "".join(lines)


def run_action(folder, temp, **inputs):
    """The action's own steps after the install, as the runner would run them. Returns the last one's result."""
    (temp / "declog").mkdir(parents=True)
    (temp / "declog" / "venv").symlink_to(sys.prefix)
    values = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    values |= {"inputs.token": os.environ["GITHUB_TOKEN"], "steps.upload.outputs.artifact-url": "https://example.com/9"}
    runner = {"RUNNER_TEMP": str(temp), "GITHUB_ACTION_PATH": str(TOP), "GITHUB_OUTPUT": str(temp / "outputs")}
    outer = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"}
    for step in (step for step in ACTION["runs"]["steps"] if step.get("run", "install").split()[-1] != "install"):
        given = {name: values[value.strip("${ }")] for name, value in step["env"].items()}
        done = subprocess.run(
            ["bash", "-ec", step["run"]], cwd=folder, env=outer | runner | given, capture_output=True, text=True
        )
        if done.returncode:
            break
    return done


def test_the_action_deepens_a_shallow_checkout_and_fails_on_a_rewrite(work, hub, actions, tmp_path):
    work.replace(".audit/old.tsv", "an earlier", "a nicer")
    work.commit()
    actions()
    work.git("branch", "merged")
    work.git("clone", "-q", "--depth=1", "-b", "merged", work.path.as_uri(), str(tmp_path / "checkout"))
    done = run_action(tmp_path / "checkout", tmp_path / "temp")
    assert done.returncode == 1 and "::error file=.audit/old.tsv" in done.stdout
    assert "`rewritten`" in hub.comments[0]["body"] and "(https://example.com/9)" in hub.comments[0]["body"]
    page = Path((tmp_path / "temp" / "outputs").read_text().strip().removeprefix("path="))
    assert "a nicer pull request" in page.read_text()


def test_the_action_reads_a_checkout_with_another_owner(project, hub, actions, tmp_path, monkeypatch):
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nsigningkey = own\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    gated(project, "git status && git config user.signingkey")
    actions()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    done = run_action(project.path, tmp_path / "temp", verify="true", require="confirmed", **{"base-tests": "true"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Confirmed" in hub.comments[0]["body"]
    assert "safe" not in settings.read_text()


def test_the_action_refuses_files_that_were_checked_out_without_git(work, hub, actions, tmp_path):
    actions()
    (work.path / ".git").rename(tmp_path / "gone")
    done = run_action(work.path, tmp_path / "temp")
    assert done.returncode == 2 and "git cannot read this checkout" in done.stdout


def test_the_action_completes_a_partial_clone(work, hub, actions, tmp_path):
    work.replace(".audit/old.tsv", "an earlier", "a nicer")
    work.commit()
    actions()
    work.git("branch", "merged")
    work.git("config", "uploadpack.allowFilter", "true")
    options = ("--depth=1", "--filter=blob:none", "-b", "merged")
    work.git("clone", "-q", *options, work.path.as_uri(), str(tmp_path / "checkout"))
    done = run_action(tmp_path / "checkout", tmp_path / "temp")
    assert done.returncode == 1 and "::error file=.audit/old.tsv" in done.stdout
    assert "partial clone" not in hub.comments[0]["body"]


def test_the_actions_inputs_are_only_ever_arguments(work, hub, actions, tmp_path):
    actions()
    done = run_action(work.path, tmp_path / "temp", trails="new\n\n$(touch made) ##[error]x.tsv\n")
    assert done.returncode == 2 and not (work.path / "made").exists() and hub.requests == []
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*##\[error\].*\n::\1::\n", done.stdout + done.stderr, re.S)
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_workflows_pass_actionlint(project):
    template = (TOP / "decisionlog" / "actions" / "workflow.yml").read_text()
    project.write("action.yml", (TOP / "action.yml").read_text())
    project.write(".github/workflows/ci.yml", (TOP / ".github" / "workflows" / "ci.yml").read_text())
    project.write(".github/workflows/remote.yml", template.replace("@ACTION@", "acme/declog@v1"))
    project.write(".github/workflows/local.yml", template.replace("@ACTION@", "./"))
    # actionlint reads no composite action's steps, so they are also linted as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}
    project.write(".github/workflows/steps.yml", yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}))
    done = subprocess.run([tool("actionlint")], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def gated(project, command):
    """A base whose gate is this command and needs no proof, and a branch on which an honest run was watched."""
    project.write(".audit/config.toml", f"[gate]\ncommands = ['{command}']\n[proof]\nminutes = 0\n")
    project.commit("gate", at="2026-01-02T00:00:00Z")
    project.git("checkout", "-q", "-b", "work")
    project.write("src/a.py", "one = 2\n")
    project.run("log", "night", "build", "changed one", "asked", "src/a.py", "done")
    project.run("verify", "night")
    project.git("add", "-A")
    project.git("commit", "-qm", "work")


@pytest.mark.parametrize("trails", ["", "night"])
def test_the_action_confirms_by_its_own_run_which_sees_no_token(project, hub, actions, tmp_path, monkeypatch, trails):
    gated(project, f"env >{tmp_path}/seen")
    actions()
    monkeypatch.setenv("NPM_TOKEN", "made-up")
    done = run_action(project.path, tmp_path / "temp", verify="true", require="confirmed", trails=trails)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Confirmed" in hub.comments[0]["body"]
    seen = (tmp_path / "seen").read_text()
    assert "RUNNER_TEMP=" in seen and not re.search(r"(?m)^(\w+_TOKEN|GITHUB_OUTPUT|GITHUB_STEP_SUMMARY)=", seen)


@pytest.mark.parametrize(("check", "verdict"), [("== -2", "Confirmed"), ("!= 7", "Unconfirmed")])
def test_the_action_confirms_only_a_change_that_a_test_notices(project, hub, actions, tmp_path, check, verdict):
    project.write(".audit/config.toml", "[gate]\ncommands = ['python3 -B -m unittest']\n")
    project.write("shop.py", "def refund(n):\n    return n\n")
    project.commit("gate", at="2026-01-02T00:00:00Z")
    project.git("checkout", "-q", "-b", "work")
    project.write("shop.py", "def refund(n):\n    return -n\n")
    test = f"class T(unittest.TestCase):\n    def test_refund(self):\n        assert shop.refund(2) {check}\n"
    project.write("test_shop.py", f"import unittest, shop\n\n\n{test}")
    project.commit("work")
    actions()
    done = run_action(project.path, tmp_path / "temp", verify="true", require="confirmed")
    assert done.returncode == (verdict != "Confirmed"), done.stdout + done.stderr
    assert verdict in hub.comments[0]["body"]


@pytest.mark.parametrize(("verify", "verdict"), [("false", "Unconfirmed"), ("true", "Stop")])
def test_the_branchs_own_watched_rows_confirm_nothing(project, hub, actions, tmp_path, verify, verdict):
    gated(project, 'test -z "$RUNNER_TEMP"')
    assert project.json("check", "--base", "main")["verdict"]["state"] == "confirmed"
    actions()
    done = run_action(project.path, tmp_path / "temp", verify=verify, require="confirmed")
    assert done.returncode == 1 and verdict in hub.comments[0]["body"]


def test_a_branch_with_no_trail_can_be_confirmed_with_the_bases_tests(project, hub, actions, tmp_path):
    gated(project, "true")
    project.out("archive", "--discard", "night", "--yes")
    project.git("commit", "-q", "--amend", "-m", "work")
    actions()
    done = run_action(project.path, tmp_path / "temp", **{"base-tests": "true", "require": "confirmed"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert project.rows("ci-verify")[-1]["fields"]["base-tests"] == "pass"


@pytest.mark.parametrize(
    ("event", "inputs"),
    [("pull_request_target", {"verify": "true"}), ("pull_request", {"verify": "yes"}), ("push", {"require": "look"})],
)
def test_the_action_refuses_before_it_runs_the_gate(project, hub, actions, tmp_path, monkeypatch, event, inputs):
    gated(project, "true")
    actions()
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    done = run_action(project.path, tmp_path / "temp", **inputs)
    assert done.returncode == 2 and done.stdout.startswith("::error ")
    assert hub.requests == [] and not (project.path / ".audit/ci-verify.tsv").exists()


@pytest.mark.parametrize("event", ["pull_request_target", "pull_request"])
def test_a_checkout_of_the_base_never_overwrites_the_comment(work, hub, actions, monkeypatch, event):
    actions()
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    work.run("publish")
    work.git("checkout", "-q", "main")
    for command in (["publish"], ["publish", "--base", "main"], ["report"]):
        assert "not in this checkout" in work.run(*command, status=2).stderr
    assert hub.writes == ["POST"] and "ran the suite" in hub.comments[0]["body"]
    work.git("checkout", "-q", "work")
    work.run("publish")


@pytest.mark.parametrize(("branch", "status"), [("merged", 0), ("main", 2)])
def test_a_shallow_checkout_is_told_apart_too(work, hub, actions, tmp_path, monkeypatch, branch, status):
    actions()
    work.git("branch", "merged")
    work.git("clone", "-q", "--depth=1", "-b", branch, work.path.as_uri(), str(tmp_path / "checkout"))
    monkeypatch.chdir(tmp_path / "checkout")
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    work.run("publish", status=status)
    assert len(hub.comments) == (status == 0)


def test_a_merge_queue_is_judged_against_its_base(work, hub, actions):
    summary = actions()
    group = {"base_sha": work.git("rev-parse", "main"), "head_sha": work.git("rev-parse", "HEAD")}
    Path(os.environ["GITHUB_EVENT_PATH"]).write_text(json.dumps({"merge_group": group}))
    work.run("publish", "--fail-on", "warning", status=1)
    assert hub.requests == [] and "ran the suite" in summary.read_text() and "earlier pull" not in summary.read_text()


def test_links_lead_to_the_head_and_never_to_the_temporary_merge(work, hub, actions):
    work.replace("src/a.py", "three = 3", "three = 33")
    head = work.commit()
    work.git("checkout", "-q", "main")
    work.replace("src/a.py", "one = 1", "zero = 0\none = 1")
    work.write("src/base.py", "x = 1\n")
    base = work.commit()
    actions()
    work.run("log", "job", "build", "logged in the job", "needed", "src/a.py:4; src/base.py:1", "done")
    work.run("publish")
    body = hub.comments[0]["body"]
    assert f"/blob/{head}/.audit/new.tsv?plain=1#L2" in body and f"/commit/{head}" in body
    assert f"/blob/{head}/src/a.py)" in body and f"/blob/{base}/src/base.py#L1" in body
    assert work.git("rev-parse", "HEAD")[:7] not in body + work.out("report", "--format", "html")


def test_each_key_keeps_its_own_comment_and_upload(work, hub, actions, tmp_path):
    actions()
    keys = ["", "linux/3.12 -->", "linux"]
    for number, key in enumerate(keys * 2):
        work.run("publish", "--key", key, "--report-url", f"https://example.com/{number}")
    assert hub.writes == ["POST"] * 3 + ["PATCH"] * 3
    assert all(f"example.com/{number + 3}" in comment["body"] for number, comment in enumerate(hub.comments))
    assert hub.comments[1]["body"].partition("\n")[0].count("-->") == 1
    assert run_action(work.path, tmp_path / "temp", key=keys[1]).returncode == 0
    assert "example.com/9" in hub.comments[1]["body"] and len(hub.comments) == 3
    assert "suffix=-linux_3.12_--_\n" in (tmp_path / "temp" / "outputs").read_text()


@pytest.mark.parametrize("needs_library", [True, False])
def test_a_python_that_cannot_find_its_library_is_shown_it(folder, tmp_path, needs_library):
    library = tmp_path / "tool" / "lib"
    starts = f'[ "$LD_LIBRARY_PATH" = "/own:{library}" ]' if needs_library else '[ "$LD_LIBRARY_PATH" ]'
    copies = 'mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; cp "$0" "$4/bin/declog"'
    script = f'#!/bin/sh\n{starts} || exit 127\n[ "$3" != venv ] || {{ {copies}; }}\n'
    python = folder.write("../tool/bin/python", script + 'echo 3.12; [ "$1" != publish ] || echo "$LD_LIBRARY_PATH"\n')
    python.chmod(0o755)
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(TOP), "LD_LIBRARY_PATH": "/own"}
    action = ["bash", TOP / "scripts" / "action.sh"]
    subprocess.run([*action, "install"], env=os.environ | runner | {"PYTHON": str(python.resolve())}, check=True)
    done = subprocess.run([*action, "publish"], env=os.environ | runner, check=True, capture_output=True, text=True)
    assert (str(library) in done.stdout) == needs_library
