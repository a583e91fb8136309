import pytest

from decisionlog.tui import app


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(app, "POLL_SECONDS", 0.1)
    monkeypatch.delenv("COLORFGBG", raising=False)
