"""Follows each check from the old files to the new ones, and says what became of it."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz

from decisionlog.grouping import group_by
from decisionlog.readers.gates.jobs import program_of
from decisionlog.readers.gates.model import Check, GateFile, Job, Seen, quoted
from decisionlog.readers.gates.moves import Moves
from decisionlog.readers.gates.options import Arguments, loosened_options, narrowed_selection, split_arguments
from decisionlog.regex import Regex

_MAIN_ENTRY_POINT = Regex(r"tests?|lint|check|ci|verify|type-?check|pre-commit|pre-push")
_PART_OF_THE_TESTS = Regex(r"[-:_](?:unit|fast|quick|smoke|short|changed)$")
_MAX_CANDIDATES = 20
# The jobs that can take the place of these. One linter often takes over from a formatter too.
_OTHER_JOBS: dict[Job, list[Job]] = {"format": ["format", "lint"], "unknown": ["test", "lint", "types"]}


class _Placed(NamedTuple):
    """A check and the file that runs it."""

    path: str
    check: Check

    @property
    def place(self) -> tuple[str, str]:
        return self.path, self.check.owner

    @property
    def program(self) -> tuple[str, ...]:
        return program_of(self.check.invocation)

    @property
    def identity(self) -> Hashable:
        """Equal for two checks that run alike and count alike."""
        return self.check.invocation, self.check.is_enforced, bool(self.check.condition)


def loosened_checks(before: dict[str, GateFile], after: dict[str, GateFile], moves: Moves) -> Iterator[Seen]:
    return _Comparison(before, after, moves).loosened()


class _Comparison:
    """The checks of all the changed files together, since a check may move from one file to another."""

    def __init__(self, before: dict[str, GateFile], after: dict[str, GateFile], moves: Moves) -> None:
        self._before = before
        self._after = after
        self._moves = moves
        old = _placed(before)
        new = _placed(after)
        gone = _without(old, new)
        arrived = _without(new, old)
        self._gone = [one for one in gone if one.check.is_enforced]
        self._gone_by_program = group_by(gone, lambda one: one.program)
        self._arrived_by_program = group_by(arrived, lambda one: one.program)
        self._arrived_in_place = group_by(arrived, lambda one: (one.place, one.program))
        # A check that was only edited takes no other's place.
        unheard_of = [one for one in arrived if one.program not in self._gone_by_program]
        self._substitutes = group_by(unheard_of, lambda one: one.check.job)
        self._substitutes_in_place = group_by(unheard_of, lambda one: one.place)
        enforced = [one for one in new if one.check.is_enforced]
        self._still_run = {(one.path, one.identity) for one in enforced}
        self._remaining_jobs = {(one.path, one.check.job) for one in enforced}

    def loosened(self) -> Iterator[Seen]:
        for old in self._gone:
            in_place = self._arrived_in_place.get((old.place, old.program))
            if candidates := in_place or self._arrived_by_program.get(old.program):
                yield from self._edited(old, candidates)
            elif candidates := self._substitutes_for(old):
                yield from self._replaced(old, candidates)
            elif self._is_missed(old):
                where = f" in {quoted(old.check.owner)}" if old.check.owner not in ("", old.check.text) else ""
                what = f"{quoted(old.check.text)} no longer runs{where}"
                yield Seen(old.path, what, (old.check.owner, old.check.text), "before")

    def _edited(self, old: _Placed, candidates: list[_Placed]) -> Iterator[Seen]:
        new = max(candidates[:_MAX_CANDIDATES], key=lambda one: _likeness(old, one))
        program = old.program[0].rpartition("/")[2]
        clauses = [*_lost_force(old.check, new.check)]
        if old.check.job != "build" and old.check.invocation.is_check:
            clauses += loosened_options(program, _arguments(old), _arguments(new), self._moves)
            was_split = len(self._arrived_by_program[old.program]) > len(self._gone_by_program[old.program])
            if not was_split:
                clauses += narrowed_selection(program, _arguments(old), _arguments(new))
        if not clauses and (old.check.job, new.check.job) == ("test", "build"):
            clauses.append(f"gave way to {quoted(new.check.text)}")
        if old.check.invocation.is_check:
            yield from _seen(old, new, clauses)

    def _substitutes_for(self, old: _Placed) -> list[_Placed]:
        job = old.check.job
        jobs = _OTHER_JOBS.get(job, [job])
        same_job = [one for job in jobs for one in self._substitutes.get(job, [])[:_MAX_CANDIDATES]]
        unknown = self._substitutes.get("unknown", [])[:_MAX_CANDIDATES]
        return same_job or [one for one in unknown if one.path == old.path or one.check.invocation.purpose == "check"]

    def _replaced(self, old: _Placed, candidates: list[_Placed]) -> Iterator[Seen]:
        new = max(candidates, key=lambda one: (one.check.is_enforced, _likeness(old, one)))
        if not old.check.invocation.is_check or old.check.job != new.check.job:
            return
        clauses = [*_lost_force(old.check, new.check)]
        if old.check.job == "test" and len(self._substitutes_in_place.get(old.place, [])) == 1 == len(candidates):
            is_part = _PART_OF_THE_TESTS.search(new.program[-1]) or (new.check.invocation.runner and _selects(new))
            if is_part and old.check.invocation.whole_suite:
                clauses.append(f"gave way to {quoted(new.check.text)}")
        yield from _seen(old, new, clauses)

    def _is_missed(self, old: _Placed) -> bool:
        """Whether a check that nothing replaced leaves a gap."""
        if not old.check.invocation.is_check or old.check.job == "build" or old.check.condition:
            return False
        if not self._before[old.path].entry_points:
            return (old.path, old.identity) not in self._still_run
        if _MAIN_ENTRY_POINT.fullmatch(old.check.owner) or old.check.owner in self._after[old.path].entry_points:
            return True
        return (old.path, old.check.job) not in self._remaining_jobs


def _placed(files: dict[str, GateFile]) -> list[_Placed]:
    return [_Placed(path, check) for path, file in files.items() for check in file.checks]


def _without(these: list[_Placed], those: list[_Placed]) -> list[_Placed]:
    known = {(one.place, one.identity) for one in those}
    return [one for one in these if (one.place, one.identity) not in known]


def _likeness(old: _Placed, new: _Placed) -> tuple[float, bool, bool]:
    return fuzz.ratio(old.check.text[:300], new.check.text[:300]), new.check.is_enforced, not new.check.condition


def _lost_force(old: Check, new: Check) -> Iterator[str]:
    if new.disabled_by:
        yield f"no longer runs, because of {new.disabled_by}"
    elif new.ignored_by:
        yield f"can now fail unnoticed, because of {new.ignored_by}"
    elif new.condition and not old.condition:
        yield f"now runs only under {new.condition}"


def _arguments(placed: _Placed) -> Arguments:
    """With the options that variables such as PYTEST_ADDOPTS pass."""
    invocation = placed.check.invocation
    arguments = split_arguments([word for word in invocation.words if word not in placed.program])
    for variable in invocation.environment:
        name, _, value = variable.partition("=")
        if name == "SKIP":
            arguments.options.append(f"SKIP {value}")
        else:
            arguments.options.extend(split_arguments(value.split()).options)
    return arguments


def _selects(placed: _Placed) -> bool:
    return any(narrowed_selection(placed.program[0], Arguments([], []), _arguments(placed)))


def _seen(old: _Placed, new: _Placed, clauses: list[str]) -> Iterator[Seen]:
    for clause in clauses:
        yield Seen(new.path, f"{quoted(old.check.text)} {clause}", (new.check.owner, new.check.text))
