"""Headers: which column is which, and where a line's cells belong."""

import re
from functools import lru_cache
from typing import NamedTuple

from decisionlog.trail.cells import COLUMNS, decode
from decisionlog.trail.times import parse_time

# Where a header has several names for one column, the earliest here wins and the others stay as extras.
_ALIASES = {
    "ts": "ts timestamp time datetime date when utc at logged created tsutc timeutc timestamputc "
    "createdat loggedat isotime tsiso",
    "phase": "phase stage step area category topic unit scope section",
    "decision": "decision what change choice chosen action decided summary title description attempt event",
    "why": "why rationale reason reasoning reasons because hypothesis justification motivation",
    "evidence": "evidence proof artifact artifacts ref refs reference references link links source pointer "
    "evidencepath evidencepaths evidencefile evidencefiles evidencelink evidencelinks evidenceurl evidenceref "
    "evidencerefs evidencepointer artifactpath",
    "result": "result verdict outcome status state results",
}
_RANKED = {name: (rank, column) for column, names in _ALIASES.items() for rank, name in enumerate(names.split())}


class Layout(NamedTuple):
    """A file's separator and the names of its columns, in file order."""

    separator: str
    names: tuple[str, ...]  # a standard column's name, or an unknown one as the header spells it

    def split(self, line: str) -> list[str]:
        if self.separator == "\t":
            if '"' in line or "'" in line:
                return [decode(cell) for cell in line.split("\t")]
            if " \t" in line or "\t " in line or line != line.strip(" "):
                return [cell.strip(" ") for cell in line.split("\t")]
            return line.split("\t")
        return self.split_outside_quotes(line)

    def split_outside_quotes(self, line: str) -> list[str]:
        """The line's cells, where one that is wrapped in quotes may hold the separator."""
        # Not the csv module: it would drop the quotes in `"Save as" moved`, which are text here.
        sep = self.separator
        cells = re.findall(rf'( *"(?:[^"]++|"")*+" *(?={sep})|[^{sep}]*){sep}', line + sep)
        return [decode(cell) for cell in cells]

    def assign_columns(self, cells: list[str]) -> dict[str, str]:
        """Cells by column name. No cell is left out, however many there are."""
        names = list(self.names)
        if len(cells) > len(names):
            names += [f"column {n}" for n in range(len(names) + 1, len(cells) + 1)]
        elif len(cells) < len(names) and (names[-1] == "result" or len(cells) == 1):
            for name in self._likeliest_missing(cells):
                if len(names) > len(cells) and name in names:
                    names.remove(name)
        return dict(zip(names, cells, strict=False))

    def _likeliest_missing(self, cells: list[str]) -> list[str]:
        """Column names, starting with the one that a short row most often lacks. That is rarely its last."""
        dated = any(char.isdigit() for char in cells[0])
        if len(cells) == 1:
            dated = parse_time(cells[0]) is not None
        unknown = [name for name in self.names if name not in COLUMNS]
        missing = ["why", *unknown, "evidence", "phase", "result"]
        return [*missing, "decision"] if dated else ["ts", *missing]


STANDARD = Layout("\t", COLUMNS)


def trimmed(cells: list[str], keep: int = 0) -> list[str]:
    """Without trailing empty cells, but never fewer than `keep`."""
    end = len(cells)
    while end > keep and not cells[end - 1]:
        end -= 1
    return cells[:end]


@lru_cache(maxsize=16)  # a thousand trails have one header
def header_layout(line: str, *, every_name_known: bool = False) -> Layout | None:
    """The layout that the line declares, if it is a trail's header."""
    line = line.replace("\\t", "\t")
    for separator in ("\t", ",", ";"):
        if separator not in line or len(line) > 4096:
            continue
        cells = trimmed(Layout(separator, ()).split(line))
        known = [_RANKED.get(re.sub(r"\(.{0,20}?\)|[\W_]", "", cell.lower())) for cell in cells]
        if every_name_known and (len(cells) < 3 or None in known):
            continue
        # Worst alias first, so that the best one for each column is stored last.
        matches = sorted(((match, index) for index, match in enumerate(known) if match), reverse=True)
        index_of = {column: index for (_, column), index in matches}
        if _is_trail(cells, set(index_of)):
            return Layout(separator, _names(cells, {index: column for column, index in index_of.items()}))
    return None


def _is_trail(cells: list[str], columns: set[str]) -> bool:
    if "decision" not in columns:
        return len(columns) >= 4 or {"phase", "why", "result"} <= columns
    # "date, description, amount" is a bank statement. A header with only vague names needs three known columns.
    named = any(cell.strip().lower() in ("decision", "what") for cell in cells)
    if named or columns & {"why", "evidence"}:
        return len(columns) >= 2
    return len(columns) >= 3


def _names(cells: list[str], standard: dict[int, str]) -> tuple[str, ...]:
    """A unique name for each column. A blank or repeated name gets the column's number added."""
    names: dict[str, None] = {}
    for index, cell in enumerate(cells):
        if index in standard:
            name = standard[index]
        elif not cell or cell in names or cell in COLUMNS:
            name = f"{cell or 'column'} {index + 1}"
        else:
            name = cell
        names[name] = None
    return tuple(names)
