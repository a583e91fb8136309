"""Chooses the reader for a settings file by its path, and holds the short ones."""

import re
from collections.abc import Callable

from decisionlog.readers.gates import ci, tasks
from decisionlog.readers.gates.documents import (
    MAX_DEPTH,
    Table,
    UnreadableError,
    Value,
    as_table,
    load,
    load_xml,
    table_at,
    texts,
)
from decisionlog.readers.gates.model import GateFile
from decisionlog.readers.gates.pytest_hooks import read_conftest
from decisionlog.readers.gates.tools import (
    PACKAGE_TABLES,
    PYPROJECT_TABLES,
    flatten,
    ini_sections,
    shared_tables,
    with_lists,
)
from decisionlog.regex import Regex

FileReader = Callable[[str, str], GateFile]  # takes the path and the text

_GRADLE_TOKEN = Regex(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"|'[^'\n]*'|[{}\n;]|[\w.]+""")


def reader_for(path: str) -> FileReader | None:
    """None for a kind of file that nothing here reads."""
    lower_path = "/" + path.lower()
    return next((reader for pattern, reader in _READERS if pattern.search(lower_path)), None)


def _whole_file(tool: str) -> FileReader:
    return lambda path, text: GateFile(tools={tool: flatten(path, load(path, text))})


def _whole_ini_file(tool: str) -> FileReader:
    return lambda path, text: GateFile(tools={tool: flatten(path, with_lists(as_table(load(path, text))))})


def _lines_as(tool: str, key: str) -> FileReader:
    def read(path: str, text: str) -> GateFile:
        lines: list[Value] = [line.strip() for line in text.split("\n") if line.strip() and not line.startswith("#")]
        return GateFile(tools={tool: flatten(path, {key: lines})})

    return read


def _read_tsconfig(path: str, text: str) -> GateFile:
    # Several of these can share a folder, and they do not add up.
    return _whole_file(f"typescript {path}")(path, text)


def _read_pyproject(path: str, text: str) -> GateFile:
    document = load(path, text)
    gate_file = tasks.pyproject_checks(document)
    gate_file.tools = shared_tables(path, document, PYPROJECT_TABLES)
    return gate_file


def _read_shared_ini(path: str, text: str) -> GateFile:
    sections = as_table(load(path, text))
    return GateFile(tasks.tox_checks(sections), ini_sections(path, sections))


def _read_pytest_toml(path: str, text: str) -> GateFile:
    return GateFile(tools=shared_tables(path, load(path, text), {"pytest": ("pytest",)}))


def _read_package(path: str, text: str) -> GateFile:
    package = as_table(load(path, text))
    gate_file = tasks.package_checks(package)
    gate_file.tools = shared_tables(path, package, PACKAGE_TABLES)
    return gate_file


def _read_pom(path: str, text: str) -> GateFile:
    project = as_table(load_xml(text))
    project.pop("profiles", None)  # a profile, such as one for a quick build, applies only when asked for
    return GateFile(tools={"maven": flatten(path, project)})


def _read_declog(path: str, text: str) -> GateFile:
    document = load(path, text)
    checks = tasks.gate_command_checks(texts(table_at(document, "gate").get("commands")))
    return GateFile(checks, {"declog": flatten(path, document)})


def _read_rakefile(path: str, text: str) -> GateFile:
    defaults = " ".join(_ruby_statements(text, r"task\W{1,3}default\b"))
    settings: Table = {
        "default": [*re.findall(r"\b(?:spec|tests?|rubocop|standard|lint)\b", defaults)],
        "fail_on_error": [*_ruby_statements(text, r"\w{1,30}\.fail_on_error *=")],
    }
    return GateFile(tools={"rake": flatten(path, settings)})


def _read_simplecov(path: str, text: str) -> GateFile:
    settings: Table = {}
    for name in ("minimum_coverage", "minimum_coverage_by_file"):
        if numbers := re.findall(r"\d[\d.]*", " ".join(_ruby_statements(text, rf"(?:SimpleCov\.)?{name}\b"))):
            settings[name] = numbers[0]
    if filters := _ruby_statements(text, r"(?:SimpleCov\.)?add_filter\b"):
        settings["add_filter"] = [name.strip("()'\"") for name in filters]
    return GateFile(tools={"simplecov": flatten(path, settings)})


def _ruby_statements(text: str, start: str) -> list[str]:
    """The rest of each line that starts so."""
    return [rest.strip() for rest in re.findall(rf"^[ \t]*{start}([^#\n]*)", text, re.MULTILINE)]


def _read_gradle(path: str, text: str) -> GateFile:
    """Groovy has no parser here, so blocks are followed by their braces."""
    blocks: list[str] = []
    words: list[str] = []
    statements: list[Value] = []
    for token in _GRADLE_TOKEN.findall(text + "\n"):
        if token.startswith("/"):
            continue
        if token not in ("{", "}", "\n", ";"):
            words.append(token.strip("\"'"))
            continue
        if token == "{":
            blocks.append(".".join(words)[:100])
        elif words:
            statements.append({".".join([*blocks, words[0]]): [*words[1:]]})
        if token == "}":
            del blocks[-1:]
        if len(blocks) > MAX_DEPTH:
            raise UnreadableError("it is nested too deeply")
        words = []
    return GateFile(tools={"gradle": flatten(path, statements)})


_FILES: dict[str, FileReader] = {
    r"\.github/(?:workflows|actions)/.*\.ya?ml": ci.read_github,
    r"[^/]*gitlab-ci\.ya?ml|\.gitlab/.*\.ya?ml": ci.read_gitlab,
    r"\.(?:circleci|buildkite)/.*\.ya?ml|(?:\.travis|\w+-pipelines|taskfile)\.ya?ml": ci.read_other_ci,
    r"(?:gnu)?makefile|[^/]*\.mk|\.?justfile": tasks.read_makefile,
    r"\.pre-commit-config\.ya?ml": tasks.read_pre_commit,
    r"\.?lefthook\.ya?ml": tasks.read_lefthook,
    r"\.lintstagedrc[.\w]*|lint-staged\.config\.\w+": tasks.read_lint_staged,
    r"\.audit/config\.toml": _read_declog,
    r"conftest\.py": read_conftest,
    r"pyproject\.toml": _read_pyproject,
    r"setup\.cfg|(?:tox|\.?pytest|\.?mypy)\.ini|\.flake8": _read_shared_ini,
    r"\.?pytest\.toml": _read_pytest_toml,
    r"\.coveragerc": _whole_ini_file("coverage"),
    r"\.?pylintrc": _whole_ini_file("pylint"),
    r"\.?ruff\.toml": _whole_file("ruff"),
    r"pyrightconfig\.json": _whole_file("pyright"),
    r"\.?codecov\.ya?ml": _whole_file("codecov"),
    r"package\.json": _read_package,
    r"[jt]sconfig[^/]*\.json": _read_tsconfig,
    r"jest\.[^/]*": _whole_file("jest"),
    r"vite(?:st)?\.[^/]*": _whole_file("vitest"),
    r"(?:playwright|cypress)\.[^/]*": _whole_file("playwright"),
    r"\.mocharc[.\w]*": _whole_file("mocha"),
    r"\.(?:nyc|c8)rc[.\w]*|nyc\.config\.\w+": _whole_file("nyc"),
    r"\.(?:es|ox)lintrc[.\w]*|eslint\.[^/]*": _whole_file("eslint"),
    r"\.eslintignore": _lines_as("eslint", "ignores"),
    r"biome\.jsonc?": _whole_file("biome"),
    r"\.golangci\.\w+": _whole_file("golangci"),
    r"cargo\.toml|\.cargo/config\.toml|nextest\.toml": _whole_file("cargo"),
    r"pom\.xml": _read_pom,
    r"maven\.config": _lines_as("maven", "options"),
    r"build\.gradle(?:\.kts)?": _read_gradle,
    r"\.rspec": _lines_as("rspec", "options"),
    r"\.rubocop(?:_todo)?\.yml": _whole_file("rubocop"),
    r"rakefile": _read_rakefile,
    r"\.simplecov|\w+_helper\.rb": _read_simplecov,
    r"noxfile\.py": tasks.read_noxfile,
    r"[^/]*\.(?:sh|bash)|(?!jenkinsfile)[^/.]+": tasks.read_script,
}
_READERS = [(Regex(f"/(?:{pattern})$"), reader) for pattern, reader in _FILES.items()]
