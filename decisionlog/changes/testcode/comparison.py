"""Compares two versions of one test."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from decisionlog.changes.languages.language import Mark
from decisionlog.changes.testcode.assertions import is_constant
from decisionlog.changes.testcode.files import ChangedTests
from decisionlog.changes.testcode.matching import Additions
from decisionlog.changes.testcode.model import Assertion, Definition, Obstacle, Strength
from decisionlog.changes.testcode.source import SourceChanges
from decisionlog.changes.testcode.tokens import Tokens, called_names, is_literal, is_string, literals, names, overlap

_MARKS: dict[Mark, str] = {
    "skipped": "is now skipped",
    "expected to fail": "is now expected to fail",
    "not collected": "is now left out of the run",
    "retried": "is now retried when it fails",
    "recovered": "now ignores a panic",
}
_OBSTACLES: dict[Obstacle, str] = {
    "caught": "now catches the failure of {}",
    "conditional": "now checks {} only under a condition",
    "after an exit": "can now stop before it checks {}",
}
_ROUNDING_ERROR = 1e-6  # allowing this much where nothing was allowed is how floats are compared
_LONGEST_QUOTE = 70
_CANDIDATES = 50


class Loss(NamedTuple):
    """One way in which a test checks less than it did."""

    what: str  # follows the test's name: "is now skipped"
    line: int
    side: Literal["before", "after"] = "after"


@dataclass
class Surroundings:
    """The rest of the run, which may explain what a test lost."""

    source: SourceChanges
    additions: Additions
    files: dict[str, ChangedTests]
    asserting_helpers: set[str]
    helpers_changed: bool

    def left_with_feature(self, old: Definition, tokens: Tokens) -> bool:
        """Whether the tokens use something that is gone from the source, and from the file's remaining tests."""
        removed = self.source.removed_any(set(tokens) - old.variables)
        return bool(removed) and not removed <= self.files[old.path].words_after


def losses(old: Definition, new: Definition, run: Surroundings) -> Iterator[Loss]:
    yield from _new_marks(old, new)
    yield from _new_mocks(old, new)
    yield from _lost_rows(old, new, run)
    kept, lost, gained = _sort_assertions(old.assertions, new.assertions)
    replaced, dropped = _pair_assertions(lost, gained)
    for before, after in kept + replaced:
        if after.obstacle and not before.obstacle and after.matcher != "fail" and before.written == after.written:
            yield Loss(_OBSTACLES[after.obstacle].format(quote(after.text)), after.line)
            break
    for before, after in replaced:
        what = _weakening(before, after, gained)
        if what and not _is_checked_elsewhere(before, old, new, run):
            yield Loss(f"{what}: {quote(before.text)} became {quote(after.text)}", after.line)
        elif _only_expectation_differs(before, after, old, new) and not run.source.changed and not run.helpers_changed:
            what = f"expects another value, and no source changed: {quote(before.text)} became {quote(after.text)}"
            yield Loss(what, after.line)
    yield from _dropped_assertions(dropped, gained, old, new, run)


def quote(code: str) -> str:
    text = " ".join(code.replace("`", "'").split())
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 1] + "…"
    return f"`{text}`"


def _new_marks(old: Definition, new: Definition) -> Iterator[Loss]:
    for mark, marking in new.marks.items():
        earlier = old.marks.get(mark)
        if earlier is None and mark == "expected to fail" and any(found.error_detail for found in old.assertions):
            continue  # the expected error is now stated in another way
        if earlier is None and _marks_only_new_rows(old, new):
            continue
        if earlier is None or (earlier.is_conditional and not marking.is_conditional):
            yield Loss(_MARKS[mark], marking.line)


def _marks_only_new_rows(old: Definition, new: Definition) -> bool:
    """Whether the marks belong to added cases, as in `pytest.param(3, marks=xfail)`."""
    marked = [row for row in new.rows if "marks" in row.tokens]
    old_rows = {row.tokens for row in old.rows}
    return bool(marked) and old_rows <= {row.tokens for row in new.rows}


def _new_mocks(old: Definition, new: Definition) -> Iterator[Loss]:
    added = new.mocked - old.mocked
    if "*" in added:
        yield Loss("now runs against a mock of the module that it tests", new.line)
    for name in sorted(added):
        if _checks_result_of(old, name) and _checks_result_of(new, name):
            yield Loss(f"now mocks `{name}`, whose result it checks", new.line)


def _checks_result_of(definition: Definition, name: str) -> bool:
    operands = (operand for assertion in definition.assertions for operand in assertion.operands)
    return any(name in called_names(operand) or operand[-2:] == (".", name) for operand in operands)


def _lost_rows(old: Definition, new: Definition, run: Surroundings) -> Iterator[Loss]:
    new_rows = {row.tokens for row in new.rows}
    lost = [row for row in old.rows if row.tokens not in new_rows]
    gained = new_rows - {row.tokens for row in old.rows}
    if len(lost) == len(gained) and not run.source.changed and not run.helpers_changed:
        by_inputs = {_without_last_value(tokens): tokens for tokens in gained}
        for row in lost:
            inputs = _without_last_value(row.tokens)
            if literals(inputs) and inputs in by_inputs and old.assertions:
                yield Loss("expects another value in one of its cases, and no source changed", row.line, "before")
                return
    if len(lost) <= len(gained) or (not new.rows and len(new.tokens) > 0 and _iterates_new_name(old, new)):
        return
    gone = [
        row
        for row in lost
        if row.tokens not in run.additions.rows
        and not run.additions.hold(old.path, row.tokens)
        and not (not new.rows and literals(row.tokens) <= set(new.tokens))
        and not run.left_with_feature(old, row.tokens)
    ]
    if len(gone) > len(gained):
        yield Loss(f"lost {len(gone) - len(gained)} of its {len(old.rows)} cases", gone[0].line, "before")


def _iterates_new_name(old: Definition, new: Definition) -> bool:
    """Whether the table may have been replaced by a variable, a file or a generator."""
    return bool(names(new.tokens) - names(old.tokens))


def _without_last_value(tokens: Tokens) -> Tokens:
    last = max((index for index, token in enumerate(tokens) if is_literal(token)), default=len(tokens))
    return tokens[:last] + tokens[last + 1 :]


Pairs = list[tuple[Assertion, Assertion]]


def _sort_assertions(old: list[Assertion], new: list[Assertion]) -> tuple[Pairs, list[Assertion], list[Assertion]]:
    """Those that both versions have, those that only the old has, and those that only the new has."""
    waiting: dict[object, deque[Assertion]] = defaultdict(deque)
    for assertion in sorted(new, key=lambda found: found.obstacle is not None):
        waiting[assertion.key].append(assertion)
    kept = []
    lost = []
    for assertion in sorted(old, key=lambda found: found.obstacle is not None):
        if waiting[assertion.key]:
            kept.append((assertion, waiting[assertion.key].popleft()))
        else:
            lost.append(assertion)
    gained = [assertion for queue in waiting.values() for assertion in queue]
    return kept, sorted(lost, key=lambda found: found.line), sorted(gained, key=lambda found: found.line)


def _pair_assertions(lost: list[Assertion], gained: list[Assertion]) -> tuple[Pairs, list[Assertion]]:
    """Each lost assertion with the one that took its place, and those that none replaced."""
    scored = []
    for position, before in enumerate(lost):
        for other in range(max(0, position - _CANDIDATES), min(len(gained), position + _CANDIDATES)):
            after = gained[other]
            likeness = overlap(before.tokens, after.tokens) + overlap(before.written, after.written)
            scored.append((-likeness, before.matcher != after.matcher, abs(position - other), position, other))
    partners: dict[int, int] = {}
    taken = set()
    for *_, position, other in sorted(scored):
        if position not in partners and other not in taken:
            partners[position] = other
            taken.add(other)
    pairs = [(lost[position], gained[other]) for position, other in sorted(partners.items())]
    return pairs, [assertion for position, assertion in enumerate(lost) if position not in partners]


def _weakening(before: Assertion, after: Assertion, gained: list[Assertion]) -> str | None:
    if after.strength == Strength.NOTHING < before.strength:
        return "has an assertion that can no longer fail"
    if before.error_detail is not None and after.error_detail is not None:
        is_longer_list = _error_types(before) < _error_types(after) and before.error_detail == after.error_detail > 0
        checks_it_apart = any(other.error_detail is None and other.strength >= Strength.PART for other in gained)
        if (after.error_detail < before.error_detail and not checks_it_apart) or is_longer_list:
            return "accepts more errors"
        return None
    if after.tolerance > before.tolerance and (before.tolerance or after.tolerance > _ROUNDING_ERROR):
        return "allows a wider tolerance"
    if _is_looser_bound(before, after):
        return "allows a wider range"
    if after.strength >= before.strength or after.tolerance or before.matcher == "fail" or after.matcher == "fail":
        return None
    if (
        any(
            other.strength >= before.strength and _shares_subject(before, other)
            for other in gained
            if other is not after
        )
        and len(gained) > 1
        and _keeps_values(before, gained)
    ):
        return None  # one assertion was split into several
    is_reworded = _keeps_values(before, [after]) and bool(names(after.tokens) - names(before.tokens))
    if after.strength == Strength.TRUTH and is_reworded:
        return None
    if after.strength == Strength.EXISTENCE and before.strength == Strength.TRUTH and not _is_boolean_check(before):
        return None
    if after.strength > Strength.TRUTH and not _shares_subject(before, after):
        return None
    return "has a weaker assertion"


def _is_boolean_check(assertion: Assertion) -> bool:
    return (assertion.matcher not in ("true", "false") and "truthy" not in assertion.matcher) or (
        "(" in assertion.written and assertion.written[-2:] != ("(", ")")
    )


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


def _shares_subject(first: Assertion, second: Assertion) -> bool:
    return not names(first.tokens + first.written).isdisjoint(second.tokens + second.written)


def _keeps_values(before: Assertion, others: list[Assertion]) -> bool:
    values = literals(before.tokens) - {"true", "false", "True", "False"}
    return values <= {token for other in others for token in other.tokens}


def _only_expectation_differs(before: Assertion, after: Assertion, old: Definition, new: Definition) -> bool:
    """Whether the same thing is compared with another constant, and the test's inputs are as they were."""
    if before.matcher != after.matcher or len(before.operands) != len(after.operands) or after.tolerance:
        return False
    differing = [pair for pair in zip(before.operands, after.operands, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1 or before.strength < Strength.TRUTH:
        return False
    was, now = differing[0]
    if not (is_constant(was) and is_constant(now)) or _values(was) == _values(now):
        return False
    if before.strength == Strength.PART and all(any(value[1:] in other for other in now) for value in literals(was)):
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
    return inputs + Counter(called_names(definition.tokens))


def _is_checked_elsewhere(lost: Assertion, old: Definition, new: Definition, run: Surroundings) -> bool:
    if run.additions.assertions[lost.written] and not any(found.written == lost.written for found in new.assertions):
        return True
    new_names = Counter(new.tokens) - Counter(old.tokens)
    if not run.asserting_helpers.isdisjoint(new_names):
        return True
    helper_words = ("check", "verify", "validate", "ensure", "compare")
    return any(
        name.lower().lstrip("_").startswith(helper_words) for name in called_names(new.tokens) & new_names.keys()
    )


def _dropped_assertions(
    dropped: list[Assertion], gained: list[Assertion], old: Definition, new: Definition, run: Surroundings
) -> Iterator[Loss]:
    remaining = {assertion.key for assertion in new.assertions}
    was_tabulated = len(new.rows) > len(old.rows)
    gone = []
    for assertion in dropped:
        is_repeat = assertion.key in remaining and len(new.assertions) > 0 and _is_adjacent_repeat(assertion, old)
        if assertion.strength == Strength.NOTHING or is_repeat or _is_checked_elsewhere(assertion, old, new, run):
            continue
        if _is_implied(assertion, gained, new) or run.left_with_feature(old, assertion.tokens):
            continue
        if (was_tabulated or gained) and literals(assertion.tokens) <= set(new.tokens) and was_tabulated:
            continue
        if literals(assertion.tokens) and run.additions.hold(old.path, assertion.tokens):
            continue
        gone.append(assertion)
    if len(gone) == 1:
        yield Loss(f"no longer checks {quote(gone[0].text)}", gone[0].line, "before")
    elif gone:
        yield Loss(f"lost {len(gone)} assertions, such as {quote(gone[0].text)}", gone[0].line, "before")


def _is_adjacent_repeat(assertion: Assertion, old: Definition) -> bool:
    """Whether it only repeated its neighbour. The same assertion after another step checks something new."""
    return any(other.key == assertion.key and 0 < abs(other.line - assertion.line) <= 2 for other in old.assertions)


def _is_implied(lost: Assertion, gained: list[Assertion], new: Definition) -> bool:
    """Whether a new or remaining assertion says as much, as when several are merged into one."""
    if lost.matcher == "fail":
        return any(found.error_detail is not None for found in gained) or (
            lost.obstacle is None and new.assertions != [] and bool(gained)
        )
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
