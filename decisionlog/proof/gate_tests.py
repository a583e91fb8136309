"""Picks the test commands out of the gate, with the builds that they need and without its linters and installs."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from itertools import dropwhile
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from decisionlog.proof.scratch_copy import ScratchCopy
from decisionlog.readers.commands.model import Invocation
from decisionlog.readers.commands.parse import is_project_script, parse_command
from decisionlog.readers.commands.shell import join_folder, parse_shell, parts_of, shell_commands
from decisionlog.readers.commands.wrappers import inner_script, unwrap
from decisionlog.readers.gates.documents import Table, UnreadableError, as_text, load, table_at
from decisionlog.readers.gates.jobs import gate_invocations, job_named, job_of, program_of
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

BUILD_FAILED = 125  # the status of a line whose preparation failed

# A step that is "other" prepares the tests that follow it. In a gate with no known test, it is the test.
_Role = Literal["test", "build", "other", "left out"]

_DEEPEST = 20
_MAKE_SECONDS = 30
_CHECKER_JOBS = ("lint", "format", "types", "audit")
_SHELL_SETTINGS = ("cd", "pushd", "popd", "source", ".", "ulimit", "umask")
_COVERAGE_REPORT = Regex(r"coverage |diff-cover|codecov|go tool cover|(?:report|check-coverage)\b")
_NEEDLESS_BUILD = Regex(r"cargo check|go build(?!.* -o)|tsc .*--noEmit|(?:compileall|tsd|tstyche|attw)\b")
_PART_OF_AN_INSTALL = Regex(r"(?:rm|rimraf|touch) .*(?:venv|node_modules)")
_OTHER_RUNNERS = ("ava", "tap", "tape", "uvu", "jasmine", "karma", "borp", "cucumber", "behave")
_WORKSPACE_FLAGS = ("-r", "--recursive", "-w", "-ws", "--workspace", "--workspaces", "-F", "--filter")
_SET_BY_MAKE = Regex(r"MAKE\w*|MFLAGS|PWD|OLDPWD|SHLVL|_|CI|DECLOG\w*")
_MAKE_FOLDER = Regex(r"g?make(?:\[\d+\])?: (Entering|Leaving) directory [`'](.*)'")


class TestCommand(NamedTuple):
    """One command that runs tests. Its texts are shell, spelled as the gate spells them."""

    text: str
    folder: str  # from the root
    settings: tuple[str, ...] = ()  # such as `cd web` and `export A=1`
    preparation: tuple[str, ...] = ()  # the builds that come before it
    runner: str = ""
    start: tuple[str, ...] = ()  # for a known runner, the words up to its program, which is the last
    arguments: tuple[str, ...] = ()

    def line(self, text: str = "") -> str:
        """The whole line to run from the root, or the same with another text for the command itself."""
        builds = [f"{{ {step} || exit {BUILD_FAILED}; }}" for step in self.preparation]
        return " && ".join([*builds, *self.settings, text or self.text])


class _Step(NamedTuple):
    role: _Role
    command: TestCommand


class _Place(NamedTuple):
    """What earlier commands have set for the next."""

    folder: str = ""
    settings: tuple[str, ...] = ()
    depth: int = 0

    def after(self, *settings: str) -> "_Place":
        return self._replace(settings=(*self.settings, *settings))


def tests_of_gate(copy: ScratchCopy, gate_commands: Sequence[str]) -> list[TestCommand]:
    reader = _Reader(copy)
    lines = [reader.script(line, _Place()) for line in gate_commands]
    if not any(step.role == "test" for steps in lines for step in steps):
        lines = [_ending_in_a_test(steps) for steps in lines]
    tests = []
    preparation: list[str] = []
    for role, command in (step for steps in lines for step in steps):
        if role == "test":
            tests.append(command._replace(preparation=tuple(preparation)))
        elif role != "left out":
            preparation.append(f"( {command.line()}\n)")
    return list({test.line(): test for test in tests}.values())


def _ending_in_a_test(steps: list[_Step]) -> list[_Step]:
    unknown = [step for step in steps if step.role == "other"]
    return [step._replace(role="test") if unknown and step is unknown[-1] else step for step in steps]


class _Reader:
    """Splits lines into steps, and opens the package scripts and make targets in them."""

    def __init__(self, copy: ScratchCopy) -> None:
        self._copy = copy

    def script(self, text: str, place: _Place) -> list[_Step]:
        steps = []
        for node in _statements(parse_shell(text)):
            if _is_setting(node):
                place = _moved(place, node)
            elif node.kind() == "subshell":
                steps += self.script(node.text()[1:-1], place)
            elif (following := node.next()) and following.kind() == "&":
                steps.append(_Step("build", TestCommand(f"{node.text()} &", place.folder, place.settings)))
            else:
                steps += self._statement(node, place)
        return steps

    def _statement(self, node: "SgNode", place: _Place) -> list[_Step]:
        invocations = list(gate_invocations(node.text(), place.folder))
        whole = TestCommand(node.text(), place.folder, place.settings)
        roles = [self._role(invocation) for invocation in invocations]
        if _makes_a_file(node, invocations):
            return [_Step("build", whole)]
        if node.kind() != "command":
            role: _Role = "test" if "test" in roles else "left out" if "left out" in roles else "other"
            return [_Step(role, whole)]
        if place.depth < _DEEPEST and (inner := self._opened(node, place._replace(depth=place.depth + 1))):
            return inner
        if not invocations:
            return []
        if invocations[0].runner and parse_command(node.text())[0].runner:  # it is not run in a container
            whole = _with_runner(whole, invocations[0], _words(node))
        return [_Step("test" if "test" in roles else roles[0], whole)]

    def _opened(self, node: "SgNode", place: _Place) -> list[_Step]:
        """The steps of what the command starts. None are given if that cannot be read."""
        words = _words(node)
        plain = unwrap([unquoted(word) for word in dropwhile(_assigns, words)]).words
        inside = place.after(*(f"export {word}" for word in words[: -len(plain)] if _assigns(word)))
        if plain and (script := inner_script(plain)):
            return self.script(script.text, inside)
        invocations = list(gate_invocations(node.text(), place.folder))
        if not (plain and invocations):
            return []
        program, *arguments = plain
        if program in ("make", "gmake"):
            steps = self._make(node.text(), inside)
        elif program in ("npm", "pnpm", "yarn") and not invocations[0].runner:
            steps = self._package_script(invocations[0], words[len(words) - len(arguments) :], inside)
        elif program in ("npm-run-all", "run-s", "run-p"):
            steps = self.script("\n".join(f"npm run {name}" for name in self._matching(arguments, place)), inside)
        else:
            return []
        if any(step.role == "test" for step in steps):
            return steps
        if any(invocation.purpose == "test" for invocation in invocations):
            return _ending_in_a_test(steps)
        return [] if all(self._role(invocation) == "left out" for invocation in invocations) else steps

    def _package_script(self, invocation: Invocation, words: Sequence[str], place: _Place) -> list[_Step]:
        scripts = self._table(invocation.folder, "package.json", "scripts")
        name = invocation.words[1] if len(invocation.words) > 1 else ""
        own_words = words[: words.index("--")] if "--" in words else words
        if name not in scripts or any(word.partition("=")[0] in _WORKSPACE_FLAGS for word in own_words):
            return []
        passed_on = list(words[len(own_words) + 1 :])
        if "--" not in words and invocation.words[0] != "npm" and name in words:
            passed_on = list(words[words.index(name) + 1 :])
        folder = self._copy.path / invocation.folder
        packages = [each for each in (folder, *folder.parents) if each.is_relative_to(self._copy.path)]
        programs = ":".join(str(package / "node_modules" / ".bin") for package in packages)
        place = place._replace(folder=invocation.folder)
        place = place.after(f"cd {shlex.quote(str(folder))}", f'export PATH={shlex.quote(programs)}:"$PATH"')
        before = as_text(scripts.get(f"pre{name}"))
        main = " ".join([as_text(scripts[name]), *passed_on])
        after = as_text(scripts.get(f"post{name}"))
        later_tests = [step for step in self.script(after, place) if step.role == "test"]
        earlier = [step._replace(role="build") if step.role == "other" else step for step in self.script(before, place)]
        return [*earlier, *self.script(main, place), *later_tests]

    def _matching(self, patterns: Sequence[str], place: _Place) -> list[str]:
        names = self._table(place.folder, "package.json", "scripts")
        return [name for pattern in patterns for name in names if fnmatch(name, pattern)]

    def _make(self, text: str, place: _Place) -> list[_Step]:
        """Make itself says what it would run, with its variables, conditions and included files worked out."""
        listing = self._copy.workspace / "make-listing"
        command = " && ".join([*place.settings, f"LC_ALL=C {text} -n -w > {shlex.quote(str(listing))}"])
        if self._copy.run(command, _MAKE_SECONDS).status:
            return []
        steps = []
        places = [place]
        for line in listing.read_text(errors="replace").replace("\\\n", " ").splitlines():
            if moved := _MAKE_FOLDER.fullmatch(line):
                places = [*places, self._in_makefile(moved[2], places[-1])] if moved[1] == "Entering" else places[:-1]
            elif not re.search(r"(?:^|[/\s])g?make(?:\[\d+\])?:?(?:\s|$)", line):  # an inner make lists its own
                steps += self.script(line, places[-1])
        # Where nothing is gained, make runs whole, and rebuilds only what it must.
        return steps if any(step.role == "left out" or step.command.runner for step in steps) else []

    def _in_makefile(self, folder: str, place: _Place) -> _Place:
        """The folder, and the variables that its Makefile exports."""
        report = self._copy.workspace / "make-variables"
        rule = shlex.quote(f"declog-variables: ; @env -0 > {shlex.quote(str(report))}")
        place = place._replace(folder=join_folder("", os.path.relpath(folder, self._copy.path)))
        place = place.after(f"cd {shlex.quote(folder)}")
        if self._copy.run(" && ".join([*place.settings, f"make --eval={rule} declog-variables"]), _MAKE_SECONDS).status:
            return place
        pairs = [entry.partition("=")[::2] for entry in os.fsdecode(report.read_bytes()).split("\0")]
        exported = [
            f"export {name}={shlex.quote(value)}"
            for name, value in pairs
            if name.isidentifier() and not _SET_BY_MAKE.fullmatch(name) and self._copy.environment.get(name) != value
        ]
        return place.after(*exported)

    def _role(self, invocation: Invocation) -> _Role:
        text = " ".join((PurePath(invocation.words[0]).name, *invocation.words[1:]))
        program = text.partition(" ")[0]
        if invocation.runner or program in _OTHER_RUNNERS:
            return "test"
        is_needless = any(pattern.match(text) for pattern in (_COVERAGE_REPORT, _NEEDLESS_BUILD, _PART_OF_AN_INSTALL))
        if is_needless or invocation.purpose in ("setup", "probe"):
            return "left out"
        if program == "tsc":
            project = re.search(r" (?:-p|--project) (\S+)", text)
            file = project[1] if project else "."
            file = file if file.endswith(".json") else f"{file}/tsconfig.json"
            only_checks = self._table(invocation.folder, file, "compilerOptions").get("noEmit") == "true"
            return "left out" if only_checks else "build"
        job = job_of(invocation)
        named = job_named(PurePath(" ".join(program_of(invocation))).name)
        if named in _CHECKER_JOBS:
            return "left out"
        if job == "test" or (job == "unknown" and invocation.purpose == "check" and is_project_script(invocation)):
            return "test"
        if "build" in (job, named) or "build" in invocation.words[1:2]:
            return "build"
        return "left out" if invocation.purpose == "check" else "other"

    def _table(self, folder: str, file: str, key: str) -> Table:
        try:
            return table_at(load(file, (self._copy.path / folder / file).read_text("utf-8-sig")), key)
        except (OSError, ValueError, UnreadableError):
            return {}


def _statements(node: "SgNode") -> Iterator["SgNode"]:
    """The statements that run while all goes well, without what only reads or stores a test's output."""
    kind = node.kind()
    parts = parts_of(node)
    is_fallback = kind == "list" and any(child.kind() == "||" for child in node.children())
    if is_fallback or (kind in ("pipeline", "redirected_statement") and _drops_output(node)):
        yield from _statements(parts[0])
    elif kind in ("program", "list", "compound_statement"):
        for part in parts:
            yield from _statements(part)
    elif chain := _redirected_chain(node):
        # The parser gives the redirect of `a && b > c` to both commands, where the shell gives it to the last.
        first, last = parts_of(chain)
        yield from _statements(first)
        yield from _statements(parse_shell(last.text() + node.text().removeprefix(chain.text())))
    else:
        yield node


def _redirected_chain(node: "SgNode") -> "SgNode | None":
    while node.kind() in ("pipeline", "redirected_statement"):
        node = parts_of(node)[0]
    is_chain = node.kind() == "list" and any(child.kind() == "&&" for child in node.children())
    return node if is_chain and len(parts_of(node)) == 2 else None


def _drops_output(node: "SgNode") -> bool:
    first, *rest = parts_of(node)
    reads_input = any(part.text().startswith("<") for part in rest)
    return not reads_input and any(invocation.purpose == "test" for invocation in parse_command(first.text()))


def _makes_a_file(node: "SgNode", invocations: Sequence[Invocation]) -> bool:
    """As `cat a.js b.js > all.js` does, with programs that otherwise only look."""
    writes = {path for command in shell_commands(node.text()) for path in command.writes} - {"/dev/null"}
    return bool(writes) and all(invocation.purpose == "probe" for invocation in invocations)


def _is_setting(node: "SgNode") -> bool:
    if node.kind() in ("declaration_command", "variable_assignment", "variable_assignments", "unset_command"):
        return True
    return node.kind() == "function_definition" or node.text().partition(" ")[0] in _SHELL_SETTINGS


def _moved(place: _Place, node: "SgNode") -> _Place:
    place = place.after(node.text())
    words = _words(node)
    if words and words[0] in ("cd", "pushd"):
        return place._replace(folder=join_folder(place.folder, unquoted(words[-1])))
    return place


def _with_runner(command: TestCommand, invocation: Invocation, words: Sequence[str]) -> TestCommand:
    split = len(words) - len(invocation.words) + 1
    start = tuple(words[:split])
    return command._replace(
        folder=invocation.folder, runner=invocation.runner, start=start, arguments=tuple(words[split:])
    )


def _words(node: "SgNode") -> list[str]:
    return [part.text() for part in parts_of(node) if not part.kind().endswith("_redirect")]


def _assigns(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
