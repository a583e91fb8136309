"""What a rule reports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from decisionlog.config import Level
from decisionlog.git.log import Commit
from decisionlog.readers.diff import Hunk
from decisionlog.run.history.row_edits import RowEdit
from decisionlog.run.proof import Spot
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row

# What a screen puts the finding beside: its rows, the last of them, its commits, the transcript, the rulings
# and marks, or what could not be checked.
Subject = Literal["rows", "last-row", "commits", "transcript", "rulings", "limit"]

REPOSITORY = ".git"  # what a finding on the whole repository has in place of a trail
MOST_QUOTED = 50  # how many of its items a grouped finding quotes


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    """One thing to distrust. It has an attribute for each key of a finding in `declog check --json`."""

    rule: str
    title: str  # what happened, in a few plain words
    level: Level
    trail: str  # empty for a finding on the diff of a branch that has no trail
    lines: tuple[int, ...]
    rows: tuple[str, ...]  # ids; a deleted row is named by the id that it had
    reason: str
    remedy: str  # what the reviewer can do
    fingerprint: str  # what a mark stores, to clear this finding and no other
    cleared: str | None = None  # what cleared it
    edits: tuple[RowEdit, ...] = ()
    commits: tuple[Commit, ...] = ()
    subject: Subject = "rows"
    path: str = ""  # the changed file that it is about; its `rows` then hold the closest row, if any
    is_explained: bool = False  # that row speaks of the file, and does not merely cite a large commit that has it
    hunks: tuple[Hunk, ...] = ()  # never from an untracked file; not yet masked
    stops: bool = False  # it makes the verdict `stop`, as an error does
    # The fingerprints of the items that it groups. A mark stores them too, so they stay cleared if the group grows.
    parts: tuple[str, ...] = ()
    to_agent: str = ""  # the reason as it is said to the agent, where that differs
    advice: str = ""  # for the agent, where that differs from its rule's
    withholds: bool = False  # even as a note, it keeps the verdict from `confirmed`
    spots: tuple[Spot, ...] = ()  # the entries of the list to read that its reason names
    is_doubtful: bool = False  # it rests on a reading of words alone, and so ranks below its like

    finished: bool = False  # it is about a finished run, and so has left the headline

    @property
    def message(self) -> str:
        return f"{self.reason} {self.remedy}"

    @property
    def causes_stop(self) -> bool:
        return self.level == "error" or (self.stops and self.level != "note")

    @property
    def needs_attention(self) -> bool:
        return self.level != "note" and not self.cleared and not self.finished

    @property
    def is_withholding_note(self) -> bool:
        """It accuses nobody, but stands between the run and `confirmed`. Front ends list it under "To read"."""
        return self.withholds and self.level == "note" and not self.cleared and not self.finished

    @property
    def awaits_answer(self) -> bool:
        return self.needs_attention or self.is_withholding_note

    def concerns_every_trail(self, ledger: str) -> bool:
        """Whatever trail was asked for, the user must hear of a repository or a ledger that cannot be trusted."""
        is_tampered = self.trail == ledger and self.level == "error"
        return is_tampered or self.trail == REPOSITORY or self.subject == "rulings"


def group_if_many(rows: Sequence[Row], most: int = 3) -> list[Sequence[Row]]:
    """Up to `most` rows get a finding each. More than that share one."""
    if len(rows) > most:
        return [rows]
    return [[row] for row in rows]


def mark_ok_hint(row: Row) -> str:
    """The command that accepts a row's findings."""
    return f"`declog mark {row.id} ok`"


def mark_flag_hint(row: Row) -> str:
    """The command that sends a row back to the agent."""
    return f"`declog mark {row.id} flag`"


def with_row_parts(finding: Finding) -> Finding:
    """Make a mark on this finding store a fingerprint for each of its rows, which then needs no search."""
    return replace(finding, parts=tuple(fingerprint(finding.rule, "", id) for id in finding.rows))
