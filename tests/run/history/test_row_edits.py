import pytest
from playground import HEADER

from decisionlog.run.history.row_edits import compare, out_of_order
from decisionlog.trail.reader import parse

A = "2026-03-01T01:00:00Z\tbuild\tused Redis\tfast\ta.py\tfailed\n"
B = "2026-03-01T02:00:00Z\ttest\tadded a test\tsafety\tb.py\tpassed\n"


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        (A, A + B, []),
        (A + B, B, ["deleted"]),
        (A, B, ["deleted"]),
        (A + B, B + A, ["moved"]),
        (A, A.replace("failed", "passed"), ["result"]),
        (A, A.replace("fast", "cheap"), ["changed"]),
        (A, A.replace("Redis", "Postgres"), ["changed"]),
    ],
)
def test_each_kind_of_edit(old, new, kinds):
    before = parse("t.tsv", (HEADER + old).encode())
    after = parse("t.tsv", (HEADER + new).encode())
    assert [edit.kind for edit in compare("t.tsv", before.rows, after.rows)] == kinds


@pytest.mark.parametrize(("numbers", "indexes"), [([], []), ([1, 2], []), ([9, 1, 2, 3], [0]), ([2, 3, 1, 4], [2])])
def test_the_fewest_rows_are_called_moved(numbers, indexes):
    assert out_of_order(numbers) == indexes
