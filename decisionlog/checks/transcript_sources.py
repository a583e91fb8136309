"""The transcripts that a check was asked to read. None is read otherwise."""

from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property, lru_cache
from pathlib import Path

from decisionlog.checks.runs import Runs
from decisionlog.errors import DeclogError
from decisionlog.git.layout import worktrees
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trailset.load import Warn
from decisionlog.transcripts.model import Transcript

AUTO = "auto"
NO_TRANSCRIPT = "\0"  # no file has this name; giving it keeps the settings from having any transcript read
_MARGIN = timedelta(minutes=10)
_MOST_RUNS = 20


class TranscriptSources:
    """`names` are files, or "auto". `is_automatic` is the setting, which holds where no name is given."""

    def __init__(self, root: ProjectPaths, names: Sequence[str], is_automatic: bool, runs: Runs, warn: Warn) -> None:
        self.root = root
        self._warn = warn
        self.named = [_read(Path(name)) for name in dict.fromkeys(names) if name not in (AUTO, NO_TRANSCRIPT)]
        self.found: list[Transcript] = []
        if AUTO in names or (is_automatic and not names):
            self.found = self._from_hours_of(runs)
        if AUTO in names and not self.found and (runs.checked or not runs.elsewhere):
            warn("No transcript of this project was found from the run's hours. Name one with --transcript FILE.")

    @cached_property
    def folders(self) -> list[Path]:
        """The root, then its other worktrees."""
        return list(dict.fromkeys([self.root.path, *worktrees(self.root.path)]))

    def _from_hours_of(self, runs: Runs) -> list[Transcript]:
        """This project's sessions from the hours of each trail's last run."""
        from decisionlog.transcripts.find import find_transcripts

        last_runs = {run.trail: run for run in runs.checked}.values()
        times = [[time for row in run.own_rows if (time := row.time)] for run in last_runs]
        hours = sorted((min(each) - _MARGIN, max(each) + _MARGIN) for each in times if each)
        named = {transcript.path.resolve() for transcript in self.named}
        paths = {path for start, end in hours[-_MOST_RUNS:] for path in find_transcripts(self.folders, start, end)}
        found = []
        for path in sorted(paths):
            try:
                if path.resolve() not in named:
                    found.append(_read(path))
            except DeclogError as error:
                self._warn(str(error))
        return found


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
