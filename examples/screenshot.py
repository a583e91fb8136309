"""Draw the reviewer on the demo's night into docs/review.svg: python examples/screenshot.py"""

import asyncio
import contextlib
import os
import re
import tempfile
import time
from datetime import date
from pathlib import Path

from overnight import play

from decisionlog.tui.app import make_app

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "review.svg"
FONTS = 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace'


async def photograph() -> str:
    app = make_app(theme="dark")
    async with app.run_test(size=(132, 25)) as pilot:
        await pilot.pause(0.1)
        while app.busy or app.review_screen.snapshot.checked is None:
            await pilot.pause(0.02)
        await pilot.pause()
        return app.export_screenshot(title="declog review", simplify=True)


def main() -> None:
    for name in ("DECLOG_DIR", "NO_COLOR"):
        os.environ.pop(name, None)
    os.environ["TZ"] = "UTC0"
    time.tzset()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        play(Path.cwd(), date(2026, 11, 3))
        svg = asyncio.run(photograph())
    # The export names a font on the network, which a README should not fetch.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.S).replace("Fira Code, monospace", FONTS)
    PICTURE.write_text(re.sub(r"terminal-\d+", "terminal", svg), encoding="utf-8")


if __name__ == "__main__":
    main()
