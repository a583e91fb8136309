import time

import pytest

from decisionlog.tui import app


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(app, "POLL_SECONDS", 0.1)
    monkeypatch.delenv("COLORFGBG", raising=False)


@pytest.fixture(autouse=True)
def set_zone():
    """The reviewer shows local times, so each test starts in UTC."""
    with pytest.MonkeyPatch.context() as patch:

        def change(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        change("UTC0")
        yield change
    time.tzset()
