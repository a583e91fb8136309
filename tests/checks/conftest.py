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
