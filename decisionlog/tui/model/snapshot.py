"""Everything known at one moment. Workers build it, and the screen only reads it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.marks import Mark, Marks
from decisionlog.tui.model.trail_view import ListItem, TrailView, row_of, trail_of

if TYPE_CHECKING:
    from decisionlog.checks.context import CheckContext
    from decisionlog.checks.engine import CheckResult
    from decisionlog.checks.finding import Finding


class Snapshot:
    """Without a verdict it holds only the head of one file.

    `checked` names the trails that the rules saw. While they run it is None, and the last findings stand in.
    """

    def __init__(
        self,
        trailset: TrailSet,
        check_result: "CheckResult | None" = None,
        *,
        checked: frozenset[str] | None = None,
        evidence_context: "CheckContext | None" = None,
        problems: Sequence[str] = (),
        reviewer: str = "",
    ) -> None:
        self.trailset, self.check_result, self.checked = trailset, check_result, checked
        self.evidence_context = (
            evidence_context  # judges evidence; it outlasts new marks, so git's history is read only once
        )
        self.problems, self.reviewer = problems, reviewer
        self.marks = check_result.context.marks if check_result else Marks(trailset)
        self._findings: dict[str, list[Finding]] = {}
        for finding in check_result.all if check_result else ():
            self._findings.setdefault(finding.trail, []).append(finding)
        self._trail_views: dict[str, TrailView] = {}
        self._marks: dict[str, list[Mark]] = {}
        for mark in self.marks.standing():
            self._marks.setdefault(mark.trail, []).append(mark)
        with_rows = (name for name, found in self._findings.items() if any(f.rows or f.edits for f in found))
        self.names = list(dict.fromkeys([*(trail.name for trail in trailset.trails), *with_rows]))
        for name in (*self.names, *(trail.name for trail in trailset.others)):
            self.trail_view(name)

    def trail_view(self, name: str) -> TrailView:
        if name not in self._trail_views:
            self._trail_views[name] = TrailView(
                self.trailset.by_name.get(name) or Trail(name), self._findings.get(name, [])
            )
        return self._trail_views[name]

    def marks_in(self, name: str) -> list[Mark]:
        return self._marks.get(name, [])

    def reviewed(self, name: str) -> int:
        marks = self.marks_in(name)
        return sum(row.trail == name for mark in marks for row in self.trailset.find(mark.target))

    def mark_on(self, entry: ListItem) -> Mark | None:
        row = row_of(entry)
        mark = self.marks.on(row) if row else None
        if mark and mark.kind == "ok" and not isinstance(entry, Row):
            # Commits share their mark with the row before them, whose ok may not have covered them.
            return None if self.trail_view(trail_of(entry)).level(entry) else mark
        return mark

    def unattached_findings(self) -> list["Finding"]:
        """Findings on no listed trail, such as what could not be checked."""
        return [f for name, found in self._findings.items() if name not in self.names for f in found]

    def stops(self, name: str, at: int, step: int) -> Iterator[ListItem]:
        """The entries that need attention: on from this place, through the other trails, and round again."""
        trail_view = self.trail_view(name)
        cut = (bisect_right if step > 0 else bisect_left)(trail_view.stops, at)
        ahead, behind = (trail_view.stops[cut:], trail_view.stops[:cut])[::step]
        turn = self.names.index(name) if name in self.names else 0
        others = [self.trail_view(other) for other in self.names[turn:] + self.names[:turn] if other != name]
        for part, places in (
            (trail_view, ahead),
            *((other, other.stops) for other in others[::step]),
            (trail_view, behind),
        ):
            yield from (part.entries[place] for place in places[::step])
