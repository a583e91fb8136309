"""Where a command runs: the server, the repository, and in GitHub Actions the pull request and its base."""

import json
import re
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.repo import NoRepo, Repo
from decisionlog.trail.paths import find_root

_NAME = r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+"
# A remote's user name and password are matched only to be dropped.
_REMOTE = re.compile(rf"(?a)(?:(?:https|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(?::\d+/|[:/])({_NAME}?)(?:\.git)?/?")


class PullRequest(NamedTuple):
    """The pull request that started a workflow."""

    number: int
    base: str
    head: str
    read_only: bool  # GitHub gives forks and Dependabot a token that cannot comment


class GitHubEnvironment:
    """What GitHub's environment variables and event file say."""

    def __init__(self, environment: Mapping[str, str], repo: str | None = None) -> None:
        self._environment = environment
        self.in_actions = environment.get("GITHUB_ACTIONS") == "true"
        self.api = (environment.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self.token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
        self.summary = environment.get("GITHUB_STEP_SUMMARY", "") if self.in_actions else ""
        self.repo = repo or environment.get("GITHUB_REPOSITORY", "")
        if self.repo and not re.fullmatch(_NAME, self.repo, re.ASCII):
            raise InputError(f"{self.repo!r} does not name a repository. Give it as OWNER/NAME.")
        self.pull_request = self._pull_request() if self.in_actions else None

    @property
    def server(self) -> str:
        """The address of the web site, as against its API."""
        if given := self._environment.get("GITHUB_SERVER_URL"):
            return given.rstrip("/")
        if self.api.endswith("/api/v3"):
            return self.api.removesuffix("/api/v3").rstrip("/")
        return self.api.replace("://api.", "://", 1)

    def repo_url(self, repo: Repo | None) -> str:
        """The repository's web page; empty if it is not known to be on GitHub."""
        if self.repo:
            return f"{self.server}/{self.repo}"
        remote = _REMOTE.fullmatch(repo.config_value("remote.origin.url")) if repo else None
        if remote and f"https://{remote[1]}" in (self.server, "https://github.com"):
            return f"https://{remote[1]}/{remote[2]}"
        return ""

    def base(self) -> str | None:
        """What the pull request is compared with."""
        if self.pull_request is None:
            return None
        # The event's base can be older than the one merged in, and others' rows would then count as the branch's.
        with suppress(NoRepo), closing(Repo(find_root().path)) as repo:
            if repo.revision("HEAD^2") == self.pull_request.head:
                return repo.revision("HEAD^1")
        return self.pull_request.base

    def _pull_request(self) -> PullRequest | None:
        path = self._environment.get("GITHUB_EVENT_PATH")
        if not path:
            return None
        try:
            found = json.loads(Path(path).read_bytes()).get("pull_request")
            if not found:
                return None
            # A fork that was deleted has no repository.
            source = (found["head"].get("repo") or {}).get("full_name", "")
            read_only = (
                source.lower() != self.repo.lower() or self._environment.get("GITHUB_ACTOR") == "dependabot[bot]"
            )
            return PullRequest(int(found["number"]), str(found["base"]["sha"]), str(found["head"]["sha"]), read_only)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"Cannot read the pull request from {path} ({type(error).__name__}: {error})."
            raise InputError(f"{cause} Unset GITHUB_EVENT_PATH, and give --pr and --base.") from None
