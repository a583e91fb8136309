"""The events that every host's reader yields."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from decisionlog.readers.commands.model import Summary

Host = Literal["claude", "codex", "cursor", "gemini", "opencode"]

KEPT_OUTPUT = 8_000  # characters from the end of a command's output


@dataclass(slots=True, eq=False)
class Command:
    """A command line that the agent ran. One that was refused never ran, and is no event."""

    text: str
    time: datetime | None = None  # when it was issued
    ended: datetime | None = None
    folder: str = ""  # the absolute folder that it started in, if the host says
    status: int | None = None  # as the host recorded it; None if it is not known, or the command never ended
    summary: Summary | None = None  # read from all the output that there is
    output: str = ""  # its end, kept only if it has a summary or failed
    output_cut: bool = False  # the end of the output is missing, so the summary may be a part's


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    """A file that a tool wrote, changed or deleted."""

    path: str  # as the host gives it, made absolute where the folder is known
    time: datetime | None = None


@dataclass(frozen=True, slots=True, eq=False)
class RowWrite:
    """A call that may have logged rows without the shell: one to declog's MCP server, or an edit to a `.tsv` file."""

    text: str  # the call's arguments, or the text that it added
    time: datetime | None = None


Event = Command | Edit | RowWrite


@dataclass(eq=False)
class Transcript:
    """One session, with its sub-agents."""

    path: Path
    host: Host
    events: list[Event] = field(default_factory=list)  # in the order in which they began
    folder: str = ""  # the absolute folder that the session began in
    branch: str = ""  # the last git branch that the host noted
    start: datetime | None = None
    end: datetime | None = None
    final_message: str = ""  # empty unless the main agent's last act was to write it
    skipped: int = 0  # records that were not understood
    gaps: list[str] = field(default_factory=list)  # why commands may be missing, each as a clause

    @property
    def is_whole(self) -> bool:
        return not self.gaps

    @property
    def commands(self) -> list[Command]:
        return [event for event in self.events if isinstance(event, Command)]

    @property
    def edits(self) -> list[Edit]:
        return [event for event in self.events if isinstance(event, Edit)]
