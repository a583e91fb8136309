"""Findings, printed the way a linter would."""

from collections.abc import Iterator

from decisionlog.checks.engine import CheckResult
from decisionlog.checks.finding import Finding
from decisionlog.config import LEVELS
from decisionlog.render.markdown.feedback import flags
from decisionlog.render.symbols import LEVEL_STYLES, OUTCOME_STYLES
from decisionlog.render.terminal.writer import TerminalWriter
from decisionlog.text import plural
from decisionlog.trailset.runs import Run, split_runs


def location(finding: Finding) -> str:
    return f"{finding.trail}:{finding.lines[0] if finding.lines else 1}"


def line_ranges(lines: tuple[int, ...], most: int = 8) -> str:
    ranges: list[list[int]] = []
    for line in sorted(set(lines)):
        if ranges and ranges[-1][-1] == line - 1:
            ranges[-1][1:] = [line]
        else:
            ranges.append([line])
    return ", ".join("-".join(map(str, ends)) for ends in ranges[:most]) + (", …" if len(ranges) > most else "")


def tally(check_result: CheckResult) -> str:
    counts = [plural(check_result.count(level), level) for level in LEVELS if check_result.count(level)]
    if cleared := len(check_result.all) - len(check_result.open):
        counts.append(f"{cleared:,} cleared")
    return ", ".join(counts) or "no findings"


def runs_of(check_result: CheckResult) -> Iterator[tuple[str, Run]]:
    """Each run under review, with a name for it."""
    for trail in check_result.context.trails:
        runs = split_runs(trail.rows)
        for number, run in enumerate(runs, 1):
            if any(map(check_result.context.in_scope, run.rows)):
                yield trail.name + (f", run {number}" if len(runs) > 1 else ""), run


def finding_lines(writer: TerminalWriter, finding: Finding) -> Iterator[str]:
    level = (f" {finding.level} ", f"bold {LEVEL_STYLES[finding.level][1]}")
    cleared = f" (cleared: {finding.cleared})" if finding.cleared else ""
    yield from writer.lines((f"{location(finding)}:", "bold"), level, (f"[{finding.rule}]{cleared}", "dim"))
    more = f" Lines {line_ranges(finding.lines)}." if len(set(finding.lines)) > 1 else ""
    yield from writer.lines(finding.reason + more, lead="  ")
    yield from writer.lines((finding.remedy, "dim"), lead=("  → ", "dim"))
    yield ""


def lint(writer: TerminalWriter, check_result: CheckResult, *, cleared: bool = False) -> Iterator[str]:
    for finding in check_result.all if cleared else check_result.open:
        yield from finding_lines(writer, finding)
    for name, run in runs_of(check_result):
        mark, colour = OUTCOME_STYLES[run.last.outcome]
        yield from writer.lines((name, "bold"), f"  {run.summary}", lead=(f"{mark} ", colour))
    if flagged := flags(check_result.context.trailset, check_result.context.marks):
        said = f"{plural(len(flagged), 'row')} flagged by a reviewer; `declog feedback` has the notes."
        yield from writer.lines(said, lead=("⚑ ", "red"))
    hidden = " (--all shows cleared ones)" if len(check_result.all) > len(check_result.open) and not cleared else ""
    yield from writer.lines((tally(check_result).capitalize() + ".", "bold"), (hidden, "dim"))
