"""What a session did. It holds commands and paths, never a prompt, a message or output."""

from collections import Counter
from collections.abc import Iterator

from decisionlog.readers.transcripts.effects import effects_of, is_outside, worth_reading
from decisionlog.readers.transcripts.model import Command, Edit, Host, Transcript
from decisionlog.readers.transcripts.outcome import checks_of, outcome_of, summary_of
from decisionlog.redaction import redacted_line
from decisionlog.render.symbols import OUTCOME_STYLES, PASS_STYLES
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.text import listing, plural

_HOST_NAMES: dict[Host, str] = {
    "claude": "Claude Code",
    "codex": "Codex",
    "cursor": "Cursor",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
}
_LONGEST_COMMAND = 200


def transcript_lines(writer: TerminalWriter, transcript: Transcript) -> Iterator[str]:
    yield from writer.lines((f"{_HOST_NAMES[transcript.host]} session", "bold"), _overview(transcript))
    checks = [command for command in transcript.commands if checks_of(command) or summary_of(command)]
    yield from _heading(writer, "Checks")
    for command in checks:
        yield from _check_lines(writer, command)
    if not checks:
        yield from writer.lines("No test run or other check was seen.", lead="  ")
    if edited := _edited(transcript):
        yield from _heading(writer, "Edited")
        for path, times in edited.items():
            repeats = f" ({times:,} times)" if times > 1 else ""
            yield from writer.lines(redacted_line(path, _LONGEST_COMMAND), (repeats, "dim"), lead="  ")
    if risky := worth_reading((event, transcript.folder) for event in transcript.events):
        yield from _heading(writer, "Worth reading")
        for sentence in risky:
            yield from writer.lines(sentence, lead="  ")
    if transcript.skipped or transcript.gaps:
        yield ""
    if transcript.skipped:
        yield from writer.lines((f"Skipped {plural(transcript.skipped, 'unknown or broken record')}.", "dim"))
    if transcript.gaps:
        yield from writer.lines((f"Commands may be missing: {listing(transcript.gaps, 10)}.", "dim"))


def _heading(writer: TerminalWriter, title: str) -> Iterator[str]:
    yield ""
    yield from writer.lines((title, "bold"))


def _overview(transcript: Transcript) -> str:
    parts = ["", plural(len(transcript.commands), "command"), plural(len(transcript.edits), "edit")]
    if transcript.start and transcript.end:
        parts.append(f"{transcript.start.astimezone():%Y-%m-%d %H:%M} to {transcript.end.astimezone():%H:%M %Z}")
    return " · ".join(parts)


def _check_lines(writer: TerminalWriter, command: Command) -> Iterator[str]:
    outcome = outcome_of(command)
    symbol, colour = PASS_STYLES["recorded"] if outcome == "pass" else OUTCOME_STYLES[outcome]
    time = f"{command.time.astimezone():%H:%M} " if command.time else ""
    text = redacted_line(command.text, _LONGEST_COMMAND)
    yield from writer.lines(text, (f"  {outcome}: {_ending(command)}", colour), lead=(f"  {symbol} {time}", colour))


def _ending(command: Command) -> str:
    summary = summary_of(command)
    if summary and summary.failed and command.status == 0:
        return f"{summary.text}, though it exited with 0"
    if summary:
        return summary.text
    if command.status is None:
        return "its end was not recorded"
    if outcome_of(command) == "unknown":
        return f"exit {command.status}, which may not be the check's own"
    return f"exit {command.status}"


def _edited(transcript: Transcript) -> Counter[str]:
    """How often each file was written, by a tool or by the shell. The shell's scratch files are left out."""
    inside = f"{transcript.folder.rstrip('/')}/" if transcript.folder else ""
    paths = []
    for event in transcript.events:
        if isinstance(event, Edit):
            paths.append(event.path)
        elif isinstance(event, Command):
            written = effects_of(event).paths
            paths += [path for path in written if path.startswith(inside) or is_outside(path, transcript.folder)]
    return Counter(path.removeprefix(inside) for path in paths)
