import os
import sys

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
    for name in ("XDG_DATA_HOME", "OPENCODE_DB"):  # they would lead out of a temporary home
        monkeypatch.delenv(name, raising=False)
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


@pytest.fixture
def half_tested(project):
    """A verified run in which `tax` is proven, `total` is covered, and no test notices `refund`."""
    shop = "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n"
    tests = "import unittest\n\nimport shop\n\n\nclass T(unittest.TestCase):\n"
    tests += "    def test_total(self):\n        self.assertEqual(shop.total(2), 4)\n"
    tests += "\n    def test_tax(self):\n        self.assertEqual(shop.tax(50), 5)\n"
    project.write("shop.py", shop)
    project.write("test_shop.py", tests)
    project.write(".gitignore", "__pycache__\n")
    project.write(".audit/config.toml", f"[gate]\ncommands = ['{sys.executable} -m unittest']\n")
    project.commit("start", at="2026-01-02T00:00:00Z")
    project.git("switch", "-qc", "run")
    shop = shop.replace("n * 2", "n + n").replace("n // 10", "abs(n) // 10")
    project.write("shop.py", shop + "\n\ndef refund(n):\n    return -total(n)\n")
    project.write("test_shop.py", tests + "\n    def test_sign(self):\n        self.assertEqual(shop.tax(-50), 5)\n")
    project.git("commit", "-qam", "work")
    project.run("log", "night", "build", "added it", "asked", f"commit {project.git('rev-parse', 'HEAD')}", "done")
    project.run("verify", "night")
    return project
