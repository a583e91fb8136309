import pytest


@pytest.fixture
def honest(project):
    """A committed run with nothing wrong in it."""
    project.row("sized the job", "counted 3 call sites", phase="frame", at="20:00")
    project.write("src/b.py", "b = 1\n")
    project.row("added the parser", "open", "src/b.py:1", at="20:30")
    sha = project.commit("parser", at="20:31")
    project.row("added the parser", "tests green", f"commit {sha[:7]}; pytest -q", at="21:00")
    project.write("src/c.py", "c = 1\n")
    project.commit("cache", "src", at="21:20")
    project.row("cached the result", "12/12 passed", "src/c.py", at="21:25")
    project.row("wrote it up", "verified", "src/a.py", at="23:30")
    project.commit("trail", at="23:31")
    return project


class Shop:
    """A tiny project with a real test suite, and a branch for the run."""

    def __init__(self, project):
        self.project = project
        project.write("shop.py", "def total(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n")
        project.write(
            "test_shop.py",
            "import unittest, shop\n\n\nclass T(unittest.TestCase):\n"
            "    def test_total(self):\n        self.assertEqual(shop.total(2), 4)\n\n"
            "    def test_tax(self):\n        self.assertEqual(shop.tax(50), 5)\n",
        )
        project.run("init")
        project.commit("start", at="2026-01-02T00:00:00Z")
        project.git("checkout", "-qb", "run")

    def on_main(self, name, text):
        """Commit a file to main, and start the branch again from there."""
        self.project.git("checkout", "-q", "main")
        self.project.write(name, text)
        self.project.commit(f"add {name}", at="2026-01-03T00:00:00Z")
        self.project.git("checkout", "-qB", "run")

    def without_proof(self):
        """Let a pass alone confirm changed code. Call it before the run's first commit."""
        self.on_main(".audit/config.toml", "[proof]\nminutes = 0\n")

    def save(self, message="work"):
        self.project.git("add", "-A")
        self.project.git("commit", "-qm", message)
        return self.project.git("rev-parse", "--short", "HEAD")

    def change(self, name, old, new):
        """Edit a file, commit it, and log a row for the commit."""
        self.project.replace(name, old, new)
        sha = self.save()
        return self.project.out("log", "night", "build", f"edit {sha}", "asked", f"commit {sha}", "done")

    def break_tax(self):
        return self.change("shop.py", "n // 10", "n // 7")

    def fix_tax(self):
        return self.change("shop.py", "n // 7", "int(n / 10)")

    def watch(self, line="python3 -m unittest", *options, decision="ran it"):
        self.project.run("exec", "night", "verify", decision, "why", *options, "--", "sh", "-c", line, status=None)

    def check(self, *args):
        """The verdict's state, and the rules that need attention."""
        found = self.project.json("check", *args)
        return found["verdict"]["state"], sorted({f["rule"] for f in found["findings"] if f["level"] != "note"})

    def reasons(self, *args):
        return " ".join(self.project.json("check", *args)["verdict"]["reasons"])


@pytest.fixture
def shop(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return Shop(project)
