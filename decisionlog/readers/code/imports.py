"""Reads an import statement as the names that it binds, so that their order and grouping make no difference."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.readers.languages.language import Language
from decisionlog.readers.testcode.outline import find, named_children

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Binding(NamedTuple):
    """One thing that is imported."""

    name: str  # empty where the statement does not say, as with `import *`
    statement: str  # one that imports only this


def bindings_of(statement: SgNode, language: Language) -> list[Binding]:
    read = _READERS.get(statement.kind(), _whole)
    if statement.kind() == "import_statement" and language.name != "Python":
        read = _javascript
    if statement.kind() == "import_declaration":
        read = _go if language.name == "Go" else _java
    return list(read(statement))


def _plain(node: SgNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def _whole(statement: SgNode) -> Iterator[Binding]:
    yield Binding("", _plain(statement).replace("'", '"'))


def _python(statement: SgNode) -> Iterator[Binding]:
    module = statement.field("module_name")
    lead = f"from {_plain(module)} import" if module else "import"
    names = statement.field_children("name")
    if not names:
        yield from _whole(statement)
    for name in names:
        bound = _plain(name.field("alias") or name).partition(".")[0]
        yield Binding(bound, f"{lead} {_plain(name)}")


def _javascript(statement: SgNode) -> Iterator[Binding]:
    parts = named_children(statement)
    if parts[0].kind() != "import_clause":
        yield Binding("", _plain(statement).replace("'", '"').removesuffix(";") + ";")
        return
    source = " ".join(map(_plain, parts[1:])).replace("'", '"')
    for clause in named_children(parts[0]):
        is_list = clause.kind() == "named_imports"
        for imported in map(_plain, named_children(clause) if is_list else [clause]):
            written = f"{{ {imported} }}" if is_list else imported
            yield Binding(imported.split()[-1], f"import {written} from {source};")


def _require(statement: SgNode) -> Iterator[Binding]:
    declarator = named_children(statement)[0]
    lead = statement.children()[0].text()
    source = _plain(declarator.field("value")).replace("'", '"')
    target = declarator.field("name") or declarator
    is_list = target.kind() == "object_pattern"
    for imported in map(_plain, named_children(target) if is_list else [target]):
        written = f"{{ {imported} }}" if is_list else imported
        yield Binding(imported.rpartition(":")[2].strip(), f"{lead} {written} = {source};")


def _go(statement: SgNode) -> Iterator[Binding]:
    for spec in find(statement, {"kind": "import_spec"}):
        path = re.sub(r"[/.]v\d+$", "", _plain(spec.field("path")).strip('"`'))
        usual_name = re.sub(r"^go-|[-.]go$", "", path.rpartition("/")[2])
        name = _plain(spec.field("name")) or usual_name
        yield Binding(name.strip("_."), f"import {_plain(spec)}")


def _java(statement: SgNode) -> Iterator[Binding]:
    text = _plain(statement)
    yield Binding(text.rpartition(".")[2].strip("*; "), text)


def _rust(statement: SgNode) -> Iterator[Binding]:
    lead = statement.text().partition("use")[0]
    for path in _rust_paths(statement.field("argument") or statement):
        path = re.sub(r"::self\b", "", path)
        name = re.split(r"::| as ", path)[-1]
        yield Binding("" if name in ("*", "_") else name, f"{lead}use {path};")


def _rust_paths(node: SgNode) -> Iterator[str]:
    if node.kind() == "use_list":
        for child in named_children(node):
            yield from _rust_paths(child)
    elif node.kind() == "scoped_use_list":
        prefix = _plain(node.field("path"))
        for path in _rust_paths(named_children(node)[-1]):
            yield f"{prefix}::{path}"
    else:
        yield _plain(node)


_READERS = {
    "import_statement": _python,
    "import_from_statement": _python,
    "use_declaration": _rust,
    "lexical_declaration": _require,
    "variable_declaration": _require,
}
