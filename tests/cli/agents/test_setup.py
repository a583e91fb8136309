import json
import tomllib

import pytest
from playground import Project

from decisionlog.actions.init import stamped
from decisionlog.cli.agents.project import project_to_serve
from decisionlog.readers.diff import FileChange
from decisionlog.readers.gates.loosening import loosened_gates

SKILL = ".claude/skills/declog/SKILL.md"
OLD_SKILL = stamped("SKILL.md", "Keep a trail.\n")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    return Project(tmp_path / "home")


def test_a_command_runs_in_the_folder_that_is_named(project, home):
    assert home.spawn("-C", "../project/src", "log", "t", "p", "chose a", "w", "e", "r").returncode == 0
    assert [row["decision"] for row in project.rows()] == ["chose a"] and not list(home.path.iterdir())


@pytest.mark.parametrize("name", ["nowhere", "src/a.py", "", "${workspaceFolder}"])
def test_a_folder_that_cannot_be_entered_is_an_error(project, name):
    assert "Give -C the project's folder" in project.run("-C", name, "show", status=2).stderr


def test_a_variable_that_the_host_left_unexpanded_names_no_folder(project, home):
    pytest.importorskip("mcp")
    assert project.spawn("-C", "${workspaceFolder}", "mcp", input="").returncode == 0
    assert "not a project" in home.spawn("-C", "${workspaceFolder}", "mcp", input="").stderr


@pytest.mark.parametrize("holds", ["notes", ".audit", ".git"])
def test_the_server_refuses_a_home_folder(home, holds):
    (home.path / holds).mkdir()
    done = home.spawn("mcp", input="")
    assert done.returncode == 2 and "declog -C PROJECT mcp" in done.stderr
    assert [path.name for path in home.path.rglob("*")] == [holds]


def test_the_server_refuses_a_folder_that_is_no_project(folder):
    assert "not a project" in folder.run("mcp", status=2).stderr and not list(folder.path.iterdir())


def test_claude_codes_variable_stands_in_only_for_an_unnamed_folder(project, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.path))
    monkeypatch.chdir(home.path)
    assert project_to_serve(".").path == project.path
    assert "not a project" in home.run("-C", home.path, "mcp", status=2).stderr


def test_the_fallback_is_served_only_from_outside_a_project(project, home, tmp_path, monkeypatch):
    other = tmp_path / "other"
    (other / ".audit").mkdir(parents=True)
    assert project_to_serve(".", str(other)).path == project.path
    monkeypatch.chdir(home.path)
    assert project_to_serve(".", str(other)).path == other
    assert "not a project" in home.run("mcp", "--fallback", other / "gone", status=2).stderr


@pytest.mark.parametrize(
    "theirs",
    [
        "",
        '# mine\nmodel = "x"  # fast\n',
        '[mcp_servers.other]\ncommand = "o"  # keep\n\n[tui]\nx = 1\n\n[mcp_servers.third]\ncommand = "t"',
        'mcp_servers = { other = { command = "o" } }  # inline\n',
    ],
)
def test_codex_keeps_its_comments_and_servers(project, theirs):
    project.write(".codex/config.toml", theirs)
    assert "/hooks" in project.run("init", "--agent", "codex").stderr
    text = project.read(".codex/config.toml")
    servers = tomllib.loads(text)["mcp_servers"]
    variables = ["DECLOG_AGENT", "DECLOG_RUN", "DECLOG_DIR"]
    assert servers.pop("declog") == {"command": "declog", "args": ["-C", ".", "mcp"], "env_vars": variables}
    assert str(project.path) not in text
    assert servers == tomllib.loads(theirs).get("mcp_servers", {}) and text.count("#") == theirs.count("#")
    assert "declog hook stop --host codex" in project.read(".codex/hooks.json")
    assert not (project.path / ".mcp.json").exists()


@pytest.mark.parametrize("theirs", ["[broken", "mcp_servers = 2026-01-01", b"\xff"])
def test_broken_codex_settings_stop_everything(project, theirs):
    project.write(".codex/config.toml", theirs)
    assert "[mcp_servers.declog]" in project.run("init", "--agent", "codex", status=2).stderr
    assert not (project.path / ".audit").exists()


def test_an_older_set_up_is_upgraded(project):
    project.write(SKILL, OLD_SKILL.replace("\n", "\r\n"))  # as git checks it out on Windows
    start = [{"hooks": [{"type": "command", "command": "declog context"}]}]
    project.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": start}}))
    assert f"updated {SKILL}" in project.out("init", "--agent", "claude")
    assert "declog verify" in project.read(SKILL)
    server = json.loads(project.read(".mcp.json"))["mcpServers"]["declog"]
    assert server["args"] == ["-C", "${CLAUDE_PROJECT_DIR:-.}", "mcp"]
    hooks = json.loads(project.read(".claude/settings.json"))["hooks"]
    assert hooks["SessionStart"] == start and len(hooks["Stop"]) == 1


def test_an_upgrade_keeps_the_users_edits(project):
    start = [{"hooks": [{"type": "command", "command": "uv run declog context --task a"}]}]
    stop = [{"hooks": [{"type": "command", "command": 'declog -C "$HOME/my app" hook stop --host claude'}]}]
    theirs = {
        SKILL: OLD_SKILL + "Write in French.\n",
        ".mcp.json": json.dumps({"mcpServers": {"declog": {"command": "declog", "args": ["mcp", "--agent", "a"]}}}),
        ".claude/settings.json": json.dumps({"hooks": {"SessionStart": start, "Stop": stop}}),
    }
    for name, text in theirs.items():
        project.write(name, text)
    project.run("init", "--agent", "claude")
    assert {name: project.read(name) for name in theirs} == theirs


def auto(project):
    return tomllib.loads(project.read(".audit/config.toml")).get("transcripts", {}).get("auto")


def test_transcripts_are_read_only_if_the_flag_says_so(project):
    assert "--auto-transcripts" in project.run("init", "--agent", "cursor").stderr and auto(project) is None
    before = project.read(".audit/config.toml")
    project.run("init", "--auto-transcripts")
    assert auto(project) is True and project.read(".audit/config.toml").startswith(before)
    assert "--auto-transcripts" not in project.run("init", "--agent", "cursor").stderr and auto(project) is True
    project.run("init", "--no-auto-transcripts")
    assert auto(project) is False


@pytest.mark.parametrize(("reply", "expected"), [("y\n", True), ("\n", None), ("", None)])
def test_a_terminal_is_asked_about_transcripts(project, monkeypatch, reply, expected):
    monkeypatch.setattr("decisionlog.cli.setup.on_terminal", lambda: True)
    assert "[y/N]" in project.run("init", "--agent", "claude", input=reply).stderr and auto(project) is expected


def test_copilot_gets_the_skill_the_context_and_the_server(project):
    project.run("init", "--agent", "copilot")
    [hook] = json.loads(project.read(".github/hooks/declog.json"))["hooks"]["sessionStart"]
    reply = json.loads(project.out(*hook["command"].split()[1:]))
    assert reply["additionalContext"].startswith("# Decisions in force")
    assert json.loads(project.read(".mcp.json"))["mcpServers"]["declog"]["args"] == ["mcp"]
    assert "declog verify" in project.read(".agents/skills/declog/SKILL.md")


@pytest.mark.parametrize(
    ("variable", "key"), [("COPILOT_CLI", "additionalContext"), ("CURSOR_VERSION", "additional_context")]
)
def test_a_host_that_borrows_claude_codes_start_hook_gets_its_own_json(project, monkeypatch, variable, key):
    monkeypatch.delenv("CURSOR_VERSION", raising=False)
    project.run("init", "--agent", "claude")
    [hook] = json.loads(project.read(".claude/settings.json"))["hooks"]["SessionStart"][0]["hooks"]
    arguments = hook["command"].split()[1:]
    text = project.out(*arguments)
    assert text.startswith("# Decisions in force")
    monkeypatch.setenv(variable, "1")
    assert json.loads(project.out(*arguments))[key] == text


def test_opencode_gets_a_plugin_that_is_upgraded_and_whose_removal_is_seen(project):
    plugin = ".opencode/plugins/declog.js"
    project.write("opencode.json", '{"mcp": {"mine": {"type": "remote"}}}')
    project.write(plugin, stamped("declog.js", "// An older one.\n"))
    project.run("init", "--agent", "opencode")
    assert list(json.loads(project.read("opencode.json"))["mcp"]) == ["mine", "declog"]
    removal = FileChange.of_texts(plugin, project.read(plugin), None)
    seen = " ".join(each.what for each in loosened_gates([removal]).observations)
    assert "`declog hook stop` no longer runs" in seen
    assert "`declog context` no longer runs" in seen
