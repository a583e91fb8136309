"""Splits one version of a source file into functions and blocks, and reads their code without its layout."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from decisionlog.readers.code.imports import Binding, bindings_of
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import any_kind, errors_in, find, line_of, named_children, parse, span
from decisionlog.readers.testcode.tokens import pattern
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Tokens that show how the code nests, so that parentheses and indentation need not.
OPEN = "\0("
CLOSE = "\0)"

_INNER_FIELDS = ("definition", "declaration", "value", "right", "body")
_NAME_FIELDS = ("name", "left", "key", "property")
_TEXT_KIND = Regex(r"string|heredoc_content|char|regex|rune|format_specifier|token_repetition")
_INTERPOLATIONS = frozenset({"interpolation", "template_substitution", "string"})
_PARENTHESIZED = frozenset(
    {"parenthesized_expression", "parenthesized_statements", "formal_parameters", "with_clause", "method_parameters"}
)
_IMPORT_KINDS = ("import_statement", "import_from_statement")
_PLAIN_BINDING = Regex(r"\w+ *=(?!=)|pass\Z")
_TUPLES = frozenset({"tuple", "tuple_pattern"})
_QUOTED = Regex(r"""(?i)([a-z]*)('''|\"\"\"|'|")(.*)\2""", re.DOTALL)
_TEST_ONLY = Regex(r"#!?\[cfg\((?:all\()?test\b")
_ABSTRACT = Regex(r"@(?:\w+\.)?(?:abstract\w+|overload)\b")
WORD = Regex(r"[^\W\d][\w$]*")


class Token(NamedTuple):
    """A word, a sign or a literal."""

    text: str
    node: SgNode | None = None  # none for OPEN and CLOSE


@dataclass(eq=False, repr=False)
class Part:
    """A function, or a statement or class member outside any function. The whole file is one too."""

    role: Literal["function", "block", "import", "test", "file"]
    version: Version
    parent: Part | None
    nodes: list[SgNode]  # the statement, with the decorators that stand beside it
    path: list[SgNode]  # from the statement down to the function or member list that it defines
    start: int
    end: int
    is_member: bool = True  # false for a function somewhere inside its parent's code
    children: list[Part] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.version.text[self.start : self.end]

    @property
    def lines(self) -> tuple[int, int]:
        first = line_of(self.nodes[0])
        return first, first + self.text.rstrip().count("\n")

    @property
    def core(self) -> SgNode:
        return self.path[-1]

    @property
    def has_members(self) -> bool:
        return self.role == "file" or any(child.is_member for child in self.children)

    @property
    def only_holds_definitions(self) -> bool:
        """Whether it is a class or the like, or only stands around functions, as `if WINDOWS:` and `private` do."""
        if self.has_members or not self.children:
            return self.has_members
        return self.version.language.name in ("Python", "Ruby") and self.core.kind() != "expression_statement"

    @property
    def only_chooses_values(self) -> bool:
        """Whether it is Python's `try` or `if` around nothing but imports and assignments to plain names."""
        if self.version.language.name != "Python" or self.core.kind() not in ("try_statement", "if_statement"):
            return False
        statements = (each for block in find(self.core, {"kind": "block"}) for each in named_children(block))
        return all(each.kind() in _IMPORT_KINDS or _PLAIN_BINDING.match(each.text()) for each in statements)

    @cached_property
    def name(self) -> str:
        """Empty for a statement that defines nothing."""
        for node in self.path if self.role != "import" else []:
            if node.kind() == "impl_item":
                return _type_name(node.field("type"))
            if name := _name_of(node):
                return re.sub(r"^(?:module\.)?exports\.|\.prototype\b", "", name.text().strip("'\""))
        return "default" if self.path and self.path[0].text().startswith("export default") else ""

    @cached_property
    def scope(self) -> str:
        """The classes around it, or the type that it is a method of."""
        if self.role == "function" and self.core.field("receiver"):
            return _type_name(self.core.field("receiver"))
        return self.parent.full_name if self.parent else ""

    @cached_property
    def full_name(self) -> str:
        return ".".join(name for name in (self.scope, self.name) if name and name not in ("module.exports", "exports"))

    @cached_property
    def tokens(self) -> list[Token]:
        """Its own code, without that of the parts inside it."""
        holes = {span(node) for child in self.children for node in child.nodes}
        return [token for node in self.nodes for token in tokens_of(node, self.version.language, holes)]

    @cached_property
    def code(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    @cached_property
    def identifiers(self) -> frozenset[str]:
        texts = [text for text, node in self.tokens if node and node.is_named()]
        if pattern(self.version.language.exports).match(self.text):
            texts = [text.strip('"') for text in texts]  # `__all__` has its names in quotes
        return frozenset(filter(WORD.fullmatch, texts))

    @cached_property
    def names_in_annotations(self) -> frozenset[str]:
        kinds = self.version.language.annotations
        annotations = find(self.nodes[-1], any_kind(kinds)) if kinds else []
        return frozenset(name for node in annotations for name in WORD.findall(node.text()))

    @cached_property
    def bindings(self) -> list[Binding]:
        return bindings_of(self.core, self.version.language) if self.role == "import" else []

    @cached_property
    def defines(self) -> frozenset[str]:
        if self.role in ("function", "import"):
            return frozenset(WORD.findall(self.name)[-1:])
        language = self.version.language
        names = set(WORD.findall(self.name)[-1:])
        names.update(name for child in self.children if not child.is_member for name in child.defines)
        pending = list(self.nodes)
        holes = {span(child.core) for child in self.children}
        while pending:
            node = pending.pop()
            if node.kind() in language.function_kinds or (self.has_members and span(node) == span(self.core)):
                continue
            if node.kind() in language.binders and span(node) not in holes:
                for name in node.field_children("name") or filter(None, [_name_of(node)]):
                    words = WORD.findall(name.text())
                    names.update(words[-1:] if "." in name.text() else words)
            if node.kind() in _IMPORT_KINDS:
                names.update(binding.name for binding in bindings_of(node, language) if binding.name)
            if node.kind() == "enum_body":
                names.update(child.text() for child in node.children() if child.kind() == "property_identifier")
            pending += named_children(node)
        return frozenset(names)

    @property
    def is_empty(self) -> bool:
        """Whether it has no code that could run."""
        if self.role != "function":
            return not self.code and not self.children
        body = self.core.field("body")
        if body is None or _ABSTRACT.search(self.version.text, self.start, span(self.core)[0]):
            return True
        language = self.version.language
        # One statement with code settles it, so the others are not read.
        pieces = named_children(body)[:1] if body.kind() in language.blocks else []
        tokens = (token for node in (*pieces, body) for token in tokens_of(node, language))
        return all(token.text in (OPEN, CLOSE, "{", "}") for token in tokens)

    def walk(self) -> Iterator[Part]:
        """The parts inside it, outer before inner."""
        for child in self.children:
            yield child
            yield from child.walk()


class Version:
    """A source file as it was, or as it is."""

    def __init__(self, text: str, language: Language) -> None:
        self.text = text
        self.language = language
        self.root = parse(text, language)
        self.file = Part("file", self, None, [self.root], [], 0, len(text))
        self.file.children = self._members(self.root, self.file)
        self.parts = [part for part in self.file.walk() if part.role != "test"]

    @cached_property
    def errors(self) -> Counter[str]:
        return errors_in(self.root)

    def uses_in_code(self, name: str) -> bool:
        """Whether anything but imports and annotations uses the name."""
        return any(part.role != "import" and name in part.text and name in part.identifiers for part in self.parts)

    @cached_property
    def words_outside_imports(self) -> set[str]:
        pieces = []
        position = 0
        for part in self.parts:
            if part.role == "import":
                pieces.append(self.text[position : part.start])
                position = part.end
        return set(WORD.findall(" ".join([*pieces, self.text[position:]])))

    def _members(self, holder: SgNode, parent: Part) -> list[Part]:
        members: list[Part] = []
        decorators: list[SgNode] = []
        for node in named_children(holder):
            if node.kind() in ("decorator", "attribute_item"):
                decorators.append(node)
            elif node.kind() == "heredoc_body" and members:
                members[-1].nodes.append(node)
                members[-1].end = span(node)[1]
            elif node.kind() != "empty_statement":
                members.append(self._member([*decorators, node], parent))
                decorators = []
        return members

    def _member(self, nodes: list[SgNode], parent: Part) -> Part:
        language = self.language
        path = self._path_from(nodes[-1])
        part = Part("block", self, parent, nodes, path, span(nodes[0])[0], span(nodes[-1])[1])
        attributes = "".join(node.text() for node in nodes[:-1])
        if attributes and (_TEST_ONLY.search(attributes) or pattern(language.inline_tests).search(attributes)):
            part.role = "test"
        elif _is_inert(nodes[-1], language):
            pass
        elif pattern(language.imports).match(nodes[-1].text()):
            part.role = "import"
            part.path = path[:1]
        elif part.core.kind() in language.function_kinds and (part.name or len(path) > 1):
            part.role = "function"
        elif len(path) > 1 and self._is_member_list(part.core):
            part.children = self._members(part.core, part)
        else:
            part.children = self._functions_in(part)
        return part

    def _is_member_list(self, node: SgNode) -> bool:
        """An object is one only if it has methods. Otherwise it is a value."""
        if node.kind() != "object":
            return node.kind() in self.language.member_lists
        cores = (self._path_from(child)[-1] for child in named_children(node))
        return any(core.kind() in self.language.function_kinds for core in cores)

    def _path_from(self, statement: SgNode) -> list[SgNode]:
        path = [statement]
        while (node := path[-1]).kind() in self.language.wrappers:
            inner = next(filter(None, map(node.field, _INNER_FIELDS)), None)
            children = named_children(node)
            if inner is None and (len(children) == 1 or (children and node.kind() == "enum_body")):
                inner = children[-1]
            if inner is None:
                break
            path.append(inner)
        return path

    def _functions_in(self, block: Part) -> list[Part]:
        """The outermost named functions in a statement, such as those under an `if`."""
        functions: list[Part] = []
        for node in find(block.nodes[-1], any_kind(self.language.function_kinds)):
            if functions and span(node)[0] < functions[-1].end:
                continue
            path = [node]
            while (above := path[0].parent()) and self._only_wraps(above, node, block):
                path.insert(0, above)
            function = Part("function", self, block, path[:1], path, *span(path[0]), is_member=False)
            if function.name and span(path[0]) != span(block.nodes[-1]):
                functions.append(function)
        return functions

    def _only_wraps(self, node: SgNode, function: SgNode, block: Part) -> bool:
        is_wrapper = node.kind() in self.language.wrappers and span(node) != span(block.nodes[-1])
        return is_wrapper and span(self._path_from(node)[-1]) == span(function)


def _name_of(node: SgNode) -> SgNode | None:
    if declarator := node.field("declarator"):
        return declarator.field("name")
    if node.kind() in ("type_declaration", "const_declaration") and (specs := named_children(node)):
        return specs[0].field("name")
    if node.field("operator") or (node.field("object") and not node.field("parameters") and not node.field("body")):
        return None  # an expression whose fields happen to have these names
    return next(filter(None, map(node.field, _NAME_FIELDS)), None)


def _type_name(node: SgNode | None) -> str:
    if node is None:
        return ""
    names = find(node, {"kind": "type_identifier"})
    return (names[0] if names else node).text()


def _is_inert(node: SgNode, language: Language) -> bool:
    kind = node.kind()
    if kind in language.annotations or pattern(language.inert).match(node.text()):
        return True
    if kind == "export_statement" and (declaration := node.field("declaration")):
        return declaration.kind() in language.annotations
    is_statement = language.name == "Python" and kind == "expression_statement"
    return is_statement and all(child.kind() in ("string", "concatenated_string") for child in node.children())


def tokens_of(node: SgNode, language: Language, holes: set[tuple[int, int]] | None = None) -> list[Token]:
    """The code without comments, annotations or layout. `holes` are the spans of nodes to leave out."""
    tokens: list[Token] = []
    _read(node, language, holes or set(), tokens)
    return tokens


class _Kind(NamedTuple):
    """How one kind of node is read."""

    is_code: bool
    is_statement: bool
    is_text: bool  # unless it holds an interpolation
    optional: frozenset[str]  # the kinds of children that a formatter or an annotation may add


@cache
def _about(kind: str, language: Language) -> _Kind:
    optional = {"string_end"}
    if kind in _PARENTHESIZED:
        optional |= {"(", ")"}
    if not kind.startswith(("for_", "token_tree", "array")):
        optional.add(";")
    if kind in ("optional_parameter", "public_field_definition"):
        optional |= {"?", "!", "readonly", "accessibility_modifier"}
    if kind == "method_definition":
        optional.add("accessibility_modifier")
    return _Kind(
        is_code="comment" not in kind and kind not in ("line_continuation", "empty_statement", *language.annotations),
        is_statement=kind.endswith(("statement", "attribute_item", "annotation", "declaration")),
        is_text=bool(_TEXT_KIND.search(kind)),
        optional=frozenset(optional),
    )


def _read(node: SgNode, language: Language, holes: set[tuple[int, int]], tokens: list[Token]) -> None:
    kind = node.kind()
    is_code, is_statement, is_text, optional = _about(kind, language)
    if not is_code or (is_statement and _is_inert(node, language)):
        return
    children = node.children()
    if not children or (is_text and _INTERPOLATIONS.isdisjoint(child.kind() for child in children)):
        if text := _leaf_text(node, kind, language):
            tokens.append(Token(text, node))
        return
    if holes:
        kept = [child for child in children if span(child) not in holes]
        if len(kept) < len(children):
            children = [child for child in kept if child.kind() not in (",", ";")]
    first = len(tokens)
    tokens.append(Token(OPEN))
    count = 0
    for child in _without_layout(kind, children, optional, language):
        size = len(tokens)
        _read(child, language, holes, tokens)
        count += len(tokens) > size
    if count > 1:
        tokens.append(Token(CLOSE))
    else:
        del tokens[first]


def _without_layout(kind: str, children: list[SgNode], optional: frozenset[str], language: Language) -> list[SgNode]:
    """The children, less the punctuation that a formatter or an annotation may add."""
    if kind in language.casts:
        return children[:1]
    if kind in _TUPLES and sum("comment" not in child.kind() for child in children) > len("(x,)"):
        optional |= {"(", ")"}
    kept = []
    following = ")"
    for child in reversed(children):
        own = child.kind()
        if "comment" in own:
            continue
        is_trailing_comma = own == "," and following in (")", "]", "}", ">")
        opens_annotation = own in (":", "->") and following in language.annotations
        if own not in optional and not is_trailing_comma and not opens_annotation:
            kept.append(child)
        following = own
    return kept[::-1]


def _leaf_text(node: SgNode, kind: str, language: Language) -> str:
    text = node.text().replace("\r\n", "\n")
    if kind == "jsx_text":
        return " ".join(text.split())
    if kind == "string_start":
        return text.lower().rstrip("'\"") + '"'
    if kind == "string" and (match := _QUOTED.fullmatch(text)):
        prefix, quote, content = match.groups()
        content = re.sub(r"""\\(["'])""", r"\1", content)
        # In Ruby, what a backslash means depends on the quotes.
        is_ruby_escape = language.name == "Ruby" and quote == "'" and "\\" in content
        return text if is_ruby_escape else f'{prefix.lower().strip("u")}"{content}"'
    return text if node.is_named() else text.strip()
