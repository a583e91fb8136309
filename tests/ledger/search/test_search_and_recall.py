import csv
import json

import pytest
from playground import table

import decisionlog


def approve(folder, text, *options):
    return folder.out("approve", folder.out("propose", "q4", "p", text, "why"), "--yes", *options)


def test_context_holds_nothing_raw_unless_a_task_is_named(folder, monkeypatch):
    old = approve(folder, "Old price")
    folder.run(
        "assign",
        approve(folder, "New price", "--supersedes", old),
        "Tell sales",
        "--owner",
        "CRO",
        "--due",
        "2020-01-01",
    )
    folder.run(
        "reject", folder.row("Usage pricing", trail="q4"), "--why", "hard to forecast", "--do-not-resurface", "--yes"
    )
    folder.run("mark", folder.row("waiting long", "open"), "flag", "--note", "chase this")
    for number in range(7):
        folder.row(f"step {number}")
    text = folder.out("context")
    assert all(word in text for word in ("New price", "Usage pricing", "hard to forecast", "Tell sales", "chase"))
    assert not any(word in text for word in ("Old price", "step"))
    monkeypatch.setenv("DECLOG_TASK", "t")
    text = folder.out("context")
    assert (
        all(word in text for word in ("step 2", "not approved", "chase this", "Long without")) and "step 1" not in text
    )
    folder.write(".audit/config.toml", "[context]\nlast = 1\n")
    assert "step 5" not in folder.out("context") and "step 5" in folder.out("context", "--last", "2")
    assert "New price" in folder.out("context", "--task", "not-started")


def test_context_fits_and_says_what_it_cut(folder):
    for number in range(400):
        link = "approves" if number else "resurface: never; rejects"
        folder.row(f"D{number} " + "😀" * 300, "x", f"{{{link}: {number:012}}}", trail=".audit/approved/decisions.tsv")
    text = folder.out("context")
    assert len(text.encode()) < 10_000 and "D399" in text and "D0 " in text and "more cut" in text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("redis", "ab"),
        ("REDIS cache", "a"),
        ("redis AND session OR 数据", "bc"),
        ('"session store"', "b"),
        ("cafe", "c"),
        ("-12%", "a"),
        ("rust", ""),
        ('"( NEAR * ^ OR', ""),
        ("AND", "b"),
    ],
)
def test_search(folder, query, expected):
    folder.row("Redis caches -12% of trust", phase="a", trail=".audit/archive/2025/old.tsv")
    folder.row("redis and the session store", phase="b")
    folder.row("Café 迁移数据库", "approved", phase="c", trail=".audit/approved/decisions.tsv")
    assert "".join(row["phase"] for row in folder.json("search", query)["rows"]) == expected


def test_recall_by_shared_words(folder):
    ids = {id: folder.row(decision, why=why) for id, decision, why in table("similarity/recall_decisions.tsv")}
    queries = [(query, ids[id]) for query, id, kind in table("similarity/recall_queries.tsv") if kind == "keyword"]
    assert sum(decisionlog.recall(query, 1)[0].id == id for query, id in queries) >= 0.95 * len(queries)


def test_recall_says_how_each_turned_out(folder):
    first = folder.row("Cache sessions in Redis", "open")
    folder.run("resolve", first, "load test failed", "--rating", "bad")
    folder.run("reject", folder.row("Cache pages in Varnish"), "--why", "one more server", "--yes")
    redis, varnish = folder.json("recall", "cache in redis")["rows"]
    assert (redis["id"], redis["outcome"], redis["rating"], varnish["rejected"]) == (first, "fail", "bad", True)
    assert redis["score"] > varnish["score"] and "rejected: one more server" in folder.out("recall", "varnish")


def test_a_broken_model_falls_back(folder, monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.delenv("DECLOG_SEMANTIC")
    monkeypatch.setenv("DECLOG_EMBEDDING_MODEL", str(folder.path))
    folder.run("log", "t", "p", "Cache sessions", "w", "e", "r")
    result = folder.run("recall", "cache")
    assert "Cache sessions" in result.stdout and "failed" in result.stderr


def test_stats(project):
    assert project.json("stats")["decisions"] == 0 and "0 decisions" in project.out("stats")
    first = project.row("a", "open", "src/a.py {confidence: high; tags: x, y; agent: bot}", at="20:00")
    project.row("a", "tests green", f"src/gone.py {{resolves: {first}; rating: good}}", at="21:00")
    second = project.row("b", "pass", "{confidence: 0.9}", phase="db")
    project.row("c", "FAIL", f"{{supersedes: {second}; confidence: 1/5}}", phase="db")
    decision = project.out("approve", first, "--yes")
    project.run("resolve", project.out("assign", decision, "one", "--owner", "CFO"), "done")
    project.run("assign", decision, "two", "--owner", "CFO")
    stats = project.json("stats", "t")
    assert (stats["decisions"], stats["reversal_rate"], stats["evidence"]["share_resolving"]) == (3, 0.3333, 0.5)
    assert stats["by_tag"]["y"]["ratings"]["good"] == stats["by_agent"]["bot"]["outcomes"]["pass"] == 1
    assert (list(stats["by_week"]), stats["time_to_resolve"]["median_seconds"]) == (["2026-W09"], 3600)
    assert stats["calibration"]["high"] == {"decisions": 2, "stated": 0.9, "turned_out_well": 0.5}
    assert stats["actions_by_owner"] == {"CFO": {"assigned": 2, "completed": 1, "share": 0.5}}
    assert "median 1h 00m" in project.out("stats")


def test_the_data_frame_is_typed(folder):
    empty = decisionlog.to_dataframe()
    folder.row("1234e56", "n/a", "{confidence: 4}")
    frame = decisionlog.to_dataframe("t")
    assert (frame.decision[0], frame.result[0], frame.confidence[0], frame.time[0].hour) == ("1234e56", "n/a", 0.8, 22)
    assert frame.outcome.dtype == "category" and list(frame.dtypes) == list(empty.dtypes)


def test_exports(folder):
    folder.row('=cmd|"x"', "-12%")
    [row] = csv.DictReader(folder.out("show", "--format", "csv").splitlines())
    assert (row["decision"], row["result"]) == ('\'=cmd|"x"', "'-12%")
    assert json.loads(folder.out("show", "--format", "jsonl")) == folder.rows()[0]
