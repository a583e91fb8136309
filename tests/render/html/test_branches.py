"""The comment and the page say where each run is and what became of it."""

import os
import subprocess
import sys

import pytest
from rendering import Page, render

FORMS = ["markdown", "html"]


def night(project, name, result="done", *, track=False):
    project.git("switch", "-qc", name, "main")
    project.write(f"{name}.json", "{}\n")
    project.git("add", f"{name}.json")
    project.git("commit", "-qm", name)
    project.out("log", name, "build", f"did {name}", "asked", f"commit {project.git('rev-parse', 'HEAD')}", result)
    if track:
        project.out("track", name)
        project.git("add", "-A")
        project.git("commit", "-qm", "add the trail")


@pytest.fixture
def merged(project):
    project.out("init")
    project.commit("start", at="10:00")
    night(project, "old")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "merge", "old")
    return project


def text_of(project, form):
    report = project.out("report", "--format", form)
    return " ".join((Page(report) if form == "html" else render(report)).text.split())


@pytest.mark.parametrize("form", FORMS)
def test_after_a_merge_the_run_is_said_to_be_finished(merged, form):
    text = text_of(merged, form)
    assert ": no open run" in text and "1 finished run is left out, in old." in text
    assert "on old, merged" in merged.out("report", "old", "--format", form)


@pytest.mark.parametrize("form", FORMS)
def test_a_rejection_heads_the_report(merged, form):
    night(merged, "work")
    merged.out("sign-off", "work", "reject", "--note", "half <done>", "--yes")
    text = text_of(merged, form)
    assert "Stop: 1 rejection" in text and "on work, rejected" in text
    assert text.index("Stop: Rejected") < text.index("half <done>") < text.index("To read")
    assert merged.json("report")["level"] == "warning"


@pytest.mark.parametrize("form", FORMS)
def test_another_branch_is_kept_apart_from_the_final_code(merged, form):
    night(merged, "broken", "FAIL")
    night(merged, "good")
    text = text_of(merged, form)
    assert "On the branch broken the verdict is" in text and "· on good" in text and "· on broken" in text
    heading_after = "Elsewhere" if form == "markdown" else "What changed"
    assert "broken" not in text.partition("The final code")[2].partition(heading_after)[0]


@pytest.mark.parametrize("track", [False, True])
def test_the_commands_mark_a_run_of_another_branch(merged, visit, track):
    night(merged, "broken", "FAIL", track=track)
    night(merged, "good", track=track)
    page = visit()
    page.click("#attention-2 [value=ok]")
    page.click(".row summary:has-text('did broken')")
    page.click(".row[open] [value=flag]")
    page.keyboard.type("try again")
    page.click(".sign-off:has-text('broken') [value=reject]")
    page.keyboard.type("not this way")
    commands = page.input_value("#commands")
    os.remove("report.html")
    script = f'declog() {{ "{sys.executable}" -m decisionlog "$@"; }}; set -e\n{commands}'
    subprocess.run(["bash", "-c", script], check=True)
    found = merged.json("check", "broken", "--all", "--fail-on", "never")
    assert [run["status"] for run in found["runs"]] == ["rejected"]
    assert "try again" in merged.out("check", "broken", "--fail-on", "never")
    assert merged.git("branch", "--show-current") == "good"
