"""The names that source files offered to other code, and no longer do."""

import re
from collections.abc import Iterator, Sequence

from decisionlog.readers.code.changes import final_version, first_version, versions_of
from decisionlog.readers.code.parts import WORD, Part, Version
from decisionlog.readers.diff import FileChange, count_lines
from decisionlog.regex import Regex

_PRIVATE_PATHS = {"Python": r"(?:^|/)_(?!_init__)", "Go": r"(?:^|/)(?:internal|cmd)/"}
_EXPORT_LIST = Regex(r"(?:export\s*(?:type\s*)?|module\.exports\s*=\s*)\{([^{}()]*)\}")
_COMMENT = Regex(r"//.*|/\*[^*]*\*/")


def removed_names(files: Sequence[FileChange]) -> Iterator[tuple[str, str]]:
    """Each with its file. A name that another place gained has moved, and a class stands for its members."""
    lost = {file.path: _lost_by(file) for file in files if not file.is_new and count_lines(file)[1]}
    wanted = {_own_name(name) for names in lost.values() for name in names}
    if not wanted:
        return
    moved = {name for file in files if not wanted.isdisjoint(WORD.findall(file.after)) for name in _gained_by(file)}
    for path, names in lost.items():
        for name in sorted(names):
            if name.rpartition(".")[0] not in names and _own_name(name) not in moved:
                yield path, name


def _own_name(name: str) -> str:
    return name.rpartition(".")[2]


def _lost_by(file: FileChange) -> set[str]:
    before = first_version(file)
    after = final_version(file)
    if before is None or after is None or re.search(_PRIVATE_PATHS.get(before.language.name, "$^"), file.path):
        return set()
    lost = _offered(file.path, before) - _offered(file.path, after)
    if not lost or versions_of(file) is None:
        return set()
    if after.language.name == "Python":
        # Whatever a module binds can be imported from it.
        lost -= {_within(part, name) for part in after.parts for name in _bound_by(part)}
    # A method may now be inherited from another class of the file.
    members = {part.name for part in after.parts if part.scope and _is_public(part)}
    may_inherit = after.language.name not in ("Go", "Rust")
    return {name for name in lost if not (may_inherit and "." in name and _own_name(name) in members)}


def _gained_by(file: FileChange) -> set[str]:
    both = versions_of(file)
    if both is None:
        return set()
    before, after = both
    return set(map(_own_name, _offered(file.path, after) - _offered(file.path, before)))


def _offered(path: str, version: Version) -> set[str]:
    if version.language.name == "Go" and re.search(r"^package main\b", version.text, re.MULTILINE):
        return set()
    return set(_offered_in(version.file, is_package=path.endswith("__init__.py")))


def _offered_in(holder: Part, is_package: bool) -> Iterator[str]:
    language = holder.version.language.name
    for part in holder.children:
        if language == "Ruby" and part.text in ("private", "protected"):
            return
        if listed := _EXPORT_LIST.match(_COMMENT.sub("", part.text)):
            entries = (WORD.findall(entry.partition(":")[0]) for entry in listed[1].split(","))
            yield from (words[-1] for words in entries if words)
        elif part.role == "import":
            if part.text.startswith("pub ") or (is_package and part.text.startswith("from .")):
                yield from (name for name in _bound_by(part) if not name.startswith("_"))
        elif language == "Python" and part.name == "__all__":
            yield from re.findall(r"""["'](\w+)["']""", part.text)
        elif language == "Go" and part.role == "block":
            names = part.defines if part.text.startswith(("const", "var")) else [part.name]
            yield from (name for name in names if name[:1].isupper())
        elif part.path[0].kind() == "impl_item":
            yield from _offered_in(part, is_package)
        elif part.role != "test" and _is_public(part):
            yield part.full_name
            if part.has_members:
                yield from _offered_in(part, is_package)


def _is_public(part: Part) -> bool:
    """Going by the part alone, whatever is around it."""
    name = part.name
    if not name or name.startswith(("_", "#")) or name in ("constructor", "initialize", "default"):
        return False
    language = part.version.language.name
    modifiers = part.nodes[-1].text().partition(name)[0].split()
    if language == "Go":
        return name[0].isupper() and not part.scope[:1].islower()
    if language == "Rust":
        return "pub" in modifiers
    if language == "Java":
        return "public" in modifiers and "@Override" not in modifiers
    if language in ("Python", "Ruby"):
        return part.role == "function" or (name[0].isupper() and "." not in name)
    if part.scope:
        return {"private", "protected", "override"}.isdisjoint(modifiers)
    return part.text.startswith(("export ", "exports.", "module.exports"))


def _bound_by(part: Part) -> list[str]:
    return [binding.name for binding in part.bindings if binding.name] or [part.name]


def _within(part: Part, name: str) -> str:
    return f"{part.scope}.{name}" if part.scope else name
