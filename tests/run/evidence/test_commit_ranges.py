from contextlib import closing

import pytest

from decisionlog.git.repo import Repo
from decisionlog.run.evidence.pointers import find_pointers
from decisionlog.run.evidence.preview import preview
from decisionlog.run.evidence.resolver import EvidenceResolver
from decisionlog.run.history.trail_history import TrailHistory
from decisionlog.trail.paths import ProjectPaths
from decisionlog.trail.reader import read_trail
from decisionlog.trail.trailset import TrailSet


def work(project, at):
    project.write(f"src/{at.replace(':', '')}.py", "x\n")
    return project.commit(f"work at {at}", "src", at=at)


def resolve(project):
    """For the only pointer of the only row: the commits it covers, its evidence and its preview's text."""
    root = ProjectPaths(project.path, project.path / ".audit")
    trail = read_trail(project.path / ".audit/t.tsv", ".audit/t.tsv")
    [row] = trail.rows
    with closing(Repo(project.path)) as repo:
        resolver = EvidenceResolver(root, repo, "", TrailHistory(root, repo, TrailSet([trail])))
        [evidence] = resolver.evidence(row)
        return resolver.commits_covered(row, evidence.pointer), evidence, "\n".join(preview(resolver, evidence).lines)


@pytest.mark.parametrize(
    ("cell", "ends"),
    [
        ("commit abc1234", ("", "")),
        ("commits abc1234..def5678", ("abc1234", "def5678")),
        ("abc1234...def5678", ("abc1234", "def5678")),
        ("commits abc1234..HEAD.", ("abc1234", "HEAD")),
    ],
)
def test_a_pointer_has_the_ends_of_its_range(cell, ends):
    [pointer] = find_pointers(cell)
    assert (pointer.range_start, pointer.range_end) == ends


def test_a_range_covers_both_ends_and_what_lies_between(project):
    shas = [work(project, at) for at in ("01:00", "02:00", "03:00", "04:00")]
    project.row("d", evidence=f"commits {shas[0][:7]}..{shas[2][:7]}")
    assert resolve(project)[0] == shas[:3]


@pytest.mark.parametrize("committed", [False, True])
def test_head_is_head_as_of_the_row(project, committed):
    shas = [work(project, at) for at in ("01:00", "02:00", "03:00")]
    project.row("d", evidence=f"commits {shas[0][:7]}..HEAD", at="03:00")
    work(project, "03:05")
    if committed:
        project.commit(at="08:00")
    covered, evidence, text = resolve(project)
    assert covered == shas
    assert (evidence.range_start, evidence.commit) == (shas[0], shas[2])
    assert "work at 03:00" in text and "work at 03:05" not in text


@pytest.mark.parametrize("ts", ["2030-01-01T00:00:00Z", "last night"])
def test_head_is_never_past_the_commit_that_added_the_row(project, ts):
    first = work(project, "01:00")
    project.row("d", evidence=f"commits {first[:7]}..HEAD", at=ts)
    added = project.commit(at="02:00")
    work(project, "03:00")
    assert resolve(project)[0] == [first, added]


def test_head_outlives_a_rebase(project):
    first = work(project, "01:00")
    work(project, "02:00")
    project.row("d", evidence=f"commits {first[:7]}..HEAD", at="02:30")
    project.git("rebase", "--force-rebase", first)
    assert resolve(project)[0] == [first, project.git("rev-parse", "HEAD")]


def test_head_is_not_an_old_commit_that_was_picked_later(project):
    first = work(project, "01:00")
    project.row("d", evidence=f"commits {first[:7]}..HEAD", at="02:30")
    work(project, "05:00")
    work(project, "02:00")
    covered, evidence, _ = resolve(project)
    assert (covered, evidence.range_start) == ([first], None)


def test_head_is_not_work_that_was_merged_in_later(project):
    project.git("switch", "-qc", "night")
    shas = [work(project, at) for at in ("01:00", "02:00")]
    project.git("switch", "-q", "main")
    work(project, "02:15")
    project.git("merge", "--no-edit", "night")
    project.row("d", evidence=f"commits {shas[0][:7]}..HEAD", at="02:30")
    assert resolve(project)[0] == shas


def test_a_range_from_an_unknown_commit_to_head_covers_nothing(project):
    project.row("d", evidence="commits 1234abc..HEAD")
    covered, evidence, _ = resolve(project)
    assert (covered, evidence.status) == ([], "missing")
