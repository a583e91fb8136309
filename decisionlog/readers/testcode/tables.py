"""Finds the rows of the tables that tests run through."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.model import TableCase
from decisionlog.readers.testcode.outline import Block, any_kind, find, line_of, span
from decisionlog.readers.testcode.tokens import pattern, split, tokenize
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# What stands just before, or just after, something that is run through.
_BEFORE = (
    r"(?:\bfor\b[^\n{]*(?:\bin|\bof|\brange|:) +&?(?:vec!|enumerate\(|Object\.entries\()?"
    r"|\.(?:each|for)\(|\bparametrize\(\s*(?:\"[^\"]*\"|'[^']*'|[(\[][^()\[\]]*[)\]]),\s*(?:argvalues=)?"
    r"|\bparams=|\.expand\(|@\w+Source\((?:\w+ *= *)?)\s*"
)
_AFTER = r"\s*\.(?:each\w*|forEach|for_each)\b"
_ENDS_WITH_BEFORE = Regex(rf"{_BEFORE}\Z")
_STARTS_WITH_AFTER = Regex(_AFTER)
_ITERATED_NAME = Regex(rf"{_BEFORE}(?:self\.)?(\w+)|\b(\w++){_AFTER}")
_ASSIGNED_NAME = Regex(r"\b(\w++)(?:: [^=\n]+)? :?= &?(?:vec!)?\Z")
_LOOK_BACK = 200


@lru_cache(maxsize=2)  # both versions of the file in hand
def _iterated_names(text: str) -> set[str]:
    """The variables that a loop or a parametrized test runs through."""
    return {match[1] or match[2] for match in _ITERATED_NAME.finditer(text)}


def rows_of(block: Block, language: Language) -> list[TableCase]:
    """The rows in the block's own text."""
    rows: list[TableCase] = []
    rule = any_kind(language.lists)
    if pattern(language.row).search(block.own_text):
        rule = any_kind(language.lists + language.decorators + language.calls)
    inner = iter(block.children)
    child = next(inner, None)
    read_until = 0
    for node in (found for root in block.nodes for found in find(root, rule)):
        start, end = span(node)
        while child and child.end <= start:
            child = next(inner, None)
        if start < read_until or (child and child.start <= start):
            continue
        if pattern(language.row).match(block.source, start):
            rows.append(TableCase(tokenize(node.text(), language), line_of(node)))
            read_until = end
        elif node.kind() in language.lists and _is_table(node, block.source):
            rows += _rows(node, language)
            read_until = end
    return rows


def _is_table(node: SgNode, source: str) -> bool:
    start, end = span(node)
    parent = node.parent()
    if parent and parent.kind() == "composite_literal":  # in Go, the type stands between the name and the rows
        start, _ = span(parent)
    before = source[max(0, start - _LOOK_BACK) : start]
    assigned = _ASSIGNED_NAME.search(before)
    if assigned and assigned[1] in _iterated_names(source):
        return True
    return bool(_STARTS_WITH_AFTER.match(source, end) or _ENDS_WITH_BEFORE.search(before))


def _rows(table: SgNode, language: Language) -> list[TableCase]:
    if table.kind() == "token_tree":  # the inside of a Rust macro is not parsed
        return [TableCase(tokens, line_of(table)) for tokens in split(tokenize(table.text(), language)[1:-1], ",")]
    cells = [child for child in table.children() if child.is_named() and "comment" not in child.kind()]
    return [TableCase(tokenize(cell.text(), language), line_of(cell)) for cell in cells]
