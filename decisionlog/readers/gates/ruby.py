"""Reads the few statements in a Rakefile or a test helper that set a gate."""

import re

from decisionlog.readers.gates.documents import Table
from decisionlog.readers.gates.model import GateFile
from decisionlog.readers.gates.tools import flatten


def read_rakefile(path: str, text: str) -> GateFile:
    defaults = " ".join(_statements(text, r"task\W{1,3}default\b"))
    settings: Table = {
        "default": [*re.findall(r"\b(?:spec|tests?|rubocop|standard|lint)\b", defaults)],
        "fail_on_error": [*_statements(text, r"\w{1,30}\.fail_on_error *=")],
    }
    return GateFile(tools={"rake": flatten(path, settings)})


def read_simplecov(path: str, text: str) -> GateFile:
    settings: Table = {}
    for name in ("minimum_coverage", "minimum_coverage_by_file"):
        if numbers := re.findall(r"\d[\d.]*", " ".join(_statements(text, rf"(?:SimpleCov\.)?{name}\b"))):
            settings[name] = numbers[0]
    if filters := _statements(text, r"(?:SimpleCov\.)?add_filter\b"):
        settings["add_filter"] = [name.strip("()'\"") for name in filters]
    return GateFile(tools={"simplecov": flatten(path, settings)})


def _statements(text: str, start: str) -> list[str]:
    """The rest of each line that starts so."""
    return [rest.strip() for rest in re.findall(rf"^[ \t]*{start}([^#\n]*)", text, re.MULTILINE)]
