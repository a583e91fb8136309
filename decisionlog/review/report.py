"""What a report says, whatever its format, and which rows matter most when not all of them fit."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

from decisionlog.git.log import Commit, describe
from decisionlog.review.facts import ChangedFile, changed_files_of
from decisionlog.review.finding import Finding
from decisionlog.review.first_screen import FirstScreen
from decisionlog.review.permalinks import Permalinks, RepoUrls
from decisionlog.review.review import Review
from decisionlog.review.review_state import FlagState, ReviewState
from decisionlog.review.worth_reading import worth_reading
from decisionlog.run.evidence.resolver import Evidence
from decisionlog.trail.row import Row, field

ReportLevel = Literal["error", "warning", "clear"]
Act = Literal["approved", "rejected", "reopened", "action item", "added to the ledger", "marked ok", "flagged"]

_LEDGER_ACTS: dict[str, Act] = {
    "approves": "approved",
    "rejects": "rejected",
    "reopens": "reopened",
    "for": "action item",
}
_MOST_RELATED = 3  # rows of each relation


class BranchAct(NamedTuple):
    """A mark or ledger row that the branch adds. Anyone can type `by`, so git's author goes beside it."""

    row: Row
    act: Act
    by: str
    commit: Commit | None
    is_signed: bool


class Report:
    """The findings, runs, flags and rows of one check, selected and ordered for every format."""

    def __init__(
        self, review: Review, urls: RepoUrls | None = None, merged_head: str = "", *, whole: bool = False
    ) -> None:
        """`whole` brings back the finished runs and their findings."""
        self.review = review
        self.project = review.project
        self.links = Permalinks(self.project, urls, merged_head)
        self.first_screen = FirstScreen(review)
        self.verdict = self.first_screen.verdict
        self.runs = review.all_runs if whole else review.runs
        self.rejections = review.own_verdict.rejections
        self.attention = [finding for finding in review.open if finding.needs_attention]
        # Each finding is listed once: as worth reading, as a problem, as unproven or as a note.
        self.worth_reading = worth_reading(review.all if whole else review.current, review.facts)
        self.problems = [finding for finding in self.worth_reading.rest if finding.needs_attention]
        self.unproven = [finding for finding in self.worth_reading.rest if finding.is_withholding_note]
        self.to_read = self.verdict.proof.to_read  # the places that those do not name
        self.notes = [finding for finding in self.worth_reading.rest if not finding.awaits_answer]
        self.model_flags = review.model_flags
        # The addresses are this tree's. Another may be a different repository, or a branch that was never pushed.
        self.others = [Report(other, whole=whole) for other in review.others if other.has_work]

    @cached_property
    def flags(self) -> list[FlagState]:
        return [self.review.state_of(mark.trail).state_of(mark) for mark in self.review.flags]

    @cached_property
    def rows(self) -> list[Row]:
        own = (row for run in self.runs for row in run.own_rows)
        # A finding can be about an older row, which the branch edited.
        named = (row for finding in self.attention for row in self.rows_of(finding))
        flagged = (flag.row for flag in self.flags if flag.row)
        return sorted({*own, *named, *flagged}, key=lambda row: (row.trail, row.line))

    @cached_property
    def signed_off(self) -> list[ReviewState]:
        """The trails that a person has signed off, but for those in `rejections`."""
        signed = {sign_off.trail for sign_off in self.project.marks.sign_offs}
        signed -= {rejection.sign_off.trail for rejection in self.rejections}
        states = map(self.review.state_of, dict.fromkeys(run.trail for run in self.runs if run.trail in signed))
        return [state for state in states if state.sign_off]

    @cached_property
    def changed_files(self) -> list[ChangedFile]:
        """Unlike the first screen, it sums any number of runs."""
        return self.first_screen.changed_files or changed_files_of(self.first_screen.diffs)

    @property
    def empty(self) -> bool:
        """Whether the branch left trails alone, and its diff raises nothing. An overdue action item does not count."""
        touched = any(finding.edits or finding.level == "error" for finding in self.review.current)
        in_diff = any(finding.path or finding.subject == "transcript" for finding in self.attention)
        touched = touched or any(finding.subject == "rulings" for finding in self.attention)
        touched = touched or bool(self.rejections or self.unproven)
        return not (self.runs or self.sign_offs or touched or in_diff or self.flags or self.model_flags or self.others)

    @property
    def level(self) -> ReportLevel:
        if self.review.count("error"):
            return "error"
        if self.verdict.concerns or self.lacks_history or self.verdict.own_marks:
            return "warning"
        return "clear"

    @property
    def lacks_history(self) -> bool:
        repo = self.project.repo
        return bool(repo and (repo.shallow or self.project.unfetched))

    @property
    def base(self) -> str:
        """The name of what the branch is compared with, or empty. A full commit id is shortened."""
        ref = self.project.scope.base.name
        if not self.project.scope.is_branch_only:
            return ""
        if len(ref) in (40, 64) and self.project.repo and self.project.repo.commit(ref):
            return ref[:7]
        return ref

    def rows_of(self, finding: Finding) -> Iterator[Row]:
        """The finding's rows that still exist."""
        for id in dict.fromkeys(finding.rows):
            yield from (row for row in self.project.trailset.find(id) if row.trail == finding.trail)

    def urgent_rows(self) -> list[Row]:
        """The rows that need attention. Every finding's first row comes before any second row.

        That way a finding on many rows cannot push the others out of a short report.
        """
        ranked = [(index, row) for finding in self.attention for index, row in enumerate(self.rows_of(finding))]
        ranked += [(0, flag.row) for flag in self.flags if flag.row]
        ranked += [(0, point.row) for point in self.model_flags if point.row]
        return list(dict.fromkeys(row for _, row in sorted(ranked, key=lambda pair: pair[0])))

    def by_importance(self) -> list[Row]:
        """The rows that need attention, the runs' endings, those worth reading, then the rest from the newest back."""
        endings = (run.last for run in reversed(self.runs) if self.project.in_scope(run.last))
        to_read = (row for finding in self.worth_reading.findings for row in self.rows_of(finding))
        return list(dict.fromkeys(chain(self.urgent_rows(), endings, to_read, reversed(self.rows))))

    def related_rows(self, row: Row, most: int = _MOST_RELATED) -> Iterator[tuple[str, Row]]:
        """The rows that supersede or resolve this one, or the reverse, each with words for the relation."""
        trailset = self.project.trailset
        verb = "resolves" if "resolves" in row.fields else "supersedes"
        relations = (
            (f"{row.state} by", trailset.later(row)),
            (verb, trailset.earlier(row)),
            ("may supersede", trailset.earlier(row, maybe=True)),
            ("may be superseded by", trailset.later(row, maybe=True)),
        )
        for relation, others in relations:
            for other in others[:most]:
                yield relation, other

    @cached_property
    def sign_offs(self) -> list[BranchAct]:
        project = self.project
        if not project.scope.has_base:
            return []
        acts = [(row, act) for row, act in self._acts() if project.in_scope(row)]
        added = project.scope.history.added
        shas = (added[row.id] for row, _ in acts if row.id in added)
        commits = describe(project.repo, shas) if project.repo else {}
        return [
            BranchAct(row, act, field(row, "by"), commits.get(added.get(row.id, "")), self._is_signed(row))
            for row, act in acts
        ]

    def _is_signed(self, row: Row) -> bool:
        return self.project.scope.ledger_copies.signatures.is_signed(row) or self.project.marks.signatures.is_signed(
            row
        )

    def _acts(self) -> Iterator[tuple[Row, Act]]:
        """Every ledger row, and every mark on these trails."""
        trailset = self.project.trailset
        for row in self.project.scope.ledger_copies.own:
            yield row, _ledger_act(row)
        reported = {id for finding in self.review.all for id in (finding.fingerprint, *finding.rows)}
        reported.update(point.id for point in self.review.every_model_flag)
        for mark in self.project.marks.all:
            # Marks that git ignores survive a switch of branch. If the row is not here, it is another branch's.
            on_this_branch = mark.target in reported or trailset.find(mark.target)
            if on_this_branch and trailset.covers(mark.trail):
                yield mark.row, "marked ok" if mark.kind == "ok" else "flagged"


def _ledger_act(row: Row) -> Act:
    return next((act for name, act in _LEDGER_ACTS.items() if name in row.fields), "added to the ledger")


def says_more(row: Row, cited: Sequence[Evidence]) -> bool:
    """Whether the evidence cell has words that a list of its pointers would lose."""
    listed = {word for evidence in cited for word in re.findall(r"\w+", evidence.pointer.text)}
    return not listed.union(("commit", "commits", "and", "PR")).issuperset(re.findall(r"\w+", row.evidence))
