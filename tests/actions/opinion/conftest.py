import json

import pytest


@pytest.fixture
def night(project):
    """A branch whose run loosened a limit, and left one row with missing evidence."""
    project.git("switch", "-qc", "work")
    project.write("src/a.py", "one = 1\nlimit = 99999\nthree = 3\n")
    project.raised = project.row("raised the limit", why="the  slow case hit it", at="22:00")
    project.cited = project.row("wrote the guide", evidence="src/absent.py", at="22:10")
    project.commit("raise the limit", at="22:11")

    def answer(*points, model="gemini", as_json=False):
        """Hand these points to declog as a model's answer."""
        flags = ["--json"] if as_json else []
        text = json.dumps({"points": points})
        printed = project.out("second-opinion", "t", "--from", "-", "--model", model, *flags, input=text)
        return json.loads(printed) if as_json else printed

    project.answer = answer
    project.on_row = {"row": project.raised, "quote": "the slow case", "why": "It hides a slowdown."}
    project.on_file = {"file": "src/a.py", "quote": "limit = 99999", "why": "This is no limit at all."}
    return project
