"""Links to a project on GitLab."""

import pytest


@pytest.mark.parametrize(
    "url", ["https://gitlab.com/acme/shop", "https://git.example.com/acme/web/shop", "https://code.example.com/a/shop"]
)
def test_links_have_gitlabs_shape(project, monkeypatch, url):
    monkeypatch.setenv("GITLAB_CI", "true")
    monkeypatch.setenv("CI_PROJECT_URL", "https://code.example.com/a/shop")
    project.row("merged it", evidence="!12; MR !13; #14; src/a.py:1-2")
    sha = project.commit()
    text = project.out("report", "--repo-url", url)
    for page in ("merge_requests/12", "merge_requests/13", "issues/14", f"blob/{sha}/src/a.py#L1-2", f"commit/{sha}"):
        assert f"({url}/-/{page})" in text


def test_another_host_keeps_githubs_shape(project):
    project.row("merged it", evidence="PR 12; #14")
    text = project.out("report", "--repo-url", "https://git.example.com/acme/shop")
    assert "/shop/pull/12)" in text and "/shop/pull/14)" in text
