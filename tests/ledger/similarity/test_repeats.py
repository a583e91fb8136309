import pytest

from decisionlog.ledger.similarity import repeats
from decisionlog.ledger.similarity.repeats import Repeat, find_repeats
from decisionlog.readers.english.numbers_and_direction import differ_in_detail

X = "Move the orders to MongoDB"


def how(proposal, rejection, models=None):
    return next((repeat.how for repeat in find_repeats([proposal], [rejection], models)), None)


@pytest.mark.parametrize(
    ("rejection", "proposal"),
    [
        (X, "MOVE ORDERS TO MONGODB!"),
        (X, "“Move the orders, to MongoDB…”"),
        (X, f"{X} because joins are not needed"),
        (X, f"{X} because sharding Postgres is a bad idea"),
        (X, f"{X} since it scales"),
        (X, f"{X} to cut costs"),
        (X, f"{X} for performance"),
        (X, f"{X}: the schema keeps changing"),
        (X, f"{X} -- we already run it"),
        (X, f"{X} (it's faster)"),
        (X, f"{X}, which scales better"),
        (X, "Writes are slow, so move the orders to MongoDB"),
        (X, "Because writes are slow, move the orders to MongoDB"),
        (f"{X} because it scales", X),
        (f"{X} because it scales", f"{X} because it is cheap"),
        ("Don't write tests", "Do not write tests"),
        ("Open-source the engine", "open source an engine"),
        ("Cap at 1,000 rows", "Cap at 1000 rows"),
        ("Rewrite it in C++", "rewrite it in c++."),
        ("Перейти на MongoDB", "перейти на mongodb, потому что так быстрее"),
        ("把订单迁移到MongoDB", "把订单迁移到 MongoDB，因为更快。"),
        ("डेटाबेस बदलें", "डेटाबेस बदलें।"),
        ("Café schließen", "CAFE\u0301 SCHLIESSEN"),
    ],
)
def test_the_same_words_block(rejection, proposal):
    assert how(proposal, rejection) == "words"


@pytest.mark.parametrize(
    ("rejection", "proposal"),
    [
        *(
            (X, X + tail)
            for tail in (
                " is a bad idea",
                "? No",
                "? We think we should wait",
                ": rejected",
                ": we decided against it",
                " - not going to happen",
                ". We will not do this.",
                ". We won't.",
                ": that would be too expensive",
                ", but only for new customers",
                " (for EU customers)",
                " (EU only)",
                " only if the benchmark passes",
                ", except the archive",
                ", which we ruled out",
                ", where possible",
                " as a last resort",
                " to staging",
                " since March",
                " since March of last year",
                " so long as it is free",
                " because it scales? No",
                " because it scales: rejected",
                " Atlas",
                " ❌",
            )
        ),
        *(
            (X, head + X)
            for head in (
                "Do not ",
                "Never ",
                "Rejected: ",
                "We decided against this: ",
                "Things we will not do: ",
                "If Postgres fails, ",
                "Keep Postgres, so we do not ",
            )
        ),
        (X, f"~~{X}~~"),
        ("Drop Python 3.9", "Drop Python 3.7"),
        ("Drop Python 3.9", "Drop Python 39"),
        ("Drop Python 3", "Drop Python 3.9 as it is old"),
        ("Set the offset to 5", "Set the offset to -5"),
        ("Charge $5", "Charge €5"),
        ("Raise prices by 5", "Raise prices by 5%"),
        ("Require x > 3", "Require x < 3"),
        ("Rewrite it in C", "Rewrite it in C++"),
        ("Rewrite it in C#", "Rewrite it in C++"),
        ("Rewrite it in C", "Rewrite it in C#"),
        ("Choose plan A", "Choose the plan"),
        ("Move from Postgres to MongoDB", "Move from MongoDB to Postgres"),
        ("Перейти на MongoDB", "Перейти на MongoDB — это плохая идея"),
        ("使用Redis", "不使用Redis"),
        ("काम करें", "कम करें"),
        ("word " * 500 + "yes", "word " * 500 + "maybe"),
        ("", ""),
        ("...", "?"),
        ("the", "the"),
    ],
    ids=lambda text: ascii(text[-40:]),
)
def test_other_words_do_not_block(rejection, proposal):
    assert how(proposal, rejection) in (None, "similar")


def test_likeness_warns_of_the_closest_rejection():
    rejected = ["Hire an agency", "Drop support for Python 2.7 now", "Drop support for Python 3.9"]
    [repeat] = find_repeats(["Buy a van", "Drop support for Python 3.8"], rejected, None)
    assert repeat[:3] == (1, 2, "similar")
    assert 0.7 < repeat.score < 1
    assert not repeat.blocks


def test_every_copy_meets_every_rejection_that_it_repeats():
    found = find_repeats([X, "Buy a van", X], [X, X.lower()], None)
    assert found == [Repeat(proposal, rejected, "words", 1.0) for proposal in (0, 2) for rejected in (0, 1)]


def test_unrelated_rows_never_reach_difflib(monkeypatch):
    monkeypatch.setattr(repeats.SequenceMatcher, "ratio", lambda _: pytest.fail("compared"))
    assert find_repeats([f"Fix the parser for case {n}" for n in range(2000)], [X], None) == []


@pytest.mark.parametrize("name", ["resurface", "resurface-more"])
def test_without_models_nothing_allowed_is_blocked(cases, name):
    rows = cases(name)
    allowed = [row["proposal"] for row in rows if row["label"] == "allow"]
    allowed += [row["decision"] for row in cases("recall_decisions")]
    assert not any(one.blocks for one in find_repeats(allowed, [row["rejected"] for row in rows], None))


@pytest.mark.parametrize(
    ("a", "b", "differ"),
    [
        ("Drop Python 3.9", "Drop Python 3.7", True),
        ("Wait 120 seconds", "Wait 45s", True),
        ("Wait 120 seconds", "Wait 2 minutes", False),
        ("Cache for 24h", "Cache for 24 hours to save 40 hours", False),
        ("Port it to C", "Port it to C++", True),
        ("Go from REST to gRPC", "Go from gRPC to REST", True),
        ("Go from REST to gRPC", "Go to gRPC from REST", False),
    ],
)
def test_details(a, b, differ):
    assert differ_in_detail(a, b) is differ


@pytest.mark.models
def test_models_meet_the_targets(cases, models):
    rows = cases("resurface")
    rejected = list(dict.fromkeys(row["rejected"] for row in rows))
    found = find_repeats([row["proposal"] for row in rows], rejected, models)
    blocked = [rows[at]["kind"] for at in {repeat.proposal for repeat in found if repeat.blocks}]
    each = len(rejected)
    assert blocked.count("near") >= 0.95 * each
    assert blocked.count("reworded") >= 0.8 * each
    assert blocked.count("agrees") <= 0.05 * each
    assert blocked.count("same-topic") <= 0.05 * each


@pytest.mark.models
@pytest.mark.parametrize(
    ("rejection", "proposal", "blocks"),
    [
        ("Shut down the Android app because nobody uses it", "Discontinue our Android client", True),
        (X, f"{X}? No", False),
        (X, f"{X} is a bad idea", False),
        (X, f"{X}, but only the archived ones", False),
        ("Rewrite the parser in C", "Rewrite the parser in C++", False),
        ("关闭安卓应用", "招聘两名工程师", False),
    ],
)
def test_models_and_the_guards_around_them(models, rejection, proposal, blocks):
    assert (how(proposal, rejection, models) == "model") is blocks


@pytest.mark.models
def test_a_shortlist_too_long_to_judge_is_reported(models, warnings, monkeypatch):
    monkeypatch.setattr(repeats, "_MAX_INFERENCES", 1)
    found = find_repeats(["Put order data in MongoDB", "Migrate the orders to MongoDB"], [X], models)
    assert [repeat.proposal for repeat in found if repeat.blocks] == [1]
    assert "closest 1 of 2" in warnings[0]
