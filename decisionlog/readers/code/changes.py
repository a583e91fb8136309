"""The changes that a diff makes to a source file: each function, and each block outside any function."""

import hashlib
import posixpath
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from decisionlog.readers.code.imports import Binding
from decisionlog.readers.code.parts import CLOSE, OPEN, Part, Token, Version, tokens_of
from decisionlog.readers.diff import FileChange, diff_lines, split_lines
from decisionlog.readers.languages import language_of
from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import line_of, shared_by_text
from decisionlog.readers.testcode.tokens import is_literal, pattern

Kind = Literal["added", "edited", "deleted"]

_LONGEST_LINE = 20_000  # the parser counts columns for each node, which is slow in minified code
_SIGNATURE_FIELDS = ("receiver", "type_parameters", "parameters", "parameter", "result", "return_type", "type")


@dataclass(frozen=True, eq=False)
class CodeChange:
    """A function or a block that was added, edited or deleted, or a whole file that cannot be split."""

    path: str
    name: str  # "Cart.total"; for a block what it defines, or "top level"; for a file its base name
    kind: Kind
    unit: Literal["function", "block", "file"]
    lines: tuple[int, int]  # first and last, in the final file; for a deletion, where it stood
    changed_lines: tuple[int, ...]  # the final file's lines that hold new or changed code
    only_removes: bool
    key: str  # a stored format: it survives a rebase, and edits to comments, layout and other code
    defines: frozenset[str]  # on either side
    uses: frozenset[str]  # identifiers in its new code, with those of its annotations
    used: frozenset[str]  # identifiers in its old code
    is_declaration: bool  # it only imports, exports or declares
    signature_changed: bool  # its callers only build with it
    code: tuple[str, ...] = ()  # without its layout: the new code, or what was deleted


class Sides(NamedTuple):
    """A part in both versions. It is missing from one if it was added or deleted."""

    old: Part | None
    new: Part | None


def changes_in(file: FileChange) -> list[CodeChange]:
    """In the order of the final file."""
    comparison = compare(file)
    return list(comparison.changes) if comparison else list(_whole_file(file))


@lru_cache(maxsize=32)
def compare(file: FileChange) -> "Comparison | None":
    """None for a file that cannot be split. It is slow, so first see whether one version settles the question."""
    both = versions_of(file)
    try:
        return Comparison(file.path, *both) if both else None
    except RecursionError:
        return None


def versions_of(file: FileChange) -> tuple[Version, Version] | None:
    """The file before and after. None if it cannot be split."""
    after = final_version(file)
    before = first_version(file) if after else None
    # Grammars lag behind their languages. What one stumbles on in both versions hides no change.
    return (before, after) if before and after and before.errors == after.errors else None


def first_version(file: FileChange) -> Version | None:
    return _version(file, file.before)


def final_version(file: FileChange) -> Version | None:
    return _version(file, file.after)


def _version(file: FileChange, text: str) -> Version | None:
    language = language_of(file.path)
    if language is None or file.is_too_large or file.is_binary or not file.is_utf8:
        return None
    return _split(text, language)


@shared_by_text
def _split(text: str, language: Language) -> Version | None:
    if max(map(len, text.split("\n"))) > _LONGEST_LINE:
        return None
    try:
        return Version(text, language)
    except RecursionError:
        return None


class Comparison:
    """Both versions of a file, with their parts paired."""

    def __init__(self, path: str, before: Version, after: Version) -> None:
        self._path = path
        self.before = before
        self.after = after
        self.new_of = _pair(before, after)
        self.old_of = {new: old for old, new in self.new_of.items()}
        self._places = self._places_of_deleted()
        self._bindings = {version: _bindings_in(version) for version in (before, after)}
        self._keys: Counter[str] = Counter()
        self.sides: dict[str, Sides] = {}  # by the key of the change
        every = [Sides(self.old_of.get(new), new) for new in after.parts]
        every += [Sides(old, None) for old in before.parts if old not in self.new_of]
        changes = [self._change(sides) for sides in every if self._differs(sides)]
        self.changes = sorted(changes, key=lambda change: change.lines)

    def own_bindings(self, part: Part | None) -> list[Binding]:
        """What the part imports and the other version does not."""
        if part is None:
            return []
        other = self._bindings[self.after if part.version is self.before else self.before]
        return [binding for binding in part.bindings if (part.scope, binding) not in other]

    def _bindings_that_run(self, part: Part | None) -> list[Binding]:
        bindings = self.own_bindings(part)
        if part is None or not part.version.language.annotations:
            return bindings
        return [binding for binding in bindings if not _is_for_types(binding, part.version)]

    def _differs(self, sides: Sides) -> bool:
        old, new = sides
        parts = [part for part in sides if part]
        if parts[0].role == "import":
            return any(map(self._bindings_that_run, parts))
        if old and new and (old.text == new.text or old.code == new.code):
            return False
        return not all(part.is_empty for part in parts)

    def _places_of_deleted(self) -> dict[Part, int]:
        """The line of the final file at which each deleted part stood."""
        places = {}
        last_line = max(1, len(split_lines(self.after.text)))
        line = 1
        for old in self.before.parts:
            new = self.new_of.get(old)
            if new is None:
                places[old] = min(line, last_line)
            else:
                line = new.lines[0] if new.children else new.lines[1] + 1
        return places

    def _change(self, sides: Sides) -> CodeChange:
        old, new = sides
        part = new or old
        assert part
        if part.role == "import":
            lost, gained = map(self._bindings_that_run, sides)
            old_code = sorted(binding.statement for binding in lost)
            new_code = sorted(binding.statement for binding in gained)
            defines = frozenset(binding.name for binding in lost + gained if binding.name)
            name = ", ".join(sorted(defines))
            added = _gained_tokens(old, new) if gained else []
        else:
            old_code = list(old.code if old else ())
            new_code = list(new.code if new else ())
            defines = frozenset().union(*(each.defines for each in sides if each))
            name = part.full_name if part.name else ""
            added = _gained_tokens(old, new)
        changed_lines = sorted({line for token in added for line in _lines_of(token)})
        lines = _own_lines(new) if new else (self._places[part], self._places[part])
        is_function = part.role == "function"
        change = CodeChange(
            path=self._path,
            name=name or part.scope or "top level",
            kind="edited" if old and new else "added" if new else "deleted",
            unit="function" if is_function else "block",
            lines=lines,
            changed_lines=tuple(changed_lines),
            only_removes=not added and (len(new_code) < len(old_code) or new is None),
            key=self._unique(_hash(self._path, part.full_name, *old_code, "\0", *new_code)),
            defines=defines,
            uses=new.identifiers | new.names_in_annotations if new else frozenset(),
            used=old.identifiers if old else frozenset(),
            is_declaration=not is_function and _is_declaration(sides),
            signature_changed=bool(is_function and old and new and _signature(old) != _signature(new)),
            code=tuple(new_code or old_code),
        )
        self.sides[change.key] = sides
        return change

    def _unique(self, key: str) -> str:
        """The same statement may be added twice."""
        self._keys[key] += 1
        return key if self._keys[key] == 1 else _hash(key, str(self._keys[key]))


def _bindings_in(version: Version) -> set[tuple[str, Binding]]:
    return {(part.scope, binding) for part in version.parts for binding in part.bindings}


def _is_for_types(binding: Binding, version: Version) -> bool:
    if binding.statement.startswith(("from typing ", "import typing", "import { type ")):
        return True
    return binding.name in version.words_outside_imports and not version.uses_in_code(binding.name)


def _pair(before: Version, after: Version) -> dict[Part, Part]:
    """Maps old parts to their new versions. The surest likeness goes first, and None is like nothing."""
    likenesses: list[Callable[[Part], Hashable]] = [
        lambda part: part.text,
        lambda part: (part.code, part.parent and part.parent.parent and part.parent.code),
        lambda part: part.code,
        lambda part: _signature(part) if part.role == "function" else None,
        lambda part: part.name or None,
        lambda part: _opening(part) if part.role != "function" else None,
        lambda part: part.core.kind() if part.role == "block" and not part.name else None,
    ]
    pairs = {before.file: after.file}
    pairs |= _pair_by_name(before.parts, after.parts)
    old_parts, new_parts = _left_over(before.parts, after.parts, pairs)
    for likeness in likenesses:
        waiting: dict[tuple[str, str, Hashable], deque[Part]] = defaultdict(deque)
        old_names = {(part.role, part.full_name) for part in old_parts}
        for new in new_parts:
            if (new.role, new.full_name) in old_names and (key := likeness(new)) is not None:
                waiting[new.role, new.full_name, key].append(new)
        new_names = {(role, name) for role, name, _ in waiting}
        for old in old_parts:
            if (old.role, old.full_name) not in new_names:
                continue
            if candidates := waiting.get((old.role, old.full_name, likeness(old))):
                pairs[old] = candidates.popleft()
        old_parts, new_parts = _left_over(old_parts, new_parts, pairs)
    return pairs | _pair_by_variable(old_parts, new_parts)


def _pair_by_name(old_parts: list[Part], new_parts: list[Part]) -> dict[Part, Part]:
    """Pairs the parts whose name is theirs alone in both versions, for which no code need be read."""
    old_named, new_named = map(_with_unique_names, (old_parts, new_parts))
    return {old: new_named[name] for name, old in old_named.items() if name in new_named}


def _with_unique_names(parts: list[Part]) -> dict[tuple[str, str, str], Part]:
    counts = Counter((part.role, part.full_name) for part in parts)
    unique = (part for part in parts if part.name and counts[part.role, part.full_name] == 1)
    return {(part.role, part.full_name, part.name): part for part in unique}


def _left_over(old_parts: list[Part], new_parts: list[Part], pairs: dict[Part, Part]) -> tuple[list[Part], list[Part]]:
    taken = set(pairs.values())
    return [part for part in old_parts if part not in pairs], [part for part in new_parts if part not in taken]


def _pair_by_variable(old_parts: list[Part], new_parts: list[Part]) -> dict[Part, Part]:
    """Pairs statements that declare several names and share one, since a file cannot hold both."""
    declaring = {variable: new for new in new_parts for variable in _variables(new)}
    old_of: dict[Part, Part] = {}
    for old in old_parts:
        candidates = (declaring.get(variable) for variable in _variables(old))
        if new := next((each for each in candidates if each and each not in old_of), None):
            old_of[new] = old
    return {old: new for new, old in old_of.items()}


def _variables(part: Part) -> list[tuple[str, str]]:
    is_variable = part.role == "block" and part.nodes[-1].kind() in part.version.language.variables
    if not is_variable or part.core.kind() == "object":
        return []
    return [(part.scope, name) for name in sorted(part.defines)]


def _opening(part: Part) -> Hashable:
    """What a statement without a name is known by: where it imports from, or its first words."""
    source = part.core.field("source") or part.core.field("module_name")
    if part.role == "import" and source:
        return source.text().strip("'\"")
    if part.role == "import" and part.version.language.name == "Go":
        return "import"
    if part.role == "import" and "require(" in part.text:
        return part.text.partition("require(")[2]
    return tuple(token.text for token in part.tokens if token.node)[:4]


def _signature(function: Part) -> tuple[str, ...]:
    nodes = [node for name in _SIGNATURE_FIELDS if (node := function.core.field(name))]
    nodes += [child for child in function.core.children() if child.kind() in ("async", "function_modifiers", "throws")]
    return tuple(token.text for node in nodes for token in tokens_of(node, function.version.language))


def _gained_tokens(old: Part | None, new: Part | None) -> list[Token]:
    """The tokens of the new version that the old one lacks. Where only the nesting changed, those that moved."""
    if old is None or new is None:
        return [token for token in new.tokens if token.node] if new else []
    old_lines = _by_line(old)
    new_lines = _by_line(new)
    gained: list[Token] = []
    # Lines first: a match between single tokens is often chance.
    for old_span, new_span in _differences(list(map(_texts, old_lines)), list(map(_texts, new_lines))):
        old_tokens = [token for line in old_lines[old_span] for token in line]
        new_tokens = [token for line in new_lines[new_span] for token in line]
        for _, inner_span in _differences(_texts(old_tokens), _texts(new_tokens)):
            gained += new_tokens[inner_span]
    if not gained and sum(map(len, old_lines)) == sum(map(len, new_lines)):
        for _, new_span in _differences(old.code, new.code):
            nearby = new.tokens[max(0, new_span.start - 1) : new_span.stop + 2]
            gained += [token for token in nearby if token.node]
    return gained


def _by_line(part: Part) -> list[list[Token]]:
    lines: dict[int, list[Token]] = defaultdict(list)
    for token in part.tokens:
        if token.node:
            lines[line_of(token.node)].append(token)
    return list(lines.values())


def _texts(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text for token in tokens)


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    old_start = new_start = 0
    for block in Indel.editops(old, new).as_matching_blocks():
        if block.a > old_start or block.b > new_start:
            yield slice(old_start, block.a), slice(new_start, block.b)
        old_start = block.a + block.size
        new_start = block.b + block.size


def _lines_of(token: Token) -> list[int]:
    if token.node is None:
        return []
    lines = enumerate(token.node.text().split("\n"), line_of(token.node))
    return [number for number, text in lines if text.strip()]


def _own_lines(part: Part) -> tuple[int, int]:
    """For a class, those of its header."""
    if not part.has_members:
        return part.lines
    header = part.version.text[part.start : part.core.range().start.index]
    return part.lines[0], part.lines[0] + header.rstrip().count("\n")


def _is_declaration(sides: Sides) -> bool:
    old, new = sides
    parts = [part for part in sides if part]
    language = parts[0].version.language
    if all(part.role == "import" or pattern(language.exports).match(part.text) for part in parts):
        return True
    if len(parts) == 1 and parts[0].only_holds_definitions:
        return True
    kinds = {node.kind() for part in parts for node in part.path}
    is_type = not kinds.isdisjoint(language.types) or all(part.has_members for part in parts)
    is_variable = not kinds.isdisjoint(language.variables) and all(map(_binds_a_plain_name, parts))
    if not (is_type or is_variable or all(part.only_chooses_values for part in parts)):
        return False
    if old is None or new is None:
        return True
    old_code, new_code = ([text for text in part.code if text not in (OPEN, CLOSE)] for part in (old, new))
    only_grew_or_shrank = Indel.distance(old_code, new_code) == abs(len(old_code) - len(new_code))
    if only_grew_or_shrank and old.defines != new.defines and old.core.kind() != "object":
        return True
    return is_type and list(filter(is_literal, old_code)) == list(filter(is_literal, new_code))


def _binds_a_plain_name(part: Part) -> bool:
    """False for `settings.debug = True` and `table["key"] = 1`, which change something that exists."""
    return "." not in part.name and "[" not in part.name[1:]


def _whole_file(file: FileChange) -> Iterator[CodeChange]:
    if file.before == file.after and not (file.is_new or file.is_deleted or file.is_too_large):
        return
    lines = diff_lines(file)
    added = tuple(line.after for line in lines if line.sign == "+" and line.text.strip())
    touched = [line.after for line in lines if line.sign != " "]
    last_line = max(1, len(split_lines(file.after)))
    yield CodeChange(
        path=file.path,
        name=posixpath.basename(file.path),
        kind="added" if file.is_new else "deleted" if file.is_deleted else "edited",
        unit="file",
        lines=(min([*touched, last_line]), min(max(touched), last_line)) if touched else (1, last_line),
        changed_lines=added,
        only_removes=file.is_deleted or (bool(touched) and not added and not file.is_new),
        key=_hash(file.path, *split_lines(file.before), "\0", *split_lines(file.after)),
        defines=frozenset(),
        uses=frozenset(),
        used=frozenset(),
        is_declaration=False,
        signature_changed=False,
    )


def _hash(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
