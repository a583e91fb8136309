import sqlite3
from contextlib import closing

import pytest

from decisionlog.ledger.similarity.models import vector_cache as cache_module
from decisionlog.ledger.similarity.ranking import rank

ROWS = {
    "hooks": "Retry webhooks with backoff. Receivers have outages",
    "cpp": "Write the codec in C++. Speed",
    "sharp": "Write the launcher in C#. The team knows it",
    "zh": "把订单数据库迁移到新集群. 容量不足",
    "ja": "キャッシュを無効にする. 古いデータ",
    "ru": "Отключить кэш. Устаревшие данные",
    "hi": "डेटाबेस बदलें. धीमा है",
    "fr": "Fermer le café. Trop cher",
}


def hit_rate(cases, kind, k, models):
    documents = {row["id"]: f"{row['decision']}. {row['why']}" for row in cases("recall_decisions")}
    queries = [row for row in cases("recall_queries") if row["kind"] == kind]
    return sum(row["id"] in dict(rank(row["query"], documents, k, models)) for row in queries) / len(queries)


def best(query, models, rows=ROWS, progress=None):
    return rank(query, rows, 1, models, progress)[0][0]


def test_keywords_meet_the_target(cases):
    assert hit_rate(cases, "keyword", 1, None) >= 0.95


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("retrying a webhook", "hooks"),
        ("c++", "cpp"),
        ("C#", "sharp"),
        ("数据库", "zh"),
        ("库", "zh"),
        ("キャッシュ", "ja"),
        ("КЭШ", "ru"),
        ("डेटाबेस", "hi"),
        ("«cafe»", "fr"),
    ],
)
def test_keywords_in_any_script(query, expected):
    assert best(query, None) == expected


@pytest.mark.parametrize(
    "query",
    ["", " ", '"', "AND OR NOT", "NEAR(a b", "text:*", "^-(", "\0", "\ud800", "\ue000", "—", "🎉"],
    ids=ascii,
)
def test_any_text_is_a_query(query):
    assert rank(query, ROWS | {"odd": "\ud800\0"}, 3, None) == []
    assert best(f"{query} webhooks", None) == "hooks"


def test_a_word_in_every_row_still_scores():
    ranked = rank("redis cache", {"one": "Use Redis", "both": "Use Redis as the cache"}, 10**30, None)
    assert [row for row, _ in ranked] == ["both", "one"]
    assert ranked[0][1] > ranked[1][1] > 1


def test_the_cache_folder_follows_the_environment(monkeypatch, tmp_path, cache):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cache_module.cache_folder() == cache
    monkeypatch.delenv("DECLOG_CACHE_DIR")
    assert cache_module.cache_folder() == tmp_path / "xdg" / "declog"
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_module.cache_folder() == tmp_path / ".cache" / "declog"


@pytest.mark.models
class TestWithModels:
    QUERY = "resend failed callbacks"

    def embedded(self, models, rows=ROWS):
        """How many rows a query had to embed."""
        steps = [(0, 0)]
        assert best(self.QUERY, models, rows, lambda *step: steps.append(step)) == "hooks"
        assert steps[-1][0] == steps[-1][1]
        return steps[-1][0]

    def test_targets(self, cases, models):
        assert hit_rate(cases, "keyword", 1, models) >= 0.95
        assert hit_rate(cases, "paraphrase", 5, models) >= 0.65

    def test_only_new_or_changed_rows_are_embedded(self, models):
        assert self.embedded(models) == len(ROWS)
        assert self.embedded(models) == 0
        assert self.embedded(models, ROWS | {"new": "Hire \ud800", "fr": "Buy a van " * 900}) == 2

    def test_a_script_that_the_model_cannot_read_is_ranked_by_keywords(self, models):
        assert rank("数据库", ROWS, 5, models) == rank("数据库", ROWS, 5, None)

    def test_a_corrupt_cache_is_rebuilt(self, models, warnings, cache):
        self.embedded(models)
        next(cache.iterdir()).write_bytes(b"not a database" * 100)
        assert [self.embedded(models), self.embedded(models)] == [len(ROWS), 0]
        assert len(warnings) == 1

    @pytest.mark.parametrize("damage", [b"short", b"\xff" * 1536, 7], ids=["short", "nan", "number"])
    def test_a_damaged_vector_is_replaced(self, models, warnings, cache, damage):
        self.embedded(models)
        with closing(sqlite3.connect(next(cache.iterdir()))) as database, database:
            database.execute("UPDATE vectors SET vector = ? WHERE rowid = 1", (damage,))
        assert [self.embedded(models), self.embedded(models)] == [1, 0]
        assert len(warnings) == 1

    def test_a_locked_cache_is_left_alone(self, models, warnings, cache, monkeypatch):
        monkeypatch.setattr(cache_module, "_LOCK_SECONDS", 0.01)
        self.embedded(models)
        with closing(sqlite3.connect(next(cache.iterdir()))) as database:
            database.execute("BEGIN EXCLUSIVE")
            assert self.embedded(models) == len(ROWS)
        assert self.embedded(models) == 0
        assert len(warnings) == 1

    def test_an_unwritable_cache_names_the_setting(self, models, warnings, cache):
        cache.write_text("a file where the folder should be")
        assert self.embedded(models) == len(ROWS)
        [warning] = warnings
        assert "DECLOG_CACHE_DIR" in warning
