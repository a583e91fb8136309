"""A session's commands and edits as JSON."""

from datetime import datetime

from decisionlog.readers.transcripts.model import Command, Transcript
from decisionlog.readers.transcripts.outcome import outcome_of, summary_of
from decisionlog.trail.times import stamp


def transcript_data(transcript: Transcript) -> dict[str, object]:
    return {
        "host": transcript.host,
        "commands": map(_command_data, transcript.commands),
        "edits": [{"time": _time(edit.time), "path": edit.path} for edit in transcript.edits],
        "skipped": transcript.skipped,
        "gaps": transcript.gaps,
    }


def _command_data(command: Command) -> dict[str, object]:
    summary = summary_of(command)
    return {
        "time": _time(command.time),
        "command": command.text,
        "status": command.status,
        "outcome": outcome_of(command),
        "tests": summary and {"passed": summary.passed, "failed": summary.failed, "skipped": summary.skipped},
    }


def _time(time: datetime | None) -> str | None:
    return stamp(time) if time else None
