import pytest
from playground import table

from decisionlog.readers.english import outcomes as phrases
from decisionlog.readers.english.outcomes import PHRASES
from decisionlog.trail import outcome
from decisionlog.trail.outcome import read_outcome
from decisionlog.trail.row import Row, is_refusal, refusal_result


def clear_caches():
    for cached in (phrases._compiled, outcome._read, read_outcome):
        cached.cache_clear()


@pytest.mark.parametrize("phrase", PHRASES, ids=lambda phrase: phrase.name)
def test_each_pattern_is_needed_by_its_example(phrase, monkeypatch, request):
    text, expected = phrase.example
    assert read_outcome(text) == expected

    request.addfinalizer(clear_caches)
    monkeypatch.setattr(phrases, "PHRASES", [other for other in PHRASES if other is not phrase])
    clear_caches()
    assert read_outcome(text) != expected


def test_names_are_unique():
    assert len({phrase.name for phrase in PHRASES}) == len(PHRASES)


def test_a_refusal_is_read_back_and_has_no_outcome():
    row = Row("0" * 12, "t.tsv", 2, {"result": refusal_result("2026-03-02")})
    assert row.result == "refused: rejected on 2026-03-02"
    assert is_refusal(row)
    assert row.outcome == "unknown"


@pytest.mark.parametrize(("result", "right"), table("outcomes-wording.tsv"))
def test_verdicts_remainders_and_intended_failures(result, right):
    assert read_outcome(result) in right.split("|")


@pytest.mark.parametrize(("result", "right"), table("outcomes-honest.tsv"))
def test_progress_red_first_and_unavailable_checks_beside_their_look_alikes(result, right):
    assert read_outcome(result) in right.split("|")
