"""Put a report on its pull request, and say what came of it."""

from contextlib import closing
from typing import NamedTuple

from decisionlog.checks.report import Report
from decisionlog.errors import InputError, SystemFault
from decisionlog.hosts.github.client import Client, Refused
from decisionlog.hosts.github.comment import PullRequestComments, marker
from decisionlog.hosts.github.environment import GitHubEnvironment
from decisionlog.redaction import MASK
from decisionlog.render.markdown.escape import code, escape_text
from decisionlog.render.markdown.report import COMMENT_BYTES, markdown_report

NO_TRAIL = "No trail was added or changed, and the diff raises no warning, so nothing is posted."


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
