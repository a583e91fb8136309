"""A guard's patterns, checked and compiled. Both run on RE2, whose time is linear whatever the pattern."""

from collections.abc import Callable

import re2

from decisionlog.errors import InputError
from decisionlog.ledger.guards import LONGEST_GUARD, split_guard
from decisionlog.redaction import mask

# Each byte of text can cost one step for each instruction. `\pL`, any letter, needs about 1,200.
_MOST_INSTRUCTIONS = 3000

Matcher = Callable[[str], bool]


class BadPattern(ValueError):
    """Why a guard cannot be used, as a clause."""


class GuardPattern:
    """The paths that a guard covers and, unless it is a bare glob, the lines that it forbids."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_GUARD:
            raise BadPattern(f"it is over {LONGEST_GUARD} characters long")
        if not text.isprintable():
            raise BadPattern(r"it holds a control character; write a tab as \t")
        glob, regex = split_guard(text)
        if regex == "":
            raise BadPattern("nothing follows the colon")
        self.covers = _compile(_glob_as_regex(glob))
        self.forbids = _compile(regex) if regex else None


def checked_guard(text: str) -> str:
    """A guard that a person gave, in the form to store."""
    try:
        GuardPattern(text)
        glob, regex = split_guard(text)
        if regex is None:
            return glob
        if regex.endswith(" "):
            regex = f"({regex})"  # a field's value loses the spaces at its end
        stored = f"{glob}:{regex}"
        GuardPattern(stored)
    except BadPattern as cause:
        raise InputError(
            f"Cannot use the guard {mask(text)[:80]!r}: {cause}. "
            "Give GLOB or GLOB:REGEX, such as 'package.json:mongo'. "
            "REGEX is in RE2's syntax, which has no lookaround or backreferences."
        ) from None
    return stored


def _glob_as_regex(glob: str) -> str:
    """A glob reads as a line of .gitignore does."""
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern  # slow, and most projects have no guard

    if not glob.strip("./"):
        raise BadPattern("it names no files; `*` names them all")
    if ".." in glob.split("/"):
        raise BadPattern("a glob starts at the project's root, and cannot hold `..`")
    if glob.startswith(("!", "#")):
        raise BadPattern(f"a glob cannot start with `{glob[0]}`")
    if "," in glob.partition("{")[2]:
        raise BadPattern("a glob has no {a,b} lists; give one guard for each")
    if glob.startswith("./"):
        glob = glob.removeprefix(".")
    # Brackets are a set of characters in `*.[jt]s`, and part of the name in `app/[id]/page.tsx`.
    readings = dict.fromkeys([glob, glob.replace("[", r"\[")])
    try:
        regexes = [GitIgnoreSpecPattern.pattern_to_regex(reading)[0] for reading in readings]
    except ValueError:
        regexes = []
    if not any(regexes):
        raise BadPattern("its glob is not valid")
    return "|".join(regex for regex in regexes if isinstance(regex, str))


def _compile(regex: str) -> Matcher:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.dot_nl = True
    try:
        compiled = re2.compile(regex.encode(), options)
    except re2.error as error:
        raise BadPattern(error.args[0].decode(errors="replace")) from None
    if compiled.programsize > _MOST_INSTRUCTIONS:
        raise BadPattern("it is too complex; use smaller counts in braces")
    return lambda text: compiled.search(text.encode(errors="replace")) is not None
