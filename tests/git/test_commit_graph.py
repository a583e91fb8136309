"""Ranges worked out in memory are those that git gives."""

from contextlib import closing
from itertools import product

from decisionlog.git.commit_graph import CommitGraph
from decisionlog.git.repo import Repo


def test_every_range_of_a_history_with_merges(project):
    for number in range(2):
        project.git("checkout", "-qb", f"side{number}")
        for step in range(3):
            project.commit(f"side {number}.{step}")
        project.git("checkout", "-q", "main")
        project.commit(f"main {number}")
        project.git("merge", "-q", "--no-ff", "-m", "merge", f"side{number}")
    project.git("checkout", "-q", "side0")
    project.commit("never merged")
    shas = project.git("rev-list", "--all").split()
    with closing(Repo(project.path)) as repo:
        graph = CommitGraph(repo)
        for start, end in product(shas, repeat=2):
            found = graph.between(start, end)
            order = [commit.sha for commit in found]
            assert sorted(order) == sorted(repo.ids_between(start, end))
            assert all(set(commit.parents).isdisjoint(order[index:]) for index, commit in enumerate(found))
