import json
import os
import random

import pytest
from playground import HEADER
from rendering import PIECES, TOKEN, render

from decisionlog.trail.cells import encode

HOME = "https://github.com/acme/shop"


@pytest.fixture
def branch(project):
    project.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    project.git("checkout", "-q", "-b", "work")
    return project


def test_the_verdict_comes_first_and_the_rows_are_folded(branch):
    old = branch.row("use Redis", "chosen")
    branch.row("use Postgres", "chosen", f"src/a.py {{supersedes: {old}}}")
    failed = branch.row("ran the suite", "2 tests failed", at="23:00")
    branch.run("mark", failed, "flag", "--note", "run it again", "--by", "Ana")
    text = branch.out("report")
    order = ["1 warning, 1 flag", "A failure still stands", "the final code passes", "<details>", "`failed`"]
    order += ["ended on a failure", "<del>use Redis"]
    assert sorted(order, key=text.index) == order
    for said in ("<del>use Redis</del>", "superseded by line 3", "supersedes line 2", "by Ana: run it again"):
        assert said in text


def test_evidence_links_to_the_commit_of_its_row(branch):
    first = branch.git("rev-parse", "HEAD")
    branch.write("docs/my notes (1).md", "a\nb\n")
    branch.row("a", evidence=f"src/a.py:2-3; commit {first[:8]}; PR 7; src/; https://example.com/a_(b)?c=1&d=2")
    branch.row("b", evidence="docs/my notes (1).md:2; src/gone.py")
    then = branch.commit()
    branch.write("src/a.py", "changed\n")
    branch.row("c", evidence="src/a.py:1")
    now = branch.commit()
    page = render(branch.out("report"))
    ours = [
        *(f"blob/{then}/src/a.py#L2-L3", f"commit/{first}", "pull/7", f"tree/{then}/src", f"blob/{now}/src/a.py#L1"),
        f"blob/{now}/.audit/t.tsv?plain=1#L2",
    ]
    assert {f"{HOME}/{path}" for path in ours} | {"https://example.com/a_%28b%29?c=1&d=2"} <= set(page.links)
    assert "src/a.py:2-3 changed since" in page.text and "src/gone.py missing" in page.text
    assert not any("gone" in url for url in page.links)


def test_an_uncommitted_row_links_only_to_what_the_commit_holds(branch):
    branch.write("src/b.py", "one\n")
    head = branch.commit()
    branch.write("src/b.py", "edited\n")
    branch.row("a", evidence="src/a.py:1; the retry in src/b.py:1")
    page = render(branch.out("report"))
    assert page.links == [f"{HOME}/blob/{head}/src/a.py#L1", f"{HOME}/commit/{head}"]
    assert "the retry in src/b.py:1" in page.text


@pytest.mark.parametrize(
    ("remote", "home"),
    [
        ("https://me:hunter22@github.com/acme/shop.git", HOME),
        ("ssh://git@github.com:22/acme/shop", HOME),
        ("https://github.com/acme/shop.js/", HOME + ".js"),
        ("git@example.com:acme/shop.git", None),
        ("/srv/acme/shop.git", None),
    ],
)
def test_links_follow_a_github_remote(project, remote, home):
    project.git("remote", "add", "origin", remote)
    project.row("a", evidence="")
    head = project.git("rev-parse", "HEAD")
    assert render(project.out("report")).links == ([f"{home}/commit/{head}"] if home else [])
    assert f"https://example.com/x/commit/{head}" in project.out("report", "--repo-url", "https://example.com/x/")


def test_the_branchs_own_marks_and_approvals_are_listed_with_gits_author(project):
    ledger = ".audit/approved/decisions.tsv"
    old = project.row("old work")
    project.row("old approval", "approved", f"{{approves: {old}; by: Ana}}", trail=ledger)
    project.run("mark", old, "ok", "--by", "Ana")
    project.commit()
    project.git("checkout", "-q", "-b", "work")
    project.row("new work")
    new = project.row("drop the tests", "proposed")
    project.row("drop the tests", "approved", f"{{approves: {new}; by: Ana}}", trail=ledger)
    sha = project.commit(author="Night Agent <agent@example.com>")
    project.run("mark", new, "ok", "--by", "Bo")
    text = render(project.out("report", "--base", "main")).text
    assert f"Approved: drop the tests · by Ana, committed by Night Agent agent@example.com in {sha[:7]}" in text
    assert "Marked ok: drop the tests · by Bo, not committed" in text
    assert "old approval" not in text and "old work" not in text
    listed = project.json("report", "--base", "main")["sign_offs"]
    assert [(item["by"], item["commit"] and item["commit"]["author"]) for item in listed] == [
        ("Ana", "Night Agent"),
        ("Bo", None),
    ]


def test_cutting_keeps_findings_and_their_rows_and_counts_the_rest(branch):
    branch.row("cites a ghost", evidence="src/ghost.py", why="the reason of the first row")
    for number in range(1500):
        branch.row(f"step {number} é", why="ü" * 60)
    branch.commit()
    text = branch.run("report").stdout
    shown = render(text).tags.count("tr") - 1
    assert 55_000 < len(text.encode()) <= 60_000
    assert "`evidence-missing`" in text and "the reason of the first row" in text and "step 1499 é" in text
    assert f"**Left out to fit:** {1501 - shown:,} rows." in text and f"{shown} of 1,501 rows" in text
    whole = branch.out("report", "--max-bytes", 0)
    assert render(whole).tags.count("tr") == 1502 and "Left out" not in whole


@pytest.mark.parametrize("limit", [5000, 20_000, 60_000])
def test_the_limit_holds_when_findings_alone_overflow_it(branch, limit):
    for number in range(120):
        branch.row("|*" * 200, "FAILED " + "界" * 500, trail=f"trail-{number}-{'x' * 80}")
    text = branch.run("report", "--max-bytes", limit).stdout
    assert len(text.encode()) <= limit
    assert "120 warnings" in text and f"{120 - text.count('· warning `')} findings" in text


def test_no_cell_becomes_markup_in_a_whole_report(branch):
    chance = random.Random(4)
    pieces = [piece for piece in PIECES if "://" not in piece]  # an address in evidence is meant to be a link
    cells = [[encode("x" + "".join(chance.choices(pieces, k=6))) for _ in range(5)] for _ in range(150)]
    rows = "".join("\t".join(["2026-03-01T22:00:00Z", *row[:4], "failed " + row[4]]) + "\n" for row in cells)
    branch.write(".audit/<b>@x ##[a]|`.tsv", HEADER + rows)
    for row in branch.rows()[:3]:
        branch.run("mark", row["id"], "flag", "--note", row["why"], "--by", "@octocat <img src=x>")
    branch.commit(author="@octocat *a* <a@b.co>")
    text = branch.out("report", "--base", "main", "--max-bytes", 0)
    page = render(text)
    ours = "h2 h3 ul li p br strong b sub del code a details summary table thead tbody tr th td"
    assert set(page.tags) <= set(ours.split())
    assert page.tags.count("td") == 4 * 150
    assert all(url.startswith(HOME + "/") for url in page.links)
    assert "@" not in "".join(page.outside_code)
    assert "##[" not in text and not any(line.lstrip().startswith("::") for line in text.splitlines())


@pytest.mark.parametrize("shape", ["--format=markdown", "--format=html", "--json"])
def test_secrets_are_masked_in_every_format(branch, shape, monkeypatch):
    monkeypatch.setattr("decisionlog.render.html.page.MOST_CARDS", 1)
    branch.row("a row beyond the cards", why=TOKEN)
    branch.write("src/keys.py", f"key = '{TOKEN}'\n")
    evidence = f"src/keys.py; https://example.com/?t={TOKEN}; {TOKEN} {{context: {TOKEN}}}"
    id = branch.row(f"used {TOKEN}", f"failed {TOKEN}", evidence, why=TOKEN, phase=TOKEN)
    branch.run("mark", id, "flag", "--note", TOKEN)
    branch.commit(TOKEN)
    text = branch.out("report", "--base", "main", shape)
    assert "secret" in text and TOKEN[4:14].lower() not in text.lower()


def test_json_holds_the_verdict_and_the_links(branch):
    id = branch.row("a", "failed")
    sha = branch.commit()
    branch.run("report", "--json", "-o", "out.json")
    data = json.loads(branch.read("out.json"))
    assert (data["level"], data["runs"][0]["outcome"], data["findings"][0]["rows"]) == ("warning", "fail", [id])
    assert data["rows"][0]["pointers"][0]["url"] == f"{HOME}/blob/{sha}/src/a.py"


@pytest.mark.parametrize(
    "name",
    [".audit/t.tsv", "new.TSV", "soft.md", "hard.md", "other.txt", ".audit/output/t/a.log", ".audit/config.toml"],
)
def test_output_never_overwrites_a_trail(project, name):
    project.row("a")
    before = project.read(".audit/t.tsv")
    project.write("other.txt", before)
    os.symlink(".audit/t.tsv", "soft.md")
    os.link(".audit/t.tsv", "hard.md")
    assert "Give -o another name" in project.run("report", "-o", name, status=2).stderr
    assert project.read(".audit/t.tsv") == project.read("other.txt") == before


@pytest.mark.parametrize(("name", "start"), [("out/r.md", "## "), ("r.html", "<!doctype html>")])
def test_output_replaces_an_earlier_report_and_needs_no_git(folder, name, start):
    for decision in ("first", "second"):
        folder.row(decision)
        assert folder.out("report", "-o", name) == ""
    assert folder.read(name).startswith(start) and "second" in folder.read(name)


@pytest.mark.parametrize(
    "args", [("--max-bytes", 10), ("--json", "--format", "html"), ("--repo-url", "javascript:a"), ("absent",)]
)
def test_bad_requests_are_refused(project, args):
    assert project.run("report", *args, status=2).stdout == ""


def test_no_trail_says_how_to_start(folder):
    result = folder.run("report")
    assert "no rows yet" in result.stdout and "declog log" in result.stderr


def test_the_comment_fits_one_screen_before_its_folds(branch):
    for number in range(40):
        branch.row(f"ported module {number} " * 9, "FAILED " * 30, trail=f"trail-{number}")
        branch.row("lowered the coverage threshold", trail=f"trail-{number}")
    visible = render(branch.out("report").partition("<details>")[0]).text
    assert sum(len(line) // 110 + 1 for line in visible.splitlines() if line) <= 22
    assert "A failure still stands (×40)" in visible and "And 37 earlier runs" in visible


def test_a_command_keeps_its_pipes_in_one_span(branch):
    branch.write(".github/workflows/ci.yml", "on: push\njobs:\n  t:\n    steps:\n      - run: pytest\n")
    base = branch.commit()
    branch.replace(".github/workflows/ci.yml", "pytest", "pytest || true")
    assert "because of `|| true`" in branch.out("report", "--base", base)


def test_a_secret_is_masked_before_a_flagged_decision_is_shortened(branch):
    id = branch.row(f"{'word ' * 12}{TOKEN}")
    branch.run("mark", id, "flag", "--note", "rotate it")
    branch.commit()
    text = branch.out("report", "--base", "main")
    assert "rotate it" in text
    assert TOKEN[4:14].lower() not in text.lower()


def test_a_secret_is_masked_before_a_long_line_of_a_hunk_is_cut(branch):
    branch.write("tests/test_pay.py", "def test_pay():\n    assert pay() == 1\n")
    branch.commit()
    branch.git("branch", "-f", "main")
    skip = f"@pytest.mark.skip(reason='{'word ' * 51}{TOKEN}')"
    branch.write("tests/test_pay.py", f"{skip}\ndef test_pay():\n    assert pay() == 1\n")
    branch.row("finished", "done")
    branch.commit()
    text = branch.out("report", "--base", "main")
    assert "+@pytest.mark.skip" in text
    assert TOKEN[4:14].lower() not in text.lower()
