"""The ledger's screen: what waits for a person, what is overdue, and what was decided."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from decisionlog.ledger.overdue import overdue
from decisionlog.render.symbols import details
from decisionlog.render.terminal.decisions import STATUS_COLOURS, outline
from decisionlog.trail.row import Row, where
from decisionlog.tui.screens.approval_flow import ApprovalFlow
from decisionlog.tui.screens.dialogs import Choices, Help
from decisionlog.tui.widgets.styled_text import MUTED, Part, styled

if TYPE_CHECKING:
    from decisionlog.checks.context import CheckContext
    from decisionlog.tui.app import ReviewApp

_MOST = 500  # in each section, newest first
_HINTS = {"A": "approve or renew", "R": "reject", "o": "reopen", "enter": "its row", "esc": "back", "q": "quit"}


class LedgerScreen(Screen[None]):
    BINDINGS = [
        Binding("escape,l", "dismiss"),
        Binding("q", "app.quit"),
        Binding("question_mark", "help"),
        Binding("A", "rule('approve')"),
        Binding("R", "rule('reject')"),
        Binding("o", "rule('reopen')"),
    ]

    def __init__(self, context: "CheckContext") -> None:
        super().__init__()
        self._check_context = context
        self._rows: list[Row | None] = []
        self.choices, self.card = Choices(), Static()

    @property
    def reviewer(self) -> "ReviewApp":
        return cast("ReviewApp", self.app)

    @property
    def row(self) -> Row | None:
        at = self.choices.highlighted
        return None if at is None else self._rows[at]

    def compose(self) -> ComposeResult:
        yield Static(styled((" Ledger", "bold"), ("  only what a person approved or rejected", MUTED)), classes="bar")
        with Horizontal():
            yield self.choices
            yield VerticalScroll(self.card)
        hints = (part for key, does in _HINTS.items() for part in ((f" {key}", "bold blue"), f" {does} "))
        yield Static(styled(*hints), classes="bar")

    def on_mount(self) -> None:
        self.take(self._check_context)
        self.set_focus(self.choices)

    def take(self, context: "CheckContext") -> None:
        self._check_context, at = context, self.choices.highlighted or 0
        listed = list(self._listing())
        self._rows = [row for row, _ in listed]
        self.choices.set_options(Option(text, disabled=row is None) for row, text in listed)
        places = [place for place, row in enumerate(self._rows) if row]
        self.choices.highlighted = next((place for place in places if place >= at), places[-1] if places else None)
        self._show()

    def _listing(self) -> Iterator[tuple[Row | None, Text]]:
        ledger, today = self._check_context.ledger, self._check_context.now.date()
        ruled = [(d.row, d.status(today)) for d in reversed(ledger.decisions) if d.ruling_kind != "reopened"]
        sections = {
            "Waiting for you": [(row, "proposed", "cyan") for row in self._check_context.pending],
            "Overdue": [(late.row, f"{late.days}d {late.kind}", "yellow") for late in overdue(ledger, today)],
            "Decided": [(row, status, STATUS_COLOURS[status]) for row, status in ruled],
        }
        for title, found in sections.items():
            cut = f", the first {_MOST} listed" if len(found) > _MOST else ""
            yield None, styled((title, "bold"), f"  {len(found):,}{cut}")
            for row, label, colour in found[:_MOST]:
                yield row, styled((f" {label:<10} ", colour), row.decision[:300])

    def on_option_list_option_highlighted(self) -> None:
        self._show()

    def _show(self) -> None:
        lines = self._about(self.row) if self.row else [["Nothing yet. `declog propose`, or A on any row, starts it."]]
        self.card.update(Text("\n").join(styled(*parts) for parts in lines))

    def _about(self, row: Row) -> Iterator[tuple[Part, ...]]:
        ledger, today = self._check_context.ledger, self._check_context.now.date()
        yield from (((row.decision, "bold"),), ((f"{row.id} · {row.phase} · {where(row)}", MUTED),), ())
        decision = ledger.decision(row.id)
        facts = outline(decision, today) if decision else [("why", row.why), ("evidence", row.evidence), *details(row)]
        yield from (((f"{label}  ", MUTED), text) for label, text in facts if text)
        if row.id in ledger.actions:
            yield ((f"Close it with `declog resolve {row.id} RESULT`.", MUTED),)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        decision = self._check_context.ledger.decision(self.row.id) if self.row else None
        sources = self.reviewer.trailset.find(decision.source) if decision else []
        if row := sources[0] if sources else self.row:
            self.dismiss()
            self.reviewer.jump(row)

    async def action_help(self) -> None:
        await self.app.push_screen(Help())

    async def action_rule(self, verb: str) -> None:
        if self.row:
            await getattr(ApprovalFlow(self.reviewer, self.row), verb)()
