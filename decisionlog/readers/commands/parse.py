"""What a command line runs, and whether one command checks all that another does."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from decisionlog.readers.commands.model import Invocation, Purpose
from decisionlog.readers.commands.programs import DECORATION, purpose_of_program, purpose_of_script
from decisionlog.readers.commands.selection import RUNNERS, RunnerFlags, Selection, is_within, select
from decisionlog.readers.commands.shell import ShellCommand, join_folder, shell_commands
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.regex import Regex

_STARTS = {tuple(start.split()): runner for runner in RUNNERS for start in runner.starts.split(",")}
_ALIASES = {"mvnw": "mvn", "gradlew": "gradle", "gmake": "make"}
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_TASK_RUNNERS = frozenset({"make", "just", "task", "rake", "mise", "turbo", "hatch", "composer"})
_FOLDER_FLAGS = frozenset({"-C", "--directory", "--prefix", "--dir", "--cwd"})
_SCOPE_FLAGS = frozenset({"--filter", "-F", "--workspace", "-w", "-f", "--file"})
_QUIET_FLAG = Regex(r"-[sqvkrB]|-j\d*|\d+|--(?:silent|quiet|verbose|run|ci|no-color|no-print-directory|recursive)?")
_FILTERING_VARIABLES = ("PYTEST_ADDOPTS=", "GOFLAGS=", "SKIP", "TEST=", "TESTS=", "SPEC=", "SPEC_OPTS=")
_SCRIPT_FILE = Regex(r"^\S+\.sh\b|^(?:scripts?|bin)/|^(?:python|node|ruby|tsx)\S* \S+\.\w+$")
_SUBCOMMAND = Regex(r"[a-z][a-z-]*")


@lru_cache(maxsize=4096)
def parse_command(line: str, folder: str = "") -> tuple[Invocation, ...]:
    """The programs that do the line's work. `cd`, `echo`, `tail` and the like are left out, unless they are all."""
    return invocations_of(shell_commands(line, folder))


def invocations_of(commands: Sequence[ShellCommand]) -> tuple[Invocation, ...]:
    work = [command for command in commands if program_of(command.words) not in DECORATION]
    return tuple(invocation for command in work or commands for invocation in _invocations(command))


def covers(later: Invocation, earlier: Invocation) -> bool:
    """Whether `later` is the same check as `earlier`, or a wider one."""
    if not _filtering(later.environment) <= _filtering(earlier.environment):
        return False
    if (later.words, later.folder) == (earlier.words, earlier.folder):
        return True
    if later.runner or earlier.runner:
        wide = _selection(later.words, later.folder)
        narrow = _selection(earlier.words, earlier.folder)
        return bool(later.runner == earlier.runner and wide and narrow and wide.includes(narrow))
    if not later.is_check or check_name(later) != check_name(earlier):
        return False
    if _is_script(later.words):
        return later.folder == earlier.folder and set(later.words[2:]) <= set(earlier.words[2:])
    return _checks_more_files(later, earlier)


def check_name(invocation: Invocation) -> str:
    """What is run, without its arguments: "pytest", "ruff check", "npm test"."""
    if invocation.runner:
        return invocation.runner
    words = invocation.words
    program = program_of(words)
    if _is_script(words):
        return " ".join(("npm" if program in _PACKAGE_MANAGERS else program, *words[1:2]))
    if len(words) > 1 and _SUBCOMMAND.fullmatch(words[1]) and purpose_of_program((program,)) != "check":
        return f"{program} {words[1]}"
    return program


def is_project_script(invocation: Invocation) -> bool:
    """Whether the project defines what it runs, as for `make lint` or `./ci.sh`."""
    words = invocation.words
    if invocation.runner or invocation.purpose in ("probe", "setup"):
        return False
    return (
        _is_script(words) or words[0] in ("tox", "nox", "pre-commit") or bool(_SCRIPT_FILE.search(" ".join(words[:2])))
    )


def _invocations(command: ShellCommand) -> Iterator[Invocation]:
    words = command.words
    folder = command.folder
    program = _ALIASES.get(program_of(words), program_of(words))
    if program in _PACKAGE_MANAGERS or program in _TASK_RUNNERS:
        words, folder = _without_folder_flags((program, *words[1:]), folder)
    if program in _PACKAGE_MANAGERS and not _runner_of(words):
        words = _package_script(words)
    if _runner_of(words):
        yield _test_run(command, words, folder)
    elif program_of(words) in _TASK_RUNNERS:
        for task in _tasks(words):
            yield _script(command, task, folder)
    elif _is_script(words):
        yield _script(command, words, folder)
    else:
        name = words[0] if words[0].startswith("../") else words[0].removeprefix("./")
        yield _invocation(command, (name, *words[1:]), folder, purpose_of_program(words))


def _test_run(command: ShellCommand, words: tuple[str, ...], folder: str) -> Invocation:
    found = _runner_of(words)
    selection = _selection(words, folder)
    assert found and selection
    if selection.runs_nothing:
        return _invocation(command, words, folder, "probe")
    is_whole = folder in selection.targets and not selection.filters
    return _invocation(command, words, folder, "test", found[0].name, is_whole)


def _script(command: ShellCommand, words: tuple[str, ...], folder: str) -> Invocation:
    purpose = purpose_of_program(words)
    if purpose == "other":
        purpose = purpose_of_script(words[1] if len(words) > 1 else "build")
    return _invocation(command, words, folder, purpose, is_whole=words[1:] == ("test",))


def _invocation(
    command: ShellCommand,
    words: tuple[str, ...],
    folder: str,
    purpose: Purpose,
    runner: str = "",
    is_whole: bool = False,
) -> Invocation:
    return Invocation(
        words=words,
        purpose=purpose,
        runner=runner,
        folder=folder,
        environment=command.environment,
        whole_suite=is_whole and not _filtering(command.environment),
        status_masked=command.status_masked,
        output_filtered=command.output_filtered,
    )


def _runner_of(words: Sequence[str]) -> tuple[RunnerFlags, list[str]] | None:
    """The test runner that the words start, and its arguments."""
    program = _ALIASES.get(program_of(words), program_of(words))
    arguments = [word for word in words[1:] if word != "--" and not word.startswith("+")]
    if program in ("mvn", "gradle", "node", "tsx"):
        # Their goal may stand anywhere among the flags.
        goals = [word for word in arguments if (program, word) in _STARTS]
        if not goals or "-x test" in " ".join(arguments):
            return None
        return _STARTS[program, goals[0]], [word for word in arguments if word not in (*goals, "clean")]
    for length in (2, 1, 0):
        if runner := _STARTS.get((program, *arguments[:length])):
            return runner, arguments[length:]
    return None


@lru_cache(maxsize=4096)
def _selection(words: tuple[str, ...], folder: str) -> Selection | None:
    found = _runner_of(words)
    return select(found[0], found[1], folder) if found else None


def _is_script(words: Sequence[str]) -> bool:
    return words[0] in _PACKAGE_MANAGERS or words[0] in _TASK_RUNNERS


def _without_folder_flags(words: tuple[str, ...], folder: str) -> tuple[tuple[str, ...], str]:
    kept = []
    remaining = iter(words)
    for word in remaining:
        flag, has_value, value = word.partition("=")
        if flag in _FOLDER_FLAGS:
            folder = join_folder(folder, value if has_value else next(remaining, "."))
        elif word in _SCOPE_FLAGS:
            kept.append(f"{word}={next(remaining, '')}")
        else:
            kept.append(word)
    return tuple(kept), folder


def _package_script(words: tuple[str, ...]) -> tuple[str, ...]:
    """`npm run -s test` and `npm t` become `npm test`. `pnpm vitest` becomes `vitest`."""
    names = [word for word in words[1:] if not word.startswith("-") and word not in ("run", "run-script", "exec")]
    if not names:
        return words
    from_name = words[words.index(names[0], 1) :]
    is_program = _runner_of(from_name) or purpose_of_program(from_name[:2]) == "check"
    if is_program and "run" not in words[: -len(from_name)] and purpose_of_script(names[0]) == "other":
        return from_name
    options = [word for word in words[1:] if word not in (names[0], "run", "run-script")]
    name = "test" if names[0] == "t" else names[0]
    script = (words[0], name, *(word for word in options if not _QUIET_FLAG.fullmatch(word)))
    # `bun run test` is the project's script, and `bun test` is Bun's runner.
    return ("npm", *script[1:]) if _runner_of(script) else script


def _tasks(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """`make lint test` runs two tasks. Other task runners take one, and its arguments."""
    arguments = [word for word in words[1:] if word != "run" and not _QUIET_FLAG.fullmatch(word)]
    names = [word for word in arguments if not word.startswith("-") and "=" not in word]
    if words[0] not in ("make", "rake", "turbo"):
        names = names[:1]
    options = [word for word in arguments if word not in names]
    return [(words[0], name, *options) for name in names] or [(words[0], *options)]


def _filtering(environment: Sequence[str]) -> set[str]:
    return {setting for setting in environment if setting.startswith(_FILTERING_VARIABLES)}


def _checks_more_files(later: Invocation, earlier: Invocation) -> bool:
    """For a linter or a build: no new flag, which might loosen it, and at least the same files."""
    if not _flags(later) <= _flags(earlier):
        return False
    return all(any(is_within(path, outer) for outer in _paths(later)) for path in _paths(earlier))


def _flags(invocation: Invocation) -> set[str]:
    return {word for word in invocation.words if word.startswith("-") and not _QUIET_FLAG.fullmatch(word)}


def _paths(invocation: Invocation) -> list[str]:
    arguments = invocation.words[len(check_name(invocation).split()) :]
    paths = [word.removesuffix("...") or "." for word in arguments if not word.startswith("-")]
    return [join_folder(invocation.folder, path) for path in paths or ["."]]
