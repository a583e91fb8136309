import pytest

from decisionlog.errors import InputError
from decisionlog.trail.load import find_row, load_trailset
from decisionlog.trail.paths import ProjectPaths

ROWS = """\
2026-03-02T10:00:00Z\tbuild\tMine\twhy\t\tok
2026-03-02T10:01:00Z\tbuild\tHidden\twhy\t\tok
"""


@pytest.fixture
def root(tmp_path):
    root = ProjectPaths(tmp_path, tmp_path / ".audit")
    root.audit.mkdir()
    (root.audit / "t.tsv").write_text(ROWS)
    (tmp_path / "outside.tsv").write_text(ROWS)
    return root


def is_mine(row):
    return row.decision == "Mine"


def test_only_visible_rows_are_found(root):
    trailset = load_trailset(root)
    mine, hidden = trailset.rows
    assert find_row(root, trailset, "t:last") is hidden
    for ref in ("t:last", "t:1", mine.id[:5]):
        assert find_row(root, trailset, ref, is_mine) is mine


def test_a_hidden_row_gives_the_same_error_as_a_missing_one(root):
    trailset = load_trailset(root)
    messages = set()
    for ref in (trailset.rows[1].id, "ffffffffffff", "t:2", "t:9", "absent:1", "outside.tsv:1"):
        with pytest.raises(InputError) as error:
            find_row(root, trailset, ref, is_mine)
        messages.add(str(error.value).replace(ref, "ROW"))
    assert len(messages) == 1


@pytest.mark.parametrize("link", ["supersedes", "resolves"])
def test_a_stored_refusal_changes_no_row(root, link):
    target = load_trailset(root).rows[0]
    refusal = f"2026-03-02T10:02:00Z\tbuild\tOther\twhy\t{{{link}: {target.id}}}\trefused: rejected on 2026-03-01\n"
    (root.audit / "t.tsv").write_text(ROWS + refusal)
    assert [row.state for row in load_trailset(root).rows] == ["standing"] * 3
