from datetime import UTC, datetime

import pytest
from playground import CASES, HEADER, table

from decisionlog.trail.outcome import read_outcome
from decisionlog.trail.reader import MAX_BYTES, parse
from decisionlog.trail.times import parse_time

ROW = "2026-11-03T22:00:00Z\tbuild\tmoved it, at last\tneeded\tsrc/a.py\tdone\n"


def case(name):
    return parse(name, (CASES / "trails" / f"{name}.tsv").read_bytes())


@pytest.mark.parametrize(("name", "rows"), [row[:2] for row in table("trails/expected.tsv") if row[1] != "0"])
def test_row_counts(folder, name, rows):
    assert len(folder.rows(CASES / "trails" / name)) == int(rows)


@pytest.mark.parametrize(
    ("name", "at", "expected", "damage"),
    [
        ("short-rows", 1, {"result": "FAIL", "evidence": "src/a.py", "why": ""}, [3]),
        ("extra-cell", 0, {"result": "done", "extra": {"column 7": "one more thought"}}, [2]),
        ("literal-tabs", 1, {"decision": "split the parser", "line": 4}, [4]),
        ("quotes", 0, {"decision": '"Save as" moved to the menu'}, []),
        ("quotes", 1, {"decision": '"kept the 5 inch layout'}, []),
        ("quotes", 2, {"decision": 'ran pytest -k "slow"'}, []),
        ("guards", 0, {"decision": "--jobs 4 by default", "result": "-12% p95"}, []),
        ("guards", 1, {"decision": "'tis kept", "evidence": "-"}, []),
        ("aliases", 0, {"why": "bursts", "result": "kept", "extra": {"Alternatives": "polling"}}, []),
        ("hillclimb", 1, {"decision": "buffer reads", "why": "io is slow", "result": "reverted"}, []),
        ("no-header", 0, {"line": 1, "decision": "sized the job"}, []),
        ("headers-twice", 1, {"line": 4}, []),
        ("appended-under-other-header", 1, {"phase": "build", "decision": "moved the parser"}, []),
        ("conflict-markers", 1, {"decision": "theirs"}, [2, 4, 6]),
    ],
)
def test_cases(name, at, expected, damage):
    trail = case(name)
    assert {key: getattr(trail.rows[at], key) for key in expected} == expected
    assert list(trail.damage) == damage


def test_timestamps():
    times = [row.time for row in case("timestamps").rows]
    assert times == [datetime(2026, 11, 3, 22, tzinfo=UTC)] * 6 + [datetime(2026, 11, 3, tzinfo=UTC), None]


@pytest.mark.parametrize(
    "text", ["3 Nov 2026 22:00", "03.11.2026 22:00", "Tue Nov  3 22:00:00 UTC 2026", "1793743200000"]
)
def test_spelled_out_times(text):
    assert parse_time(text) == datetime(2026, 11, 3, 22, tzinfo=UTC)


@pytest.mark.parametrize("text", ["03/11/2026 22:00", "November 2026", "2026-13-45", "0001-01-01T00:00:00+09:00"])
def test_doubtful_times_are_not_guessed(text):
    assert parse_time(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        (HEADER + ROW).replace("\n", "\r"),
        "# Night run\nExported\t2026\n\n```tsv\n" + HEADER + "\t\t\t\n" + ROW + "```\n",
        (HEADER + ROW).replace("\n", "\t\t\n"),
        (HEADER.upper() + ROW).replace("\t", " \t "),
        "sep=;\n" + (HEADER + ROW).replace("\t", ";"),
        HEADER.replace("\t", ",") + '"' + ROW.strip().replace("\t", '","') + '"',
        HEADER.replace("\t", ",") + ROW,
        HEADER.replace("\t", "\\t") + ROW,
        HEADER.replace("\t", "  ") + ROW,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    trail, [clean] = parse("t", text.encode()), parse("t", (HEADER + ROW).encode()).rows
    assert [(row.id, row.decision, row.result) for row in trail.rows] == [(clean.id, clean.decision, "done")]
    assert not trail.damage


def test_columns_map_by_name_in_any_order():
    [row] = parse("t", b"Result\tDecision\tts\tWhy\tphase\tevidence\nok\td\t2026-11-03T22:00:00Z\tw\tp\te\n").rows
    assert (row.phase, row.decision, row.why, row.evidence, row.result) == ("p", "d", "w", "e", "ok")


def test_a_torn_character_costs_only_a_finding(folder):
    folder.write(
        "decisions.tsv", (HEADER + ROW.replace("at last", "\ufffd")).encode() + ROW.encode().replace(b"it", b"\xe9")
    )
    [finding] = folder.findings()
    assert (finding["rule"], finding["lines"], len(folder.rows())) == ("malformed", [3], 2)
    assert "UTF-8" in finding["message"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((HEADER + ROW).encode("utf-16") + b"\n2026-03-01T22:00:00Z\ta\tb\tc\td\te\n", "UTF-8 rows appended"),
        ((HEADER + ROW).encode("utf-16-le"), "UTF-16"),
        (b"sku\tprice\tstock\nA1\t9.50\t4\n", "not a trail"),
        (b"date,description,amount\n2026-01-01,rent,900\n", "not a trail"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a trail"),
    ],
)
def test_other_files_are_refused_by_name(folder, content, cause):
    folder.write("other.tsv", content)
    message = folder.run("show", "other.tsv", status=2).stderr
    assert "other.tsv" in message and cause in message


def test_a_file_past_the_limit_is_refused_unread(folder):
    with folder.write("big.tsv", HEADER).open("r+b") as file:
        file.truncate(MAX_BYTES + 1)
    assert "256 MiB" in folder.run("show", "big.tsv", status=2).stderr


@pytest.mark.parametrize(("name", "target"), [("outcomes", 0.95), ("outcomes-more", 0.9), ("outcomes-held-out", 0.9)])
def test_outcomes(name, target):
    cases = [(text, read_outcome(text), right.split("|")) for text, right in table(f"{name}.tsv")]
    wrong = [case for case in cases if case[1] not in case[2]]
    assert len(wrong) <= (1 - target) * len(cases), wrong
    assert not [case for case in wrong if case[1] == "pass" and "unknown" not in case[2]]


@pytest.mark.parametrize(
    "result",
    [
        *("all green except e2e", "tests passing: 10/12", "95% passing", "mostly passing", "only 3 tests pass"),
        *("stopped passing", "hope it passes", "tests pass, but wrong output", "build ok; deploy 502"),
        *("tests failed, now docs build ok", "3 failed; fixed lint, lint green", "2 failed, then fixed one, 1 green"),
    ],
)
def test_a_pass_with_trouble_is_no_pass(result):
    assert read_outcome(result) != "pass"


def test_a_named_zone_is_read_or_the_time_is_not():
    assert parse_time("2026-11-03 14:00:00 PST") == datetime(2026, 11, 3, 22, tzinfo=UTC)
    assert parse_time("2026-11-03 14:00:00 IST") is None


def test_a_wide_title_does_not_hide_the_header():
    title, row = parse("t", b"Night run\tv2\tdraft\nwhat\twhy\tmood\nkept it\tcheap\tcalm\n").rows
    assert (title.line, row.decision, row.extra) == (1, "kept it", {"mood": "calm"})
