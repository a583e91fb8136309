"""Findings, printed the way a linter would."""

from collections.abc import Iterator

from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.config import LEVELS
from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES, line_ranges
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.text import plural


def tally(check_result: CheckResult) -> str:
    counts = [plural(check_result.count(level), level) for level in LEVELS if check_result.count(level)]
    if cleared := len(check_result.all) - len(check_result.open):
        counts.append(f"{cleared:,} cleared")
    return ", ".join(counts) or "no findings"


def finding_lines(writer: TerminalWriter, finding: Finding) -> Iterator[str]:
    _, colour = LEVEL_STYLES[finding.level]
    location = f"{finding.trail}:{finding.lines[0] if finding.lines else 1}:"
    rule = f"[{finding.rule}]"
    if finding.cleared:
        rule += f" (cleared: {finding.cleared})"
    yield from writer.lines((location, "bold"), (f" {finding.level} ", f"bold {colour}"), (rule, "dim"))
    reason = finding.reason
    if len(set(finding.lines)) > 1:
        reason += f" Lines {line_ranges(finding.lines)}."
    yield from writer.lines(reason, lead="  ")
    yield from writer.lines((finding.remedy, "dim"), lead=("  → ", "dim"))
    yield ""


def lint(writer: TerminalWriter, check_result: CheckResult, *, cleared: bool = False) -> Iterator[str]:
    """All that `declog check` prints. `cleared` also lists the findings that a reviewer cleared."""
    shown = check_result.all if cleared else check_result.open
    for finding in shown:
        yield from finding_lines(writer, finding)
    for name, run in check_result.runs:
        symbol, colour = OUTCOME_STYLES[run.last.outcome]
        yield from writer.lines((name, "bold"), f"  {run.summary}", lead=(f"{symbol} ", colour))
    if flagged := check_result.context.marks.flags():
        notice = f"{plural(len(flagged), 'row')} flagged by a reviewer; `declog feedback` has the notes."
        yield from writer.lines(notice, lead=("⚑ ", "red"))
    hint = " (--all shows cleared ones)" if len(shown) < len(check_result.all) else ""
    yield from writer.lines((tally(check_result).capitalize() + ".", "bold"), (hint, "dim"))
