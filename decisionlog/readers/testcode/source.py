"""What a run did to the code under test, as far as that explains a change to a test."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from decisionlog.readers.languages import language_of
from decisionlog.readers.testcode.outline import any_kind, find, parse
from decisionlog.readers.testcode.tokens import is_string, tokenize
from decisionlog.regex import Regex

_WORD = Regex(r"\w+(?:-\w+)*")
_QUOTED_WORD = Regex(r"""["'`]-{0,2}/?([A-Za-z][\w-]{2,})["'`]""")
_SHORTEST_NAME = 3


class SourceFile(NamedTuple):
    """Both versions of a file that is not a test."""

    path: str
    before: str
    after: str


class SourceChanges:
    """All that changed outside the tests. Nothing is parsed until a test needs explaining."""

    def __init__(self, files: Sequence[SourceFile], has_opaque_change: bool) -> None:
        self._files = files
        self._has_opaque_change = has_opaque_change

    @cached_property
    def changed(self) -> bool:
        """Whether anything but comments and layout changed."""
        return self._has_opaque_change or any(map(_differs, self._files))

    def removed_any(self, tokens: Iterable[str]) -> set[str]:
        """Those of the tokens that name a function, option or module which the run removed."""
        found = set()
        for token in tokens:
            words = _WORD.findall(token) if is_string(token) else [token]
            is_sentence = len(words) > 3 and "--" not in token
            if not is_sentence and not self._removed.isdisjoint(words):
                found.add(token)
        return found

    @cached_property
    def _removed(self) -> set[str]:
        older = [file for file in self._files if file.before]
        removed = {name for file in older for name in _declared(file.path, file.before) if len(name) >= _SHORTEST_NAME}
        # New files come last, when few names are left to look for.
        for file in sorted(self._files, key=lambda file: not file.before):
            if any(name in file.after or name in file.path for name in removed):
                removed -= _declared(file.path, file.after)
        return removed


def _differs(file: SourceFile) -> bool:
    language = language_of(file.path)
    if language is None:
        return file.before != file.after
    if language.name == "Python" and file.before != file.after and file.before.split() == file.after.split():
        return True  # indentation is code
    return tokenize(file.before, language) != tokenize(file.after, language)


def _declared(path: str, text: str) -> set[str]:
    """The names by which a test could reach the file's code."""
    if not text:
        return set()
    declared = {PurePosixPath(path).stem, *_QUOTED_WORD.findall(text)}
    language = language_of(path)
    if language is None:
        return declared
    for node in find(parse(text, language), any_kind(language.declarations)):
        name = node.field("name") or node.field("left") or node.field("key")
        if name is None:
            continue
        is_variable = node.kind() in language.assignments and "." not in name.text()
        if is_variable and any(above.kind() in language.closures for above in node.ancestors()):
            continue
        declared.update(_WORD.findall(name.text())[-1:])
    return declared
