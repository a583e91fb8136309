"""Programs that only start another one, such as `timeout 60`, `uv run` and `sh -c`."""

from collections.abc import Sequence
from typing import NamedTuple

from decisionlog.regex import Regex

_ASSIGNMENT = Regex(r"[A-Za-z_]\w*=")
_PYTHON = Regex(r"(?:python|pypy)[\d.]*|py")
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
_FOLDER_FLAGS = frozenset({"-C", "--directory", "--chdir"})
_MOST_WRAPPERS = 20

# Each wrapper's words, and those of its flags that take a value.
_WRAPPERS: dict[tuple[str, ...], str] = {
    ("env",): "-u -C --chdir",
    ("time",): "-f -o",
    ("timeout",): "-k -s",
    ("gtimeout",): "-k -s",
    ("nice",): "-n",
    ("nohup",): "",
    ("exec",): "",
    ("sudo",): "-u -g",
    ("stdbuf",): "",
    ("xvfb-run",): "-s",
    ("cross-env",): "",
    ("uvx",): "--with --from --python -p",
    ("uv", "run"): "--with --extra --group --python -p --project --package --directory --env-file",
    ("poetry", "run"): "",
    ("pipenv", "run"): "",
    ("pdm", "run"): "",
    ("pixi", "run"): "-e",
    ("conda", "run"): "-n -p",
    ("coverage", "run"): "--source --rcfile",
    ("bundle", "exec"): "",
    ("npx",): "-p --package",
    ("bunx",): "",
    ("npm", "exec"): "",
    ("pnpm", "exec"): "",
    ("pnpm", "dlx"): "",
    ("yarn", "exec"): "",
    ("c8",): "",
    ("nyc",): "",
}
# These run what follows `--`.
_BEFORE_DASHES = frozenset({("declog", "exec"), ("mise", "exec"), ("mise", "x"), ("op", "run"), ("doppler", "run")})


class Unwrapped(NamedTuple):
    """A command without its wrappers, and what they set for it."""

    words: tuple[str, ...]
    wrappers: tuple[str, ...]
    environment: tuple[str, ...]
    folder: str


class Script(NamedTuple):
    """The text after `sh -c`, and the options that it runs under."""

    text: str
    errexit: bool
    pipefail: bool


def program_of(words: Sequence[str]) -> str:
    """The first word without its folder."""
    return words[0].rpartition("/")[2]


def unwrap(words: Sequence[str]) -> Unwrapped:
    rest = list(words)
    wrappers: list[str] = []
    environment: list[str] = []
    folder = ""
    while rest and len(wrappers) < _MOST_WRAPPERS:
        program = program_of(rest)
        head = (program, *rest[1:2])
        wrapper = head if head in _WRAPPERS else (program,)
        if head in _BEFORE_DASHES and "--" in rest:
            rest = rest[rest.index("--") + 1 :]
        elif _PYTHON.fullmatch(program) and "-m" in rest[1:4]:
            rest = rest[rest.index("-m") + 1 :]
        elif program in _SHELLS and len(rest) > 1 and not rest[1].startswith("-"):
            rest = rest[1:]
        elif wrapper in _WRAPPERS:
            options, rest = _split_options(rest[len(wrapper) :], _WRAPPERS[wrapper].split())
            environment += filter(_ASSIGNMENT.match, options)
            folder = next((options[at + 1] for at, flag in enumerate(options[:-1]) if flag in _FOLDER_FLAGS), folder)
            if program.endswith("timeout"):
                rest = rest[1:]  # its duration
        else:
            break
        wrappers.append(program)
    return Unwrapped(tuple(rest), tuple(wrappers), tuple(environment), folder)


def inner_script(words: Sequence[str]) -> Script | None:
    if program_of(words) not in _SHELLS:
        return None
    options, rest = _split_options(list(words[1:]), ["-o", "-eo", "-euo"])
    letters = "".join(option for option in options if option.startswith("-") and not option.startswith("--"))
    if "c" not in letters or not rest:
        return None
    return Script(rest[0], errexit="e" in letters, pipefail="pipefail" in options)


def _split_options(words: list[str], value_flags: list[str]) -> tuple[list[str], list[str]]:
    """The leading options and assignments, and what follows them."""
    index = 0
    while index < len(words) and (words[index].startswith("-") or _ASSIGNMENT.match(words[index])):
        index += 2 if words[index] in value_flags else 1
    return words[:index], words[index:]
