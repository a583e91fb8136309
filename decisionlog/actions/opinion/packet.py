"""The packet: instructions, then a run's rows, findings, changes and hunks, fenced as data.

No line inside the fence begins with the run's own text, and the fence's name is a hash of what it holds.
So nothing that the run wrote can close it.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby, starmap
from typing import NamedTuple

from decisionlog.actions.opinion.material import Material, cells_of
from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.diff import FileKind, hunk_lines, hunks
from decisionlog.redaction import redacted_line
from decisionlog.regex import Regex
from decisionlog.render.room import Room
from decisionlog.review.facts import ChangedFile
from decisionlog.review.finding import Finding
from decisionlog.review.report import Report
from decisionlog.run.proof import Tried, named
from decisionlog.text import listing, plural
from decisionlog.trail.row import Row

_FRAME_BYTES = 1_500  # set aside for the fence, the headings and the sentence on what was left out
_LONGEST_CELL = 2_000
_MOST_CELLS = 16
_LINES_A_FILE = 150
_MOST_MISFITS = 20  # files whose hunks did not fit, after which no more are tried
_KIND_ORDER: tuple[FileKind, ...] = ("gate", "test", "source", "dependency", "docs")
_FENCE_START = Regex(r"<<<BEGIN (RUN DATA [0-9a-f]{16})>>>")


class Packet(NamedTuple):
    """The text for a model, and what is not in it."""

    text: str
    left_out: str  # a sentence, or empty


def instructions() -> str:
    return files(__package__).joinpath("instructions.txt").read_text(encoding="utf-8").strip()


def build_packet(material: Material, max_bytes: int) -> Packet:
    room = Room(max_bytes - len(instructions().encode()) - _FRAME_BYTES)
    # Each part is limited to a share of what is left, so that none can take all the room.
    findings = room.take(map(_finding_text, material.findings), 0.15)
    changed = _by_importance(material)
    listed = room.take(map(_file_line, changed), 0.1)
    proofs = material.review.proofs_of(material.review.runs)
    every_tried = [(change, tried) for proof in proofs for change, tried in proof.changes.items()]
    every_tried.sort(key=lambda pair: pair[1].state == "proven")
    states = room.take(starmap(_change_line, every_tried), 0.1)
    wanted_rows = _rows_by_importance(material)
    rows = _Rows(room)
    rows.add(wanted_rows, keep=room.left * 0.3)
    diffs = _Diffs(material, room)
    diffs.add(changed[: len(listed)])
    rows.add(wanted_rows, keep=0)

    missing = {
        "row": len(material.rows) - len(rows.texts),
        "finding": len(material.findings) - len(findings),
        "changed file": len(changed) - len(listed),
        "tried change": len(every_tried) - len(states),
    }
    gaps = [f"{plural(number, noun)} (no room)" for noun, number in missing.items() if number]
    gaps += [f"the hunks of {plural(number, 'file')} ({why})" for why, number in diffs.withheld.items()]
    if diffs.cut:
        gaps.append(f"all but the first {_LINES_A_FILE} lines of the hunks of {plural(diffs.cut, 'file')}")
    if rows.cut:
        gaps.append(f"the end of {plural(rows.cut, 'very long row')}")
    left_out = f"Left out of the packet: {'; '.join(gaps)}." if gaps else ""

    sections = {
        "Rows": list(rows.in_order(material.rows)),
        "Findings": findings,
        "Changed files": listed,
        **({"Changes, as tried against the tests": states} if states else {}),
        "Hunks": diffs.texts,
    }
    data = "\n\n".join("\n".join([f"# {title}", *(texts or ["None."])]) for title, texts in sections.items())
    size = f"The packet is limited to {max_bytes:,} bytes. {left_out or 'Nothing was left out.'}"
    closing = "The data has ended. Answer now, with the JSON object that the instructions at the top describe."
    return Packet("\n\n".join([instructions(), _fenced(data), size, closing]) + "\n", left_out)


def without_packet(output: str) -> str:
    """A command's output, less any echo of the packet, whose examples and rows must not be read as the answer."""
    if start := _FENCE_START.search(output):
        _, _, after = output.rpartition(f"<<<END {start[1]}>>>")
        return after
    return output


def _fenced(data: str) -> str:
    name = f"RUN DATA {hashlib.sha256(data.encode()).hexdigest()[:16]}"
    return f"<<<BEGIN {name}>>>\n{data}\n<<<END {name}>>>"


class _Rows:
    """The rows that fit, as text."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._trails: set[str] = set()
        self.texts: dict[Row, str] = {}
        self.cut = 0

    def add(self, wanted: list[Row], keep: float) -> None:
        """Take the wanted rows in order, until one would leave less room than `keep`."""
        for row in wanted[len(self.texts) :]:
            cells = cells_of(row, _LONGEST_CELL)
            text = _row_text(row, cells[:_MOST_CELLS])
            heading = "" if row.trail in self._trails else _trail_heading(row.trail) + "\n"
            if not self._room.reserve(heading + text, keep):
                return
            self._trails.add(row.trail)
            self.texts[row] = text
            if len(cells) > _MOST_CELLS or any(len(cell) >= _LONGEST_CELL for _, cell in cells):
                self.cut += 1

    def in_order(self, every_row: list[Row]) -> Iterator[str]:
        shown = (row for row in every_row if row in self.texts)
        for trail, rows in groupby(shown, key=lambda row: row.trail):
            yield _trail_heading(trail)
            yield from (self.texts[row] for row in rows)


class _Diffs:
    """The hunks that fit and may be shown, as a text for each file."""

    def __init__(self, material: Material, room: Room) -> None:
        self._material = material
        self._room = room
        self.texts: list[str] = []
        self.withheld: Counter[str] = Counter()  # files, by the reason
        self.cut = 0

    def add(self, changed: list[ChangedFile]) -> None:
        for file in changed:
            if reason := self._material.why_withheld(file.path):
                self.withheld[reason] += 1
            elif self.withheld["no room"] >= _MOST_MISFITS or not self._add_file(file.path):
                self.withheld["no room"] += 1

    def _add_file(self, path: str) -> bool:
        """False if its hunks do not fit."""
        found = [hunk for change in self._material.masked_changes(path) for hunk in hunks(change)]
        lines = hunk_lines(found, _LINES_A_FILE)
        if not lines:
            return True
        text = "\n".join(["", f"file {redacted_line(path, 500)}", *lines])
        if not self._room.reserve(text):
            return False
        self.texts.append(text)
        if len(lines) > _LINES_A_FILE:
            self.cut += 1
        return True


def _rows_by_importance(material: Material) -> list[Row]:
    """As in a report, but a run's first row comes early too: it may say what the goal was.

    So do the rows whose words left a rule in doubt, since reading those is what the model is for.
    """
    review = material.review
    own = set(material.rows)
    ends = [row for run in review.runs[-10:] for row in (run.last, run.rows[0])]
    report = Report(review)
    in_doubt = [row for finding in material.findings if finding.is_doubtful for row in report.rows_of(finding)]
    wanted = ends + report.urgent_rows() + in_doubt + report.by_importance()
    return [row for row in dict.fromkeys(wanted) if row in own]


def _by_importance(material: Material) -> list[ChangedFile]:
    with_findings = {finding.path for finding in material.findings}
    changed = material.files.values()
    return sorted(changed, key=lambda file: (file.path not in with_findings, _KIND_ORDER.index(file.kind)))


def _trail_heading(trail: str) -> str:
    return f"\ntrail {redacted_line(trail, 300)}"


def _row_text(row: Row, cells: list[tuple[str, str]]) -> str:
    facts = [f"line {row.line}", redacted_line(row.ts, 40)]
    if row.state != "standing":
        facts.append(f"{row.state} by {listing(row.superseded_by)}")
    head = f"row {row.id} ({', '.join(filter(None, facts))})"
    return "\n".join(["", head, *(f"  {label}: {text}" for label, text in cells)])


def _finding_text(finding: Finding) -> str:
    facts = [finding.level, finding.rule]
    if finding.is_doubtful:
        facts.append("a guess from words")
    if finding.path:
        facts.append(f"in {redacted_line(finding.path, 500)}")
    if finding.rows:
        facts.append(f"on {listing(finding.rows, 12)}")
    return f"finding {finding.fingerprint} ({', '.join(facts)})\n  {redacted_line(finding.reason, 1000)}"


def _change_line(change: CodeChange, tried: Tried) -> str:
    return redacted_line(f"change {named(change)} ({tried.state}: {tried.mark.detail})", 600)


def _file_line(file: ChangedFile) -> str:
    facts = [file.kind, f"+{file.added} -{file.removed}"]
    if file.rows:
        facts.append(f"rows {listing(file.rows)}")
    return f"file {redacted_line(file.path, 500)} ({', '.join(facts)})"
