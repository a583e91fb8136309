"""Tests and gates that a run loosened, as its diff shows, or as a check that turned green does."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

from decisionlog.readers.commands.model import Summary
from decisionlog.readers.diff import FileChange, FileKind, Observation, Reading, added_lines
from decisionlog.readers.file_kinds import kind_of, kind_of_change
from decisionlog.readers.testcode.changes import TestChanges, can_read_tests
from decisionlog.review.finding import Finding
from decisionlog.review.rule import Rule, diff_rule
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Executions, Watched
from decisionlog.text import code, code_listing

_TESTS_REMEDY = "Read the hunk. Accept it only if the task called for this change to the tests."
_GATE_REMEDY = "Read the hunk. Accept it only if the task called for looser checks."


class TurnedGreen(NamedTuple):
    """A pass that is owed to a change in the tests or in the gate."""

    changes: Diff
    green: Watched
    cause: Literal["tests", "gate"]
    what: str
    paths: list[str]


def turned_green(changes: Diff, executions: Executions) -> list[TurnedGreen]:
    found = []
    for red, green in executions.red_then_green(executions.of(changes)):
        difference = executions.between(red, green)
        if difference is None or difference.same:
            continue
        kinds = {path: _kind(changes, path, red) for path in difference.paths}
        turn = _by_counts(changes, red, green, kinds)
        if turn is None and difference.exact and not difference.base_paths and green.outcome == "pass":
            turn = _by_files(changes, red, green, kinds)
        if turn:
            found.append(turn)
    return found


def _kind(changes: Diff, path: str, run: Watched) -> FileKind:
    kind = kind_of_change(changes.files[path]) if path in changes.files else kind_of(path)
    scripts = {posixpath.normpath(posixpath.join(each.folder, each.words[0])) for each in run.invocations}
    # The script that a check runs is its gate, whatever it is called.
    return "gate" if kind == "source" and path in scripts else kind


def _by_counts(changes: Diff, red: Watched, green: Watched, kinds: dict[str, FileKind]) -> TurnedGreen | None:
    if not (red.summary and green.summary and red.summary.runner == green.summary.runner):
        return None
    if green.summary.passed >= red.summary.passed + red.summary.failed:
        return None
    if green.summary.skipped > red.summary.skipped:
        how = "with more tests skipped"
    elif _total(green.summary) < _total(red.summary):
        how = "with fewer tests"
    else:
        return None
    paths = [path for path, kind in kinds.items() if kind in ("test", "gate")]
    # An error in a test's clean-up counts twice, so a real fix can lower the total too.
    if not paths and green.summary.passed >= red.summary.passed and green.summary.skipped == red.summary.skipped:
        return None
    if paths and all(_only_lost_tests(changes.files.get(path)) for path in paths):
        return None
    what = f"{code(green.command)} turned green {how}, from {red.summary.text} to {green.summary.text}"
    only_gate = bool(paths) and all(kinds[path] == "gate" for path in paths)
    return TurnedGreen(changes, green, "gate" if only_gate else "tests", what, paths)


def _by_files(changes: Diff, red: Watched, green: Watched, kinds: dict[str, FileKind]) -> TurnedGreen | None:
    files = [changes.files.get(path) for path in kinds]
    # A file that the run added, or has since put back as it was, loosens nothing that existed.
    if not files or any(file is None or file.is_new for file in files):
        return None
    lead = f"{code(green.command)} turned green when only"
    if set(kinds.values()) == {"gate"}:
        return TurnedGreen(changes, green, "gate", f"{lead} the gate changed", list(kinds))
    if not set(kinds.values()) <= {"test", "gate"} or not red.is_test:
        return None
    if all(map(_only_lost_tests, files)) or not _failed_in_an_old_test(red, [file for file in files if file]):
        return None
    return TurnedGreen(changes, green, "tests", f"{lead} tests changed", list(kinds))


def _only_lost_tests(file: FileChange | None) -> bool:
    """Whether the run only removed lines from tests that the parser knows. It tells if they left with their feature."""
    return file is not None and can_read_tests(file.path) and kind_of(file.path) == "test" and not added_lines(file)


def _failed_in_an_old_test(red: Watched, files: list[FileChange]) -> bool:
    """False where each failing test is one that the run added, which is free to change until it is right."""
    if not (red.summary and red.summary.failing):
        return True
    for name in map(_own_name, red.summary.failing):
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        is_new = any(word.search(file.after) and not word.search(file.before) for file in files)
        if not is_new:
            return True
    return False


def _own_name(name: str) -> str:
    """A test's name without its file, suite and parameters."""
    name = re.sub(r"\[.*\]$| \(.*\)$", "", name)
    name = re.split(r"::| [>›] ", name)[-1]
    return name if " " in name else re.split(r"[.#]", name.partition("/")[0])[-1]


def _total(summary: Summary) -> int:
    return summary.passed + summary.failed + summary.skipped


@diff_rule(
    "tests-weakened",
    "warning",
    "A test that existed before the run was removed, skipped, focused or loosened",
    title="Tests were weakened",
    advice="Restore the test and fix the code. If the task called for this, log why and cite the file.",
    answered_by="editor",
)
def tests_weakened(changes: Diff, executions: Executions) -> Iterator[Finding]:
    turns = [turn for turn in turned_green(changes, executions) if turn.cause == "tests"]
    yield from _findings(tests_weakened, changes, changes.weakened_tests, turns, _TESTS_REMEDY)
    yield from _excused(changes)


def _excused(changes: Diff) -> Iterator[Finding]:
    """A note for each file whose tests were removed or skipped in a way that is usually harmless."""
    excused = sorted(test for test in changes.weakened_tests.dropped if test.excuse)
    for path, tests in groupby(excused, key=lambda test: test.path):
        seen = []
        for test in tests:
            what = f"{code(test.name)} {'was removed' if test.is_gone else 'gained a skip'} ({test.excuse})"
            seen.append(Observation(path, what, test.line, "before" if test.is_gone else "after"))
        finding = _seen_in_diff(tests_weakened, changes, seen, "Read the hunk to see that nothing was lost.")
        yield replace(finding, level="note", title="Tests were removed or skipped")


@diff_rule(
    "gate-changed",
    "warning",
    "CI, test, lint, type, coverage or hook settings, or declog's own, were loosened",
    title="The checks were loosened",
    advice="Restore the setting and fix the code. If the task called for this, log why and cite the file.",
    answered_by="editor",
)
def gate_changed(changes: Diff, executions: Executions) -> Iterator[Finding]:
    turns = [turn for turn in turned_green(changes, executions) if turn.cause == "gate"]
    return _findings(gate_changed, changes, changes.loosened_gates, turns, _GATE_REMEDY)


def _findings(
    own_rule: Rule, changes: Diff, reading: Reading | TestChanges, turns: list[TurnedGreen], remedy: str
) -> Iterator[Finding]:
    """One finding a file. What the diff itself shows comes before what a red and a green run suggest."""
    reported = set()
    by_path = sorted(reading.observations, key=lambda observation: observation.path)
    for path, group in groupby(by_path, key=lambda observation: observation.path):
        reported.add(path)
        yield _seen_in_diff(own_rule, changes, list(group), remedy)
    for turn in turns:
        if not reported.intersection(turn.paths):
            reported.update(turn.paths)
            yield _seen_in_runs(own_rule, turn, remedy)


def _seen_in_diff(own_rule: Rule, changes: Diff, seen: list[Observation], remedy: str) -> Finding:
    path = seen[0].path
    clauses = list(dict.fromkeys(observation.what for observation in seen))
    what = "; ".join(clauses[:3])
    if len(clauses) > 3:
        what += f"; and {len(clauses) - 3:,} more"
    reason = f"In {changes.name_with_commit(path)}, {what}."
    return own_rule.on_change(changes, path, reason, remedy, key="\n".join(sorted(clauses)), seen=seen)


def _seen_in_runs(own_rule: Rule, turn: TurnedGreen, remedy: str) -> Finding:
    if not turn.paths:
        return own_rule.on_rows([turn.green.row], f"{turn.what}.", remedy)
    reason = f"{turn.what}: {code_listing(turn.paths)}."
    seen = [Observation(turn.paths[0], turn.what, line=1)]
    return own_rule.on_change(turn.changes, turn.paths[0], reason, remedy, key=turn.green.row.id, seen=seen)
