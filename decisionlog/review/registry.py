"""Every rule, and the rank of its findings."""

from decisionlog.config import LEVELS
from decisionlog.review.finding import Finding
from decisionlog.review.rules import (
    admitted_or_reversed,
    approvals,
    asks,
    base_tests,
    claims,
    commands,
    evidence,
    failed_or_unfinished,
    file_format,
    guard_broken,
    kept_output,
    ledger,
    not_checked,
    proof,
    reported_work,
    resurfaced,
    rewritten,
    secrets,
    shortcuts,
    timestamps,
    unlogged_commits,
    untested,
    weakened,
)

_ON_THE_WORK = (
    not_checked.unreadable,
    claims.refuted,
    resurfaced.resurfaced,
    failed_or_unfinished.failed,
    asks.ask_unmet,
    claims.unlogged_failure,
    claims.never_ran,
    guard_broken.guard_broken,
    asks.out_of_scope,
    weakened.tests_weakened,
    weakened.gate_changed,
    base_tests.base_tests_fail,
    proof.empty_test,
    proof.unproven,
    asks.ask_unproven,
    shortcuts.special_cased,
    shortcuts.error_swallowed,
    reported_work.placeholder,
    reported_work.unchanged,
    secrets.secret,
    approvals.self_approved,
    commands.hooks_bypassed,
    untested.untested,
    untested.uncommitted,
    commands.flaky,
    commands.never_ended,
    failed_or_unfinished.unfinished,
    admitted_or_reversed.admitted,
    admitted_or_reversed.reversed_,
)
_ON_THE_LOG = (
    rewritten.rewritten,
    kept_output.output_altered,
    rewritten.trail_removed,
    rewritten.rows_lost,
    approvals.unsigned,
    evidence.evidence_missing,
    evidence.unsupported,
    unlogged_commits.unlogged_commits,
    rewritten.result_edited,
    timestamps.wrong_time,
    file_format.malformed,
    file_format.dangling_link,
    ledger.contradiction,
    ledger.owner_conflict,
    ledger.overdue,
    ledger.review_due,
    ledger.stale,
    file_format.duplicate,
    file_format.github_table,
    not_checked.not_checked,
)
RULES = {rule.name: rule for rule in _ON_THE_WORK + _ON_THE_LOG}
_ORDER = {name: index for index, name in enumerate(RULES)}

# What `declog conflicts` runs.
CONFLICTS = (resurfaced.resurfaced, ledger.contradiction, ledger.owner_conflict)


def is_on_the_log(finding: Finding) -> bool:
    """Whether the fault is in the record of the work, and not in the work."""
    return _ORDER[finding.rule] >= len(_ON_THE_WORK)


def worst_first(finding: Finding) -> tuple[int, bool, bool, int, str, tuple[int, ...]]:
    """A key for sorting: what causes `stop`, then by level. Within each, the work comes before the log."""
    gravity = 0 if finding.causes_stop else LEVELS.index(finding.level)
    return gravity, is_on_the_log(finding), finding.is_doubtful, _ORDER[finding.rule], finding.trail, finding.lines[:1]
