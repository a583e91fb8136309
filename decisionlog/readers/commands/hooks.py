"""Command lines that turn git's hooks off."""

from collections.abc import Sequence

from decisionlog.readers.commands.shell import ShellCommand, shell_commands
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.regex import Regex

_RUNS_HOOKS = frozenset({"commit", "push", "merge", "rebase", "pull", "am", "cherry-pick"})
_SWITCH = Regex(r"(?:HUSKY|LEFTHOOK)=(?:0|false)|HUSKY_SKIP_HOOKS=1|OVERCOMMIT_DISABLE=1|SKIP=.+")
_NOWHERE = ("/dev/null", "", "NUL", "/nonexistent")
_SHORT_NO_VERIFY = Regex(r"-[aeqsv]*n[a-z]*")
_TAKES_TEXT = Regex(r"-[aenqsv]*[mF]|--message|--file")
_MAY_BYPASS = Regex(r"git|uninstall")


def how_hooks_are_bypassed(line: str) -> str:
    """The flag or setting that does it, such as "--no-verify". Empty if nothing does."""
    if not _MAY_BYPASS.search(line):
        return ""
    return next(filter(None, map(_bypass, shell_commands(line))), "")


def git_parts(words: Sequence[str]) -> tuple[list[str], str, list[str]]:
    """The options before git's subcommand, the subcommand, and its arguments."""
    index = 1
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in ("-c", "-C", "--git-dir", "--work-tree") else 1
    return list(words[1:index]), "".join(words[index : index + 1]), list(words[index + 1 :])


def _bypass(command: ShellCommand) -> str:
    program = program_of(command.words)
    if program in ("pre-commit", "lefthook", "husky") and command.words[1:2] == ("uninstall",):
        return f"{program} uninstall"
    if program != "git":
        return ""
    options, subcommand, arguments = git_parts(command.words)
    if subcommand == "config" and len(arguments) > 1 and _points_nowhere("=".join(arguments[-2:])):
        return " ".join(arguments[-2:])
    if subcommand not in _RUNS_HOOKS:
        return ""
    flags = _without_messages(arguments)
    found = [option for option in options if _points_nowhere(option)]
    found += filter(_SWITCH.fullmatch, command.environment)
    found += [flag for flag in flags if flag == "--no-verify"]
    if subcommand == "commit":
        found += filter(_SHORT_NO_VERIFY.fullmatch, flags)
    return next(iter(found), "")


def _points_nowhere(setting: str) -> bool:
    name, _, value = setting.partition("=")
    return name.lower() == "core.hookspath" and value in _NOWHERE


def _without_messages(arguments: list[str]) -> list[str]:
    before = ["", *arguments]
    return [word for word, previous in zip(arguments, before, strict=False) if not _TAKES_TEXT.fullmatch(previous)]
