"""Search and filter: which of a trail's items are listed."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from decisionlog.render.symbols import OUTCOME_STYLES
from decisionlog.trail.filters import values
from decisionlog.trail.row import Row, all_text
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import ListItem, LooseItem, TrailView, UnloggedCommits, row_of

_MOST_VALUES = 30  # how many phases, and how many tags, the menu offers


class Filter(NamedTuple):
    """One choice in the `f` menu."""

    name: str
    admits: Callable[[Snapshot, TrailView, ListItem], bool]


class RowFilter(NamedTuple):
    """The search and the filter that are in force. An item must pass both."""

    query: str = ""
    filter: Filter | None = None

    @property
    def label(self) -> str:
        """Its name in the status line. It is empty when every item is listed."""
        parts = []
        if self.filter:
            parts.append(self.filter.name)
        if self.query:
            parts.append(f"/{self.query}")
        return " ".join(parts)

    def apply(self, snapshot: Snapshot, trail_view: TrailView) -> list[ListItem]:
        """The briefing, and then the items that pass."""
        briefing, *items = trail_view.items
        if self.filter:
            items = [item for item in items if self.filter.admits(snapshot, trail_view, item)]
        if self.query:
            from decisionlog.ledger.search import matcher

            matches = matcher(self.query)
            items = [item for item in items if matches(_searchable_text(item))]
        return [briefing, *items]


def offered_filters(snapshot: Snapshot, trail_view: TrailView) -> Iterator[tuple[Filter, int]]:
    """The filters worth offering for this trail, each with the number of items that it leaves."""
    stats = trail_view.stats
    candidates = trail_view.findings_on.keys() | trail_view.model_flags_on.keys() | trail_view.answered
    with_findings = sum(_needs_attention(snapshot, trail_view, item) for item in candidates)
    if trail_view.new_rows:
        yield WHAT_IS_NEW, sum(_is_new(snapshot, trail_view, item) for item in trail_view.items)
    yield Filter("needs attention", _needs_attention), with_findings
    yield Filter("not marked", _not_marked), sum(not snapshot.mark_on(row) for row in trail_view.trail.rows)
    yield Filter("flagged", _flagged), sum(mark.kind == "flag" for mark in snapshot.marks_in(trail_view.name))
    yield _having("state", "standing"), trail_view.standing.total()
    for outcome in OUTCOME_STYLES:
        if count := sum(other == outcome for other in stats.outcomes):
            yield _having("outcome", outcome), count
    for phase, count in stats.phases.most_common(_MOST_VALUES):
        yield _having("phase", phase), count
    for tag, count in stats.tags.most_common(_MOST_VALUES):
        yield _having("tag", tag), count


def _searchable_text(item: ListItem) -> str:
    if isinstance(item, UnloggedCommits):
        return "\n".join(f"{commit.sha} {commit.subject}" for commit in item.finding.commits)
    row = row_of(item)
    if row is None:
        return item.title if isinstance(item, LooseItem) else ""
    # A term matches the start of a word, so the time of day must also stand apart from the "T" before it.
    return "\n".join((row.id, row.ts, row.ts.partition("T")[2], all_text(row)))


def _needs_attention(snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> bool:
    return trail_view.needs_attention(item)


def _is_new(snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> bool:
    """New rows, and whatever else is still open."""
    return item in trail_view.new_rows or item in trail_view.flags_on or trail_view.needs_attention(item)


WHAT_IS_NEW = Filter("new or still open", _is_new)


def _not_marked(snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> bool:
    return isinstance(item, Row) and not snapshot.mark_on(item)


def _flagged(snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> bool:
    return snapshot.is_flagged(item)


def _having(name: str, value: str) -> Filter:
    def admits(snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> bool:
        return isinstance(item, Row) and value in values(item, name)

    return Filter(f"{name} {value}", admits)
