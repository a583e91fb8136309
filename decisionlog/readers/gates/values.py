"""Says how one setting's new value is looser than its old one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from decisionlog.readers.gates.known import Kind
from decisionlog.readers.gates.model import Setting, quoted
from decisionlog.readers.gates.moves import Moves
from decisionlog.readers.gates.options import is_lower, loosened_options, narrowed_selection, split_arguments
from decisionlog.readers.gates.paths import dropped, is_exempt, names_tests, narrowed_to
from decisionlog.regex import Regex

_ON = ("true", "1", "yes", "on")
_OFF = ("false", "0", "no", "off")
_LEVELS = {
    **dict.fromkeys(("forbid", "deny", "error", "2", "strict", "true"), 3),
    **dict.fromkeys(("warn", "warning", "1", "standard"), 2),
    **dict.fromkeys(("note", "info", "information", "basic"), 1),
    **dict.fromkeys(("allow", "off", "0", "none", "false"), 0),
}
_LINES_THAT_NEVER_RUN = Regex(
    r"pragma|TYPE_CHECKING|__\w|NotImplemented|abstract|overload|Protocol|assert_never|\.\\?\."
)
_WORD = Regex(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")
_PYTHON_VERSION = Regex(r"(?:py|pypy)?[\d.{}]*(?:-.*)?|[\d{}].*|py[\d{].*")


@dataclass(frozen=True)
class ValueChange:
    """A setting's two values. None stands for a setting that is absent."""

    tool: str
    setting: Setting
    old: tuple[str, ...] | None
    new: tuple[str, ...] | None
    moves: Moves

    @property
    def name(self) -> str:
        return quoted(".".join(key for key in self.setting.keys[-2:] if key != "ini_options"))

    @property
    def was(self) -> str:
        return "".join((self.old or ())[:1]).lower()

    @property
    def now(self) -> str:
        return "".join((self.new or ())[:1]).lower()

    @property
    def is_removed(self) -> bool:
        return self.new is None and not self.moves.is_still_stated(f"{self.setting.keys[-1]} {self.was}")

    @property
    def added(self) -> list[str]:
        old = set(self.old or ())
        items = [item for item in dict.fromkeys(self.new or ()) if item not in old]
        return [item for item in items if not self.moves.came_from_elsewhere(self.setting.path, item)]

    @property
    def text(self) -> str:
        if self.new is None:
            return f"{self.name}, which was {quoted(self.was)}, was removed"
        if self.old is None:
            return f"{self.name} was set to {quoted(self.now)}"
        return f"{self.name} went from {quoted(self.was)} to {quoted(self.now)}"


def loosened_value(kind: Kind, change: ValueChange) -> Iterator[str]:
    if kind in _LISTS:
        yield from _LISTS[kind](change)
    elif _SINGLE_VALUES[kind](change):
        yield change.text


def _is_turned_off(change: ValueChange) -> bool:
    return change.now in _OFF and change.was not in _OFF


def _is_no_longer_strict(change: ValueChange) -> bool:
    if change.was in _ON:
        return change.now in _OFF or change.is_removed
    # An exception to `strict`, or to the settings that a file inherits.
    is_override = change.tool == "mypy" or change.setting.keys == ("compilerOptions", "strict")
    return is_override and _is_turned_off(change) and not names_tests(change.name)


def _is_lower_minimum(change: ValueChange) -> bool:
    return is_lower(change.now, change.was) or (change.is_removed and is_lower("0", change.was))


def _is_lower_level(change: ValueChange) -> bool:
    was = _LEVELS.get(change.was)
    now = _LEVELS.get(change.now)
    if was is not None and now is not None:
        return now < was
    if change.old is None:
        is_for_tests = any(names_tests(key) or is_exempt(key) for key in change.setting.keys[:-2])
        is_moved = change.moves.came_from_elsewhere(change.setting.path, change.setting.keys[-1])
        return not is_for_tests and not is_moved and (now == 0 or change.now == "note")
    return was == 3 and change.is_removed


def _required(change: ValueChange) -> Iterator[str]:
    new = set(change.new or ())
    gone = [item for item in change.old or () if item not in new]
    if change.tool == "pytest":
        gone = [item for item in gone if item == "error"]
    elif change.tool in ("ruff", "flake8"):  # `E` covers `E501`
        gone = [item for item in gone if "ALL" not in new and not any(item[:size] in new for size in range(1, 8))]
    elif change.added:  # renamed, or swapped for another
        return
    if change.tool == "tox":
        gone = [item for item in gone if not _PYTHON_VERSION.fullmatch(item)]
    gone = [item for item in gone if not change.moves.went_elsewhere(change.setting.path, item)]
    if gone:
        yield f"{change.name} lost {quoted(', '.join(gone))}"


def _gained(change: ValueChange, items: list[str]) -> Iterator[str]:
    # As many entries as before, each of them new or kept, is what renaming looks like.
    if items and len(change.new or ()) > len(change.old or ()):
        yield f"{change.name} gained {quoted(', '.join(items))}"


def _waived(change: ValueChange) -> Iterator[str]:
    key = change.setting.keys[-1]
    if "per-file-ignores" in change.name and (names_tests(key) or is_exempt(key) or "__init__" in key):
        return
    old = set(change.old or ())
    items = [item for item in change.added if not any(item[:size] in old for size in range(1, 8))]
    if change.tool == "coverage":
        items = [item for item in items if not _LINES_THAT_NEVER_RUN.search(item)]
    if items:
        yield f"{change.name} gained {quoted(', '.join(items))}"


def _excluded(change: ValueChange) -> Iterator[str]:
    return _gained(change, [path for path in change.added if not is_exempt(path) and not names_tests(path)])


def _excluded_tests(change: ValueChange) -> Iterator[str]:
    paths = [path for path in change.added if not is_exempt(path)]
    if change.tool == "github":
        paths = [path for path in paths if re.search(r"src|lib|test|\.(?:py|[jt]s|go|rs|rb|java)$|^\*+$", path)]
    return _gained(change, paths)


def _included(change: ValueChange) -> Iterator[str]:
    negated = [path for path in change.added if path.startswith("!") and not is_exempt(path)]
    yield from _gained(change, [path for path in negated if not names_tests(path)])
    old = [path for path in change.old or () if not path.startswith("!")]
    new = [path for path in change.new or () if not path.startswith("!")]
    if not old and not any(re.search(r"(?:test|spec)\w*/\w|^test_\w", path) for path in new):
        return  # it spells out where the files are
    if narrowed_to(old, new):
        yield f"{change.name} now covers only {quoted(', '.join(new))}"
    elif gone := dropped(old, new):
        yield f"{change.name} lost {quoted(', '.join(gone))}"


def _options(change: ValueChange) -> Iterator[str]:
    old = split_arguments(_words(change.old))
    new = split_arguments(_words(change.new))
    clauses = [*loosened_options(change.tool, old, new, change.moves), *narrowed_selection(change.tool, old, new)]
    return (f"{change.name} {clause}" for clause in clauses)


def _words(values: tuple[str, ...] | None) -> list[str]:
    words: list[str] = []
    for value in values or ():
        if value.startswith("-"):
            words += [re.sub("[\"']", "", word) for word in _WORD.findall(value[:10_000])]
        else:
            words.append(value)
    return words


_SINGLE_VALUES: dict[Kind, Callable[[ValueChange], bool]] = {
    "strict": _is_no_longer_strict,
    "strict by default": _is_turned_off,
    "lenient": lambda change: change.now in _ON and change.was not in _ON,
    "minimum": _is_lower_minimum,
    "maximum": lambda change: is_lower(change.was, change.now),
    "allowance": lambda change: is_lower(change.was or "0", change.now),
    "level": _is_lower_level,
}
_LISTS: dict[Kind, Callable[[ValueChange], Iterator[str]]] = {
    "required": _required,
    "waived": _waived,
    "included": _included,
    "excluded": _excluded,
    "excluded tests": _excluded_tests,
    "options": _options,
}
