"""The transcripts that a check reads, their events in one order, and the trails' rows placed among them."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import DeclogError
from decisionlog.git.layout import worktrees
from decisionlog.readers.commands.parse import parse_command
from decisionlog.readers.transcripts.effects import may_log_rows, names_a_writer
from decisionlog.readers.transcripts.model import Command, Edit, Event, Transcript
from decisionlog.readers.transcripts.outcome import checks_of, outcome_of, summary_of
from decisionlog.readers.transcripts.shared_command import shared_command
from decisionlog.regex import Regex
from decisionlog.run.executions import Execution
from decisionlog.run.runs import Runs
from decisionlog.text import code
from decisionlog.trail.load import Warn
from decisionlog.trail.paths import ProjectPaths, slug
from decisionlog.trail.row import Row, field
from decisionlog.trail.times import is_exact

AUTO = "auto"
NO_TRANSCRIPT = "\0"  # no file has this name; giving it keeps the settings from having any transcript read
_MARGIN = timedelta(minutes=10)
_MOST_RUNS = 20

CLOCK_SLACK = timedelta(seconds=2)
AFTER_THE_END = timedelta(minutes=10)  # a host may write its transcript late
_MOST_ROWS = 5_000  # the newest rows, for which the call that wrote them is sought
_WORDS_ITS_OWN_ROWS = Regex(r"(?:declog|decisionlog)(?: -C \S+)? (?:verify|resolve)\b")
_QUOTING = Regex(r"\\[tn]|[\s\\'\"`]+")
# A run beside one of these is of other code, such as the base's.
_SETS_CODE_ASIDE = Regex(r"git stash(?! (?:pop|apply|list|show|drop))")
_BRINGS_CODE_BACK = Regex(r"git (?:stash (?:pop|apply|drop)|commit)")
_VISITS_OTHER_CODE = Regex(r"git (?:checkout|switch|worktree add|bisect)(?! -q?[bc])")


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
        from decisionlog.readers.transcripts.find import find_transcripts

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
    from decisionlog.readers.transcripts.read import read_once

    return read_once(path)


class Step(NamedTuple):
    """An event, and the session that it is from."""

    event: Event
    transcript: Transcript
    project: str  # the absolute folder that the session knew the project by

    def relative(self, path: str) -> str | None:
        """The path from the project's root. None if it is outside."""
        if path.startswith(("~", "$", "..")):
            return None
        if not path.startswith("/"):
            return path
        if self.project and f"{path}/".startswith(f"{self.project.rstrip('/')}/"):
            return path[len(self.project) :].strip("/")
        return None


@dataclass(frozen=True, eq=False)
class Recorded(Execution):
    """A test run or other check in a transcript."""

    event: Command
    step: Step
    index: int  # its place among the timeline's steps
    shown: str  # as much of the command as others may read

    @property
    def time(self) -> datetime | None:
        return self.event.time

    @property
    def label(self) -> str:
        return f"{code(self.shown)} ({self.summary.text})" if self.summary else code(self.shown)

    @property
    def ending(self) -> str:
        """The command with its counts or status. It never holds any of the output."""
        if self.summary or self.event.status is None:
            return self.label
        return f"{self.label} (exit {self.event.status})"


class Timeline:
    """Empty unless transcripts were asked for."""

    def __init__(self, sources: TranscriptSources, runs: Runs, gate: Sequence[str]) -> None:
        self._sources = sources
        self._runs = runs
        self._gate = gate
        named = sources.named
        found = sources.found
        self.everything = [*named, *found]
        # Another agent may have worked here in the same hours. Where calls show who wrote rows, only they count.
        writers = [transcript for transcript in found if self._wrote_a_row(transcript)]
        here = [transcript for transcript in found if self.is_here(transcript)]
        self.transcripts = [*named, *(writers or here)]
        self.steps = self._in_order()

    @cached_property
    def runs(self) -> list[Recorded]:
        """The checks that ran on this project's own code."""
        runs = []
        is_set_aside = False
        for index, step in enumerate(self.steps):
            command = step.event
            if not isinstance(command, Command):
                continue
            is_set_aside = is_set_aside or bool(_SETS_CODE_ASIDE.search(command.text))
            is_other_code = is_set_aside or _VISITS_OTHER_CODE.search(command.text)
            if not is_other_code and (run := self._run(command, step, index)):
                runs.append(run)
            is_set_aside = is_set_aside and not _BRINGS_CODE_BACK.search(command.text)
        return runs

    @cached_property
    def passes_elsewhere(self) -> list[int]:
        """The places of the test runs that did not fail on other code, such as another worktree's."""
        own = {run.index for run in self.runs}
        others = ((index, step.event) for index, step in enumerate(self.steps) if index not in own)
        commands = ((index, event) for index, event in others if isinstance(event, Command) and event.summary)
        return [index for index, command in commands if outcome_of(command) != "fail"]

    @cached_property
    def places(self) -> dict[Row, int]:
        """For each row that was written during a session, how many steps came before it."""
        if not self.steps:
            return {}
        places = {row: place for row in self._rows if (place := self._place_by_time(row)) is not None}
        return places | self._places_by_call(self.steps)

    @cached_property
    def own_rows(self) -> set[Row]:
        """The rows that the sessions' own calls wrote. Another agent's rows from the same hours are not among them."""
        decisions = {row: _unquoted(row.decision)[:80] for row in self._rows[-_MOST_ROWS:]}
        return {row for step in self.steps for row in _written_by(step.event, decisions)}

    @cached_property
    def trail(self) -> str:
        """The trail that a finding with no row is filed under."""
        last = max(self.places, key=self.places.__getitem__, default=None)
        if last:
            return last.trail
        return next((trail.name for trail in reversed(self._runs.trails)), "")

    def commands(self) -> Iterator[tuple[Command, Step]]:
        return ((step.event, step) for step in self.steps if isinstance(step.event, Command))

    def was_running_a_command(self, row: Row) -> bool:
        return any(_is_about_then(command, row) for command, _ in self.commands())

    def is_here(self, transcript: Transcript) -> bool:
        """False for a session that ran in another worktree, whose files are not these."""
        others = self._sources.folders[1:]
        return self._project_of(transcript) not in map(str, others)

    def _project_of(self, transcript: Transcript) -> str:
        folders = map(str, self._sources.folders)
        holding = [folder for folder in folders if f"{transcript.folder}/".startswith(f"{folder}/")]
        return max(holding, key=len, default=transcript.folder)

    def _in_order(self) -> list[Step]:
        steps = []
        earlier: set[object] = set()
        for transcript in sorted(self.transcripts, key=lambda each: each.start.timestamp() if each.start else 0):
            project = self._project_of(transcript)
            # A fork or a resumed session copies its history into a new file.
            events = [event for event in transcript.events if not earlier or _key(event) not in earlier]
            steps += [Step(event, transcript, project) for event in events]
            if len(self.transcripts) > 1:
                earlier.update(_key(event) for event in events if event.time)
        if len(self.transcripts) > 1 and all(step.event.time for step in steps):
            steps.sort(key=lambda step: step.event.time.timestamp() if step.event.time else 0)
        return steps

    def shown(self, command: str) -> str:
        """As much of a recorded command as others may read. The gate's commands are in the settings for all to see."""
        if command in self._gate:
            return command
        return shared_command(command, self._sources.root.path)

    def _run(self, command: Command, step: Step, index: int) -> Recorded | None:
        summary = summary_of(command)
        if not (summary or checks_of(command) or command.text in self._gate):
            return None
        text = command.text
        folder = command.folder or step.project
        work = [each for each in parse_command(text, folder) if each.purpose != "probe"]
        if not work or any(step.relative(each.folder) is None for each in work):
            return None
        start = step.relative(folder) or ""
        outcome = outcome_of(command)
        return Recorded(text, start, outcome, summary, command, step, index, self.shown(text), project=step.project)

    @cached_property
    def _rows(self) -> list[Row]:
        return [row for run in self._runs.checked for row in run.own_rows]

    def _wrote_a_row(self, transcript: Transcript) -> bool:
        return bool(self._places_by_call([Step(event, transcript, "") for event in transcript.events]))

    def _places_by_call(self, steps: list[Step]) -> dict[Row, int]:
        calls = {index: text for index, step in enumerate(steps) if (text := _text_that_writes(step.event))}
        places = {}
        taken: set[tuple[str, int]] = set()
        # From the last row back, so that of several rows in the same words the last gets the last call.
        for row in reversed(self._rows[-_MOST_ROWS:] if calls else []):
            decision = _unquoted(row.decision)[:80]
            if len(decision) < 4:
                continue
            holding = [index for index, text in calls.items() if decision in text and (decision, index) not in taken]
            result = _unquoted(row.result)[:80]
            holding = [index for index in holding if result in calls[index]] or holding
            holding = [index for index in holding if _is_about_then(steps[index].event, row)] or holding
            if holding:
                taken.add((decision, holding[-1]))
                places[row] = holding[-1] + 1
        return places

    def _place_by_time(self, row: Row) -> int | None:
        time = row.time
        if not (time and is_exact(row.ts) and self._times):
            return None
        hours = ((each.start, each.end) for each in self.transcripts)
        if not any(start and end and start <= time <= end + AFTER_THE_END for start, end in hours):
            return None
        return bisect_right(self._times, time + timedelta(seconds=0.999))

    @cached_property
    def _times(self) -> list[datetime]:
        """A time for each step that never runs backwards. Empty if some step has none."""
        times: list[datetime] = []
        for step in self.steps:
            if step.event.time is None:
                return []
            times.append(max([step.event.time, *times[-1:]]))
        return times


def _key(event: Event) -> object:
    return event.time, posixpath.normpath(event.path) if isinstance(event, Edit) else event.text


def _text_that_writes(event: Event) -> str:
    if not isinstance(event, Edit) and names_a_writer(event):
        return _unquoted(event.text)
    return ""


def _written_by(event: Event, decisions: dict[Row, str]) -> list[Row]:
    text = _text_that_writes(event)
    if not (text and may_log_rows(event)):
        return []
    rows = [row for row, decision in decisions.items() if len(decision) >= 4 and decision in text]
    rows = [row for row in rows if slug(row.trail) in text] or rows
    rows = [row for row in rows if _is_about_then(event, row)] or list({decisions[row]: row for row in rows}.values())
    # The row's words are not in the call if declog chose them, or if they were in a variable.
    if isinstance(event, Command) and (_WORDS_ITS_OWN_ROWS.search(event.text) or (not rows and "$" in event.text)):
        then = [row for row in decisions if _is_about_then(event, row)]
        rows += [row for row in then if _names_trail(event.text, row) or _resolves_one_named(row, text)]
    return rows


def _names_trail(command: str, row: Row) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(slug(row.trail))}(?![\w-])", command))


def _resolves_one_named(row: Row, text: str) -> bool:
    resolved = field(row, "resolves")
    return bool(resolved) and resolved[:4] in text


def _unquoted(text: str) -> str:
    return _QUOTING.sub("", text)


def _is_about_then(event: Event, row: Row) -> bool:
    if not (event.time and row.time):
        return False
    ended = event.ended if isinstance(event, Command) and event.ended else event.time
    return event.time - CLOCK_SLACK <= row.time <= ended + CLOCK_SLACK
