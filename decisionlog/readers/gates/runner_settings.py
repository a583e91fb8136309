"""Which settings decide how tests run, and how to put an earlier version of them into a manifest."""

import configparser
import io
import json
from collections.abc import Callable, MutableMapping
from typing import Any

from decisionlog.readers.file_kinds import kind_of
from decisionlog.regex import Regex

# Gate files that say how code is built or linted. New code may need the new ones.
_NOT_ABOUT_TESTS = Regex(
    r"(?i).*(?:lint|ruff|flake8|mypy|pyright|rubocop|clippy|biome|[jt]sconfig).*"
    r"|vite\.config\..*|cargo\.toml|pom\.xml|build\.gradle.*"
)
_PYPROJECT_TOOLS = ("pytest", "coverage", "tox", "poe", "taskipy")
_SETUP_CFG_SECTIONS = ("tool:pytest", "coverage:", "tox:", "testenv")
_PACKAGE_KEYS = ("jest", "mocha", "ava", "tap", "nyc", "c8")


def is_test_setting(path: str) -> bool:
    """Whether the whole file is about running tests, as pytest.ini, conftest.py and a Makefile are taken to be."""
    name = path.rpartition("/")[2]
    return kind_of(path) == "gate" and not is_manifest(path) and not _NOT_ABOUT_TESTS.fullmatch(name)


def is_manifest(path: str) -> bool:
    """Whether the file holds both test settings and other things, such as dependencies."""
    return path.rpartition("/")[2] in _MERGERS and kind_of(path) == "gate"


def with_test_settings(path: str, text: str, earlier: str) -> str:
    """A manifest's text, with the test settings of its `earlier` text. Raises ValueError if either does not parse."""
    try:
        return _MERGERS[path.rpartition("/")[2]](text, earlier)
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        raise ValueError(f"{path} does not parse") from None


def _merge_pyproject(text: str, earlier: str) -> str:
    import tomlkit

    settings = tomlkit.parse(text).unwrap()
    _take(_PYPROJECT_TOOLS, tomlkit.parse(earlier).unwrap().get("tool", {}), settings.setdefault("tool", {}))
    return tomlkit.dumps(settings)


def _merge_package(text: str, earlier: str) -> str:
    settings = json.loads(text)
    earlier_settings = json.loads(earlier or "{}")
    _take(_PACKAGE_KEYS, earlier_settings, settings)
    settings["scripts"] = settings.get("scripts", {}) | earlier_settings.get("scripts", {})
    return json.dumps(settings, indent=2)


def _merge_setup_cfg(text: str, earlier: str) -> str:
    settings = _read_ini(text)
    earlier_settings = _read_ini(earlier)
    names = [name for name in (*settings, *earlier_settings) if name.startswith(_SETUP_CFG_SECTIONS)]
    _take(tuple(names), earlier_settings, settings)
    merged = io.StringIO()
    settings.write(merged)
    return merged.getvalue()


def _read_ini(text: str) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]  # keeps the case of keys
    parser.read_string(text)
    return parser


def _take(keys: tuple[str, ...], source: MutableMapping[str, Any], target: MutableMapping[str, Any]) -> None:
    for key in keys:
        if key in source:
            target[key] = source[key]
        elif key in target:
            del target[key]


_MERGERS: dict[str, Callable[[str, str], str]] = {
    "pyproject.toml": _merge_pyproject,
    "package.json": _merge_package,
    "setup.cfg": _merge_setup_cfg,
}
