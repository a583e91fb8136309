"""Drive the reviewer by its keys, and read what it draws."""

import asyncio
from contextlib import asynccontextmanager

from decisionlog.tui.app import make_app


class Session:
    """A running reviewer, with shortcuts to press keys and read the screen."""

    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self.main = app.review_screen

    async def settle(self):
        async with asyncio.timeout(30):
            quiet = 0
            while quiet < 2:
                await self.pilot.pause(0.005)
                quiet = 0 if self.app.busy else quiet + 1

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
        await self.settle()

    async def until(self, condition):
        """Wait for the app to notice something by itself."""
        async with asyncio.timeout(30):
            while not condition():
                await self.pilot.pause(0.02)
        await self.settle()

    @property
    def decision(self):
        return self.main.row.decision if self.main.row else None

    @property
    def listed(self):
        return [item.decision for item in self.main.rows.items if hasattr(item, "decision")]

    @property
    def page(self):
        """All of the reading pane's text, unwrapped."""
        return " ".join(" ".join(line.text.plain for line in self.main.detail.lines).split())

    @property
    def toasts(self):
        return " ".join(toast.message for toast in self.app._notifications)

    def drawn(self, widget):
        return "\n".join(widget.render_line(y).text for y in range(widget.size.height))

    @property
    def pane(self):
        """The part of the reading pane that is in view."""
        return self.drawn(self.main.detail)


@asynccontextmanager
async def reviewing(*trails, size=(120, 40), theme=None, base=None, transcripts=(), branch=None):
    app = make_app(trails, theme, base, transcripts, branch)
    async with app.run_test(size=size, notifications=True) as pilot:
        session = Session(app, pilot)
        await session.until(lambda: app.review_screen.snapshot.checked is not None)
        yield session
