"""Rows for spreadsheets and line-by-line tools."""

import csv
import io
import json
from collections.abc import Iterable, Iterator

from decisionlog.printable import clean
from decisionlog.render.data.objects import ROW_KEYS, row_data
from decisionlog.trail.cells import guard
from decisionlog.trail.row import Row


def jsonl(rows: Iterable[Row]) -> Iterator[str]:
    return (json.dumps(row_data(row)) for row in rows)


def spreadsheet(rows: Iterable[Row]) -> Iterator[str]:
    yield ",".join(ROW_KEYS)
    for row in rows:
        cells = [guard(clean(_flat(value))) for value in row_data(row).values()]
        line = io.StringIO()
        # All quoted: where the separator is a semicolon, "a;=1" would otherwise become a formula.
        csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="").writerow(cells)
        yield line.getvalue()


def _flat(value: object) -> str:
    if not value:
        return ""
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple):
        return " ".join(value)
    return str(value)
