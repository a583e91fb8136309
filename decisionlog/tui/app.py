"""The application, and what further screens can ask of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import App
from textual.message import Message

from decisionlog.errors import DeclogError
from decisionlog.trail.cells import clean
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import Trail
from decisionlog.trail.row import Row
from decisionlog.trailset.links import TrailSet
from decisionlog.trailset.load import locate
from decisionlog.trailset.watch import last_written_first, read_head
from decisionlog.tui import themes
from decisionlog.tui.model.pending_marks import PendingMarks
from decisionlog.tui.model.snapshot import Snapshot
from decisionlog.tui.screens.review import ReviewScreen
from decisionlog.tui.workers.latest_only import LatestOnlyWorker
from decisionlog.tui.workers.loader import Loader

if TYPE_CHECKING:
    from decisionlog.checks.engine import CheckResult
    from decisionlog.tui.screens.ledger import LedgerScreen

POLL = 0.3  # seconds between looks at the files


class ReviewApp(App[None]):
    TITLE = "declog"
    CSS_PATH = "review.tcss"
    ENABLE_COMMAND_PALETTE = False

    class Loaded(Message):
        def __init__(self, snapshot: Snapshot) -> None:
            super().__init__()
            self.snapshot = snapshot

    class Failed(Message):
        def __init__(self, error: Exception) -> None:
            super().__init__()
            self.error = error

    def __init__(
        self, root: ProjectPaths, paths: Sequence[Path], head: Trail | None, theme: str | None, base: str | None
    ) -> None:
        super().__init__()
        self.ansi_theme_dark, self.ansi_theme_light = themes.DARK_COLOURS, themes.LIGHT_COLOURS
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.theme_name(theme)
        self.root, self.marker = root, PendingMarks(root)
        self.loader = Loader(root, paths, base, self._loaded, self._failed)
        self.docket: LedgerScreen | None = None
        self._errands = LatestOnlyWorker(self._failed)
        self._first = Snapshot(TrailSet([head] if head else [])), head.name if head else ""

    def get_default_screen(self) -> ReviewScreen:
        self.main = ReviewScreen(*self._first, self.loader.include, self._failed)
        return self.main

    def on_ready(self) -> None:
        """The first frame is out; only now does any other work begin."""
        self.loader.poll()
        self.set_interval(POLL, self.loader.poll)

    def on_unmount(self) -> None:
        self.loader.close()

    def _loaded(self, snapshot: Snapshot) -> None:
        self._post(self.Loaded(snapshot))

    def _failed(self, error: Exception) -> None:
        self._post(self.Failed(error))

    def _post(self, message: Message) -> None:
        if self.is_running:
            self.post_message(message)

    def on_review_app_loaded(self, event: Loaded) -> None:
        self.marker.catch_up(event.snapshot)
        self.main.take(event.snapshot)
        if self.docket and self.docket in self.screen_stack and event.snapshot.check_result:
            self.docket.take(event.snapshot.check_result.context)

    def on_review_app_failed(self, event: Failed) -> None:
        if not isinstance(event.error, DeclogError | OSError):
            raise event.error
        self.notify(clean(str(event.error)), severity="error", markup=False)

    @property
    def row(self) -> Row | None:
        """The row under the cursor; None on the briefing, on unlogged commits and on a deleted row."""
        entry = self.main.entry
        return entry if isinstance(entry, Row) else None

    @property
    def trailset(self) -> TrailSet:
        return self.main.snapshot.trailset

    @property
    def check_result(self) -> "CheckResult | None":
        """None until the files have been read in full."""
        return self.main.snapshot.check_result

    @property
    def busy(self) -> bool:
        return self.loader.busy or self._errands.busy or self.main.busy

    def jump(self, row: Row) -> None:
        self.main.go(row)

    def reload(self) -> None:
        """Read what has changed and run the rules again."""
        self.loader.poll(force=True)

    def tell(self, message: str) -> None:
        self.main.tell(message)

    def warn(self, message: str) -> None:
        """As `tell`, from any thread."""
        self._failed(DeclogError(message))

    def in_background(self, work: Callable[[], Callable[[], object]]) -> None:
        """Do slow work off the screen's thread, then call what it returns on that thread."""
        self._errands.submit(lambda: self.call_from_thread(work()))

    async def ask(
        self,
        title: str,
        then: Callable[[str], object],
        text: str = "",
        *,
        typing: Callable[[str], None] | None = None,
        cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        """Open a box for one line of text. This returns once it is open; `then` gets the answer."""
        from decisionlog.tui.screens.dialogs import Prompt

        def closed(answer: str | None) -> None:
            if answer is None:
                cancelled()
            else:
                then(answer)

        await self.push_screen(Prompt(title, text, typing), closed)

    async def choose(
        self, title: str, choices: Sequence[Text], then: Callable[[int], object], current: int = 0
    ) -> None:
        """Open a menu; `then` gets the place of the choice."""
        from decisionlog.tui.screens.dialogs import Menu

        def closed(at: int | None) -> None:
            if at is not None:
                then(at)

        await self.push_screen(Menu(title, choices, current), closed)


def make_app(trails: Sequence[str] = (), theme: str | None = None, base: str | None = None) -> ReviewApp:
    """The reviewer for these TRAIL arguments. It opens on the first, or with none on the last one written."""
    root, paths = locate(trails)
    heads = [read_head(path, root.name(path)) for path in paths]
    for path in [] if paths else last_written_first(root.trails()):
        # The briefing names a file that cannot be read, once the others are open.
        with suppress(DeclogError):
            heads = [read_head(path, root.name(path))]
            break
    return ReviewApp(root, paths, heads[0] if heads else None, theme, base)
