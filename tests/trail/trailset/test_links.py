import pytest
from playground import CASES


def links(rows, key):
    lines = {row["id"]: row["line"] for row in rows}
    return {row["line"]: [lines[id] for id in row[key]] for row in rows if row[key]}


def test_a_repeat_closes_the_row(folder):
    trail = CASES / "trails/repeat-closes.tsv"
    assert links(folder.rows(trail), "supersedes") == {3: [2]}
    assert "unfinished" not in folder.rules(trail, notes=True)


def test_prose_gives_maybe_links_and_changes_no_state(folder):
    rows = folder.rows(CASES / "trails/prose-links.tsv")
    assert links(rows, "maybe_supersedes") == {5: [2, 3], 6: [4]}
    assert {row["state"] for row in rows} == {"standing"}


def test_prose_by_position_number_and_id(folder):
    first = folder.row("a")
    for decision in ("b", "c", "supersedes the previous row", "corrects row 2", f"supersedes {first[:8]}"):
        folder.row(decision)
    folder.row("replaced the 22:00 cron job")
    assert links(folder.rows(), "maybe_supersedes") == {5: [4], 6: [2, 3], 7: [2]}


@pytest.mark.parametrize(
    ("decision", "lines"),
    [
        ("supersedes the retry limit row: the change is in src/net.py", [2]),
        ("supersedes the retry and colour scheme rows above", [2, 3]),
        ("the earlier net row cited the wrong file; superseded by this row", [2]),
        ("retracts the entry about invoice totals", [4]),
        ("Supersedes 2026-03-01T21:00:00Z. The earlier row only tested the helper.", [2]),
        ("supersedes the last two rows", [4, 5]),
        ("supersedes the first row", [2]),
        ("corrects rows 1 3", [2, 4]),
        ("corrects rows 1-3", [2, 3, 4]),
        ("corrects rows 3 and 5", [3, 5]),
        ("supersedes the earlier billing row", []),
        ("replaced the invoice totals row with a footer", []),
        ("corrected the last row of the table", []),
    ],
)
def test_prose_names_rows_by_subject_position_or_number(folder, decision, lines):
    folder.row("raised the retry limit", phase="net", at="21:00")
    folder.row("picked a colour scheme", phase="ui")
    folder.row("rounded invoice totals")
    folder.row("wrote the manual")
    folder.row(decision, phase="audit")
    assert links(folder.rows(), "maybe_supersedes").get(6, []) == lines


@pytest.mark.parametrize(
    ("ids", "decision"), [(("D-7", "D-8", "D-9"), "replaces D-7"), (("10", "20", "30"), "corrects row 10")]
)
def test_prose_names_a_row_by_the_trails_own_id_column(folder, ids, decision):
    rows = (f"{id}\t{text}\tneeded\n" for id, text in zip(ids, ("a", "b", decision), strict=True))
    trail = folder.write("own.tsv", "id\tdecision\twhy\n" + "".join(rows))
    assert links(folder.rows(trail), "maybe_supersedes") == {4: [2]}


def test_links_cross_trails_even_when_one_is_shown(folder):
    old = folder.row("kept Redis", trail="a")
    new = folder.row("moved on", evidence=f"{{supersedes: {old[:6]}}}", trail="b")
    assert [(row["state"], row["superseded_by"]) for row in folder.rows("a")] == [("superseded", [new])]


def test_exec_rows_replace_each_other_only_with_the_same_command(folder):
    for at, command in enumerate(("lint", "test", "lint")):
        folder.row("ran checks", f"exit {at}", f"{{command: {command}}}")
    assert links(folder.rows(), "supersedes") == {4: [2]}


def test_identical_rows_share_an_id_and_a_fate(folder):
    ids = {folder.row("same", "open"), folder.row("same", "open")}
    assert [row["state"] for row in folder.rows()] == ["standing"] * 2
    folder.run("resolve", ids.pop(), "done")
    assert [row["state"] for row in folder.rows()] == ["resolved", "resolved", "standing"]


def test_an_ambiguous_prefix_is_refused_with_its_candidates(folder):
    seen = {}
    for number in range(2000):
        id = folder.row(f"row {number}")
        if seen.setdefault(id[:4], id) != id:
            break
    message = folder.run("resolve", id[:4], "my result", status=2).stderr
    assert id in message and seen[id[:4]] in message and "my result" in message
