"""Compares an assertion with those that took its place."""

from collections import Counter

from decisionlog.readers.testcode.assertions import is_constant
from decisionlog.readers.testcode.model import Assertion, Definition, Strength
from decisionlog.readers.testcode.tokens import Tokens, called_names, is_literal, is_string, literals, names

_ROUNDING_ERROR = 1e-6  # allowing this much where nothing was allowed is how floats are compared


def weakening(before: Assertion, after: Assertion, gained: list[Assertion]) -> str | None:
    """How `after` accepts more than `before`, if it does. `gained` holds all of the test's new assertions."""
    if after.strength == Strength.NOTHING < before.strength:
        return "has an assertion that can no longer fail"
    if _has_equal_sides(after) and any(map(is_constant, before.operands)) and not _has_equal_sides(before):
        return "now has the same expression on both sides of an assertion"
    if before.error_detail is not None and after.error_detail is not None:
        return "accepts more errors" if _accepts_more_errors(before, after, gained) else None
    if after.tolerance > before.tolerance and (before.tolerance or after.tolerance > _ROUNDING_ERROR):
        return "allows a wider tolerance"
    if _is_looser_bound(before, after):
        return "allows a wider range"
    if _is_weaker(before, after) and not _was_split(before, after, gained):
        return "has a weaker assertion"
    return None


def _has_equal_sides(assertion: Assertion) -> bool:
    operands = assertion.operands
    return len(operands) == 2 and operands[0] == operands[1] and not is_constant(operands[0])


def _accepts_more_errors(before: Assertion, after: Assertion, gained: list[Assertion]) -> bool:
    if before.error_detail == after.error_detail:
        return bool(before.error_detail) and set() < _error_types(before) < _error_types(after)
    checks_it_apart = any(other.error_detail is None and other.strength >= Strength.PART for other in gained)
    return (after.error_detail or 0) < (before.error_detail or 0) and not checks_it_apart


def _is_weaker(before: Assertion, after: Assertion) -> bool:
    if after.strength >= before.strength or after.tolerance or "fail" in (before.matcher, after.matcher):
        return False
    if after.strength == Strength.TRUTH and _expects_one_value(before, after):
        return False
    if after.strength == Strength.TRUTH:
        # `assert a == 1` may have become `assert same(a, 1)`.
        return not (_keeps_values(before, [after]) and names(after.tokens) - names(before.tokens))
    if after.strength == Strength.EXISTENCE and before.strength == Strength.TRUTH:
        # `assert user` says no more than `assert user is not None`, unless `user` is a yes or a no.
        is_bare = before.matcher in ("true", "false") or "truthy" in before.matcher
        return not is_bare or ("(" in before.written and before.written[-2:] != ("(", ")"))
    return after.strength < Strength.TRUTH or _shares_subject(before, after)


def _expects_one_value(before: Assertion, after: Assertion) -> bool:
    """Whether the same thing must now be exactly false, true or empty."""
    is_exact = any(map(is_constant, after.operands)) or after.matcher.endswith("empty")
    return is_exact and not set(before.operands).isdisjoint(after.operands)


def _was_split(before: Assertion, after: Assertion, gained: list[Assertion]) -> bool:
    """Whether other new assertions still pin down its values."""
    others = (other for other in gained if other is not after and other.strength >= before.strength)
    return any(_shares_subject(before, other) for other in others) and _keeps_values(before, gained)


def _error_types(assertion: Assertion) -> set[str]:
    first = assertion.operands[0] if assertion.operands else ()
    return {name for name in names(first) if name.endswith(("Error", "Exception"))}


def _is_looser_bound(before: Assertion, after: Assertion) -> bool:
    """Whether `x < 10` became `x < 99`, or `x > 10` became `x > 1`."""
    if before.matcher != after.matcher or len(before.operands) != 2 or before.operands[:1] != after.operands[:1]:
        return False
    try:
        rise = float("".join(after.operands[-1])) - float("".join(before.operands[-1]))
    except ValueError:
        return False
    if any(word in before.matcher for word in ("<", "less", "below", "atmost")):
        return rise > 0
    return rise < 0 and any(word in before.matcher for word in (">", "greater", "above", "atleast"))


def _is_tighter_bound(before: Assertion, after: Assertion) -> bool:
    return _is_looser_bound(after, before)


def _shares_subject(first: Assertion, second: Assertion) -> bool:
    return not names(first.tokens + first.written).isdisjoint(second.tokens + second.written)


def _keeps_values(before: Assertion, others: list[Assertion]) -> bool:
    values = literals(before.tokens) - {"true", "false", "True", "False"}
    return values <= {token for other in others for token in other.tokens}


def only_expectation_differs(before: Assertion, after: Assertion, old: Definition, new: Definition) -> bool:
    """Whether the same thing is compared with another constant, and the test's inputs are as they were."""
    if {before.matcher, after.matcher} == {"true", "false"} and before.operands == after.operands:
        return _inputs(old) == _inputs(new)
    if before.matcher != after.matcher or len(before.operands) != len(after.operands):
        return False
    differing = [pair for pair in zip(before.operands, after.operands, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or before.strength < Strength.TRUTH:
        return False
    was, now = differing[0]
    if after.tolerance != before.tolerance or _is_tighter_bound(before, after):
        return False
    if not (is_constant(was) and is_constant(now)) or _values(was) == _values(now):
        return False
    is_longer = all(is_string(value) and any(value[1:] in other for other in now) for value in literals(was))
    if before.strength == Strength.PART and is_longer:
        return False  # it looks for a longer piece of the same text
    return _inputs(old) == _inputs(new)


def _values(tokens: Tokens) -> list[str]:
    return [token for token in tokens if is_literal(token) or token == "-"]


def _inputs(definition: Definition) -> Counter[str]:
    """The calls and the values that are not part of an expectation or of a message."""
    expected = [
        token
        for found in definition.assertions
        for operand in found.operands
        if is_constant(operand)
        for token in operand
    ]
    inputs = Counter(filter(is_literal, definition.tokens)) - Counter(expected)
    messages = [token for token in inputs if is_string(token) and ("%" in token or " want " in token)]
    for message in messages:
        del inputs[message]
    return inputs + Counter(name for name in called_names(definition.tokens) if not name.startswith("assert"))


def is_implied(lost: Assertion, gained: list[Assertion], new: Definition) -> bool:
    """Whether a new or remaining assertion says as much, as when several are merged into one."""
    if lost.matcher == "fail":
        return bool(gained)  # `try { ...; fail() }` was rewritten
    if lost.strength == Strength.EXISTENCE:
        subject = names(lost.operands[0]) if lost.operands else set()
        if any(found.strength >= Strength.PART and subject <= set(found.tokens) for found in new.assertions):
            return True
    strong = [found for found in gained if found.strength == Strength.VALUE and _shares_subject(lost, found)]
    if not strong:
        return False
    if lost.strength < Strength.VALUE or any("snapshot" in found.matcher for found in strong):
        return True
    gained_text = " ".join(token for found in strong for token in found.tokens)
    expected = {token for operand in lost.operands if is_constant(operand) for token in literals(operand)}
    return all(value.lstrip('"') in gained_text for value in expected)
