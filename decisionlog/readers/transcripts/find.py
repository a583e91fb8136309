"""Where the hosts keep the transcripts of one project.

Claude Code and Cursor name a folder after the project's path, with a dash for every other character, so /a/b-c and
/a/b/c get the same name. A name therefore only narrows the search.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from decisionlog.readers.transcripts.hosts.codex import (
    SESSION_FOLDERS,
    last_name_by,
    parent_thread,
    session_files,
    session_meta,
)
from decisionlog.readers.transcripts.hosts.gemini import project_folder
from decisionlog.readers.transcripts.hosts.opencode import database_path, main_sessions
from decisionlog.readers.transcripts.hosts.records import (
    Record,
    as_time,
    is_compressed,
    is_file_within,
    parse_record,
    records_in,
)

_FIRST_LINES = 200  # a session names its folder within these
_LAST_BYTES = 1 << 18
_LONGEST_NAME = 200  # Claude Code cuts a longer one, and adds a hash
_CLOCK_SLACK = timedelta(hours=1)  # between a file's time and its records' times


@dataclass(frozen=True)
class _Search:
    """The project's folders, and the run's hours."""

    folders: frozenset[Path]
    start: datetime | None
    end: datetime | None

    def holds(self, folder: object) -> bool:
        if not isinstance(folder, str | Path) or not os.path.isabs(folder):
            return False
        return any(Path(os.path.normpath(folder)).is_relative_to(own) for own in self.folders)

    def may_be_named(self, name: str) -> bool:
        """Whether a host's folder of this name could belong to the project or to a folder below it."""
        own_names = [f"{_dashed(str(own))}-" for own in self.folders]
        if len(name) > _LONGEST_NAME and any(own.startswith(_dashed(name[:_LONGEST_NAME])) for own in own_names):
            return True
        return f"{_dashed(name)}-".startswith(tuple(own_names))

    def recent_files(self, folder: Path, pattern: str) -> Iterator[Path]:
        """The files that were written to since the run began. None is opened."""
        for file in sorted(folder.glob(pattern)):
            if is_file_within(file, folder) and self.is_recent(file):
                yield file

    def is_recent(self, file: Path) -> bool:
        return self.start is None or _modified(file) >= self.start - _CLOCK_SLACK

    def overlaps(self, file: Path, began: datetime | None) -> bool:
        if self.end and began and began > self.end:
            return False
        return self.start is None or _last_time(file) >= self.start


def find_transcripts(folders: Sequence[Path], start: datetime | None, end: datetime | None) -> list[Path]:
    """The sessions that began in these folders or below them, and that overlap these hours.

    A sub-agent's file is left out, because it is read with its parent's.
    """
    spellings = frozenset(path for folder in folders for path in (folder.absolute(), folder.resolve()))
    search = _Search(spellings, start, end)
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser()
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).expanduser() / ".gemini"
    return [
        *_claude_sessions(claude / "projects", search),
        *_codex_sessions(codex, search),
        *_cursor_sessions(Path.home() / ".cursor" / "projects", search),
        *_gemini_sessions(gemini / "tmp", search),
        *_opencode_sessions(search),
    ]


def _claude_sessions(projects: Path, search: _Search) -> Iterator[Path]:
    for project in _folders_in(projects):
        if project.name != os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME"):
            if not search.may_be_named(project.name):
                continue
            meanings = _folders_named(project.name)
            if meanings and not any(map(search.holds, meanings)):
                continue
        for file in search.recent_files(project, "*.jsonl"):
            if not file.name.startswith("agent-") and _is_claude_session_of(file, search):
                yield file


def _is_claude_session_of(file: Path, search: _Search) -> bool:
    try:
        for record in filter(None, islice(records_in(file), _FIRST_LINES)):
            if "cwd" in record:
                return search.holds(record["cwd"]) and search.overlaps(file, as_time(record.get("timestamp")))
    except OSError:
        return False
    return False


def _codex_sessions(home: Path, search: _Search) -> list[Path]:
    """Codex files sessions by day, so the first line of each recent one has to be read."""
    last_name = last_name_by(search.end)
    found = {}
    for file in filter(search.is_recent, session_files(home / name for name in SESSION_FOLDERS)):
        if re.match(r"rollout-\d{4}-", file.name) and file.name > last_name:
            continue
        about = session_meta(file)
        if search.holds(about.get("cwd")) and search.overlaps(file, as_time(about.get("timestamp"))):
            found[file] = about
    threads = {str(about.get("id")) for about in found.values()}
    return [file for file, about in found.items() if parent_thread(about) not in threads]


def _cursor_sessions(projects: Path, search: _Search) -> Iterator[Path]:
    """These name no folder and no time. A name that could also mean another project's folder is passed over."""
    for project in _folders_in(projects):
        if not search.may_be_named(project.name):
            continue
        meanings = _folders_named(project.name)
        if not meanings or not all(map(search.holds, meanings)):
            continue
        for pattern in ("*.jsonl", "*/*.jsonl"):
            for file in search.recent_files(project / "agent-transcripts", pattern):
                is_in_time = not search.start or _modified(file) >= search.start
                if is_in_time and file.parent.name != "subagents":
                    yield file


def _gemini_sessions(stores: Path, search: _Search) -> Iterator[Path]:
    for store in _folders_in(stores):
        if not search.holds(project_folder(store)):
            continue
        for file in search.recent_files(store / "chats", "session-*.jsonl"):
            began = _gemini_start(file)
            if began and search.overlaps(file, began):
                yield file


def _gemini_start(file: Path) -> datetime | None:
    try:
        first = next(records_in(file), None) or {}
    except OSError:
        return None
    return as_time(first.get("startTime"))


def _opencode_sessions(search: _Search) -> Iterator[Path]:
    for session in main_sessions(database_path()):
        if not (search.holds(session.folder) and session.start and session.end):
            continue
        if session.start <= (search.end or session.start) and session.end >= (search.start or session.end):
            yield session.path


def _dashed(path: str) -> str:
    """The form in which names are compared. Cursor joins a run of dashes into one, and Claude Code does not."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _folders_named(name: str) -> list[Path]:
    """The existing folders that a host would give this name."""
    wanted = _dashed(name)
    found = []
    pending = [Path("/")]
    while pending:
        for folder in _folders_in(pending.pop()):
            dashed = _dashed(str(folder))
            # A link whose name adds nothing could lead round for ever.
            may_loop = not _dashed(folder.name) and folder.is_symlink()
            if f"{wanted}-".startswith(f"{dashed}-".lstrip("-")) and not may_loop:
                pending.append(folder)
            if dashed == wanted:
                found.append(folder)
    return found


def _folders_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry) for entry in entries if os.path.isdir(entry))
    except OSError:
        return []


def _modified(file: Path) -> datetime:
    try:
        return datetime.fromtimestamp(file.stat().st_mtime, UTC)
    except OSError:
        return datetime.min.replace(tzinfo=UTC)


def _last_time(file: Path) -> datetime:
    """The time of the last record that has one, else the file's own."""
    try:
        times = [as_time(record.get("timestamp")) for record in filter(None, _last_records(file))]
    except OSError:
        times = []
    return next(filter(None, reversed(times)), None) or _modified(file)


def _last_records(file: Path) -> Iterator[Record | None]:
    if is_compressed(file):  # it can only be read from its start
        return records_in(file)
    with file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - _LAST_BYTES))
        return map(parse_record, opened.read(_LAST_BYTES).splitlines())
