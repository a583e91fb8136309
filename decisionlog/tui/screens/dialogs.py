"""The modal screens: a line of text, a choice, the help and a confirmation."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from decisionlog.printable import clean
from decisionlog.render.points import MODEL_COLOUR, MODEL_FLAG_SIGN
from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES, PASS_STYLES, REPLACED
from decisionlog.tui.keys import CHANGES_KEYS, KEYS
from decisionlog.tui.widgets.row_list import DELETED_STYLE, MARK_STYLES, NEW_STYLE, SAME_FINDING
from decisionlog.tui.widgets.styled_text import MUTED, styled


class Prompt(ModalScreen[str | None]):
    """Asks for one line of text. Its result is the text, or None if the user cancels."""

    BINDINGS = [Binding("escape", "dismiss")]

    def __init__(self, title: str, text: str = "", on_change: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self._report_change = on_change
        self._box = Input(clean(text), select_on_focus=False)
        self._box.border_title = Content(clean(title))
        self._box.border_subtitle = Content("enter confirms · esc cancels")

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.set_focus(self._box)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._report_change:
            self._report_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(event.value.strip())


class Choices(OptionList):
    """A list of options that also moves with j, k, g and G."""

    BINDINGS = [Binding("j", "cursor_down"), Binding("k", "cursor_up"), Binding("g", "first"), Binding("G", "last")]

    # Textual fails on a page key where the list has no room to draw a line.
    def action_page_down(self) -> None:
        if self._has_room:
            super().action_page_down()  # type: ignore[no-untyped-call]

    def action_page_up(self) -> None:
        if self._has_room:
            super().action_page_up()  # type: ignore[no-untyped-call]

    @property
    def _has_room(self) -> bool:
        return self.scrollable_content_region.area > 0 and self.virtual_size.height > 0


class Menu(ModalScreen[int | None]):
    """Offers a list. Its result is the index of the choice, or None if the user cancels."""

    BINDINGS = [Binding("escape,q", "dismiss")]

    def __init__(self, title: str, choices: Sequence[Text], current: int = 0) -> None:
        super().__init__()
        self._choices = Choices(*choices)
        self._current = current
        self._choices.border_title = Content(clean(title))
        self._choices.border_subtitle = Content("enter chooses · esc cancels")

    def compose(self) -> ComposeResult:
        yield self._choices

    def on_mount(self) -> None:
        self._choices.highlighted = self._current
        self.set_focus(self._choices)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(event.option_index)


class Help(ModalScreen[None]):
    """Lists the keys, and explains the symbols."""

    BINDINGS = [
        Binding("escape,q,question_mark,enter", "dismiss"),
        Binding("j", "scroll(1)"),
        Binding("k", "scroll(-1)"),
    ]

    def compose(self) -> ComposeResult:
        lines = []
        for title, section in (KEYS | {"In Changes": CHANGES_KEYS}).items():
            lines.append(styled((title, "bold")))
            lines += [styled((f" {key.label:<14}", "bold blue"), key.help) for key in section if key.label]
        symbols = [
            *((f"{basis}\xa0pass", style) for basis, style in PASS_STYLES.items()),
            *((outcome, style) for outcome, style in OUTCOME_STYLES.items() if outcome != "pass"),
            ("replaced", (REPLACED, "")),
            *LEVEL_STYLES.items(),
            ("same\xa0finding", (SAME_FINDING, "yellow")),
            ("flag", MARK_STYLES["flag"]),
            ("model's\xa0flag", (MODEL_FLAG_SIGN, MODEL_COLOUR)),
            ("new", NEW_STYLE),
            ("deleted", DELETED_STYLE),
        ]
        legend = Text().join(styled(symbol, (f"\xa0{name}  ", MUTED)) for name, symbol in symbols)
        with VerticalScroll() as box:
            box.border_title = Content("Keys")
            box.border_subtitle = Content("esc closes")
            yield Static(Text("\n").join([*lines, styled(), legend]))

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


class Confirm(ModalScreen[str | None]):
    """Shows what would be recorded. Its result is the key of a choice, or None. Enter chooses nothing."""

    BINDINGS = [Binding("escape,n,N,q", "dismiss")]

    def __init__(self, title: str, lines: Sequence[str], choices: dict[str, str]) -> None:
        super().__init__()
        self.lines = lines
        self._title = title
        self._choices = choices

    def compose(self) -> ComposeResult:
        first, *rest = self.lines
        choices = (self._choices | {"n": "cancel"}).items()
        with VerticalScroll() as box:
            box.border_title = Content(self._title)
            yield Static(Text("\n").join([styled((first, "bold")), *map(styled, rest)]))
            keys = [styled((f"{key}  ", "bold blue"), label) for key, label in choices]
            yield Static(Text("\n").join(keys), classes="choices")

    def on_key(self, event: Key) -> None:
        if event.key in self._choices and self.is_active:
            event.stop()
            self.dismiss(event.key)
