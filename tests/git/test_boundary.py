"""Git's own syntax stays in decisionlog/git."""

import ast

import pytest
from playground import TOP

PACKAGE = TOP / "decisionlog"


def raw_git_calls(source):
    """The lines that use a raw method of something named like a repository."""
    lines = []
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.Attribute) or node.attr not in ("ask", "run", "lookup", "start_of"):
            continue
        # Other classes have `ask` and `run` too.
        if node.attr == "start_of" or "repo" in ast.unparse(node.value).lower().replace("report", ""):
            lines.append(node.lineno)
    return lines


@pytest.mark.parametrize("call", ["repo.ask('log')", "self._repo.run('mv')", "Repo(root).lookup(x)", "r.start_of(9)"])
def test_a_raw_call_is_noticed(call):
    assert raw_git_calls(f"subprocess.run(x)\n{call}\napp.ask(y)") == [2]


def test_no_other_package_makes_raw_git_calls():
    files = [file for file in PACKAGE.rglob("*.py") if file.parent != PACKAGE / "git"]
    assert files
    calls = [f"{file.relative_to(TOP)}:{line}" for file in files for line in raw_git_calls(file.read_text())]
    assert calls == []
