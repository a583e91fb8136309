"""What a signature covers.

A signature is a row of its own, in the same file as the rows that it signs. Its `signs` field lists their digests.
It also lists its key's earlier signatures, so that verifying the newest vouches for all the rest.
"""

import hashlib
import json
from collections.abc import Iterable

from decisionlog.trail.paths import FileKind
from decisionlog.trail.row import Row, field, field_items

_DIGITS = 40


def row_digest(kind: FileKind, row: Row) -> str:
    """It covers every cell and the kind of file, so a signature fits no other row."""
    return _digest([kind, row.id, row.ts, row.phase, row.decision, row.why, row.evidence, row.fields, row.result])


def signature_digest(signature: Row) -> str:
    parts: list[object] = ["signature", field_items(signature, "signs"), field(signature, "signature")]
    if repository := field(signature, "repository"):
        parts.append(repository)
    return _digest(parts)


def message(repository: str, digests: Iterable[str]) -> bytes:
    """The text that is signed. Signatures of the first format name no repository."""
    heading = ["declog signature 2", repository] if repository else ["declog signature 1"]
    return "\n".join([*heading, *digests, ""]).encode()


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_DIGITS]
