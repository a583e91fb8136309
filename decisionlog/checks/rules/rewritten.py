"""Rows that were edited, moved or deleted after git or a reviewer had seen them."""

from collections import Counter
from collections.abc import Iterator

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, accept, fingerprint
from decisionlog.checks.rules.edits_since_mark import edits_since_marked, removals_since_marked
from decisionlog.config import RULES
from decisionlog.history.row_edits import Edit, differences
from decisionlog.text import listing, plural, quote
from decisionlog.trail.row import Row


def rewritten(context: CheckContext) -> Iterator[Finding]:
    edits = context.history.edits
    known = {edit.old.id for edit in edits} | {row.id for gone in context.history.removals for row in gone.rows}
    marked = [edit for edit in edits_since_marked(context) if edit.old.id not in known]
    groups: dict[tuple[str, str, str], list[Edit]] = {}
    for edit, when in [(edit, _when(edit.commit)) for edit in edits] + [(e, "since it was marked") for e in marked]:
        # In the ledger and in marks, the result is the ruling itself.
        light = edit.kind == "result" and context.root.kind(edit.trail) == "trail"
        groups.setdefault(("result-edited" if light else "rewritten", edit.trail, when), []).append(edit)
    seen: Counter[str] = Counter()
    for (rule, trail, when), group in groups.items():
        # No commit goes into the fingerprint, so a mark outlives a rebase; a repeat of the edit is new.
        key = " ".join(f"{edit.old.id}>{edit.new.id if edit.new else ''}" for edit in group)
        seen[key] += 1
        yield _finding(context, rule, trail, when, group, fingerprint(rule, key, str(seen[key])))


def _when(commit: str | None) -> str:
    return f"in commit {commit[:7]}" if commit else "since the last commit"


def _finding(context: CheckContext, rule: str, trail: str, when: str, edits: list[Edit], mark: str) -> Finding:
    def current(edit: Edit) -> Row:
        found = [row for side in (edit.new, edit.old) if side for row in context.trailset.find(side.id)]
        return next((row for row in found if row.trail == trail), edit.old)

    rows = [current(edit) for edit in edits]
    lead = "A row was" if len(edits) == 1 else f"{len(edits):,} rows were"
    verbs = {"moved": "reordered", "deleted": "deleted"}
    what = " or ".join(dict.fromkeys(verbs.get(edit.kind, "edited") for edit in edits))
    undone = " (and later restored)" if all(edit.undone for edit in edits) else ""
    reason = f"{lead} {what} {when}{undone}: {listing([_describe(edit) for edit in edits])}."
    advice = "close a row with `declog resolve`" if rule == "result-edited" else "correct a row by superseding it"
    remedy = f"Trails are append-only: {advice}. A reviewer accepts this one with {accept(rows[0])}."
    ids = dict.fromkeys([row.id for row in rows] + [edit.old.id for edit in edits])
    lines = tuple(row.line for row in rows)
    return Finding(rule, RULES[rule], trail, lines, tuple(ids), reason, remedy, mark, edits=tuple(edits))


def _describe(edit: Edit) -> str:
    changes = differences(edit.old, edit.new) if edit.new else []
    if changes:
        return " and ".join(f"{name} was {quote(old, 120)}, now {quote(new, 120)}" for name, old, new in changes[:4])
    result = f" with result {quote(edit.old.result)}" if edit.old.result and not edit.new else ""
    unseen = ", in its why or evidence" if edit.kind == "changed" else ""
    return f"{quote(edit.old.decision)} (id {edit.old.id}){result}{unseen}"


def removed(context: CheckContext) -> Iterator[Finding]:
    in_git = context.history.removals
    for removal in (*in_git, *removals_since_marked(context)):
        trail, rows, commit = removal
        ids = tuple(row.id for row in rows)
        level = "error" if context.trailset.kind(trail) == "ledger" else "warning"
        if removal in in_git:
            reason = f"The whole file, with {plural(len(rows), 'row')}, was deleted {_when(commit)}."
            restore = f"Restore it from {commit[:7] + '^' if commit else 'HEAD'}"
        else:
            reason = f"The whole file is gone, though a reviewer had marked {plural(len(rows), 'row')} in it."
            restore = "Restore it"
        instead = ", or retire trails with `declog archive`" if context.root.kind(trail) == "trail" else ""
        remedy = f"{restore}{instead}. A reviewer accepts this with {accept(rows[0])}."
        edits = tuple(Edit(trail, "deleted", row, None, commit) for row in rows)
        mark = fingerprint("trail-removed", *ids)
        yield Finding("trail-removed", level, trail, (), ids, reason, remedy, mark, edits=edits)
