import pytest
from playground import HEADER

from decisionlog.trail.cells import row_id
from decisionlog.trail.reader import parse

TIME = "2026-03-01T22:00:00Z"
QUOTED_TAB = f'{TIME}\tbuild\t"split on ""a""\tand b"\tneeded\tsrc/a.py\tdone\n'


def test_an_evidence_path_column_is_evidence():
    text = f"id\ttimestamp\tdecision\trationale\tevidence_path\r\nR01\t{TIME}\tpinned it\tsafe\tvendor/d.lock\r\n"
    [row] = parse("t", text.encode()).rows
    assert (row.evidence, row.extra) == ("vendor/d.lock", {"id": "R01"})
    assert row.id == row_id(["R01", TIME, "pinned it", "safe", "vendor/d.lock"])


def test_a_quoted_tab_is_text_and_the_id_is_the_released_one():
    trail = parse("t", (HEADER + QUOTED_TAB).encode())
    [row] = trail.rows
    assert (row.decision, row.evidence, row.result, trail.damage) == ('split on "a"\tand b', "src/a.py", "done", {})
    assert row.id == row_id([TIME, "build", '"split on ""a""', 'and b"', "needed", "src/a.py", "done"])


@pytest.mark.parametrize("cells", ['"a\tb"\tsrc/a.py\tdone', '"5 inch\tneeded\tsrc/a.py\tdone\tmore'])
def test_quotes_join_cells_only_if_the_row_then_fits(cells):
    [row] = parse("t", f"{HEADER}{TIME}\tbuild\t{cells}\n".encode()).rows
    assert (row.evidence, row.result) == ("src/a.py", "done")


def test_a_released_mark_on_long_rows_still_clears_them(project):
    project.write(".audit/t.tsv", HEADER + QUOTED_TAB + f"{TIME}\tbuild\tkept it\tneeded\tsrc/a.py\tdone\tmore\n")
    [finding] = project.findings()
    assert (finding["rule"], finding["lines"], finding["fingerprint"]) == ("malformed", [3], "a80ca7fd1398")


def test_a_short_rows_pointers_are_found_in_any_cell(project):
    commit = project.git("rev-parse", "--short", "HEAD")
    project.write(".audit/t.tsv", HEADER + f"fix-1\tcommit:{commit}\tdebounce the box in src/b.py\t52 green\n")
    assert [(each["kind"], each["status"]) for each in project.json("check")["evidence"]] == [("commit", "found")]
