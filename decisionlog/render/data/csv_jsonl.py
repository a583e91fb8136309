"""Rows for spreadsheets and line-by-line tools."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from itertools import chain

from decisionlog.render.data.objects import ROW_KEYS, row_data
from decisionlog.trail.cells import clean, guard
from decisionlog.trail.row import Row


def jsonl(rows: Iterable[Row]) -> Iterator[str]:
    return (json.dumps(row_data(row)) for row in rows)


def spreadsheet(rows: Iterable[Row]) -> Iterator[str]:
    records = ([guard(clean(_flat(value))) for value in row_data(row).values()] for row in rows)
    for at, cells in enumerate(chain([list(ROW_KEYS)], records)):
        line = io.StringIO()
        # All quoted: where the separator is a semicolon, "a;=1" would otherwise become a formula.
        csv.writer(line, quoting=csv.QUOTE_ALL if at else csv.QUOTE_MINIMAL, lineterminator="").writerow(cells)
        yield line.getvalue()


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return " ".join(value) if isinstance(value, tuple) else str(value or "")
