"""The shapes of GitHub's web addresses."""

from urllib.parse import quote


class GitHubUrls:
    """The addresses of one repository's pages. Implements `review.permalinks.RepoUrls`."""

    # The host renders these, and has line anchors only in their plain view.
    _RENDERED: tuple[str, ...] = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".tsv", ".csv", ".svg", ".ipynb")
    _BEFORE_LAST_LINE = "-L"

    def __init__(self, repo_url: str) -> None:
        self._repo_url = repo_url.rstrip("/")

    def commit(self, sha: str) -> str:
        return f"{self._repo_url}/commit/{sha}"

    def compare(self, first: str, last: str) -> str:
        return f"{self._repo_url}/compare/{first}...{last}"

    def pull_request(self, number: str) -> str:
        return f"{self._repo_url}/pull/{number}"

    def numbered(self, number: str) -> str:
        return self.pull_request(number)  # GitHub redirects to the issue, if it is one

    def folder(self, commit: str, path: str) -> str:
        return f"{self._repo_url}/tree/{commit}/{quote(path)}"

    def file(self, commit: str, path: str, lines: tuple[int, int] | None) -> str:
        url = f"{self._repo_url}/blob/{commit}/{quote(path)}"
        if lines is None:
            return url
        if path.lower().endswith(self._RENDERED):
            url += "?plain=1"
        first, last = lines
        url += f"#L{first}"
        if last > first:
            url += f"{self._BEFORE_LAST_LINE}{last}"
        return url


def urls_for(repo_url: str) -> GitHubUrls | None:
    """None if `repo_url` is empty, which means that the repository's page is not known."""
    return GitHubUrls(repo_url) if repo_url else None
