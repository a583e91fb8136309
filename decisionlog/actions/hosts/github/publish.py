"""Keep the report in one comment on a pull request."""

from contextlib import closing
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from decisionlog.actions.hosts.github.client import TRIES, Client, Refused, Unanswered, pause
from decisionlog.actions.hosts.github.environment import GitHubEnvironment
from decisionlog.errors import InputError, SystemFault
from decisionlog.redaction import MASK
from decisionlog.render.markdown.escape import code, escape_text
from decisionlog.render.markdown.report import COMMENT_BYTES, markdown_report
from decisionlog.review.report import Report

MARKER = "<!-- declog report -->"
ACTIONS_BOT = "github-actions[bot]"

CommentAct = Literal["posted", "updated", "unchanged"]

NO_TRAIL = "No trail was added or changed, and the diff raises no warning, so nothing is posted."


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


class PublishOptions(NamedTuple):
    """The choices that `declog publish` was given."""

    number: int | None
    author: str | None
    timeout: float
    page_url: str
    key: str = ""  # tells this comment from those of a matrix's other jobs


class PublishResult(NamedTuple):
    """A sentence on what was done, and the comment's address if there is one."""

    message: str
    url: str = ""


def comment_body(environment: GitHubEnvironment, report: Report, page_url: str, key: str = "") -> str:
    opening = f"{marker(key)}\n"
    if key:
        opening += f"<sub>For {code(key)}</sub>\n\n"
    body = opening + markdown_report(report, COMMENT_BYTES - len(opening.encode()), page_url)
    # The one secret that we know by value need not look like one.
    if len(environment.token) >= len(MASK):
        body = body.replace(escape_text(environment.token), MASK).replace(environment.token, MASK)
    return body


def publish(environment: GitHubEnvironment, report: Report, options: PublishOptions) -> PublishResult:
    event = environment.pull_request
    number = options.number or (event.number if event else None)
    if report.empty:
        if event and number and environment.token:
            return _withdraw(environment, report, options, number)
        return PublishResult(NO_TRAIL)
    if number is None and environment.in_actions:
        return PublishResult("This run is not for a pull request, so the report is in the job summary only.")
    if number is None or not environment.repo:
        raise InputError("Which pull request? Give --repo OWNER/NAME and --pr N, or --dry-run to see the comment.")
    if not environment.token:
        raise InputError("There is no token. Set GITHUB_TOKEN or GH_TOKEN to one that can write to pull requests.")
    with closing(Client(environment.api, environment.token, options.timeout)) as client:
        try:
            comments = PullRequestComments(client, environment.repo, number, options.author, options.key)
            posted = comments.upsert(comment_body(environment, report, options.page_url, options.key))
        except Refused as refusal:
            if refusal.status == 403 and event and event.read_only:
                return PublishResult(
                    "Forks and Dependabot get a read-only token, so the report is in the job summary only."
                )
            raise
    message = f"Comment {posted.act} on {environment.repo}#{number}."
    if posted.author and posted.author.lower() != comments.author.lower():
        message += f" It is by {posted.author}: give `--author '{posted.author}'`, or each run will post another."
    return PublishResult(message, posted.url)


def _withdraw(environment: GitHubEnvironment, report: Report, options: PublishOptions, number: int) -> PublishResult:
    """Update an earlier comment after a push has removed the trail. No new comment is posted."""
    with closing(Client(environment.api, environment.token, options.timeout)) as client:
        try:
            comments = PullRequestComments(client, environment.repo, number, options.author, options.key)
            posted = comments.update(comment_body(environment, report, "", options.key))
        except SystemFault as fault:
            return PublishResult(f"{NO_TRAIL} An earlier comment, if there is one, could not be updated: {fault}")
    if posted is None:
        return PublishResult(NO_TRAIL)
    return PublishResult("The trail has left this pull request, and the comment says so.", posted.url)
