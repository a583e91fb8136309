"""The shapes of GitLab's web addresses."""

from collections.abc import Mapping
from urllib.parse import quote, urlsplit

# GitLab renders these, and has line anchors only in their plain view.
_RENDERED = (".md", ".markdown", ".rst", ".adoc", ".csv", ".svg", ".ipynb")


class GitLabUrls:
    """The addresses of one project's pages. Implements `render.permalinks.RepoUrls`."""

    def __init__(self, repo_url: str) -> None:
        self._pages = repo_url.rstrip("/").removesuffix(".git") + "/-"

    def commit(self, sha: str) -> str:
        return f"{self._pages}/commit/{sha}"

    def compare(self, first: str, last: str) -> str:
        return f"{self._pages}/compare/{first}...{last}"

    def pull_request(self, number: str) -> str:
        return f"{self._pages}/merge_requests/{number}"

    def numbered(self, number: str) -> str:
        return f"{self._pages}/issues/{number}"

    def folder(self, commit: str, path: str) -> str:
        return f"{self._pages}/tree/{commit}/{quote(path)}"

    def file(self, commit: str, path: str, lines: tuple[int, int] | None) -> str:
        url = f"{self._pages}/blob/{commit}/{quote(path)}"
        if lines is None:
            return url
        if path.lower().endswith(_RENDERED):
            url += "?plain=1"
        first, last = lines
        url += f"#L{first}"
        if last > first:
            url += f"-{last}"
        return url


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
