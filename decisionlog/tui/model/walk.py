"""Where `n` and `N` go: through what the first screen is about, in its order."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from decisionlog.ledger.marks import Mark
from decisionlog.ledger.points import Point
from decisionlog.trail.row import Row
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import ListItem, identity, trail_of

if TYPE_CHECKING:
    from decisionlog.render.first_screen import Target
    from decisionlog.review.first_screen import FirstScreen
    from decisionlog.run.proof import Spot


class LinesToRead(NamedTuple):
    """The stop that opens the diff, which then goes through these places itself."""

    trail: str
    spots: "tuple[Spot, ...]"


Stop = ListItem | LinesToRead
_Key = tuple[str, ...]


class Walk:
    """One way through a trail's review. A stop keeps its place in it, however it is marked on the way."""

    def __init__(self, trail: str) -> None:
        self.trail = trail
        self.next_spot = 0  # where the diff opens, if the person left it halfway
        self._snapshot: Snapshot | None = None
        self._route: list[_Key] = []
        self._stops: dict[_Key, Stop] = {}
        self._open: set[_Key] = set()
        self._visited: set[_Key] = set()
        self._place: _Key | None = None

    def __contains__(self, stop: Stop) -> bool:
        return _key(stop) in self._stops

    @property
    def has_begun(self) -> bool:
        return self._place is not None

    def catch_up(self, snapshot: Snapshot) -> None:
        """Each new stop joins the route after the one that it follows. A flag that was set on the way does not."""
        if snapshot.checked is None or snapshot is self._snapshot:
            return
        self._snapshot = snapshot
        stops = {_key(stop): stop for stop in _stops(snapshot, self.trail)}
        joining: dict[_Key | None, list[_Key]] = {}
        previous = None
        for key, stop in stops.items():
            if key in self._stops:
                previous = key
            elif isinstance(stop, LinesToRead) or not (self.has_begun and snapshot.is_flagged(stop)):
                joining.setdefault(previous, []).append(key)
        route = joining.get(None, [])
        for key in self._route:
            route += [key, *joining.get(key, [])]
        self._route = route
        self._stops |= {key: stops[key] for key in route if key in stops}
        self._open = set(stops)

    def arrive(self, stop: Stop) -> None:
        self._place = _key(stop)
        self._visited.add(self._place)

    def next(self, is_done: Callable[[Stop], bool]) -> Stop | None:
        """The next open stop. After the last come any that were jumped over."""
        index = self._route.index(self._place) if self._place else -1
        jumped_over = [key for key in self._route[: max(index, 0)] if key not in self._visited]
        stops = (self._stops[key] for key in self._route[index + 1 :] + jumped_over if key in self._open)
        return next((stop for stop in stops if not is_done(stop)), None)

    def previous(self) -> Stop | None:
        """Cleared or not, so that a hasty mark can be taken back."""
        behind = self._route[: self._route.index(self._place)] if self._place else self._route
        return self._stops[behind[-1]] if behind else None

    def progress(self, stop: Stop) -> str:
        """Such as "3 of 9". Empty off the route."""
        if self._place != _key(stop):
            return ""
        return f"{self._route.index(_key(stop)) + 1:,} of {len(self._route):,}"


def item_of(snapshot: Snapshot, trail: str, target: "Target | None") -> ListItem | None:
    """The item at which something of the first screen is read and marked, in this trail if it is there."""
    from decisionlog.review.finding import Finding

    if isinstance(target, Row):
        return target
    if isinstance(target, Finding):
        key = target.fingerprint
    elif isinstance(target, Mark):
        key = target.row.id
    elif isinstance(target, Point):
        key = target.id
    else:
        return None
    items = (snapshot.trail_view(name).item_by_id.get(key) for name in (trail, *snapshot.names))
    return next(filter(None, items), None)


def _stops(snapshot: Snapshot, trail: str) -> Iterator[Stop]:
    screen = snapshot.first_screens.get(trail)
    if screen:
        yield from filter(None, (item_of(snapshot, trail, target) for target in _to_judge(screen)))
    # A deleted trail or the ledger has no run, and so no review of its own.
    for name in (trail, *(name for name in snapshot.names if name not in snapshot.last_runs)):
        yield from snapshot.trail_view(name).to_answer
    if screen:
        if screen.verdict.proof.to_read:
            yield LinesToRead(trail, screen.verdict.proof.to_read)
        yield from (waiting.row for waiting in screen.waiting)


def _to_judge(screen: "FirstScreen") -> Iterator["Target"]:
    verdict = screen.verdict
    concerns = [item for concern in verdict.concerns for item in concern.items]
    findings = {finding.fingerprint: finding for finding in screen.review.all}
    for brief in verdict.briefs:
        for ask in brief.asks:
            finding = findings.get(ask.key)
            if ask.state not in ("met", "shown") and not (finding and finding.cleared):
                yield finding or brief.row
    yield from concerns
    yield from verdict.withholding


def _key(stop: Stop) -> _Key:
    return ("lines",) if isinstance(stop, LinesToRead) else (trail_of(stop), *identity(stop))
