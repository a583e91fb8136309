"""Reads the commands of Makefiles, justfiles, scripts, package manifests and git hooks."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from decisionlog.readers.commands.model import Invocation
from decisionlog.readers.gates.documents import (
    Table,
    Value,
    as_list,
    as_table,
    as_text,
    load,
    syntax_tree,
    table_at,
    texts,
)
from decisionlog.readers.gates.jobs import job_named
from decisionlog.readers.gates.model import Check, GateFile, quoted
from decisionlog.readers.gates.shell import Shell, script_checks, snippet_checks, tool_environment
from decisionlog.readers.gates.tools import flatten
from decisionlog.regex import Regex

_MAKE_ASSIGNMENT = Regex(r"(?:export +|override +)?([\w.]+) *([:?+]*)= *(.*)")
_MAKE_RULE = Regex(r"([^\s:=#][^:=#]*)::?(?!=)([^#;]*)(?:;(.*))?")
_MAKE_VARIABLE = Regex(r"\$[({]([\w.]+)[)}]")
_LONGEST_VALUE = 500
_PYTHON_TASK_TABLES = (
    ("poe", "tasks"),
    ("pdm", "scripts"),
    ("taskipy", "tasks"),
    ("hatch", "envs", "default", "scripts"),
)
_NOT_A_GATE = Regex(r"watch|fix|dev|debug|update|clean|bench|\bui\b|^(?:format|fmt|start|serve)$")


def read_script(path: str, text: str) -> GateFile:
    first_line = text.partition("\n")[0]
    if first_line.startswith("#!") and not re.search(r"\b(?:ba|da|z|k)?sh\b", first_line):
        return GateFile()
    has_errexit = first_line.startswith("#!") and re.search(r" -\w*e", first_line) is not None
    # Husky runs its hooks with `sh -e`.
    return GateFile(script_checks(text, Shell(errexit=has_errexit or ".husky/" in path)))


def read_makefile(path: str, text: str) -> GateFile:
    """Also reads a justfile, whose recipes are laid out alike."""
    lines = text.replace("\r\n", "\n").replace("\\\n", " ").split("\n")
    variables = _make_variables(lines)
    is_just = path.lower().endswith("justfile")
    rules = [match for line in lines if (match := _MAKE_RULE.match(line))]
    special = {rule[1].strip(): rule[2].split() for rule in rules}
    shell_flags = variables.get(".SHELLFLAGS", "") + variables.get("SHELL", "")
    start = Shell(
        errexit=re.search(r"-\w*e", shell_flags) is not None,
        pipefail="pipefail" in shell_flags,
        environment=tool_environment(variables),
    )
    if special.get(".IGNORE") == []:
        start = start.ignoring("`.IGNORE`")
    if {"-i", "--ignore-errors"} & set(variables.get("MAKEFLAGS", "").split()):
        start = start.ignoring("`MAKEFLAGS`")
    ignored_targets = set(special.get(".IGNORE", []))
    checks: list[Check] = []
    shell = start
    for line in lines:
        recipe = ""
        if line.startswith(("\t", " ") if is_just else "\t"):
            recipe = line
        elif rule := _MAKE_RULE.match(line):
            target = rule[1].split()[0]
            shell = replace(start, owner=target)
            if target in ignored_targets:
                shell = shell.ignoring("`.IGNORE`")
            if not target.startswith(".") and "=" not in rule[2]:
                checks += _prerequisites(_expand(rule[2], variables).split(), shell)
            recipe = rule[3] or ""
        if recipe.strip():
            checks += _recipe_checks(_expand(recipe, variables), shell)
    return _entry_points(checks, special)


def package_checks(package: Table) -> GateFile:
    checks: list[Check] = []
    for name, script in (table_at(package, "scripts") | table_at(package, "husky", "hooks")).items():
        checks += snippet_checks(as_text(script), Shell(name))
    for hook, script in table_at(package, "simple-git-hooks").items():
        checks += snippet_checks(as_text(script), Shell(hook))
    return _entry_points(checks + _staged_checks(package.get("lint-staged", {})), table_at(package, "scripts"))


def pyproject_checks(document: Value) -> GateFile:
    scripts: Table = {}
    for keys in _PYTHON_TASK_TABLES:
        scripts |= table_at(document, "tool", *keys)
    checks: list[Check] = []
    for name, value in scripts.items():
        lines = texts(value) + texts(as_table(value).get("cmd")) + texts(as_table(value).get("shell"))
        for line in lines:
            checks += _recipe_checks(re.sub(r"\{args:?([^{}]*)\}", r"\1", line), Shell(name))
    return _entry_points(checks, scripts)


def tox_checks(sections: Table) -> list[Check]:
    checks: list[Check] = []
    for name, value in sections.items():
        section = as_table(value)
        shell = Shell(name)
        if as_text(section.get("ignore_outcome")).lower() == "true":
            shell = shell.ignoring("`ignore_outcome`")
        for line in as_text(section.get("commands")).replace("\\\n", " ").split("\n"):
            checks += _recipe_checks(re.sub(r"\{posargs:?([^{}]*)\}", r"\1", line), shell)
    return checks


def read_noxfile(path: str, text: str) -> GateFile:
    checks: list[Check] = []
    for call in syntax_tree(text, "python", "Python").find_all(pattern="session.run($$$ARGUMENTS)"):
        strings = [node for node in call.get_multiple_matches("ARGUMENTS") if node.kind() == "string"]
        shell = Shell()
        if "success_codes" in call.text():
            shell = shell.ignoring("`success_codes`")
        checks += snippet_checks(shlex.join(node.text().strip("\"'") for node in strings), shell)
    return GateFile(checks)


def read_lint_staged(path: str, text: str) -> GateFile:
    return GateFile(_staged_checks(load(path, text)))


def read_pre_commit(path: str, text: str) -> GateFile:
    document = as_table(load(path, text))
    hooks = [as_table(hook) for repo in as_list(document.get("repos")) for hook in as_list(as_table(repo).get("hooks"))]
    filters: Table = {key: _alternatives(document.get(key)) for key in ("exclude", "files")}
    checks: list[Check] = []
    for hook in hooks:
        name = as_text(hook.get("id"))
        shell = Shell(name)
        if texts(hook.get("stages", document.get("default_stages"))) == ["manual"]:
            shell = shell.disabling("`stages: [manual]`")
        arguments = texts(hook.get("args"))
        spelled_out = snippet_checks(" ".join([as_text(hook.get("entry")), *arguments]), shell)
        invocation = Invocation(("hook", name, *arguments), "check")
        checks += spelled_out or [Check(invocation, job_named(name), name, name, "", shell.disabled_by)]
        filters[name] = {"id": name, **{key: _alternatives(hook.get(key)) for key in ("exclude", "files")}}
    return GateFile(checks, {"pre-commit": flatten(path, filters)})


def read_lefthook(path: str, text: str) -> GateFile:
    checks: list[Check] = []
    for name, value in as_table(load(path, text)).items():
        hook = as_table(value)
        for command in map(as_table, [*table_at(hook, "commands").values(), *as_list(hook.get("jobs"))]):
            shell = Shell(name)
            if "true" in (hook.get("skip"), command.get("skip")):
                shell = shell.disabling("`skip: true`")
            checks += snippet_checks(re.sub(r"\{\w+\}", "", as_text(command.get("run"))), shell)
    return GateFile(checks)


def gate_command_checks(commands: list[str]) -> list[Check]:
    """declog's own gate. Whatever it lists is a check, even a program that nothing else knows."""
    checks: list[Check] = []
    for command in commands:
        invocation = Invocation(tuple(command.split()) or ("",))
        found = snippet_checks(command, Shell("gate"))
        if not found and invocation.words[0] not in ("true", ":", "echo", "exit"):
            found = [Check(invocation, "unknown", command, "gate")]
        checks += [_as_check(check) for check in found]
    return checks


def _as_check(check: Check) -> Check:
    if check.invocation.purpose != "other":
        return check
    return replace(check, invocation=replace(check.invocation, purpose="check"))


def _entry_points(checks: list[Check], names: Iterable[str]) -> GateFile:
    return GateFile([check for check in checks if not _NOT_A_GATE.search(check.owner)], entry_points=frozenset(names))


def _make_variables(lines: list[str]) -> dict[str, str]:
    variables = {"MAKE": "make"}
    for match in filter(None, map(_MAKE_ASSIGNMENT.match, lines)):
        name, operator, value = match.groups()
        if operator == "+":
            value = f"{variables.get(name, '')} {value}"
        variables[name] = _expand(value.partition("#")[0].strip(), variables)[:_LONGEST_VALUE]
    return variables


def _expand(text: str, variables: dict[str, str]) -> str:
    return _MAKE_VARIABLE.sub(lambda match: variables.get(match[1], f"${match[1]}"), text[: 20 * _LONGEST_VALUE])


def _prerequisites(names: list[str], shell: Shell) -> Iterator[Check]:
    for name in names:
        if re.fullmatch(r"[\w-]+", name):
            yield from (replace(check, text=name) for check in snippet_checks(f"make {name}", shell))


def _recipe_checks(line: str, shell: Shell) -> list[Check]:
    command = line.lstrip("\t @+-")
    if "-" in line.removesuffix(command):
        shell = shell.ignoring(f"a leading {quoted('-')}")
    return snippet_checks(command.replace("$$", "$"), shell)


def _staged_checks(value: Value) -> list[Check]:
    commands = [command for table in as_list(value) for item in as_table(table).values() for command in texts(item)]
    return [check for command in commands for check in snippet_checks(command, Shell("lint-staged"))]


def _alternatives(pattern: "Value | None") -> list[Value]:
    """The paths that a regular expression such as `^(docs/|vendor/)` lists."""
    parts = as_text(pattern).replace("(?x)", "").split("|")
    return [path for part in parts if (path := part.strip("^$() \n").replace("\\", ""))]
