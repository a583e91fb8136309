"""Every rule. Findings of one level are listed in this order."""

from decisionlog.checks.rules import (
    base_tests,
    evidence,
    failed_or_unfinished,
    file_format,
    flaky,
    hooks_bypassed,
    kept_output,
    ledger,
    not_checked,
    refuted,
    resurfaced,
    rewritten,
    secrets,
    timestamps,
    unlogged_commits,
    untested,
    weakened,
)

_IN_ORDER = (
    rewritten.rewritten,
    kept_output.output_altered,
    resurfaced.resurfaced,
    refuted.refuted,
    rewritten.trail_removed,
    rewritten.result_edited,
    failed_or_unfinished.failed,
    weakened.tests_weakened,
    weakened.gate_changed,
    base_tests.base_tests_fail,
    hooks_bypassed.hooks_bypassed,
    untested.untested,
    untested.uncommitted,
    flaky.flaky,
    failed_or_unfinished.unfinished,
    secrets.secret,
    evidence.evidence_missing,
    evidence.unsupported,
    unlogged_commits.unlogged_commits,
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
RULES = {rule.name: rule for rule in _IN_ORDER}

# What `declog conflicts` runs.
CONFLICTS = (resurfaced.resurfaced, ledger.contradiction, ledger.owner_conflict)
