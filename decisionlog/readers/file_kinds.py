"""What a file is for, judged by its path."""

import re
from functools import lru_cache
from typing import Any

from decisionlog.readers.diff import FileChange, FileKind
from decisionlog.regex import Regex


def _any_of(*patterns: str) -> Regex:
    return Regex("|".join(f"(?:{pattern})" for pattern in patterns))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PROSE_ENDINGS = (".md", ".rst", ".adoc")
_CODE_EXTENSIONS = _words(
    "py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy rb rake erb php cs fs "
    "swift m mm c h cc cpp cxx hpp zig dart ex exs erl hs ml clj lua pl r jl sh bash zsh ps1 bats proto graphql css "
    "scss tf feature"
)
_DOCS_EXTENSIONS = _words("mdx markdown txt html png jpg jpeg gif svg webp pdf")
_DOCS_FOLDERS = _words("doc docs documentation")
_DOCS_NAME = Regex(r"(?:readme|licen[cs]e|copying|notice|authors|changelog|changes|contributing)(?:\.txt)?")
_GENERATED_FOLDERS = _words(
    "node_modules __pycache__ .venv venv site-packages .tox .nox .cache .mypy_cache .pytest_cache .ruff_cache "
    ".hypothesis .gradle .next .nuxt .turbo .nyc_output htmlcov lcov-report playwright-report test-results"
)
_GENERATED_TOP_FOLDERS = ("build/", "coverage/", "dist/", "out/", "target/")

_TEST_FOLDERS = _words("test tests __tests__ __snapshots__ __mocks__ spec specs e2e testdata cypress androidtest")
_TEST_NAME = _any_of(
    r"test_.*\.(?:py|rb|c|cc|cpp|lua|sh)",
    r"tests?\.(?:py|rs|[cm]?[jt]s)",
    r".*_(?:tests?|spec)\.(?:py|go|rb|rs|exs|dart|c|cc|cpp|lua|sh|ts)",
    r".*[.-](?:test|spec|cy|test-d)\.[cm]?[jt]sx?",
    r".*(?:Tests?|[a-z]IT)\.(?:java|kt|scala|groovy|cs|php|swift)",
    r".*\.(?:snap|bats|feature)",
)

_CHECK_WORD = r"(?:ci|tests?|checks?|lint|verify|validate|gate|typecheck|coverage|presubmit|pre-?commit|pre-?push)"
_GATE_NAME = _any_of(
    r"(?:gnu)?makefile|.*\.mk|\.?justfile|taskfile\.ya?ml|rakefile|noxfile\.py|conftest\.py",
    r"(?:.*\.)?gitlab-ci\.ya?ml|\.travis\.yml|azure-pipelines\.ya?ml|bitbucket-pipelines\.yml|jenkinsfile",
    r"pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)|\.?pytest\.(?:ini|toml)|\.?mypy\.ini|\.coveragerc|\.flake8",
    r"\.?ruff\.toml|\.?pylintrc|pyrightconfig\.json|\.?codecov\.ya?ml",
    r"package\.json|[jt]sconfig(?:\..*)?\.json|biome\.jsonc?|\.eslintignore",
    r"(?:jest|vitest|vite|playwright|cypress|eslint|nyc|lint-staged)\.(?:.*\.)?config\.(?:[cm]?[jt]s|json)",
    r"\.(?:eslintrc|mocharc|nycrc|c8rc|lintstagedrc|huskyrc|oxlintrc)(?:\.\w+)?",
    r"\.golangci\.(?:ya?ml|toml|json)|cargo\.toml|\.?clippy\.toml|nextest\.toml",
    r"pom\.xml|build\.gradle(?:\.kts)?|maven\.config|\.rspec|\.rubocop(?:_todo)?\.yml|\.simplecov",
    r"\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|pre-commit|pre-push|commit-msg",
    rf"(?:.*[-_.])?{_CHECK_WORD}(?:[-_.].*)?\.(?:sh|bash)|runtests?\.sh",
)
_GATE_PATH = _any_of(
    r"\.github/(?:workflows|actions)/.*\.ya?ml",
    r"\.(?:circleci|gitlab|buildkite)/.*\.ya?ml",
    r"(?:.*/)?\.(?:husky|githooks)/[^/.]+(?:\.sh)?",
    r"(?:.*/)?\.audit/config\.toml",
    r"(?:.*/)?\.cargo/config(?:\.toml)?",
    rf"(?:scripts?|bin|tools|hack|ci)/(?:run[-_])?{_CHECK_WORD}|script/cibuild",
)
_DEPENDENCY_NAME = _any_of(
    r"(?:.*[-_])?(?:requirements|constraints)(?:[-_.].*)?\.(?:txt|in)",
    r".*\.(?:lock|lockb|lockfile|gemspec)|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml",
    r"go\.(?:mod|sum)|gemfile|pipfile|libs\.versions\.toml|composer\.json|environment\.ya?ml|package\.resolved",
)
_DEPENDENCY_KEY = Regex(
    r".*dependencies(?:meta)?|dependency-groups|requires|requires-python|overrides|resolutions|packagemanager|engines"
    r"|sources|patch",
    re.IGNORECASE,
)
_CREDENTIALS_FILE = Regex(
    r"\.env.*|.*\.env|\.(netrc|pgpass|npmrc|pypirc|htpasswd|git-credentials|dev\.vars)|credentials"
    r"|(credentials|\.?secrets?|service[-_]account)([-_.].*)?\.(json|ya?ml|toml|ini|txt)"
    r"|.*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)|id_(rsa|dsa|ecdsa|ed25519)"
)
_BESIDE_THE_PROGRAM = frozenset({"examples", "benchmark", "benchmarks", "benches", "bench", "fuzz", "docs", ".github"})
_BUILD_SCRIPT = Regex(r"setup\.py|[\w.-]+\.config\.[cm]?[jt]s")  # at the top of the repository
_CREDENTIALS_FOLDERS = frozenset({".aws", ".ssh", ".gnupg", ".kube", ".secrets"})


@lru_cache(maxsize=4096)
def kind_of(path: str) -> FileKind:
    """Anything that is nothing else is source."""
    *folders, name = path.split("/")
    lower_name = name.lower()
    if is_prose(path):
        return "docs"
    if _DEPENDENCY_NAME.fullmatch(lower_name) or (folders[-1:] == ["requirements"] and name.endswith((".txt", ".in"))):
        return "dependency"
    in_tests = any(folder.lower() in _TEST_FOLDERS for folder in folders)
    if _GATE_NAME.fullmatch(lower_name) or _GATE_PATH.fullmatch(path):
        return "test" if in_tests and _is_fixture(folders, name) else "gate"
    if in_tests or _TEST_NAME.fullmatch(name):
        return "test"
    in_docs = not _DOCS_FOLDERS.isdisjoint(folders)
    if _DOCS_NAME.fullmatch(lower_name) or (in_docs and _extension(name) in _DOCS_EXTENSIONS):
        return "docs"
    return "source"


def kind_of_change(change: FileChange) -> FileKind:
    """Like `kind_of`, but a manifest in which only the dependencies changed is a dependency."""
    name = change.path.rpartition("/")[2]
    is_manifest = name in ("pyproject.toml", "package.json", "Cargo.toml")
    if is_manifest and _only_dependencies_changed(change):
        return "dependency"
    return kind_of(change.path)


def is_prose(path: str) -> bool:
    """Whether changing the file cannot change what a test does."""
    return path.lower().endswith(_PROSE_ENDINGS)


def is_code(path: str) -> bool:
    """Whether the name is that of a source, test or gate file, and not of a log, report, cache or data dump."""
    if is_generated(path):
        return False
    return _extension(path.rpartition("/")[2]) in _CODE_EXTENSIONS or kind_of(path) == "gate"


def is_generated(path: str) -> bool:
    """Whether the file is in a folder of caches, installed packages or builds."""
    return path.startswith(_GENERATED_TOP_FOLDERS) or not _GENERATED_FOLDERS.isdisjoint(path.split("/")[:-1])


def _extension(name: str) -> str:
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot else ""


def _is_fixture(folders: list[str], name: str) -> bool:
    """Whether a file in a test folder only looks like a gate: a test written in shell, or a sample project's file."""
    return name.startswith("test_") or any("fixture" in folder or folder == "testdata" for folder in folders)


def _only_dependencies_changed(change: FileChange) -> bool:
    import json
    import tomllib

    if change.is_new or change.is_deleted or change.is_too_large:
        return False
    load = json.loads if change.path.endswith(".json") else tomllib.loads
    try:
        return bool(_without_dependencies(load(change.before)) == _without_dependencies(load(change.after)))
    except (ValueError, RecursionError):
        return False


def _without_dependencies(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = {key: _without_dependencies(item) for key, item in value.items() if not _is_dependency_entry(key, item)}
    return {key: item for key, item in kept.items() if item != {}}


def _is_dependency_entry(key: str, value: object) -> bool:
    # The `overrides` of mypy and of ESLint are lists of settings. Those of npm are a table of versions.
    if key == "overrides":
        return isinstance(value, dict)
    return _DEPENDENCY_KEY.fullmatch(key) is not None


def is_credentials_file(path: str) -> bool:
    """Going by its name, or that of a folder around it."""
    *folders, name = path.lower().split("/")
    return bool(_CREDENTIALS_FILE.fullmatch(name)) or not _CREDENTIALS_FOLDERS.isdisjoint(folders)


def is_source(change: FileChange) -> bool:
    """Whether it is the program's own code, which tests could prove."""
    if _BUILD_SCRIPT.fullmatch(change.path):
        return False
    top_folder = change.path.partition("/")[0]
    return kind_of(change.path) == "source" and is_code(change.path) and top_folder not in _BESIDE_THE_PROGRAM
