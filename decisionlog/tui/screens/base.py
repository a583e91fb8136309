"""What the review, changes and ledger screens have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.text import Text
from textual.screen import Screen

from decisionlog.errors import DeclogError
from decisionlog.printable import clean
from decisionlog.trail.paths import ProjectPaths
from decisionlog.tui.messages import Failed, WriteFinished
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.workers.latest_only import LatestOnlyWorker

Result = TypeVar("Result")
Value = TypeVar("Value")


class SnapshotScreen(Screen[Result]):
    """A screen that shows the latest snapshot, asks questions, and does slow work on a thread.

    It opens its own dialogs. A message to the app would queue behind keys that were typed ahead, and
    those keys would act on this screen instead of going into the dialog.
    """

    def __init__(self, root: ProjectPaths, snapshot: Snapshot) -> None:
        super().__init__()
        self.root = root
        self.snapshot = snapshot
        self._background = LatestOnlyWorker(self.report_error)

    @property
    def busy(self) -> bool:
        return self._background.busy

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """The app calls this with each new snapshot."""
        self.snapshot = snapshot

    def tell(self, message: str) -> None:
        """Show a short notice in place of any earlier one."""
        self.app.clear_notifications()
        self.notify(clean(message), markup=False, timeout=3)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            yield
        except DeclogError as error:
            self.tell(str(error))

    def write(self, append: Callable[[], object]) -> bool:
        """Append a row and have the app read it, or show why that failed. Return whether it worked."""
        with self.showing_errors():
            append()
            self.post_message(WriteFinished())
            return True
        return False

    def warn(self, message: str) -> None:
        """Show a warning. Safe to call from any thread."""
        self.report_error(DeclogError(message))

    def report_error(self, error: Exception) -> None:
        """Hand an error to the app. Safe to call from any thread."""
        self.post_message(Failed(error))

    def in_background(self, work: Callable[[], Value], then: Callable[[Value], object]) -> None:
        """Run `work` on a worker thread, and pass its result to `then` on the screen's thread."""
        self._background.submit(lambda: self.call_later(then, work()))

    async def ask(
        self,
        title: str,
        then: Callable[[str], object],
        text: str = "",
        *,
        on_change: Callable[[str], None] | None = None,
        on_cancel: Callable[[], None] = lambda: None,
    ) -> None:
        """Open a box for one line of text. This returns once it is open, and `then` gets the answer later."""
        from decisionlog.tui.screens.dialogs import Prompt

        def closed(answer: str | None) -> None:
            if answer is None:
                on_cancel()
            else:
                then(answer)

        await self.app.push_screen(Prompt(title, text, on_change), closed)

    async def choose(
        self, title: str, choices: Sequence[Text], then: Callable[[int], object], current: int = 0
    ) -> None:
        """Open a menu. `then` gets the index of the choice."""
        from decisionlog.tui.screens.dialogs import Menu

        def closed(index: int | None) -> None:
            if index is not None:
                then(index)

        await self.app.push_screen(Menu(title, choices, current), closed)

    async def action_help(self) -> None:
        from decisionlog.tui.screens.dialogs import Help

        await self.app.push_screen(Help())
