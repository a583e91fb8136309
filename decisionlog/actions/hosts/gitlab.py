"""The shapes of GitLab's web addresses."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from decisionlog.actions.hosts.github.links import GitHubUrls


class GitLabUrls(GitHubUrls):
    """The addresses of one project's pages, where they differ from GitHub's."""

    _RENDERED = (".md", ".markdown", ".rst", ".adoc", ".csv", ".svg", ".ipynb")
    _BEFORE_LAST_LINE = "-"

    def __init__(self, repo_url: str) -> None:
        super().__init__(repo_url.rstrip("/").removesuffix(".git") + "/-")

    def pull_request(self, number: str) -> str:
        return f"{self._repo_url}/merge_requests/{number}"

    def numbered(self, number: str) -> str:
        return f"{self._repo_url}/issues/{number}"


def is_gitlab(repo_url: str, environment: Mapping[str, str]) -> bool:
    """Whether the host's name says so, it is the server of the running GitLab job, or the project is in a subgroup."""
    try:
        address = urlsplit(repo_url)
    except ValueError:
        return False
    host = address.hostname or ""
    if "gitlab" in host:
        return True
    if "github" in host:
        return False
    project = environment.get("CI_PROJECT_URL", "") if environment.get("GITLAB_CI") else ""
    return project.startswith(f"{address.scheme}://{address.netloc}/") or address.path.strip("/").count("/") > 1
