"""Read a file's bytes into rows. Every line becomes a row, is noted as damage, or is layout such as a header."""

import io
import re
import stat
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from decisionlog.errors import InputError, SystemFault
from decisionlog.trail.append import HEADER, UTF16_MARKS
from decisionlog.trail.cells import COLUMNS, row_id
from decisionlog.trail.columns import STANDARD, Layout, header_layout, trimmed
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_standard, parse_time

MAX_BYTES = 256 * 1024 * 1024
MAX_LINES = 2_000_000
MAX_CELLS = 1024
HEAD_BYTES = 256 * 1024
_HEAD_LINES = 200
_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_UTF8_ROW = re.compile(rb"T\d\d:\d\d:\d\dZ\t")

DamageKind = Literal["short", "long", "literal-tabs", "conflict", "encoding"]


class Damage(NamedTuple):
    """A line that is not a well-formed row, with its text as found."""

    line: int
    kind: DamageKind
    raw: str


class Trail:
    """A file's rows in file order. `feed` takes further bytes, so a growing file is read only once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[Row] = []
        self.damage: dict[int, Damage] = {}
        self.quoted_tabs: set[int] = set()  # lines that fit their header once a quoted tab is text
        self.layout: Layout | None = None
        self.lines = 0
        self.shared_lines = 0  # rows up to this line belong to a TrailSet, so they must not change
        self.is_skimmed = False  # only the rows that can bear on another trail were read
        self.source_hash: int | None = None  # of all the bytes that it was read from, if it was read in one go
        self._header = ""

    def has_column(self, name: str) -> bool:
        return name in (self.layout or STANDARD).names

    def feed(self, data: bytes) -> None:
        if self.lines + max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
            raise InputError(f"{self.name} has over {MAX_LINES:,} lines, the limit. Split it into parts.")
        if self.layout is None:
            _refuse_other_files(self.name, data[:HEAD_BYTES])
        self.source_hash = None if self.lines else hash(data)
        for line, not_utf8 in _lines(data):
            self.lines += 1
            if not_utf8 or not self._read_usual(line):
                self._read(line, not_utf8)

    def _read_usual(self, line: str) -> bool:
        """The quick way to read a dated row of six cells under our own header. False for any other line."""
        if self.layout != STANDARD or not line[:1].isdigit():
            return False
        cells = STANDARD.split(line)
        if len(cells) != len(COLUMNS):
            return False
        ts, phase, decision, why, evidence, result = cells
        named = {"ts": ts, "phase": phase, "decision": decision, "why": why, "evidence": evidence, "result": result}
        self.rows.append(Row(row_id(cells), self.name, self.lines, named))
        return True

    def _read(self, line: str, not_utf8: bool) -> None:
        # Most lines open with their timestamp and need none of these tests.
        if not line[:1].isdigit() and self._is_layout(line):
            return
        kind: DamageKind | None = "encoding" if not_utf8 else None
        text = line
        if "\\t" in line and "\t" not in line and line.count("\\t") >= 2:
            text = line.replace("\\t", "\t")
            kind = "literal-tabs"
        layout, cells = self._split(text)
        if not any(cells) or (self.layout is None and _is_title(cells)):
            return
        self.layout = self.layout or layout
        width = len(layout.names)
        cells = trimmed(cells, width)
        id = row_id(cells)  # from the cells at every tab, quoted or not: stored ids depend on it
        if len(cells) > width and '"' in text:
            unquoted = trimmed(layout.split_outside_quotes(text), width)
            if len(unquoted) == width:
                cells = unquoted
                self.quoted_tabs.add(self.lines)
        is_short = len(cells) < width
        if is_short:
            kind = kind or "short"
        elif len(cells) > width:
            kind = kind or "long"
        if len(cells) > MAX_CELLS:
            cells[MAX_CELLS:] = [" ".join(cells[MAX_CELLS:])]
        self.rows.append(Row(id, self.name, self.lines, layout.assign_columns(cells), is_short=is_short))
        if kind:
            self.damage[self.lines] = Damage(self.lines, kind, line)

    def _is_layout(self, line: str) -> bool:
        """Whether the line is blank, a code fence, a conflict marker or a header. The last two are recorded."""
        bare = line.strip()
        if not bare or bare == self._header or (bare.startswith(("```", "~~~")) and len(bare.split()) == 1):
            return True
        if line.startswith(_CONFLICT) and line[7:8] in ("", " ") and "\t" not in bare:
            self.damage[self.lines] = Damage(self.lines, "conflict", line)
            return True
        # Once the rows have begun, a line is a header only if every cell is a known column name.
        begun = bool(self._header or (self.rows and self.rows[-1].time))
        declared = header_layout(line, every_name_known=begun)
        if declared:
            self.layout = declared
            self._header = bare
        return declared is not None

    def _split(self, line: str) -> tuple[Layout, list[str]]:
        """The line's layout and cells. Our writers append standard rows even under another tool's header."""
        layout = self.layout or _headerless(line) or STANDARD
        cells = layout.split(line)
        if layout == STANDARD:
            return layout, cells
        tabbed = cells if layout.separator == "\t" else STANDARD.split(line)
        if len(tabbed) == len(COLUMNS) and is_standard(tabbed[0]):
            fits = len(trimmed(tabbed, len(layout.names))) == len(layout.names)
            if not (fits and layout.separator == "\t" and layout.names[0] == "ts"):
                return STANDARD, tabbed
        return layout, cells


def _lines(data: bytes) -> Iterator[tuple[str, bool]]:
    """Each line, and whether its bytes were not UTF-8."""
    # bytes.splitlines knows only CR and LF; str.splitlines would also cut at U+2028 and form feeds.
    for chunk in io.BytesIO(data):
        for raw in chunk.splitlines():
            line = raw.decode("utf-8", "replace")
            yield line.removeprefix("\ufeff"), "\ufffd" in line and line.encode() != raw


def _is_title(cells: list[str]) -> bool:
    return sum(map(bool, cells)) <= 2 and parse_time(cells[0]) is None


def _headerless(line: str) -> Layout | None:
    """The layout of a line that is plainly a standard row: a time, then about five more cells."""
    for separator, counts in (("\t", (5, 6, 7)), (",", (6,)), (";", (6,))):
        layout = Layout(separator, COLUMNS)
        cells = trimmed(layout.split(line), len(COLUMNS))
        if len(cells) in counts and parse_time(cells[0]) and any(map(str.isalpha, cells[2])):
            return layout
    return None


def _refuse_other_files(name: str, head: bytes) -> None:
    if head[:16].count(0) == 8:
        raise InputError(
            f"{name} looks like UTF-16 with no byte order mark, or UTF-32. Save it as UTF-8, "
            "for example with `iconv -f UTF-16LE -t UTF-8`."
        )
    if head.startswith(HEADER):
        return
    lines = list(islice((line for line, _ in _lines(head) if line.strip(" \t,;")), _HEAD_LINES))
    if lines and not any(header_layout(line) or _headerless(line.replace("\\t", "\t")) for line in lines):
        cause = "it is not text" if 0 in head else "it has no header with a decision column and no dated rows"
        raise InputError(
            f"{name} is not a trail: {cause}. A trail is UTF-8 text whose first line is "
            f"`{' '.join(COLUMNS)}`, with tabs between the cells."
        )


def as_utf8(name: str, data: bytes) -> bytes:
    """A trail's bytes, converted if they are UTF-16, which is how Excel saves tab-separated Unicode."""
    if not data.startswith(UTF16_MARKS):
        return data
    if _UTF8_ROW.search(data):
        raise InputError(f"{name} is UTF-16 with UTF-8 rows appended. Move those rows to a new trail.")
    return data.decode("utf-16", "replace").encode()


def parse(name: str, data: bytes) -> Trail:
    trail = Trail(name)
    trail.feed(as_utf8(name, data))
    return trail


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes:
    """The start of a trail's file as UTF-8, from up to `limit` bytes of it."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name} is not a regular file. Name a trail's .tsv file, or its slug.")
        if status.st_size > MAX_BYTES:
            raise InputError(f"{name} is over 256 MiB, the limit for a trail. Split it into parts.")
        with path.open("rb") as file:
            return as_utf8(name, file.read(min(limit, status.st_size)))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no trail at {name}. `declog show` prints the ones here.") from None
    except OSError as error:
        raise SystemFault(f"Cannot read {name}: {error.strerror}. Check its permissions.") from None


def read_trail(path: Path, name: str) -> Trail:
    _refuse_other_files(name, read_bytes(path, name, HEAD_BYTES))  # before a huge file is read for nothing
    return parse(name, read_bytes(path, name))


def read_ledger(root: ProjectPaths, read: Callable[[Path, str], Trail] = read_trail) -> Trail:
    name = root.name(root.ledger_path)
    return read(root.ledger_path, name) if root.ledger_path.exists() else Trail(name)
