"""Append rows. `declog log` loads this, so it imports only what writing needs."""

import os
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.errors import InputError
from decisionlog.trail import fields as blocks
from decisionlog.trail.append import append, handing_back, line_at
from decisionlog.trail.cells import COLUMNS, decode, encode, row_id
from decisionlog.trail.fields import Fields
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.times import now, stamp

if TYPE_CHECKING:
    from decisionlog.trail.row import Row


_OPTION_NAMES = {"tag": "tags", "alternatives": "alt"}


class Written:
    """A row that has just been appended."""

    def __init__(self, path: Path, cells: Sequence[str]) -> None:
        self.path = path
        self.end = append(path, cells)
        self.cells = [decode(encode(cell)) for cell in cells]
        self.id = row_id(self.cells)

    def row(self, root: ProjectPaths) -> "Row":
        from decisionlog.trail.row import Row, field_items

        row = Row(
            self.id,
            root.name(self.path),
            line_at(self.path, self.end),
            dict(zip(COLUMNS, self.cells, strict=True)),
        )
        row.supersedes = (*field_items(row, "supersedes"), *field_items(row, "resolves"))
        return row


def write(
    path: Path, cells: Sequence[str], fields: Fields, time: datetime, *, parse_inline_fields: bool = False
) -> Written:
    """Append phase, decision, why, evidence and result.

    `typed` takes a block at the end of the evidence as fields; otherwise evidence is only ever text.
    """
    phase, decision, why, evidence, result = cells
    if parse_inline_fields and fields:
        evidence, own = blocks.split_block(evidence.rstrip(" "))
        fields = blocks.merge(own, fields)
    if fields or not parse_inline_fields:
        # Cleaned first: dropping a colour code could otherwise uncover a block.
        evidence = blocks.join_block(evidence if evidence.isprintable() else decode(encode(evidence)), fields)
    return Written(path, [stamp(time), phase, decision, why, evidence, result])


def log(
    root: ProjectPaths,
    trail: str,
    cells: Sequence[str],
    given: Mapping[str, object],
    *,
    parse_inline_fields: bool = False,
) -> Written:
    with handing_back(cells):
        path, fields = trail_path(root, trail), prepare(root, given)
    return write(path, cells, fields, now(), parse_inline_fields=parse_inline_fields)


def trail_path(root: ProjectPaths, trail: str) -> Path:
    path = root.to_write(trail)
    kind = root.kind(str(path))
    if kind != "trail":
        command = "approve" if kind == "ledger" else "mark"
        raise InputError(f"{root.name(path)} holds what a reviewer decided. Use `declog {command}`, or another trail.")
    return path


def prepare(root: ProjectPaths, given: Mapping[str, object]) -> Fields:
    """Fields in their stored form, with ROW arguments turned into ids and the run's stamps added."""
    stamps = {name: os.environ.get(f"DECLOG_{name.upper()}") for name in ("agent", "run")}
    return stored(root, {**given, **{name: value for name, value in stamps.items() if not given.get(name)}})


def stored(root: ProjectPaths, given: Mapping[str, object]) -> Fields:
    pairs = []
    for name, values in given.items():
        if not blocks.is_name(name):
            raise InputError(f"{name!r} cannot name a field. Use letters, digits, '-' and '_'.")
        for value in values if isinstance(values, list | tuple | set) else [values]:
            if value is not None and value != "":
                pairs.append((_OPTION_NAMES.get(name, name), _stored(root, name, value)))
    return blocks.collect(pairs)


def _stored(root: ProjectPaths, name: str, value: object) -> str:
    text = str(getattr(value, "id", value)).strip()
    if name in blocks.LINKS:
        return ", ".join(_id(root, ref) for ref in blocks.items(text))
    if name == "confidence":
        scaled = blocks.confidence(text)
        if scaled is None:
            raise InputError(f"Cannot read the confidence {text!r}. Give 0 to 1, 1/5 to 5/5, or high, medium or low.")
        return str(scaled)
    if name == "rating" and text not in blocks.RATINGS:
        raise InputError(f"{text!r} is not a rating. Give good, neutral or bad.")
    if name in ("due", "review"):
        try:
            return date.fromisoformat(text[:10]).isoformat()
        except ValueError:
            raise InputError(f"Cannot read the {name} date {text!r}. Write it like 2026-11-03.") from None
    return text


def _id(root: ProjectPaths, ref: str) -> str:
    from decisionlog.trailset.load import open_row

    return open_row(root, ref)[1].id
