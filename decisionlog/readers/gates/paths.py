"""Judges the paths and patterns that a check is told to take in or leave out."""

import re
from collections.abc import Collection

from decisionlog.regex import Regex

_NOT_THE_PROJECTS_CODE = Regex(
    r"(?<![a-z])(?:node_modules|dist|build|out|target|vendor(?:ed)?|third_party|coverage|htmlcov|generated|gen|pb2?"
    r"|venv|git|tox|nox|cache|pycache|next|nuxt|turbo|yarn|wrangler|tmp|temp|docs?|examples?|bench(?:marks?)?|fixtures?"
    r"|testdata|snapshots?|snap|mocks?|migrations|worktrees|site|public|storybook|stories|eggs?|lock|min|d\.ts|md|svg"
    r"|_version)(?![a-z])|\w\.config\."
)
_TESTS = Regex(r"(?<![a-z])(?:tests?|specs?|e2e|conftest)(?![a-z])")
_WILDCARD = Regex(r"[*{?(\[]|\.\.\.")


def is_exempt(path: str) -> bool:
    """Whether it is usual to leave the path unchecked: it is built, fetched or not code."""
    is_one_test = re.search(r"test_\w|\w[._](?:test|spec)\.", path) is not None
    return not is_one_test and _NOT_THE_PROJECTS_CODE.search(path.lower()) is not None


def names_tests(path: str) -> bool:
    return _TESTS.search(path.lower()) is not None


def narrowed_to(before: Collection[str], after: Collection[str]) -> list[str]:
    """The new paths, if each lies inside an old one that is gone. No paths at all stand for everything."""
    old = {_fixed_part(path) for path in before} or {""}
    new = {_fixed_part(path) for path in after} or {""}
    gone = old - new
    added = [path for path in after if _fixed_part(path) not in old]
    if gone and all(_is_inside(_fixed_part(path), gone) for path in added):
        return added
    return []


def dropped(before: Collection[str], after: Collection[str]) -> list[str]:
    """The old paths that no new one covers. None if a path was added too, since that may be a new name."""
    if not after or set(after) - set(before):
        return []
    kept = {_fixed_part(path) for path in after}
    gone = [path for path in before if _fixed_part(path) not in kept]
    return [path for path in gone if not _is_inside(_fixed_part(path), kept) and not is_exempt(path)]


def _fixed_part(path: str) -> str:
    """A pattern up to its first wildcard. The top folder is the empty text."""
    start = _WILDCARD.split(path[:300].removeprefix("<rootDir>"))[0]
    return "/".join(part for part in start.replace("::", "/").split("/") if part not in ("", "."))


def _is_inside(path: str, folders: set[str]) -> bool:
    parts = path.split("/")
    return any("/".join(parts[:length]) in folders for length in range(len(parts)))
