"""The dependencies that a manifest declares. Lock files are left alone: they list what others depend on too."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from decisionlog.readers.file_kinds import kind_of
from decisionlog.readers.gates.documents import Value, as_list, as_table, as_text, load, load_xml, table_at, texts
from decisionlog.regex import Regex

Declared = Iterator[tuple[str, str]]  # each name, with the versions that it allows

_REQUIREMENT = Regex(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:([<>=!~(][^;#]*)|[@;#\\]|$)")
_SETUP_PY = Regex(r"install_requires\s*=\s*\[((?:[^\[\]]|\[[\w, -]*\])*)\]")
_GO = Regex(r"^(?:require)?[ \t]*([\w.~/-]+?)(?:[/.]v\d+)? (v\d\S*)[ \t]*(?://(?! indirect).*)?$", re.MULTILINE)
_GO_OTHER_LISTS = Regex(r"^(?:replace|exclude|retract) \([^)]*", re.MULTILINE)
_GEM = Regex(r"""^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["'](?:, *["']([^"']*))?""", re.MULTILINE)
_GRADLE = Regex(r"""^[ \t]*\w+[ (]+(?:platform\()?["']([\w.-]+:[\w.-]+)(?::([^"']*))?["']""", re.MULTILINE)
_VERSION = Regex(r"(?:^|[\s,(\[@])(<=?|!=|[>=~^]*)\s*v?(\d+)(?:\.(\d+))?")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def is_manifest(path: str) -> bool:
    return _reader(path) is not None


def dependencies_in(path: str, text: str) -> dict[str, set[str]]:
    """Each name, with the major versions that are given for it. Raises UnreadableError."""
    read = _reader(path)
    majors: dict[str, set[str]] = defaultdict(set)
    for name, allowed in read(text.replace("\r\n", "\n")) if read and text.strip() else ():
        majors[name].update(_major(allowed))
    return dict(majors)


def _major(allowed: str) -> list[str]:
    """That of the lowest version allowed, if one is given. Before 1.0, the minor number counts as major."""
    for operator, major, minor in _VERSION.findall(allowed):
        if not operator.startswith(("<", "!")):
            return [f"0.{minor}" if major == "0" and minor else major]
    return []


def _reader(path: str) -> Callable[[str], Declared] | None:
    name = path.rpartition("/")[2]
    if name.endswith((".txt", ".in")) and kind_of(path) == "dependency" and "constraints" not in name:
        return _requirements
    return _gems if name.endswith(".gemspec") else _READERS.get(name)


def _python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _requirements(text: str) -> Declared:
    for line in text.split("\n"):
        if match := _REQUIREMENT.match(line.strip()):
            yield _python_name(match[1]), match[2] or ""


def _versions(table: Value) -> Declared:
    """Reads a table whose values are versions, or tables that hold one."""
    for name, value in as_table(table).items():
        yield name, as_text(value) or as_text(as_table(value).get("version"))


def _pyproject(text: str) -> Declared:
    document = load("pyproject.toml", text)
    lists = [
        table_at(document, "project").get("dependencies", []),
        table_at(document, "tool", "uv").get("dev-dependencies", []),
        *table_at(document, "project", "optional-dependencies").values(),
        *table_at(document, "dependency-groups").values(),
    ]
    yield from _requirements("\n".join(texts(lists)))
    poetry = table_at(document, "tool", "poetry")
    for group in (poetry, *table_at(poetry, "group").values()):
        for key in ("dependencies", "dev-dependencies"):
            declared = _versions(table_at(group, key))
            yield from ((_python_name(name), allowed) for name, allowed in declared if name != "python")


def _setup_cfg(text: str) -> Declared:
    document = load("setup.cfg", text)
    required = table_at(document, "options").get("install_requires", "")
    return _requirements("\n".join(texts([required, *table_at(document, "options.extras_require").values()])))


def _setup_py(text: str) -> Declared:
    listed = "".join(_SETUP_PY.findall(text))
    return _requirements("\n".join(quoted for _, quoted in re.findall(r"""(["'])(.*?)\1""", listed)))


def _package_json(text: str) -> Declared:
    document = load("package.json", text)
    for key in _NPM_TABLES:
        yield from _versions(table_at(document, key))


def _cargo(text: str) -> Declared:
    document = load("Cargo.toml", text)
    for holder in (document, table_at(document, "workspace"), *table_at(document, "target").values()):
        for key in _CARGO_TABLES:
            yield from _versions(table_at(holder, key))


def _go_mod(text: str) -> Declared:
    yield from _GO.findall(_GO_OTHER_LISTS.sub("", text))


def _gems(text: str) -> Declared:
    yield from _GEM.findall(text)


def _gradle(text: str) -> Declared:
    yield from _GRADLE.findall(text)


def _pom(text: str) -> Declared:
    def child(element: Value, tag: str) -> Value:
        return next(iter(as_list(as_table(element).get(tag))), "")

    project = load_xml(text)
    for holder in (project, child(project, "dependencyManagement")):
        for entry in as_list(as_table(child(holder, "dependencies")).get("dependency")):
            group, artifact, version = (as_text(child(entry, tag)) for tag in ("groupId", "artifactId", "version"))
            if version.startswith("${"):
                version = as_text(child(child(project, "properties"), version[2:-1]))
            yield f"{group}:{artifact}", version


_READERS: dict[str, Callable[[str], Declared]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "Gemfile": _gems,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    "pom.xml": _pom,
}
