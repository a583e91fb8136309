"""Marks store fingerprints, so a changed fingerprint brings back findings that people have cleared.

Add a line to fingerprints.txt for a new rule, and never change one. The files in example-marks.json were written by
version 0.1.0's `declog mark ... ok`, on the same examples.
"""

import json
from pathlib import Path

import pytest
from rule_examples import EXAMPLES, built

from decisionlog.review.registry import RULES

HERE = Path(__file__).parent
FINGERPRINTS = dict(line.split() for line in (HERE / "fingerprints.txt").read_text().splitlines())
MARKS = json.loads((HERE / "example-marks.json").read_text())


def findings_of(rule, project, arguments):
    return [finding for finding in project.findings("--all", *arguments, notes=True) if finding["rule"] == rule]


def test_every_rule_has_an_example():
    assert sorted(set(RULES) - set(EXAMPLES)) == [], "add an example of each to tests/rule_examples.py"
    assert sorted({*EXAMPLES, *FINGERPRINTS, *MARKS} - set(RULES)) == [], "stored marks and settings name these rules"


@pytest.mark.parametrize("rule", EXAMPLES)
def test_a_fingerprint_never_changes(rule):
    with built(rule) as (project, arguments):
        (finding,) = findings_of(rule, project, arguments)
    assert rule in FINGERPRINTS, f"add `{rule} {finding['fingerprint']}` to tests/release/fingerprints.txt"
    assert (finding["fingerprint"], finding["cleared"]) == (FINGERPRINTS[rule], None)


@pytest.mark.parametrize("rule", MARKS)
def test_a_stored_mark_clears_its_finding(rule):
    with built(rule) as (project, arguments):
        for name, text in MARKS[rule].items():
            project.write(name, text)
        (finding,) = findings_of(rule, project, arguments)
    assert finding["cleared"]
