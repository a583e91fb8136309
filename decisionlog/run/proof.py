"""What `verify` saw when it tried each change, as it is stored, and what that shows of a diff."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from decisionlog.readers.code.changes import CodeChange
from decisionlog.readers.diff import FileChange, diff_lines, split_lines
from decisionlog.readers.file_kinds import is_source, kind_of_change
from decisionlog.redaction import redacted_line
from decisionlog.run.diff import Diff
from decisionlog.run.executions import Executions, Watched
from decisionlog.run.runs import Runs
from decisionlog.run.scope import Scope
from decisionlog.text import code, listing, plural
from decisionlog.trail.kept_files import read_kept
from decisionlog.trail.row import Row, field, output_hashes, output_of
from decisionlog.trail.watched import PROOF_OF

ChangeState = Literal["proven", "covered", "unproven", "not-tried"]
CHANGE_STATES: tuple[ChangeState, ...] = get_args(ChangeState)  # best first

_MOST_COMPARED = 20  # proofs, newest first
_HUNK_START = re.compile(r"@@ -\S+ \+(\d+)")
_NOT_VERIFIED = "`declog verify` has not run on this code"


class LineMark(NamedTuple):
    """What stands beside a changed line."""

    state: Literal["proven", "covered", "to read"]
    detail: str  # the tests that noticed, or why none did

    @property
    def label(self) -> str:
        return f"{self.state}{':' if self.state == 'to read' else ' by'} {redacted_line(self.detail, 300)}"


class Tried(NamedTuple):
    """How one change fared."""

    state: ChangeState
    tests: Sequence[str] = ()  # those that noticed
    why: str = ""  # a clause, for a change that is not proven

    @property
    def mark(self) -> LineMark:
        if self.state in ("proven", "covered"):
            return LineMark(self.state, listing(self.tests) or "the gate")
        return LineMark("to read", self.why)


class Spot(NamedTuple):
    """A place in a file, and a clause on what was seen there."""

    path: str
    first: int
    last: int
    why: str

    @property
    def place(self) -> str:
        return place(self.path, self.first, self.last)

    @property
    def sentence(self) -> str:
        return redacted_line(f"{self.place}: {self.why}", 500)


class CitedTest(NamedTuple):
    """A test that a row may cite for an ask. Its cases with other parameters count as the same test."""

    id: str
    path: str
    name: str
    is_new: bool  # the run added or edited it
    proves: str = ""  # a change without which it fails


def tests_named(text: str, tests: Sequence[CitedTest]) -> list[CitedTest]:
    """Of several tests with one name, the text's ids or files say which it means."""
    found = [test for test in tests if _has_word(text, test.name)]
    by_id = [test for test in found if _has_word(text, test.id)]
    by_path = [test for test in found if _has_word(text, test.path)]
    meant: dict[str, list[CitedTest]] = {}
    for closest in (found, by_path, by_id):
        meant |= {test.name: closest for test in closest}
    return [test for test in found if test in meant[test.name]]


def tests_cited(text: str, tests: Sequence[CitedTest]) -> list[CitedTest]:
    """Those that the text names. If it names none, the run's new tests in the files that it names."""
    return tests_named(text, tests) or [test for test in tests if test.is_new and _has_word(text, test.path)]


def _has_word(text: str, word: str) -> bool:
    """`test_tax` is not in `test_taxes`, nor in the file's name `test_tax.py`."""
    return bool(word) and word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w|\.\w)", text))


class Trials(NamedTuple):
    """All that one `verify` saw. It is kept as JSON, like a command's output."""

    changes: Mapping[str, Tried]  # by each change's key
    weak_lines: Sequence[Spot] = ()  # in proven changes: lines that no test runs, and faults that none noticed
    faults_planted: int = 0
    unused_modules: Sequence[str] = ()
    unrun_test_files: Sequence[str] = ()
    empty_tests: Sequence[Spot] = ()
    hiding_failures: Sequence[Spot] = ()  # new catch-alls, without which an older test fails
    foreign_code: str = ""  # a clause, if the gate ran code from outside this checkout
    passes_on_old_code: bool = False  # every test passes with all the changes taken back at once
    names: Mapping[str, str] = {}  # by each change's key, for a reader who lacks the diff
    cited: Sequence[CitedTest] = ()  # the tests that were cited for an ask, and others that proved a change
    unconfined: str = ""  # why the trials had no sandbox, without the last full stop

    def as_lines(self) -> list[str]:
        """For a person, worst first."""
        worst_first = sorted(self.changes.items(), key=lambda item: -CHANGE_STATES.index(item[1].state))
        lines = [f"{self.names.get(key, key)}: {tried.mark.label}" for key, tried in worst_first]
        lines += [spot.sentence for spot in (*self.weak_lines, *self.empty_tests, *self.hiding_failures)]
        lines.append(f"{plural(self.faults_planted, 'fault')} planted.")
        if self.unconfined:
            lines.append(f"{self.unconfined}.")
        return [redacted_line(line, 600) for line in lines]

    def encode(self) -> bytes:
        stored = self._asdict() | {"changes": [[key, *tried] for key, tried in self.changes.items()]}
        return json.dumps(stored, indent=1).encode() + b"\n"

    @classmethod
    def decode(cls, data: bytes) -> "Trials | None":
        try:
            stored = json.loads(data)
            return cls(
                changes={key: _tried(*rest) for key, *rest in stored["changes"]},
                weak_lines=_spots(stored["weak_lines"]),
                faults_planted=int(stored["faults_planted"]),
                unused_modules=list(map(str, stored["unused_modules"])),
                unrun_test_files=list(map(str, stored["unrun_test_files"])),
                empty_tests=_spots(stored["empty_tests"]),
                hiding_failures=_spots(stored["hiding_failures"]),
                foreign_code=str(stored["foreign_code"]),
                passes_on_old_code=bool(stored["passes_on_old_code"]),
                names={key: str(name) for key, name in dict(stored["names"]).items()},
                cited=[_cited_test(*test) for test in stored.get("cited", ())],
                unconfined=str(stored.get("unconfined", "")),
            )
        except (ValueError, TypeError, KeyError, RecursionError):
            return None


def _tried(state: ChangeState, tests: list[object], why: object) -> Tried:
    return Tried(CHANGE_STATES[CHANGE_STATES.index(state)], list(map(str, tests)), str(why))


def _cited_test(id: object, path: object, name: object, is_new: object, proves: object) -> CitedTest:
    return CitedTest(str(id), str(path), str(name), bool(is_new), str(proves))


def _spots(stored: list[Any]) -> list[Spot]:
    return [Spot(str(path), int(first), int(last), str(why)) for path, first, last, why in stored]


class Proof:
    """One diff's changes, each with how it fared, and the lines that are left for a person to read."""

    def __init__(self, diff: Diff, trials: Trials, row: Row | None = None, why_untried: str = _NOT_VERIFIED) -> None:
        self.diff = diff
        self.trials = trials
        self.row = row  # the one that `verify` logged it in
        self._untried = Tried("not-tried", why=why_untried)

    @cached_property
    def changes(self) -> dict[CodeChange, Tried]:
        return {change: self.trials.changes.get(change.key, self._untried) for change in self.diff.code_changes}

    def with_state(self, state: ChangeState) -> list[CodeChange]:
        return [change for change, tried in self.changes.items() if tried.state == state]

    @property
    def unnoticed(self) -> list[CodeChange]:
        """The unproven changes that need a test."""
        return list(filter(self.diff.writes_code, self.with_state("unproven")))

    @cached_property
    def to_read(self) -> list[Spot]:
        """Worst first: what no test notices, what was not tried, weak lines, what is only covered, other files."""
        spots = [*self._spots("unproven"), *self._spots("not-tried")]
        spots += [spot for spot in self.trials.weak_lines if spot.path in self.diff.files]
        spots += self._spots("covered")
        for path, file in self.diff.files.items():
            if not is_source(file) and kind_of_change(file) not in ("test", "docs"):
                spots.append(Spot(path, *_changed_span(file), "it is not source, so no test was tried on it"))
        first_at = {(spot.path, spot.first, spot.last): spot for spot in reversed(spots)}
        return [spot for spot in spots if first_at[spot.path, spot.first, spot.last] is spot]

    def _spots(self, state: ChangeState) -> Iterator[Spot]:
        return map(self.spot_of, self.with_state(state))

    def spot_of(self, change: CodeChange) -> Spot:
        lines = change.changed_lines or change.lines
        return Spot(change.path, min(lines), max(lines), self.changes[change].why)

    @cached_property
    def line_counts(self) -> tuple[int, int]:
        """How many lines are to be read, and how many were added or removed."""
        wanted: dict[str, set[int]] = {}
        for spot in self.to_read:
            wanted.setdefault(spot.path, set()).update(range(spot.first, spot.last + 1))
        to_read = changed = 0
        for path, file in self.diff.files.items():
            places = _changed_places(file)
            changed += len(places)
            to_read += sum(place in wanted.get(path, ()) for place in places)
        return to_read, changed

    def marks(self, path: str, lines: Sequence[str]) -> list[LineMark | None]:
        """How each line of a file's hunks, with their `@@` lines, fared. None where there is nothing to say."""
        by_sign = {sign: self._marks_by_line(path, sign) for sign in "+-"}
        marks = []
        number = 1
        for text in lines:
            if start := _HUNK_START.match(text):
                number = max(int(start[1]), 1)
            sign = text[:1]
            marks.append(by_sign[sign].get(number) if sign in by_sign and text[1:].strip() else None)
            number += sign in (" ", "+")
        return marks

    def states_in(self, path: str) -> list[str]:
        """The states that a file's lines are marked with, worst first."""
        states = {tried.mark.state for change, tried in self.changes.items() if change.path == path}
        if any(spot.path == path for spot in (self.trials.weak_lines if states else self.to_read)):
            states.add("to read")
        return sorted(states, key=("to read", "covered", "proven").index)

    def _marks_by_line(self, path: str, sign: str) -> dict[int, LineMark]:
        """A removed line counts as the line that now stands in its place."""
        changes = [change for change in self.changes if change.path == path]
        if not changes:
            others = [spot for spot in self.to_read if spot.path == path]
            return {line: LineMark("to read", spot.why) for spot in others for line in range(spot.first, spot.last + 1)}
        marks: dict[int, LineMark] = {}
        # Where two overlap, the inner one speaks for the line.
        for change in sorted(changes, key=lambda change: (change.kind == "deleted", change.lines[0] - change.lines[1])):
            if sign == "-" or change.kind != "deleted":
                marks |= dict.fromkeys(range(change.lines[0], change.lines[1] + 1), self.changes[change].mark)
        for spot in self.trials.weak_lines:
            if spot.path == path and sign == "+":
                marks |= dict.fromkeys(range(spot.first, spot.last + 1), LineMark("to read", spot.why))
        return marks


def proof_sentence(proofs: Sequence[Proof], *, with_names: bool = True) -> str:
    """Such as "7 of 9 changes proven, 1 covered. No test notices `refund` (shop.py:12-19). Read 23 of 410 lines."."""
    counts = Counter(tried.state for proof in proofs for tried in proof.changes.values())
    if not counts:
        return ""
    parts = [f"{counts['proven']:,} of {plural(counts.total(), 'change')} proven"]
    parts += [f"{counts[state]:,} {state.replace('-', ' ')}" for state in CHANGE_STATES[1::2] if counts[state]]
    unnoticed = [change for proof in proofs for change in proof.unnoticed]
    removals = sum(change.only_removes for proof in proofs for change in proof.with_state("unproven"))
    if removals:
        parts.append(plural(removals, "only removes code", "only remove code"))
    if moves := counts["unproven"] - len(unnoticed) - removals:
        parts.append(plural(moves, "only moves code", "only move code"))
    sentences = [", ".join(parts) + "."]
    if unnoticed and with_names:
        sentences.append(f"No test notices {listing(list(map(named, unnoticed)), 2)}.")
    to_read, changed = map(sum, zip(*(proof.line_counts for proof in proofs), strict=True))
    if to_read:
        sentences.append(f"Read {to_read:,} of {plural(changed, 'changed line')}.")
    return " ".join(sentences)


def named(change: CodeChange) -> str:
    return f"{code(change.name, 80)} ({place(change.path, *change.lines)})"


def place(path: str, first: int, last: int) -> str:
    return f"{path}:{first}" if first == last else f"{path}:{first}-{last}"


def _changed_places(file: FileChange) -> list[int]:
    """For each added or removed line, its line in the final file."""
    if file.is_binary or file.is_too_large:
        return []
    last = max(len(split_lines(file.after)), 1)
    return [min(max(line.after, 1), last) for line in diff_lines(file) if line.sign != " "]


def _changed_span(file: FileChange) -> tuple[int, int]:
    places = _changed_places(file) or [1]
    return min(places), max(places)


class Proofs:
    """Finds the proof that holds for a diff: the newest that was made on exactly its final code."""

    def __init__(self, runs: Runs, executions: Executions, scope: Scope) -> None:
        self._runs = runs
        self._executions = executions
        self._scope = scope
        self._found: dict[Diff, Proof] = {}

    def of(self, diff: Diff) -> Proof:
        if diff not in self._found:
            self._found[diff] = self._find(diff)
        return self._found[diff]

    def _find(self, diff: Diff) -> Proof:
        own_rows = set(diff.rows)
        rows = [row for row in self._rows if row in own_rows or not diff.end]
        row = next((row for row in reversed(rows[-_MOST_COMPARED:]) if self._holds_for(row, diff)), None)
        if row is None:
            return Proof(diff, Trials({}))
        data = read_kept(diff.resolver.root, output_of(row), output_hashes(row)) or self._as_committed(row, diff)
        trials = Trials.decode(data) if data else None
        if trials is None:
            return Proof(
                diff, Trials({}), why_untried="the result that `declog verify` kept is not here, or was altered"
            )
        return Proof(diff, trials, row, "`declog verify` compared the code with another base")

    def _holds_for(self, row: Row, diff: Diff) -> bool:
        run = self._runs.of_row(row.trail, row.id)
        if diff.end and run and run.branch_status == "merged":
            return True  # a merge brings in other code, and the changes are still those that were tried
        gate = self._gate_runs.get(field(row, PROOF_OF))
        difference = self._executions.since(gate, diff) if gate else None
        return difference is not None and difference.identical

    def _as_committed(self, row: Row, diff: Diff) -> bytes | None:
        """On a branch that is not checked out, the file may be in git alone."""
        blob = diff.repo.file_at(diff.repo.head, output_of(row))
        data = diff.repo.read(blob, blob.size) if blob else b""
        return data if output_hashes(row).match(data) else None

    @cached_property
    def _rows(self) -> list[Row]:
        rows = [row for run in self._runs.all if run.is_here for row in run.rows if PROOF_OF in row.fields]
        return sorted(filter(self._scope.trusts, rows), key=lambda row: row.ts)

    @cached_property
    def _gate_runs(self) -> dict[str, Watched]:
        return {each.row.id: each for each in self._executions.all}
