"""Works out what an assertion compares and how strictly. Frameworks share their words, so one table serves all."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from decisionlog.readers.testcode.model import Assertion, Strength
from decisionlog.readers.testcode.tokens import (
    CLOSERS,
    OPENERS,
    Tokens,
    called_names,
    is_name,
    is_string,
    names,
    split,
    top_level,
)
from decisionlog.regex import Regex

_OPENING_WORD = Regex(r"(?i)_?(?:debug_|prop_)?(?:assert|refute|expect|is_expected|require|verify|must_|wont_|should)")
_SUFFIX_STYLE = Regex(r"must_|wont_|should|assert_(?:any_|not_|has_)?(?:call|await)")
_TAKES_A_MATCHER = Regex(r"(?:expect|isexpected)(?:to|notto|tonot)|should(?:not)?|assertthat")
_TAKES_A_CONDITION = Regex(r"(?:debug|prop)?(?:assert|require)?(?:ok|true|that)?")
_TAKES_A_FALSE_CONDITION = Regex(r"(?:assert|require)?(?:false|not)|refute")
_TAKES_TWO = Regex(r"(?:assert|require|refute).*(?:equals?|eq|ne|same|in|is|includes|match|contains)f?")
_EXPECTS_ERROR = Regex(r"(?<!not)(?<!notto)(?<!wont)(?:raise|throw|reject|panic|warns)")
_ERROR_TYPE = Regex(r"[A-Z]\w*")
_BROAD_ERRORS = frozenset({"Exception", "BaseException", "Error", "Throwable", "RuntimeException", "StandardError"})

# The first that matches decides. Any other matcher is taken to compare values.
_MATCHERS = (
    (Strength.VALUE, r"(?<!not)sameinstance|notcalled|nottohavebeencalled|noerr"),
    (Strength.PART, r"(?:not|refute|wont).*(?:contain|includ|match|in$|regex)"),
    (Strength.EXISTENCE, r"not|refute|wont|^assertne$|(?<!un)defined|instance|kindof|typeof|istype|respondto|exist$"),
    (Strength.EXISTENCE, r"bean?$|called$|present$|^(?:assert|require)error$"),
    (Strength.TRUTH, r"truthy|falsy|falsey|true$|false$|beok$|empty$"),
    (Strength.VALUE, r"containsexactly|containexactly|matcharray|elementsmatch|snapshot"),
    (Strength.PART, r"contain|includ|match|regex|assertin$|greater|less|above|below|atleast|atmost|between|operator"),
    (Strength.PART, r"starts?with|ends?with|length|size|len$|haveproperty|havekey|subset|positive|calledonce$|[<>]"),
    (Strength.PART, r"calledtimes$"),
)
_WILDCARDS = frozenset({"ANY", "any", "anything", "objectContaining", "arrayContaining", "stringContaining"})
_SUMMARIES = frozenset({"len", "length", "size", "count", "type", "typeof"})
_PARTIAL_CALLS = Regex(r"(?i)contains|includes?|starts?_?with|ends?_?with|has(?:prefix|suffix)|match|search|any")
_EXISTENCE_CALLS = frozenset(
    {"isinstance", "hasattr", "callable", "isArray", "instanceof", "is_ok", "is_some", "is_err"}
)
_EQUALITY_CALLS = Regex(r"(?i)\w*equals?|eql?|diff|matches")
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "in": "notin", "notin": "in"}
_OPERATORS = {"===": "==", "!==": "!=", "is": "==", "isnot": "!="} | {operator: operator for operator in _OPPOSITES}
_BOOLEANS = frozenset(
    {("true",), ("false",), ("True",), ("False",), ("Boolean", ".", "TRUE"), ("Boolean", ".", "FALSE")}
)
_LONGEST_VALUE = 300  # tokens; a longer value is not put in its variable's place


class Expectation(NamedTuple):
    """What an assertion says."""

    matcher: str
    operands: list[Tokens]
    strength: Strength


def expectation_of_call(tokens: Tokens, message_comes_first: bool) -> Expectation:
    """Reads `assertEqual(a, b)`, `expect(a).toBe(b)` and `a.must_equal(b)` alike."""
    matcher, operands = _unchain(tokens)
    if matcher == "expect" and len(operands) == 1:
        return Expectation(matcher, operands, Strength.NOTHING)  # it lacks a matcher
    if operands[:1] == [("t",)]:
        operands = operands[1:]
    if _TAKES_A_MATCHER.fullmatch(matcher) and len(operands) > 1:
        inner_matcher, inner_operands = _unchain(operands[1])
        matcher += inner_matcher
        operands = [operands[0], *inner_operands]
    has_message_first = message_comes_first and len(operands) > 1 and is_string(operands[0][0])
    is_negated = bool(_TAKES_A_FALSE_CONDITION.fullmatch(matcher))
    if operands and (is_negated or _TAKES_A_CONDITION.fullmatch(matcher)):
        return expectation_of_condition(operands[1 if has_message_first else 0], is_negated)
    if operands and matcher in ("assertthatistrue", "assertthatisfalse"):
        return expectation_of_condition(operands[0], is_negated=matcher.endswith("false"))
    if _TAKES_TWO.fullmatch(matcher) and len(operands) > 2:
        if has_message_first:
            operands = operands[1:]
        operands = operands[:2] + [operand for operand in operands[2:] if not is_string(operand[0])]
    strength = next((strength for strength, words in _MATCHERS if re.search(words, matcher)), Strength.VALUE)
    if len(operands) == 2 and strength == Strength.VALUE and operands[1] in _BOOLEANS:
        inner = expectation_of_condition(operands[0], operands[1][-1].lower() == "false")
        return Expectation(matcher, operands, inner.strength)
    return Expectation(matcher, operands, _refine(strength, matcher, operands))


def expectation_of_condition(tokens: Tokens, is_negated: bool = False) -> Expectation:
    """Reads an expression that must be true or, if negated, false."""
    outer = [token for _, token in top_level(tokens)]
    if outer == ["(", ")"] and len(split(tokens[1:-1], ",")) > 1:
        return Expectation("true", [tokens], Strength.NOTHING)  # a tuple is always true
    if outer == ["(", ")"]:
        return expectation_of_condition(tokens[1:-1], is_negated)
    for joiners, is_choice in ((("or", "||"), not is_negated), (("and", "&&"), is_negated)):
        parts = split(tokens, joiners)
        if len(parts) > 1:
            return _joined([expectation_of_condition(part, is_negated) for part in parts], is_choice)
    if outer[:1] in (["not"], ["!"]):
        return expectation_of_condition(tokens[1:], not is_negated)
    operator_words = [token for token in outer if token in _OPERATORS or token == "not"]
    operator = _OPERATORS.get("".join(operator_words))
    if operator is None:
        return _predicate(tokens, is_negated)
    if is_negated:
        operator = _OPPOSITES[operator]
    operands = split(tokens, operator_words)
    strength = {"==": Strength.VALUE, "!=": Strength.EXISTENCE}.get(operator, Strength.PART)
    return Expectation(operator, operands, _refine(strength, operator, operands))


def assertion_of(expectation: Expectation, text: str, line: int, values: Mapping[str, Tokens]) -> Assertion:
    """`values` holds what the test's local variables were given."""
    operands = tuple(_with_values(operand, values) for operand in expectation.operands)
    error_detail = None
    strength = expectation.strength
    if _EXPECTS_ERROR.search(expectation.matcher):
        error_detail = _error_detail(expectation)
        strength = Strength.VALUE
    elif _cannot_fail(expectation):
        strength = Strength.NOTHING
    written = tuple(token for operand in expectation.operands for token in operand)
    tolerance = _tolerance(expectation.matcher, operands)
    return Assertion(text, line, expectation.matcher, operands, written, strength, tolerance, error_detail)


def is_constant(operand: Tokens) -> bool:
    """Whether it is a value written out, with nothing computed. Keys and the names of types may appear in it."""
    for index, token in enumerate(operand):
        following = operand[index + 1 : index + 2]
        is_label = following in ((":",), ("=",), ("!",), ("{",)) or operand[index - 1 : index] == (":",)
        is_wrapper = token in ("approx", "pytest", "Some", "Ok", "Err", "List", "of", "asList", "Arrays", "Decimal")
        if is_name(token) and not is_label and not is_wrapper:
            return False
    return True


def _unchain(tokens: Tokens) -> tuple[str, list[Tokens]]:
    """A chain's words joined in lower case, and the arguments of all its calls."""
    outer = list(top_level(tokens))
    start = next((index for index, token in outer if _OPENING_WORD.match(token)), 0)
    operands: list[Tokens] = []
    if start > 1 and _SUFFIX_STYLE.match(tokens[start]):
        operands.append(tokens[: start - 1])
    words: list[str] = []
    opened = start
    for index, token in outer:
        if index < start:
            continue
        if token in OPENERS:
            opened = index
        elif token in CLOSERS:
            operands += split(tokens[opened + 1 : index], ",")
        elif is_name(token) or token in _OPPOSITES:
            words.append(token)
        elif token[0].isdigit() or is_string(token):
            operands.append((token,))
    if words[:1] in (["t"], ["pytest"]):
        words = words[1:]
    return "".join(words).replace("_", "").lower(), operands


def _joined(expectations: list[Expectation], is_choice: bool) -> Expectation:
    operands = [operand for expectation in expectations for operand in expectation.operands]
    strengths = [expectation.strength for expectation in expectations]
    if is_choice:
        return Expectation("or", operands, min(*strengths, Strength.PART))
    return Expectation("and", operands, max(strengths))


def _predicate(tokens: Tokens, is_negated: bool) -> Expectation:
    matcher = "false" if is_negated else "true"
    outer = names(token for _, token in top_level(tokens))
    strength = Strength.TRUTH
    if len(tokens) == 1 and tokens[0].lower() in (matcher, "1"):
        strength = Strength.NOTHING
    elif outer & _EXISTENCE_CALLS or (is_negated and outer & {"is_empty", "isEmpty", "empty", "nil"}):
        strength = Strength.EXISTENCE
    elif any(_EQUALITY_CALLS.fullmatch(name) for name in outer) or "isclose" in outer:
        strength = Strength.EXISTENCE if is_negated else Strength.VALUE
    elif any(_PARTIAL_CALLS.fullmatch(name) for name in outer):
        strength = Strength.PART
    return Expectation(matcher, [tokens], strength)


def _refine(strength: Strength, matcher: str, operands: list[Tokens]) -> Strength:
    """Lowers the strength where the operands give away what the matcher promises."""
    if not operands:
        return strength
    is_summary = any(operand[0] in _SUMMARIES or _last_name(operand) in _SUMMARIES for operand in operands)
    if is_summary and operands[-1] == ("0",) and re.search(r">=|greater(?:than)?(?:or)?equal", matcher):
        return Strength.NOTHING
    if operands[-1] == ("0",) and re.search(r">|greater", matcher):
        return Strength.EXISTENCE
    if operands[-1] == ("0",) and re.search(r"(?:size|length|len)$", matcher):
        return Strength.TRUTH  # the same as asking whether it is empty
    if strength != Strength.VALUE:
        return strength
    if any(operand in _BOOLEANS or operand in (("[", "]"), ("{", "}")) for operand in operands):
        return Strength.TRUTH
    if is_summary and ("0",) in operands:
        return Strength.TRUTH
    if is_summary or not _WILDCARDS.isdisjoint(called_names(operands[-1]) | ({"ANY"} & set(operands[-1]))):
        return Strength.PART
    return strength


def _last_name(operand: Tokens) -> str:
    if operand[-2:] == ("(", ")"):
        operand = operand[:-2]
    return operand[-1] if operand[-2:-1] == (".",) else ""


def _with_values(operand: Tokens, values: Mapping[str, Tokens]) -> Tokens:
    resolved: list[str] = []
    for index, token in enumerate(operand):
        value = values.get(token)
        is_member = operand[index - 1 : index] == (".",) or operand[:index] == (":",)
        if value and len(value) <= _LONGEST_VALUE and not is_member:
            resolved += value
        else:
            resolved.append(token)
    return tuple(resolved)


def _cannot_fail(expectation: Expectation) -> bool:
    """Whether it compares constants, or a thing with itself."""
    if expectation.operands and all(not names(operand) for operand in expectation.operands):
        return bool(re.search(r"[=<>]|true|equal|eq$|tobe", expectation.matcher))
    return (
        len(expectation.operands) == 2
        and expectation.strength >= Strength.PART
        and expectation.operands[0] == expectation.operands[1]
    )


def _error_detail(expectation: Expectation) -> int:
    operands = expectation.operands
    if expectation.matcher.startswith(("expect", "assertthatthrown", "mustraise", "assertthrows")) and operands:
        # These take the code under test first, unless it is a class literal as in JUnit.
        operands = operands if operands[0][-1] == "class" else operands[1:]
    described = [token for operand in operands if not {"->", "=>", "lambda"} & set(operand) for token in operand]
    types = {token for token in described if _ERROR_TYPE.fullmatch(token)}
    has_type = bool(types) and (types.isdisjoint(_BROAD_ERRORS) or "::" in described)
    has_message = "match" in described or any(is_string(token) for token in described)
    return has_type + has_message


def _tolerance(matcher: str, operands: tuple[Tokens, ...]) -> float:
    """How far the value may be off. Relative and absolute tolerances are not told apart."""
    text = " , ".join(" ".join(token for token in operand if not is_string(token)) for operand in operands)
    number = r"(\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)"
    named = re.findall(rf"\b(?:abs|rel|[ar]tol|abs_tol|rel_tol|delta|epsilon|max_relative) = {number}", text)
    named += re.findall(rf"\b(?:within|offset|withPrecision) \( {number}", text)
    if named:
        return max(map(_number, named))
    places = re.search(r"\b(?:places|decimal) = (\d{1,3})\b", text)
    if places:
        return 0.5 * 10.0 ** -int(places[1])
    numbers = [_number(operand[0]) if len(operand) == 1 else 0 for operand in operands]
    if re.search(r"tobecloseto|almostequal", matcher):
        default_places = 2 if "closeto" in matcher else 7
        return float(0.5 * 10.0 ** -(numbers[2] if len(numbers) > 2 else default_places))
    if "within" in matcher and len(numbers) > 1:
        return numbers[1]
    if len(numbers) > 2 and re.search(r"assert(?:array)?equals$|indelta|inepsilon|closeto|approx", matcher):
        return numbers[2]
    if matcher in ("<", "<=") and re.search(r"\b[aA]bs \(", text):
        return numbers[-1]
    return 0


def _number(token: str) -> float:
    match = re.match(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", token.replace("_", ""))
    return float(match[0]) if match else 0
