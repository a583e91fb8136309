"""One line of a trail, as read."""

import sys
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

from decisionlog.readers.commands.model import Summary
from decisionlog.trail.exec_result import outcome_of, read_result
from decisionlog.trail.fields import items, split_block
from decisionlog.trail.kept_files import Hashes, KeptOutput
from decisionlog.trail.outcome import OUTCOMES, REFUSAL_PREFIX, Outcome, read_outcome
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.times import parse_time

State = Literal["standing", "superseded", "resolved"]
STATES: tuple[State, ...] = get_args(State)
SIGNATURE = "signature"  # the phase of a row that signs others, and the field that holds its signature
BRIEF = "brief"  # the field that says who recorded a brief: "person" or "agent"
# What a brief's row says was there before the run: the commit, and a key for each uncommitted file.
BEGAN_AT = "began-at"
BEGAN_WITH = "began-with"


class Row:
    """A decision. Its public attributes are the keys of `declog show --json`."""

    # Slots, since a trail may hold 100,000 rows.
    __slots__ = (
        "_extra",
        "_is_short",
        "_outcome",
        "_output",
        "decision",
        "evidence",
        "fields",
        "id",
        "line",
        "maybe_supersedes",
        "phase",
        "result",
        "state",
        "superseded_by",
        "supersedes",
        "time",
        "trail",
        "ts",
        "why",
    )

    def __init__(self, id: str, trail: str, line: int, cells: dict[str, str], *, is_short: bool = False) -> None:
        self.id = id
        self.trail = trail
        self.line = line
        self.ts = cells.pop("ts", "")
        self.time: datetime | None = parse_time(self.ts)
        self.phase = sys.intern(cells.pop("phase", ""))
        self.decision = cells.pop("decision", "")
        self.why = cells.pop("why", "")
        self.result = cells.pop("result", "")
        self.evidence, self.fields = split_block(cells.pop("evidence", ""))
        self._extra = cells or None
        self._is_short = is_short
        self._output: KeptOutput | None = None
        self._outcome: Outcome | None = None
        self.state: State = "standing"
        self.supersedes: tuple[str, ...] = ()
        self.superseded_by: tuple[str, ...] = ()
        self.maybe_supersedes: tuple[str, ...] = ()

    @property
    def extra(self) -> dict[str, str]:
        return self._extra or {}

    @property
    def outcome(self) -> Outcome:
        if self._outcome is None:
            self._outcome = self._read_outcome()
        return self._outcome

    def _read_outcome(self) -> Outcome:
        if not self.fields:
            return read_outcome(self.result)
        if "command" in self.fields and (watched := read_result(self.result)):
            summary = kept_summary(self) or watched.summary
            return outcome_of(watched.status, summary, field(self, "command"), watched.seconds, watched.stopped)
        return stated_outcome(self) or read_outcome(self.result)

    def __repr__(self) -> str:
        return f"<Row {self.id} {self.trail}:{self.line} {self.decision!r}>"


def field(row: Row, name: str) -> str:
    """A field as text; empty if the row has none of that name."""
    value = row.fields.get(name, "")
    return value if isinstance(value, str) else "; ".join(value)


def field_items(row: Row, name: str) -> list[str]:
    value = row.fields.get(name)
    return items(value) if value else []


def where(row: Row) -> str:
    return f"{row.trail}:{row.line}"


def is_short(row: Row) -> bool:
    """Whether the line had fewer cells than its header has columns."""
    return row._is_short


def is_watched(row: Row) -> bool:
    """Whether `declog exec` or `declog verify` ran a command and wrote the row."""
    return "command" in row.fields and row.result.startswith("exit ")


def is_signature(row: Row) -> bool:
    return row.phase == SIGNATURE and SIGNATURE in row.fields


def stated_outcome(row: Row) -> Outcome | None:
    """The outcome that the writer gave as a field. It counts for nothing on a row whose command declog ran."""
    if "outcome" not in row.fields or is_watched(row):
        return None
    stated = field(row, "outcome").lower()
    return stated if stated in OUTCOMES else None


def output_of(row: Row) -> str:
    """The path that an `exec` row gives for its kept output; empty for any other row."""
    if "sha256" in row.fields and "command" in row.fields:
        return row.evidence.partition("; commit ")[0]
    return ""


def brief_of(row: Row) -> str:
    """The path that a brief's row gives for the brief; empty for any other row."""
    if BRIEF in row.fields and "sha256" in row.fields and row.phase == "start":
        return row.evidence
    return ""


def is_agents_brief(row: Row) -> bool:
    return field(row, BRIEF) != "person"


def output_hashes(row: Row) -> Hashes:
    return Hashes(field(row, "sha256"), field(row, "trimmed"))


def attach_output(root: ProjectPaths, rows: Iterable[Row]) -> None:
    """Tell watched rows where their kept output is. Until then, their outcome comes from their result alone."""
    for row in rows:
        if "sha256" in row.fields and row._output is None:
            row._output = KeptOutput(root, output_of(row), output_hashes(row))
            row._outcome = None


def kept_summary(row: Row) -> Summary | None:
    return row._output.summary if row._output else None


def all_text(row: Row) -> str:
    """Everything that the row says, for searching."""
    cells = f"{row.phase}\n{row.decision}\n{row.why}\n{row.evidence}\n{row.result}"
    if not (row.fields or row._extra):
        return cells
    return "\n".join([cells, *row.extra.values(), *(field(row, name) for name in row.fields)])


def is_proposal(row: Row) -> bool:
    return row.result.lower() == "proposed" or is_refusal(row)


def refusal_result(day: str) -> str:
    """The result cell of a proposal that was refused because it repeats a rejection of that day."""
    return f"{REFUSAL_PREFIX} {day}"


def is_refusal(row: Row) -> bool:
    return row.result.startswith(REFUSAL_PREFIX)
