"""Rows and findings as JSON, for programs."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from decisionlog.trail.row import Row
from decisionlog.trail.times import stamp

if TYPE_CHECKING:
    from decisionlog.checks.engine import CheckResult
    from decisionlog.checks.finding import Finding
    from decisionlog.search.recall import Recalled

ROW_KEYS = (
    *("id", "trail", "line", "ts", "time", "phase", "decision", "why", "evidence", "result", "fields"),
    *("extra", "outcome", "state", "supersedes", "superseded_by", "maybe_supersedes"),
)
_FINDING_KEYS = ("rule", "level", "trail", "lines", "rows", "message", "fingerprint", "cleared")


def row_data(row: Row) -> dict[str, object]:
    return {key: getattr(row, key) for key in ROW_KEYS} | {"time": stamp(row.time) if row.time else None}


def recalled_data(row: "Recalled") -> dict[str, object]:
    return row_data(row) | {key: getattr(row, key) for key in ("score", "rating", "resolution", "rejected", "ruling")}


def finding_data(finding: "Finding") -> dict[str, object]:
    return {key: getattr(finding, key) for key in _FINDING_KEYS}


def evidence_data(check_result: "CheckResult") -> Iterator[dict[str, object]]:
    from decisionlog.redaction import mask

    context = check_result.context
    for row in (row for trail in context.trails for row in context.rows(trail)):
        for found in context.resolver.evidence(row):
            place = {"trail": row.trail, "line": row.line, "row": row.id, "kind": found.pointer.kind}
            yield place | {
                "text": mask(found.pointer.text),
                "status": found.status,
                "detail": mask(found.detail),
            }


def json_lines(document: dict[str, object]) -> Iterator[str]:
    """One object, with a line for each member of a list, so that a long one streams.

    Everything is ASCII, which keeps control characters away from a terminal.
    """
    yield "{"
    for at, (key, value) in enumerate(document.items(), 1):
        comma = "," if at < len(document) else ""
        if isinstance(value, list | Iterator):
            held = f"{json.dumps(key)}: ["
            for number, item in enumerate(value):
                yield held + ("," if number else "")
                held = "  " + json.dumps(item)
            yield held
            yield "]" + comma
        else:
            yield f"{json.dumps(key)}: {json.dumps(value)}{comma}"
    yield "}"
