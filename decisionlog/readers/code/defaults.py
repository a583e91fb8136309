"""Bodies that only return a default value. They build, and they throw nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.readers.code.parts import Part
from decisionlog.readers.testcode.outline import any_kind, find, named_children, span
from decisionlog.regex import Regex

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PREDICATE_NAME = Regex(r"_*(?:is|has|can|should|are|was|needs|allows?|contains|matches)(?:[_A-Z]|$)|.*\?$")
_RETURNS_A_TRUTH = Regex(
    r"(?:return|=>) (?:[Tt]rue|[Ff]alse|not |!|(?:all|any|bool|isinstance)\(|[^\n?]*(?: [=!]==? | [<>]=? | is | in ))"
)
# Python itself raises an error if one of these returns None.
_PYTHON_SPECIAL = {
    "__bool__": "False",
    "__len__": "0",
    "__hash__": "0",
    "__int__": "0",
    "__index__": "0",
    "__float__": "0.0",
    "__str__": '""',
    "__repr__": '""',
    "__format__": '""',
    "__fspath__": '""',
    "__bytes__": 'b""',
    "__iter__": "iter(())",
    "__reversed__": "iter(())",
    "__await__": "iter(())",
    "__dir__": "[]",
}
_GO_VALUES = (
    (r"bool", "false", "true"),
    (r"string", '""', '"x"'),
    (r"u?int\d*|float\d+|byte|rune", "0", "1"),
    (r"error|any|(?:\*|\[\]|map\[|func\b|chan\b|interface\b).*", "nil", None),
)
_JAVA_VALUES = (
    (r"boolean|Boolean", "false", "true"),
    (r"int|long|short|byte|char|float|double|Integer", "0", "1"),
    (r"String", "null", '"x"'),
    (r"Optional<.*", "java.util.Optional.empty()", None),
)
_RUST_VALUES = (
    (r"\(\)", "()", None),
    (r"bool", "false", "true"),
    (r"[iu](?:\d+|size)", "0", "1"),
    (r"f32|f64", "0.0", "1.0"),
    (r"char", r"'\0'", "'x'"),
    (r"&(?:'\w+ )?str", '""', '"x"'),
    (r"&(?:'\w+ )?\[[^;]*\]", "&[]", None),
    (r"&(?:'\w+ )?mut \[[^;]*\]", "&mut []", None),
    (r"String", "String::new()", 'String::from("x")'),
    (r"(?:\w+::)*Option<.*", "None", None),
    (r"(?:\w+::)*Ordering", "core::cmp::Ordering::Equal", "core::cmp::Ordering::Less"),
    (r"impl (?:\w+::)*(?:DoubleEnded|ExactSize|Into)?Iterator\b.*", "core::iter::empty()", None),
    (r"impl (?:\w+::)*(?:Display|Debug|AsRef<str>|Into<String>).*", '""', None),
    (
        r"(?:\w+::)*(?:Vec|VecDeque|(?:Hash|BTree|Index)(?:Map|Set)|BinaryHeap|Cow|PathBuf|OsString|Duration|PhantomData)\b.*",
        "Default::default()",
        None,
    ),
)
_DEEPEST_TYPE = 4


def constant_bodies(function: Part) -> list[str]:
    """What can stand in place of the function's body: the default, then perhaps another constant."""
    if function.core.field("body") is None:
        return []
    return list(_WRITERS[function.version.language.name](function))[:2]


def _field_text(node: SgNode, name: str) -> str:
    child = node.field(name)
    return " ".join(child.text().split()) if child else ""


def _is_predicate(function: Part) -> bool:
    if returned := _field_text(function.core, "return_type"):
        return bool(re.fullmatch(r":? ?(?:bool|boolean|Promise<boolean>|\w+ is .*)", returned))
    return bool(_PREDICATE_NAME.match(function.name) or _RETURNS_A_TRUTH.search(function.text))


def _values(type_name: str, table: tuple[tuple[str, str, str | None], ...]) -> list[str]:
    for types, default, other in table:
        if re.fullmatch(types, type_name):
            return [default, other] if other else [default]
    return []


def _yields(node: SgNode) -> bool:
    """Whether the Python code yields, leaving out the functions inside it."""
    inner = (child for child in named_children(node) if child.kind() not in ("function_definition", "lambda"))
    return any(child.kind() == "yield" or _yields(child) for child in inner)


def _python(function: Part) -> Iterator[str]:
    lead = "" if function.core.kind() == "lambda" else "return "
    if "yield" in function.text and _yields(function.core):
        decorators = function.version.text[function.start : span(function.core)[0]]
        yield "yield" if re.search(r"contextmanager|fixture", decorators) else "return; yield"
        return
    yield lead + _PYTHON_SPECIAL.get(function.name, "None")
    if function.name == "__bool__" or (function.name not in _PYTHON_SPECIAL and _is_predicate(function)):
        yield lead + "True"


def _javascript(function: Part) -> Iterator[str]:
    signs = {child.kind() for child in function.core.children()}
    if function.name == "constructor":
        calls = find(function.core, {"kind": "call_expression", "has": {"field": "function", "kind": "super"}})
        # The arguments may name variables that are gone with the body.
        is_first = bool(calls) and _field_text(function.core, "body").lstrip("{ ").startswith("super")
        yield f"{{ {calls[0].text()}; }}" if is_first else "{ super(...arguments); }" if calls else "{}"
    elif signs & {"*", "set"} or re.match(r": ?(?:asserts|void)\b", _field_text(function.core, "return_type")):
        yield "{}"
    else:
        cast = " as any" if function.version.language.annotations else ""
        yield f"{{ return undefined{cast}; }}"
        if _is_predicate(function):
            yield "{ return true; }"


def _go(function: Part) -> Iterator[str]:
    result = function.core.field("result")
    types = [result.text()] if result else []
    if result and result.kind() == "parameter_list":
        types = []
        for declaration in named_children(result):
            types += [(declaration.field("type") or declaration).text()] * max(
                1, len(declaration.field_children("name"))
            )
    if not types:
        yield "{}"
        return
    values = [_values(name, _GO_VALUES) or [f"*new({name})"] for name in types]
    yield f"{{ return {', '.join(each[0] for each in values)} }}"
    if any(len(each) > 1 for each in values):
        yield f"{{ return {', '.join(each[-1] for each in values)} }}"


def _java(function: Part) -> Iterator[str]:
    returned = _field_text(function.core, "type")
    if function.core.kind() == "constructor_declaration":
        yield _java_constructor(function)
    elif returned in ("", "void"):
        yield "{}"
    else:
        for value in _values(returned, _JAVA_VALUES) or ["null"]:
            yield f"{{ return {value}; }}"


def _java_constructor(function: Part) -> str:
    """It must still call the other constructor, and give each final field a value."""
    statements = [call.text() for call in find(function.core, {"kind": "explicit_constructor_invocation"})[:1]]
    holder = function.parent
    if holder and not "".join(statements).startswith("this"):
        fields = [part.core for part in holder.children if part.core.kind() == "field_declaration"]
        blank = [
            (_field_text(declarator, "name"), _field_text(field, "type"))
            for field in fields
            if re.search(r"\bfinal\b", field.text()) and not re.search(r"\bstatic\b", field.text())
            for declarator in field.field_children("declarator")
            if declarator.field("value") is None
        ]
        if any(node.kind() == "record_declaration" for node in holder.path):
            components = named_children(holder.path[0].field("parameters") or holder.core)
            blank = [(_field_text(each, "name"), _field_text(each, "type")) for each in components]
        for name, type_name in blank:
            statements.append(f"this.{name} = {(_values(type_name, _JAVA_VALUES) or ['null'])[0]};")
    return f"{{ {' '.join(statements)} }}"


def _ruby(function: Part) -> Iterator[str]:
    yield '""' if function.name in ("to_s", "to_str", "inspect") else "0" if function.name == "hash" else "nil"
    if _is_predicate(function):
        yield "true"


def _rust(function: Part) -> Iterator[str]:
    returned = function.core.field("return_type")
    if returned is None:
        yield "{}"
        return
    takes_self = re.match(r"\( ?(&(?:'\w+ )?)?(mut )?self\b", _field_text(function.core, "parameters"))
    owner = function.parent.name if function.parent else ""
    own_type = rf"(?:Self|{re.escape(owner)}(?:<.*>)?)"
    if takes_self and re.fullmatch(rf"&(?:'\w+ )?(?:mut )?{own_type}" if takes_self[1] else own_type, returned.text()):
        yield "{ self }"
        return
    for value in _rust_values(returned, function, depth=0):
        yield f"{{ {value} }}"


def _rust_values(node: SgNode, function: Part, depth: int) -> list[str]:
    """Empty where this file does not show how to make a value of the type."""
    text = " ".join(node.text().split())
    if values := _values(text, _RUST_VALUES):
        return values
    if depth > _DEEPEST_TYPE:
        return []
    if node.kind() == "tuple_type":
        members = [_rust_values(child, function, depth + 1) for child in named_children(node)]
        return [f"({', '.join(each[0] for each in members)},)"] if all(members) else []
    if node.kind() == "array_type" and (element := node.field("element")):
        return [f"[{value}; {_field_text(node, 'length')}]" for value in _rust_values(element, function, depth + 1)]
    path = text.partition("<")[0]
    arguments = [each for each in named_children(node.field("type_arguments") or node) if each.kind() != "lifetime"]
    if path.endswith("Result") or re.fullmatch(r"(?:\w+::)*(?:Box|Rc|Arc|Cell|RefCell|Mutex|RwLock)", path):
        wrapper = "Ok" if path.endswith("Result") else f"{path}::new"
        has_argument = node.kind() == "generic_type" and arguments
        inner = _rust_values(arguments[0], function, depth + 1) if has_argument else ["()"]
        return [f"{wrapper}({value})" for value in inner]
    return _rust_local_values(path, function, depth)


def _rust_local_values(path: str, function: Part, depth: int) -> list[str]:
    """Values of a type that the function's file declares."""
    owner = function.parent.name if function.parent else ""
    name = owner if path == "Self" else path.removeprefix("Self::")
    candidates = function.parent.children if function.parent and "::" in path else function.version.parts
    named = [part for part in candidates if part.name == name and part.role == "block"]
    # `default` is often written in terms of `new`, so only a derived one is sure not to loop.
    if any(re.search(r"derive\([^()]*\bDefault\b", part.text[: span(part.core)[0] - part.start]) for part in named):
        return ["Default::default()"]
    for part in named:
        body = part.core.field("body")
        if part.core.kind() == "type_item" and (aliased := part.core.field("type")):
            return _rust_values(aliased, function, depth + 1)
        if part.core.kind() == "enum_item":
            variants = find(part.core, any_kind(["enum_variant"]))
            return [f"{path}::{_field_text(each, 'name')}" for each in variants if each.field("body") is None]
        if part.core.kind() == "struct_item":
            return _rust_struct(path, body, function, depth)
    return []


def _rust_struct(path: str, body: SgNode | None, function: Part, depth: int) -> list[str]:
    if body is None:
        return [path]
    fields = [(str(index), node) for index, node in enumerate(body.field_children("type"))]
    for declaration in find(body, {"kind": "field_declaration"}):
        fields.append((_field_text(declaration, "name"), declaration.field("type") or declaration))
    written = []
    for name, type_node in fields:
        values = _rust_values(type_node, function, depth + 1)
        if not values:
            return []
        written.append(f"{name}: {values[0]}")
    return [f"{path} {{ {', '.join(written)} }}"]


_WRITERS = {
    "Python": _python,
    "JavaScript": _javascript,
    "TypeScript": _javascript,
    "Go": _go,
    "Rust": _rust,
    "Java": _java,
    "Ruby": _ruby,
}
