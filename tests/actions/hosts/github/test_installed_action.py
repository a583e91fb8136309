"""Which action `declog init --workflow` names."""

import json

import pytest
import yaml

from decisionlog.cli import setup

WORKFLOW = ".github/workflows/declog.yml"
COMMIT = "3a9f1c2" * 5 + "00000"


@pytest.fixture
def installed_from(project, tmp_path, monkeypatch):
    """Call it with what an installer would record."""

    def record(**origin):
        project.write("../site/decisionlog-0.1.0.dist-info/METADATA", "Name: decisionlog\nVersion: 0.1.0\n")
        project.write("../site/decisionlog-0.1.0.dist-info/direct_url.json", json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path / "site")

    return record


def action_in(project):
    return yaml.safe_load(project.read(WORKFLOW))["jobs"]["trail"]["steps"][-1]["uses"]


@pytest.mark.parametrize(
    ("origin", "ref"),
    [
        ({"url": "https://github.com/acme/declog.git", "vcs_info": {"commit_id": COMMIT}}, COMMIT),
        ({"url": "ssh://git@github.com/acme/declog", "vcs_info": {"commit_id": COMMIT}}, COMMIT),
        ({"url": "https://github.com/acme/declog/archive/refs/tags/v1.2.zip", "archive_info": {}}, "v1.2"),
    ],
)
def test_an_install_from_github_names_the_action(project, installed_from, origin, ref):
    installed_from(**origin)
    project.run("init", "--workflow")
    assert action_in(project) == f"acme/declog@{ref}" and "merge_group:" in project.read(WORKFLOW)


def test_an_install_from_a_clone_names_a_commit_that_was_pushed(project, installed_from):
    pushed = project.git("rev-parse", "HEAD")
    project.git("remote", "add", "origin", "git@github.com:acme/declog.git")
    project.git("update-ref", "refs/remotes/origin/main", pushed)
    project.commit("only here")
    installed_from(url=project.path.as_uri(), dir_info={})
    project.run("init", "--workflow")
    assert action_in(project) == f"acme/declog@{pushed}"


def test_any_other_install_asks(project, installed_from, monkeypatch):
    installed_from(url="https://gitlab.com/acme/declog.git", vcs_info={"commit_id": COMMIT})
    assert "--action" in project.run("init", "--workflow").stderr
    monkeypatch.setattr(setup, "on_terminal", lambda: True)
    project.run("init", "--workflow", input="no idea\n", status=2)
    project.run("init", "--workflow", input="acme/declog@v1\n")
    assert action_in(project) == "acme/declog@v1"
    project.run("init", "--action", "other/declog@v2")
    assert action_in(project) == "acme/declog@v1"
