"""What a report says, whatever its format, and which rows matter most when not all of them fit."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.evidence.resolver import Evidence
from decisionlog.git.log import Commit, describe
from decisionlog.render.permalinks import Permalinks
from decisionlog.render.terminal.findings import runs_of
from decisionlog.text import plural
from decisionlog.trail.row import Row, field
from decisionlog.trailset.marks import Mark

_LEDGER_ACTS = {"approves": "approved", "rejects": "rejected", "reopens": "reopened", "for": "action item"}


class SignOff(NamedTuple):
    """A mark or ledger row that the branch adds. Anyone can type `by`, so git's author goes beside it."""

    row: Row
    act: str
    by: str
    commit: Commit | None


class Report:
    def __init__(self, check_result: CheckResult, home: str = "") -> None:
        self.check_result, self.context = check_result, check_result.context
        self.links = Permalinks(self.context, home)
        self.runs = list(runs_of(check_result))
        self.attention = [finding for finding in check_result.open if finding.needs_attention]
        self.notes = [finding for finding in check_result.all if not finding.needs_attention]
        own = (row for trail in self.context.trails for row in self.context.rows(trail))
        # A finding can be about an older row, which the branch edited.
        named = (row for finding in self.attention for row in self.rows_of(finding))
        self.rows = sorted({*own, *named}, key=lambda row: (row.trail, row.line))
        marked = ((self.context.marks.on(row), row) for row in self.rows) if self.context.marks.all else ()
        self.flags: list[tuple[Mark, Row]] = [(mark, row) for mark, row in marked if mark and mark.kind == "flag"]

    @property
    def empty(self) -> bool:
        """Whether the branch left trails alone. An overdue action item is no reason to comment on it."""
        touched = any(finding.edits or finding.level == "error" for finding in self.check_result.all)
        return not (self.runs or self.sign_offs or touched)

    @property
    def level(self) -> str:
        """error, warning or clear."""
        doubt = self.attention or self.flags or self._shallow
        return "error" if self.check_result.count("error") else "warning" if doubt else "clear"

    @property
    def _shallow(self) -> bool:
        return bool(self.context.repo and self.context.repo.shallow)

    @property
    def headline(self) -> str:
        if self.empty and not self.attention:
            return "No trail on this branch" if self.context.base_ref else "No rows yet"
        counts = {level: self.check_result.count(level) for level in ("error", "warning")} | {"flag": len(self.flags)}
        found = [plural(number, noun) for noun, number in counts.items() if number]
        unchecked = ["history not checked" if found else "History not checked"] if self._shallow else []
        return ", ".join(found + unchecked) or "Nothing needs attention"

    @property
    def base(self) -> str:
        ref = self.context.base_ref if self.context.base_ref and self.context.base else ""
        return ref[:7] if len(ref) == 40 and self.context.repo and self.context.repo.commit(ref) else ref

    def rows_of(self, finding: Finding) -> Iterator[Row]:
        """Those that still exist."""
        for id in dict.fromkeys(finding.rows):
            yield from (row for row in self.context.trailset.find(id) if row.trail == finding.trail)

    def urgent_rows(self) -> list[Row]:
        """Each finding's first row comes before any finding's second, so one large finding starves no other."""
        ranked = [(at, row) for finding in self.attention for at, row in enumerate(self.rows_of(finding))]
        ranked += [(0, row) for _, row in self.flags]
        return list(dict.fromkeys(row for _, row in sorted(ranked, key=lambda pair: pair[0])))

    def by_importance(self) -> list[Row]:
        """The rows that need attention, the runs' endings, then the rest from the newest back."""
        endings = (run.last for _, run in reversed(self.runs) if self.context.in_scope(run.last))
        return list(dict.fromkeys(chain(self.urgent_rows(), endings, reversed(self.rows))))

    def links_of(self, row: Row) -> Iterator[tuple[str, Row]]:
        """How other rows bear on this one, in words."""
        trailset = self.context.trailset
        yield from ((f"{row.state} by", other) for other in trailset.later(row)[:3])
        verb = "resolves" if "resolves" in row.fields else "supersedes"
        yield from ((verb, other) for other in trailset.earlier(row)[:3])
        yield from (("may supersede", other) for other in trailset.earlier(row, maybe=True)[:3])
        yield from (("may be superseded by", other) for other in trailset.later(row, maybe=True)[:3])

    @cached_property
    def sign_offs(self) -> list[SignOff]:
        context = self.context
        if not context.base_ref:
            return []
        acts = [(row, _ledger_act(row)) for row in context.trailset.ledger_file.rows]
        # Ignored marks outlive a switch of branch, so those on rows that are not here belong to another.
        reported = {id for finding in self.check_result.all for id in finding.rows}
        here = (m for m in context.marks.all if m.target in reported or context.trailset.find(m.target))
        marks = (mark for mark in here if context.trailset.covers(mark.trail))
        acts += [(mark.row, "marked ok" if mark.kind == "ok" else "flagged") for mark in marks]
        acts = [(row, act) for row, act in acts if context.in_scope(row)]
        added = context.history.added
        commits = describe(context.repo, (added[row.id] for row, _ in acts if row.id in added)) if context.repo else {}
        return [SignOff(row, act, field(row, "by"), commits.get(added.get(row.id, ""))) for row, act in acts]


def _ledger_act(row: Row) -> str:
    return next((act for name, act in _LEDGER_ACTS.items() if name in row.fields), "added to the ledger")


def says_more(row: Row, cited: Sequence[Evidence]) -> bool:
    """Whether the evidence cell has words that a list of its pointers would lose."""
    listed = {word for found in cited for word in re.findall(r"\w+", found.pointer.text)}
    return not listed.union(("commit", "commits", "and", "PR")).issuperset(re.findall(r"\w+", row.evidence))
