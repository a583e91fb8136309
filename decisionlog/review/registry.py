"""Every rule. Findings of one level are listed in this order."""

from decisionlog.review.rules import (
    admitted_or_reversed,
    approvals,
    asks,
    base_tests,
    evidence,
    failed_or_unfinished,
    file_format,
    guard_broken,
    kept_output,
    ledger,
    not_checked,
    proof,
    resurfaced,
    rewritten,
    secrets,
    shortcuts,
    timestamps,
    unlogged_commits,
    untested,
    weakened,
)
from decisionlog.review.rules import claims as refuted
from decisionlog.review.rules import claims as transcript
from decisionlog.review.rules import commands as flaky
from decisionlog.review.rules import commands as hooks_bypassed
from decisionlog.review.rules import commands as never_ended
from decisionlog.review.rules import not_checked as unreadable
from decisionlog.review.rules import reported_work as placeholder
from decisionlog.review.rules import reported_work as unchanged
from decisionlog.review.rules import rewritten as rows_lost

_IN_ORDER = (
    unreadable.unreadable,
    rewritten.rewritten,
    kept_output.output_altered,
    resurfaced.resurfaced,
    refuted.refuted,
    rewritten.trail_removed,
    rows_lost.rows_lost,
    rewritten.result_edited,
    approvals.unsigned,
    approvals.self_approved,
    failed_or_unfinished.failed,
    asks.ask_unmet,
    transcript.unlogged_failure,
    transcript.never_ran,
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
    placeholder.placeholder,
    unchanged.unchanged,
    hooks_bypassed.hooks_bypassed,
    untested.untested,
    untested.uncommitted,
    flaky.flaky,
    never_ended.never_ended,
    failed_or_unfinished.unfinished,
    admitted_or_reversed.admitted,
    admitted_or_reversed.reversed_,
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
