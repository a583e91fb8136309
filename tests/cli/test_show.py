import subprocess

import pytest
from playground import CASES, DECLOG
from rich.cells import cell_len


@pytest.mark.parametrize("width", [20, 40, 80, 200])
def test_everything_is_shown_at_any_width(folder, monkeypatch, width):
    cells = ["把会话迁移到数据库" * 6, "deep/" * 30 + "file.py", "a long reason " * 12]
    folder.row(cells[0], evidence=cells[1], why=cells[2])
    monkeypatch.setenv("COLUMNS", str(width))
    text = folder.out("show")
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(cell.replace(" ", "") in "".join(text.split()) for cell in cells)


def test_markup_stays_text(folder):
    text = folder.out("show", CASES / "trails/markup.tsv")
    assert "ran [/usr/bin/make] on list[str]" in text and "\x1b" not in text and "\u2028" not in text


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["--phase", "DB"], "a"),
        (["--outcome", "fail", "--outcome", "open"], "ab"),
        (["--tag", "x", "--owner", "cfo"], "b"),
        (["--since", "Q4 2026"], "c"),
        (["--until", "2026-03-01"], "ab"),
        (["--state", "standing", "--last", "1"], "c"),
        (["--row", "t:3"], "b"),
    ],
)
def test_filters(folder, filters, expected):
    folder.row("a", "open", "{tags: x, y}", phase="db")
    folder.row("b", "FAIL", "{tags: x; owner: CFO}")
    folder.row("c", at="2026-10-01T00:00:00Z")
    assert "".join(row["decision"] for row in folder.rows(*filters)) == expected


def test_grouping_and_one_row(project):
    id = project.row("a", evidence="src/a.py {tags: x, y}")
    assert project.json("show", "--group-by", "tag")["groups"] == {"x": [id], "y": [id]}
    assert "y  1 row" in project.out("show", "--group-by", "tag")
    assert "found" in project.out("show", "--row", id)


def test_with_no_trail_it_says_how_to_start(folder):
    assert "declog log" in folder.run("show").stderr and folder.rows() == []
    assert "no trail" in folder.run("show", "typo", status=2).stderr


def test_one_unreadable_file_does_not_hide_the_others(folder):
    folder.row("a")
    folder.write(".audit/prices.tsv", "sku\tprice\n")
    result = folder.run("show")
    assert "1 row" in result.stdout and "prices.tsv is not a trail" in result.stderr


def test_a_closed_pipe_is_quiet(folder):
    for number in range(3000):
        folder.row(f"row {number}")
    with subprocess.Popen([*DECLOG, "show"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 0)


def test_an_unreadable_trail_is_never_a_clean_bill(folder):
    folder.write(".audit/t.tsv", "ts\tphase".encode("utf-16-le"))
    assert "UTF-16" in folder.run("show", status=2).stderr and folder.rules() == ["unreadable"]
