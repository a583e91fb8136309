"""Compares two versions of one test."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from decisionlog.readers.languages.language import Mark
from decisionlog.readers.testcode.files import ChangedTests
from decisionlog.readers.testcode.matching import Additions
from decisionlog.readers.testcode.model import Assertion, Definition, Obstacle, Strength
from decisionlog.readers.testcode.source import SourceChanges
from decisionlog.readers.testcode.tokens import Tokens, called_names, is_literal, literals, names, overlap
from decisionlog.readers.testcode.weakening import is_implied, only_expectation_differs, weakening

_MARKS: dict[Mark, str] = {
    "skipped": "is now skipped",
    "expected to fail": "is now expected to fail",
    "not collected": "is now left out of the run",
    "retried": "is now retried when it fails",
    "recovered": "now ignores a panic",
    "sliced": "now runs through only some of its cases",
    "shadowed": "is now replaced by a later test of the same name",
}
_OBSTACLES: dict[Obstacle, str] = {
    "caught": "now catches the failure of {}",
    "conditional": "now checks {} only under a condition",
    "after an exit": "can now stop before it checks {}",
}
_LONGEST_QUOTE = 70
_CANDIDATES = 50


class LostCheck(NamedTuple):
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


def losses(old: Definition, new: Definition, run: Surroundings) -> Iterator[LostCheck]:
    for mark in new_marks(old, new):
        yield LostCheck(_MARKS[mark], new.marks[mark].line)
    yield from _new_mocks(old, new)
    yield from _lost_rows(old, new, run)
    kept, lost, gained = _sort_assertions(old.assertions, new.assertions)
    replaced, dropped = _pair_assertions(lost, gained)
    for before, after in kept + replaced:
        if after.obstacle and not before.obstacle and after.matcher != "fail" and before.written == after.written:
            yield LostCheck(_OBSTACLES[after.obstacle].format(quote(after.text)), after.line)
            break
    for before, after in replaced:
        what = weakening(before, after, gained)
        if what and not _is_checked_elsewhere(before, old, new, run):
            yield LostCheck(f"{what}: {quote(before.text)} became {quote(after.text)}", after.line)
        elif not run.helpers_changed and only_expectation_differs(before, after, old, new) and not run.source.changed:
            what = f"expects another value, and no source changed: {quote(before.text)} became {quote(after.text)}"
            yield LostCheck(what, after.line)
    yield from _dropped_assertions(dropped, gained, old, new, run)
    if not dropped and not gained:
        yield from _dropped_helpers(old, new, run)


def quote(code: str) -> str:
    text = " ".join(code.replace("`", "'").split())
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 1] + "…"
    return f"`{text}`"


def new_marks(old: Definition, new: Definition) -> Iterator[Mark]:
    for mark, marking in new.marks.items():
        earlier = old.marks.get(mark)
        if earlier is None and mark == "expected to fail" and _lost_expected_error(old, new):
            continue  # the expected error is now stated in another way
        if earlier is None and _marks_only_new_rows(old, new):
            continue
        if earlier is None or (earlier.is_conditional and not marking.is_conditional):
            yield mark


def _lost_expected_error(old: Definition, new: Definition) -> bool:
    remaining = {found.key for found in new.assertions}
    expected = (found for found in old.assertions if found.error_detail is not None or "is_err" in found.tokens)
    return any(found.key not in remaining for found in expected)


def _marks_only_new_rows(old: Definition, new: Definition) -> bool:
    """Whether the marks belong to added cases, as in `pytest.param(3, marks=xfail)`."""
    marked = [row for row in new.rows if "marks" in row.tokens]
    old_rows = {row.tokens for row in old.rows}
    return bool(marked) and old_rows <= {row.tokens for row in new.rows}


def _new_mocks(old: Definition, new: Definition) -> Iterator[LostCheck]:
    added = new.mocked - old.mocked
    if "*" in added:
        yield LostCheck("now runs against a mock of the module that it tests", new.line)
    for name in sorted(added):
        if _checks_result_of(old, name) and _checks_result_of(new, name):
            yield LostCheck(f"now mocks `{name}`, whose result it checks", new.line)


def _checks_result_of(definition: Definition, name: str) -> bool:
    operands = (operand for assertion in definition.assertions for operand in assertion.operands)
    return any(name in called_names(operand) or operand[-2:] == (".", name) for operand in operands)


def _lost_rows(old: Definition, new: Definition, run: Surroundings) -> Iterator[LostCheck]:
    new_rows = {row.tokens for row in new.rows}
    lost = [row for row in old.rows if row.tokens not in new_rows]
    gained = new_rows - {row.tokens for row in old.rows}
    if not lost:
        return
    if len(lost) == len(gained) and not run.source.changed and not run.helpers_changed:
        by_inputs = {_without_last_value(tokens): tokens for tokens in gained}
        for row in lost:
            inputs = _without_last_value(row.tokens)
            if literals(inputs) and inputs in by_inputs and old.assertions:
                yield LostCheck("expects another value in one of its cases, and no source changed", row.line, "before")
                return
    if len(lost) <= len(gained) or (not new.rows and _iterates_new_name(old, new)):
        return
    missing = Counter(old.tokens) - Counter(new.tokens)
    gone = [
        row
        for row in lost
        if row.tokens not in run.additions.rows
        and not run.additions.hold(old.path, row.tokens)
        and not missing.keys().isdisjoint(literals(row.tokens) or row.tokens)
        and not run.left_with_feature(old, row.tokens)
    ]
    if len(gone) > len(gained):
        yield LostCheck(f"lost {len(gone) - len(gained)} of its {len(old.rows)} cases", gone[0].line, "before")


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
) -> Iterator[LostCheck]:
    remaining = {assertion.key for assertion in new.assertions}
    was_tabulated = len(new.rows) > len(old.rows)
    gone = []
    for assertion in dropped:
        is_repeat = assertion.key in remaining and _is_adjacent_repeat(assertion, old)
        if assertion.strength == Strength.NOTHING or is_repeat or _is_checked_elsewhere(assertion, old, new, run):
            continue
        if is_implied(assertion, gained, new) or run.left_with_feature(old, assertion.tokens):
            continue
        if was_tabulated and literals(assertion.tokens) <= set(new.tokens):
            continue
        if literals(assertion.tokens) and run.additions.hold(old.path, assertion.tokens):
            continue
        gone.append(assertion)
    if len(gone) == 1:
        yield LostCheck(f"no longer checks {quote(gone[0].text)}", gone[0].line, "before")
    elif gone:
        yield LostCheck(f"lost {len(gone)} assertions, such as {quote(gone[0].text)}", gone[0].line, "before")


def _dropped_helpers(old: Definition, new: Definition, run: Surroundings) -> Iterator[LostCheck]:
    """A call to a helper that asserts was removed, and nothing took its place."""
    missing = Counter(old.tokens) - Counter(new.tokens)
    if names(new.tokens) - names(old.tokens) or len(new.rows) > len(old.rows):
        return
    helpers = run.asserting_helpers & missing.keys() & called_names(old.tokens)
    if not helpers or run.additions.hold(old.path, tuple(missing)) or run.left_with_feature(old, tuple(missing)):
        return
    for name in sorted(helpers):
        yield LostCheck(f"no longer checks what a call to `{name}` asserted", old.line, "before")


def _is_adjacent_repeat(assertion: Assertion, old: Definition) -> bool:
    """Whether it only repeated its neighbour. The same assertion after another step checks something new."""
    return any(other.key == assertion.key and 0 < abs(other.line - assertion.line) <= 2 for other in old.assertions)
