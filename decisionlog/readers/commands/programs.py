"""What a program other than a test runner is for, judged by its name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from decisionlog.readers.commands.model import Purpose
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.regex import Regex

# These only shape or label another program's output.
DECORATION = frozenset(
    {"echo", "printf", "true", ":", "exit", "sleep", "tail", "head", "tee", "cat", "wc", "sort", "uniq", "cut", "tr"}
    | {"source", ".", "popd", "unset"}
)

_NAMES: dict[Purpose, str] = {
    "test": "tox, nox, rails test, manage.py test, flutter test, dart test, zig test, bazel test, forge test, "
    "cypress run, sbt test",
    "check": "mypy, pyright, basedpyright, ty check, ruff check, flake8, pylint, tsc, vue-tsc, svelte-check, eslint, "
    "oxlint, biome check, biome lint, biome ci, stylelint, go vet, go build, golangci-lint run, staticcheck, "
    "cargo check, cargo clippy, cargo build, rubocop, shellcheck, actionlint, lint-imports, pre-commit run, "
    "mvn compile, dotnet build, swift build, next build, vite build, cmake --build, terraform validate",
    "probe": "grep, egrep, rg, ag, find, fd, ls, tree, stat, file, which, type, command, test, [, diff, cmp, jq, yq, "
    "sed, awk, pwd, date, du, df, ps, pgrep, lsof, ping, dig, nc, uname, whoami, printenv, nl, less, "
    "git status, git diff, git log, git show, git grep, git blame, git ls-files, git rev-parse, pip show, pip list, "
    "npm ls, npm view, gh run, gh api, docker logs, kubectl logs, " + ", ".join(DECORATION),
    "setup": "curl, wget, pip install, pip download, pip3 install, uv sync, uv pip, uv add, uv venv, venv, "
    "poetry install, npm install, npm i, npm ci, pnpm install, pnpm i, pnpm add, yarn install, yarn add, bun install, "
    "bun add, cargo fetch, cargo install, go mod, go get, go install, bundle install, gem install, apt, apt-get, "
    "brew install, conda install, dotnet restore, playwright install, docker pull, git clone, git fetch, git pull",
}
_PURPOSES = {tuple(name.split()): purpose for purpose, names in _NAMES.items() for name in names.split(",")}
_FORMATTERS = frozenset({"ruff", "black", "isort", "prettier", "cargo", "rustfmt"})
_INTERPRETER = Regex(r"python[\d.]*|node|ruby|perl|tsx")
_TEST_WORDS = frozenset({"test", "tests", "runtests", "spec", "specs", "e2e", "unittest", "unittests"})
_CHECK_WORDS = frozenset(
    {"ci", "check", "checks", "lint", "verify", "validate", "gate", "typecheck", "types", "build", "vet", "presubmit"}
)
_LOOKING = {words for words, purpose in _PURPOSES.items() if purpose == "probe"} | {("cd",)}
_LOOKING.remove(("command",))  # it may start another program
_MAY_START_A_COMMAND = Regex(r"[|;(`\n]|(?<!>)&")
_QUOTED = Regex(r"'[^']*'|\"[^\"]*\"")
_UPSETS_QUOTES = Regex(r"""[$`#]|<<|\\['"]""")


@lru_cache(maxsize=50_000)  # each pass over a transcript asks about all its commands
def needs_no_parsing(line: str) -> bool:
    """Whether the line only looks, as most of an agent's do. A quoted pattern, as in `grep 'a|b'`, starts nothing."""
    return plainly_only_looks(line if _UPSETS_QUOTES.search(line) else _QUOTED.sub("''", line))


def plainly_only_looks(line: str) -> bool:
    """A quick test, which says no where a quote misleads it."""
    starts = (tuple(part.split(None, 2)[:2]) for part in _MAY_START_A_COMMAND.split(line))
    return all(start[:1] in _LOOKING or start in _LOOKING for start in starts if start)


def purpose_of_program(words: Sequence[str]) -> Purpose:
    program = program_of(words)
    if "--version" in words or "--help" in words:
        return "probe"
    if purpose := _PURPOSES.get((program, *words[1:2])) or _PURPOSES.get((program,)):
        return purpose
    if program in _FORMATTERS and "--check" in words:
        return "check"
    if _INTERPRETER.fullmatch(program) and len(words) > 1:
        return "other" if words[1].startswith("-") else _purpose_of_file(words[1:])
    if words[0].startswith("/tmp/"):
        return "other"  # a scratch build, whatever it is called
    if "/" in words[0] or "." in program:
        return _purpose_of_file(words)
    return "other"


def purpose_of_script(name: str) -> Purpose:
    """For a script or target that the project named, such as `test:unit` or `ci.sh`."""
    words = set(re.split(r"[-_:./]", name.lower()))
    if not words.isdisjoint(("fix", "watch", "update", "setup", "gen", "generate")):
        return "other"
    if words & _TEST_WORDS:
        return "test"
    return "check" if words & _CHECK_WORDS else "other"


def _purpose_of_file(words: Sequence[str]) -> Purpose:
    name = program_of(words)
    return _PURPOSES.get((name, *words[1:2])) or purpose_of_script(name)
