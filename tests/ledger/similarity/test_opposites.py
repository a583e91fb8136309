import pytest

from decisionlog.ledger.similarity.contradictions import find_opposites


def misjudged(rows, models):
    pairs = [(row["first"], row["second"]) for row in rows]
    verdicts = find_opposites(pairs + [(b, a) for a, b in pairs], models)
    return [row for row, got in zip(rows * 2, verdicts, strict=True) if got != (row["label"] == "opposite")]


def test_words_alone_judge_the_plain_cases_in_either_order(cases):
    assert misjudged(cases("opposites"), None) == []


@pytest.mark.models
def test_models_leave_compatible_decisions_alone(cases, models):
    assert misjudged(cases("opposites"), models) == []


@pytest.mark.models
def test_models_see_opposition_in_other_words(models):
    pairs = [("Build our own authentication system", "Buy authentication instead of building our own")]
    assert find_opposites(pairs, None) == [False]
    assert find_opposites(pairs, models) == [True]


@pytest.mark.parametrize("text", ["", "not", "Use", "...", "使用", "\ud800", "use " * 5000], ids=range(7))
def test_odd_text_is_no_conflict(text):
    assert find_opposites([(text, text), (text, "Use Redis"), ("Use Redis", text)], None) == [False] * 3
