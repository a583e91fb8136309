"""Finds each tool's settings in the files that can hold them."""

import re
from collections.abc import Iterator, Mapping

from decisionlog.readers.gates.documents import Table, Value, as_list, as_table, table_at, texts
from decisionlog.readers.gates.model import Setting, Settings
from decisionlog.regex import Regex

# A table in a list is named after the first of these keys that it has.
_NAMING_KEYS = ("module", "files", "includes", "artifactId", "id", "counter", "name")

# Where a file that several tools share keeps the settings of each.
PYPROJECT_TABLES = {
    "pytest": ("tool", "pytest"),
    "coverage": ("tool", "coverage"),
    "mypy": ("tool", "mypy"),
    "ruff": ("tool", "ruff"),
    "pyright": ("tool", "pyright"),
    "pylint": ("tool", "pylint"),
}
PACKAGE_TABLES = {"jest": ("jest",), "mocha": ("mocha",), "nyc": ("nyc",), "eslint": ("eslintConfig",)}
_INI_SECTION = Regex(r"(?:tool:)?(pytest|coverage|mypy|flake8|pylint|tox)(?:[-:.](.*))?")


def flatten(path: str, value: Value) -> Settings:
    gathered: dict[str, tuple[tuple[str, ...], list[str]]] = {}
    for keys, values in _leaves(value, ()):
        name = ".".join(key for key in keys if key not in ("ini_options", "overrides")).lower().replace("-", "_")
        gathered.setdefault(name, (keys, []))[1].extend(values)
    return {name: Setting(keys, tuple(values), path) for name, (keys, values) in gathered.items()}


def shared_tables(path: str, document: Value, places: Mapping[str, tuple[str, ...]]) -> dict[str, Settings]:
    tables = {tool: table_at(document, *keys) for tool, keys in places.items()}
    return {tool: flatten(path, table) for tool, table in tables.items() if table}


def ini_sections(path: str, sections: Table) -> dict[str, Settings]:
    """The tools in a file such as setup.cfg, whose sections are named like `coverage:report`."""
    tools: dict[str, Settings] = {}
    for name, section in sections.items():
        if match := _INI_SECTION.fullmatch(name):
            tool, part = match.groups()
            table = with_lists(as_table(section))
            tools.setdefault(tool, {}).update(flatten(path, {part: table} if part else table))
    return tools


def with_lists(section: Table) -> Table:
    """An INI file writes a list as text with commas or line breaks."""
    table: Table = {}
    for key, value in section.items():
        if isinstance(value, dict):
            table[key] = with_lists(value)
        elif key == "addopts":
            table[key] = value
        else:
            separator = r"\s+" if key in ("testpaths", "norecursedirs", "python_files") else r"[,\n]"
            table[key] = [item.strip() for item in re.split(separator, str(value)) if item.strip()]
    return table


def _leaves(value: Value, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*keys, key[:200]))
        return
    tables = [item for item in as_list(value) if isinstance(item, dict)]
    if texts(value) or not tables:
        yield keys, texts(value)
    for table in tables:
        names = next((texts(table[key]) for key in _NAMING_KEYS if texts(table.get(key))), [])
        # Settings for several modules are those of each one, so that adding a module is seen and no more.
        for name in names[:50] if "module" in table else names[:1]:
            yield from _leaves({key: item for key, item in table.items() if key != "module"}, (*keys, name[:200]))
        if not names:
            yield from _leaves(table, keys)
