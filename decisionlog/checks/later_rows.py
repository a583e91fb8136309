"""Whether a trail's later rows come back to a row that reported trouble."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache

from decisionlog.evidence.resolver import pointers_of
from decisionlog.trail.row import Row, field
from decisionlog.trailset.links import TrailSet

_PLANNING = r"(?i)start|frame|framing|plan|design|scope|ground|goal|kickoff|intake|setup|explor|research|hypothes"
_UNDER_WAY = r"(?i)(?!pending|waiting|awaiting|missing)\w+ing\b|ready |started|planned|wip\b|in[ -]progress|.* prepared"
_REPAIR = r"(?i)(re)?(fix|repair|correct|retr[yi]|rer[au]n|revert|patch|remediat|rework|roll(ed)? ?back|switch)"
_COMMON_WORDS = frozenset(
    "the and for with from that this into after before against its was were not all ran run rerun reran added "  # noqa: SIM905
    "add made use used new test tests check checked again then now one".split()
)
_LOOK_AHEAD = 30  # how many later passes are compared word by word; a repeated command is found at any distance


class LaterRows:
    """One trail's rows, asked about the row at an index."""

    def __init__(self, trailset: TrailSet, rows: Sequence[Row]) -> None:
        self._trailset = trailset
        self._rows = rows

    def answer(self, index: int) -> bool:
        """Whether a later row passes, or backs out, the very thing that this row is about."""
        row = self._rows[index]
        commands = _commands(row)
        if commands and self._all_succeed_after(index, commands):
            return True
        if field(row, "command"):
            return False  # what a command showed is answered only by the same command
        first = bisect_right(self._passed_or_reverted, index)
        nearby = self._passed_or_reverted[first : first + _LOOK_AHEAD]
        return any(_same_subject(row, self._rows[later]) for later in nearby)

    def move_past(self, index: int) -> bool:
        """Whether the trail plainly moved on, though no row answers this one."""
        row = self._rows[index]
        if self._trailset.later(row, maybe=True):
            return True
        following = self._rows[index + 1 : index + 4]
        succeeded = bool(self._passed_or_reverted) and self._passed_or_reverted[-1] > index
        if row.outcome == "fail":
            repaired = any(_repairs(row, later) for later in following[:2])
            # A failed command stays failed until the same program, at least, has succeeded.
            programs = {_program(command) for command in _commands(row)}
            return succeeded and repaired and self._all_succeed_after(index, programs)
        if row.outcome != "open" or "block" in row.result.lower():
            return False
        # A plan is open by nature, and "implementing" is a status of the moment.
        expected = index == 0 or re.match(_PLANNING, row.phase) or re.match(_UNDER_WAY, row.result[:200])
        went_on = succeeded or any(later.outcome == "unknown" for later in following)
        return bool(expected) and went_on

    def _all_succeed_after(self, index: int, commands: set[str]) -> bool:
        return all(self._last_success.get(command, -1) > index for command in commands)

    @cached_property
    def _passed_or_reverted(self) -> list[int]:
        return [index for index, row in enumerate(self._rows) if row.outcome in ("pass", "reverted")]

    @cached_property
    def _last_success(self) -> dict[str, int]:
        """The index of the last success of each whole command, and of each program."""
        last = {}
        for index in self._passed_or_reverted:
            for command in _commands(self._rows[index]):
                last[command] = index
                last[_program(command)] = index
        return last


def _program(command: str) -> str:
    return command.partition(" ")[0] + " ..."


def _commands(row: Row) -> set[str]:
    return {pointer.text for pointer in pointers_of(row) if pointer.kind == "command"}


def _repairs(row: Row, later: Row) -> bool:
    if re.match(_REPAIR, later.phase):
        return True
    # "Fixed a typo" mends nothing that this row speaks of.
    related = later.phase == row.phase or _words(later.decision) & _words(f"{row.decision} {row.result}")
    return bool(related and re.match(_REPAIR, later.decision))


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    """The first six letters of each word that says something, so that "migrate" matches "migrated"."""
    words = re.findall(r"\w{3,}|\d+", text[:1000].lower())
    return frozenset(word[:6] for word in words if word not in _COMMON_WORDS)


def _same_subject(row: Row, later: Row) -> bool:
    own_words = _words(row.decision)
    later_words = _words(later.decision)
    shared = len(own_words & later_words)
    # "Migrated the users table" says nothing of the orders table: one must cover the other.
    covers = shared >= 2 and shared >= 0.75 * min(len(own_words), len(later_words))
    return covers and not any(word.isdigit() for word in own_words - later_words)
