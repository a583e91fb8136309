"""Edits that put a change to the test: taking it back, emptying its function, and planting small faults in it.

Each gives the file's whole new text. What it does not touch stays as it is, line ends included.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial

from decisionlog.readers.code.changes import CodeChange, Comparison, Sides, compare
from decisionlog.readers.code.defaults import constant_bodies
from decisionlog.readers.code.faults import small_faults
from decisionlog.readers.code.imports import Binding, bindings_of
from decisionlog.readers.code.parts import WORD, Part, Version
from decisionlog.readers.diff import FileChange
from decisionlog.readers.testcode.outline import find, parse, span
from decisionlog.readers.testcode.tokens import bare_code, without_comments

Replacement = tuple[int, int, str]  # start, end, and the text that goes there


class NoDefault(Exception):
    """No default value can be written for an added function."""

    def __init__(self, name: str) -> None:
        super().__init__(f"no default value can be written for `{name}`")
        self.name = name


@dataclass(frozen=True)
class Fault:
    """A small fault in one line."""

    line: int
    what: str  # a clause: "`<` became `>=`"
    write: Callable[[], str]

    @property
    def text(self) -> str:
        """The whole file with the fault in it."""
        return self.write()


def taken_back(file: FileChange, changes: Collection[CodeChange]) -> str | None:
    """The file without these changes, or None if it should be absent. An added function only returns a default.

    So that the result builds, an added declaration stays while other code uses it, and a deleted function, import or
    declaration comes back with the code that used it.
    """
    comparison = compare(file)
    if not changes:
        return None if file.is_deleted else file.mark + file.after
    if comparison is None:
        return None if file.is_new else file.mark + file.before
    if file.is_deleted:
        return file.mark + file.before
    text = _Undoing(comparison, changes).text()
    return file.mark + _without_unused_imports(text, comparison.after)


def emptied(file: FileChange, change: CodeChange) -> list[str]:
    """The file with the function only returning a default, then perhaps another constant."""
    function = _final_part(file, change)
    if function is None or function.role != "function":
        return []
    return [_edited(file, function.version, _body_replaced(function, body)) for body in constant_bodies(function)]


def faults(file: FileChange, change: CodeChange) -> list[Fault]:
    """Faults in the changed lines. Those most likely to build and be noticed come first, spread over the lines."""
    part = _final_part(file, change)
    if part is None or part.role == "import":
        return []
    return [
        Fault(fault.line, fault.what, partial(_edited, file, part.version, (fault.start, fault.end, fault.text)))
        for fault in small_faults(part, set(change.changed_lines))
    ]


def _final_part(file: FileChange, change: CodeChange) -> Part | None:
    comparison = compare(file)
    return comparison.sides[change.key].new if comparison else None


def _edited(file: FileChange, version: Version, replacement: Replacement) -> str:
    text = _replaced(version.text, 0, len(version.text), [replacement])
    return file.mark + _without_unused_imports(text, version)


def _replaced(text: str, start: int, end: int, replacements: Iterable[Replacement]) -> str:
    """A stretch of the text, with the replacements made."""
    pieces = []
    for first, last, new_text in sorted(replacements, key=lambda replacement: replacement[:2]):
        pieces += [text[start:first], new_text]
        start = max(start, last)
    return "".join([*pieces, text[start:end]])


def _body_replaced(function: Part, body: str) -> Replacement:
    return *span(function.core.field("body") or function.core), body


def _without_unused_imports(text: str, original: Version) -> str:
    """Go refuses an import that nothing uses, unless it is named `_`."""
    language = original.language
    if language.name != "Go":
        return text
    qualifier = re.compile(r"(?<![\w)\]])(?<!\w\.)(\w+)\.")
    unused = set(qualifier.findall(bare_code(original.text, language)))
    unused -= set(qualifier.findall(bare_code(text, language)))
    if not unused:
        return text
    replacements = []
    for statement in find(parse(text, language), {"kind": "import_declaration"}):
        specs = find(statement, {"kind": "import_spec"})
        for spec, binding in zip(specs, bindings_of(statement, language), strict=True):
            if binding.name in unused:
                replacements.append((span(spec)[0], span(spec.field("path") or spec)[0], "_ "))
    return _replaced(text, 0, len(text), replacements)


def _indent(part: Part) -> str:
    text = part.version.text
    line = text[text.rfind("\n", 0, part.start) + 1 : part.start]
    return line[: len(line) - len(line.lstrip())]


def _must_stay(block: Part) -> bool:
    """A class does, since its added methods keep their signatures. Go and Java need their package."""
    holds_functions = block.only_holds_definitions and any(part.role != "block" for part in block.walk())
    return holds_functions or block.core.kind().startswith("package_")


class _Undoing:
    """Writes the final file with some of its changes taken back."""

    def __init__(self, comparison: Comparison, changes: Collection[CodeChange]) -> None:
        self._comparison = comparison
        self._language = comparison.after.language
        self._newline = "\r\n" if "\r\n" in comparison.after.text else "\n"
        self._bodies: dict[Part, str] = {}  # for added functions
        self._removed: set[Part] = set()  # added blocks
        self._reverted: set[Part] = set()  # edited parts, in their new version
        self._restored: set[Part] = set()  # deleted parts
        self._dropped_imports: set[Binding] = set()
        self._restored_imports: set[Binding] = set()
        for change in changes:
            self._take_back(comparison.sides[change.key])

    def _take_back(self, sides: Sides) -> None:
        old, new = sides
        if any(part and part.role == "import" for part in sides):
            self._dropped_imports.update(self._comparison.own_bindings(new))
            self._restored_imports.update(self._comparison.own_bindings(old))
        elif old and new:
            self._reverted.add(new)
        elif old:
            self._restore(old)
        elif new and new.role == "function":
            bodies = constant_bodies(new)
            if not bodies:
                raise NoDefault(new.full_name)
            self._bodies[new] = bodies[0]
        elif new and not _must_stay(new):
            self._removed.add(new)

    def _restore(self, old: Part) -> None:
        """A part whose surroundings are gone can only come back with them."""
        new_of = self._comparison.new_of
        while old.parent and old.parent not in new_of:
            old = old.parent
        if old.parent and not (old.is_member and new_of[old.parent].has_members):
            self._reverted.add(new_of[old.parent])
        self._restored.add(old)

    def text(self) -> str:
        self._keep_what_is_used()
        self._settle_imports()
        return self._written(self._comparison.after.file)

    def _words(self, text: str) -> set[str]:
        return set(WORD.findall(without_comments(text, self._language)))

    def _keep_what_is_used(self) -> None:
        """Keeps added declarations, and puts back deleted ones, as far as the resulting code names them."""
        comparison = self._comparison
        needed: dict[str, list[Part]] = defaultdict(list)
        for part in self._removed:
            for name in part.defines:
                needed[name].append(part)
        for part in self._reverted:
            if part.role == "block":
                for name in part.defines - comparison.old_of[part].defines:
                    needed[name].append(part)
        final_names = {(part.scope, name) for part in comparison.after.parts for name in part.defines}
        lost: dict[str, list[Part]] = defaultdict(list)
        for old in comparison.before.parts:
            is_redefined = any((old.scope, name) in final_names for name in old.defines)
            if old not in comparison.new_of and old.role != "import" and not is_redefined:
                for name in old.defines:
                    lost[name].append(old)

        # A name that was removed on purpose may be a common word, so only restored code can ask for it.
        restored = [*self._restored, *(comparison.old_of[part] for part in self._reverted)]
        final_imports = {binding.name for part in comparison.after.parts for binding in part.bindings}
        while restored:
            for name in self._words(restored.pop().text) - final_imports:
                for old in lost.pop(name, []):
                    self._restore(old)
                    restored.append(old)

        pending = [self._written(comparison.after.file, with_imports=False)] if needed else []
        while pending:
            for name in self._words(pending.pop()):
                for part in needed.pop(name, []):
                    if part in self._removed or (part in self._reverted and not self._only_lists(part, name)):
                        self._removed.discard(part)
                        self._reverted.discard(part)
                        pending.append(part.text)

    def _only_lists(self, part: Part, name: str) -> bool:
        """Whether the name is a key of a value, which code may ask for whether or not it is there."""
        return part.core.kind() == "object" or name in self._comparison.old_of[part].identifiers

    def _settle_imports(self) -> None:
        comparison = self._comparison
        lost = [binding for part in comparison.before.parts for binding in comparison.own_bindings(part)]
        if not lost and not self._dropped_imports:
            return
        text = self._written(comparison.after.file, with_imports=False)
        used = self._words(text)
        is_rust = self._language.name == "Rust"
        rebound = {binding.name for binding in self._restored_imports if binding.name}
        self._dropped_imports = {
            binding
            for binding in self._dropped_imports
            # A trait is used without being named, and an unused `use` does no harm.
            if binding.name not in used and not (is_rust and binding.statement.startswith("use"))
        }
        bound = {part.full_name for part in comparison.after.file.children if part.core.kind() != "impl_item"}
        for part in comparison.after.parts:
            for binding in comparison.own_bindings(part):
                if binding.name in rebound:
                    self._dropped_imports.add(binding)
                else:
                    bound.add(binding.name)
        has_old_code = bool(self._reverted or self._restored)
        for binding in lost if has_old_code else []:
            is_unnamed = binding.name not in comparison.before.words_outside_imports
            may_be_needed = is_unnamed and (is_rust or "*" in binding.statement)
            if (binding.name in used or may_be_needed) and not (binding.name and binding.name in bound):
                self._restored_imports.add(binding)
        if self._language.name == "Go":
            qualifiers = set(re.findall(r"(\w+)\.", bare_code(text, self._language)))
            self._restored_imports -= {each for each in lost if each.name and each.name not in qualifiers}

    def _written(self, part: Part, with_imports: bool = True) -> str:
        """The text that stands in place of a part of the final file."""
        text = part.version.text
        if part.role == "import":
            return self._written_import(part) if with_imports else ""
        if part in self._bodies:
            return _replaced(text, part.start, part.end, [_body_replaced(part, self._bodies[part])])
        old = self._comparison.old_of.get(part)
        replacements = []
        if old and part in self._reverted:
            if not (old.has_members and part.has_members):
                return self._old_text(old, _indent(part), with_imports)
            header = self._moved(old.version.text[old.start : span(old.core)[0]].rstrip(), old, _indent(part))
            header_end = part.start + len(text[part.start : span(part.core)[0]].rstrip())
            replacements.append((part.start, header_end, header))
        if old and old.has_members and part.has_members:
            replacements += self._insertions(old, part, with_imports)
        for child in part.children:
            if child in self._removed:
                replacements.append(self._removal(child))
            elif child.role != "test":
                replacements.append((child.start, child.end, self._written(child, with_imports)))
        return _replaced(text, part.start, part.end, replacements)

    def _removal(self, part: Part) -> Replacement:
        comma = re.compile(r"\s*,").match(part.version.text, part.end)
        is_in_class = part.parent is not None and part.parent.role != "file"
        filler = "pass" if is_in_class and self._language.name == "Python" else ""
        return part.start, comma.end() if comma else part.end, filler

    def _written_import(self, part: Part) -> str:
        kept = [binding.statement for binding in part.bindings if binding not in self._dropped_imports]
        if len(kept) == len(part.bindings):
            return part.text
        return self._statements(kept, part) or self._removal(part)[2]

    def _statements(self, statements: list[str], part: Part) -> str:
        attributes = "".join(node.text() + " " for node in part.nodes[:-1])
        return (self._newline + _indent(part)).join(attributes + statement for statement in statements)

    def _old_text(self, old: Part, indent: str, with_imports: bool) -> str:
        """The part as it was, around the functions in it as they are to be."""
        replacements = []
        for child in old.children:
            if new := self._comparison.new_of.get(child):
                written = self._moved(self._written(new, with_imports), new, _indent(child))
                replacements.append((child.start, child.end, written))
        return self._moved(_replaced(old.version.text, old.start, old.end, replacements), old, indent)

    def _moved(self, text: str, origin: Part, indent: str) -> str:
        """The text with the final file's line ends and, where that is code, with the indentation of its new place."""
        text = text.replace("\r\n", "\n")
        if self._language.name == "Python" and _indent(origin) != indent:
            text = text.replace("\n" + _indent(origin), "\n" + indent)
        return text.replace("\n", self._newline)

    def _insertions(self, old: Part, new: Part, with_imports: bool) -> list[Replacement]:
        """Puts each restored member after the one that it followed."""
        insertions = []
        comma = "," if new.path and new.core.kind() == "object" else ""
        indent = _indent(new.children[0]) if new.children else ""
        previous = None
        seen: Counter[Binding] = Counter()
        for child in old.children:
            successor = self._comparison.new_of.get(child)
            if successor and successor.parent is new:
                previous = successor
            if child.role == "import" and with_imports:
                wanted = [each for each in child.bindings if each in self._restored_imports and not seen[each]]
                seen.update(wanted)
                text = self._statements([binding.statement for binding in wanted], child)
            else:
                text = self._old_text(child, indent, with_imports) if child in self._restored else ""
            if not text:
                continue
            if previous:
                end = self._end_of_statement(previous)
                insertions.append((end, end, comma + self._newline + indent + text))
            elif new.children:
                start = new.children[0].start
                insertions.append((start, start, text + comma + self._newline + indent))
            else:
                insertions.append((new.end, new.end, self._newline + text + self._newline))
        return insertions

    def _end_of_statement(self, part: Part) -> int:
        return part.end + part.version.text.startswith(";", part.end)
