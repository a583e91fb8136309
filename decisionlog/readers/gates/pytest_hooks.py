"""Reads a conftest.py for code that drops tests, skips them, or rewrites their results."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.gates.documents import syntax_tree
from decisionlog.readers.gates.model import GateFile, Seen, quoted
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class _Override(NamedTuple):
    """A statement that changes which tests run or what they report, when it stands in one of some functions."""

    functions: str
    statement: str
    effect: str


_SKIP = r".*\b(?:mark\.(?:skip|xfail)\b|pytest\.(?:skip|xfail)\(|add_marker\(['\"](?:skip|xfail))"
_OVERRIDES = (
    _Override(r"pytest_\w+", r"[\w.]*\b(?:exitstatus|testsfailed) *= *(?:0|[\w.]*OK)", "sets the exit status to 0"),
    _Override(r"pytest_\w+", r"(?:os\._exit|sys\.exit)\(0\)|pytest\.exit\(.*returncode=0", "exits with status 0"),
    _Override(r"pytest_\w+", r"[\w.()]*\.outcome *= *['\"](?:passed|skipped)", "rewrites tests' results"),
    _Override(r"pytest_(?:runtest|pyfunc)_call", r".*\.force_result\(", "rewrites tests' results"),
    _Override(r"pytest_collection_modifyitems", r"items\[:\] *=(?! *(?:sorted|list\(reversed))", "drops tests"),
    _Override(r"pytest_collection_modifyitems", r"items\.(?:remove|pop|clear)\(|del items", "drops tests"),
    _Override(r"pytest_(?:collection_modifyitems|itemcollected|runtest_\w+)|autouse", _SKIP, "skips tests"),
    _Override(r"pytest_ignore_collect", r"return +(?! |False|None)", "leaves out test files"),
)
# Tests that are left out only for want of a platform, a package or an option can still be run.
_OPTIONAL = Regex(r"getoption|config\.option|sys\.platform|platform\.|os\.name|version_info|find_spec|which\(")
_NO_TESTS_COLLECTED = Regex(r"NO_TESTS_COLLECTED|== *5\b")


def read_conftest(path: str, text: str) -> GateFile:
    overrides: list[Seen] = []
    for statement in syntax_tree(text, "python", "Python").children():
        if statement.kind() in ("function_definition", "decorated_definition"):
            overrides += _in_function(path, statement)
        elif "collect_ignore" in statement.text() and not _OPTIONAL.search(statement.text()):
            names = [string.text() for string in statement.find_all(kind="string_content")]
            ignored = [name for name in names if "test" in name or name in ("*", "*.py")]
            overrides += [Seen(path, f"{quoted(name)} was added to `collect_ignore`", (name,)) for name in ignored]
    return GateFile(overrides=overrides)


def _in_function(path: str, node: "SgNode") -> Iterator[Seen]:
    name_node = (node.field("definition") or node).field("name")
    name = name_node.text() if name_node else ""
    text = node.text()
    role = "autouse" if "autouse=True" in text else name
    overrides = [override for override in _OVERRIDES if re.fullmatch(override.functions, role)]
    if not overrides:
        return
    is_optional = _OPTIONAL.search(text) is not None
    kinds = ("expression_statement", "return_statement", "delete_statement")
    statements = [statement.text() for kind in kinds for statement in node.find_all(kind=kind)]
    for override in overrides:
        if is_optional and override.effect.startswith(("skips", "drops", "leaves")):
            continue
        found = next((statement for statement in statements if re.match(override.statement, statement)), None)
        if found is None:
            continue
        effect = override.effect
        if "status" in effect and _NO_TESTS_COLLECTED.search(text):
            effect += " when no tests are found"
        yield Seen(path, f"{quoted(name)} now {effect}", (name, found.partition("\n")[0]))
