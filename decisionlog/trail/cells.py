"""Cell encoding (format 1) and row ids. scripts/log.sh holds the same rules in awk."""

import hashlib
import re
from collections.abc import Sequence

from decisionlog.printable import clean

COLUMNS = ("ts", "phase", "decision", "why", "evidence", "result")

_FORMULA_STARTS = tuple("-=+@＝＋－＠")


def _needs_guard(text: str) -> bool:
    return text.lstrip(" '").startswith(_FORMULA_STARTS)


def guard(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    return "'" + text if _needs_guard(text) else text


def encode(text: str) -> str:
    cell = guard(clean(text))
    # A spreadsheet that splits on commas or semicolons would otherwise find a formula mid-cell.
    if '"' in cell or ("=" in cell and re.search(r"[,;] *=", cell)):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def decode(cell: str) -> str:
    cell = cell.strip(" ")
    if len(cell) > 1 and cell[0] == '"' == cell[-1] and '"' not in cell[1:-1].replace('""', ""):
        cell = cell[1:-1].replace('""', '"').strip(" ")
    if cell.startswith("'") and _needs_guard(cell[1:]):
        return cell[1:].strip(" ")
    return cell


def row_id(cells: Sequence[str]) -> str:
    """The id of a line, from its decoded cells in file order."""
    return hashlib.sha256("\t".join(cells).rstrip("\t").encode()).hexdigest()[:12]


def fingerprint(*parts: str) -> str:
    """A short id for these texts. Marks store such ids, so what goes into one must never change."""
    return hashlib.sha256("\t".join(parts).encode(errors="replace")).hexdigest()[:12]
