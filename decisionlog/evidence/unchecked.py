"""Why a pointer that is no path or commit was not checked."""

from decisionlog.evidence.pointers import Pointer, PointerKind
from decisionlog.trail.row import Row, field, is_watched

_REASONS: dict[PointerKind, str] = {
    "url": "links are never fetched",
    "pr": "pull requests are never fetched",
    "command": "commands are never run",
    "text": "prose points at nothing that can be checked",
}


def was_run(row: Row, pointer: Pointer) -> bool:
    return is_watched(row) and pointer.text == field(row, "command")


def why_unchecked(row: Row, pointer: Pointer) -> str:
    return "declog ran it, and wrote this row" if was_run(row, pointer) else _REASONS[pointer.kind]
