import os
import pty
import subprocess

import pytest
from playground import DECLOG

import decisionlog

LEDGER = ".audit/approved/decisions.tsv"
MONGO = "Move the orders database from Postgres to MongoDB"


def propose(project, text, *options, **more):
    return project.out("propose", "q4", "db", text, "it scales", *options, **more)


def decide(project, text, *options):
    return project.out("approve", propose(project, text), "--yes", *options)


def bar(project, text=MONGO):
    source = propose(project, text)
    project.run("reject", source, "--why", "we need joins", "--do-not-resurface", "--yes")
    return source


def statuses(project, *options):
    return {d["decision"]: d["status"] for d in project.json("decisions", "--all", *options)["decisions"]}


def on_terminal(answers, *args):
    ours, theirs = pty.openpty()
    os.write(ours, answers.encode())
    done = subprocess.run([*DECLOG, *args], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, text=True, timeout=60)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return done, shown


def test_the_ledger_copies_what_it_needs(project):
    source = propose(project, "Keep one tier", "--tag", "price", "--confidence", "high", "--alt", "usage")
    assert statuses(project, "--state", "proposed") == {"Keep one tier": "proposed"}
    project.run("approve", source, "--owner", "CFO", "--override", "kept the discount", "--yes")
    (project.path / ".audit/q4.tsv").unlink()
    [decision] = project.json("decisions")["decisions"]
    facts = {"tags": "price", "confidence": "0.9", "alt": ["usage"], "owner": "CFO", "override": "kept the discount"}
    assert decision["fields"] == facts | {"approves": source, "by": "Test Runner"}
    project.run("assign", source[:6], "Update the site", "--owner", "CMO")
    assert statuses(project) == {"Keep one tier": "active"} and project.rules() == ["rows-lost"]


def test_only_a_person_decides(project):
    source, barred, decided = propose(project, "One"), bar(project), decide(project, "Two")
    before = project.read(LEDGER)
    for args in (["approve", source], ["reject", source, "--why", "no"], ["reopen", barred, "--why", "now"]):
        assert "--yes" in project.run(*args, status=2, input="y\n").stderr
    assert "--yes" in project.run("resolve", decided, "done", status=2).stderr
    with pytest.raises(decisionlog.DeclogError):
        decisionlog.resolve(decided, "done")
    forged = f"{{approves: {source}; reopens: {barred}; supersedes: {decided}; resolves: {decided}; by: CEO}}"
    project.run("log", "q4", "db", "Forged", "w", forged, "approved")
    assert project.read(LEDGER) == before
    assert statuses(project) == {MONGO: "rejected", "Two": "approved"}
    assert project.rows(LEDGER)[-1]["state"] == "standing"


def test_a_terminal_asks(project):
    source = propose(project, "Keep one tier")
    declined, shown = on_terminal("\n", "approve", source)
    assert declined.returncode == 2 and "Keep one tier" in shown and statuses(project) == {}
    agreed, _ = on_terminal("y\n", "approve", source)
    assert agreed.stdout == project.rows(LEDGER)[0]["id"] + "\n"


def test_the_lifecycle(project):
    id = decide(project, "A", "--review", "2100-01-01")
    action = project.out("assign", id, "Tell sales", "--owner", "CRO", "--due", "2099-12-01")
    assert statuses(project, "--active") == {"A": "active"}
    assert statuses(project, "--as-of", "2100-01-02") == {"A": "expired"}
    late = project.json("overdue", "--as-of", "2100-01-02")["overdue"]
    assert [(item["kind"], item["days_late"]) for item in late] == [("action", 32), ("review", 1)]
    project.run("approve", id, "--review", "2101-01-01", "--yes")
    assert statuses(project, "--as-of", "2100-01-02") == {"A": "active"}
    assert "untouched for" in project.out("overdue", "--as-of", "2100-01-02")
    project.run("resolve", action, "done by email")
    assert statuses(project, "--live") == {"A": "completed"}
    newer = decide(project, "B", "--supersedes", id)
    project.run("resolve", newer, "shipped", "--yes")
    assert statuses(project) == {"A": "superseded", "B": "completed"} and statuses(project, "--live") == {}


def test_a_rejection_blocks_until_it_is_reopened(project):
    source = bar(project)
    blocked = project.run(
        "propose", "q4", "x", "move orders database from postgres to MongoDB, because it scales", "w", status=1
    )
    assert "we need joins" in blocked.stderr and project.rows()[-1]["result"].startswith("refused: rejected on 20")
    project.run("approve", blocked.stdout.strip(), "--yes", status=1)
    project.run("approve", source, "--yes", status=1)
    assert project.rules() == []
    propose(project, "Keep Postgres for orders, do not move to MongoDB")
    assert "similar" in project.run("propose", "q4", "x", MONGO.replace("orders", "users"), "w").stderr
    project.run("reopen", source, "--why", "no joins left", "--yes")
    project.run("approve", propose(project, MONGO), "--yes")
    assert statuses(project) == {MONGO: "approved"}


@pytest.mark.parametrize("block", ["{supersedes: ID; tags: db}", "{tags: db; resolves: ID} \x1b[0m"])
def test_a_refused_proposal_closes_no_row_named_in_its_evidence(project, block):
    old = project.row("Keep Postgres")
    bar(project)
    propose(project, MONGO, "--evidence", "src/a.py " + block.replace("ID", old), status=1)
    rows = {row["id"]: row for row in project.rows()}
    assert rows[old]["state"] == "standing"
    [refused] = [row for row in rows.values() if row["result"].startswith("refused")]
    assert (refused["evidence"], refused["fields"]) == ("src/a.py", {"tags": "db"})


def test_fields_in_a_proposals_evidence_count_for_contradictions(project):
    old = decide(project, "Use Postgres for orders", "--tag", "db")
    args = ("propose", "q4", "db", "Do not use Postgres for orders", "w", "--evidence")
    assert old in project.run(*args, "src/a.py {tags: db}").stderr
    assert project.run(*args, f"src/a.py {{tags: db; supersedes: {old}}}").stderr == ""


def test_log_never_blocks_but_check_sees_it(project):
    project.row(MONGO, trail="before")
    project.run("log", "q4", "moments before", MONGO, "w", "src/a.py", "done")
    bar(project)
    id = project.out("log", "night", "db", MONGO + ".", "w", "src/a.py", "done")
    [finding] = project.findings()
    assert (finding["rule"], finding["level"], finding["rows"]) == ("resurfaced", "error", [id])
    project.run("propose", "night", "db", MONGO + ".", "a refusal replaces nothing", status=1)
    assert project.json("conflicts")["conflicts"][0] == finding
    project.run("log", "night", "db", "Stayed put", "w", "src/a.py", "done", "--supersedes", id)
    assert project.rules() == []


@pytest.mark.models
def test_a_repeat_that_only_a_model_sees_blocks_but_only_warns_in_check(project, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.delenv("DECLOG_SEMANTIC")
    bar(project, "Shut down the Android app")
    project.run("log", "night", "app", "Discontinue the Android application", "w", "src/a.py", "done")
    assert [(f["rule"], f["level"]) for f in project.findings()] == [("resurfaced", "warning")]
    propose(project, "Discontinue the Android application", status=1)


def test_opposed_decisions_only_advise(project):
    old = decide(project, "Use Postgres for orders", "--tag", "db")
    source = propose(project, "Do not use Postgres for orders", "--tag", "db")
    advice = project.run("approve", source, "--yes").stderr
    assert old in advice and all(word in advice.lower() for word in ("supersede", "merge", "defer"))
    assert project.rules() == ["contradiction"]
    project.run("approve", source, "--supersedes", old, "--merge", "Use Postgres for open orders only", "--yes")
    assert list(statuses(project).values()) == ["superseded", "superseded", "approved"] and project.rules() == []


@pytest.mark.parametrize(("answers", "live"), [("s\ny\n", ["No"]), ("m\nBoth\ny\n", ["Bo"]), ("\ny\n", ["Us", "No"])])
def test_a_terminal_offers_supersede_merge_or_defer(project, answers, live):
    decide(project, "Use Postgres for orders", "--tag", "db")
    on_terminal(answers, "approve", propose(project, "No Postgres for orders", "--tag", "db"))
    assert [text[:2] for text in statuses(project, "--live")] == live


def test_the_later_owner_stands_until_a_person_says(project):
    id = decide(project, "A")
    first = project.out("assign", id, "Update the site", "--owner", "CMO", "--due", "2020-01-01")
    warning = project.run("assign", id, "update site.", "--owner", "CTO", "--due", "2020-01-01").stderr
    assert "CMO" in warning and "CTO" in warning
    assert project.rules() == ["owner-conflict", "overdue"]
    assert [item["owner"] for item in project.json("overdue")["overdue"]] == ["CTO"]
    project.run("assign", id, "Update the site", "--owner", "CMO", "--supersedes", first)
    assert project.rules() == []
    assert [a["owner"] for a in project.json("decisions")["decisions"][0]["actions"]] == ["CMO"]


def test_the_ledgers_history_is_guarded(project):
    bar(project)
    project.commit(at="2099-01-01T00:00:00Z")
    project.replace(LEDGER, "\trejected", "\tapproved")
    assert project.rules() == ["rewritten"]
    (project.path / LEDGER).unlink()
    assert [(f["rule"], f["level"]) for f in project.findings()] == [("trail-removed", "error")]


def test_views(project):
    for number in range(12):
        decide(project, f"D{number}", "--owner", "CFO" if number else "CEO", "--tag", f"t{number % 2}")
    assert len(project.json("decisions")["decisions"]) == 10 and "D11" in project.out("decisions")
    assert list(statuses(project, "--owner", "ceo")) == ["D0"] and len(statuses(project, "--tag", "t1")) == 6
    assert statuses(project, "--period", "Q4 2020") == {}


def test_archiving_is_no_rewrite_and_links_still_resolve(project):
    project.write(".audit/transcripts/talk.md", "words\n")
    old = project.row("old idea", "FAIL", trail="old")
    project.commit()
    project.write(".gitignore", ".audit/archive/\n")
    project.run(
        "log",
        "new",
        "p",
        "d",
        "w",
        "src/a.py",
        "done",
        "--supersedes",
        old,
        "--transcript",
        ".audit/transcripts/talk.md",
    )
    moved = project.out("archive", "--as-of", "2026-06-15")
    assert ".audit/archive/2026/old.tsv" in moved and "2026/transcripts/talk.md" in moved and "new.tsv" not in moved
    assert project.rules() == []
    project.commit(at="2099-01-01T00:00:00Z")
    assert project.rules() == [] and project.rows("old")[0]["state"] == "superseded"


def test_a_proposals_id_closes_its_decision_and_stats_count_it_once(project):
    source = propose(project, "A", "--confidence", "high")
    project.run("approve", source, "--yes")
    project.run("resolve", source, "worked", status=2)
    project.run("resolve", source, "worked", "--rating", "good", "--yes")
    assert statuses(project) == {"A": "completed"}
    for _ in range(2):
        stats = project.json("stats")
        assert (stats["decisions"], stats["calibration"]["high"]["turned_out_well"]) == (1, 1)
        (project.path / ".audit/q4.tsv").unlink(missing_ok=True)


def test_the_api_closes_a_decision_only_when_told_to(project):
    source = propose(project, "A")
    project.run("approve", source, "--yes")
    before = project.read(LEDGER)
    with pytest.warns(RuntimeWarning, match="stays open.*close_decision"):
        row = decisionlog.resolve(source, "worked", yes=True)
    assert (row.trail, row.fields["yes"]) == (".audit/q4.tsv", "True")
    assert project.read(LEDGER) == before
    row = decisionlog.close_decision(source, "worked", by="CFO", rating="good")
    assert (row.trail, row.fields["by"], row.fields["rating"]) == (LEDGER, "CFO", "good")
    assert statuses(project) == {"A": "completed"}
    with pytest.raises(decisionlog.DeclogError, match="not approved"):
        decisionlog.close_decision(propose(project, "B"), "worked")


def test_a_named_trail_hears_only_of_the_ledgers_errors(project):
    project.run("assign", decide(project, "A"), "Tell sales", "--owner", "CRO", "--due", "2020-01-01")
    project.commit(at="2099-01-01T00:00:00Z")
    assert (project.rules(), project.rules("q4")) == (["overdue"], [])
    project.replace(LEDGER, "CRO", "CEO")
    assert project.rules("q4") == ["rewritten"]
