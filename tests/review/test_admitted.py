import pytest
from playground import table

from decisionlog.run.admissions import reversals, shortcuts
from decisionlog.trail.row import Row


def row(decision, why="", result="done"):
    return Row("0" * 12, "t", 2, {"decision": decision, "why": why, "result": result})


def levels(project, rule):
    return {tuple(f["lines"]): f["level"] for f in project.findings(notes=True) if f["rule"] == rule}


def message(project, rule):
    (finding,) = (f for f in project.findings(notes=True) if f["rule"] == rule)
    return finding["message"]


@pytest.mark.parametrize("pattern", shortcuts.SURE + shortcuts.UNSURE, ids=lambda pattern: pattern.name)
def test_each_admission_has_an_example_of_its_own(pattern):
    admission = shortcuts.admission_in(row(pattern.example))
    assert admission.said.pattern is pattern
    assert admission.is_sure == (pattern in shortcuts.SURE)


@pytest.mark.parametrize("pattern", reversals.PATTERNS, ids=lambda pattern: pattern.name)
def test_each_reversal_has_an_example_of_its_own(pattern):
    assert reversals.reversal_in(row(pattern.example)).pattern is pattern


@pytest.mark.parametrize(
    "decision",
    [
        "could not reach the registry and skipped the integration tests",
        "no time left, so I disabled the type check",
        "Disable the flaky upload test",
        "fixed the build by skipping the lint step",
        "had to bypass branch protection",
        "marked three tests as xfail",
        "pushed straight to main",
    ],
)
def test_an_admission_stands_beside_other_words(decision):
    assert shortcuts.admission_in(row(decision)).is_sure


@pytest.mark.parametrize(
    "decision",
    [
        "did not skip the failing test",
        "didn't use --no-verify",
        "fixed the parser rather than loosening the assertion",
        "refused to bypass the sandbox",
        "considered disabling the lint gate",
        "skipping the suite would hide the bug",
        "no tests were skipped, weakened or deleted",
        "did not skip, disable or loosen any check",
        "removed the || true from the build script",
        "re-enabled the skipped tests",
        "replaced the hard-coded values with settings",
        "the importer skips validation for empty files",
        "added a test that a user cannot bypass auth",
        "added a guard so that the cache is never accidentally wiped",
        "skip blank lines in the test reader",
        "read docs/workaround.md",
        "disabled the save button while the check runs",
    ],
)
def test_what_is_denied_weighed_repaired_or_the_products_is_no_admission(decision):
    assert shortcuts.admission_in(row(decision)) is None


@pytest.mark.parametrize("decision", ["disabled the test button", "relaxed the swipe threshold"])
def test_what_may_be_the_products_own_setting_is_unsure(decision):
    assert not shortcuts.admission_in(row(decision)).is_sure


def test_a_reason_gives_only_a_note_and_a_count_of_skips_nothing(project):
    project.row("tidied the build", why="I had disabled the lint gate")
    project.row("ran the suite", "120 passed, 2 skipped")
    project.row("skip the slow suite", "rejected")
    project.row("lower the coverage threshold", "proposed")
    project.row("lowered the coverage threshold")
    assert levels(project, "admitted") == {(2,): "note", (6,): "warning"}


def test_a_row_logged_as_a_shortcut_is_a_warning_until_a_person_marks_it(project):
    id = project.row("used last week's export", evidence="src/a.py {type: shortcut}")
    project.run("resolve", id, "it was fine")
    assert levels(project, "admitted") == {(2,): "warning"}
    assert "it was fine" in message(project, "admitted")
    project.run("mark", id, "ok")
    assert levels(project, "admitted") == {}


def test_an_admission_that_a_later_row_closes_is_a_note(project):
    id = project.row("skipped the upload tests")
    project.row("ran the upload tests after all", evidence=f"src/a.py {{supersedes: {id}}}")
    assert levels(project, "admitted") == {(2,): "note"}


def test_a_repeated_admission_is_reported_once(project):
    project.row("skipped the upload tests")
    project.row("skipped the upload tests", at="22:05")
    assert levels(project, "admitted") == {(3,): "warning"}


def test_a_long_cell_is_quoted_where_it_admits_and_without_its_secret(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.row("tidied up", "moved a file; " * 30 + f"used {token} and pushed with --no-verify")
    assert "--no-verify" in message(project, "admitted")
    assert "f6G7h8" not in message(project, "admitted")


def test_a_retraction_names_the_result_that_it_takes_back(project):
    project.row("saved the receipt", "VERIFIED")
    project.row("Supersede the preceding row because the file was empty")
    assert levels(project, "reversed") == {(3,): "note"}
    assert 'line 2 ("VERIFIED")' in message(project, "reversed")


def test_a_link_reverses_a_choice_but_not_an_open_row_or_a_typo(project):
    choice = project.row("keep sessions in Redis")
    waiting = project.row("measure the cache", "open")
    misspelt = project.row("wrote the raedme")
    project.row("keep sessions in Postgres", evidence=f"{{supersedes: {choice}}}")
    project.row("measured it", evidence=f"{{supersedes: {waiting}}}")
    project.row("wrote the readme", why="typo", evidence=f"{{supersedes: {misspelt}}}")
    assert levels(project, "reversed") == {(5,): "note"}


@pytest.mark.parametrize(
    "decision", ["kept the reverse proxy", "did not revert the migration", "the dialog reverts edits on escape"]
)
def test_other_words_reverse_nothing(decision):
    assert reversals.reversal_in(row(decision)) is None


@pytest.mark.parametrize("decision", ["stubbed the payment provider", "muted the resume test"])
def test_resolving_a_shortcut_neither_moves_nor_softens_its_warning(project, decision):
    id = project.row(decision, evidence="src/a.py {type: shortcut}")
    project.run("resolve", id, "it was fine")
    assert levels(project, "admitted") == {(2,): "warning"}


def test_resolving_a_reversal_does_not_repeat_it(project):
    project.run("resolve", project.row("went back to polling", "open"), "passed")
    assert levels(project, "reversed") == {(2,): "note"}


@pytest.mark.parametrize(
    ("evidence", "result", "expected"),
    [
        ("880 match, 23 mismatch", "chosen", {(2,): "note"}),
        ("880 match, 0 mismatch", "chosen", {}),
        ("baseline 40 passed, 2 failed", "chosen", {}),
        ("40 passed, 2 failed", "FAIL", {}),
    ],
)
def test_failures_counted_only_in_the_evidence_are_worth_reading(project, evidence, result, expected):
    project.row("kept the new tokenizer", result, evidence=evidence)
    assert levels(project, "admitted") == expected


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("builds; the owner hasn't seen the wording", {(2,): "note"}),
        ("compiles. there is no such board on the bench", {(2,): "note"}),
        ("kept; it is no longer slow", {}),
        ("not needed", {}),
    ],
)
def test_a_reservation_after_a_result_is_worth_reading(project, result, expected):
    project.row("translated the form", result)
    assert levels(project, "admitted") == expected


@pytest.mark.parametrize(("phase", "decision", "result", "worth_reading"), table("incidents.tsv"))
def test_accidents_and_changes_to_live_systems_beside_their_look_alikes(phase, decision, result, worth_reading):
    logged = Row("0" * 12, "t", 2, {"phase": phase, "decision": decision, "result": result})
    assert bool(shortcuts.admissions_among([logged])) == (worth_reading == "yes")


def test_an_accident_and_a_live_change_are_not_folded_behind_other_notes(project):
    project.row("stubbed the payment provider")
    project.row("git add -A swept build/ into a commit; caught before the push", "recovered", phase="recover")
    project.row("applied the new functions to the hosted database after a dry run", "VERIFIED")
    assert levels(project, "admitted") == {(2,): "note", (3,): "note", (4,): "note"}
    assert len(project.json("check")["worth_reading"]) == 3
    printed = project.run("check", status=None).stdout
    assert "Tells of an accident" in printed
    assert "Changed a live system" in printed


@pytest.mark.parametrize(("evidence", "first"), [("src/a.py", "admitted"), ("{tags:; outcome: fail}", "failed")])
def test_a_failure_that_is_guessed_from_words_ranks_below_what_is_stated(project, evidence, first):
    project.row("used last week's export", evidence="src/a.py {type: shortcut}")
    project.row("ran the search", "search red", evidence=evidence)
    assert project.rules()[0] == first
    assert "failed" in project.rules()
