"""The checks that a shell script runs, and whether a failure of each would fail the script."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from decisionlog.readers.commands.shell import parse_shell, parts_of, switched_by_set
from decisionlog.readers.gates.documents import syntax_tree
from decisionlog.readers.gates.jobs import gate_invocations, job_of
from decisionlog.readers.gates.model import Check, quoted
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ALWAYS_SUCCEEDS = Regex(r"(?:(?:/usr)?/bin/)?(?:true|:|echo|printf|cat|tail|continue|(?:exit|return) +0)(?:\s|$)")
_ACCEPTS_FAILURE = Regex(r"""(?:\[+|test) +"?\$\?"? +(?:-eq|-le|==?) +1(?: +\]+)?""")
_STOPS = Regex(r"(?:exit|return)(?: +0)?")
_FAILS = Regex(r"\b(?:exit|return) +[^0\s]|\b(?:false|die|fail\w*|abort|error)\b(?!:)|\w=[1$t]|\+\+|\+=")
_READS_STATUS = Regex(r"\$\?|PIPESTATUS")
_NEVER_TRUE = Regex(r"false|\[+ +(?:1 +(?:-eq|==?) +0|0 +(?:-eq|==?) +1) +\]+")
_VARIABLE = Regex(r'"\$\{?(\w+)\}?"|\$\{?(\w+)\}?')
_TOOL_VARIABLES = ("PYTEST_ADDOPTS", "GOFLAGS", "RUSTFLAGS", "RUSTDOCFLAGS", "MAVEN_ARGS", "SKIP")
_LONGEST_VALUE = 300
_BLOCKS = ("program", "compound_statement", "subshell", "do_group", "else_clause")


@dataclass(frozen=True)
class Shell:
    """How a script is started, and what surrounds it."""

    owner: str = ""
    errexit: bool = False
    pipefail: bool = False
    folder: str = ""
    environment: tuple[str, ...] = ()
    ignored_by: str = ""
    disabled_by: str = ""
    condition: str = ""

    def ignoring(self, reason: str) -> "Shell":
        return replace(self, ignored_by=self.ignored_by or reason)

    def disabling(self, reason: str) -> "Shell":
        return replace(self, disabled_by=self.disabled_by or reason)


def tool_environment(variables: Mapping[str, object]) -> tuple[str, ...]:
    """Those of the variables that pass options to a check."""
    return tuple(f"{name}={variables[name]}" for name in _TOOL_VARIABLES if name in variables)


def script_checks(script: str, shell: Shell) -> list[Check]:
    """The checks in a whole file of shell. Raises UnreadableError if it does not parse."""
    return _Script(script, shell).read(syntax_tree(script, "bash", "a shell script"))


def snippet_checks(script: str, shell: Shell) -> list[Check]:
    """The checks in lines that another file embeds. They may be for another shell, so errors are passed over."""
    return _Script(script, shell).read(parse_shell(script))


class _Script:
    """Walks a script in order, following `set`, `cd` and plain assignments."""

    def __init__(self, text: str, shell: Shell) -> None:
        self._start = shell
        self._errexit = shell.errexit
        self._pipefail = shell.pipefail
        self._folder = shell.folder
        self._variables: dict[str, str] = {}
        self._checks: list[Check] = []
        self._why_no_errexit = "a later command, without `set -e`"
        self._can_fail_later = re.search(r"\b(?:exit|return) +[^0\s]|\[ +\"?\$", text) is not None
        self._waits = re.search(r"\bwait\b", text) is not None
        if re.search(r"\btrap +['\"]exit 0['\"] +(?:EXIT|ERR|0)", text):
            self._start = shell.ignoring("`trap 'exit 0'`")

    def read(self, root: "SgNode") -> list[Check]:
        self._visit(root, self._start)
        return self._checks

    def _visit(self, node: "SgNode", shell: Shell) -> None:
        kind = node.kind()
        if kind == "command":
            self._command(node, shell)
        elif kind == "variable_assignment":
            self._assignment(node, shell)
        elif kind == "list":
            self._list(node, shell)
        elif kind == "pipeline":
            self._pipeline(node, shell)
        elif kind == "if_statement":
            self._if(node, shell)
        elif kind in _BLOCKS:
            folder = self._folder
            self._block(parts_of(node), shell)
            if kind == "subshell":
                self._folder = folder
        else:
            for part in parts_of(node):
                self._visit(part, shell)

    def _block(self, statements: list["SgNode"], shell: Shell) -> None:
        for index, statement in enumerate(statements):
            following = "".join(later.text() for later in statements[index + 1 : index + 2])
            status_is_kept = self._can_fail_later and _READS_STATUS.search(following)
            terminator = statement.next()
            if terminator and terminator.kind() == "&" and not self._waits:
                self._visit(statement, shell.ignoring("`&`"))
            elif status_is_kept and "PIPESTATUS" in following:
                pipefail = self._pipefail
                self._pipefail = True
                self._visit(statement, shell)
                self._pipefail = pipefail
            elif following and not self._errexit and not status_is_kept and following != "exit":
                reason = "`exit 0`" if following == "exit 0" else self._why_no_errexit
                self._visit(statement, shell.ignoring(reason))
            else:
                self._visit(statement, shell)
            if statement.kind() == "command" and _STOPS.fullmatch(statement.text()):
                shell = shell.disabling(f"an earlier {quoted(statement.text())}")

    def _list(self, node: "SgNode", shell: Shell) -> None:
        left, *_, right = parts_of(node) * 2
        is_or = any(child.kind() == "||" for child in node.children())
        if is_or and (_succeeds(right) or _ACCEPTS_FAILURE.fullmatch(right.text())):
            self._visit(left, shell.ignoring(quoted(f"|| {right.text()}")))
        elif not is_or and right.text() == "break" and not self._can_fail_later:
            self._visit(left, shell.ignoring("a loop that retries it"))
        else:
            self._visit(left, shell)
        if left.text() == "exit 0" or (is_or and left.text() in ("true", ":")):
            shell = shell.disabling(f"an earlier {quoted(left.text())}")
        self._visit(right, shell)

    def _pipeline(self, node: "SgNode", shell: Shell) -> None:
        parts = parts_of(node)
        piped = shell
        if parts and not self._pipefail and re.match(r"(?:tee|tail|head|cat|true|sed)\b", parts[-1].text()):
            piped = shell.ignoring(f"{quoted('| ' + parts[-1].text())} without `pipefail`")
        for index, part in enumerate(parts, 1):
            self._visit(part, shell if index == len(parts) else piped)

    def _if(self, node: "SgNode", shell: Shell) -> None:
        condition, *body = parts_of(node)
        acts_on_failure = any(_FAILS.search(part.text()) for part in body)
        self._visit(condition, shell if acts_on_failure else shell.ignoring("an `if` that does not fail"))
        branches = [part for part in body if part.kind() in ("else_clause", "elif_clause")]
        statements = body[: len(body) - len(branches)]
        if _NEVER_TRUE.fullmatch(condition.text()):
            self._block(statements, shell.disabling(quoted(f"if {condition.text()}")))
        else:
            self._block(statements, shell)
        for branch in branches:
            self._visit(branch, shell)

    def _assignment(self, node: "SgNode", shell: Shell) -> None:
        name, _, value = node.text().partition("=")
        if "$(" not in value and "`" not in value and len(value) <= _LONGEST_VALUE:
            self._variables[name] = value.strip("\"'")
        for part in parts_of(node):
            self._visit(part, shell)

    def _command(self, node: "SgNode", shell: Shell) -> None:
        text = node.text()
        name, *arguments = text.split() or [""]
        if name == "set":
            self._set(arguments)
        elif name in ("cd", "pushd", "popd"):
            self._folder = "".join(arguments[-1:]).strip("\"'")
        expanded = _VARIABLE.sub(lambda match: self._variables.get(match[1] or match[2], match[0]), text)
        for invocation in gate_invocations(expanded, self._folder):
            job = job_of(invocation)
            if job is None:
                continue
            own = tool_environment(dict(word.partition("=")[::2] for word in invocation.environment))
            environment = shell.environment + tool_environment(self._variables) + own
            ignored_by = shell.ignored_by or ("its command line" if invocation.status_masked else "")
            invocation = replace(invocation, environment=environment, status_masked=False, output_filtered=False)
            check = Check(invocation, job, text, shell.owner, ignored_by, shell.disabled_by, shell.condition)
            self._checks.append(check)

    def _set(self, arguments: list[str]) -> None:
        switched = switched_by_set(arguments)
        self._pipefail = switched.get("pipefail", self._pipefail)
        if "errexit" in switched:
            self._errexit = switched["errexit"]
            self._why_no_errexit = "`set +e`"


def _succeeds(node: "SgNode") -> bool:
    """Whether the right side of `||` surely ends in success, and keeps no note of the failure."""
    if node.kind() == "command":
        return _ALWAYS_SUCCEEDS.match(node.text()) is not None
    parts = [part for part in parts_of(node) if part.kind() != "file_redirect"]
    return node.kind() in (*_BLOCKS, "list", "redirected_statement") and all(map(_succeeds, parts))
