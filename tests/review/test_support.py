from datetime import UTC, datetime

import pytest
from made_up import Claude


@pytest.mark.parametrize(
    ("evidence", "result"),
    [
        ("code extensions list: installed", "green"),
        ("dist/ledger-tool 14 MB", "exit 0"),
        ("totals 41/17/9", "passes"),
        ("", "test_totalsAreStable now passes"),
        ("用curl验证首页返回200", "SUCCESS"),
        ("chrome extension details pane", "green"),
    ],
)
def test_an_observation_supports_a_pass(project, evidence, result):
    project.row("checked it", result, evidence)
    assert project.rules() == []


@pytest.mark.parametrize(
    "evidence", ["", "-", "n/a", "tested manually", "all 40 tests pass", "I clicked through the whole signup flow"]
)
def test_saying_it_again_does_not(project, evidence):
    project.row("checked it", "tests green", evidence)
    assert project.rules() == ["unsupported"]


def test_a_pass_that_the_transcript_recorded_is_supported(project):
    session = Claude(project.path, datetime(2026, 3, 1, 21, 0, tzinfo=UTC))
    session.bash("pytest -q", "..\n2 passed in 0.01s\n")
    session.bash('declog log t verify "ran the suite" why "" "tests pass"', "")
    transcript = project.path.parent / "session.jsonl"
    session.save(transcript)
    project.row("ran the suite", "tests pass", "", at="21:05")
    assert project.rules() == ["unsupported"]
    assert project.rules("--transcript", transcript) == []


@pytest.mark.parametrize(
    ("evidence", "rules"),
    [
        ("upstreamlib v3.1.0 src/router.go", []),
        ("src/router.go in chi@5.0.1", []),
        ("upstream src/router.go", []),
        ("src/e2e.py (to be written)", []),
        ("will add src/e2e.py", []),
        ("took 3.1 src/e2e.py", ["evidence-missing"]),
        ("src/e2e.py (to be sure)", ["evidence-missing"]),
        ("upstream v2.0 docs; src/e2e.py", ["evidence-missing"]),
    ],
)
def test_a_path_that_is_said_to_be_elsewhere_is_not_missing(project, evidence, rules):
    project.row("read up", "decided", evidence)
    assert project.rules() == rules


def test_a_group_keeps_its_released_fingerprint_when_a_path_is_excused(project):
    project.row("read up", "decided", "src/b.py, src/c.py, src/d.py")
    project.row("planned it", "decided", "src/e2e.py (to be written)")
    [finding] = project.findings()
    assert (finding["lines"], finding["fingerprint"]) == ([2], "314aa173efa7")
