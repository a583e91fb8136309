"""The stop hook: a host's JSON in, and the JSON that sends its agent back out."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from decisionlog.cli.agents.project import project_at, project_from_host
from decisionlog.errors import InputError
from decisionlog.readers.transcripts.effects import may_log_rows
from decisionlog.readers.transcripts.hosts.opencode import database_path, is_stored_session, stored_parts
from decisionlog.readers.transcripts.read import read_once
from decisionlog.redaction import mask
from decisionlog.trail.journalled import journal_rows_since
from decisionlog.trail.packages import package_trails
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.times import now

if TYPE_CHECKING:
    from decisionlog.actions.answerable import Answerable

_MOST_LISTED = 10
_QUIET = 0.25  # seconds without a write, after which the transcript is taken to have caught up
_MOST_WAITS = 8
_LONGEST_TURN = timedelta(days=1)
# Hosts keep the hook's message in the transcript, so these tags there show what the agent was already told.
_TAG = re.compile(rb"\[declog:([0-9a-f]{8})\]")

_OPENING = "Before you stop: declog found the following in your work, and your reviewer will see it too."
_CLOSING = (
    "Deal with each cause, or say plainly in a new row what is left unfinished. "
    "Earlier rows stay as they are, and tests and checks stay as strict as they were."
)

Payload = dict[str, Any]


def answer(host: str, stdin: BufferedIOBase, folder: str | None = None) -> str:
    """The JSON that sends the agent back. Empty if it may stop. `folder` is the one that `-C` gave."""
    payload = _read_payload(stdin)
    roots = [root for root in _projects(payload, folder) if root.trails() or package_trails(root)]
    for root in roots:
        # Hooks run outside the sandbox that may have kept the agent out of git's folder.
        journal_rows_since(root, now() - _LONGEST_TURN)
    # Cursor's `loop_count` is no such sign: it counts the whole conversation's follow-ups.
    was_sent_back = payload.get("stop_hook_active")
    was_interrupted = payload.get("status") in ("aborted", "error")
    is_only_paused = payload.get("background_tasks")
    transcript_name = _text(payload, "transcript_path")
    if host == "opencode":
        transcript_name = str(database_path() / _text(payload, "session_id"))
    if was_sent_back or was_interrupted or is_only_paused or not (transcript_name and roots):
        return ""
    transcript = Path(transcript_name).expanduser()
    if not is_stored_session(transcript):
        _wait_until_written(transcript)
    # Most conversations log no row, and need neither the trails nor the rules.
    if not any(map(may_log_rows, read_once(transcript).events)):
        return ""
    from decisionlog.actions.answerable import answerable_findings

    last_message = _text(payload, "last_assistant_message")
    found = {each.fingerprint: each for root in roots for each in answerable_findings(root, transcript, last_message)}
    findings = _not_yet_told(list(found.values()), transcript)
    if not findings:
        return ""
    message = mask(_message(findings))
    if host == "cursor":
        return json.dumps({"followup_message": message})
    return json.dumps({"decision": "block", "reason": message})


def _read_payload(stdin: BufferedIOBase) -> Payload:
    """Stop at the end of the object, since a host may leave the pipe open."""
    data = bytearray()
    payload = None
    while payload is None and (piece := stdin.read1()):
        data += piece
        if piece.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):
                payload = json.loads(data)
    if not isinstance(payload, dict):
        raise InputError("The hook's input is not a JSON object, so nothing was checked. Check the host's settings.")
    return payload


def _text(payload: Payload, key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _projects(payload: Payload, folder: str | None) -> list[ProjectPaths]:
    """Where the agent is, and where its session began: it may have changed folders since it logged a row."""
    roots = [project_from_host(folder)]
    if folder in (None, "."):
        roots = [*map(project_at, _folders(payload)), *roots]
    return list(dict.fromkeys(filter(None, roots)))


def _folders(payload: Payload) -> list[Path]:
    names = [_text(payload, "cwd")]
    if isinstance(payload.get("workspace_roots"), list):
        names += payload["workspace_roots"]
    return [Path(name) for name in names if name and isinstance(name, str)]


def _wait_until_written(transcript: Path) -> None:
    """A host may still be writing the turn's last records when it calls the hook."""
    for _ in range(_MOST_WAITS):
        age = time.time() - transcript.stat().st_mtime
        if not 0 <= age < _QUIET:
            return
        time.sleep(_QUIET - age)


def _not_yet_told(findings: list["Answerable"], transcript: Path) -> list["Answerable"]:
    if not findings:
        return []
    told = {tag.decode() for line in _lines(transcript) if b"[declog:" in line for tag in _TAG.findall(line)}
    return [each for each in findings if each.fingerprint[:8] not in told]


def _lines(transcript: Path) -> Iterator[bytes]:
    if is_stored_session(transcript):
        yield from stored_parts(transcript)
    else:
        with transcript.open("rb") as file:
            yield from file


def _message(findings: list["Answerable"]) -> str:
    lines = [f"- {each.text} [declog:{each.fingerprint[:8]}]" for each in findings[:_MOST_LISTED]]
    if len(findings) > _MOST_LISTED:
        lines.append(f"- And {len(findings) - _MOST_LISTED:,} more.")
    return "\n".join([_OPENING, "", *lines, "", _CLOSING])
