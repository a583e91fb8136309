import made_up
import pytest

HOSTS = [made_up.Claude, made_up.ClaudeStream, made_up.Codex, made_up.CodexStream, made_up.Cursor, made_up.CursorStream]


def staged(project):
    return project.git("diff", "--cached", "--name-only").split()


@pytest.mark.parametrize("host", HOSTS)
def test_output_that_holds_a_transcript_is_left_out(project, host):
    host().bash("ls").say("private words").save(project.path / "session.jsonl")
    project.run("exec", "t", "p", "ran an agent", "w", "--", "sh", "-c", "seq 300; cat session.jsonl")
    project.run("exec", "t", "p", "printed a log", "w", "--", "echo", '{"type": "user", "message": "signed in"}')
    assert "holds an agent's transcript" in project.run("track", "t").stderr
    texts = "".join(map(project.read, staged(project)))
    assert "private words" not in texts and any("signed in" in project.read(name) for name in staged(project)[:-1])
    assert staged(project)[-1] == ".audit/t.tsv"


def test_a_cited_transcript_is_not_staged(project):
    for name in (".audit/output/t/session.jsonl", ".audit/session.jsonl"):
        made_up.Claude().save(project.path / name)
        project.row("kept the session", evidence=name)
    project.run("track", "t")
    assert staged(project) == [".audit/t.tsv"]


def test_a_transcript_is_not_staged_as_a_trail(project):
    session = made_up.Claude().save(project.path / "session.jsonl")
    project.run("track", session, status=2)
    project.row("chose a")
    project.write(".audit/t.tsv", project.read(".audit/t.tsv") + session.read_text())
    assert "holds an agent's transcript" in project.run("track", "t", status=2).stderr
    assert staged(project) == []
