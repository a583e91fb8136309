"""`declog transcript`."""

from pathlib import Path

import click

from decisionlog.cli import options
from decisionlog.cli.output import emit, emit_json, terminal_writer


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@options.json_option
def transcript(file: Path, as_json: bool) -> None:
    """Show what an agent's session really did. It needs no trail.

    FILE is a session file or a saved JSON stream of Claude Code, Codex or Cursor, or a session file of Gemini CLI.
    For OpenCode it is a saved JSON stream, or a session in its database: `opencode.db/SESSION_ID`.

    \b
    $ declog transcript session.jsonl
    """
    from decisionlog.readers.transcripts.read import read_transcript

    session = read_transcript(file)
    if as_json:
        from decisionlog.render.data.transcript import transcript_data

        emit_json(transcript_data(session))
    else:
        from decisionlog.render.terminal.transcript import transcript_lines

        emit(transcript_lines(terminal_writer(), session))
