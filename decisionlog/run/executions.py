"""The commands that were seen to run, and which of them answer which."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, pairwise

from decisionlog.readers.commands.model import Invocation, Summary
from decisionlog.readers.commands.parse import covers, parse_command
from decisionlog.run.content.compare import Contents, Difference
from decisionlog.run.diff import Diff
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.runs import Runs
from decisionlog.text import code
from decisionlog.trail.journalled import JournalledTrail
from decisionlog.trail.outcome import Outcome
from decisionlog.trail.row import Row, field, is_watched
from decisionlog.trail.watched import CHECK_OF, summary_of

_EARLIEST = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class Execution:
    """One command that was watched or recorded, and how it ended."""

    command: str
    folder: str
    outcome: Outcome
    summary: Summary | None
    _: KW_ONLY
    project: str = ""  # the root's absolute path, which the command may name

    @property
    def time(self) -> datetime | None:
        raise NotImplementedError

    @cached_property
    def invocations(self) -> tuple[Invocation, ...]:
        line = self.command
        if self.project.strip("/"):
            up = "/".join([".", *(".." for part in self.folder.split("/") if part)])
            line = re.sub(rf"{re.escape(self.project)}(?![\w.-])", up, line)
        return parse_command(line, self.folder)

    @property
    def is_test(self) -> bool:
        return self.summary is not None or any(each.purpose == "test" for each in self.invocations)

    @property
    def is_check(self) -> bool:
        return self.is_test or any(each.purpose == "check" for each in self.invocations)

    @property
    def suspects(self) -> list[Invocation]:
        """The programs that a failure may have come from."""
        tests = [each for each in self.invocations if each.purpose == "test"]
        if tests and self.summary and self.summary.failed:
            return tests
        work = [each for each in self.invocations if each.purpose not in ("probe", "setup")]
        return work or list(self.invocations)

    @cached_property
    def passed(self) -> list[Invocation]:
        """The programs that are known to have passed. Behind a pipe, only a test runner's summary shows that."""
        if self.outcome != "pass":
            return []
        return [each for each in self.invocations if not each.status_masked or self._summary_speaks_for(each)]

    @property
    def label(self) -> str:
        """The command and its counts, for a message."""
        if self.summary:
            return f"{code(self.command)} ({self.summary.text})"
        return code(self.command)

    def _summary_speaks_for(self, invocation: Invocation) -> bool:
        return self.summary is not None and invocation.purpose == "test" and not invocation.output_filtered


@dataclass(frozen=True, eq=False)
class Watched(Execution):
    """A command that declog watched."""

    row: Row

    @property
    def time(self) -> datetime | None:
        return self.row.time

    @property
    def expected_to_fail(self) -> bool:
        return field(self.row, "expect") == "fail"

    @property
    def stashes_first(self) -> bool:
        """Whether the command itself had stashed the changes away when each of its checks ran."""
        is_stashed = False
        checks = []
        for each in self.invocations:
            if each.words[:2] == ("git", "stash") and not {"list", "show", "drop"} & set(each.words):
                is_stashed = not {"pop", "apply"} & set(each.words)
            elif each.is_check:
                checks.append(is_stashed)
        return bool(checks) and all(checks)


class Executions:
    """Every watched command of this branch's runs, oldest first."""

    def __init__(
        self, runs: Runs, resolver: EvidenceResolver, journal: Sequence[JournalledTrail], gate: tuple[str, ...]
    ) -> None:
        self.gate = gate
        self._contents = Contents(resolver.root, resolver.repo)
        rows = _watched_rows(runs, journal)
        # The base's tests are not this run's checks, and a brief's checks are judged with their asks.
        self.all = [as_watched(row) for row in rows if "tests-from" not in row.fields and CHECK_OF not in row.fields]
        self.by_row = {run.row: run for run in self.all}
        self.position = {run: index for index, run in enumerate(self.all)}

    def of(self, changes: Diff) -> list[Watched]:
        """Those that belong to these changes, oldest first."""
        return sorted((self.by_row[row] for row in changes.rows if row in self.by_row), key=self.position.__getitem__)

    def runs_gate_command(self, run: Execution, command: str) -> bool:
        """Whether the run is this command of the gate, or a wider one."""
        if (run.command, run.folder) == (command, ""):
            return True
        wanted = [each for each in parse_command(command) if each.purpose != "setup"]
        return bool(wanted) and all(any(covers(ran, each) for ran in run.invocations) for each in wanted)

    def is_gate(self, run: Execution) -> bool:
        """Whether it runs a command of the gate or, where none is set, a whole test suite."""
        if self.gate:
            return any(self.runs_gate_command(run, command) for command in self.gate)
        return any(each.whole_suite for each in run.invocations)

    def since(self, run: Watched, changes: Diff) -> Difference | None:
        """How the final code differs from what the command ran on. None if that is not known."""
        if run.stashes_first:
            return Difference(same=False, exact=False)
        return self._contents.since(run.row, changes.end, changes.fork or changes.rebased_onto)

    def between(self, earlier: Watched, later: Watched) -> Difference | None:
        if earlier.stashes_first or later.stashes_first:
            return None
        return self._contents.between(earlier.row, later.row)

    def untracked_in(self, run: Watched) -> tuple[str, ...]:
        """The untracked files that were there when the command ran."""
        return self._contents.untracked(run.row)

    def red_then_green(self, runs: list[Watched]) -> Iterator[tuple[Watched, Watched]]:
        """Each check that passed, after the run of the same check just before it failed."""
        previous: dict[object, Watched] = {}
        for run in runs:
            # `pytest -x` and `pytest -q | tail` are runs of one suite.
            suites = tuple((each.runner, each.folder) for each in run.invocations if each.whole_suite and each.runner)
            key = suites or (run.command, run.folder)
            earlier = previous.get(key)
            is_check = earlier or run.is_check or self.is_gate(run)
            if not is_check or (run.outcome == "pass" and not run.passed):
                continue  # a hidden status with no summary shows nothing
            if earlier and earlier.outcome == "fail" and run.outcome != "fail":
                yield earlier, run
            previous[key] = run


def as_watched(row: Row) -> Watched:
    return Watched(field(row, "command"), field(row, "folder"), row.outcome, summary_of(row), row)


def _as_logged(rows: list[Row], journal: Sequence[JournalledTrail]) -> list[Row]:
    """A trail's watched rows. `restore` may have put older ones after newer ones.

    The journal knows their order. In a clone, which has none, their times tell it.
    """
    if all(earlier.ts < later.ts for earlier, later in pairwise(rows)):
        return rows
    journals = (each for each in journal if each.name == rows[0].trail)
    position = {row.id: row.line for each in journals for row in each.by_row}
    if not all(row.id in position for row in rows):
        return sorted(rows, key=lambda row: row.time or _EARLIEST) if all(row.time for row in rows) else rows
    return sorted(rows, key=lambda row: position[row.id])


def _watched_rows(runs: Runs, journal: Sequence[JournalledTrail]) -> list[Row]:
    """Without those of other branches, whose passes say nothing of this one's code."""
    by_trail: dict[str, list[Row]] = {}
    for run in runs.all:
        if run.is_here:
            by_trail.setdefault(run.trail, []).extend(filter(is_watched, run.rows))
    first_of_id: dict[str, Row] = {}
    trails = [_as_logged(rows, journal) for rows in by_trail.values()]
    for row in chain(*trails):
        first_of_id.setdefault(row.id, row)
    return in_time_order([row for row in rows if first_of_id[row.id] is row] for rows in trails)


def in_time_order(trails: Iterable[Iterable[Row]]) -> list[Row]:
    """Several trails' rows, oldest first. Within a trail their order holds, whatever the clock did."""
    timed = []
    for rows in trails:
        latest = _EARLIEST
        for row in rows:
            latest = max(latest, row.time or latest)
            timed.append((latest, row))
    return [row for _, row in sorted(timed, key=lambda pair: pair[0])]
