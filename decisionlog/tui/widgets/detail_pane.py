"""The reading pane: the briefing, or the item under the cursor with its evidence."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.timer import Timer

from decisionlog.render.symbols import STATUS_STYLES
from decisionlog.trail.row import Row, output_of
from decisionlog.tui.messages import Failed
from decisionlog.tui.model.snapshot import Snapshot, Step
from decisionlog.tui.model.trail_view import Briefing, ListItem, LooseItem, TrailView, identity, row_of
from decisionlog.tui.widgets.briefing import briefing
from decisionlog.tui.widgets.row_detail import row_detail, what_is_on
from decisionlog.tui.widgets.scroll_pane import ScrollPane
from decisionlog.tui.widgets.styled_text import BLANK, MUTED, Line, bold_if, cursor_symbol, divider, fit, styled, wrap
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

if TYPE_CHECKING:
    from decisionlog.run.evidence.resolver import Evidence
    from decisionlog.tui.widgets.evidence_view import EvidenceView

_REST_SECONDS = 0.06  # evidence loads once the cursor has rested this long, so a held key reads no files
_TALL = 28  # in a pane with fewer lines, remedies and the list of pointers appear only after `enter`


class DetailPane(ScrollPane):
    """Draws an item at once, and adds its evidence when a worker has read it."""

    def __init__(self, snapshot: Snapshot, trail_view: TrailView) -> None:
        super().__init__()
        self.evidence_view: EvidenceView | None = None
        self.inside = False  # whether the movement keys scroll this pane
        self.against_now = False
        self._snapshot = snapshot
        self._trail_view = trail_view
        self._item = trail_view.items[0]
        self._worker = LatestOnlyWorker(lambda error: self.post_message(Failed(error)))
        self._rest_timer: Timer | None = None
        self._latest_request = 0  # a counter, so that the answers to older requests are dropped
        self._chosen: int | None = None
        self._reset_scroll = True  # whether the next drawing scrolls to the cited lines

    @property
    def busy(self) -> bool:
        return self._rest_timer is not None or self._worker.busy

    @property
    def evidence(self) -> "Evidence | None":
        """The piece of evidence that is shown."""
        view = self.evidence_view
        if view and view.evidence:
            return view.evidence[view.chosen]
        return None

    def show_item(self, snapshot: Snapshot, trail_view: TrailView, item: ListItem) -> None:
        same_item = trail_view.name == self._trail_view.name and identity(item) == identity(self._item)
        same_evidence = same_item and snapshot.previews is self._snapshot.previews
        self._snapshot = snapshot
        self._trail_view = trail_view
        self._item = item
        if not same_item:
            self.evidence_view = None
            self.against_now = False
            self.top = 0
            self.left = 0
            self._chosen = None
            self._reset_scroll = True
        self._draw()
        if not same_evidence:
            self._load_after_rest()

    def set_inside(self, inside: bool) -> None:
        self.inside = inside
        self.left = 0
        self._reset_scroll = True
        self._draw()

    def choose_evidence(self, index: int) -> None:
        self._chosen = index
        self.against_now = False
        self.left = 0
        self._load(reset_scroll=True)

    def step_evidence(self, step: Step) -> None:
        if self._chosen is not None:
            current = self._chosen
        elif self.evidence_view:
            current = self.evidence_view.chosen
        else:
            current = 0
        self.choose_evidence(current + step)

    def toggle_against_now(self) -> None:
        self.against_now = not self.against_now
        self.left = 0
        self._load(reset_scroll=True)

    def on_resize(self) -> None:
        self._reset_scroll |= self.inside
        self._draw()
        if row_of(self._item):
            self._load(reset_scroll=self.inside)

    def _cancel_loading(self) -> None:
        self._latest_request += 1
        if self._rest_timer:
            self._rest_timer.stop()
        self._rest_timer = None

    def _load_after_rest(self) -> None:
        self._cancel_loading()
        if row_of(self._item):
            self._rest_timer = self.set_timer(_REST_SECONDS, self._load)

    def _load(self, *, reset_scroll: bool = False) -> None:
        self._cancel_loading()
        item = self._item
        previews = self._snapshot.previews
        if previews is None or isinstance(item, Briefing | LooseItem):
            return
        review = self._snapshot.review
        claim = review.claim(item) if review and isinstance(item, Row) else None
        number = self._latest_request
        chosen = self._chosen
        against_now = self.against_now
        width = self.text_width
        height = self.size.height - 4

        def is_wanted() -> bool:
            return number == self._latest_request

        def read() -> None:
            from decisionlog.tui.widgets.evidence_view import EvidenceRequest, read_evidence

            request = EvidenceRequest(chosen, against_now, width, height)
            self.call_later(show, read_evidence(previews, item, claim.recorded if claim else None, request, is_wanted))

        def show(view: "EvidenceView") -> None:
            if is_wanted():
                self.evidence_view = view
                self._reset_scroll |= reset_scroll
                self._draw()

        self._worker.submit(read)

    def _draw(self) -> None:
        width = self.text_width
        if isinstance(self._item, Briefing):
            self.show(list(briefing(self._snapshot, self._trail_view, width, self.size.height)), self.top)
            return
        if isinstance(self._item, LooseItem):
            self.show(list(what_is_on(self._snapshot, self._trail_view, self._item, width, roomy=True)), self.top)
            return
        roomy = self.size.height >= _TALL or self.inside
        lines = list(row_detail(self._snapshot, self._trail_view, self._item, width, roomy=roomy))
        if roomy:
            lines.append(BLANK)
        view = self.evidence_view
        if view is None:
            self.show([*lines, divider(width, ("…", MUTED))], self.top)
        elif not view.evidence:
            self.show([*lines, divider(width, ("no evidence given", MUTED))], self.top)
        else:
            self._draw_with_evidence(lines, view, roomy=roomy)

    def _draw_with_evidence(self, lines: list[Line], view: "EvidenceView", *, roomy: bool) -> None:
        height = self.size.height
        evidence_start = len(lines)
        if roomy and len(view.evidence) > 1:
            lines += _pointer_list(view, self.text_width, max(height // 5, 3))
            if height >= _TALL:
                lines.append(BLANK)
        caption_start = len(lines)
        lines += self._caption(view, roomy=roomy)
        body = view.body
        top = 0
        if self.inside:
            top = _top_for_focus(view, evidence_start, len(lines), height)
        else:
            # The row stays in view, so drop the part of the body that comes before the focus.
            room = max(height - len(lines), 3)
            if view.focus is None:
                body = body[-room:]
            else:
                lines_before = min(room // 4, 6)
                body = body[max(view.focus - lines_before, 0) :]
        if not self._reset_scroll:
            top = self.top
        self.show([*lines, *body], top, caption_start)
        self._reset_scroll = False

    def _is_kept_output(self, evidence: "Evidence") -> bool:
        return isinstance(self._item, Row) and evidence.path == output_of(self._item)

    def _caption(self, view: "EvidenceView", *, roomy: bool) -> Iterator[Line]:
        width = self.text_width
        evidence = view.evidence[view.chosen]
        symbol, colour = STATUS_STYLES[evidence.status]
        mode = ""
        if self.against_now:
            mode = " against now"
        elif evidence.is_read_from_disk and not self._is_kept_output(evidence):
            mode = " as it is now"
        position = ""
        if len(view.evidence) > 1 and not roomy:
            position = f" {view.chosen + 1}/{len(view.evidence)} · tab"
        name = _short_name(evidence, max(width - len(mode + position) - 6, 8))
        yield divider(width, (f"{symbol} ", colour), (name, "bold"), (mode, "bold yellow"), (position, MUTED))
        if roomy or evidence.status != "found":
            detail = f" · {evidence.detail}"
            if evidence.status == "changed" and evidence.path and not self.against_now:
                detail += " · d compares"
            yield from wrap(width, (evidence.status, colour), (detail, MUTED))
        if not roomy:
            # There is no list of pointers, but missing evidence must still be seen.
            missing = [index for index, other in enumerate(view.evidence) if other.status == "missing"]
            for index in missing[:2]:
                if index != view.chosen:
                    text = styled(("✗ missing ", "red"), view.evidence[index].pointer.text[:width])
                    yield Line(fit(text, width), index)


def _top_for_focus(view: "EvidenceView", evidence_start: int, body_start: int, height: int) -> int:
    """Scroll to the start of the evidence if the focus is then in view. Otherwise put the focus a third down."""
    focus = body_start + (len(view.body) if view.focus is None else view.focus)
    if focus - evidence_start < height * 2 // 3:
        return evidence_start
    return focus - height // 3


def _pointer_list(view: "EvidenceView", width: int, most: int) -> Iterator[Line]:
    total = len(view.evidence)
    yield divider(width, ("evidence", "bold"), (f"  {view.chosen + 1} of {total} · tab", MUTED))
    first = max(min(view.chosen - most // 2, total - most), 0)
    for index, evidence in enumerate(view.evidence[first : first + most], first):
        is_chosen = index == view.chosen
        symbol, colour = STATUS_STYLES[evidence.status]
        text = styled(
            cursor_symbol(is_chosen),
            (f" {symbol} {evidence.status:<9} ", colour),
            (evidence.pointer.text[:width], bold_if(is_chosen)),
        )
        yield Line(fit(text, width), index)


def _short_name(evidence: "Evidence", width: int) -> str:
    """Cut a long pointer. A path keeps its end, and anything else keeps its start."""
    name = evidence.pointer.text
    if len(name) <= width:
        return name
    if evidence.path:
        return "…" + name[1 - width :]
    return name[: width - 1] + "…"
