"""Reads both versions of a test file, and keeps only the definitions that differ."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import PurePosixPath

from decisionlog.readers.diff import FileChange
from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.languages.language import NOTHING, Language, Mark
from decisionlog.readers.testcode.bodies import Body
from decisionlog.readers.testcode.model import Definition, Marking
from decisionlog.readers.testcode.outline import Block, errors_in, outline, parse
from decisionlog.readers.testcode.tables import rows_of
from decisionlog.readers.testcode.tokens import Tokens, bare_code, comments_in, pattern, tokenize, without_comments
from decisionlog.regex import Regex

_SET_UP_NAME = Regex(r"(?i)set_?up_?(?:class|method|module|function)?|TestMain")
_SET_UP_DECORATOR = Regex(r"@Before(?:Each|All|Class)?\b|\bautouse=True")
_BLOCKS_KEPT = 4096  # most are the same in each version of a file


class UnparsableError(Exception):
    """The change leaves code that the language's grammar does not accept."""


@dataclass(eq=False)
class ChangedTests:
    """What differs in one file. No syntax tree is kept."""

    change: FileChange
    language: Language
    before: list[Definition] = field(default_factory=list)
    after: list[Definition] = field(default_factory=list)
    asserting_helpers: set[str] = field(default_factory=set)  # unchanged ones too
    duplicates: set[Tokens] = field(default_factory=set)  # old tests that an unchanged test repeats
    had_tests: bool = False
    may_focus: bool = False  # whether a changed definition has a mark such as `.only`
    source: tuple[str, str] = ("", "")  # a source file before and after, without its inline tests

    @cached_property
    def words_after(self) -> set[str]:
        return set(tokenize(self.change.after, self.language))

    @cached_property
    def comments_before(self) -> str:
        return comments_in(self.change.before, self.language)

    @cached_property
    def comments_after(self) -> str:
        return comments_in(self.change.after, self.language)


class _Version:
    """One version of a test file."""

    def __init__(self, path: str, text: str, language: Language) -> None:
        self._path = path
        self._language = language
        self._marks: dict[Block, dict[Mark, Marking]] = {}
        self._mocks: dict[Block, set[str]] = {}
        self._inheritance: dict[Block, tuple[object, ...]] = {}
        root = parse(text, language)
        self.errors = errors_in(root)
        blocks = outline(root, text, language, bool(pattern(language.test_paths).search(path)))
        self._is_source = kind_of(path) != "test"
        self._all_blocks = blocks
        self._last_of_name = {(block.parent, block.name): block for block in blocks}
        self.blocks = [block for block in blocks if self._is_test_code(block)]

    def _is_test_code(self, block: Block) -> bool:
        if not self._is_source or block.role == "test":
            return True
        return any(group.role == "group" and "cfg(test)" in group.own_text for group in [*block.enclosing, block])

    @property
    def source(self) -> str:
        if not self._is_source:
            return ""
        return "\n".join(block.own_text for block in self._all_blocks if not self._is_test_code(block))

    @cached_property
    def identities(self) -> list[tuple[object, ...]]:
        return [self._identity(block) for block in self.blocks]

    def _identity(self, block: Block) -> tuple[object, ...]:
        """Equal for two blocks that need no closer look."""
        text = block.words if block.children else block.text
        return block.role, text, self._is_shadowed(block), self._inherited(block.parent)

    def _inherited(self, group: Block | None) -> tuple[object, ...]:
        """The marks and mocks that apply to everything in the group."""
        if group is None:
            return ()
        if group not in self._inheritance:
            marks = [(mark, marking.is_conditional) for mark, marking in self._own_marks(group).items()]
            self._inheritance[group] = (*self._inherited(group.parent), *marks, *sorted(self._own_mocks(group)))
        return self._inheritance[group]

    def tokens(self, block: Block) -> Tokens:
        return tokenize(block.own_text.replace(block.name, "", 1), self._language)

    def definition(self, block: Block) -> Definition:
        groups = tuple(outer.name for outer in block.enclosing[1:])
        role = "file" if block.role == "group" else block.role
        definition = Definition(self._path, role, block.name, groups, block.line, self.tokens(block))
        definition.rows = rows_of(block, self._language)
        if role == "file":
            return definition
        body = Body(block, self._language)
        definition.assertions = body.assertions()
        definition.variables = body.variables
        scopes = [*block.enclosing, block] if role == "test" else [block]
        for scope in scopes:
            definition.mocked |= self._own_mocks(scope)
            for mark, marking in self._own_marks(scope).items():
                outer = definition.marks.get(mark, Marking(0, True))
                is_conditional = outer.is_conditional and marking.is_conditional
                definition.marks[mark] = Marking(marking.line, is_conditional)
        return definition

    def _own_marks(self, block: Block) -> dict[Mark, Marking]:
        if block not in self._marks:
            self._marks[block] = _marks_in(block, self._language)
            for child in filter(_is_set_up, block.children):
                self._marks[block] |= self._own_marks(child)
            if self._is_shadowed(block):
                self._marks[block]["shadowed"] = Marking(self._last_of_name[block.parent, block.name].line, False)
        return self._marks[block]

    def _is_shadowed(self, block: Block) -> bool:
        is_function = block.role == "test" and block.nodes[-1].kind() not in self._language.calls
        return is_function and self._language.later_name_wins and self._last_of_name[block.parent, block.name] != block

    def _own_mocks(self, block: Block) -> set[str]:
        """The names that are mocked. "*" stands for the module that the file is named after."""
        if not self._language.mocks and self._language.module_mock == NOTHING:
            return set()
        if block not in self._mocks:
            subject = PurePosixPath(self._path).name.partition(".")[0]
            mocked = _mocked_in(block.own_lines, subject, self._language)
            self._mocks[block] = set(mocked).union(*map(self._own_mocks, filter(_is_set_up, block.children)))
        return self._mocks[block]


def read_changed_tests(change: FileChange, language: Language) -> ChangedTests:
    before = _Version(change.path, change.before, language)
    after = _Version(change.path, change.after, language)
    # Grammars lag behind their languages. What the grammar stumbled on in both versions hides no change.
    if after.errors - before.errors or (before.errors - after.errors and not change.is_deleted):
        raise UnparsableError
    old_blocks, _ = _partition(before, after)
    new_blocks, unchanged = _partition(after, before)
    result = ChangedTests(change, language, source=(before.source, after.source))
    result.before = [before.definition(block) for block in old_blocks]
    result.after = [after.definition(block) for block in new_blocks]
    result.had_tests = any(block.role == "test" for block in before.blocks)
    if language.focus != NOTHING:
        changed_code = bare_code("\n".join(block.own_text for block in new_blocks), language)
        result.may_focus = bool(pattern(language.focus).search(changed_code))
    result.asserting_helpers = {found.name for found in result.after if found.role == "helper" and found.assertions}
    used = {token for definition in result.before + result.after for token in definition.tokens}
    for block in unchanged:
        if block.role == "helper" and block.name in used and Body(block, language).assertions():
            result.asserting_helpers.add(block.name)
    new_names = {definition.name for definition in result.after}
    missing = {old.tokens for old in result.before if old.role == "test" and old.name not in new_names}
    if missing:
        result.duplicates = missing.intersection(after.tokens(block) for block in unchanged if block.role == "test")
    return result


class FinalTests:
    """The definitions in a file as it is now. Each is read when it is first asked for."""

    def __init__(self, change: FileChange, language: Language) -> None:
        version = _Version(change.path, change.after, language)
        blocks = [] if version.errors else version.blocks
        self._texts = {block: block.text.replace("\\", "") for block in blocks}  # as tokens have it
        self._definition = cache(version.definition)

    def with_word(self, word: str) -> list[Definition]:
        return [self._definition(block) for block, text in self._texts.items() if word in text]


def _partition(version: _Version, other: _Version) -> tuple[list[Block], list[Block]]:
    """The version's blocks that the other lacks, and those that it has too."""
    available = Counter(other.identities)
    differing = []
    shared = []
    for block, identity in zip(version.blocks, version.identities, strict=True):
        if available[identity]:
            available[identity] -= 1
            shared.append(block)
        else:
            differing.append(block)
    return differing, shared


def _is_set_up(block: Block) -> bool:
    """Whether it is a helper that runs before each test beside it."""
    return block.role == "helper" and bool(_SET_UP_NAME.fullmatch(block.name) or _SET_UP_DECORATOR.search(block.text))


@lru_cache(maxsize=_BLOCKS_KEPT)
def _mocked_in(text: str, subject: str, language: Language) -> frozenset[str]:
    code = without_comments(text, language)
    mocked = {name for mock in language.mocks for name in pattern(mock).findall(code)}
    if subject in pattern(language.module_mock).findall(code):
        mocked.add("*")
    return frozenset(mocked)


@lru_cache(maxsize=_BLOCKS_KEPT)
def _has_marks(text: str, language: Language) -> bool:
    code = bare_code(text, language)
    return any(pattern(source).search(code) for source in language.marks.values())


def _marks_in(block: Block, language: Language) -> dict[Mark, Marking]:
    code = bare_code(block.own_text, language) if _has_marks(block.own_lines, language) else ""
    marks: dict[Mark, Marking] = {}
    for mark, source in language.marks.items():
        matches = list(pattern(source).finditer(code))
        if matches:
            line = block.line + code.count("\n", 0, matches[-1].end())
            marks[mark] = Marking(line, bool(pattern(language.conditional_skip).search(code)))
    if block.role == "file" and pattern(language.file_skip).search(block.source):
        marks["not collected"] = Marking(1, False)
    return marks
