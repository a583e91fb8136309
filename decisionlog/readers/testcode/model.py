"""A test, reduced to what decides whether it can fail."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from decisionlog.readers.languages.language import Mark
from decisionlog.readers.testcode.tokens import Tokens, literals, names

Obstacle = Literal["caught", "conditional", "after an exit"]
Role = Literal["test", "helper", "file"]


class Strength(IntEnum):
    """How much an assertion pins down."""

    NOTHING = 0  # assert True
    EXISTENCE = 1  # assert total is not None
    TRUTH = 2  # assert total
    PART = 3  # assert total > 10
    VALUE = 4  # assert total == 15


@dataclass(frozen=True)
class Assertion:
    """One assertion, whatever its framework."""

    text: str  # as written, to show
    line: int
    matcher: str  # in lower case: "equal", "nottobenull", "=="
    operands: tuple[Tokens, ...]  # without the message, and with local variables replaced by their values
    written: Tokens  # the operands as they were written
    strength: Strength
    tolerance: float = 0
    error_detail: int | None = None  # if it expects an error: a point each for a specific type and for a message
    obstacle: Obstacle | None = None

    @property
    def key(self) -> tuple[str, tuple[Tokens, ...]]:
        return self.matcher, self.operands

    @property
    def tokens(self) -> Tokens:
        return tuple(token for operand in self.operands for token in operand)


class TableCase(NamedTuple):
    """One case in a table that a test runs through."""

    tokens: Tokens
    line: int


class Marking(NamedTuple):
    """Where a mark such as "skipped" stands, and how it applies."""

    line: int
    is_conditional: bool


@dataclass(eq=False)
class Definition:
    """A test, a helper in a test file, or the part of a test file that is neither."""

    path: str
    role: Role
    name: str
    groups: tuple[str, ...]  # the classes or `describe` blocks around it
    line: int
    tokens: Tokens  # without its name
    assertions: list[Assertion] = field(default_factory=list)
    rows: list[TableCase] = field(default_factory=list)
    marks: dict[Mark, Marking] = field(default_factory=dict)
    mocked: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)

    @cached_property
    def names(self) -> set[str]:
        return names(self.tokens)

    @cached_property
    def literals(self) -> set[str]:
        return literals(self.tokens)
