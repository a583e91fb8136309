"""Reads a diff for checks that it loosens."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TypeVar

from decisionlog.readers.diff import FileChange, Observation, Reading, Unread
from decisionlog.readers.file_kinds import is_code, kind_of
from decisionlog.readers.gates.agents import AgentFile, host_of, loosened_agents, read_agent_file
from decisionlog.readers.gates.documents import UnreadableError
from decisionlog.readers.gates.model import GateFile, Seen
from decisionlog.readers.gates.suppressions import added_suppressions, lost_denials

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts")
_TEST_HELPERS = ("spec_helper.rb", "rails_helper.rb", "test_helper.rb")
_MAX_PER_FILE = 50

T = TypeVar("T")


def loosened_gates(files: Sequence[FileChange]) -> Reading:
    """What the changes loosen in CI, test, lint, type, coverage and hook settings, and in those of an agent."""
    settings = list(_settings_files(files))
    of_checks = _in_check_settings(settings)
    of_agents = _in_agent_settings(files)
    unread_paths = {path for path, _ in of_checks.unread}
    read = [file for file in settings if file.path not in unread_paths]
    observations = [*of_checks.observations, *_in_source(files, read), *of_agents.observations]
    return Reading(sorted(observations, key=lambda one: (one.path, one.line)), of_checks.unread + of_agents.unread)


def _in_check_settings(settings: list[FileChange]) -> Reading:
    if not settings:
        return Reading([], [])
    # Most diffs touch no settings, and these take longer to import than such a diff takes to read.
    from decisionlog.readers.gates.compare_checks import loosened_checks
    from decisionlog.readers.gates.compare_settings import loosened_settings
    from decisionlog.readers.gates.files import reader_for
    from decisionlog.readers.gates.moves import Moves

    before: dict[str, GateFile] = {}
    after: dict[str, GateFile] = {}
    read: dict[str, FileChange] = {}
    unread: list[Unread] = []
    for file in settings:
        try:
            before[file.path], after[file.path] = _read(file, reader_for(file.path), GateFile)
            read[file.path] = file
        except UnreadableError as error:
            unread.append(Unread(file.path, str(error)))

    moves = Moves(list(read.values()))
    seen = [*loosened_checks(before, after, moves), *loosened_settings(before, after, moves)]
    seen += _new_overrides(before, after)
    return Reading(list(_located(seen, read)), unread)


def _in_agent_settings(files: Sequence[FileChange]) -> Reading:
    before: dict[str, AgentFile] = {}
    after: dict[str, AgentFile] = {}
    unread: list[Unread] = []
    settings = {file.path: file for file in files if host_of(file.path)}
    for path, file in settings.items():
        try:
            before[path], after[path] = _read(file, read_agent_file, AgentFile)
        except UnreadableError as error:
            unread.append(Unread(path, str(error)))
            # A host cannot load a broken file either, so what the file held is gone.
            with suppress(UnreadableError, RecursionError):
                before[path], after[path] = read_agent_file(path, file.before), AgentFile()
    return Reading(list(_located(list(loosened_agents(before, after)), settings)), unread)


def _settings_files(files: Sequence[FileChange]) -> Iterator[FileChange]:
    """Leaves out those of a package that came or went as a whole, which loosens nothing."""
    whole_packages = set()
    for file in files:
        folder, name = posixpath.split(file.path)
        if name in _MANIFESTS and folder and (file.is_new or file.is_deleted):
            whole_packages.add(PurePosixPath(folder))
    for file in files:
        is_settings = kind_of(file.path) == "gate" or posixpath.basename(file.path) in _TEST_HELPERS
        if is_settings and whole_packages.isdisjoint(PurePosixPath(file.path).parents):
            yield file


def _read(file: FileChange, reader: Callable[[str, str], T] | None, absent: Callable[[], T]) -> tuple[T, T]:
    if reader is None:
        raise UnreadableError("its kind of settings is not known")
    if file.is_too_large:
        raise UnreadableError("it is larger than 1 MB")
    if file.is_binary:
        raise UnreadableError("it is not text")
    try:
        before = absent() if file.is_new else reader(file.path, file.before)
        after = absent() if file.is_deleted else reader(file.path, file.after)
    except RecursionError:
        raise UnreadableError("it is nested too deeply") from None
    return before, after


def _new_overrides(before: dict[str, GateFile], after: dict[str, GateFile]) -> list[Seen]:
    known = {override.what for file in before.values() for override in file.overrides}
    return [override for file in after.values() for override in file.overrides if override.what not in known]


def _in_source(files: Sequence[FileChange], settings: list[FileChange]) -> Iterator[Observation]:
    lint_settings = "\n".join(file.after for file in settings if file.path.endswith(".toml"))
    for file in files:
        is_edited_code = not file.is_new and not file.is_deleted and is_code(file.path)
        if is_edited_code and not file.is_too_large:
            yield from added_suppressions(file)
            yield from lost_denials(file, lint_settings)


def _located(seen: list[Seen], files: dict[str, FileChange]) -> Iterator[Observation]:
    by_path: dict[str, dict[str, Seen]] = {}
    for one in seen:
        by_path.setdefault(one.path, {}).setdefault(one.what, one)
    for path, distinct in by_path.items():
        for one in list(distinct.values())[:_MAX_PER_FILE]:
            text = files[path].before if one.side == "before" else files[path].after
            yield Observation(path, one.what, _line_of(text, one.clues), one.side)


def _line_of(text: str, clues: tuple[str, ...]) -> int:
    position = 0
    for clue in clues:
        position = max(position, text.find(clue.partition("\n")[0], position))
    return text.count("\n", 0, position) + 1
