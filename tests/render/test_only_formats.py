"""Front ends draw what they are given, and never ask git."""

import re

import pytest
from playground import TOP

_ASKS_GIT = re.compile(r"(?<!evidence)\.(repo|resolver)\b|\bDiff\(")


@pytest.mark.parametrize("line", ["report.project.repo.head", "{{ project.resolver.evidence(row) }}", "Diff(a, b, c)"])
def test_a_way_to_git_is_noticed(line):
    assert _ASKS_GIT.search(line)


@pytest.mark.parametrize("package", ["render", "tui"])
def test_no_front_end_reaches_the_repository(package):
    files = [file for file in (TOP / "decisionlog" / package).rglob("*") if file.suffix in (".py", ".html")]
    assert files
    lines = ((file, line) for file in files for line in file.read_text("utf-8").splitlines())
    assert [f"{file.name}: {line}" for file, line in lines if _ASKS_GIT.search(line)] == []
