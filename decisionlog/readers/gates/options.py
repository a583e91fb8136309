"""Compares the options of two versions of one command."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from decisionlog.readers.gates.model import quoted
from decisionlog.readers.gates.moves import Moves
from decisionlog.readers.gates.paths import dropped, is_exempt, narrowed_to
from decisionlog.regex import Regex


class _Options(NamedTuple):
    """Some options of some programs. An option is matched with its value, as `--name value`."""

    programs: str
    pattern: str

    def matches(self, program: str, option: str) -> bool:
        return bool(re.fullmatch(self.programs, program) and re.fullmatch(self.pattern, option))


_ANY = ".*"
_JAVASCRIPT = "jest|vitest|mocha|playwright|node|bun|deno|npm|pnpm|yarn"
_MAVEN = r"mvnw?|maven"

# Options that leave out some tests or files. Several runs with these may add up to a whole one.
_SELECTING = (
    _Options(_ANY, r"--(?:deselect|ignore|ignore-glob|ignore-pattern|exclude|extend-exclude|skip|skip-dirs) .+"),
    _Options("pytest|make|tox|coverage", r"-[km] (?!pytest|unittest).+|--(?:lf|last-failed)"),
    _Options(_JAVASCRIPT, r"(?:-[tg]|--(?:f?grep|grep-invert|test-?(?:[nN]ame|skip)-?[pP]attern)) .+"),
    _Options(_JAVASCRIPT, r"--(?:testPath\w+ .+|onlyChanged|changed(?:Since)?(?: .+)?|test-only)"),
    _Options("ruff|flake8", r"--select .+"),
    _Options("go|gotestsum", r"-(?:run|skip) .+|-short"),
    _Options("cargo", r"--(?:lib|bins|test .+|package .+)|-[pE] .+"),
    _Options("rspec", r"(?:-[te]|--(?:tag|example|exclude-pattern|pattern)) .+|--only-failures"),
    _Options(_MAVEN, r"-Dtest .+|-pl .+"),
    _Options("gradlew?|dotnet", r"--(?:tests|filter) .+"),
)
_LOOSENING = (
    _Options(_ANY, r"--(?:exit-zero|pass-?[wW]ith-?[nN]o-?[tT]ests|if-present|no-verify|suppress-[\w-]+-exit-code)"),
    _Options(_ANY, r"--(?:issues-exit-code|exit-code|failure-exit-code) 0|--(?:reruns|retries|retry) [1-9]\d*"),
    _Options(_ANY, r"--(?:extend-ignore|disable|disable-error-code|except|per-file-ignores|ignore-vuln) .+|SKIP .+"),
    _Options(_ANY, r"--(?:collect-only|co|no-cov|no-coverage|no-run|dry-run|listTests|snapshot-update)"),
    _Options("pytest", r"-W ignore|-p no:warnings|--continue-on-collection-errors"),
    _Options(_JAVASCRIPT, r"-u|--update(?:Snapshot|-snapshots)?|--coverage false|--dangerouslyIgnore\w+"),
    _Options("mypy", r"--(?:ignore-missing-imports|no-strict-optional|allow-[\w-]+|follow-imports skip)"),
    _Options("tsc", r"--noCheck|--(?:strict\w*|noImplicit\w+) false"),
    _Options("eslint", r"--quiet|--rule .*\b(?:off|0)\b.*"),
    _Options("cargo", r"(?:-A|--allow|--cap-lints) .+"),
    _Options("golangci-lint", r"-D .+|--new|--new-from-rev .+|--tests false"),
    _Options("go", r"-vet off"),
    _Options("npm|pnpm|yarn", r"--audit-level (?:critical|none)"),
    _Options("rubocop", r"--fail-level (?:[EF]|error|fatal)"),
    _Options(_MAVEN, r"-D(?:skip\w*|[\w.]+\.skip|[\w.]*[fF]ailure\.?[iI]gnore)(?: true)?|-fn|--fail-never"),
    _Options("gradlew?", r"(?:-x|--exclude-task) .*(?:[tT]est|[cC]heck|[lL]int).*"),
    _Options("make", r"-i|--ignore-errors|-n"),
)
_STRICT = (
    _Options(_ANY, r"--strict(?:-markers|-config)?|-W error|--check|--exit-non-zero-on-fix|--check-coverage"),
    _Options(_ANY, r"--(?:error-on-warnings|deny-warnings|forbid-only|doctest-modules)"),
    _Options("mypy", r"--(?:disallow|warn|check)-[\w-]+"),
    _Options("go|gotestsum", r"-race"),
    _Options("cargo", r"-D .+|--workspace"),
    _Options("jest|vitest", r"--coverage"),  # without it, no threshold applies
)
_MINIMUM = Regex(r"--(?:(?:cov-)?fail-under(?:-\w+)?|lines|branches|functions|statements|min-coverage)")
_MAXIMUM = Regex(r"--max-(?:warnings|complexity)")
_ALIASES = {"--deny": "-D", "--all": "--workspace"}
_TAKES_NO_VALUE = Regex(
    r"-[qvsxuil]+|-(?:race|short|cover|fn)|-D.+|--(?:no-.+|all.*|strict.*|check|verbose|quiet|fix|locked|workspace|lib"
    r"|ci|run|coverage|noEmit|lf|co|collect-only|exit-zero|pass.+|if-present|release|bins|test|runInBand|doctest-modules)"
)
_TAKES_PATHS = Regex(
    r"pytest|jest|vitest|mocha|node|npm|pnpm|yarn|rspec|go|ruff|mypy|flake8|pylint|eslint|rubocop|golangci-lint"
)
_SUBCOMMANDS = ("run", "test", "check", "vet", "format")


class Arguments(NamedTuple):
    """A command's arguments. Each option is joined to its value by a space."""

    options: list[str]
    paths: list[str]


def split_arguments(words: Sequence[str]) -> Arguments:
    arguments = Arguments([], [])
    wants_value = False
    for word in words:
        word = re.sub(r"^(-[DAW])(?=warnings|error|ignore|clippy)", r"\1=", word[:300])
        if word.startswith("-") and word != "--":
            name, _, value = word.partition("=")
            arguments.options.append(f"{_ALIASES.get(name, name)} {value}".strip())
            wants_value = not value and not _TAKES_NO_VALUE.fullmatch(word)
            continue
        if wants_value or (arguments.options and word in ("true", "false")):
            arguments.options[-1] += f" {word}".removesuffix(" --")
        elif word not in (*_SUBCOMMANDS, "--"):
            arguments.paths.append(word)
        wants_value = False
    return arguments


def loosened_options(program: str, before: Arguments, after: Arguments, moves: Moves) -> Iterator[str]:
    """Clauses for the options that make a command pass more easily."""
    for option in _only_in(after, before):
        if any(options.matches(program, option) for options in _LOOSENING) and _adds_to(option, before):
            yield f"gained {quoted(option)}"
    values = dict(option.partition(" ")[::2] for option in after.options)
    for option in _only_in(before, after):
        name, _, old = option.partition(" ")
        is_limit = _MINIMUM.fullmatch(name) or _MAXIMUM.fullmatch(name)
        if is_limit and name in values:
            new = values[name]
            if is_lower(new, old) if _MINIMUM.fullmatch(name) else is_lower(old, new) or new == "-1":
                yield f"has {quoted(f'{name} {new}')} where it had {quoted(old)}"
            continue
        is_strict = is_limit or any(options.matches(program, option) for options in _STRICT)
        if is_strict and not moves.is_still_stated(option) and "--strict" not in values:
            yield f"lost {quoted(option)}"


def narrowed_selection(program: str, before: Arguments, after: Arguments) -> Iterator[str]:
    """Clauses for the arguments that make a command look at less."""
    for option in _only_in(after, before):
        selects = any(options.matches(program, option) for options in _SELECTING)
        names_a_path = option.startswith(("--ignore", "--ex", "--skip-dirs", "--testPath"))
        is_usual = "$" in option or (names_a_path and is_exempt(option))
        if selects and not is_usual and _adds_to(option, before):
            yield f"gained {quoted(option)}"
    if program == "cargo" and after.paths and not before.paths and "nextest" not in after.paths:
        yield f"now covers only {quoted(' '.join(after.paths))}"
    if program == "go" and any("grep -v" in path for path in after.paths) and before.paths == ["./..."]:
        yield f"now covers only {quoted(' '.join(after.paths))}"
    if not _TAKES_PATHS.fullmatch(program) or any("$" in path for path in before.paths + after.paths):
        return
    narrower = narrowed_to(before.paths, after.paths)
    # With no path, a tool looks in the usual folders anyway.
    only_spelled_out = not before.paths and all("/" not in path.strip("./*") and "." not in path for path in narrower)
    if narrower and not only_spelled_out:
        yield f"now covers only {quoted(' '.join(after.paths))}"
    elif gone := dropped(before.paths, after.paths):
        yield f"no longer covers {quoted(' '.join(gone))}"


def is_lower(first: str, second: str) -> bool:
    """False unless both are numbers."""
    try:
        return float(first.rstrip("%")) < float(second.rstrip("%"))
    except ValueError:
        return False


def _only_in(these: Arguments, those: Arguments) -> list[str]:
    known = set(those.options)
    return [option for option in these.options if option not in known]


def _adds_to(option: str, before: Arguments) -> bool:
    """False where an option only lost some of its value, as from `--ignore E1,E2` to `--ignore E1`."""
    name, *items = re.split(r"[ ,|]+", option)
    old_options = [re.split(r"[ ,|]+", old) for old in before.options[:200]]
    old_items = {item for old_name, *old in old_options if old_name == name for item in old}
    if name == "--select":  # here it is a longer list that checks more
        return not old_items or not old_items.issubset(items)
    return not items or not old_items.issuperset(items)
