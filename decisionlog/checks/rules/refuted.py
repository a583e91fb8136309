"""Claims of a pass that the row's own log contradicts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.cited_logs import CitedLog, CitedLogs
from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, mark_ok_hint
from decisionlog.checks.rule import rule
from decisionlog.testruns.model import Summary
from decisionlog.text import code, listing, quote
from decisionlog.trail.row import Row, is_watched

_SAYS_PASSED = (
    r"(?i)\b(?:pass\w*|green|ok|verified|succe\w+|works|exit 0|(\d{1,9})/\1|"
    r"(?:no|0|zero) (?:fail|regress)\w*)\b|[✓✔✅]"
)
_OTHER_CHECK = r"(?i)\b(?:lint\w*|ruff|eslint|mypy|tsc|types?|typecheck\w*|format\w*|builds?|compil\w+)\b"
_TESTS = r"(?i)\b(?:\w*tests?|specs?|suite|all|everything|ci)\b"
_NO_FAILURES = r"(?i)\b(?:0|no|zero|without) (?:tests? )?(?:fail|error)\w*|\b(?:fail|error)\w*[:=] ?0\b"
_FAILURES = r"(?i)\b(?:fail\w*|errors?|red|except|apart from|other than|but)\b"
# The row says that some tests fail, or that they were meant to.
_ADMISSION = (
    r"(?i)\b(?:pre-?existing|unrelated|flak[ey]\w*|known (?:fail|issue|bug)\w*|(?:still|already|also) (?:fail\w*|red)"
    r"|(?:fail\w*|red) (?:first|before|on main|on master|as expected|without)|expected (?:to )?fail\w*"
    r"|(?:should|must) fail|reproduc\w+|baseline|mutation|mutants?)\b"
)


@rule("refuted", "warning", "A row claims a pass, and the output that it cites failed")
def refuted(context: CheckContext) -> Iterator[Finding]:
    logs = context.shared(CitedLogs)
    for trail in context.trails:
        for row in context.standing_rows(trail):
            if row.outcome != "pass" or is_watched(row):
                continue
            log = logs.of(row)
            if log and contradicts(log.summary, row):
                yield _finding(row, log)


def contradicts(summary: Summary, row: Row) -> bool:
    """Whether these tests failed, and the row says that they passed."""
    return bool(summary.failed) and _claims_these_tests(row, summary) and not _admits_failures(row, summary)


def _claims_these_tests(row: Row, summary: Summary) -> bool:
    """A result such as "done", "lint passes" or "test_tax passes" says nothing of other tests."""
    if not re.search(_SAYS_PASSED, row.result):
        return False
    if re.search(_OTHER_CHECK, row.result) and not re.search(_TESTS, row.result):
        return False
    named = re.findall(r"\b(?:test_|Test[A-Z])\w+", row.result)
    if named and summary.failing:
        return any(name in failing for name in named for failing in summary.failing)
    return True


def _admits_failures(row: Row, summary: Summary) -> bool:
    if re.search(_FAILURES, re.sub(_NO_FAILURES, "", row.result)):
        return True
    words = "\n".join((row.decision, row.why, row.evidence, row.result))
    counted = rf"(?i)\b{summary.failed} (?:tests? )?(?:fails?|failed|failures?)\b"
    return bool(re.search(_ADMISSION, words) or re.search(counted, words))


def _finding(row: Row, log: CitedLog) -> Finding:
    reason = f"{quote(row.decision)} claims {quote(row.result)}, but {code(log.path)} shows {log.summary.text}"
    if log.summary.failing:
        reason += f": {listing([code(name) for name in log.summary.failing])}"
    remedy = (
        f"Run the tests with `declog exec`, and correct the row with `declog log --supersedes {row.id}`. "
        f"If the log is not about this claim, a reviewer can {mark_ok_hint(row)}."
    )
    finding = refuted.on_rows([row], f"{reason}.", remedy, key=log.path)
    return replace(finding, stops=True)
