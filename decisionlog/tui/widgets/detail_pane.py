"""What the reading pane holds for the entry under the cursor: the briefing, or a card and its evidence."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.timer import Timer

from decisionlog.render.symbols import STATUS_STYLES
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.model.trail_view import Briefing, ListItem, TrailView, identity
from decisionlog.tui.widgets.briefing import briefing
from decisionlog.tui.widgets.row_detail import card
from decisionlog.tui.widgets.scroll_pane import Pane
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, fit, rule, styled, wrap
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

if TYPE_CHECKING:
    from decisionlog.evidence.resolver import Evidence
    from decisionlog.tui.widgets.evidence_view import Exhibit

_PAUSE = 0.06  # seconds that the cursor must rest, so that a held key does not read every file that it passes


class Detail(Pane):
    def __init__(self, snapshot: Snapshot, trail_view: TrailView, failed: Callable[[Exception], None]) -> None:
        super().__init__()
        self._snapshot, self._story, self._entry = snapshot, trail_view, trail_view.entries[0]
        self._lane = LatestOnlyWorker(failed)
        self._pause: Timer | None = None
        self._asked = 0
        self._chosen: int | None = None
        self._aim = True  # whether the next page may choose its own scroll position
        self.exhibit: Exhibit | None = None
        self.inside = self.against_now = False

    @property
    def busy(self) -> bool:
        return self._pause is not None or self._lane.busy

    @property
    def evidence(self) -> "Evidence | None":
        return self.exhibit.evidence[self.exhibit.chosen] if self.exhibit and self.exhibit.evidence else None

    def present(self, snapshot: Snapshot, trail_view: TrailView, entry: ListItem) -> None:
        same = trail_view.name == self._story.name and identity(entry) == identity(self._entry)
        judged = same and snapshot.evidence_context is self._snapshot.evidence_context
        self._snapshot, self._story, self._entry = snapshot, trail_view, entry
        if not same:
            self.exhibit, self._chosen, self.against_now = None, None, False
            self._aim, self.top, self.left = True, 0, 0
        self._draw()
        if not judged:
            self._ask_soon()

    def enter(self, inside: bool) -> None:
        self.inside, self._aim, self.left = inside, True, 0
        self._draw()

    def choose(self, at: int) -> None:
        self._chosen, self.against_now = at, False
        self._turn()

    def step(self, by: int) -> None:
        shown = self.exhibit.chosen if self.exhibit else 0
        self.choose((shown if self._chosen is None else self._chosen) + by)

    def compare(self) -> None:
        self.against_now = not self.against_now
        self._turn()

    def _turn(self) -> None:
        self.left = 0
        self._ask(aim=True)

    def on_resize(self) -> None:
        self._aim = self._aim or self.inside
        self._draw()
        if not isinstance(self._entry, Briefing):
            self._ask(aim=self.inside)

    def _ask_soon(self) -> None:
        self._asked += 1
        if self._pause:
            self._pause.stop()
        self._pause = None if isinstance(self._entry, Briefing) else self.set_timer(_PAUSE, self._ask)

    def _ask(self, *, aim: bool = False) -> None:
        self._asked += 1
        if self._pause:
            self._pause.stop()
        entry, evidence_context, asked = self._entry, self._snapshot.evidence_context, self._asked
        request = self._chosen, self.against_now, self.room, self.size.height - 4

        def read() -> None:
            from decisionlog.tui.widgets.evidence_view import Request, exhibit

            if evidence_context and not isinstance(entry, Briefing):
                shown = exhibit(evidence_context.resolver, entry, Request(*request), lambda: asked == self._asked)
                self.call_later(partial(self._arrived, asked, shown, aim))

        self._lane.submit(read)
        self._pause = None

    def _arrived(self, asked: int, exhibit: "Exhibit", aim: bool) -> None:
        if asked == self._asked:
            self.exhibit, self._aim = exhibit, self._aim or aim
            self._draw()

    def _draw(self) -> None:
        entry, width, height = self._entry, self.room, self.size.height
        if isinstance(entry, Briefing):
            self.show(list(briefing(self._snapshot, self._story, width)), self.top)
            return
        # On a small screen the remedies and the list of pointers wait for `enter`, so that the evidence is in view.
        roomy, exhibit = height >= 28 or self.inside, self.exhibit
        page = [*card(self._snapshot, self._story, entry, width, roomy=roomy), *[BLANK] * roomy]
        if not (exhibit and exhibit.evidence):
            self.show([*page, rule(width, ("no evidence given" if exhibit else "…", MUTED))], self.top)
            return
        start = len(page)
        if roomy and len(exhibit.evidence) > 1:
            page += [*self._pointers(exhibit, width, max(height // 5, 3)), *[BLANK] * (height >= 28)]
        pinned = len(page)
        page += self._caption(exhibit, width, roomy=roomy)
        body, focus = exhibit.body, exhibit.focus
        if self.inside:
            # The cited lines sit a third of the way down, unless they are in view from the top of the evidence.
            place = len(page) + (len(body) if focus is None else focus)
            top = start if place - start < height * 2 // 3 else place - height // 3
        else:
            left = max(height - len(page), 3)
            body, top = body[-left:] if focus is None else body[max(focus - min(left // 4, 6), 0) :], 0
        self.show([*page, *body], top if self._aim else self.top, pinned)
        self._aim = False

    def _pointers(self, exhibit: "Exhibit", width: int, most: int) -> Iterator[Line]:
        total = len(exhibit.evidence)
        yield rule(width, ("evidence", "bold"), (f"  {exhibit.chosen + 1} of {total} · tab", MUTED))
        first = max(min(exhibit.chosen - most // 2, total - most), 0)
        for at, found in enumerate(exhibit.evidence[first : first + most], first):
            here = at == exhibit.chosen
            mark, colour = STATUS_STYLES[found.status]
            lead = ("▸ " if here else "  ", "bold blue"), (f"{mark} {found.status:<9} ", colour)
            yield Line(fit(styled(*lead, (found.pointer.text[:width], "bold" * here)), width), at)

    def _caption(self, exhibit: "Exhibit", width: int, *, roomy: bool) -> Iterator[Line]:
        found, total = exhibit.evidence[exhibit.chosen], len(exhibit.evidence)
        mark, colour = STATUS_STYLES[found.status]
        view = " against now" if self.against_now else ""
        place = f" {exhibit.chosen + 1}/{total} · tab" if total > 1 and not roomy else ""
        name, room = found.pointer.text, max(width - len(view + place) - 6, 8)
        if len(name) > room:
            name = "…" + name[1 - room :] if found.path else name[: room - 1] + "…"
        yield rule(width, (f"{mark} ", colour), (name, "bold"), (view, "bold yellow"), (place, MUTED))
        if roomy or found.status != "found":
            hint = " · d compares" if found.status == "changed" and not self.against_now else ""
            yield from wrap(width, (found.status, colour), (f" · {found.detail}{hint}", MUTED))
        if not roomy:
            # Trouble must not hide behind a key.
            for at, other in [pair for pair in enumerate(exhibit.evidence) if pair[1].status == "missing"][:2]:
                if other is not found:
                    yield Line(fit(styled(("✗ missing ", "red"), other.pointer.text[:width]), width), at)
