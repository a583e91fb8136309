"""What must be known about a language to read its tests, find its stubs and edit its code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Mark = Literal["skipped", "expected to fail", "not collected", "retried", "recovered", "sliced", "shadowed"]

NOTHING = r"\A(?!)"  # anchored, so that a search gives up at once

# The closing delimiters are optional, so that an unclosed one is scanned once.
DOUBLE_QUOTED = r'"(?:\\.|[^"\\\n])*+"?'
SINGLE_QUOTED = r"'(?:\\.|[^'\\\n])*+'?"
TRIPLE_QUOTED = r'"""[\s\S]*?(?:"""|\Z)'
SLASH_COMMENTS = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """A language and its test frameworks.

    A tuple holds kinds of node in the language's tree-sitter grammar. A string is a regular expression. Unless a
    comment says otherwise, it is searched for in code whose comments are gone and whose strings are emptied.
    """

    name: str
    grammar: str  # ast-grep's name for it
    extensions: tuple[str, ...]
    strings: str
    comments: str

    # Where tests are.
    test_paths: str = ""  # the paths from which a runner collects tests
    default_test_paths: str = ""  # those among them that the usual runner collects with no settings
    inline_tests: str = NOTHING  # shows that a source file holds tests too
    functions: Mapping[str, Any]  # an ast-grep rule for named functions: tests and their helpers
    test_header: str = NOTHING  # a test function's decorators and signature
    groups: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()  # nodes that stand before the definition which they belong to
    test_call: str = ""  # the start of a call that defines a test
    group_call: str = ""
    later_name_wins: bool = False  # a second test function of the same name silently replaces the first

    # What a test checks. A callee is matched without its arguments: `expect().not.toBe`.
    calls: tuple[str, ...]
    assert_statements: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()  # can end an assertion, as in `expect(a).to.be.true`
    assertion_callee: str
    failure_callee: str = NOTHING  # fails whenever it is reached, so the `if` around it is the assertion
    expected_error: str = NOTHING  # a decorator that expects an error; group 1 says which
    message_comes_first: bool = False

    # What can keep an assertion from running or from failing.
    conditionals: tuple[str, ...]
    loops: tuple[str, ...]
    closures: tuple[str, ...]
    returns: tuple[str, ...]
    continues: tuple[str, ...]
    handlers: tuple[str, ...] = ()
    suppressor: str = NOTHING  # the start of a statement or call that discards errors raised inside it
    marks: Mapping[Mark, str] = field(default_factory=dict)
    conditional_skip: str = NOTHING
    focus: str = NOTHING
    file_skip: str = NOTHING  # searched for in the file as written
    mocks: tuple[str, ...] = ()  # patterns, searched for with strings kept; group 1 is the mocked name
    module_mock: str = NOTHING  # likewise; group 1 is the module's file name

    # Stubs.
    stub_functions: tuple[str, ...]  # every kind of function that can be one
    gives_up: str  # the start of a statement that ends in an error, matched as written
    abstract_holders: tuple[str, ...] = ()  # in these, a method that gives up is the way to say "abstract"

    # Values.
    assignments: tuple[str, ...]
    lists: tuple[str, ...]
    row: str = NOTHING  # the start of a decorator or call that is one case of a test
    declarations: tuple[str, ...]  # nodes that name something which a test could use

    # The parts of a source file.
    function_kinds: tuple[str, ...]  # one with no name counts where it is assigned to a name
    member_lists: tuple[str, ...]  # the body of a class or the like, whose members are parts of their own
    wrappers: tuple[str, ...]  # what may stand between a statement and the function or member list that it defines
    imports: str  # the start of a statement that imports, matched as written
    exports: str = NOTHING  # likewise, for one that only lists what the module offers
    types: tuple[str, ...]  # statements that declare a type or a module
    variables: tuple[str, ...]  # statements that declare a constant, a variable or a field
    binders: tuple[str, ...]  # nodes in either that give something a name

    # What makes no difference to the code.
    annotations: tuple[str, ...] = ()
    casts: tuple[str, ...] = ()  # an expression, and then what a type checker is told about it
    inert: str = NOTHING  # the start of a statement that does nothing when it runs, matched as written

    # Small faults.
    blocks: tuple[str, ...]  # lists of statements
    operations: tuple[str, ...]  # nodes with an operator between two operands
    droppable: tuple[str, ...]  # statements without which the code usually still builds
    empty_statement: str = ""
    negation: str = "!({})"

    # Ways to pass a test without doing the work. These patterns are searched for with strings kept.
    catches_all: str = NOTHING  # the start of a handler or a call that takes every error
    branches: tuple[str, ...] = ()  # further nodes with a condition, besides `conditionals`
    cases: tuple[str, ...]  # the arms of a switch
    entries: tuple[str, ...] = ()  # a key with its value
    asks_for_runner: str = NOTHING  # asks whether a test runner is running the code
    asks_for_test_mode: str = NOTHING  # asks for the test environment, as ordinary set-up code does too
