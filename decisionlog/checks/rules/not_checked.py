"""The checks that could not be made."""

from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, fingerprint
from decisionlog.checks.guard_breaches import GuardBreaches
from decisionlog.checks.journal_losses import journalled
from decisionlog.checks.rule import rule
from decisionlog.checks.rules.weakened import gate_readings, test_readings
from decisionlog.checks.unfetched import unfetched_files
from decisionlog.git.repo import FETCH_ALL
from decisionlog.text import code, listing
from decisionlog.trail.cells import clean

_NEEDS_GIT = "History, commits and missing evidence were not"


@rule("not-checked", "note", "A check could not be made", subject="limit", title="Something could not be checked")
def not_checked(context: CheckContext) -> Iterator[Finding]:
    yield from _unread_files(context)
    yield from _unchecked_guards(context)
    yield from _left_on_remote(context)
    if not context.trailset.trails or context.git_remedy:
        return
    repo = context.repo
    first = context.trailset.trails[0].name
    if repo is None or not repo.head:
        reason = f"{_NEEDS_GIT} checked: {context.no_git or 'the repository has no commits'}."
        yield not_checked.on_file(first, reason, "Run this in a git repository with commits to check them.")
    elif repo.shallow:
        cause = "the clone is shallow"
        if context.base_ref and not (context.base and context.base.exact):
            cause += ", and the merge base is not in it"
        reason = f"{_NEEDS_GIT} fully checked: {cause}."
        yield not_checked.on_file(first, reason, "Run `git fetch --unshallow`, or set `fetch-depth: 0`.")
    elif names := _never_committed(context):
        reason = f"Edits to unmarked rows were not checked in {listing(names)}: git has no history of them."
        yield not_checked.on_file(names[0], reason, "`declog track` stages a trail, if you want it guarded.")


def _left_on_remote(context: CheckContext) -> Iterator[Finding]:
    if paths := context.shared(unfetched_files):
        names = listing([code(path) for path in paths])
        reason = f"History was not fully checked: this partial clone lacks other versions of {names}."
        remedy = f"Run `{FETCH_ALL}`, or clone without `--filter`."
        yield replace(
            not_checked.on_file(paths[0], reason, remedy), fingerprint=fingerprint(not_checked.name, "partial")
        )


def _unread_files(context: CheckContext) -> Iterator[Finding]:
    for readings in (context.shared(test_readings), context.shared(gate_readings)):
        for changes, reading in readings.items():
            for path, why in reading.unread:
                reason = f"Changes to {code(path)} were not checked: {why}."
                yield not_checked.on_change(changes, path, reason, "Read its diff yourself.", key=why)


def _unchecked_guards(context: CheckContext) -> Iterator[Finding]:
    guarded = context.shared(GuardBreaches)
    for changes, path, why in guarded.unsearched:
        reason = f"A guard on {code(path)} was not checked: {why}."
        yield not_checked.on_change(changes, path, reason, "Read its diff yourself.", key=f"guard: {why}")
    for guard, cause in guarded.unusable:
        reason = f"The guard {code(guard.text)} of {guard.decision.row.id} was not checked: {clean(cause)}."
        finding = not_checked.on_file(context.trailset.ledger_file.name, reason, "Give it again with `--guard`.")
        # With a path, it is reported whichever trail was asked for.
        yield replace(finding, path=finding.trail)


def _never_committed(context: CheckContext) -> list[str]:
    """The trails that neither git nor the journal has, such as those that another tool wrote."""
    in_journal = {trail.name for trail in context.shared(journalled)}
    unguarded = [trail for trail in context.trails if trail.rows and trail.name not in in_journal]
    return [trail.name for trail in unguarded if trail.rows[0].id not in context.history.added]
