"""What is a person's to decide is refused from an agent's shell, and from a command that declog started."""

import shlex

import pytest
from playground import DECLOG

import decisionlog
from decisionlog.errors import InputError

ACTS = [
    "approve {open} --yes",
    "reject {open} --why no --yes",
    "reopen {rejected} --why again --yes",
    "guard src/ --why frozen --yes",
    "assign {approved} migrate --owner sam",
    "resolve {approved} shipped --yes",
    "mark {open} ok",
    "sign-off night accept --yes",
    "sign-off night reject --yes",
    "import log.md",
    "archive --discard night --yes",
]


@pytest.fixture
def ids(project):
    ideas = {"open": "cache the prices", "approved": "use one database", "rejected": "drop the old browsers"}
    ids = {name: project.out("propose", "night", "design", idea, "simpler") for name, idea in ideas.items()}
    project.run("approve", ids["approved"], "--yes")
    project.run("reject", ids["rejected"], "--why", "customers", "--do-not-resurface", "--yes")
    project.write("log.md", "## 2026-03-02 -- Pricing\n\n**Decision:** charge by the seat\n")
    return ids


def records(project):
    return {path: path.read_bytes() for path in (project.path / ".audit").rglob("*.tsv")}


@pytest.mark.parametrize("act", ACTS)
def test_an_agent_is_refused_and_the_command_that_it_is_given_works_for_a_person(project, ids, monkeypatch, act):
    before = records(project)
    monkeypatch.setenv("CODEX_THREAD_ID", "0199")
    message = project.run(*act.format(**ids).split(), status=2).stderr
    assert "Codex started this command" in message and records(project) == before
    monkeypatch.delenv("CODEX_THREAD_ID")
    project.run(*shlex.split(message.partition("terminal: declog ")[2]))
    assert records(project) != before


@pytest.mark.parametrize(
    ("variable", "status"),
    [
        *((name, 2) for name in ("CLAUDE_CODE_CHILD_SESSION", "CURSOR_AGENT", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE")),
        ("CLAUDECODE", 0),
        ("CI", 0),
    ],
)
def test_which_shells_are_an_agents(project, ids, monkeypatch, variable, status):
    monkeypatch.setenv(variable, "1")
    project.run("mark", ids["open"], "ok", status=status)


def test_an_agent_may_flag_propose_and_finish_work(project, ids, monkeypatch):
    action = project.out("assign", ids["approved"], "migrate", "--owner", "sam")
    monkeypatch.setenv("CODEX_THREAD_ID", "0199")
    project.run("mark", ids["open"], "flag", "--note", "unsure")
    project.run("propose", "night", "design", "paint it blue", "asked")
    project.run("resolve", action, "done")
    assert "unsure" in project.out("feedback")


def test_python_cannot_close_a_decision_for_an_agent(project, ids, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI", "1")
    with pytest.raises(InputError, match=f"declog resolve {ids['approved']} shipped --yes"):
        decisionlog.close_decision(ids["approved"], "shipped")


@pytest.mark.parametrize("starter", ["exec night verify ran asked", "second-opinion night"])
def test_a_command_that_declog_started_is_refused(project, ids, starter):
    done = project.spawn(*starter.split(), "--", *DECLOG, "mark", ids["open"], "ok")
    assert done.returncode and "declog started this command" in done.stderr
    assert not list(project.path.glob(".audit/reviews/*.tsv"))
