import json
from pathlib import Path

import pytest

from decisionlog.readers.diff import FileChange
from decisionlog.readers.testcode.changes import weakened_tests

CORNERS = Path(__file__).parents[2] / "cases" / "corners.jsonl"
CASES = [json.loads(line) for line in CORNERS.read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_only_weakened_tests_are_observed(case):
    files = [FileChange.of_texts(path, case["before"].get(path), text) for path, text in case["after"].items()]
    reading = weakened_tests(files)
    assert reading.unread == []
    assert bool(reading.observations) == (case["expect"] == "tests-weakened"), reading.observations
