"""The text of Codex's calls and results: headers above an output, and the JavaScript of code mode."""

import json
import re
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from decisionlog.transcripts.readers.records import as_status, as_text, parse_record

_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^(?:Process running with session|Script running with cell) ID (\w+)")
_WALL_TIME = re.compile(r"(?m)^Wall time:? (\d{1,9}(?:\.\d+)?) seconds")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)


class CallResult(NamedTuple):
    """What Codex told the agent of a call."""

    output: str
    status: int | None = None
    running: str = ""  # the id by which the agent asks for more
    seconds: float | None = None
    was_started: bool = True


class ScriptCall(NamedTuple):
    """A call to `tools.NAME(...)` in a script."""

    tool: str
    arguments: dict[str, str]  # only those that are written out


def parse_result(text: str) -> CallResult:
    if result := parse_json_result(text):
        return result
    header, separator, output = text.partition("\nOutput:")
    if not separator:
        header, output = text, text
    status = _STATUS.search(header)
    running = _RUNNING.search(header)
    seconds = _WALL_TIME.search(header)
    return CallResult(
        output.removeprefix("\n"),
        as_status(int(status[1])) if status else None,
        running[1] if running else "",
        float(seconds[1]) if seconds else None,
        was_started=bool(status or running or seconds),
    )


def parse_json_result(text: str) -> CallResult | None:
    record = parse_record(text) if text.lstrip().startswith("{") else None
    if record is None or not isinstance(record.get("output"), str):
        return None
    status = as_status((record.get("metadata") or record).get("exit_code"))
    running = str(record.get("session_id") or "") if status is None else ""
    return CallResult(as_text(record["output"]), status, running)


def script_calls(script: str) -> list[ScriptCall]:
    """The script is parsed, never run."""
    calls = SgRoot(script, "javascript").root().find_all(pattern="tools.$TOOL($ARGUMENT)")
    return [ScriptCall(call["TOOL"].text(), _written_out(call["ARGUMENT"])) for call in calls]


def unescape(text: str) -> str:
    """The value of the text between a JavaScript string's quotes."""
    return as_text(_ESCAPE.sub(_escaped_character, text))


def _escaped_character(match: re.Match[str]) -> str:
    if len(match[1]) > 1 or match[1] in "bfnrt":
        return str(json.loads(f'"{match[0]}"'))
    return "" if match[1] == "\n" else match[1]


def _written_out(argument: SgNode) -> dict[str, str]:
    values = {}
    for pair in argument.children():
        key = pair.field("key")
        value = pair.field("value")
        if key is None or value is None:
            continue
        name = key.text().strip("\"'")
        is_computed = any(child.kind() == "template_substitution" for child in value.children())
        if value.kind() == "number":
            values[name] = value.text()
        elif value.kind() in ("string", "template_string") and not is_computed:
            values[name] = unescape(value.text()[1:-1])
    return values
