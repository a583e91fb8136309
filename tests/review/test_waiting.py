"""What is listed under "Waiting for you"."""

import pytest

NAIVE = "a naive default is passed through without tz"


def waiting(project):
    return [(each["kind"], each["text"]) for each in project.json("check")["waiting"]]


@pytest.mark.parametrize(
    "cells",
    [
        {"decision": NAIVE, "phase": "caveat"},
        {"decision": NAIVE, "phase": "Limits", "result": "open"},
        {"decision": NAIVE, "phase": "note"},
        {"decision": "left the default alone", "phase": "risk", "result": NAIVE},
        {"decision": NAIVE, "evidence": "src/a.py {type: caveat}"},
        {"decision": NAIVE, "evidence": "src/a.py {tags:; outcome: unverified}"},
        {"decision": "parsed zones", "result": f"tests pass; {NAIVE}"},
        {"decision": "parsed zones", "result": f"tests pass, {NAIVE}"},
        {"decision": "parsed zones", "result": f"12 passed, but {NAIVE}"},
        {"decision": "parsed zones", "result": f"done ({NAIVE})"},
        {"decision": "parsed zones", "why": f"asked for. Caveat: {NAIVE}"},
        {"decision": f"parsed zones; {NAIVE}", "result": "tests pass"},
    ],
)
def test_a_caveat_is_found_wherever_it_is_written(project, cells):
    project.row(**cells)
    [(kind, text)] = waiting(project)
    assert kind == "caveat"
    assert NAIVE in text


@pytest.mark.parametrize(
    "result",
    [
        "tests pass; no new dependencies were added",
        "tests pass; lint and the type check are clean",
        "VERIFIED; final cluster created and removed",
        "12 passed; the import no longer takes minutes",
        "40 passed; 3 files are 20 lines shorter",
        "FAIL; the parser does not accept zones",
    ],
)
def test_a_reassurance_a_tally_or_a_failure_is_no_caveat(project, result):
    project.row("parsed zones", result)
    assert waiting(project) == []


def test_the_most_telling_come_first(project):
    project.row("leap seconds are dropped", phase="caveat")
    project.row("kept one parser", evidence="{confidence: 0.3}")
    project.row("stored UTC", evidence="{alt: local time}")
    project.row("parsed zones", f"tests pass; {NAIVE}")
    project.row("parsed offsets", "tests pass; bare dates are read as midnight")
    project.row("split the module in two", phase="design")
    project.row("drop Python 3.9", "proposed")
    assert waiting(project) == [
        ("proposal", "drop Python 3.9"),
        ("caveat", "leap seconds are dropped"),
        ("caveat", NAIVE),
        ("caveat", "bare dates are read as midnight"),
        ("choice", "kept one parser"),
        ("choice", "stored UTC (not: local time)"),
        ("choice", "split the module in two"),
    ]


def test_what_is_guessed_is_kept_short_and_what_is_declared_is_all_listed(project):
    for number in range(5):
        project.row(f"chose shape {number}", phase="design")
        project.row(f"limit {number}", phase="caveat")
    texts = [text for _, text in waiting(project)]
    assert texts == [*(f"limit {n}" for n in (4, 3, 2, 1, 0)), *(f"chose shape {n}" for n in (4, 3, 2))]


def test_what_was_taken_back_or_ordered_by_a_person_does_not_wait(project):
    caveat = project.row(NAIVE, phase="caveat")
    project.row("gave the default a zone", evidence=f"{{supersedes: {caveat}}}")
    project.row("cached by day", "reverted", phase="design")
    project.row("used SQLite", evidence="{alt: Postgres; override: the owner chose it}")
    assert waiting(project) == []


def test_a_watched_pass_settles_what_was_unverified(project):
    project.run("log", "t", "build", "parsed the zone names", "asked", "src/a.py", "done", "--outcome", "unverified")
    assert waiting(project) == [("caveat", "parsed the zone names")]
    project.run("exec", "t", "verify", "checked the parsed zone names", "why", "--", "true")
    assert waiting(project) == []


def test_a_caveat_keeps_its_subject(project):
    project.row("sign(nan) gives 1, and is not handled specially", "done")
    assert waiting(project) == [("caveat", "sign(nan) gives 1, and is not handled specially")]
