"""Finds the tests, helpers and groups in one version of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.tokens import bare_code, pattern
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_HOOK = Regex(r"test\.(?:before|after|use|step|extend|set|slow|describe\.configure)")
_LONG = 100_000  # characters; a tree takes some thirty times the memory of its text

T = TypeVar("T")


def shared_by_text(read: Callable[[str, Language], T]) -> Callable[[str, Language], T]:
    """Keeps recent results: several rules read one file, and one run starts from what another left."""
    read_short = lru_cache(maxsize=256)(read)
    read_long = lru_cache(maxsize=4)(read)
    return lambda text, language: read_short(text, language) if len(text) < _LONG else read_long(text, language)


@shared_by_text
def parse(text: str, language: Language) -> SgNode:
    from ast_grep_py import SgRoot

    return SgRoot(text, language.grammar).root()


def errors_in(root: SgNode) -> Counter[str]:
    """The code that the grammar stumbled on, without its spacing."""
    return Counter("".join(node.text().split()) for node in find(root, {"kind": "ERROR"}))


def find(node: SgNode, rule: Mapping[str, Any]) -> list[SgNode]:
    """The nodes that match an ast-grep rule, outer before inner, in the order of the text."""
    return node.find_all(cast(Any, {"rule": rule}))


def any_kind(kinds: Iterable[str]) -> dict[str, Any]:
    return {"any": [{"kind": kind} for kind in kinds]}


def named_children(node: SgNode) -> list[SgNode]:
    """Without punctuation, keywords and comments."""
    return [child for child in node.children() if child.is_named() and "comment" not in child.kind()]


def span(node: SgNode) -> tuple[int, int]:
    place = node.range()
    return place.start.index, place.end.index


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


@dataclass(eq=False)
class Block:
    """A stretch of a file: a test, a helper, a group of them, or the whole file."""

    role: Literal["test", "helper", "group", "file"]
    name: str
    nodes: list[SgNode]  # its decorators, then the definition
    start: int
    end: int
    source: str  # the whole file
    parent: Block | None = None
    children: list[Block] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def line(self) -> int:
        return line_of(self.nodes[0]) if self.parent else 1

    @cached_property
    def own_text(self) -> str:
        """Its text without that of the blocks inside it. Every line keeps its place."""
        parts = []
        position = self.start
        for child in self.children:
            parts.append(self.source[position : child.start])
            parts.append("\n" * child.text.count("\n"))
            position = child.end
        return "".join([*parts, self.source[position : self.end]])

    @cached_property
    def own_lines(self) -> str:
        """Its own text without blank lines, which stays the same when the blocks inside it grow."""
        return "\n".join(filter(str.strip, self.own_text.split("\n")))

    @cached_property
    def words(self) -> str:
        """Its own text with the spacing evened out, to tell quickly whether it changed."""
        return " ".join(self.own_text.split())

    @property
    def enclosing(self) -> list[Block]:
        """The file, then the groups around it from the outside in."""
        return [*self.parent.enclosing, self.parent] if self.parent else []


def outline(root: SgNode, text: str, language: Language, is_collected: bool) -> list[Block]:
    """The file's block, then all others. In a file that no runner collects, would-be tests are helpers."""
    rules = [language.functions, *any_kind(language.groups)["any"]]
    if language.test_call:
        rules.append({**any_kind(language.calls), "regex": f"^(?:{language.test_call}|{language.group_call})"})
    blocks = [Block("file", "", [root], 0, len(text), text)]
    current = blocks[0]
    for node in find(root, {"any": rules}):
        start, _ = span(node)
        while current.parent and start >= current.end:
            current = current.parent
        is_same_call = current.parent is not None and start == current.start
        if current.role in ("test", "helper") or is_same_call:
            continue
        block = _block(node, text, language)
        if block is None:
            continue
        if block.role == "test" and not is_collected:
            block.role = "helper"
        block.parent = current
        current.children.append(block)
        blocks.append(block)
        current = block
    return blocks


def _block(node: SgNode, text: str, language: Language) -> Block | None:
    if node.kind() in language.calls:
        return _block_of_call(node, text, language)
    name = node.field("name")
    if name is None:
        return None
    nodes = [*_decorators(node, language), node]
    start, _ = span(nodes[0])
    block = Block("helper", name.text(), nodes, start, span(node)[1], text)
    header = text[start : span(name)[1] + len("()")]
    if node.kind() in language.groups:
        block.role = "group"
    elif pattern(language.test_header).search(bare_code(header, language)):
        block.role = "test"
    elif language.test_call and re.search(rf"^[ \t]*(?:{language.test_call}) ?[\"'`]", block.text, re.MULTILINE):
        block.role = "group"  # a function that defines tests
    return block


def _block_of_call(node: SgNode, text: str, language: Language) -> Block | None:
    start, end = span(node)
    if _HOOK.match(text, start):
        return None
    argument_list = node.field("arguments")
    arguments = [child for child in argument_list.children() if child.is_named()] if argument_list else []
    has_body = node.field("block") is not None or len(arguments) > 1
    title = arguments[0].text() if arguments else ""
    if not has_body and not title.startswith(("'", '"', "`")):
        return None
    name = title.strip("'\"`") or " ".join(node.text().split())
    is_group = pattern(language.group_call).match(text, start)
    return Block("group" if is_group else "test", name, [node], start, end, text)


def _decorators(node: SgNode, language: Language) -> list[SgNode]:
    found: list[SgNode] = []
    sibling = node.prev() if language.decorators else None
    while sibling and (sibling.kind() in language.decorators or "comment" in sibling.kind()):
        if sibling.kind() in language.decorators:
            found.append(sibling)
        sibling = sibling.prev()
    return found[::-1]
