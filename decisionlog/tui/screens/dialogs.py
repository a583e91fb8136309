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

from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES, REPLACED
from decisionlog.trail.cells import clean
from decisionlog.tui.keys import KEYS
from decisionlog.tui.widgets.styled_text import MUTED, styled


class Prompt(ModalScreen[str | None]):
    """Gives the text, or None if the person backs out."""

    BINDINGS = [Binding("escape", "dismiss")]

    def __init__(self, title: str, text: str = "", typing: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self._typing = typing
        self._box = Input(clean(text), select_on_focus=False)
        self._box.border_title = Content(clean(title))
        self._box.border_subtitle = Content("enter confirms · esc cancels")

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.set_focus(self._box)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._typing:
            self._typing(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            self.dismiss(event.value.strip())


class Choices(OptionList):
    BINDINGS = [Binding("j", "cursor_down"), Binding("k", "cursor_up"), Binding("g", "first"), Binding("G", "last")]


class Menu(ModalScreen[int | None]):
    """Gives the place of the choice, or None."""

    BINDINGS = [Binding("escape,q", "dismiss")]

    def __init__(self, title: str, choices: Sequence[Text], current: int = 0) -> None:
        super().__init__()
        self._choices, self._current = Choices(*choices), current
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
    BINDINGS = [Binding("escape,q,question_mark,enter", "dismiss"), Binding("j", "by(1)"), Binding("k", "by(-1)")]

    def compose(self) -> ComposeResult:
        lines = []
        for title, section in KEYS.items():
            lines.append(styled((title, "bold")))
            lines += [styled((f" {keys:<14}", "bold blue"), does) for _, _, keys, does in section if keys]
        signs = {**OUTCOME_STYLES, "replaced": (REPLACED, ""), **LEVEL_STYLES, "deleted": ("⌫", "red")}
        legend = (part for name, look in signs.items() for part in (look, (f"\xa0{name}  ", MUTED)))
        with VerticalScroll() as box:
            box.border_title, box.border_subtitle = Content("Keys"), Content("esc closes")
            yield Static(Text("\n").join([*lines, styled(), styled(*legend)]))

    def action_by(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


class Confirm(ModalScreen[str | None]):
    """Shows all that is at stake, and gives the key that was pressed, or None. Enter agrees to nothing."""

    BINDINGS = [Binding("escape,n,q", "dismiss")]

    def __init__(self, title: str, lines: Sequence[str], choices: dict[str, str]) -> None:
        super().__init__()
        self._title, self.lines, self._choices = title, lines, choices

    def compose(self) -> ComposeResult:
        keys = [styled((f"{key}  ", "bold blue"), label) for key, label in (self._choices | {"n": "cancel"}).items()]
        with VerticalScroll() as box:
            box.border_title = Content(self._title)
            yield Static(
                Text("\n").join([styled((self.lines[0], "bold")), *map(styled, self.lines[1:]), styled(), *keys])
            )

    def on_key(self, event: Key) -> None:
        if event.key in self._choices and self.is_active:
            event.stop()
            self.dismiss(event.key)
