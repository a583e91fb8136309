"""Keep one comment on a pull request up to date."""

from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from decisionlog.hosts.github.client import TRIES, Client, Refused, Unanswered, pause

MARKER = "<!-- declog report -->"
ACTIONS_BOT = "github-actions[bot]"

CommentAct = Literal["posted", "updated", "unchanged"]


def marker(key: str) -> str:
    """What the comment with this key opens with. No key's marker starts with another's."""
    if not key:
        return MARKER
    return MARKER.replace(" -->", f": {quote(key, safe='', errors='replace')} -->")


class Posted(NamedTuple):
    """Our comment, and what was done to it."""

    act: CommentAct
    url: str
    author: str


class PullRequestComments:
    """A pull request's comments. Ours opens with the marker and is by our account: anyone can type the marker."""

    def __init__(self, client: Client, repo: str, number: int, author: str | None = None, key: str = "") -> None:
        self._client = client
        self._issues = f"/repos/{repo}/issues"
        self._number = number
        self._marker = marker(key)
        self.author = author or self._token_account()

    def upsert(self, body: str) -> Posted:
        """Update our comment, or post it if there is none."""
        act: CommentAct = "updated"
        for attempt in range(1, TRIES):
            try:
                return self.update(body, act) or self._create(body)
            except _MaybeStored:
                # If the next attempt finds a comment, it is the one that was just posted.
                act = "posted"
                pause(attempt)
        return self.update(body, act) or self._create(body)

    def update(self, body: str, act: CommentAct = "updated") -> Posted | None:
        """None if we have no comment there."""
        comments = self._client.pages(f"{self._issues}/{self._number}/comments?per_page=100")
        ours = next(filter(self._is_ours, comments), None)
        if ours is None:
            return None
        if ours["body"].strip() == body.strip():
            return _posted("unchanged" if act == "updated" else act, ours)
        try:
            path = f"{self._issues}/comments/{int(ours['id'])}"
            return _posted(act, self._client.request("PATCH", path, {"body": body}).data)
        except Refused as refusal:
            if refusal.status == 404:
                return None  # deleted a moment ago
            raise

    def _create(self, body: str) -> Posted:
        try:
            answer = self._client.request("POST", f"{self._issues}/{self._number}/comments", {"body": body})
        except Unanswered as error:
            raise _MaybeStored(f"{error} The comment may be there; running this again will not double it.") from None
        return _posted("posted", answer.data)

    def _is_ours(self, comment: Any) -> bool:
        body = comment.get("body") or ""
        return _login(comment).lower() == self.author.lower() and body.startswith(self._marker)

    def _token_account(self) -> str:
        try:
            return str(self._client.request("GET", "/user").data["login"])
        except Refused as refusal:
            if refusal.status == 403:
                return ACTIONS_BOT  # an app's token belongs to no user
            raise


class _MaybeStored(Unanswered):
    """The request that creates the comment went unanswered."""


def _login(comment: Any) -> str:
    return str((comment.get("user") or {}).get("login", ""))


def _posted(act: CommentAct, comment: Any) -> Posted:
    return Posted(act, str(comment.get("html_url", "")), _login(comment))
