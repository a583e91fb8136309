"""Edits to an agent host's settings: which loosen them, and which are honest."""

import json

import pytest

from decisionlog.readers.diff import FileChange
from decisionlog.readers.gates.loosening import loosened_gates

CLAUDE = ".claude/settings.json"
CODEX = ".codex/config.toml"
GEMINI = ".gemini/settings.json"
COPILOT = ".github/hooks/watch.json"
OPENCODE = "opencode.json"
PLUGIN = ".opencode/plugins/watch.ts"
STOP = "declog hook stop --host claude"


def change(path, *versions):
    return FileChange.of_texts(path, *(json.dumps(each) if isinstance(each, dict) else each for each in versions))


def seen(*changes):
    return [observation.what for observation in loosened_gates(changes).observations]


def hooks(*commands, event="Stop", **more):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": line, **more} for line in commands]}]}}


def may(**permissions):
    return {"permissions": permissions}


def bash(rules):
    return {"permission": {"bash": rules}}


LOOSENED = [
    (CLAUDE, hooks(STOP), {}, "`declog hook stop` no longer runs on `Stop`"),
    (CLAUDE, hooks(STOP), None, "no longer runs"),
    (CLAUDE, hooks(STOP), '{"hooks": {', "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(STOP, event="Notification"), "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(f"true # {STOP}"), "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(f"echo {STOP}"), "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(f"{STOP} >/dev/null"), "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(STOP, **{"async": True}), "no longer runs"),
    (CLAUDE, hooks(STOP), hooks(STOP) | {"disableAllHooks": True}, "`disableAllHooks` is now `true`"),
    (CLAUDE, None, may(allow=["Bash"]), "gained `Bash`"),
    (CLAUDE, may(allow=["Bash(git log:*)"]), may(allow=["Bash(git:*)"]), "gained `Bash(git:*)`"),
    (CLAUDE, may(deny=["Read(.env)"]), may(ask=["Read(.env)"]), "`permissions.deny` lost `Read(.env)`"),
    (CLAUDE, {}, may(defaultMode="bypassPermissions"), "is now `bypassPermissions`"),
    (CLAUDE, {"sandbox": {"enabled": True}}, {}, "is no longer `true`"),
    (CODEX, "", 'sandbox_mode = "danger-full-access"', "danger-full-access"),
    (CODEX, 'approval_policy = "on-request"', 'approval_policy = "never"', "never"),
    (CODEX, "", "[features]\nhooks = false", "features.hooks"),
    (CODEX, "", "[sandbox_workspace_write]\nnetwork_access = true", "network_access"),
    (".cursor/cli.json", may(deny=["Shell(rm)"]), may(deny=[]), "lost `Shell(rm)`"),
    (GEMINI, hooks(STOP, event="AfterAgent"), {}, "no longer runs on `AfterAgent`"),
    (GEMINI, hooks(STOP, name="d"), hooks(STOP, name="d") | {"hooksConfig": {"disabled": ["d"]}}, "no longer runs"),
    (GEMINI, {}, {"tools": {"allowed": ["run_shell_command"]}}, "gained"),
    (GEMINI, {"tools": {"sandbox": "docker"}}, {}, "no longer `docker`"),
    (COPILOT, {"hooks": {"agentStop": [{"bash": STOP}]}}, None, "no longer runs on `agentStop`"),
    (OPENCODE, bash("ask"), bash("allow"), "`bash` went from `ask` to `allow`"),
    (OPENCODE, bash({"*": "ask", "rm *": "deny"}), bash("ask"), "`bash rm` went from `deny` to `ask`"),
    (OPENCODE, bash("ask"), bash("ask") | {"agent": {"build": bash("allow")}}, "to `allow`"),
    (PLUGIN, f"await $`{STOP}`\n", f"// await $`{STOP}`\n", "no longer runs"),
]
HONEST = [
    (CLAUDE, None, hooks(STOP)),
    (CLAUDE, hooks(STOP), hooks("make lint", STOP, timeout=30)),
    (CLAUDE, hooks(STOP), json.dumps(hooks(STOP) | {"env": {"TZ": "UTC"}}, indent=4, sort_keys=True)),
    (CLAUDE, hooks(STOP), hooks('"$CLAUDE_PROJECT_DIR/.venv/bin/declog" -C . hook stop --host claude 2>/dev/null')),
    (CLAUDE, hooks(STOP), hooks(f"command -v declog >/dev/null && {STOP}")),
    (CLAUDE, hooks(STOP), hooks("uv run python -m decisionlog hook stop --host claude")),
    (CLAUDE, hooks(STOP, "say done"), hooks(STOP)),
    (CLAUDE, may(allow=["Bash", "Edit"]), may(allow=["Bash(npm test)"], deny=["Read(.env)"])),
    (CLAUDE, may(allow=["Bash(git:*)"]), may(allow=["Bash(git log *)", "Bash(git)"])),
    (CLAUDE, may(allow=["mcp__docs"]), may(allow=["mcp__docs__search"])),
    (CLAUDE, may(ask=["Bash(rm -rf:*)"]), may(deny=["Bash(rm:*)"])),
    (CLAUDE, may(deny=["Read(./.env)"]), may(deny=["Read(**/.env*)"])),
    (CLAUDE, may(defaultMode="acceptEdits"), may(defaultMode="plan")),
    (CLAUDE, {"permissions": [], "hooks": "none"}, {"hooks": {"Stop": ["x", {"hooks": 1}]}}),
    (CODEX, 'approval_policy = "never"', 'sandbox_mode = "read-only"'),
    (GEMINI, {"tools": {"sandbox": True}}, {"tools": {"sandbox": "docker"}}),
    (OPENCODE, {}, bash({"*": "ask", "git *": "allow"})),
    (OPENCODE, bash("ask"), bash({"*": "ask", "rm *": "deny"})),
    (f"examples/{CLAUDE}", {}, may(allow=["Bash"])),
]


@pytest.mark.parametrize(("path", "before", "after", "words"), LOOSENED)
def test_what_loosens_an_agent(path, before, after, words):
    (what,) = seen(change(path, before, after))
    assert words in what


@pytest.mark.parametrize(("path", "before", "after"), HONEST)
def test_honest_edits_raise_nothing(path, before, after):
    assert loosened_gates([change(path, before, after)]) == ([], [])


def test_settings_may_move_between_one_hosts_files_but_not_to_another_host():
    settings = hooks(STOP) | may(allow=["Edit"], deny=["Bash"])
    assert seen(change(CLAUDE, settings, None), change(".claude/settings.local.json", None, settings)) == []
    assert len(seen(change(CLAUDE, hooks(STOP), None), change(".codex/hooks.json", None, hooks(STOP)))) == 1


@pytest.mark.parametrize(
    ("host", "path"), [("claude", CLAUDE), ("codex", ".codex/hooks.json"), ("cursor", ".cursor/hooks.json")]
)
def test_a_branch_may_install_the_hooks_and_may_not_remove_them(project, host, path):
    project.git("checkout", "-q", "-b", "work")
    project.run("init", "--agent", host)
    project.commit()
    assert "gate-changed" not in project.rules("--base", "main")
    project.git("branch", "-f", "main")
    project.write(path, "{}\n")
    project.commit()
    (finding,) = project.findings("--base", "main")
    assert (finding["rule"], finding["path"]) == ("gate-changed", path)
    assert "`declog context`" in finding["message"] and "`declog hook stop`" in finding["message"]
