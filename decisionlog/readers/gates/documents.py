"""Parses settings files of every syntax into one shape: tables, lists and text."""

import re
import tomllib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from ast_grep_py import SgNode

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
Table: TypeAlias = "dict[str, Value]"

MAX_DEPTH = 60
MAX_VALUES = 100_000


class UnreadableError(Exception):
    """A file cannot be examined. The message is a clause that says why."""


def as_table(value: "Value | None") -> Table:
    return value if isinstance(value, dict) else {}


def as_list(value: "Value | None") -> list[Value]:
    """A single value counts as a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def as_text(value: "Value | None") -> str:
    return value if isinstance(value, str) else ""


def texts(value: "Value | None") -> list[str]:
    """The text in a value or in its nested lists."""
    if isinstance(value, list):
        return [text for item in value for text in texts(item)]
    return [value] if isinstance(value, str) and value else []


def table_at(value: "Value | None", *keys: str) -> Table:
    for key in keys:
        value = as_table(value).get(key)
    return as_table(value)


def load(name: str, text: str) -> Value:
    """Parse a file by the ending of its name."""
    if name.endswith((".yml", ".yaml")):
        return load_yaml(text)
    if name.endswith(".toml"):
        return load_toml(text)
    if name.endswith((".ini", ".cfg", ".coveragerc", ".flake8", "pylintrc")):
        return load_ini(text)
    if name.endswith(("js", "ts")):
        return list(_literals(syntax_tree(text, "typescript", "JavaScript or TypeScript")))
    if name.endswith((".json", ".jsonc")) or text.lstrip().startswith(("{", "/")):
        return load_json(text)
    return load_yaml(text)


def load_yaml(text: str) -> Value:
    import yaml

    # The base loader makes nothing but text, lists and tables, whatever tags the file has.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        _check_yaml_size(yaml.parse(text, loader), len(text))
        return [_plain(document) for document in yaml.load_all(text, loader)][-1]
    except IndexError:
        return {}
    except yaml.YAMLError:
        raise UnreadableError("it does not parse as YAML") from None


def load_toml(text: str) -> Value:
    # tomllib's cost is quadratic in the parts of one dotted key.
    if any(line.partition("=")[0].count(".") > 1000 for line in text.split("\n")):
        raise UnreadableError("it is nested too deeply")
    try:
        return _plain(tomllib.loads(text))
    except ValueError:
        raise UnreadableError("it does not parse as TOML") from None


def load_ini(text: str) -> Value:
    import configparser

    # configparser's cost is quadratic in a run of spaces.
    text = re.sub(r"[^\S\n]{100,}", " " * 100, text)
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError):  # the latter for an indented line under a key with no value
        raise UnreadableError("it does not parse as an INI file") from None
    return {name: {key: value or "" for key, value in parser[name].items()} for name in parser.sections()}


def load_json(text: str) -> Value:
    """Read as a JavaScript expression, since many tools allow comments and trailing commas."""
    if not text.strip():
        return {}
    return next(_literals(syntax_tree(f"({text}\n)", "javascript", "JSON")), {})


def load_xml(text: str) -> Value:
    """Each element becomes a table that lists its children by tag."""
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise UnreadableError("it declares XML entities")
    try:
        return _element(ElementTree.fromstring(text))
    except (ElementTree.ParseError, ValueError):
        raise UnreadableError("it does not parse as XML") from None


def syntax_tree(text: str, language: str, title: str) -> "SgNode":
    from ast_grep_py import SgRoot

    root = SgRoot(text, language).root()
    if root.kind() == "ERROR" or root.find(kind="ERROR"):
        raise UnreadableError(f"it does not parse as {title}")
    return root


def _check_yaml_size(events: Iterator[Any], length: int) -> None:
    """Refuse a file that nests deeply, or that its aliases make huge, before it is built."""
    import yaml

    size = 0
    anchor_sizes: dict[str, int] = {}
    open_collections: list[tuple[str, int]] = []
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            size += anchor_sizes.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchor_sizes[event.anchor or ""] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor or "", size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = size - start
        if len(open_collections) > MAX_DEPTH:
            raise UnreadableError("it is nested too deeply")
        if size > 2 * length + MAX_VALUES:
            raise UnreadableError("its aliases expand too far")


def _plain(value: object) -> Value:
    if isinstance(value, dict):
        table: Table = {}
        for merged in reversed(as_list(_plain(value.get("<<", [])))):
            table.update(as_table(merged))
        return table | {str(key): _plain(item) for key, item in value.items() if key != "<<"}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value).lower() if isinstance(value, bool) else str(value)


def _literals(node: "SgNode") -> Iterator[Value]:
    """The outermost object literals under a node."""
    if node.kind() == "object":
        yield _literal(node)
        return
    for child in node.children():
        yield from _literals(child)


def _literal(node: "SgNode") -> Value:
    kind = node.kind()
    if kind == "object":
        pairs = [(child.field("key"), child.field("value")) for child in node.children() if child.kind() == "pair"]
        return {as_text(_literal(key)): _literal(value) for key, value in pairs if key and value}
    if kind == "array":
        items = [child for child in node.children() if child.is_named()]
        return [_literal(item) for item in items if item.kind() not in ("comment", "spread_element")]
    if kind in ("string", "template_string"):
        return node.text()[1:-1].replace('\\"', '"').replace("\\\\", "\\")
    return list(_literals(node)) or node.text()


def _element(element: "Element") -> Value:
    if len(element) == 0:
        return (element.text or "").strip()
    children: dict[str, list[Value]] = {}
    for child in element:
        children.setdefault(child.tag.rpartition("}")[2], []).append(_element(child))
    return dict(children)
