"""Functions whose bodies only stand in for work that is still to be done."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.diff import FileChange
from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import parse
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Every stub holds one of these, so a file without any is never parsed.
_HINTS = ("todo", "to-do", "fixme", "implement", "stub", "placeholder")
# A comment that says that the work is still to come. A question, or advice deep in a docstring, does not.
_NOTE = Regex(
    r"(?!.*\?)(?:.{0,80}?\b(?:TODO|FIXME)\b"
    r"|(?i:\W*(?:(?:to-?do|fixme|stub|placeholder)(?:\W*$|:)"
    r"|not (?:yet )?implemented|implement (?:me|this|later)\W*$)))"
)
_NOT_IMPLEMENTED = Regex(r"(?i)not[ _]?(?:yet )?implemented|unimplemented|\bimplement me\b|\btodo\b")
_LEFT_TO_OTHERS = Regex(
    r"(?i)sub-?class|overrid|abstract|must implement|deprecated|not (?:supported|defined)|unsupported\b"
)
_CONSTANT = (
    r"(?:None|null|nil|undefined|[Tt]rue|[Ff]alse|-?[\d.]+|\"[^\"{$#]*\"|'[^']*'|\[\]|\{\}|\(\)|Ok\(\(\)\)|vec!\[\])"
)
_DOES_NOTHING = Regex(rf"(?:pass|\.\.\.|(?:return\b ?)?(?:{_CONSTANT}(?:, {_CONSTANT})*)?);?")
_GENERATED = Regex(r"(?i)@generated|do not edit|code generated|auto-?generated file")
_WRAPPERS = ("block", "statement_block", "statement_list", "body_statement")
_LONGEST_STUB = 40  # lines
# What a decorator, a base class or an attribute says of a function that is not meant to have a body.
_NEEDS_NO_BODY = Regex(
    r"abstract|overload|dispatch|\bProtocol\b|\bABC|\bcfg\(|\b(?:[Mm]ock|[Ff]ake|[Ss]tub|Dummy|Noop|Null)[A-Z]"
)


class Stub(NamedTuple):
    """A function that does nothing yet."""

    name: str
    first: int  # lines, counted from 1
    last: int
    body: str  # the statement or the note that makes it a stub

    def overlaps(self, lines: tuple[tuple[int, int], ...]) -> bool:
        return any(first <= self.last and self.first <= last for first, last in lines)


def new_stubs(change: FileChange) -> list[Stub]:
    """The stubs that the change added, or put in place of a body."""
    if change.is_deleted or language_of(change.path) is None or change.is_too_large:
        return []
    stubs = stubs_in(change.path, change.after)
    if not stubs:
        return []
    earlier = {stub.name for stub in stubs_in(change.path, change.before)}
    return [stub for stub in stubs if stub.name not in earlier]


def stubs_in(path: str, text: str) -> list[Stub]:
    """Empty for a generated file, and for one in a language that is not known."""
    language = language_of(path)
    if language is None or not _has_hint(text) or _GENERATED.search(text[:1000]):
        return []
    root = parse(text, language)
    functions = root.find_all(any=[{"kind": kind} for kind in language.stub_functions])
    is_test = kind_of(path) == "test"
    return [stub for function in functions if (stub := _as_stub(function, language, is_test))]


def _has_hint(text: str) -> bool:
    lower = text.lower()
    return any(hint in lower for hint in _HINTS)


def _as_stub(function: "SgNode", language: Language, is_test: bool) -> Stub | None:
    if not _has_hint(function.text()):
        return None
    first = function.range().start.line + 1
    last = function.range().end.line + 1
    name = _name_of(function)
    if not name or last - first > _LONGEST_STUB:
        return None
    statements, notes = _read_body(function)
    if len(statements) > 1 or _needs_no_body(function):
        return None
    statement = "".join(statements)
    if any(map(_LEFT_TO_OTHERS.search, [statement, *notes])):
        return None
    to_do = next(filter(_NOTE.match, notes), "")
    if re.match(language.gives_up, statement) and _NOT_IMPLEMENTED.search(statement):
        # Base classes, closures, doubles in tests and code for other platforms often give up on purpose.
        holders = (*language.abstract_holders, *language.stub_functions, "if_statement", "except_clause")
        may_be_meant = is_test or any(parent.kind() in holders for parent in function.ancestors())
        if to_do or not may_be_meant or re.search(r"(?i)\b(?:todo|yet)\b", statement):
            return Stub(name, first, last, statement)
    elif to_do and _DOES_NOTHING.fullmatch(statement):
        return Stub(name, first, last, to_do)
    return None


def _name_of(function: "SgNode") -> str:
    """Empty for a callback. A function that is assigned has the name of what it is assigned to."""
    name = function.field("name")
    parent = function.parent()
    if name is None and parent and parent.kind() in ("variable_declarator", "public_field_definition", "pair"):
        name = parent.field("name") or parent.field("key")
    return name.text() if name else ""


def _read_body(function: "SgNode") -> tuple[list[str], list[str]]:
    """Its statements, and its comments with its docstring."""
    body = function.field("body")
    # Python and Ruby put a body's first comment beside the body, not in it.
    nodes = [child for child in function.children() if "comment" in child.kind()]
    if body:
        nodes += _unwrapped(body)
    statements = []
    notes = []
    for node in nodes:
        text = " ".join(node.text().split())
        if "comment" in node.kind() or text.startswith(('"""', "'''")):
            notes.append(text)
        else:
            statements.append(text)
    return statements, notes


def _unwrapped(node: "SgNode") -> Iterator["SgNode"]:
    if node.kind() not in _WRAPPERS:
        yield node
        return
    for child in node.children():
        if child.kind() == "statement_list":
            yield from _unwrapped(child)
        elif child.is_named():
            yield child


def _needs_no_body(function: "SgNode") -> bool:
    """Whether it is abstract, part of a protocol, or part of a double for tests."""
    for node in (function, *function.ancestors()[:-1]):
        parts = [child for child in node.children() if child.kind() in ("decorator", "modifiers")]
        parts += filter(None, map(node.field, ("superclasses", "receiver")))
        if node is not function:
            parts += filter(None, map(node.field, ("name", "type")))
        if (previous := node.prev()) and previous.kind() == "attribute_item":
            parts.append(previous)
        if any(_NEEDS_NO_BODY.search(part.text()) for part in parts):
            return True
    return False
