"""Append a row."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.errors import DeclogError, InputError
from decisionlog.trail.append import append, handing_back, line_at
from decisionlog.trail.cells import COLUMNS, decode, encode, row_id
from decisionlog.trail.fields import (
    LINKS,
    RATINGS,
    Fields,
    collect,
    confidence,
    is_name,
    items,
    join_block,
    merge,
    split_block,
)
from decisionlog.trail.outcome import OUTCOMES
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.times import now, stamp

if TYPE_CHECKING:
    from decisionlog.trail.row import Row

# Other spellings of a field's name that callers may use.
_FIELD_ALIASES = {"tag": "tags", "alternatives": "alt"}
_TYPED_OUTCOME = rf"(?i)\{{( *outcome *: *(?:{'|'.join(OUTCOMES)}) *(?:;[^{{}}]*)?\}} *)\Z"


class Written:
    """A row that has been appended. Creating one appends it."""

    def __init__(self, path: Path, cells: Sequence[str]) -> None:
        self.path = path
        self.end = append(path, cells)
        self.cells = [decode(encode(cell)) for cell in cells]
        self.id = row_id(self.cells)

    def row(self, root: ProjectPaths) -> "Row":
        from decisionlog.trail.row import Row, field_items

        line = line_at(self.path, self.end)
        row = Row(self.id, root.name(self.path), line, dict(zip(COLUMNS, self.cells, strict=True)))
        row.supersedes = (*field_items(row, "supersedes"), *field_items(row, "resolves"))
        return row


def write(
    path: Path, cells: Sequence[str], fields: Fields, time: datetime, *, parse_inline_fields: bool = False
) -> Written:
    """Append phase, decision, why, evidence and result."""
    return Written(path, row_cells(cells, fields, time, parse_inline_fields=parse_inline_fields))


def row_cells(cells: Sequence[str], fields: Fields, time: datetime, *, parse_inline_fields: bool = False) -> list[str]:
    """The six cells to store: the time first, and the fields in a block at the end of the evidence.

    With `parse_inline_fields`, a block that already ends the evidence counts as fields. Otherwise it stays text.
    """
    phase, decision, why, evidence, result = cells
    if parse_inline_fields:
        # `outcome` cannot open a stored block, so an empty field that can goes before it. log.sh does the same.
        evidence = re.sub(_TYPED_OUTCOME, r"{tags:; \1", evidence)
    if parse_inline_fields and fields:
        evidence, inline = split_block(evidence.rstrip(" "))
        fields = merge(inline, fields)
    if fields or not parse_inline_fields:
        if not evidence.isprintable():
            # Clean it first: dropping a colour code later could uncover a block.
            evidence = decode(encode(evidence))
        evidence = join_block(evidence, fields)
    return [stamp(time), phase, decision, why, evidence, result]


def split_inline_fields(evidence: str) -> tuple[str, Fields]:
    """The evidence and the fields that a reader would find in this cell once it is stored."""
    return split_block(decode(encode(evidence)).rstrip(" "))


def log(
    root: ProjectPaths,
    trail: str,
    cells: Sequence[str],
    given: Mapping[str, object],
    *,
    parse_inline_fields: bool = False,
) -> Written:
    """Append a decision to a trail. `given` holds its fields as the caller spelled them."""
    with handing_back(cells):
        path = trail_path(root, trail)
        fields = stamped_fields(root, given)
    return write(path, cells, fields, now(), parse_inline_fields=parse_inline_fields)


def trail_path(root: ProjectPaths, trail: str) -> Path:
    """The file to append to. The ledger and the files of marks are refused."""
    path = root.to_write(trail)
    kind = root.kind(str(path))
    if kind != "trail":
        command = "approve" if kind == "ledger" else "mark"
        raise InputError(f"{root.name(path)} holds what a reviewer decided. Use `declog {command}`, or another trail.")
    return path


def stamped_fields(root: ProjectPaths, given: Mapping[str, object]) -> Fields:
    """As `normalize_fields`, with the agent and the run taken from the environment unless they are given."""
    stamped = dict(given)
    for name in ("agent", "run"):
        stamped[name] = given.get(name) or os.environ.get(f"DECLOG_{name.upper()}")
    return normalize_fields(root, stamped)


def normalize_fields(root: ProjectPaths, given: Mapping[str, object]) -> Fields:
    """Fields in their stored form: checked, without empty values, and with ROW arguments turned into ids."""
    pairs = []
    for name, values in given.items():
        if not is_name(name):
            raise InputError(f"{name!r} cannot name a field. Use letters, digits, '-' and '_'.")
        if not isinstance(values, list | tuple | set):
            values = [values]
        for value in values:
            if value is not None and value != "":
                pairs.append((_FIELD_ALIASES.get(name, name), _normalize_value(root, name, value)))
    return collect(pairs)


def _normalize_value(root: ProjectPaths, name: str, value: object) -> str:
    text = str(getattr(value, "id", value)).strip()
    if name in LINKS:
        return ", ".join(_full_id(root, ref) for ref in items(text))
    if name == "confidence":
        scaled = confidence(text)
        if scaled is None:
            raise InputError(f"Cannot read the confidence {text!r}. Give 0 to 1, 1/5 to 5/5, or high, medium or low.")
        return str(scaled)
    if name == "rating" and text not in RATINGS:
        raise InputError(f"{text!r} is not a rating. Give good, neutral or bad.")
    if name == "outcome" and text not in OUTCOMES:
        raise InputError(f"{text!r} is not an outcome. Give one of: {', '.join(OUTCOMES)}.")
    if name == "ask" and not re.fullmatch(r"[1-9][0-9]{0,2}", text):
        raise InputError(f"{text!r} is not the number of an ask. `declog context` lists them.")
    if name in ("due", "review"):
        try:
            return date.fromisoformat(text[:10]).isoformat()
        except ValueError:
            raise InputError(f"Cannot read the {name} date {text!r}. Write it like 2026-11-03.") from None
    return text


def _full_id(root: ProjectPaths, ref: str) -> str:
    from decisionlog.trail.load import open_row

    return open_row(root, ref)[1].id


def ask_warnings(root: ProjectPaths, written: Written) -> list[str]:
    """For a row that answers an ask which its run does not have."""
    numbers = items(split_block(written.cells[COLUMNS.index("evidence")])[1].get("ask", ""))
    if not numbers:
        return []
    # Imported here, so that other rows are logged as quickly as ever.
    from decisionlog.actions.brief import count_asks
    from decisionlog.text import listing, plural

    try:
        count = count_asks(root, written)
    except DeclogError as error:
        return [f"The row was logged, but not compared with the brief. {error}"]
    known = [str(number) for number in range(1, count + 1)]
    unknown = [number for number in numbers if number not in known]
    if not unknown:
        return []
    cause = f"its brief has {plural(count, 'ask')}, which `declog context` lists" if count else "its run has no brief"
    return [f"The row was logged, but there is no ask {listing(unknown)} to answer: {cause}."]


def repeat_warnings(root: ProjectPaths, decision: str, result: str) -> list[str]:
    """Empty for a row that is no proposal. No model is loaded."""
    if result.strip().lower() != "proposed":
        return []
    # Imported here, so that other rows are logged as quickly as ever.
    from decisionlog.ledger.conflicts import repeated_rejections
    from decisionlog.ledger.sources import load_ledger
    from decisionlog.render.conflict_messages import repeat_warning

    try:
        ledger = load_ledger(root)
    except DeclogError as error:
        return [f"The row was logged, but not compared with earlier rejections. {error}"]
    return [repeat_warning(match) for match in repeated_rejections(ledger, decision, None)]
