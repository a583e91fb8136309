"""Rows that were edited, moved or deleted after git, a reviewer or the journal had them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.context import CheckContext
from decisionlog.checks.edits_since_mark import edits_since_marked, removals_since_marked
from decisionlog.checks.finding import Finding, fingerprint, mark_ok_hint
from decisionlog.checks.journal_losses import losses
from decisionlog.checks.rule import Rule, rule
from decisionlog.config import Level
from decisionlog.history.row_edits import Edit, differences
from decisionlog.history.trail_history import Removal
from decisionlog.text import listing, plural, quote
from decisionlog.trail.row import Row

_VERBS = {"moved": "reordered", "deleted": "deleted", "changed": "edited", "result": "edited"}
_SINCE_LOGGED = "since it was logged"

# An edit, and when it was made, in words.
DatedEdit = tuple[Edit, str]


@rule(
    "rewritten",
    "error",
    "A row was edited after it was logged, or reordered or deleted once committed or marked",
    title="A row was changed after it was logged",
    advice="Never edit a row. Log the correction as a new row{superseding}.",
)
def rewritten(context: CheckContext) -> Iterator[Finding]:
    edits = [(edit, when) for edit, when in context.shared(_all_edits) if not _only_closes_row(context, edit)]
    return _edit_findings(context, rewritten, edits, "superseded the row")


@rule(
    "result-edited",
    "warning",
    "As `rewritten`, but only a trail row's `result` changed",
    title="A result was changed after it was logged",
    advice="Never edit a row. Close it with `declog resolve`.",
)
def result_edited(context: CheckContext) -> Iterator[Finding]:
    edits = [(edit, when) for edit, when in context.shared(_all_edits) if _only_closes_row(context, edit)]
    return _edit_findings(context, result_edited, edits, "used `declog resolve`")


def _all_edits(context: CheckContext) -> list[DatedEdit]:
    history = context.history
    seen_by_git = {edit.old.id for edit in history.edits}
    seen_by_git |= {row.id for removal in history.removals for row in removal.rows}
    edits = [(edit, _when(edit.commit)) for edit in history.edits]
    edits += [(edit, "since it was marked") for edit in edits_since_marked(context) if edit.old.id not in seen_by_git]
    seen = {edit.old.id for edit, _ in edits}
    for loss in context.shared(losses):
        edits += [(edit, _SINCE_LOGGED) for edit in loss.edits if edit.old.id not in seen]
    return edits


def _only_closes_row(context: CheckContext, edit: Edit) -> bool:
    # In the ledger and in marks, the result is the ruling itself.
    return edit.kind == "result" and context.root.kind(edit.trail) == "trail"


def _when(commit: str | None) -> str:
    if commit:
        return f"in commit {commit[:7]}"
    return "since the last commit"


def _edit_findings(context: CheckContext, edit_rule: Rule, edits: list[DatedEdit], instead: str) -> Iterator[Finding]:
    """One finding for each trail and commit."""
    groups: dict[tuple[str, str], list[Edit]] = {}
    for edit, when in edits:
        groups.setdefault((edit.trail, when), []).append(edit)
    times_seen: Counter[str] = Counter()
    for (trail, when), group in groups.items():
        # No commit goes into the fingerprint, so a mark outlives a rebase. The same edit made again is a new finding.
        key = " ".join(f"{edit.old.id}>{edit.new.id if edit.new else ''}" for edit in group)
        times_seen[key] += 1
        rows = [_row_now(context, edit) for edit in group]
        remedy = f"The run should have {instead}. If the edit is harmless, accept it with {mark_ok_hint(rows[0])}."
        ids = [row.id for row in rows] + [edit.old.id for edit in group]
        # Nobody had relied on a row that only the journal had, so its edit is no error.
        level: Level = "warning" if when == _SINCE_LOGGED else edit_rule.level
        yield replace(
            edit_rule.on_rows(rows, _reason(group, when), remedy, level=level),
            trail=trail,
            rows=tuple(dict.fromkeys(ids)),
            fingerprint=fingerprint(edit_rule.name, key, str(times_seen[key])),
            edits=tuple(group),
        )


def _row_now(context: CheckContext, edit: Edit) -> Row:
    """The edited row as the trail has it today, or as it was if it is gone."""
    for version in filter(None, (edit.new, edit.old)):
        for row in context.trailset.find(version.id):
            if row.trail == edit.trail:
                return row
    return edit.old


def _reason(edits: list[Edit], when: str) -> str:
    subject = "A row was" if len(edits) == 1 else f"{len(edits):,} rows were"
    verbs = " or ".join(dict.fromkeys(_VERBS[edit.kind] for edit in edits))
    if len(edits) > 1:
        when = when.replace("it was", "they were")
    if all(edit.undone for edit in edits):
        when += " (and later restored)"
    return f"{subject} {verbs} {when}: {listing([_describe(edit) for edit in edits])}."


def _describe(edit: Edit) -> str:
    if edit.new and (changes := differences(edit.old, edit.new)):
        return " and ".join(f"{name} was {quote(old, 120)}, now {quote(new, 120)}" for name, old, new in changes[:4])
    text = f"{quote(edit.old.decision)} (id {edit.old.id})"
    if edit.old.result and not edit.new:
        text += f" with result {quote(edit.old.result)}"
    if edit.kind == "changed":
        text += ", in its why or evidence"
    return text


@rule(
    "trail-removed",
    "warning",
    "A committed or marked trail was deleted",
    title="A trail was deleted",
    advice="Restore the trail.",
)
def trail_removed(context: CheckContext) -> Iterator[Finding]:
    for removal in context.history.removals:
        reason = f"The whole file, with {plural(len(removal.rows), 'row')}, was deleted {_when(removal.commit)}."
        source = f"{removal.commit[:7]}^" if removal.commit else "HEAD"
        yield _removal_finding(context, removal, reason, f"Restore it from {source}")
    for removal in removals_since_marked(context):
        reason = f"The whole file is gone, though a reviewer had marked {plural(len(removal.rows), 'row')} in it."
        yield _removal_finding(context, removal, reason, "Restore it")


def _removal_finding(context: CheckContext, removal: Removal, reason: str, advice: str) -> Finding:
    if context.root.kind(removal.trail) == "trail":
        advice += ", or retire trails with `declog archive`"
    remedy = f"{advice}, or accept the loss with {mark_ok_hint(removal.rows[0])}."
    finding = trail_removed.on_rows(removal.rows, reason, remedy)
    if context.trailset.kind(removal.trail) == "ledger":
        finding = replace(finding, level="error")
    return replace(
        finding,
        trail=removal.trail,
        lines=(),
        fingerprint=fingerprint(trail_removed.name, *finding.rows),
        edits=tuple(Edit(removal.trail, "deleted", row, None, removal.commit) for row in removal.rows),
    )
