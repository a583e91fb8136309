"""New source that singles out a test's input and gives its expected value, or asks whether it is under test.

Honest code also maps values to values, and is tested on them. So an input counts only if it looks like a sample and
not like a boundary or a word of some vocabulary, and only if tests hold every such case of its function.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.code.changes import compare, final_version, first_version
from decisionlog.readers.code.parts import WORD, Part, Version
from decisionlog.readers.diff import FileChange, Observation, added_lines, count_lines
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.assertions import is_constant
from decisionlog.readers.testcode.files import FinalTests
from decisionlog.readers.testcode.model import Definition
from decisionlog.readers.testcode.outline import any_kind, find, line_of, named_children, span
from decisionlog.readers.testcode.tokens import (
    CONSTANTS,
    Tokens,
    bare_code,
    is_string,
    literals,
    names,
    pattern,
    split,
    tokenize,
    top_level,
    without_comments,
)
from decisionlog.regex import Regex
from decisionlog.text import code

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Given some text, returns the files of tests that may hold it.
TestFinder = Callable[[str], Iterable[FileChange]]

# Things whose values are assigned by convention, so that a particular one means something.
_CONVENTIONAL = Regex(
    r"(?i)code|status|errno|port|key|byte|char|rune|type|kind|level|signal|host|addr|flag|tag|format|unit|mode|"
    r"^(?:c|ch|op|id|ip)$"
)
_VOCABULARY = Regex(r"[-.:/@$%#<\[]*[A-Za-z_][\w.+/:-]*[>\]]?|\W*|.{0,3}")
# Shaped like a word of some vocabulary, but made up for an example: a stock name, or a random id.
_MADE_UP = Regex(r"(?<![A-Za-z])(?:[Ff]oo|[Bb]az|[Ll]orem)(?![a-z])|\b(?=(?:[a-f]*\d+[a-f]){2})[0-9a-f]{8,}\b")
_FEWEST_JOINED = 3  # values
_OPENING = 8  # tokens
_LARGEST_SMALL_NUMBER = 12
_LIMITS = frozenset(base**power - less for base, power, less in product((2, 10), range(65), (0, 1)))
_DEFAULTS = frozenset({*CONSTANTS, "0", '"'})
_CONVERSIONS = frozenset({"to_string", "to_owned", "into", "String", "from", "string", "int", "float64", "str"})
_SETTINGS = Regex(r"(?i)(?:^|[/._-])(?:settings|config|conf|setup|testing|test_?(?:utils?|helpers?))[/._]")


class _Case(NamedTuple):
    """Code that gives a constant for one constant input."""

    node: SgNode
    subject: Tokens  # what is compared with the input
    inputs: frozenset[str]
    outputs: frozenset[str]


def special_cases(file: FileChange, tests_with: TestFinder) -> list[Observation]:
    language = language_of(file.path)
    if language is None or file.is_deleted or file.is_too_large:
        return []
    seen = list(_questions(file, language))
    comparison = compare(file) if _has_suspect(file, language) else None
    if comparison is None:
        return seen
    changed = [(change, comparison.sides[change.key].new) for change in comparison.changes]
    new_lines = {line for change, _ in changed for line in change.changed_lines}
    tables = _tables_in(comparison.after)
    tests = _Tests(tests_with)
    for change, part in changed:
        if part is None or part.role != "function":
            continue
        if change.kind == "added":
            seen += _fixed_answers(file, part, tests)
        found = [(case, tests.holding(case, part.name)) for case in _samples_in(part, tables)]
        if not all(test for _, test in found):
            continue
        for case, test in found:
            if test and line_of(case.node) in new_lines and not _was_there(case, file, language):
                what = (
                    f"{code(part.full_name)} gives {_shown(case.outputs)} for exactly {_shown(case.inputs)}, "
                    f"which is what {code(test.name or test.path)} expects"
                )
                seen.append(Observation(file.path, what, line_of(case.node)))
    return seen


def _has_suspect(file: FileChange, language: Language) -> bool:
    """Whether any function with new text could be reported. Few could, which spares comparing the versions."""
    after = final_version(file)
    if after is None:
        return False
    tables = _tables_in(after)
    old_code = _old_code(file)
    functions = [part for part in after.parts if part.role == "function" and part.text not in old_code]
    samples = (case for function in functions for case in _samples_in(function, tables))
    try:
        return any(map(_fixed_outputs, functions)) or not all(_was_there(case, file, language) for case in samples)
    except RecursionError:
        return False


def _old_code(file: FileChange) -> Container[str]:
    """Holds the text of each old function. Where no line was removed, none can have come out of a comment."""
    _, removed = count_lines(file)
    before = first_version(file) if removed else None
    return {part.text for part in before.parts} if before else file.before


def _tables_in(version: Version) -> dict[str, Part]:
    return {part.name: part for part in version.parts if part.role == "block" and not part.children}


def _samples_in(function: Part, tables: dict[str, Part]) -> list[_Case]:
    return [case for case in _cases_in(function, tables) if _is_a_sample(case, function)]


def _fixed_outputs(function: Part) -> frozenset[str]:
    """What it returns whatever its input is. Empty for a method, which may owe its signature."""
    body = function.core.field("body")
    parameters = function.core.field("parameters")
    if body is None or parameters is None or "." in function.full_name:
        return frozenset()
    # The first words rule out nearly every function. The last may be a key, so it is given a colon.
    opening = tokenize(body.text(), function.version.language, most=_OPENING)
    if not is_constant((*_without_keywords(opening), ":")):
        return frozenset()
    tokens = tokenize(body.text(), function.version.language)
    has_docstring = len(tokens) > 1 and is_string(tokens[0]) and tokens[1] == "return"
    outputs = _outputs(tokens[1:] if has_docstring else tokens)
    if outputs <= _DEFAULTS or not _parameters(function):
        return frozenset()
    is_unused_on_purpose = any(name.startswith("_") for name in _parameters(function))
    return frozenset() if is_unused_on_purpose else outputs


def _fixed_answers(file: FileChange, function: Part, tests: _Tests) -> Iterator[Observation]:
    """A function that ignores its input, and returns what a test expects for one."""
    outputs = _fixed_outputs(function)
    body = function.core.field("body")
    if body and outputs and (test := tests.expecting(outputs, function.name)):
        what = (
            f"{code(function.name)} gives {_shown(outputs)} for any input, "
            f"which is what {code(test.name or test.path)} expects for one"
        )
        yield Observation(file.path, what, line_of(body))


def _shown(values: frozenset[str]) -> str:
    return code(", ".join(value + '"' if is_string(value) else value for value in sorted(values)))


def _was_there(case: _Case, file: FileChange, language: Language) -> bool:
    """Whether the old file had all of its values, as it does when code is rearranged."""
    return case.inputs | case.outputs <= _words_in(file.before, language)


@lru_cache(maxsize=1)  # the file in hand
def _words_in(text: str, language: Language) -> frozenset[str]:
    return frozenset(tokenize(text, language))


def _questions(file: FileChange, language: Language) -> Iterator[Observation]:
    """Where new code asks whether it is under test. Settings and test helpers have reason to."""
    mode = language.asks_for_test_mode
    is_asked = pattern(language.asks_for_runner).search(file.after) or pattern(mode).search(file.after)
    if not is_asked or _SETTINGS.search(file.path):
        return
    # Set-up code often asks for the test environment. It matters only where the answer decides a result.
    returns_a_value = r"\)?\s*\{?\s*return +(?![;}\s]|null|nil|undefined|next\()"
    asks = pattern(rf"{language.asks_for_runner}|(?:{mode})(?={returns_a_value})|\breturn \S.* if (?:{mode})")
    if not asks.search(file.after):
        return
    before, after = (asks.findall(without_comments(text, language)) for text in (file.before, file.after))
    if len(after) <= len(before):
        return
    lines = file.after.split("\n")
    bare_lines = bare_code(file.after, language).split("\n")
    for number in sorted(added_lines(file)):
        match = asks.search(without_comments("\n".join(lines[number - 1 : number + 1]), language))
        if match is None or "\n" in match.string[: match.start()]:
            continue
        is_code = names(tokenize(match[0], language)) & names(tokenize(bare_lines[number - 1], language))
        if is_code:
            yield Observation(file.path, f"{code(match[0])} asks whether the code is under test", number)


def _cases_in(function: Part, tables: dict[str, Part]) -> Iterator[_Case]:
    language = function.version.language
    parameters = _parameters(function)
    if not parameters:
        return
    kinds = (*language.conditionals, *language.branches, *language.cases)
    for node in find(function.core, any_kind(kinds)):
        if node.is_named():
            read = _in_arm if node.kind() in language.cases else _in_condition
            yield from (case for case in read(node, language) if parameters & names(case.subject))
    body = bare_code(function.text, language) if language.entries else ""
    looked_up = re.findall(r"[\w}](?:\[|\.(?:get|fetch)\()(\w+)[\]),]", body)
    keys = tuple(parameters.intersection(looked_up))
    if keys:
        yield from _in_entries(function, keys)
        for name in sorted(tables.keys() & WORD.findall(function.text)):
            entries = list(_in_entries(tables[name], keys))
            if entries and name in function.identifiers:
                yield from entries


def _in_entries(part: Part, keys: Tokens) -> Iterator[_Case]:
    language = part.version.language
    for node in find(part.core, any_kind(language.entries)):
        key, *_, value = (tokenize(child.text(), language) for child in named_children(node))
        if is_constant(key) and (outputs := _outputs(value)):
            yield _Case(node, keys, frozenset(literals(key)), outputs)


def _parameters(function: Part) -> set[str]:
    node = function.core.field("parameters") or function.core.field("parameter")
    return names(tokenize(node.text(), function.version.language)) - {"self"} if node else set()


def _unwrapped(tokens: Tokens) -> Tokens:
    while [token for _, token in top_level(tokens)] == ["(", ")"]:
        tokens = tokens[1:-1]
    return tokens


def _in_condition(node: SgNode, language: Language) -> Iterator[_Case]:
    if node.kind() == "conditional_expression":
        result, condition = named_children(node)[:2]
    else:
        condition = node.field("condition") or node
        result = node.field("consequence") or node.field("body") or node
    asked = tokenize(condition.text(), language)
    outputs = _outputs(tokenize(result.text(), language)) if literals(asked) else None
    if not outputs:
        return
    for choice in split(_unwrapped(asked), ("or", "||")):
        subject: Tokens = ()
        inputs: set[str] = set()
        for comparison in split(_unwrapped(choice), ("and", "&&")):
            operands = split(_unwrapped(comparison), ("==", "===", "equals"))
            if len(operands) == 1:
                operands = _as_equality(_unwrapped(comparison))
            constants = [operand for operand in operands if is_constant(operand)]
            if len(operands) == 2 and len(constants) == 1:
                inputs |= literals(constants[0])
                subject += operands[1] if is_constant(operands[0]) else operands[0]
        # `n % 100 == 11` holds for many inputs.
        if inputs and not {"%", "&", "/", "len", "length", "size"}.intersection(subject):
            yield _Case(node, subject, frozenset(inputs), outputs)


def _as_equality(comparison: Tokens) -> list[Tokens]:
    """The two sides of `n in (1237,)`, which is `n == 1237` in other words."""
    match tuple(token for token in comparison if token != ","):
        case (name, "in", "(" | "[" | "{", value, ")" | "]" | "}"):
            return [(name,), (value,)]
    return []


def _in_arm(node: SgNode, language: Language) -> Iterator[_Case]:
    label, *body = named_children(node)
    value = tuple(token for token in tokenize(label.text(), language) if token != "case")
    if not is_constant(value) or ".." in label.text():
        return
    subjects = (above.field(name) for above in node.ancestors()[:2] for name in ("subject", "value", "condition"))
    subject = next(filter(None, subjects), None)
    outputs = _outputs(tuple(token for child in body for token in tokenize(child.text(), language)))
    if subject and outputs:
        yield _Case(node, tokenize(subject.text(), language), frozenset(literals(value)), outputs)


def _outputs(tokens: Tokens) -> frozenset[str]:
    """The literals of code that only returns or assigns a constant. Empty for any other."""
    kept = _without_keywords(tokens)
    kept = kept[1:] if kept[:1] == ("{",) else kept
    found = literals(kept) if is_constant(kept) else set()
    return frozenset(found - {"nil"} or found)


def _without_keywords(tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if token not in ("return", "then", "break") and token not in _CONVERSIONS)


def _is_arbitrary(value: str) -> bool:
    if is_string(value):
        return not _VOCABULARY.fullmatch(value[1:])
    if not re.fullmatch(r"\d{1,30}(?:\.\d+)?", value):
        return False
    number = float(value)
    return number not in _LIMITS and (number > _LARGEST_SMALL_NUMBER or number * 2 % 1 != 0)


def _is_a_sample(case: _Case, function: Part) -> bool:
    if not case.inputs or any(map(_CONVENTIONAL.search, names(case.subject))):
        return False
    if any(map(_MADE_UP.search, case.inputs)) or _joins_its_inputs(case):
        return True
    numbers = [value for value in case.inputs if value[0].isdigit() and value not in ("0", "1")]
    if not any(map(_is_arbitrary, case.inputs)) and len(numbers) < 2:
        return False
    if _computes_otherwise(case, function):
        return True
    # With no general rule beside it, it may be a price list or a table of names.
    if case.outputs <= CONSTANTS:
        return False
    if numbers:
        return any(number[-1] not in "05" for number in numbers) and not any(map(is_string, case.outputs))
    inputs, outputs = (set(re.findall(r"[^\W_]+", " ".join(each).lower())) for each in (case.inputs, case.outputs))
    return outputs <= inputs


def _joins_its_inputs(case: _Case) -> bool:
    """Whether it gives one text that is spelled out from a whole list of others."""
    if len(case.inputs) < _FEWEST_JOINED or len(case.outputs) != 1:
        return False
    [output] = case.outputs
    return all(is_string(value) and value[1:] in output for value in case.inputs)


def _computes_otherwise(case: _Case, function: Part) -> bool:
    """Whether the function works out its result from the same input in other cases."""
    language = function.version.language
    body = function.core.field("body") or function.core
    subject = "|".join(map(re.escape, names(case.subject) & _parameters(function)))
    start, end = span(case.node.field("condition") or case.node)
    text = function.version.text
    rest = bare_code(text[span(body)[0] : start] + text[end : function.end], language)
    lines = [
        line for line in rest.split("\n") if not re.search(rf"{language.gives_up}|\b(?:switch|Err|Errorf)\b", line)
    ]
    worked_on = rf"\b(?:{subject})(?: ?[-+*/%]|\.\w)|[-+*/%] ?(?:{subject})\b|\w(?<!get)(?<!fetch)\((?:{subject})[,)]"
    return any(re.search(worked_on, line) for line in lines)


class _Tests:
    """Finds the test that holds a case. Only the tests that hold its longest word are read."""

    def __init__(self, tests_with: TestFinder) -> None:
        self._tests_with = tests_with
        self._read: dict[str, FinalTests] = {}

    def holding(self, case: _Case, function_name: str) -> Definition | None:
        words = [word for value in case.inputs for word in re.findall(r"\w+", value)]
        # A test may check a truth without writing it out, so there it must name the function.
        is_truth = case.outputs <= CONSTANTS
        wanted = case.inputs if is_truth else case.inputs | case.outputs
        for test in self._with(max(words, key=len)) if words else []:
            checks = [each.tokens for each in test.assertions] + [row.tokens for row in test.rows]
            if (not is_truth or function_name in test.names) and any(wanted <= set(check) for check in checks):
                return test
        return None

    def expecting(self, outputs: frozenset[str], function_name: str) -> Definition | None:
        """One that calls the function with a number or a text, and compares the result with these."""
        for test in self._with(function_name):
            for check in (each.tokens for each in test.assertions if outputs <= set(each.tokens)):
                triples = zip(check, check[1:], check[2:], strict=False)
                given = literals(tuple(first for *call, first in triples if call == [function_name, "("]))
                if given - _DEFAULTS:
                    return test
        return None

    def _with(self, word: str) -> Iterator[Definition]:
        for file in self._tests_with(word):
            language = language_of(file.path)
            if language is None or file.is_too_large:
                continue
            with suppress(RecursionError):
                if file.path not in self._read:
                    self._read[file.path] = FinalTests(file, language)
                yield from self._read[file.path].with_word(word)
