import random
import time

import pytest

from decisionlog.trail.load import load_trailset
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.watch import TrailWatcher


@pytest.fixture
def root(tmp_path):
    root = ProjectPaths(tmp_path, tmp_path / ".audit")
    root.audit.mkdir()
    return root


def log(root, trail, decision, evidence="", why="why"):
    with (root.audit / f"{trail}.tsv").open("a") as file:
        file.write(f"2026-03-02T10:00:00Z\tbuild\t{decision}\t{why}\t{evidence}\topen\n")


def poll(watcher):
    return watcher.poll(time.time(), force=True).trailset


def states(trailset):
    return [(row.id, row.state, row.supersedes, row.superseded_by, row.maybe_supersedes) for row in trailset.rows]


def test_a_new_link_copies_only_the_row_that_it_changes(root):
    log(root, "t", "Use Redis")
    log(root, "t", "Add an index")
    watcher = TrailWatcher(root)
    first = poll(watcher)
    log(root, "t", "Use Postgres", f"{{supersedes: {first.rows[0].id}}}")
    second = poll(watcher)
    assert [row.state for row in first.rows] == ["standing", "standing"]
    assert [row.state for row in second.rows] == ["superseded", "standing", "standing"]
    assert second.rows[1] is first.rows[1]
    assert poll(watcher).rows == second.rows


def test_every_snapshot_matches_a_fresh_load_and_never_changes(root):
    chance = random.Random(4)
    watcher = TrailWatcher(root)
    log(root, "a", "Start")
    seen = []
    for step in range(80):
        trailset = poll(watcher)
        assert states(trailset) == states(load_trailset(root))
        held = set(trailset.rows)
        for row in held:
            assert row in trailset.find(row.id)
            assert {other.id for other in trailset.later(row)} == set(row.superseded_by)
            assert held >= {*trailset.chain(row), *trailset.earlier(row, maybe=True), *trailset.later(row, maybe=True)}
        seen.append((trailset, states(trailset)))

        target = chance.choice(trailset.rows).id
        link = chance.choice(["", f"{{supersedes: {target}}}", f"{{resolves: {target}}}"])
        why = chance.choice([f"step {step}", f"supersedes {target}"])
        log(root, chance.choice("ab"), f"Choice {chance.randrange(20)}", link, why)
        if step % 25 == 24:
            (root.audit / "b.tsv").unlink()
    assert all(states(trailset) == then for trailset, then in seen)
