"""Whether the gate passed on exactly the final code."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from decisionlog.readers.commands.parse import parse_command
from decisionlog.readers.file_kinds import is_code
from decisionlog.run.content.compare import Difference
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Execution, Executions, Watched
from decisionlog.run.recorded_edits import RecordedEdits
from decisionlog.run.runs import Run, Runs
from decisionlog.run.scope import Scope
from decisionlog.run.timeline import Recorded
from decisionlog.text import code, code_listing, listing
from decisionlog.trail.row import Row

_MOST_COMPARED = 20  # runs of one gate command, newest first


class FinalCode(NamedTuple):
    """Whether the final code is known to pass, and a sentence that says how or why not."""

    passes: bool
    sentence: str


class FinalCodeJudge:
    """Any run's pass on the final code counts. Where there is none, a run hears only of what it ran itself."""

    def __init__(
        self, executions: Executions, edits: RecordedEdits, runs: Runs, scope: Scope, gap: tuple[str, bool]
    ) -> None:
        """`gap` says why there is no history to judge by, if there is none, and whether this is a partial clone."""
        self._executions = executions
        self._edits = edits
        self._runs = runs
        self._is_on_trunk = scope.base.is_checked
        self._no_history, self._is_partial = gap
        self._watched = [each for each in executions.all if scope.trusts(each.row) and runs.covers(each.row)]
        self._recorded = edits.timeline.runs if scope.trusts_transcripts else []
        self._of_all = self._judge(self._watched)

    def of(self, runs: Sequence[Run]) -> FinalCode:
        """For these runs, or with none, for the code alone."""
        if runs and all(run.branch_status == "abandoned" for run in runs):
            return FinalCode(False, "Its branch is gone, so there is no final code to judge.")
        if runs and not self._is_on_trunk and all(run.branch_status == "merged" and not run.is_on_head for run in runs):
            return FinalCode(False, "It was merged, and this branch's tests say nothing of the code that it left.")
        if self._of_all.passes or self._no_history or not runs:
            return self._of_all
        diffs = [self._runs.diff_of(run) for run in runs]
        if self._diff.rows and self._diff not in diffs:
            # Otherwise a later run's failure would read as this one's.
            return FinalCode(False, "Later runs have worked on the code, and nothing shows that it passes now.")
        rows = {row for run in runs for row in run.rows}
        own = [self._executions.by_row[row] for row in rows if row in self._is_watched]
        found = self._judge(sorted({*own, *self._on_final_code}, key=self._executions.position.__getitem__))
        return self._of_all if found.passes else found

    @property
    def _diff(self) -> Diff:
        return self._runs.diffs[-1]

    @cached_property
    def _is_watched(self) -> set[Row]:
        return {each.row for each in self._watched}

    @cached_property
    def _on_final_code(self) -> list[Watched]:
        checks = [each for each in self._watched if self._executions.is_gate(each)][-_MOST_COMPARED:]
        return [each for each in checks if (difference := self._difference(each)) and difference.same]

    def _judge(self, watched: Sequence[Watched]) -> FinalCode:
        if self._no_history:
            found = FinalCode(False, f"Nothing shows that the final code passes: {self._no_history}.")
        else:
            # A watched run knows its content exactly, so it comes last and decides.
            seen = [*self._recorded, *watched]
            found = self._by_gate(seen) if self._executions.gate else self._by_suites(seen)
        if self._is_partial:
            return FinalCode(False, f"{found.sentence} History was not fully checked: this is a partial clone.")
        return found

    def _by_gate(self, seen: Sequence[Execution]) -> FinalCode:
        passes = []
        for command in self._executions.gate:
            own = [each for each in seen if self._executions.runs_gate_command(each, command)]
            if not own:
                return FinalCode(False, f"The gate's {code(command)} was never seen to run.")
            last = self._last_on_final_code(own)
            if last is None or not _shows_a_pass(last, command):
                return self._why_not(last or own[-1])
            passes.append(last)
        return _passed(passes)

    def _by_suites(self, seen: Sequence[Execution]) -> FinalCode:
        """With no gate set, a whole test suite stands in for it."""
        suites = list(filter(self._executions.is_gate, seen))
        if not suites:
            if others := [each for each in seen if each.is_check and each.outcome == "pass"]:
                label = others[-1].label
                return FinalCode(False, f"{label} passed, but it is not a whole test suite and no gate is set.")
            return FinalCode(False, "No run of the tests was seen, so nothing shows that the final code passes.")
        by_suite: dict[object, list[Execution]] = {}
        for run in suites:
            key = tuple((each.runner or each.words, each.folder) for each in run.invocations if each.whole_suite)
            by_suite.setdefault(key, []).append(run)
        final = [last for own in by_suite.values() if (last := self._last_on_final_code(own))]
        passes = [run for run in final if any(each.whole_suite for each in run.passed)]
        failures = [run for run in final if run.outcome == "fail"]
        if failures or not passes:
            return self._why_not((failures or final or suites)[-1])
        folders = [each.folder for run in passes for each in run.passed if each.whole_suite]
        outside = [path for path in self._diff.files if is_code(path) and not path.startswith(_prefixes(folders))]
        if outside:
            ran = f"{passes[-1].label} passed in {code(folders[-1])}"
            return FinalCode(False, f"{ran}, but {code_listing(outside)} changed outside it.")
        return _passed(passes)

    def _last_on_final_code(self, seen: Sequence[Execution]) -> Execution | None:
        for run in reversed(seen[-_MOST_COMPARED:]):
            difference = self._difference(run)
            if difference and difference.identical:
                return run
        return None

    def _difference(self, run: Execution) -> Difference | None:
        """How the final code differs from what the command ran on. None if that is not known."""
        if isinstance(run, Watched):
            return self._executions.since(run, self._diff)
        assert isinstance(run, Recorded)
        paths, may_edit_more = self._edits.after(run)
        if paths:
            return Difference(paths=tuple(paths), same=False)
        if not self._edits.git_agrees(run, self._diff, may_edit_more=may_edit_more):
            return None
        lacking = tuple(self._edits.hidden(self._diff))
        return Difference(exact=not lacking, prose=tuple(self._edits.prose_after(run, self._diff)), lacking=lacking)

    def _why_not(self, run: Execution) -> FinalCode:
        return _why_not(run, self._difference(run))


def _prefixes(folders: list[str]) -> tuple[str, ...]:
    return tuple(f"{folder}/" if folder else "" for folder in folders)


def _shows_a_pass(run: Execution, gate_command: str) -> bool:
    if run.outcome != "pass":
        return False
    if run.command == gate_command or run.invocations == parse_command(gate_command):
        # The project chose any pipe in its gate, but tests that were killed behind one leave no summary.
        return run.summary is not None or all(each in run.passed for each in run.suspects if each.purpose == "test")
    return all(each in run.passed for each in run.suspects)


def _passed(runs: list[Execution]) -> FinalCode:
    labels = list(dict.fromkeys(run.label for run in runs))
    witness = "as declog watched"
    if any(isinstance(run, Recorded) for run in runs):
        witness = "as the transcript records"
    return FinalCode(True, f"{listing(labels, 5)} passed on the final code, {witness}.")


def _why_not(run: Execution, difference: Difference | None) -> FinalCode:
    is_final = difference is not None and difference.same
    if run.outcome == "fail":
        where = "on the final code" if is_final else "when it last ran"
        return FinalCode(False, f"{run.label} failed {where}.")
    if run.outcome == "unknown":
        return FinalCode(False, f"{run.label} ran, but the transcript does not show how it ended.")
    if difference is None and run.outcome == "pass" and isinstance(run, Recorded):
        return FinalCode(False, f"{run.label} passed, but git does not show that the code is still the same.")
    if run.outcome != "pass":
        return FinalCode(False, f"{run.label} tested nothing, or did not finish.")
    if difference and is_final and difference.lacking:
        return FinalCode(False, f"{run.label} passed with {code_listing(difference.lacking)} as only this disk had it.")
    if difference and is_final and difference.prose:
        return FinalCode(
            False, f"{run.label} passed before {code_listing(difference.prose)} changed, which a test may read."
        )
    if difference is None or (is_final and not difference.exact):
        return FinalCode(False, f"{run.label} passed, but its row does not say exactly what code it ran on.")
    if is_final:
        return FinalCode(False, f"{run.label} hides its exit status, and its output does not show a pass.")
    if difference.base_paths and not difference.paths:
        return FinalCode(False, f"{run.label} passed before the branch took in the base's newer changes.")
    return FinalCode(False, f"{run.label} passed, but the code has changed since.")
