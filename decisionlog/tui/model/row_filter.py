"""Search and filter: which of a trail's entries are listed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from decisionlog.render.symbols import OUTCOME_STYLES
from decisionlog.trail.row import Row, all_text
from decisionlog.trailset.filters import values
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, UnloggedCommits

_MOST = 30


class Filter(NamedTuple):
    name: str
    admits: Callable[[Snapshot, TrailView, ListItem], bool]


class RowFilter(NamedTuple):
    query: str = ""
    filter: Filter | None = None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.filter and self.filter.name, self.query and f"/{self.query}")))

    def apply(self, snapshot: Snapshot, trail_view: TrailView) -> list[ListItem]:
        """The briefing, then the entries that pass the filter and hold every word of the query."""
        entries, words = trail_view.entries[1:], self.query.casefold().split()
        if self.filter:
            entries = [entry for entry in entries if self.filter.admits(snapshot, trail_view, entry)]
        if words:
            entries = [entry for entry in entries if all(map(_text(entry).casefold().__contains__, words))]
        return [trail_view.entries[0], *entries]


def _text(entry: ListItem) -> str:
    if isinstance(entry, Briefing):
        return ""
    if isinstance(entry, UnloggedCommits):
        return "\n".join(f"{commit.sha} {commit.subject}" for commit in entry.finding.commits)
    row = entry if isinstance(entry, Row) else entry.row
    return f"{row.id}\n{row.ts}\n{all_text(row)}"


def _flagged(snapshot: Snapshot, trail_view: TrailView, entry: ListItem) -> bool:
    mark = snapshot.mark_on(entry)
    return mark is not None and mark.kind == "flag"


def _having(name: str, value: str) -> Filter:
    return Filter(f"{name} {value}", lambda _, __, entry: isinstance(entry, Row) and value in values(entry, name))


def filters(snapshot: Snapshot, trail_view: TrailView) -> Iterator[tuple[Filter, int]]:
    """The filters worth offering for this trail, each with how many entries it leaves."""
    shape, rows = trail_view.shape, len(trail_view.trail.rows)
    needy = Filter("needs attention", lambda _, trail_view, entry: trail_view.level(entry) is not None)
    yield needy, sum(trail_view.level(entry) is not None for entry in trail_view.on)
    unmarked = Filter("not reviewed", lambda snapshot, _, e: isinstance(e, Row) and not snapshot.mark_on(e))
    yield unmarked, rows - snapshot.reviewed(trail_view.name)
    yield Filter("flagged", _flagged), sum(mark.kind == "flag" for mark in snapshot.marks_in(trail_view.name))
    yield _having("state", "standing"), trail_view.standing.total()
    for outcome in OUTCOME_STYLES:
        if number := shape.outcomes.count(outcome):
            yield _having("outcome", outcome), number
    for name, counted in (("phase", shape.phases), ("tag", shape.tags)):
        yield from ((_having(name, value), number) for value, number in counted.most_common(_MOST))
