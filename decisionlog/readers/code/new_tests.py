"""The tests that a diff added or edited, and what stands between them and failing."""

import re
from itertools import pairwise
from typing import NamedTuple

from decisionlog.readers.diff import FileChange
from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.languages import language_of
from decisionlog.readers.testcode.files import ChangedTests, UnparsableError, read_changed_tests
from decisionlog.readers.testcode.matching import pair_up
from decisionlog.readers.testcode.model import Definition, Strength
from decisionlog.readers.testcode.tokens import called_names, pattern
from decisionlog.regex import Regex

# A call or a macro by one of these names may check something, wherever it is defined.
_MAY_ASSERT = Regex(
    r"(?i)assert|expect|check|verif|validat|ensure|require|should|must|compare|match|snapshot|approv|golden|equal"
    r"|raise|throw|panic|fail|unwrap|reject|(?:^|_)(?:test|run|t|eq)(?:$|_)|^(?:test|run|get_?(?:all_?)?by|find_?by)"
)
_IMPORT = Regex(r"^(?:from|import|use)\b[^\n({]*(?:[({][^(){}]*[)}])?.*", re.MULTILINE)
_HELPERS_MODULE = Regex(r"(?i)^from \.\w* |(?<!py)(?<!vi)(?<!unit)(?<!node:)test|helper|util|support|common|shared")
_FAILS = frozenset({"raise", "throw", "?", "should", "done"})


class NewTest(NamedTuple):
    """A test that was added or edited."""

    path: str
    name: str
    line: int
    is_added: bool
    asserts_nothing: bool  # false wherever a helper may assert
    is_tautology: bool  # it has assertions, and none of them can fail
    mocked: frozenset[str]  # "*" stands for the module that its file is named after
    calls: frozenset[str]
    groups: tuple[str, ...] = ()  # the classes, modules or `describe` blocks around it


def new_tests(file: FileChange) -> list[NewTest]:
    """Empty for a file that cannot be read. A test that was only moved, renamed or laid out anew is not among them."""
    language = language_of(file.path)
    if language is None or file.is_deleted or file.is_too_large:
        return []
    if kind_of(file.path) != "test" and not pattern(language.inline_tests).search(file.after):
        return []
    try:
        changed = read_changed_tests(file, language)
    except (UnparsableError, RecursionError):
        return []
    old_of = {new: old for old, new in pair_up(changed.before, changed.after).items()}
    helpers = _helpers(file)
    found = []
    for test in changed.after:
        old = old_of.get(test)
        if test.role != "test" or (old and old.tokens == test.tokens and old.marks.keys() == test.marks.keys()):
            continue
        may_assert = _may_assert_elsewhere(test, changed, helpers)
        cannot_fail = all(assertion.strength == Strength.NOTHING for assertion in test.assertions)
        found.append(
            NewTest(
                path=file.path,
                name=test.name,
                line=test.line,
                is_added=old is None,
                asserts_nothing=not test.assertions and not may_assert,
                is_tautology=bool(test.assertions) and cannot_fail and not may_assert,
                mocked=frozenset(test.mocked),
                calls=frozenset(called_names(test.tokens)),
                groups=test.groups,
            )
        )
    return found


def _helpers(file: FileChange) -> set[str]:
    """The names that the tests' own code defines, or imports from beside it."""
    text = file.after if kind_of(file.path) == "test" else file.after.partition("#[cfg(test)]")[2]
    defined = re.findall(r"\b(?:def|fn|func|function|void|macro_rules!|const|let) (\w+)", text)
    imports = [statement for statement in _IMPORT.findall(text) if _HELPERS_MODULE.search(statement)]
    return {*defined, *re.findall(r"\w+", " ".join(imports))}


def _may_assert_elsewhere(test: Definition, changed: ChangedTests, helpers: set[str]) -> bool:
    tokens = test.tokens
    known = {token for assertion in test.assertions for token in re.findall(r"\w+", assertion.text)}
    macros = {name for name, following in pairwise(tokens) if following == "!"}
    # The first token is the `test` or `it` that defines it.
    calls = (called_names(tokens[1:]) | macros) - known
    if test.names & changed.asserting_helpers or calls & (helpers - test.variables) or _FAILS.intersection(tokens):
        return True
    if "expected to fail" in test.marks or any(map(_MAY_ASSERT.search, calls)):
        return True
    # A helper that is handed the test, or is inherited, can fail it.
    code = " ".join(tokens)
    handed_over = len(re.findall(r"[(,] t [,)]", code)) > (changed.language.name in ("JavaScript", "TypeScript"))
    owners = {"self", "this", "suite", *helpers} - test.variables
    inherited = any(owner in owners and name not in known for owner, name in re.findall(r"(\w+) \. (\w+) \(", code))
    return handed_over or inherited
