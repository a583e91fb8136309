"""Failures and unfinished work that a trail never comes back to."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about, group_if_many
from decisionlog.evidence.resolver import pointers_of
from decisionlog.text import quote
from decisionlog.trail.row import Row, field, is_proposal
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.runs import split_runs

_RULES = {"fail": "failed", "open": "unfinished", "unverified": "unfinished"}
_PLANNING = r"(?i)start|frame|framing|plan|design|scope|ground|goal|kickoff|intake|setup|explor|research|hypothes"
_UNDER_WAY = r"(?i)(?!pending|waiting|awaiting|missing)\w+ing\b|ready |started|planned|wip\b|in[ -]progress|.* prepared"
_REPAIR = r"(?i)(re)?(fix|repair|correct|retr[yi]|rer[au]n|revert|patch|remediat|rework|roll(ed)? ?back|switch)"
_COMMON = frozenset(
    "the and for with from that this into after before against its was were not all ran run rerun reran added "  # noqa: SIM905
    "add made use used new test tests check checked again then now one".split()
)
_LOOK_AHEAD = 30  # later passes compared word by word; a repeated command is found at any distance


def loose_ends(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        later = _Later(context.trailset, trail.rows)
        endings = {run.last for run in split_runs(trail.rows)}
        standing: list[tuple[int, Row]] = []
        passed: dict[str, list[Row]] = {}
        for at, row in enumerate(trail.rows):
            if row.state != "standing" or row.outcome not in _RULES or is_proposal(row):
                continue
            if not context.in_scope(row) or later.answers(at, row):
                continue
            if row not in endings and later.moved_past(at, row):
                passed.setdefault(_RULES[row.outcome], []).append(row)
            else:
                standing.append((at, row))
        for rows in _groups(standing, endings, max(1, len(trail.rows) // 10)):
            yield _finding(rows, "The run ended there." if rows[-1] in endings else "No later row comes back to it.")
        for group in (group for rows in passed.values() for group in group_if_many(rows, 1)):
            yield _finding(group, "Later rows moved on.", "note")


def _groups(standing: list[tuple[int, Row]], endings: set[Row], most: int) -> Iterator[Sequence[Row]]:
    """Neighbours that say the same are one finding, and so is a habit of leaving rows open."""
    scattered: list[list[Row]] = []
    for _, stretch in groupby(enumerate(standing), lambda x: (x[1][0] - x[0], _RULES[x[1][1].outcome])):
        rows = [row for _, (_, row) in stretch]
        if rows[0].outcome == "fail":
            yield from group_if_many(rows)
        elif endings.intersection(rows):
            yield rows
        else:
            scattered.append(rows)
    yield from [[row for rows in scattered for row in rows]] if len(scattered) > most else scattered


def _finding(rows: Sequence[Row], aftermath: str, level: str = "") -> Finding:
    last, rule = rows[-1], _RULES[rows[-1].outcome]
    what = "failed" if rule == "failed" else f"was left {last.outcome}"
    reason = f"{quote(last.decision)} {what}: {quote(last.result)}."
    if len(rows) > 1:
        many = "failed" if rule == "failed" else "were left open or unverified"
        reason = f"{len(rows):,} rows {many}. The last: {reason}"
    remedy = f'Record how it turned out with `declog resolve {last.id} "RESULT"`.'
    return about(rule, rows, f"{reason} {aftermath}", remedy, level=level)


class _Later:
    """What the rows after a given one have to say about it."""

    def __init__(self, trailset: TrailSet, rows: Sequence[Row]) -> None:
        self._trailset, self._rows = trailset, rows

    @cached_property
    def _settled(self) -> list[int]:
        return [at for at, row in enumerate(self._rows) if row.outcome in ("pass", "reverted")]

    @cached_property
    def _last_success(self) -> dict[str, int]:
        """By whole command, and by program."""
        commands = ((command, at) for at in self._settled for command in _commands(self._rows[at]))
        return {key: at for command, at in commands for key in (command, _program(command))}

    def answers(self, at: int, row: Row) -> bool:
        """A later row passes, or backs out, the very thing."""
        commands = _commands(row)
        if commands and all(self._last_success.get(command, -1) > at for command in commands):
            return True
        if field(row, "command"):
            return False  # a recorded exit status is answered only by the same command
        first = bisect_right(self._settled, at)
        return any(_same_subject(row, self._rows[n]) for n in self._settled[first : first + _LOOK_AHEAD])

    def moved_past(self, at: int, row: Row) -> bool:
        if self._trailset.later(row, maybe=True):
            return True
        following = self._rows[at + 1 : at + 4]
        succeeded = bool(self._settled) and self._settled[-1] > at
        if row.outcome == "fail":
            return succeeded and any(_repairs(row, next) for next in following[:2]) and self._rechecked(at, row)
        # A plan is open by nature, and "implementing" is a status of the moment.
        expected = at == 0 or re.match(_PLANNING, row.phase) or re.match(_UNDER_WAY, row.result[:200])
        went_on = succeeded or any(next.outcome == "unknown" for next in following)
        return row.outcome == "open" and bool(expected) and went_on and "block" not in row.result.lower()

    def _rechecked(self, at: int, row: Row) -> bool:
        """A failed command stays failed until the same program, at least, has succeeded."""
        programs = {_program(command) for command in _commands(row)}
        return all(self._last_success.get(program, -1) > at for program in programs)


def _program(command: str) -> str:
    return command.partition(" ")[0] + " ..."


def _repairs(row: Row, later: Row) -> bool:
    if re.match(_REPAIR, later.phase):
        return True
    # "Fixed a typo" mends nothing that this row speaks of.
    related = later.phase == row.phase or _words(later.decision) & _words(f"{row.decision} {row.result}")
    return bool(related and re.match(_REPAIR, later.decision))


def _commands(row: Row) -> set[str]:
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "command"}


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(word[:6] for word in re.findall(r"\w{3,}|\d+", text[:1000].lower()) if word not in _COMMON)


def _same_subject(row: Row, later: Row) -> bool:
    mine, theirs = _words(row.decision), _words(later.decision)
    shared = len(mine & theirs)
    # "Migrated the users table" says nothing of the orders table: one must cover the other.
    covers = shared >= 2 and shared >= 0.75 * min(len(mine), len(theirs))
    return covers and not any(word.isdigit() for word in mine - theirs)
