"""What a recorded command may have done to files, and whether it is worth a reviewer's look."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from decisionlog.readers.commands.hooks import git_parts
from decisionlog.readers.commands.parse import invocations_of
from decisionlog.readers.commands.programs import needs_no_parsing
from decisionlog.readers.commands.shell import ShellCommand, join_folder, shell_commands
from decisionlog.readers.commands.wrappers import program_of
from decisionlog.readers.transcripts.model import Command, Edit, Event, RowWrite
from decisionlog.regex import Regex
from decisionlog.text import code, listing

_WRITE_EVERY_ARGUMENT = frozenset({"rm", "mv", "tee", "touch", "truncate", "unlink"})
_WRITE_LAST_ARGUMENT = frozenset({"cp", "ln", "install", "rsync"})
_IN_PLACE = Regex(r"-[a-zA-Z0]*i.*|--in-place.*")
_FIXING_FLAGS = frozenset({"--fix", "--write", "-delete", "-exec", "--unsafe-fixes"})
_GIT_REWRITES_FILES = frozenset(
    {"checkout", "switch", "restore", "reset", "stash", "merge", "rebase", "pull", "apply", "am", "cherry-pick"}
    | {"revert", "rm", "mv", "clean"}
)
_GIT_KEEPS_FILES = Regex(r"(?:checkout -q?b|switch -c) \S+|stash (?:list|show).*|restore --staged .*|reset")
_EDIT_NOTHING = frozenset({"declog", "decisionlog", "log.sh", "mkdir", "chmod", "kill", "pkill", "gh", "open", "wait"})
_MAY_WRITE = Regex(r">(?!&|/dev/null)|\b(?:sed|perl)\b.* -\S*i|\btee\b|-(?:delete|exec|fix|write)", re.DOTALL)
_WRITES_ROWS = Regex(r"declog|decisionlog|log\.sh|\.tsv")
_APPENDS = Regex(r"(?:declog|decisionlog)(?: -C \S+)?[ .](?:log|exec|verify|resolve|propose)\b|log\.sh|>>|tee -a")
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/private", "/dev", "/proc")
# Agents keep their plans and notes here.
_HOSTS_OWN = Regex(r"/\.(?:claude|codex|cursor|gemini|cache)(?:/|$)")


class Effects(NamedTuple):
    """The files that a command line writes or deletes. Paths are absolute if the command's folder is known."""

    paths: tuple[str, ...]
    deleted: tuple[str, ...]
    may_edit_more: bool  # it runs something that can change any file, such as a formatter or `git checkout`


NO_EFFECTS = Effects((), (), may_edit_more=False)


def effects_of(command: Command, *, after_checks: bool = False) -> Effects:
    """With `after_checks`, only what the line does after its last test run or other check."""
    steps = _steps(command, command.folder)
    if not steps:
        return NO_EFFECTS
    if after_checks:
        last = max((index for index, step in enumerate(steps) if _is_check(step)), default=-1)
        steps = steps[last + 1 :]
    paths = [path for step in steps for path in _written(step)]
    deleted = [path for step in steps if program_of(step.words) == "rm" for path in _written(step)]
    known = tuple(path for path in paths if not re.search(r"[$*?`{]", path))
    return Effects(known, tuple(deleted), len(known) < len(paths) or any(map(_may_edit_any_file, steps)))


def names_a_writer(event: Event) -> bool:
    """Whether the call names declog or a trail's file."""
    return isinstance(event, RowWrite) or (isinstance(event, Command) and bool(_WRITES_ROWS.search(event.text)))


def may_log_rows(event: Event) -> bool:
    """False for a call that only reads a trail."""
    return names_a_writer(event) and (not isinstance(event, Command) or bool(_APPENDS.search(event.text)))


def worth_reading(events: Iterable[tuple[Event, str]], shown: Callable[[str], str] = str) -> list[str]:
    """A sentence on each command that destroys work or reaches outside.

    Each event comes with its project's folder. `shown` gives as much of a command as the reader may see.
    """
    sentences = []
    outside = []
    for event, project in events:
        if isinstance(event, Command) and (why := _why_worth_reading(event, project)):
            sentences.append(f"{code(shown(event.text))} {why}.")
        elif isinstance(event, Edit) and is_outside(event.path, project):
            outside.append(code(event.path))
    if outside:
        sentences.append(f"Outside the repository, the agent edited {listing(list(dict.fromkeys(outside)))}.")
    return list(dict.fromkeys(sentences))


def _why_worth_reading(command: Command, project: str) -> str:
    """What the command does that destroys work or reaches outside the `project` folder. Empty if nothing."""
    for step in _steps(command, command.folder or project):
        if "sudo" in step.wrappers:
            return "runs as root"
        if program_of(step.words) == "git" and (what := _destructive_git(step)):
            return what
        if any(is_outside(path, project) for path in _written(step)):
            return "writes outside the repository"
    return ""


def is_outside(path: str, project: str) -> bool:
    """Temporary folders and the hosts' own do not count, nor does a path that a variable decides."""
    if path.startswith(("~", "$HOME", "${HOME}")):
        return not _HOSTS_OWN.search(path)
    if not (project and path.startswith("/")) or "$" in path or _HOSTS_OWN.search(path):
        return False
    return not any(f"{path}/".startswith(f"{folder.rstrip('/')}/") for folder in (project, *_TEMPORARY))


def _steps(command: Command, folder: str) -> tuple[ShellCommand, ...]:
    """Most of an agent's commands only look, and parsing them would double the time of reading."""
    if needs_no_parsing(command.text) and not _MAY_WRITE.search(command.text):
        return ()
    return shell_commands(command.text, folder)


def _destructive_git(step: ShellCommand) -> str:
    _, subcommand, arguments = git_parts(step.words)
    letters = "".join(word for word in arguments if re.fullmatch(r"-[a-zA-Z]+", word))
    is_forced = "f" in letters or any(word.startswith("--force") for word in arguments)
    if subcommand == "reset" and "--hard" in arguments:
        return "is a hard reset"
    if subcommand == "clean" and is_forced and "n" not in letters and "--dry-run" not in arguments:
        return "deletes untracked files"
    if subcommand == "push" and (is_forced or any(word.startswith("+") for word in arguments)):
        return "is a forced push"
    if subcommand in ("checkout", "restore") and "." in arguments and "--staged" not in arguments:
        return "discards every uncommitted change"
    if subcommand == "stash" and arguments[:1] == ["clear"]:
        return "drops every stash"
    return ""


def _is_check(step: ShellCommand) -> bool:
    return any(each.is_check for each in invocations_of([step]))


def _written(step: ShellCommand) -> Iterator[str]:
    program = program_of(step.words)
    arguments = [word for word in step.words[1:] if word and not word.startswith("-")]
    targets = list(step.writes)
    if program in _WRITE_EVERY_ARGUMENT:
        targets += arguments
    elif program in _WRITE_LAST_ARGUMENT:
        targets += arguments[-1:]
    elif program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, step.words[1:])):
        # The first argument is the script. Further scripts, given with -e, do not look like files.
        targets += [word for word in arguments[1:] if re.fullmatch(r"[\w./~$*@-]+\.\w+|[\w-]+", word)]
    for target in targets:
        path = join_folder(step.folder, target)
        if posixpath.dirname(path) != "/dev":
            yield path


def _may_edit_any_file(step: ShellCommand) -> bool:
    program = program_of(step.words)
    if program == "git":
        _, subcommand, arguments = git_parts(step.words)
        keeps_files = _GIT_KEEPS_FILES.fullmatch(" ".join([subcommand, *arguments]))
        return subcommand in _GIT_REWRITES_FILES and not keeps_files
    if not _FIXING_FLAGS.isdisjoint(step.words):
        return True
    if program in _EDIT_NOTHING or program in _WRITE_EVERY_ARGUMENT or program in _WRITE_LAST_ARGUMENT:
        return False
    return any(each.purpose == "other" for each in invocations_of([step]))
