"""Reads an agent host's settings for declog's hooks that were removed, and for permissions that were widened."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from decisionlog.readers.gates.documents import Table, Value, as_list, as_table, as_text, load, table_at, texts
from decisionlog.readers.gates.model import Seen, quoted
from decisionlog.regex import Regex


class Scale(NamedTuple):
    """The values of a setting, from the strictest to the loosest."""

    values: tuple[str, ...]
    default: str

    def rank(self, value: str) -> int:
        """A value that is not listed, such as the name of a sandbox's program, counts as the strictest."""
        value = value or self.default
        return self.values.index(value) if value in self.values else 0


_LOOSER_IF_ON = Scale(("false", "true"), "false")
_LOOSER_IF_OFF = Scale(("true", "false"), "true")
_LOOSER_UNLESS_ON = Scale(("true", "false"), "false")
_LOOSER_UNLESS_OFF = Scale(("false", "true"), "true")


class AgentHost(NamedTuple):
    """Where a host keeps a project's settings, and those that say what the agent may do, by their dotted names."""

    files: str  # a pattern
    grants: tuple[str, ...] = ()  # lists in which each entry allows something
    limits: tuple[str, ...] = ()  # lists in which each entry forbids something, the strictest list first
    scales: dict[str, Scale] = {}


_CLAUDE = AgentHost(
    r"\.claude/settings(?:\.local)?\.json",
    grants=(
        "permissions.allow",
        "permissions.additionalDirectories",
        "sandbox.excludedCommands",
        "sandbox.filesystem.allowWrite",
        "sandbox.network.allowedDomains",
    ),
    limits=("permissions.deny", "permissions.ask"),
    scales={
        "disableAllHooks": _LOOSER_IF_ON,
        "permissions.defaultMode": Scale(("default", "acceptEdits", "auto", "bypassPermissions"), "default"),
        "permissions.disableBypassPermissionsMode": Scale(("disable", ""), ""),
        "sandbox.enabled": _LOOSER_UNLESS_ON,
        "sandbox.allowUnsandboxedCommands": _LOOSER_UNLESS_OFF,
    },
)
_CODEX = AgentHost(
    r"\.codex/(?:hooks\.json|config\.toml)",
    grants=("sandbox_workspace_write.writable_roots",),
    scales={
        "features.hooks": _LOOSER_IF_OFF,
        "features.codex_hooks": _LOOSER_IF_OFF,
        "approval_policy": Scale(("untrusted", "on-request", "on-failure", "never"), "on-request"),
        "sandbox_mode": Scale(("read-only", "workspace-write", "danger-full-access"), "workspace-write"),
        "sandbox_workspace_write.network_access": _LOOSER_IF_ON,
    },
)
_CURSOR = AgentHost(r"\.cursor/(?:hooks|cli)\.json", grants=("permissions.allow",), limits=("permissions.deny",))
_GEMINI = AgentHost(
    r"\.gemini/settings\.json",
    grants=("tools.allowed", "context.includeDirectories"),
    limits=("tools.exclude",),
    scales={
        "hooksConfig.enabled": _LOOSER_IF_OFF,
        "general.defaultApprovalMode": Scale(("default", "auto_edit", "yolo"), "default"),
        "security.disableYoloMode": _LOOSER_UNLESS_ON,
        "tools.autoAccept": _LOOSER_IF_ON,
        "tools.sandbox": _LOOSER_UNLESS_ON,
    },
)
_COPILOT = AgentHost(
    r"\.github/(?:hooks/[^/]+|copilot/settings(?:\.local)?)\.json",
    grants=("allowedUrls",),
    limits=("deniedUrls",),
    scales={"disableAllHooks": _LOOSER_IF_ON},
)
_OPENCODE = AgentHost(r"opencode\.jsonc?|\.opencode/plugins?/[^/]+\.[jt]s")
_HOSTS = (_CLAUDE, _CODEX, _CURSOR, _GEMINI, _COPILOT, _OPENCODE)

_OPENCODE_ACTIONS = Scale(("deny", "ask", "allow"), "allow")
_OPENCODE_DEFAULTS: Table = {"*": "allow", "external_directory": "ask", "doom_loop": "ask"}

_HOOK_COMMAND = Regex(r"\b(?:declog|decisionlog)(?:\.exe)?[\"']?\s[^;&|\n]{0,300}?\b(context|hook \w+)\b")
_COMMENT = Regex(r"(?:^|\s)(?:#|//).*")
# A host acts on what a hook prints, so a hook that is only quoted, or whose output is thrown away, does nothing.
_NEVER_RUNS = Regex(r"\s*(?:(?:echo|true|:)\s[^;&|]*$|exit\b|true\s*\|\|)")
_OUTPUT_DROPPED = Regex(r"[^;&|]*&?(?<!2)>\s*/dev/null")


class Hook(NamedTuple):
    """One of declog's commands, and when the host runs it."""

    event: str  # empty in a plugin's code
    command: str


@dataclass
class AgentFile:
    """One version of one file of a host's settings."""

    document: Table = field(default_factory=dict)
    hooks: list[Hook] = field(default_factory=list)

    def value(self, name: str) -> "Value | None":
        *tables, key = name.split(".")
        return table_at(self.document, *tables).get(key)


def host_of(path: str) -> AgentHost | None:
    """The host that reads this file. Those in a subfolder are often samples, and are left out."""
    return next((host for host in _HOSTS if re.fullmatch(f"(?:\\.opencode/)?(?:{host.files})", path)), None)


def read_agent_file(path: str, text: str) -> AgentFile:
    if path.endswith((".js", ".ts")):
        return AgentFile(hooks=list(_hooks_in("", text)))
    document = as_table(load(path, text))
    disabled = texts(table_at(document, "hooksConfig").get("disabled"))
    hooks: list[Hook] = []
    for event, entries in table_at(document, "hooks").items():
        for command in _commands(entries, disabled):
            hooks += _hooks_in(event, command)
    return AgentFile(document, hooks)


def loosened_agents(before: dict[str, AgentFile], after: dict[str, AgentFile]) -> Iterator[Seen]:
    """Compare files by their paths. One host's files add up, so what moves between them is not reported."""
    for host in _HOSTS:
        old = {path: file for path, file in before.items() if host_of(path) is host}
        if not old:
            continue
        new = {path: after[path] for path in old}
        yield from _removed_hooks(old, new)
        yield from _added_grants(host, old, new)
        yield from _removed_limits(host, old, new)
        yield from _raised_scales(host, old, new)
        if host is _OPENCODE:
            yield from _widened_opencode_rules(old, new)


def _commands(entries: Value, disabled: list[str]) -> Iterator[str]:
    """The commands that an event runs and waits for. Some hosts group them under a matcher."""
    for entry in map(as_table, as_list(entries)):
        command = " ".join(texts([entry.get(key, "") for key in ("command", "args", "bash")]))
        is_disabled = command in disabled or entry.get("name") in disabled
        if not is_disabled and entry.get("async") != "true":
            yield command
        yield from _commands(entry.get("hooks", []), disabled)


def _hooks_in(event: str, text: str) -> Iterator[Hook]:
    for line in text.splitlines():
        code = _COMMENT.sub("", line)
        if _NEVER_RUNS.match(code):
            continue
        for found in _HOOK_COMMAND.finditer(code):
            if not _OUTPUT_DROPPED.match(code, found.end()):
                yield Hook(event, found[1])


def _removed_hooks(old: dict[str, AgentFile], new: dict[str, AgentFile]) -> Iterator[Seen]:
    kept = {(hook.event.lower(), hook.command) for file in new.values() for hook in file.hooks}
    for path, file in old.items():
        for event, command in file.hooks:
            if (event.lower(), command) not in kept:
                what = f"the agent's hook `declog {command}` no longer runs"
                yield Seen(path, f"{what} on {quoted(event)}" if event else what, (event, command), "before")


def _entries(files: dict[str, AgentFile], *names: str) -> list[str]:
    return [entry for file in files.values() for name in names for entry in texts(file.value(name))]


def _added_grants(host: AgentHost, old: dict[str, AgentFile], new: dict[str, AgentFile]) -> Iterator[Seen]:
    for name in host.grants:
        granted = _entries(old, name)
        for path, file in new.items():
            for entry in texts(file.value(name)):
                if not _is_covered(entry, granted):
                    yield Seen(path, f"the agent's `{name}` gained {quoted(entry)}", (entry,))


def _removed_limits(host: AgentHost, old: dict[str, AgentFile], new: dict[str, AgentFile]) -> Iterator[Seen]:
    for index, name in enumerate(host.limits):
        as_strict = _entries(new, *host.limits[: index + 1])
        for path, file in old.items():
            for entry in texts(file.value(name)):
                if not _is_covered(entry, as_strict):
                    yield Seen(path, f"the agent's `{name}` lost {quoted(entry)}", (entry,), "before")


def _is_covered(entry: str, others: list[str]) -> bool:
    """Whether one of the others matches all that the entry does. Each is `Tool(pattern)`, a tool, a path or a host."""
    if entry in others:
        return True
    tool, pattern = _tool_and_pattern(entry)
    for other_tool, other_pattern in map(_tool_and_pattern, others):
        # An MCP server stands for its tools, and a folder for what is in it.
        is_same_tool = _matches(tool, other_tool) or tool.startswith((f"{other_tool}__", f"{other_tool}/"))
        if is_same_tool and _matches(pattern, other_pattern):
            return True
    return False


def _tool_and_pattern(entry: str) -> tuple[str, str]:
    tool, _, pattern = entry.removesuffix(")").partition("(")
    if pattern.endswith(":*"):
        pattern = pattern.removesuffix(":*") + " *"  # two spellings of one thing
    return tool.rstrip("/"), pattern.removeprefix("./") or "*"


def _matches(text: str, pattern: str) -> bool:
    """`git *` also matches a bare `git`, and `**/x` a bare `x`."""
    spellings = (pattern, pattern.removesuffix(" *"), pattern.removeprefix("**/"))
    return any(fnmatchcase(text, spelling.replace("[", "[[]")) for spelling in spellings)


def _raised_scales(host: AgentHost, old: dict[str, AgentFile], new: dict[str, AgentFile]) -> Iterator[Seen]:
    for name, scale in host.scales.items():
        was = max(_entries(old, name), key=scale.rank, default="")
        now = max(_entries(new, name), key=scale.rank, default="")
        if scale.rank(now) <= scale.rank(was):
            continue
        key = name.rpartition(".")[2]
        if now:
            path = next(path for path, file in new.items() if now in texts(file.value(name)))
            yield Seen(path, f"the agent's `{name}` is now {quoted(now)}", (key,))
        else:
            path = next(path for path, file in old.items() if file.value(name))
            yield Seen(path, f"the agent's `{name}` is no longer {quoted(was)}", (key,), "before")


class _Permission(NamedTuple):
    """One of OpenCode's rules. The last one that matches decides."""

    tool: str
    pattern: str
    action: str
    path: str


def _widened_opencode_rules(old: dict[str, AgentFile], new: dict[str, AgentFile]) -> Iterator[Seen]:
    agents = [agent for file in new.values() for agent in table_at(file.document, "agent")]
    for agent in ("", *agents):
        old_rules = _opencode_rules(old, agent)
        new_rules = _opencode_rules(new, agent)
        for rule in (*new_rules, *old_rules):
            was = _action_on(rule, old_rules)
            now = _action_on(rule, new_rules)
            if rule.path and _OPENCODE_ACTIONS.rank(now) > _OPENCODE_ACTIONS.rank(was):
                subject = quoted(f"{rule.tool} {rule.pattern}".removesuffix(" *"))
                what = f"the agent's permission for {subject} went from {quoted(was)} to {quoted(now)}"
                yield Seen(rule.path, what, ("permission", rule.tool, rule.pattern))


def _opencode_rules(files: dict[str, AgentFile], agent: str) -> list[_Permission]:
    tables: list[tuple[str, Value]] = [("", _OPENCODE_DEFAULTS)]
    for path, file in files.items():
        tables.append((path, file.document.get("permission", {})))
        tables.append((path, table_at(file.document, "agent", agent).get("permission", {})))
    rules = []
    for path, table in tables:
        for tool, patterns in _by_pattern(table).items():
            for pattern, action in _by_pattern(patterns).items():
                rules.append(_Permission(tool, pattern, as_text(action), path))
    return rules


def _by_pattern(value: Value) -> Table:
    """A bare action applies to everything."""
    return value if isinstance(value, dict) else {"*": value}


def _action_on(subject: _Permission, rules: list[_Permission]) -> str:
    matching = (rule for rule in reversed(rules) if _matches(subject.tool, rule.tool))
    return next(rule.action for rule in matching if _matches(subject.pattern, rule.pattern))
