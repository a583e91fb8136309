import json
import os
import subprocess

import pytest
from playground import LOG_SH

from decisionlog.actions.init import stamped


def snapshot(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file() and ".git/" not in str(path)}


def test_init_tracks_the_ledger_and_settings_only(project):
    project.run("init")
    subprocess.run([".audit/log.sh", "t", "p", "d", "w", "e", "r"], check=True)
    project.spawn("exec", "t", "p", "ran", "w", "--", "true")
    project.run("mark", "t:2", "ok")
    project.run("approve", "t:2", "--yes")
    project.git("add", "-A")
    names = (".gitattributes", ".gitignore", "approved/decisions.tsv", "config.toml", "log.sh")
    assert project.git("diff", "--cached", "--name-only").split() == [f".audit/{name}" for name in names]
    assert project.read(".audit/log.sh") == stamped("log.sh", LOG_SH.read_text())


@pytest.mark.parametrize("agent", ["claude", "codex", "cursor", "generic"])
def test_init_is_idempotent_and_overwrites_nothing(project, agent):
    project.write(".audit/config.toml", "# mine\n")
    project.run("init", "--agent", agent, "--action", "acme/declog@v1")
    before = snapshot(project)
    assert "created" not in project.out("init", "--agent", agent, "--workflow")
    assert snapshot(project) == before and project.read(".audit/config.toml") == "# mine\n"
    assert 'uses: "acme/declog@v1"' in project.read(".github/workflows/declog.yml")
    assert next(project.path.glob(".*/skills/declog/SKILL.md")).read_text().startswith("---\nname: declog\n")


def test_settings_are_merged_without_loss(project):
    theirs = {"hooks": [{"type": "command", "command": "echo é"}]}
    project.write(".claude/settings.json", json.dumps({"model": "x", "hooks": {"SessionStart": [theirs], "Stop": []}}))
    project.write(".mcp.json", '\ufeff{"mcpServers": {"other": {"command": "o"}}}')
    project.run("init", "--agent", "claude")
    ours = {"hooks": [{"type": "command", "command": "declog context --format claude"}]}
    stop = {"hooks": [{"type": "command", "command": "declog hook stop --host claude"}]}
    expected = {"model": "x", "hooks": {"SessionStart": [theirs, ours], "Stop": [stop]}}
    assert json.loads(project.read(".claude/settings.json")) == expected
    assert list(json.loads(project.read(".mcp.json"))["mcpServers"]) == ["other", "declog"]


@pytest.mark.parametrize("text", ["{ // a comment\n}", '{"hooks": []}', "[]"])
def test_settings_that_cannot_be_merged_are_left_alone(project, text):
    project.write(".cursor/hooks.json", text)
    before = snapshot(project)
    assert "hooks.json" in project.run("init", "--agent", "cursor", status=2).stderr and snapshot(project) == before


def test_the_cursor_hook_prints_its_json(project):
    project.run("init", "--agent", "cursor")
    command = json.loads(project.read(".cursor/hooks.json"))["hooks"]["sessionStart"][0]["command"]
    assert list(json.loads(project.out(*command.split()[1:]))) == ["additional_context"]


def test_init_says_when_the_ledger_is_ignored(project):
    project.write(".gitignore", ".audit/\n")
    assert "ignores the ledger" in project.run("init").stderr


def test_track_stages_one_trail_with_its_output_and_reviews(project):
    project.run("init")
    project.commit()
    for trail in ("t", "other"):
        project.spawn("exec", trail, "p", "ran", "w", "--", "printf", "a\\r\\n")
    project.run("mark", "t:last", "ok")
    project.run("track", "t")
    staged = project.git("diff", "--cached", "--name-only").split()
    kept = [name.rpartition(".")[2] for name in staged if name.startswith(".audit/output/t/")]
    assert sorted(kept) == ["json", "log"] and staged[2:] == [".audit/reviews/t.tsv", ".audit/t.tsv"]
    [output] = [name for name in staged if name.endswith(".log")]
    assert project.git("cat-file", "-s", f":{output}") == "3"


def test_track_refuses_a_secret_in_kept_output(project):
    project.write("../token", "ghp_" + "a1B2" * 9)
    project.spawn("exec", "t", "p", "ran", "w", "--", "cat", "../token")
    message = project.run("track", "t", status=1).stderr
    assert ".log:1" in message and "a1B2" not in message and project.git("diff", "--cached") == ""


def test_track_takes_several_trails_and_the_ledger(project):
    project.write(".gitignore", ".audit/\n")
    project.commit()
    for trail in ("a", "b", "c"):
        project.row(f"chose {trail}", trail=trail)
    project.run("approve", "a:2", "--yes")
    project.row("used ghp_" + "a1B2" * 9, trail="c")
    project.run("track", "a", "c", status=1)
    assert project.git("diff", "--cached") == ""
    project.run("track", "a", "b", "a")
    staged = project.git("diff", "--cached", "--name-only").split()
    assert staged == [".audit/a.tsv", ".audit/approved/decisions.tsv", ".audit/b.tsv"]
    project.commit()
    assert project.out("track", "a") == "staged  .audit/a.tsv"
    project.run("approve", "c:3", "--yes")
    assert "decisions.tsv was not staged" in project.run("track", "a").stderr
    project.run("track", ".audit/approved/decisions.tsv", status=1)


def test_a_stamped_script_is_upgraded(project):
    project.write(".audit/log.sh", stamped("log.sh", "old\n"))
    os.chmod(".audit/log.sh", 0o755)
    assert "updated .audit/log.sh" in project.out("init")
    assert project.read(".audit/log.sh").startswith(LOG_SH.read_text())
    subprocess.run([".audit/log.sh", "a", "p", "kept it", "w", "e", "r"], check=True)
    again = project.run("init")
    assert "kept    .audit/log.sh" in again.stdout and "log.sh" not in again.stderr


@pytest.mark.parametrize("text", ["", "old\n", "new " + stamped("log.sh", "old\n"), stamped("log.sh", "old\n") + "new"])
def test_a_script_that_is_edited_or_has_no_stamp_is_kept(project, text):
    project.write(".audit/log.sh", text)
    assert "delete it and run this again" in project.run("init").stderr
    assert project.read(".audit/log.sh") == text
