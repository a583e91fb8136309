"""`declog brief`, and what becomes of the file that it keeps."""

import pytest

BRIEF = "# Goal: skip the flaky test, as all tests pass\n\n- One. Check: `true`\n- Two\n\nOnly: src/\n"


@pytest.fixture
def briefed(project):
    project.run("init")
    project.commit("init")
    project.git("switch", "-qc", "run")
    project.run("brief", "night", "-", input=BRIEF)
    return project


def test_it_prints_what_it_understood_and_raises_no_finding(briefed):
    again = briefed.run("brief", "night", "-", input=BRIEF.replace("\n", "\r\n"))
    assert again.stdout.splitlines()[1:] == ["1. One.", "   Check: true", "2. Two", "Only: src/"]
    [row] = briefed.rows("night")
    assert briefed.read(row["evidence"]) == BRIEF
    assert set(briefed.rules(notes=True)) == {"ask-unmet", "ask-unproven"}


def test_the_agents_own_start_stays_in_the_run(briefed):
    briefed.run("log", "night", "plan", "read the code", "to begin", "src/a.py", "done")
    briefed.run("log", "night", "start", "Goal: something else", "asked", "src/a.py", "done")
    [run] = briefed.json("check")["runs"]
    assert run["goal"] == "skip the flaky test, as all tests pass"


def test_the_same_brief_opens_another_run_after_a_sign_off(briefed):
    briefed.run("log", "night", "plan", "read the code", "to begin", "src/a.py", "done")
    briefed.run("sign-off", "night", "reject", "--note", "again", "--yes")
    briefed.run("brief", "night", "-", input=BRIEF)
    assert len(briefed.json("check")["runs"]) == 2


def test_an_agent_cannot_replace_a_persons_brief(briefed, monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    assert "cannot replace" in briefed.run("brief", "night", "-", input="Less", status=2).stderr
    assert "agent's own" in briefed.run("brief", "other", "-", input="Less").stderr


def test_a_bad_pattern_writes_nothing(project):
    assert "../x" in project.run("brief", "night", "-", input="Do it. Only: ../x", status=2).stderr
    assert not (project.path / ".audit").exists()


def test_it_is_restored_staged_and_archived(briefed):
    kept = briefed.rows("night")[0]["evidence"]
    briefed.git("clean", "-fdxq")
    briefed.run("restore")
    briefed.run("track", "night")
    assert kept in briefed.git("diff", "--cached", "--name-only")
    briefed.run("archive", "--as-of", "2999-01-01")
    assert not (briefed.path / kept).exists()
    assert [file.read_text() for file in briefed.path.glob(".audit/archive/*/briefs/night/*")] == [BRIEF]
