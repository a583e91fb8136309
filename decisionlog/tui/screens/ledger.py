"""The ledger screen: what waits for a person, what is overdue, and what was decided."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static
from textual.widgets.option_list import Option

from decisionlog.ledger.overdue import overdue
from decisionlog.render.decision_facts import outline
from decisionlog.render.symbols import details
from decisionlog.render.terminal.decisions import STATUS_COLOURS
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.row import Row, where
from decisionlog.trail.times import now
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.screens.approval_flow import ApprovalDialogs, Verb
from decisionlog.tui.screens.base import SnapshotScreen
from decisionlog.tui.screens.dialogs import Choices
from decisionlog.tui.widgets.styled_text import MUTED, styled

if TYPE_CHECKING:
    from decisionlog.review.review import Review

_MOST_IN_A_SECTION = 500
_HINTS = {"A": "approve or renew", "R": "reject", "o": "reopen", "enter": "its row", "esc": "back", "q": "quit"}


class LedgerScreen(SnapshotScreen[Row | None]):
    """Lists proposals and decisions. Its result is the row that the user wants to go to, if any."""

    BINDINGS = [
        Binding("escape,l", "dismiss"),
        Binding("q", "app.quit"),
        Binding("question_mark", "help"),
        Binding("A", "decide('approve')"),
        Binding("R", "decide('reject')"),
        Binding("o", "decide('reopen')"),
    ]

    def __init__(self, root: ProjectPaths, snapshot: Snapshot) -> None:
        super().__init__(root, snapshot)
        self.choices = Choices()
        self.detail = Static()
        self._rows: list[Row | None] = []  # one for each line of `choices`, with None for a heading

    @property
    def row(self) -> Row | None:
        """The row under the cursor."""
        index = self.choices.highlighted
        return None if index is None else self._rows[index]

    @property
    def _review(self) -> "Review":
        assert self.snapshot.review, "this screen opens only after the first check"
        return self.snapshot.review

    def compose(self) -> ComposeResult:
        yield Static(styled((" Ledger", "bold"), ("  only what a person approved or rejected", MUTED)), classes="bar")
        with Horizontal():
            yield self.choices
            yield VerticalScroll(self.detail)
        hints = [styled((f" {key}", "bold blue"), f" {label} ") for key, label in _HINTS.items()]
        yield Static(Text().join(hints), classes="bar")

    def on_mount(self) -> None:
        self.show_snapshot(self.snapshot)
        self.set_focus(self.choices)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        super().show_snapshot(snapshot)
        cursor = self.choices.highlighted or 0
        listing = list(self._listing())
        self._rows = [row for row, _ in listing]
        self.choices.set_options(Option(text, disabled=row is None) for row, text in listing)
        selectable = [index for index, row in enumerate(self._rows) if row]
        from_cursor = (index for index in selectable if index >= cursor)
        self.choices.highlighted = next(from_cursor, max(selectable, default=None))
        self._show_detail()

    def _listing(self) -> Iterator[tuple[Row | None, Text]]:
        ledger = self._review.ledger
        today = now().date()
        decided: list[tuple[Row, str, str]] = []
        for decision in reversed(ledger.decisions):
            if decision.ruling_kind != "reopened":
                status = decision.status(today)
                decided.append((decision.row, status, STATUS_COLOURS[status]))
        sections = {
            "Waiting for you": [(row, "proposed", "cyan") for row in self._review.proposals],
            "Overdue": [(item.row, f"{item.days}d {item.kind}", "yellow") for item in overdue(ledger, today)],
            "Decided": decided,
        }
        for title, items in sections.items():
            count = f"  {len(items):,}"
            if len(items) > _MOST_IN_A_SECTION:
                count += f", the first {_MOST_IN_A_SECTION} listed"
            yield None, styled((title, "bold"), count)
            for row, label, colour in items[:_MOST_IN_A_SECTION]:
                yield row, styled((f" {label:<10} ", colour), row.decision[:300])

    def _show_detail(self) -> None:
        if self.row:
            self.detail.update(Text("\n").join(self._detail_lines(self.row)))
        else:
            self.detail.update(styled("Nothing yet. `declog propose`, or A on any row, starts it."))

    def _detail_lines(self, row: Row) -> Iterator[Text]:
        ledger = self._review.ledger
        yield styled((row.decision, "bold"))
        yield styled((f"{row.id} · {row.phase} · {where(row)}", MUTED))
        yield styled()
        if decision := ledger.decision(row.id):
            facts = list(outline(decision, now().date()))
        else:
            facts = [("why", row.why), ("evidence", row.evidence), *details(row)]
        for label, text in facts:
            if text:
                yield styled((f"{label}  ", MUTED), text)
        if row.id in ledger.actions:
            yield styled((f"Close it with `declog resolve {row.id} RESULT`.", MUTED))

    def on_option_list_option_highlighted(self) -> None:
        self._show_detail()

    def on_option_list_option_selected(self) -> None:
        """Go to the trail row that the decision came from, or to the ledger's own row if that is gone."""
        if self.row is None or not self.is_active:
            return
        decision = self._review.ledger.decision(self.row.id)
        if decision and (sources := self.snapshot.trailset.find(decision.source)):
            self.dismiss(sources[0])
        else:
            self.dismiss(self.row)

    async def action_decide(self, verb: Verb) -> None:
        if self.row:
            await ApprovalDialogs(self, self.row).start(verb)
