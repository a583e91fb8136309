"""What the Actions runner shows without a token: annotations, and the job summary."""

from collections.abc import Iterator

from decisionlog.errors import SystemFault
from decisionlog.redaction import redacted_line
from decisionlog.render.markdown.report import markdown_report
from decisionlog.render.symbols import place_of
from decisionlog.review.report import Report

SUMMARY_BYTES = 1_000_000
_MOST_PER_LEVEL = 10  # the runner drops a step's further annotations without a word


def annotations(report: Report) -> Iterator[str]:
    for level in ("error", "warning"):
        findings = [finding for finding in report.attention if finding.level == level]
        shown = findings if len(findings) <= _MOST_PER_LEVEL else findings[: _MOST_PER_LEVEL - 1]
        for finding in shown:
            path, line = place_of(finding)
            yield command(level, finding.message, file=path, line=str(line or 1), title=f"declog: {finding.rule}")
        if more := len(findings) - len(shown):
            yield command(level, f"{more:,} more {level}s are in the job summary.", title="declog")
    spots = [spot for finding in report.unproven for spot in finding.spots] + list(report.to_read)
    room = _MOST_PER_LEVEL if len(spots) <= _MOST_PER_LEVEL else _MOST_PER_LEVEL - 1
    for path, first, last, why in spots[:room]:
        yield command(
            "notice", f"Read this: {why}.", file=path, line=str(first), endLine=str(last), title="declog: to read"
        )
    if more := len(spots[room:]):
        yield command("notice", f"{more:,} more places to read are in the job summary.", title="declog")


def command(name: str, message: str, **properties: str) -> str:
    """A workflow command that no text can end early, or follow with another."""
    escaped = (f"{key}={_escaped(text).replace(':', '%3A').replace(',', '%2C')}" for key, text in properties.items())
    return f"::{name} {','.join(escaped)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return redacted_line(text).replace("%", "%25").replace("##[", "## [")


def write_summary(path: str, report: Report, page_url: str) -> None:
    try:
        with open(path, "ab") as file:
            # The limit is on the whole step, which may have written something already.
            file.write(b"\n" + markdown_report(report, max(SUMMARY_BYTES - file.tell(), 10_000), page_url).encode())
    except OSError as error:
        raise SystemFault(
            f"Cannot write the job summary {path}: {error.strerror}. Check GITHUB_STEP_SUMMARY."
        ) from None
