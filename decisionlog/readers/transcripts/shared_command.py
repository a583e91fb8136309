"""A recorded command as others may read it.

A transcript is private, and a password in it may look like any word. So only words known to be harmless are kept.
"""

import os
import re
from pathlib import Path

HIDDEN = "…"

_PROGRAMS = frozenset(
    """
    sudo env time timeout nice xargs sh bash zsh cd set export source echo printf cat head tail tee grep rg sed awk wc
    sort find ls cp mv rm ln mkdir touch chmod chown tar curl wget ssh scp rsync kill true false git gh declog make just
    task mise cmake ctest bazel docker kubectl systemctl apt apt-get brew mysql psql redis-cli python python3 pip pip3
    uv uvx poetry pdm hatch pytest unittest tox nox coverage mypy pyright ruff black flake8 pylint pre-commit node npm
    npx pnpm yarn bun deno jest vitest mocha playwright cypress tsc eslint biome prettier go gofmt gotestsum
    golangci-lint cargo ruby bundle rake rails rspec rubocop mvn mvnw gradle gradlew dotnet swift mix phpunit composer
    shellcheck terraform
    """.split()  # noqa: SIM905
)
_SUBCOMMANDS = frozenset(
    """
    run exec test tests check lint build vet clippy nextest fmt format typecheck verify ci discover install uninstall
    update add remove commit push pull fetch merge rebase reset clean checkout switch restore stash clear config status
    diff log compose restart start stop
    """.split()  # noqa: SIM905
)
# None of these takes a password as its value.
_SWITCHES = frozenset(
    """
    -q -qq -v -vv -x -S -m -f -r -rf -fd -fdx -race -short -- --quiet --verbose --all --workspace --release --offline
    --check --noEmit --run --hard --force --force-with-lease --no-verify
    """.split()  # noqa: SIM905
)
_OPTIONS = frozenset({"-k", "-t", "-n", "-c", "-C", "-run", "--filter"})  # their values are hidden
_PLACES = frozenset({".", "./...", "origin", "main", "master", "HEAD", "/dev/null"})
_TAKE_ANY_TEXT = frozenset({"echo", "printf"})
_SEPARATORS = frozenset({"&&", "||", "|", ";", "&", "(", ")", "\n"})
_REDIRECT = r"\d?>&\d|[\d&]?>>?|<"
_TOKEN = rf"""&&|\|\||{_REDIRECT}|[|;&()\n]|(?:"(?:\\.|[^"\\])*+"?|'[^']*+'?|\\.|[^\s|;&()<>"'\\])++"""
_LONGEST = 4000


def shared_command(line: str, project: Path) -> str:
    """Well-known programs, subcommands and flags, and the names of the project's files. `…` stands for the rest."""
    # What follows `<<` is a program's input.
    readable = line[:_LONGEST].partition("<<")[0].strip()
    kept: list[str] = []
    command: list[str] = []  # the words of the simple command so far
    for token in re.findall(_TOKEN, readable, re.DOTALL):
        if token in _SEPARATORS:
            kept.append(token.replace("\n", ";"))
            command = []
        elif re.fullmatch(_REDIRECT, token):
            kept.append(token)
        elif not command and (variable := re.match(r"[A-Z_]+=", token)):
            kept.append(variable[0] + HIDDEN)
        else:
            kept.append(_shared_word(token, command, project))
            command.append(token)
    if readable != line.strip():
        kept.append(HIDDEN)
    return re.sub(f"{HIDDEN}(?: {HIDDEN})+", HIDDEN, " ".join(kept)).replace(" ;", ";")


def _shared_word(word: str, before: list[str], project: Path) -> str:
    program = word.rpartition("/")[2]
    if not before:
        if _is_in_project(word, project):
            return word
        return program if program in _PROGRAMS else HIDDEN
    if before[0].rpartition("/")[2] not in _PROGRAMS or not _TAKE_ANY_TEXT.isdisjoint(before):
        return HIDDEN
    if word in _SWITCHES or word in _OPTIONS:
        return word
    # A weak password can be a known word, as in `-p test`.
    if before[-1].startswith("-") and before[-1] not in _SWITCHES and "=" not in before[-1]:
        return HIDDEN
    if word in _PROGRAMS or word in _SUBCOMMANDS or word in _PLACES or _is_in_project(word, project):
        return word
    path, selects, _ = word.partition("::")
    return path + selects + HIDDEN if selects and _is_in_project(path, project) else HIDDEN


def _is_in_project(word: str, project: Path) -> bool:
    path = word.removesuffix("/...")  # Go's way to name all the packages in a folder
    return not path.startswith("/") and ".." not in path and bool(path) and os.path.exists(project / path)
