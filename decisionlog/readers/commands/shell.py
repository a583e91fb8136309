"""Split a line of shell into its simple commands. Nothing is run or expanded."""

import posixpath
import shlex
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.commands.wrappers import inner_script, unwrap

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LONGEST_LINE = 100_000
_DEEPEST = 100

_SEQUENCES = frozenset({"program", "subshell", "compound_statement"})
_WORDS = frozenset({"command_name", "word", "string", "raw_string", "concatenation", "number", "ansi_c_string"})
_EXPANSIONS = frozenset({"simple_expansion", "expansion", "command_substitution", "process_substitution"})
_WRITING = frozenset({">", ">>", "&>", "&>>", ">|"})
_KEEP_THE_END = frozenset({"tail", "tee", "cat"})


class ShellCommand(NamedTuple):
    """One simple command, without wrappers such as `timeout` or `uv run`."""

    words: tuple[str, ...]
    environment: tuple[str, ...]
    folder: str
    wrappers: tuple[str, ...]
    status_masked: bool  # the line can exit 0 though this command fails, or is never reached
    output_filtered: bool
    writes: tuple[str, ...]  # the files that its output is redirected to


class _Setting(NamedTuple):
    """What surrounds a command. All but `masked` apply only to the last command of `a && b`."""

    masked: bool = False
    piped: bool = False
    filtered: bool = False
    writes: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def shell_commands(line: str, folder: str = "") -> tuple[ShellCommand, ...]:
    """In the order of the text. A line that is too long has none."""
    walker = _Walker(folder)
    walker.script(line, _Setting(), 0)
    return tuple(walker.found)


def join_folder(folder: str, path: str) -> str:
    """Where `cd path` leads. Empty stands for the starting folder."""
    joined = posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))
    return "" if joined == "." else joined


class _Walker:
    """Walks the syntax tree, following `cd`, `export` and `set`."""

    def __init__(self, folder: str) -> None:
        self.found: list[ShellCommand] = []
        self._folder = folder
        self._exported: tuple[str, ...] = ()
        self._errexit = False
        self._pipefail = False

    def script(self, text: str, setting: _Setting, depth: int) -> None:
        if len(text) <= LONGEST_LINE:
            self._visit(parse_shell(text), setting, depth)

    def _visit(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        if depth > _DEEPEST:
            return
        kind = node.kind()
        if kind == "command":
            self._command(node, setting, depth + 1)
        elif kind in _SEQUENCES:
            self._sequence(node, setting, depth + 1)
        elif kind == "list":
            self._list(node, setting, depth + 1)
        elif kind == "pipeline":
            self._pipeline(node, setting, depth + 1)
        elif kind == "redirected_statement":
            self._redirected(node, setting, depth + 1)
        elif kind == "declaration_command":
            self._exported += tuple(_text(each) for each in node.children() if each.kind() == "variable_assignment")
        elif kind not in ("comment", "heredoc_body", "function_definition"):
            # A condition, a loop or a substitution: the line's status says nothing of what is inside.
            for child in parts_of(node):
                self._visit(child, setting._replace(masked=True), depth + 1)

    def _sequence(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        outer = (self._folder, self._exported, self._errexit, self._pipefail)
        statements = parts_of(node)
        for statement in statements:
            following = statement.next()
            in_background = following is not None and following.kind() == "&"
            is_last = statement is statements[-1]
            # `set -e` does not stop at a failure inside `a && b`.
            stops_the_line = is_last or (self._errexit and statement.kind() != "list")
            masked = setting.masked or setting.piped or in_background or not stops_the_line
            self._visit(statement, setting._replace(masked=masked, piped=False), depth)
        if node.kind() != "compound_statement":
            self._folder, self._exported, self._errexit, self._pipefail = outer

    def _list(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        parts = parts_of(node)
        if len(parts) != 2:
            return
        left, right = parts
        is_or = any(child.kind() == "||" for child in node.children())
        passes_failure_on = right.text() in ("false", "exit", "exit 1", "exit $?")
        self._visit(left, _Setting(masked=setting.masked or (is_or and not passes_failure_on)), depth)
        self._visit(right, setting._replace(masked=setting.masked or is_or), depth)

    def _pipeline(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        stages = parts_of(node)
        programs = [stage.text().partition(" ")[0] for stage in stages]
        for index, stage in enumerate(stages[:-1]):
            filtered = setting.filtered or not _KEEP_THE_END.issuperset(programs[index + 1 :])
            self._visit(stage, _Setting(setting.masked, setting.piped or not self._pipefail, filtered), depth)
        for stage in stages[-1:]:
            self._visit(stage, setting, depth)

    def _redirected(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        body = node.field("body")
        redirects = [child for child in parts_of(node) if child.kind().endswith("_redirect")]
        # The parser puts whatever follows `<<EOF` on its line inside the redirect.
        after_heredoc = [part for each in redirects if each.kind() == "heredoc_redirect" for part in parts_of(each)]
        writes = tuple(path for each in (*redirects, *after_heredoc) if (path := _written_by(each)))
        if body:
            self._visit(body, setting._replace(writes=setting.writes + writes), depth)
        for part in after_heredoc:
            self._visit(part, setting._replace(masked=True), depth)

    def _command(self, node: "SgNode", setting: _Setting, depth: int) -> None:
        words: list[str] = []
        environment = list(self._exported)
        for child in node.children():
            kind = child.kind()
            if kind == "variable_assignment":
                environment.append(_text(child))
            elif kind in _WORDS or kind in _EXPANSIONS:
                words.append(_text(child))
        plain = unwrap(words)
        environment += plain.environment
        if not plain.words or self._changes_the_shell(plain.words):
            return
        folder = join_folder(self._folder, plain.folder or ".")
        if script := inner_script(plain.words):
            inner = _Walker(folder)
            inner._exported = tuple(environment)
            inner._errexit = script.errexit
            inner._pipefail = script.pipefail
            inner.script(script.text, setting, depth)
            self.found += inner.found
            return
        masked = setting.masked or setting.piped
        self.found.append(
            ShellCommand(
                plain.words, tuple(environment), folder, plain.wrappers, masked, setting.filtered, setting.writes
            )
        )

    def _changes_the_shell(self, words: tuple[str, ...]) -> bool:
        if words[0] in ("cd", "pushd"):
            self._folder = join_folder(self._folder, words[-1] if len(words) > 1 else "~")
        elif words[0] == "set":
            switched = switched_by_set(words[1:])
            self._errexit = switched.get("errexit", self._errexit)
            self._pipefail = switched.get("pipefail", self._pipefail)
        else:
            return False
        return True


def parse_shell(text: str) -> "SgNode":
    from ast_grep_py import SgRoot

    return SgRoot(text.encode(errors="replace").decode(), "bash").root()


def switched_by_set(arguments: Sequence[str]) -> dict[str, bool]:
    """The options that a `set` command turns on or off, by their long names."""
    switched = {}
    turns_on = True
    for argument in arguments:
        if argument.startswith(("-", "+")):
            turns_on = argument.startswith("-")
            if "e" in argument:
                switched["errexit"] = turns_on
        else:
            switched[argument] = turns_on
    return switched


def parts_of(node: "SgNode") -> list["SgNode"]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"]


def _written_by(redirect: "SgNode") -> str:
    if redirect.kind() != "file_redirect" or _WRITING.isdisjoint(child.kind() for child in redirect.children()):
        return ""
    destination = redirect.field("destination")
    return _text(destination) if destination else ""


def _text(node: "SgNode") -> str:
    """A word without its quotes."""
    text = node.text()
    if "'" not in text and '"' not in text and "\\" not in text:
        return text
    if text[0] == text[-1] and text[0] in "'\"" and text.count(text[0]) == 2 and "\\" not in text:
        return text[1:-1]
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text
