"""A long trail beside a named one is only skimmed, and that changes no answer."""

import pytest

from decisionlog.trail.paths import find_root
from decisionlog.trail.reader import HEAD_BYTES
from decisionlog.trail.trees import find_trees, load_tree


@pytest.fixture
def long(project):
    for number in range(20):
        project.row(f"step {number}", why="x" * (HEAD_BYTES // 10), at="10:00", trail="long")
    return project


def skimmed():
    [tree] = find_trees(find_root(), ["t"])
    return [[row.line for row in trail.rows] for trail in load_tree(tree).trailset.skimmed]


def test_a_link_from_the_long_trail_is_followed(long):
    failure = long.row("ran the suite", "3 failed")
    long.row("fixed it", "noted", f"src/a.py {{resolves: {failure}}}", at="22:10", trail="long")
    assert skimmed() == [[22]]
    assert long.rows("t")[0]["state"] == "resolved"
    assert ".audit/long.tsv:22" in long.out("show", "t")


def test_a_link_into_the_long_trail_has_it_read_whole(long):
    target = long.rows("long")[3]["id"]
    long.row("one")
    assert "step 3" in long.out("show", "t", "--row", target)
    long.row("did it again", evidence=f"src/a.py {{supersedes: {target}}}")
    assert skimmed() == []
    assert long.rules("t", notes=True).count("dangling-link") == 0


def test_a_commit_that_only_the_long_trail_cites_is_logged(long):
    long.commit(at="11:00")
    long.row("began", at="22:00")
    long.write("src/b.py", "")
    sha = long.commit("add b", "src", at="22:10")
    long.row("ended", at="22:20")
    assert long.rules("t") == ["unlogged-commits"]
    long.row("added b", evidence=f"commit {sha}", at="23:00", trail="long")
    assert long.rules("t") == []
