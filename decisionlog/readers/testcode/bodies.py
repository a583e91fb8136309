"""Reads the assertions in a test's body, and what stands in their way."""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.assertions import (
    Expectation,
    assertion_of,
    expectation_of_call,
    expectation_of_condition,
)
from decisionlog.readers.testcode.model import Assertion, Obstacle, Strength
from decisionlog.readers.testcode.outline import Block, any_kind, find, line_of, span
from decisionlog.readers.testcode.tokens import Tokens, bare_code, is_name, pattern, split, tokenize, top_level
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_FAILS_AGAIN = Regex(r"\b(?:raise|throw|fail|flunk|reject)\b|\bdone\(\w")


class Body:
    """The inside of one test or helper."""

    def __init__(self, block: Block, language: Language) -> None:
        self._block = block
        self._language = language
        self._exits = language.returns + language.continues
        kinds = language.calls + language.assert_statements + language.assignments + self._exits
        self._nodes = find(block.nodes[-1], any_kind(kinds))
        self._assigned = [self._assignment(node) for node in self._nodes if node.kind() in language.assignments]

    @property
    def variables(self) -> set[str]:
        return {name for name, _ in self._assigned}

    def assertions(self) -> list[Assertion]:
        found: dict[int, tuple[SgNode, Assertion]] = {}
        values: dict[str, Tokens] = {}
        assigned = iter(self._assigned)
        for node in self._nodes:
            start, _ = span(node)
            if node.kind() in self._language.assignments:
                name, value = next(assigned)
                values[name] = value
            elif node.kind() not in self._exits and start not in found:  # a chain's inner calls share its start
                read = self._read(node, values)
                if read:
                    found[start] = read
        starts = sorted(found)
        bypassed = self._bypassed_spans(starts)
        assertions = self._expected_errors()
        for start, (node, assertion) in found.items():
            obstacle = self._obstacle(node, starts)
            if obstacle is None and any(first <= start < last for first, last in bypassed):
                obstacle = "after an exit"
            assertions.append(replace(assertion, obstacle=obstacle))
        return assertions

    def _tokens(self, node: SgNode) -> Tokens:
        return tokenize(node.text(), self._language)

    def _ancestors(self, node: SgNode) -> list[SgNode]:
        """From its parent up to the definition."""
        block = self._block
        return list(
            takewhile(lambda above: block.start <= span(above)[0] and span(above)[1] <= block.end, node.ancestors())
        )

    def _assignment(self, node: SgNode) -> tuple[str, Tokens]:
        target = node.field("name") or node.field("left") or node.field("pattern")
        value = node.field("value") or node.field("right")
        if target is None or value is None:
            return "", ()
        name = target.text().partition(",")[0]  # Go's `got, err := f()`
        return name, self._tokens(value)

    def _read(self, node: SgNode, values: dict[str, Tokens]) -> tuple[SgNode, Assertion] | None:
        """The assertion that the node makes, if any, and the node that holds all of it."""
        language = self._language
        if node.kind() in language.assert_statements:
            condition = split(self._tokens(node)[1:], (",", ":"))[:1] or [()]
            return node, assertion_of(expectation_of_condition(condition[0]), node.text(), line_of(node), values)
        arguments = node.field("arguments") or node.field("block")
        if arguments:
            callee_text = self._block.source[span(node)[0] : span(arguments)[0]]
        else:
            callee_text = re.split(r"(?<=\w!)", node.text(), maxsplit=1)[0]  # a macro, or a call with no brackets
        effect = _effect_of(callee_text, language)
        if effect is None:
            return None
        if effect == "fails":
            return self._read_failure(node, values)
        callee_tokens = tokenize(callee_text, language)
        while (parent := node.parent()) and parent.kind() in language.properties:
            node = parent
        tokens = self._tokens(node)
        if node.field("arguments") and arguments and not arguments.text().startswith("("):
            tokens = (*callee_tokens, "(", *self._tokens(arguments), ")")
        elif node.field("block") and arguments:
            tokens = (*callee_tokens, *self._tokens(arguments))
        expectation = expectation_of_call(tokens, language.message_comes_first)
        return node, assertion_of(expectation, node.text(), line_of(node), values)

    def _read_failure(self, node: SgNode, values: dict[str, Tokens]) -> tuple[SgNode, Assertion]:
        for above in self._ancestors(node)[:4]:
            condition = above.field("condition")
            if above.kind() in self._language.conditionals and condition:
                expectation = expectation_of_condition(
                    self._tokens(condition), is_negated=not above.kind().startswith("unless")
                )
                return above, assertion_of(expectation, f"if {condition.text()}", line_of(above), values)
        return node, assertion_of(Expectation("fail", [], Strength.TRUTH), node.text(), line_of(node), values)

    def _expected_errors(self) -> list[Assertion]:
        match = pattern(self._language.expected_error).search(self._block.text)
        if match is None:
            return []
        expectation = Expectation("raises", [tokenize(match[1], self._language)], Strength.VALUE)
        return [assertion_of(expectation, match[0], self._block.line, {})]

    def _obstacle(self, node: SgNode, starts: list[int]) -> Obstacle | None:
        language = self._language
        start, _ = span(node)
        obstacle: Obstacle | None = None
        for above in self._ancestors(node):
            if self._catches(above, start, starts):
                return "caught"
            if above.kind() in language.conditionals and not self._asserts_either_way(above, starts):
                obstacle = "conditional"
        return obstacle

    def _catches(self, node: SgNode, start: int, starts: list[int]) -> bool:
        """Whether the node discards an error that is raised at `start`."""
        language = self._language
        first, last = span(node)
        if last - first < 2000 and pattern(language.suppressor).match(node.text()):
            return not re.search(r"AssertionError", self._block.source[start:last].partition("\n")[0])
        if node.kind() not in ("try_statement", "try_with_resources_statement", "begin", "body_statement"):
            return False
        for child in reversed(node.children()):
            if child.kind() in language.handlers and start < span(child)[0]:
                fails_again = _FAILS_AGAIN.search(bare_code(child.text(), language))
                if not fails_again and not _holds_any(child, starts):
                    return True
        return False

    def _asserts_either_way(self, conditional: SgNode, starts: list[int]) -> bool:
        branches = [conditional.field("consequence"), conditional.field("alternative")]
        return all(branch and _holds_any(branch, starts) for branch in branches)

    def _bypassed_spans(self, starts: list[int]) -> list[tuple[int, int]]:
        """The stretches that a `return` or `continue` jumps over, unless its own branch has asserted something."""
        language = self._language
        spans = []
        for node in self._nodes:
            if node.kind() not in self._exits or not node.is_named():
                continue
            ancestors = self._ancestors(node)
            scopes = language.closures if node.kind() in language.returns else language.loops
            scope = next((above for above in ancestors if above.kind() in scopes), None)
            if scope is None:
                continue
            branches = ancestors[: ancestors.index(scope)]
            branch = next(
                (above for above in branches if above.kind() in language.conditionals + language.handlers), None
            )
            if branch and (_holds_any(branch, starts) or self._repeats_assertion(branch)):
                continue
            spans.append((span(node)[1], span(scope)[1]))
        return spans

    def _repeats_assertion(self, branch: SgNode) -> bool:
        """Whether it only narrows a type, as `if (!result.ok) return` does after `expect(result.ok).toBe(true)`."""
        condition = branch.field("condition")
        previous = branch.prev()
        if condition is None or previous is None or not re.match(r"expect|assert", previous.text()):
            return False
        return set(filter(is_name, self._tokens(condition))) <= set(self._tokens(previous))


@lru_cache(maxsize=1024)  # both versions of a test make much the same calls
def _effect_of(callee_text: str, language: Language) -> Literal["fails", "asserts"] | None:
    callee = "".join(token for _, token in top_level(tokenize(callee_text, language)))
    if pattern(language.failure_callee).search(callee):
        return "fails"
    return "asserts" if pattern(language.assertion_callee).search(callee) else None


def _holds_any(node: SgNode, starts: list[int]) -> bool:
    first, last = span(node)
    return bisect_left(starts, first) < bisect_left(starts, last)
