"""Where a command runs: the server, the repository, and in GitHub Actions the pull request and its base."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from decisionlog.errors import InputError
from decisionlog.git.repo import Repo, open_repo
from decisionlog.regex import Regex
from decisionlog.trail.paths import find_root

_NAME = r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+"
# A remote's user name and password are matched only to be dropped.
_REMOTE = Regex(rf"(?a)(?:(?:https|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(?::\d+/|[:/])({_NAME}?)(?:\.git)?/?")


class PullRequest(NamedTuple):
    """The pull request that started a workflow."""

    number: int
    base: str
    head: str
    read_only: bool  # GitHub gives forks and Dependabot a token that cannot comment
    merge: str  # the commit that merges it, if the event names one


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
        self.pull_request: PullRequest | None = None
        self._queue_base: str | None = None
        if self.in_actions and (path := environment.get("GITHUB_EVENT_PATH")):
            self._read_event(path)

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
        if repo and (remote := self._on_github(repo.config_value("remote.origin.url"))):
            return f"https://{remote[1]}/{remote[2]}"
        return ""

    def name_of_remote(self, address: str) -> str:
        """OWNER/NAME, if this is the address of a repository on GitHub."""
        remote = self._on_github(address)
        return remote[2] if remote else ""

    def base(self) -> str | None:
        """What the pull request, or the group in a merge queue, is compared with."""
        if self.pull_request is None:
            return self._queue_base
        # The event's base can be older than the one merged in, and others' rows would then count as the branch's.
        with open_repo(find_root().path) as repo:
            if repo and repo.revision("HEAD^2") == self.pull_request.head:
                return repo.revision("HEAD^1")
        return self.pull_request.base

    def merged_head(self, repo: Repo | None) -> str:
        """The pull request's head, if HEAD is the temporary commit that merges it. Otherwise empty."""
        if not (self.pull_request and repo and repo.head):
            return ""
        is_merge = repo.recorded_parents(repo.head)[1:] == [self.pull_request.head]
        return self.pull_request.head if is_merge else ""

    def require_head(self, repo: Repo | None, number: int | None = None) -> None:
        """Refuse a checkout without the pull request's work, since a report on it would clear the pull request.

        `number` is the pull request that the user named, which need not be the event's.
        """
        event = self.pull_request
        if event is None or number not in (None, event.number):
            return
        head = repo.commit(event.head) if repo else None
        if repo and repo.head:
            holds_head = head is not None and repo.merge_base(head, repo.head) == head
            if holds_head or repo.head == event.merge or self.merged_head(repo):
                return
        # Other events check the work out by default, and a shallow clone may be unable to show that.
        is_target = self._environment.get("GITHUB_EVENT_NAME") == "pull_request_target"
        is_unsure = repo is None or head is None or repo.shallow
        if is_unsure and not is_target:
            return
        raise InputError(
            f"The head of pull request #{event.number}, {event.head[:7]}, is not in this checkout, so nothing is "
            "reported. `pull_request_target` checks out the base. Use `on: pull_request`, or give actions/checkout "
            f"`ref: refs/pull/{event.number}/merge`."
        )

    def _on_github(self, address: str) -> re.Match[str] | None:
        remote = _REMOTE.fullmatch(address)
        if remote and f"https://{remote[1]}" in (self.server, "https://github.com"):
            return remote
        return None

    def _read_event(self, path: str) -> None:
        try:
            event = json.loads(Path(path).read_bytes())
            if found := event.get("pull_request"):
                self.pull_request = self._pull_request(found)
            elif group := event.get("merge_group"):
                self._queue_base = str(group["base_sha"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"Cannot read the pull request from {path} ({type(error).__name__}: {error})."
            raise InputError(f"{cause} Unset GITHUB_EVENT_PATH, and give --pr and --base.") from None

    def _pull_request(self, found: dict[str, Any]) -> PullRequest:
        # A fork that was deleted has no repository.
        source = (found["head"].get("repo") or {}).get("full_name", "")
        is_dependabot = self._environment.get("GITHUB_ACTOR") == "dependabot[bot]"
        return PullRequest(
            number=int(found["number"]),
            base=str(found["base"]["sha"]),
            head=str(found["head"]["sha"]),
            read_only=source.lower() != self.repo.lower() or is_dependabot,
            merge=str(found.get("merge_commit_sha") or ""),
        )
