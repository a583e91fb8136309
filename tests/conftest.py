import os

import pytest
from hypothesis import HealthCheck, settings
from playground import Project

from decisionlog.caller import AGENT_VARIABLES

# Tests act as a person, also when an agent or `declog verify` runs them. Fixtures of every scope need this.
for variable in AGENT_VARIABLES:
    os.environ.pop(variable, None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path_factory):
    """No test may see the CI service, a token or the developer's own settings."""
    for name in list(os.environ):
        if name.startswith(("DECLOG_", "GITHUB_", "GH_", "GIT_")) or name in ("CI", "COLUMNS", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("DECLOG_SEMANTIC", "0")
    monkeypatch.setenv("DECLOG_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A current folder that is in no git repository."""
    path = tmp_path / "project"
    path.mkdir()
    monkeypatch.chdir(path)
    return Project(path)


@pytest.fixture
def project(folder):
    """A git repository with one commit, as the current folder."""
    folder.git("init", "-q", "-b", "main")
    folder.git("config", "user.name", "Test Runner")
    folder.git("config", "user.email", "runner@example.com")
    folder.write("src/a.py", "one = 1\ntwo = 2\nthree = 3\n")
    folder.commit("first", at="2026-01-01T00:00:00Z")
    return folder
