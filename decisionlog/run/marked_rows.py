"""Which rows a stored ok accepted, when the finding that it cleared is now grouped or named differently.

A mark keeps only fingerprints, each a hash of a rule's name and of the rows that the finding covered. So the rows are
found by hashing the groups that a finding could have covered. Only an exact match counts.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, groupby, islice

from decisionlog.ledger.marks import Marks
from decisionlog.run.evidence.resolver import pointers_of
from decisionlog.run.stories import TrailStories
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row

# Which of these reports a row depends on how its result is read, so a mark on one holds for the others.
_RULE_OF_OUTCOME = {"fail": "failed", "open": "unfinished", "unverified": "unfinished", "pass": "unsupported"}
_RULES = frozenset(_RULE_OF_OUTCOME.values())
_REACH = 15  # how far on each side of a marked row a stretch of neighbours is looked for
_MOST_IDS_HASHED = 30_000  # in one search for a scattered group

Group = Sequence[Row]


def marked_rows(all_marks: Marks, by_trail: Mapping[str, TrailStories]) -> dict[Row, str]:
    """For each row whose result a reviewer accepted, the stored fingerprint that did so."""
    stored: dict[str, dict[str, set[str]]] = {}  # by trail, then by fingerprint: the ids of the marked rows
    for cleared, marks in all_marks.clearing().items():
        for mark in marks:
            stored.setdefault(mark.trail, {}).setdefault(cleared, set()).add(mark.target)
    found: dict[Row, str] = {}
    for name, stories in by_trail.items():
        if name in stored:
            found |= _TrailSearch(stories, stored[name]).run()
    return found


def split_by_mark(marked: Mapping[Row, str], rows: Iterable[Row]) -> tuple[list[Row], dict[str, list[Row]]]:
    """The rows that no mark accepted, and the others under their stored fingerprints."""
    unmarked = []
    accepted: dict[str, list[Row]] = {}
    for row in rows:
        if row in marked:
            accepted.setdefault(marked[row], []).append(row)
        else:
            unmarked.append(row)
    return unmarked, accepted


class _TrailSearch:
    """Looks for the groups of one trail's rows that its stored fingerprints stand for."""

    def __init__(self, stories: TrailStories, stored: dict[str, set[str]]) -> None:
        self._stories = stories
        self._rows = stories.trail.rows
        self._unmatched = stored
        self._found: dict[Row, str] = {}

    def run(self) -> dict[Row, str]:
        singles = ([row] for row in self._rows)
        for group in chain(singles, self._stretches(), self._scattered()):
            self._try(group)
            if not self._unmatched:
                break
        return self._found

    def _try(self, group: Group) -> None:
        ids = [row.id for row in group]
        for rule in _RULES:
            candidate = fingerprint(rule, "", *ids)
            if self._unmatched.pop(candidate, None):
                self._found |= dict.fromkeys(group, candidate)

    def _stretches(self) -> Iterator[Group]:
        """Whole stretches of neighbours that report the same, and every short stretch around a marked row."""
        for _, neighbours in groupby(self._rows, lambda row: _RULE_OF_OUTCOME.get(row.outcome)):
            yield list(neighbours)
        targets = set().union(*self._unmatched.values())
        marked = [index for index, row in enumerate(self._rows) if row.id in targets]
        for index in marked:
            for start in range(max(index - _REACH, 0), index + 1):
                for end in range(index, min(index + _REACH + 1, len(self._rows))):
                    yield self._rows[start : end + 1]

    def _scattered(self) -> Iterator[Group]:
        """Today's groups, and those that differ from them by a few rows."""
        troubled = [row for row in self._rows if row.outcome in ("fail", "open", "unverified")]
        groups = [sorted(group, key=lambda row: row.line) for group in self._todays_groups()]
        yield from groups
        for group in groups:
            yield from _variations(group, list(dict.fromkeys([*group, *troubled])))
            yield from _variations(group, self._rows)

    def _todays_groups(self) -> Iterator[list[Row]]:
        groups: dict[tuple[bool, bool], list[Row]] = {}
        for story in self._stories.all:
            groups.setdefault((story.failed, story.moved_past), []).extend(story.rows)
        yield from groups.values()
        passes = (row for row in self._rows if row.outcome == "pass" and row.state == "standing")
        yield [row for row in passes if all(pointer.kind == "text" for pointer in pointers_of(row))]


def _variations(group: Group, pool: Group) -> Iterator[Group]:
    """The group with one row of the pool added or taken out, then with two, and so on."""
    members = set(group)
    changes = chain.from_iterable(combinations(pool, size) for size in range(1, len(pool) + 1))
    for changed in islice(changes, _MOST_IDS_HASHED // (len(group) + 5)):
        yield sorted(members.symmetric_difference(changed), key=lambda row: row.line)
