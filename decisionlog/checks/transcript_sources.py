"""The transcripts that a check was asked to read. None is read otherwise."""

from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from decisionlog.checks.context import CheckContext
from decisionlog.errors import DeclogError
from decisionlog.git.layout import worktrees
from decisionlog.trailset.runs import split_runs
from decisionlog.transcripts.model import Transcript

AUTO = "auto"
NO_TRANSCRIPT = "\0"  # no file has this name; giving it keeps the settings from having any transcript read
_MARGIN = timedelta(minutes=10)


def named_transcripts(context: CheckContext) -> list[Transcript]:
    names = dict.fromkeys(context.transcript_names)
    return [_read(Path(name)) for name in names if name not in (AUTO, NO_TRANSCRIPT)]


def found_transcripts(context: CheckContext) -> list[Transcript]:
    """This project's sessions from the hours of each trail's last run."""
    is_asked = AUTO in context.transcript_names
    if not (is_asked or (context.config.auto and not context.transcript_names)):
        return []
    from decisionlog.transcripts.find import find_transcripts

    runs = [run for trail in context.trails for run in split_runs(context.rows(trail))[-1:]]
    hours = [(run.start - _MARGIN, run.end + _MARGIN) for run in runs if run.start and run.end]
    named = {transcript.path.resolve() for transcript in context.shared(named_transcripts)}
    folders = context.shared(project_folders)
    paths = {path for start, end in sorted(hours)[-20:] for path in find_transcripts(folders, start, end)}
    found = []
    for path in sorted(paths):
        try:
            if path.resolve() not in named:
                found.append(_read(path))
        except DeclogError as error:
            context.warn(str(error))
    if is_asked and not found:
        context.warn("No transcript of this project was found from the run's hours. Name one with --transcript FILE.")
    return found


def project_folders(context: CheckContext) -> list[Path]:
    """The root, then its other worktrees."""
    return list(dict.fromkeys([context.root.path, *worktrees(context.root.path)]))


def _read(path: Path) -> Transcript:
    try:
        status = path.stat()
    except OSError:
        return _read_version.__wrapped__(path, 0, 0)  # the reader says what is wrong
    return _read_version(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=16)
def _read_version(path: Path, size: int, modified: int) -> Transcript:
    """The reviewer checks again after each new row, and need not read an unchanged file again."""
    from decisionlog.transcripts.read import read_transcript

    return read_transcript(path)
