"""`declog report` and `publish`."""

import os
from pathlib import Path

import click

from decisionlog.cli import options
from decisionlog.cli.check import checked
from decisionlog.cli.output import FINDINGS, emit, emit_verbatim, print_stderr
from decisionlog.errors import InputError


def _checked_url(ctx: click.Context, param: click.Parameter, url: str | None) -> str:
    if not url:
        return ""
    from decisionlog.review.permalinks import is_web_address

    if not is_web_address(url) or len(url) > 500:
        raise click.BadParameter("Give an https address of up to 500 characters, with no password or token in it.")
    return url


def _checked_key(ctx: click.Context, param: click.Parameter, key: str) -> str:
    if len(key) > 100 or not key.isprintable():
        raise click.BadParameter("Give one line of up to 100 characters.")
    return key.strip()


@click.command()
@options.trails_argument
@options.base_option
@options.transcripts_option
@click.option("--format", "form", type=click.Choice(["markdown", "html"]), help="Default: markdown, or by -o's name.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout.")
@click.option(
    "--max-bytes", type=click.IntRange(0), default=60_000, show_default=True, help="Markdown's size; 0 for any."
)
@click.option(
    "--repo-url", metavar="URL", callback=_checked_url, help="Where links lead. Default: origin, if on GitHub."
)
@options.json_option
def report(
    trails: tuple[str, ...],
    base: str | None,
    transcripts: tuple[str, ...],
    form: str | None,
    output: Path | None,
    max_bytes: int,
    repo_url: str,
    as_json: bool,
) -> None:
    """Write the verdict and the rows as Markdown or one HTML page.

    \b
    $ declog report --base origin/main -o report.html
    """
    from decisionlog.actions.hosts.github.environment import GitHubEnvironment
    from decisionlog.actions.hosts.github.links import urls_for
    from decisionlog.actions.hosts.gitlab import GitLabUrls, is_gitlab
    from decisionlog.actions.save_report import save
    from decisionlog.render.data.objects import json_lines
    from decisionlog.render.data.report import report_data
    from decisionlog.render.markdown.report import SMALLEST, markdown_report
    from decisionlog.render.symbols import HOW_TO_START
    from decisionlog.review.permalinks import RepoUrls
    from decisionlog.review.report import Report

    if as_json and form:
        raise InputError("--json and --format each choose the format. Give one of them.")
    if 0 < max_bytes < SMALLEST:
        raise InputError(f"No report fits in {max_bytes:,} bytes. Give --max-bytes {SMALLEST} or more, or 0 for all.")
    if not form and output and output.suffix.lower() in (".html", ".htm"):
        form = "html"
    environment = GitHubEnvironment(os.environ)
    with checked(trails, base or environment.base(), transcripts, judged="all" if as_json else "headline") as review:
        checkout = review.project.repo
        if not base:
            environment.require_head(checkout)
        urls: RepoUrls | None = urls_for(repo_url or environment.repo_url(checkout))
        if is_gitlab(repo_url, os.environ):
            urls = GitLabUrls(repo_url)
        report = Report(review, urls, environment.merged_head(checkout))
        if as_json:
            text = "\n".join(json_lines(report_data(report))) + "\n"
        elif form == "html":
            from decisionlog.render.html.page import html_report

            text = html_report(report).strip() + "\n"
        else:
            text = markdown_report(report, max_bytes)
        if report.empty and not (as_json or review.project.trailset.trails or review.project.scope.has_base):
            print_stderr(HOW_TO_START)
        if output and str(output) != "-":
            save(review.project, output, text)
        else:
            emit_verbatim([text.removesuffix("\n")])


@click.command()
@options.trails_argument
@options.base_option
@options.transcripts_option
@click.option("--repo", metavar="OWNER/NAME", help="The repository. Default: $GITHUB_REPOSITORY.")
@click.option("--pr", metavar="N", type=click.IntRange(1), help="The pull request. Default: the workflow's.")
@options.fail_on_option
@options.require_option
@click.option("--dry-run", is_flag=True, help="Print the comment, and send nothing.")
@click.option("--report-url", metavar="URL", callback=_checked_url, help="Link to the HTML report at this address.")
@click.option(
    "--key", metavar="NAME", default="", callback=_checked_key, help="Keep a separate comment, as for a matrix's job."
)
@click.option("--author", metavar="LOGIN", help="The token's account, if it is a GitHub App's: 'NAME[bot]'.")
@click.option("--timeout", metavar="SECONDS", type=click.FloatRange(0.01, 3600), default=30, help="For each request.")
def publish(
    trails: tuple[str, ...],
    base: str | None,
    transcripts: tuple[str, ...],
    repo: str | None,
    pr: int | None,
    fail_on: str,
    require: str | None,
    dry_run: bool,
    report_url: str,
    key: str,
    author: str | None,
    timeout: float,
) -> None:
    """Keep the report up to date in one comment on a pull request.

    The token is $GITHUB_TOKEN or $GH_TOKEN, and $GITHUB_API_URL names an Enterprise server. In GitHub Actions
    it finds the pull request and its base, and also writes the job summary and annotations.

    \b
    $ declog publish night --repo acme/shop --pr 12
    """
    from decisionlog.actions.hosts.github import actions_output
    from decisionlog.actions.hosts.github.environment import GitHubEnvironment
    from decisionlog.actions.hosts.github.links import urls_for
    from decisionlog.actions.hosts.github.publish import NO_TRAIL, PublishOptions, comment_body
    from decisionlog.actions.hosts.github.publish import publish as publish_comment
    from decisionlog.review.report import Report

    environment = GitHubEnvironment(os.environ, repo)
    # A comment is about one branch, even where no base is given.
    with checked(trails, base or environment.base(), transcripts, with_worktrees=False, judged="headline") as review:
        checkout = review.project.repo
        environment.require_head(checkout, pr)
        report = Report(review, urls_for(environment.repo_url(checkout)), environment.merged_head(checkout))
        # Annotations and the summary need no token. They come first, so that a network fault cannot lose them.
        if environment.in_actions and not dry_run:
            emit_verbatim(actions_output.annotations(report))
            if environment.summary and (report.attention or not report.empty):
                actions_output.write_summary(environment.summary, report, report_url)
        if dry_run and report.empty:
            print_stderr(NO_TRAIL)
        elif dry_run:
            emit_verbatim([comment_body(environment, report, report_url, key).removesuffix("\n")])
        else:
            publish_options = PublishOptions(pr, author, timeout, report_url, key)
            message, url = publish_comment(environment, report, publish_options)
            print_stderr(message)
            if url:
                emit([url])
            elif environment.in_actions and not report.empty:
                emit([actions_output.command("notice", message, title="declog")])
        if review.fails(fail_on, require):
            raise click.exceptions.Exit(FINDINGS)
