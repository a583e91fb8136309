"""The review that every front end draws: findings with marks applied, each run's status, and the verdicts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from decisionlog.config import LEVELS
from decisionlog.ledger.marks import Mark, Marks
from decisionlog.ledger.model import Ledger
from decisionlog.ledger.points import Point
from decisionlog.readers.file_kinds import is_source
from decisionlog.redaction import mask
from decisionlog.review.claims import Claim
from decisionlog.review.facts import Facts
from decisionlog.review.finding import Finding
from decisionlog.review.previews import Previews
from decisionlog.review.registry import RULES, worst_first
from decisionlog.review.review_state import ReviewState
from decisionlog.review.verdict import ProofSummary, Rejection, Verdict, decide, worst_of
from decisionlog.run.asks import JudgedAsk, JudgedBrief
from decisionlog.run.diff import Diff
from decisionlog.run.final_code import FinalCode
from decisionlog.run.project import Project
from decisionlog.run.proof import Proof, proof_sentence
from decisionlog.run.runs import Run
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row, brief_of
from decisionlog.trail.trailset import TrailSet

RunStatus = Literal["open", "accepted", "rejected", "merged", "abandoned"]

_OWN_MARKS = (
    "A mark made on this branch clears no error unless it is signed or the base sets `trust_branch_marks`; "
    "without that, a maintainer merges it knowingly and marks it afterwards."
)


class Review:
    """One tree's review. `others` are those of other trees and branches, which the verdict and the counts cover too.

    `found` holds the findings before marks. `marked` has newer marks than the project's trail set.
    """

    def __init__(
        self, project: Project, found: Sequence[Finding], facts: Facts | None = None, marked: TrailSet | None = None
    ) -> None:
        self.project = project
        self.tree = project.tree
        self.trailset = project.trailset
        self.marks = Marks(marked, project.scope.signers) if marked else project.marks
        self.mark_files = (marked or project.trailset).marks
        self.found = found
        self.others: list[Review] = []
        self._facts = facts
        self._states: dict[str, ReviewState] = {}
        self._own_marks: dict[str, Mark] = {}  # by fingerprint: marks that the branch made, and that cleared a warning
        clearing = self.marks.clearing()
        findings = [self._apply_marks(finding, clearing.get(finding.fingerprint, [])) for finding in found]
        if facts and self.finished_runs:
            findings = [replace(finding, finished=self._is_finished(finding)) for finding in findings]
        self.all = sorted(findings, key=worst_first)  # the record: also what is cleared, or is a finished run's
        self.current = [finding for finding in self.all if not finding.finished]
        self.open = [finding for finding in self.current if not finding.cleared]

    @property
    def facts(self) -> Facts:
        self._facts = self._facts or Facts(self.project)
        return self._facts

    def with_marks(self, files: Sequence[Trail]) -> "Review":
        """The same findings under these files of marks. No rule runs again."""
        old = self.trailset
        trailset = TrailSet(old.trails, old.others, old.ledger_file, files, named=old.named)
        return Review(self.project, self.found, self.facts, trailset)

    @property
    def previews(self) -> Previews:
        return Previews(self.project)

    @property
    def base_name(self) -> str | None:
        return self.project.scope.base.name or None

    @property
    def needs_signatures(self) -> bool:
        return self.project.scope.signers is not None

    @property
    def ledger(self) -> Ledger:
        return self.project.scope.ledger

    @property
    def proposals(self) -> list[Row]:
        """Those that wait for a person."""
        return self.project.pending

    @property
    def trees(self) -> list["Review"]:
        """This review, then the others."""
        return [self, *self.others]

    @property
    def all_runs(self) -> list[Run]:
        return self.facts.runs.checked

    @cached_property
    def runs(self) -> list[Run]:
        """The runs that the headline is about. A base or a name brings finished ones back."""
        if self.project.scope.is_branch_only:
            return self.all_runs
        if not self.trailset.named:
            return list(filter(self._counts, self.all_runs))
        return [run for trail in self._runs_by_trail for run in self.runs_of(trail)]

    @cached_property
    def finished_runs(self) -> list[Run]:
        counted = set(self.runs)
        return [run for run in self.all_runs if run not in counted]

    def runs_of(self, trail: str) -> list[Run]:
        """The runs that a trail's verdict is about: those that count, or else all of them."""
        runs = self._runs_by_trail.get(trail, [])
        if self.project.scope.is_branch_only:
            return runs
        return list(filter(self._counts, runs)) or runs

    def of_last_run(self, trail: str) -> "Review":
        """The review of the branch that the trail's last run belongs to."""
        ends = {review: runs[-1].rows[-1].line for review in self.trees if (runs := review._runs_by_trail.get(trail))}
        return max(ends, key=ends.__getitem__, default=self)

    def is_elsewhere(self, trail: str) -> bool:
        """Whether the trail has runs, and this check covers none of them."""
        return trail in self._last_runs and trail not in self._runs_by_trail

    def branch_awaiting(self, trail: str) -> str:
        """The branch that the trail's last run is judged on, if that is another. A base alone looks at no other."""
        run = self._last_runs.get(trail)
        is_in_reach = self.trailset.named or not self.project.scope.has_base
        return run.branch if run and run.is_elsewhere and is_in_reach else ""

    def status_of(self, run: Run) -> RunStatus:
        if run.branch_status != "open":
            return run.branch_status
        if run.trail not in self._signed_trails:
            return "open"
        return self.state_of(run.trail).sign_off_of(run) or "open"

    def awaits_person(self, run: Run) -> bool:
        status = self.status_of(run)
        if status in ("accepted", "rejected"):
            return self.state_of(run.trail).has_new_rows(run)
        return status == "open"

    def state_of(self, trail: str) -> ReviewState:
        """Where a person's review of this trail stands."""
        if trail not in self._states:
            self._states[trail] = ReviewState(self.facts, self.marks, trail)
        return self._states[trail]

    def _counts(self, run: Run) -> bool:
        """A finished run counts only while the code that is being checked is the code that it left."""
        if self.awaits_person(run):
            return True
        if self.tree.branch and not self.trailset.named:
            return False
        return self.status_of(run) == "rejected" or self.facts.runs.is_checked_out(run)

    @property
    def verdict(self) -> Verdict:
        """The worst of the trees' verdicts."""
        own = self.own_verdict
        others = [(other.project.tree, other.own_verdict) for other in self.others if other.has_work]
        if not others:
            return own
        return worst_of(own if self.has_work else None, others)

    @property
    def has_work(self) -> bool:
        """Whether this tree has anything to judge."""
        has_changes = self.facts.has_changes and not self.tree.branch
        is_only_asked = bool(self.tree.paths and self.tree.folder)
        return bool(self.runs or has_changes or is_only_asked or self.own_verdict.state in ("stop", "look"))

    @cached_property
    def own_verdict(self) -> Verdict:
        """The worst of the runs' verdicts, and of what was found outside any run."""
        model_flags = [point for point, run in self._model_flags.items() if run not in self._finished]
        return self._decide(self.runs, self.current, self.flags, model_flags)

    def verdict_of(self, *runs: Run) -> Verdict:
        """One verdict for these runs, which are of one trail."""
        trail = runs[0].trail
        ids = {row.id for run in runs for row in run.rows}
        findings = [finding for finding in self._by_trail.get(trail, []) if self._is_about(finding, ids)]
        findings += self._on_whole_project
        # A branch's diff is every one of its runs' to answer for.
        if any(map(self._reaches_final_code, runs)):
            findings += self._on_final_diff
        on_trail = (mark for mark in self._every_flag if mark.trail == trail)
        flags = [mark for mark in on_trail if mark.target in ids or "about" in mark.row.fields]
        model_flags = [point for point, run in self._model_flags.items() if self._share_work(run, runs)]
        return self._decide(runs, sorted(dict.fromkeys(findings), key=worst_first), flags, model_flags)

    def verdict_of_trail(self, trail: str) -> Verdict:
        """What a check of this trail alone gives. With no runs, it is the tree's own."""
        runs = self.runs_of(trail)
        is_only_one = self.trailset.named and len(self.trailset.trails) == 1
        return self.verdict_of(*runs) if runs and not is_only_one else self.own_verdict

    def _decide(
        self, runs: Sequence[Run], findings: Sequence[Finding], flags: list[Mark], model_flags: list[Point]
    ) -> Verdict:
        attention = [finding for finding in findings if _weighs(finding) and not finding.cleared]
        own_marks = [self._own_marks[each.fingerprint] for each in findings if each.fingerprint in self._own_marks]
        own_marks += [point.cleared_by[0] for point in model_flags if self._are_all_own(point.cleared_by)]
        open_flags = [point for point in model_flags if not point.cleared_by]
        final_code = self.facts.final_code.of(runs)
        proofs = self.proofs_of(runs)
        if foreign := next(filter(None, (proof.trials.foreign_code for proof in proofs)), ""):
            final_code = FinalCode(False, f"The gate's pass says nothing of this code: {foreign}.")
        summary = _summary(proofs, attention) if final_code.passes else ProofSummary()
        if final_code.passes and not self.project.needs_proof and self._has_source(runs):
            sentence = "No change was tried, since `[proof] minutes` is 0."
            summary = ProofSummary(sentence, sentence)
        own_marks = list(dict.fromkeys(own_marks))
        verdict = decide(self.rejections(runs), attention, flags, open_flags, own_marks, final_code, summary)
        return verdict._replace(briefs=self._briefs_of(runs))

    @property
    def asks(self) -> list[JudgedAsk]:
        """Those of the runs that the headline is about."""
        return [ask for brief in self.own_verdict.briefs for ask in brief.asks]

    def _briefs_of(self, runs: Sequence[Run]) -> tuple[JudgedBrief, ...]:
        """A person's ok leaves an ask's state as it is, and is added to its evidence."""

        def with_mark(ask: JudgedAsk) -> JudgedAsk:
            cleared = next((each.cleared for each in self.all if each.fingerprint == ask.key), None)
            return ask._replace(evidence=f"{ask.evidence}; {cleared}") if cleared else ask

        return tuple(brief._replace(asks=list(map(with_mark, brief.asks))) for brief in self.project.asks.of(runs))

    @property
    def proofs(self) -> list[Proof]:
        """Those of the diffs that the headline is about. Until the gate passes, no change has been tried."""
        if not self.project.gate.proof.minutes:
            return []
        return [self.project.proofs.of(diff) for diff in self._diffs_of(self.runs)]

    def proofs_of(self, runs: Sequence[Run]) -> list[Proof]:
        return [self.project.proofs.of(diff) for diff in self._diffs_of(runs)] if self.project.needs_proof else []

    def _diffs_of(self, runs: Sequence[Run]) -> list[Diff]:
        """With no run, or with a branch's, that is the diff which reaches the final code."""
        diffs = [diff for run in runs if (diff := self.facts.runs.diff_of(run))]
        return list(dict.fromkeys(diffs)) or self.facts.runs.diffs[-1:]

    def _has_source(self, runs: Sequence[Run]) -> bool:
        return any(is_source(file) for diff in self._diffs_of(runs) for file in diff.files.values())

    def rejections(self, runs: Sequence[Run]) -> list[Rejection]:
        """A rejection is of the code, so it also holds for another trail's run that left the same code."""
        found = {}
        is_bare_checkout = not (runs or self.tree.branch)
        if is_bare_checkout or any(map(self._reaches_final_code, runs)):
            rejected = self.facts.rejections_of_code(self.marks)
            found = {sign_off: Rejection(sign_off, has_changed=False) for sign_off in rejected}
        for trail in self._signed_trails.intersection(run.trail for run in runs):
            if rejection := self.state_of(trail).rejection:
                found[rejection.sign_off] = rejection
        return list(found.values())

    @cached_property
    def flags(self) -> list[Mark]:
        """People's open flags, without those on finished runs."""
        return [mark for mark in self._every_flag if not self._are_finished(mark.trail, [mark.target])]

    @cached_property
    def _every_flag(self) -> list[Mark]:
        """Under a base, the branch added the flag or its row."""
        in_scope = self.facts.runs.covers
        return [mark for mark, row in self.marks.flags() if in_scope(mark.row) or (row and in_scope(row))]

    @property
    def model_flags(self) -> list[Point]:
        """Models' open flags on the rows that are being checked, and on the files that their runs changed."""
        return [point for point, run in self._model_flags.items() if run not in self._finished and not point.cleared_by]

    @property
    def every_model_flag(self) -> list[Point]:
        """With those that are cleared, or are a finished run's."""
        return list(self._model_flags)

    @cached_property
    def _model_flags(self) -> dict[Point, Run | None]:
        """Each with the run that answers for it."""
        runs = self.facts.runs
        found = {}
        for point in self.marks.points.flags():
            if point.row and (runs.covers(point.row) or runs.covers(point.record)):
                found[point] = runs.of_row(point.row.trail, point.row.id)
            elif changed := [diff for diff in runs.diffs if point.path in diff.files]:
                found[point] = next((runs.of_row(row.trail, row.id) for row in changed[-1].rows[-1:]), None)
        return found

    def _share_work(self, flagged: Run | None, runs: Sequence[Run]) -> bool:
        if flagged is None:
            return any(map(self._reaches_final_code, runs))
        return flagged in runs

    def false_alarms(self, finding: Finding) -> list[Point]:
        """What models said against the finding. It changes nothing."""
        return self.marks.points.false_alarms(finding.fingerprint)

    def claim(self, row: Row) -> Claim | None:
        """How the row's result is known. None if it reports neither a pass nor a failure."""
        return self.facts.claims.get((row.trail, row.id))

    def explanation(self, finding: Finding) -> Row | None:
        """For a finding on the diff, the row that says why the file changed."""
        if not (finding.is_explained and finding.rows) or finding.level == "note":
            return None
        return next((row for row in self.trailset.find(finding.rows[0]) if not brief_of(row)), None)

    def on(self, row: Row) -> list[Finding]:
        """The findings that name this row, cleared ones too."""
        return self._by_row.get((row.trail, row.id), [])

    def located(self, finding: Finding) -> Finding:
        """The finding, with its files named from where the command ran."""
        tree = self.tree
        if not tree.folder:
            return finding
        return replace(finding, trail=tree.name(finding.trail), path=tree.name(finding.path))

    def everywhere(self, *, cleared: bool = False) -> list[Finding]:
        """The record of every tree, located and worst first. `cleared` adds the findings that a mark cleared."""
        findings = [review.located(finding) for review in self.trees for finding in review.all]
        return sorted((finding for finding in findings if cleared or not finding.cleared), key=worst_first)

    def count(self, level: str) -> int:
        return sum(finding.level == level for review in self.trees for finding in review.open)

    def fails(self, fail_on: str, require: str | None = None) -> bool:
        """Whether an open finding has this level or a worse one, or the verdict is not the one required."""
        if require and self.verdict.state != require:
            return True
        if fail_on not in LEVELS:
            return False
        return any(self.count(level) for level in LEVELS[: LEVELS.index(fail_on) + 1])

    def _is_finished(self, finding: Finding) -> bool:
        if RULES[finding.rule].outlives_run or self._is_on_whole_project(finding):
            return False
        if self._is_on_final_diff(finding):
            return not self._final_diff_counts
        return self._are_finished(finding.trail, finding.rows)

    def _is_on_final_diff(self, finding: Finding) -> bool:
        """Not if it is from an earlier run's diff of the same file."""
        final = next(reversed(self.facts.runs.diffs), None)
        if not (finding.path and final and finding.path in final.files):
            return False
        if not finding.rows:
            return finding.trail == final.trail
        run = self.facts.runs.of_row(finding.trail, finding.rows[0])
        return run is None or self.facts.runs.diff_of(run) is final

    def _are_finished(self, trail: str, ids: Sequence[str]) -> bool:
        """Whether these rows are all of finished runs. Where they are in no run, the whole trail stands in."""
        runs = {run for id in ids if (run := self.facts.runs.of_row(trail, id))}
        runs = runs or set(self._runs_by_trail.get(trail, []))
        return bool(runs) and runs <= self._finished

    def _reaches_final_code(self, run: Run) -> bool:
        diff = self.facts.runs.diff_of(run)
        return diff is not None and not diff.end

    def _is_about(self, finding: Finding, ids: set[str]) -> bool:
        if ids.intersection(finding.rows) or RULES[finding.rule].outlives_run:
            return True
        # A finding on the trail's file, or on rows that are gone, is about each of its runs.
        return not any(map(self.trailset.find, finding.rows))

    def _is_on_whole_project(self, finding: Finding) -> bool:
        return finding.concerns_every_trail(self.trailset.ledger_file.name)

    def _are_all_own(self, marks: Sequence[Mark]) -> bool:
        """Whether there are marks, and the branch made them all with no leave to."""
        scope = self.project.scope
        if not marks or scope.trusts_branch_marks:
            return False
        return all(scope.covers(mark.row) for mark in marks)

    def _apply_marks(self, finding: Finding, marks: list[Mark]) -> Finding:
        scope = self.project.scope
        if not scope.trusts_branch_marks:
            from_base = [mark for mark in marks if not scope.covers(mark.row)]
            if finding.level == "error":
                marks = from_base
                finding = replace(finding, remedy=f"{finding.remedy} {_OWN_MARKS}")
            elif _weighs(finding) and marks and not from_base:
                self._own_marks[finding.fingerprint] = marks[0]
        if not marks:
            return finding
        return replace(finding, cleared=f"marked ok by {marks[0].by or 'a reviewer'}")

    @cached_property
    def _finished(self) -> set[Run]:
        return set(self.finished_runs)

    @cached_property
    def _last_runs(self) -> dict[str, Run]:
        return {run.trail: run for run in self.facts.runs.all}

    @cached_property
    def _signed_trails(self) -> set[str]:
        return {sign_off.trail for sign_off in self.marks.sign_offs}

    @cached_property
    def _runs_by_trail(self) -> dict[str, list[Run]]:
        by_trail: dict[str, list[Run]] = {}
        for run in self.all_runs:
            by_trail.setdefault(run.trail, []).append(run)
        return by_trail

    @cached_property
    def _by_trail(self) -> dict[str, list[Finding]]:
        by_trail: dict[str, list[Finding]] = {}
        for finding in self.all:
            by_trail.setdefault(finding.trail, []).append(finding)
        return by_trail

    @cached_property
    def _by_row(self) -> dict[tuple[str, str], list[Finding]]:
        by_row: dict[tuple[str, str], list[Finding]] = {}
        for finding in self.all:
            for id in dict.fromkeys(finding.rows):
                by_row.setdefault((finding.trail, id), []).append(finding)
        return by_row

    @cached_property
    def _final_diff_counts(self) -> bool:
        return self.facts.runs.diffs[-1] in self.facts.runs.diffs_for(self.runs)

    @cached_property
    def _on_final_diff(self) -> list[Finding]:
        return list(filter(self._is_on_final_diff, self.all))

    @cached_property
    def _on_whole_project(self) -> list[Finding]:
        return list(filter(self._is_on_whole_project, self.all))


def _summary(proofs: Sequence[Proof], findings: Sequence[Finding]) -> ProofSummary:
    """Before `verify` has run, the list to read would be the whole diff, so there is none."""
    named = {spot for finding in findings for spot in finding.spots}
    to_read = tuple(spot for proof in proofs if proof.row for spot in proof.to_read if spot not in named)
    return ProofSummary(mask(proof_sentence(proofs)), proof_sentence(proofs, with_names=False), to_read)


def _weighs(finding: Finding) -> bool:
    """Whether the finding bears on the verdict."""
    return finding.level != "note" or finding.withholds
