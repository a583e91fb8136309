"""Finds the places in changed code where a small fault can be planted."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.code.defaults import constant_bodies
from decisionlog.readers.code.parts import Part
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import line_of, named_children, span
from decisionlog.readers.testcode.tokens import pattern
from decisionlog.regex import Regex
from decisionlog.text import code

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_COMPARISONS = {
    "==": "!=",
    "!=": "==",
    "===": "!==",
    "!==": "===",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "is": "is not",
    "is not": "is",
    "in": "not in",
    "not in": "in",
}
_OPERATORS = {
    "and": "or",
    "or": "and",
    "&&": "||",
    "||": "&&",
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "//": "*",
    "%": "*",
    "+=": "-=",
    "-=": "+=",
    "*=": "+=",
    "<<": ">>",
    ">>": "<<",
}
_TRUTHS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_NUMBER_KIND = Regex(r"integer|float|number|int_literal")
_STRING_KINDS = ("string", "string_literal", "interpreted_string_literal")
_PLAIN_STRING = Regex(r"""(["'])[A-Za-z][\w-]*\1""")
_LOGGING = Regex(
    r"(?i)(?:(?:self|this|\w)\.)?_?(?:log|logger|logging|slog|console|warnings|tracing)(?:\.|::)"
    r"|(?:debug|trace|info|warn|error|eprintln|dbg|debug_assert\w*)!|System\.err\."
)
# A fault in what leads up to one of these could make it hit the wrong thing.
_DESTRUCTIVE = Regex(
    r"(?i)\b(?:rmtree|rmdir\w*|unlink\w*|remove_?(?:all|dir\w*|file)|os\.remove|rm(?:sync|_rf?|_f)?|rimraf|killp?g?"
    r"|files\.delete\w*|truncate|chmod|chown|drop (?:table|database)|delete from)\b"
)
_LOCATION = Regex(r"(?i)path|dir|folder|file|url|host|port\b|addr|open\(|exec|spawn|command|subprocess|system\(")
_MESSAGE = Regex(r"(?:raise|throw|fail|panic|assert)\b|(?:new )?[\w.:]*(?:Error|Exception|errors\.New|Errorf)\(")
_LONGEST_QUOTE = 40

# Lower goes first.
_FLIP, _RETURN, _DROP, _SWAP, _CONSTANT, _STRING = range(6)


class SmallFault(NamedTuple):
    """Text to put in place of a stretch of the file."""

    rank: int
    line: int
    start: int
    end: int
    text: str
    what: str


def small_faults(part: Part, lines: set[int]) -> list[SmallFault]:
    """Each line's best fault, then each line's second best, and so on."""
    if _DESTRUCTIVE.search(part.text):
        return []
    finder = _Finder(part)
    top = part.core.field("body") if part.role == "function" else part.nodes[-1]
    parameters = part.core.field("parameters") if part.role == "function" else None
    found = [fault for node in (parameters, top) if node for fault in finder.faults(node) if fault.line in lines]
    turns: Counter[int] = Counter()
    ordered = []
    for fault in sorted(found):
        ordered.append((turns[fault.line], fault))
        turns[fault.line] += 1
    return [fault for _, fault in sorted(ordered)]


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return code(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…")


def _became(rank: int, node: SgNode, text: str) -> SmallFault:
    return SmallFault(rank, line_of(node), *span(node), text, f"{_quoted(node.text())} became {_quoted(text)}")


class _Finder:
    """Walks one part's own code."""

    def __init__(self, part: Part) -> None:
        self._language: Language = part.version.language
        # Go refuses a variable that nothing uses, so there the code that a fault replaces stays, and never runs.
        self._is_go = self._language.name == "Go"
        self._holes = {span(child.nodes[-1]) for child in part.children}
        bodies = constant_bodies(part) if part.role == "function" else []
        default = re.fullmatch(r"(?:\{ )?(?:return )?(.+?);?(?: \})?", bodies[0]) if bodies else None
        has_value = default and not re.search(r"^\{\}$|\byield\b|\b(?:super|this)\b", default[1])
        self._default = default[1] if default and has_value else ""

    def faults(
        self, node: SgNode, parent_kind: str = "", in_closure: bool = False, keeps_values: bool = False
    ) -> Iterator[SmallFault]:
        language = self._language
        kind = node.kind()
        if kind in language.annotations or span(node) in self._holes:
            return
        is_statement = parent_kind in language.blocks
        if is_statement or kind in language.calls:
            head = node.text()[:200].partition("\n")[0]
            if _LOGGING.match(head) or (is_statement and pattern(language.inert).match(node.text())):
                return
            if is_statement and kind == "expression_statement" and re.match(r"""[rRuU]?["']""", head):
                return  # a docstring or a directive
            keeps_values = (keeps_values and not is_statement) or bool(_MESSAGE.match(head) or _LOCATION.search(head))
        yield from self._in_condition(node)
        if kind in language.operations:
            yield from self._in_operation(node, keeps_values)
        if is_statement and kind in language.droppable:
            yield from self._dropped(node)
        if kind in language.returns and not in_closure:
            yield from self._in_return(node)
        if not keeps_values:
            yield from self._in_constant(node)
        in_closure = in_closure or (kind in language.closures and bool(parent_kind) and kind not in language.loops)
        for child in named_children(node):
            yield from self.faults(child, kind, in_closure, keeps_values)

    def _in_condition(self, node: SgNode) -> Iterator[SmallFault]:
        kind = node.kind()
        condition = node.field("condition")
        if kind == "conditional_expression" and condition is None:
            condition = named_children(node)[1]
        if kind == "if_clause":
            condition = named_children(node)[0]
        if condition is None or re.search(r"while|until|for|do_", kind) or condition.kind().startswith("let_"):
            return
        if condition.kind() == "parenthesized_expression":
            condition = named_children(condition)[0]
        if not any(child.text() in _COMPARISONS for child in condition.children() if not child.is_named()):
            negated = self._language.negation.format(condition.text())
            what = f"the condition {_quoted(condition.text())} was reversed"
            yield SmallFault(_FLIP, line_of(condition), *span(condition), negated, what)

    def _in_operation(self, node: SgNode, keeps_values: bool) -> Iterator[SmallFault]:
        operands = named_children(node)
        joins_text = any("string" in operand.kind() for operand in operands)
        for operator in node.children():
            text = "" if operator.is_named() else " ".join(operator.text().split())
            if text in _COMPARISONS and (text != "in" or self._language.name == "Python"):
                yield _became(_FLIP, operator, _COMPARISONS[text])
            elif text in _OPERATORS and not keeps_values and not (joins_text and text in ("+", "+=", "%", "*", "<<")):
                yield _became(_SWAP, operator, _OPERATORS[text])

    def _dropped(self, node: SgNode) -> Iterator[SmallFault]:
        text = node.text()
        # Without its first value a variable does not exist, and any test that gets there fails.
        may_declare = self._language.name in ("Python", "Ruby") and re.match(r"[\w, ]+(?::[^=\n]+)?=(?!=)", text)
        is_needed = re.match(r"super\(|return\b|yield\b", text) or (self._language.name == "Rust" and text[-1] != ";")
        if not may_declare and not is_needed and "<<~" not in text and "<<-" not in text:
            what = f"{_quoted(text)} was dropped"
            stand_in = f"if false {{ {text} }}" if self._is_go else self._language.empty_statement
            yield SmallFault(_DROP, line_of(node), *span(node), stand_in, what)

    def _in_return(self, node: SgNode) -> Iterator[SmallFault]:
        values = named_children(node)
        if not values or not self._default:
            return
        returned = values[0].text()
        is_default = returned == self._default or returned in ("None", "null", "nil", "undefined", *_TRUTHS)
        if not is_default:
            what = f"{_quoted(self._default.removesuffix(' as any'))} was returned in place of {_quoted(returned)}"
            stand_in = f"{self._default}; return {returned}" if self._is_go else self._default
            yield SmallFault(_RETURN, line_of(node), *span(values[0]), stand_in, what)

    def _in_constant(self, node: SgNode) -> Iterator[SmallFault]:
        kind = node.kind()
        if kind in ("true", "false", "boolean_literal"):
            yield _became(_SWAP, node, _TRUTHS[node.text()])
        elif _NUMBER_KIND.search(kind) and (number := re.fullmatch(r"(0|[1-9]\d{0,17})(\.\d+)?", node.text())):
            yield _became(_CONSTANT, node, f"{int(number[1]) + 1}{number[2] or ''}")
        elif kind in _STRING_KINDS and _PLAIN_STRING.fullmatch(text := node.text()):
            yield _became(_STRING, node, f"{text[:-1]}X{text[-1]}")
