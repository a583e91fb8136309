"""Handlers that take every error, and neither raise it again, use it nor report it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.code.changes import compare, final_version, first_version
from decisionlog.readers.code.parts import WORD, Part, Version, tokens_of
from decisionlog.readers.diff import FileChange
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import any_kind, find, line_of, named_children, span
from decisionlog.readers.testcode.tokens import bare_code, pattern, without_comments
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Every catch-all holds one of these, so a file without any is never parsed.
_HINT = Regex(r"except\b|catch\b|rescue\b|suppress\(|recover\(")
_MAKES_IT_KNOWN = Regex(
    r"(?i)\b(?:raise|throw|retry|puts|echo)\b|\$!|\blog|[_.]log|logg|print|warn|console|stderr|traceback|exc_info|exception"
    r"|err(?:or)?s?\b|error|fail|fatal|panic|reject|abort|exit|report|notify|alert|toast|debug|usage"
)


class CatchAll(NamedTuple):
    """A handler that hides every error."""

    line: int
    name_of_function: str  # "top level" outside any
    text_when_it_rethrows: str  # the whole file


class _Handler(NamedTuple):
    node: SgNode
    hiding: SgNode  # what must be replaced for the error to get through
    rethrow: str


def new_catch_alls(file: FileChange) -> list[CatchAll]:
    """Those that the change added or widened. One that only moved, or whose surroundings changed, is not new."""
    if language_of(file.path) is None or not _HINT.search(file.after) or not _has_other_handlers(file):
        return []
    comparison = compare(file)
    if comparison is None:
        return []
    language = comparison.after.language
    sides = comparison.sides.values()
    old = {part: list(_handlers_in(part)) for part, _ in sides if part}
    available = Counter(_code(handler, language) for handlers in old.values() for handler in handlers)
    found = []
    for old_part, part in sides:
        handlers = list(_handlers_in(part)) if part else []
        if part is None or (old_part and len(handlers) <= len(old[old_part])):
            continue
        for handler in handlers:
            code = _code(handler, language)
            available[code] -= 1
            if available[code] < 0:
                start, end = span(handler.hiding)
                text = file.mark + file.after[:start] + handler.rethrow + file.after[end:]
                name = part.full_name if part.role == "function" else "top level"
                found.append(CatchAll(line_of(handler.node), name, text))
    return sorted(found)


def _has_other_handlers(file: FileChange) -> bool:
    """Whether the final file has a catch-all that the old one does not have word for word."""
    handlers = _handler_texts(final_version(file))
    return bool(handlers and handlers - _handler_texts(first_version(file)))


def _handler_texts(version: Version | None) -> Counter[str]:
    parts = version.parts if version else []
    return Counter(handler.node.text() for part in parts for handler in _handlers_in(part))


def _code(handler: _Handler, language: Language) -> tuple[str, ...]:
    return tuple(token.text for token in tokens_of(handler.node, language))


def _handlers_in(part: Part) -> Iterator[_Handler]:
    language = part.version.language
    if part.has_members or not _HINT.search(part.text):
        return
    kinds = [*language.handlers, *language.calls]
    if language.name == "Ruby":
        kinds.append("rescue_modifier")
    for node in find(part.nodes[-1], any_kind(kinds)):
        start, _ = span(node)
        if not any(child.start <= start < child.end for child in part.children):
            yield from _as_call(node, language) if node.kind() in language.calls else _as_clause(node, language)


def _hides(body: SgNode | None, error: SgNode | None, language: Language) -> bool:
    if body is None:
        return True
    error_names = set(WORD.findall(error.text())) if error else set()
    is_used = not error_names.isdisjoint(WORD.findall(without_comments(body.text(), language)))
    return not is_used and not _MAKES_IT_KNOWN.search(bare_code(body.text(), language))


def _as_clause(node: SgNode, language: Language) -> Iterator[_Handler]:
    if node.kind() == "rescue_modifier":
        fallback = named_children(node)[-1]
        if _hides(fallback, None, language):
            yield _Handler(node, fallback, "raise")
        return
    if not node.is_named() or not pattern(language.catches_all).match(without_comments(node.text(), language)):
        return
    children = named_children(node)
    body = node.field("body")
    if language.name == "Python":
        body = children[-1]
        error = children[0].field("alias")
        handler = _Handler(node, body, "raise")
    elif language.name == "Java":
        error = children[0].field("name")
        handler = _Handler(node, body or node, f"{{ throw new RuntimeException({(error or node).text()}); }}")
    elif language.name == "Ruby":
        error = node.field("variable")
        handler = _Handler(node, node, "rescue Exception then raise;")
    else:
        error = node.field("parameter")
        handler = _Handler(node, node, "catch (error) { throw error; }")
    if _hides(body, error, language):
        yield handler


def _as_call(node: SgNode, language: Language) -> Iterator[_Handler]:
    """Python's `suppress(Exception)`, Go's `recover()`, and a promise's `catch`."""
    callee = node.field("function")
    arguments = node.field("arguments")
    if callee is None or arguments is None:
        return
    method = callee.field("property")
    if method and method.text() == "catch":
        for callback in named_children(arguments)[:1]:
            error = callback.field("parameters") or callback.field("parameter")
            if callback.kind() in language.closures and _hides(callback.field("body"), error, language):
                yield _Handler(callback, callback, "(error) => { throw error; }")
    elif pattern(language.catches_all).match(node.text()):
        if language.name == "Python":
            yield _Handler(node, arguments, "()")
        elif language.name == "Go" and _recovers_silently(node, language):
            yield _Handler(node, node, "func() interface{} { return nil }()")


def _recovers_silently(call: SgNode, language: Language) -> bool:
    closure = next((node for node in call.ancestors() if node.kind() in language.closures), call)
    code = bare_code(closure.text(), language)
    assigned = re.search(r"(\w+) :?= recover\(\)", code)
    without_check = re.sub(r"\w+ :?= recover\(\)|\w+ [!=]= nil", "", code)
    is_used = assigned and assigned[1] != "_" and assigned[1] in WORD.findall(without_check)
    is_passed_on = re.search(r"(?:[(,]|return) *recover\(\)", code)
    return not (is_used or is_passed_on or _MAKES_IT_KNOWN.search(without_check))
