"""Rows that were edited, moved, deleted or lost after git, a reviewer or the journal had them."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.config import Level
from decisionlog.review.finding import Finding, mark_ok_hint
from decisionlog.review.rule import Rule, rule
from decisionlog.review.rules.kept_output import changed_by_branch
from decisionlog.run.briefs import brief_path, committed_brief, kept_brief
from decisionlog.run.edited_rows import SINCE_LOGGED, DatedEdit, when_committed
from decisionlog.run.history.row_edits import RowEdit, differences
from decisionlog.run.history.trail_history import Removal
from decisionlog.run.losses import Loss
from decisionlog.run.project import Project
from decisionlog.text import listing, plural, quote
from decisionlog.trail.cells import fingerprint
from decisionlog.trail.row import Row, output_hashes

_VERBS = {"moved": "reordered", "deleted": "deleted", "changed": "edited", "result": "edited"}


@rule(
    "rewritten",
    "error",
    "A row or a brief was edited after it was logged, or reordered or deleted once committed or marked",
    title="A row was changed after it was logged",
    advice="Never edit a row. Log the correction as a new row{superseding}.",
    outlives_run=True,
)
def rewritten(project: Project) -> Iterator[Finding]:
    edits = [(edit, when) for edit, when in project.row_edits.all if not _only_closes_row(project, edit)]
    yield from _edit_findings(project, rewritten, edits, "superseded the row")
    yield from _altered_briefs(project)


def _altered_briefs(project: Project) -> Iterator[Finding]:
    """One that was never committed may rightly be absent, since only the machine that recorded it has it."""
    resolver = project.resolver
    for run in project.runs.all:
        row = run.brief_row
        if not (row and run.is_here and project.trailset.covers(row.trail) and (path := brief_path(resolver, row))):
            continue
        data = kept_brief(resolver, row)
        is_there = data is not None if project.tree.branch else os.path.lexists(project.root.path / path)
        if is_there and not output_hashes(row).match(data or b""):
            what = "was edited after it was recorded"
        elif not is_there and committed_brief(resolver, row):
            what = "was committed and then deleted"
        else:
            continue
        if project.in_scope(row) or path in changed_by_branch(project):
            remedy = "Put it back as it was. To ask for something else, record a new brief with `declog brief`."
            key = fingerprint((data or b"").hex())
            finding = rewritten.on_rows([row], f"The brief {path} {what}.", remedy, key=key)
            yield replace(finding, title="The brief was changed", advice="Put the brief back as it was.")


@rule(
    "result-edited",
    "warning",
    "As `rewritten`, but only a trail row's `result` changed",
    title="A result was changed after it was logged",
    advice="Never edit a row. Close it with `declog resolve`.",
)
def result_edited(project: Project) -> Iterator[Finding]:
    edits = [(edit, when) for edit, when in project.row_edits.all if _only_closes_row(project, edit)]
    return _edit_findings(project, result_edited, edits, "used `declog resolve`")


def _only_closes_row(project: Project, edit: RowEdit) -> bool:
    # In the ledger and in marks, the result is the ruling itself.
    return edit.kind == "result" and project.root.kind(edit.trail) == "trail"


def _edit_findings(project: Project, edit_rule: Rule, edits: list[DatedEdit], instead: str) -> Iterator[Finding]:
    """One finding for each trail and commit."""
    groups: dict[tuple[str, str], list[RowEdit]] = {}
    for edit, when in edits:
        groups.setdefault((edit.trail, when), []).append(edit)
    times_seen: Counter[str] = Counter()
    for (trail, when), group in groups.items():
        # No commit goes into the fingerprint, so a mark outlives a rebase. The same edit made again is a new finding.
        key = " ".join(f"{edit.old.id}>{edit.new.id if edit.new else ''}" for edit in group)
        times_seen[key] += 1
        rows = [_row_now(project, edit) for edit in group]
        remedy = f"The run should have {instead}. If the edit is harmless, accept it with {mark_ok_hint(rows[0])}."
        ids = [row.id for row in rows] + [edit.old.id for edit in group]
        # Nobody had relied on a row that only the journal had, so its edit is no error.
        level: Level = "warning" if when == SINCE_LOGGED else edit_rule.level
        yield replace(
            edit_rule.on_rows(rows, _reason(group, when), remedy, level=level),
            trail=trail,
            rows=tuple(dict.fromkeys(ids)),
            fingerprint=fingerprint(edit_rule.name, key, str(times_seen[key])),
            edits=tuple(group),
        )


def _row_now(project: Project, edit: RowEdit) -> Row:
    """The edited row as the trail has it today, or as it was if it is gone."""
    for version in filter(None, (edit.new, edit.old)):
        for row in project.trailset.find(version.id):
            if row.trail == edit.trail:
                return row
    return edit.old


def _reason(edits: list[RowEdit], when: str) -> str:
    subject = "A row was" if len(edits) == 1 else f"{len(edits):,} rows were"
    verbs = " or ".join(dict.fromkeys(_VERBS[edit.kind] for edit in edits))
    if len(edits) > 1:
        when = when.replace("it was", "they were")
    if all(edit.undone for edit in edits):
        when += " (and later restored)"
    return f"{subject} {verbs} {when}: {listing([_describe(edit) for edit in edits])}."


def _describe(edit: RowEdit) -> str:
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
    outlives_run=True,
)
def trail_removed(project: Project) -> Iterator[Finding]:
    for removal in project.scope.history.removals:
        reason = (
            f"The whole file, with {plural(len(removal.rows), 'row')}, was deleted {when_committed(removal.commit)}."
        )
        source = f"{removal.commit[:7]}^" if removal.commit else "HEAD"
        advice = f"Restore it from {source}"
        if os.path.lexists(project.root.path / removal.trail):
            show = f"`git show {shlex.quote(f'{source}:./{removal.trail}')}`"
            advice = f"A new file has its name, so do not restore over it. Read the lost rows with {show}"
        yield _removal_finding(project, removal, reason, advice)
    for removal in project.row_edits.removals_since_marked():
        reason = f"The whole file is gone, though a reviewer had marked {plural(len(removal.rows), 'row')} in it."
        yield _removal_finding(project, removal, reason, "Restore it")


def _removal_finding(project: Project, removal: Removal, reason: str, advice: str) -> Finding:
    if project.root.kind(removal.trail) == "trail":
        advice += ", or retire trails with `declog archive`"
    remedy = f"{advice}, or accept the loss with {mark_ok_hint(removal.rows[0])}."
    finding = trail_removed.on_rows(removal.rows, reason, remedy)
    if project.trailset.kind(removal.trail) == "ledger":
        finding = replace(finding, level="error")
    return replace(
        finding,
        trail=removal.trail,
        lines=(),
        fingerprint=fingerprint(trail_removed.name, *finding.rows),
        edits=tuple(RowEdit(removal.trail, "deleted", row, None, removal.commit) for row in removal.rows),
    )


@rule(
    "rows-lost",
    "warning",
    "Rows that a writer acknowledged on this branch are no longer in their trail",
    title="Logged rows are gone from the trail",
    advice="Run `declog restore`.",
    outlives_run=True,
)
def rows_lost(project: Project) -> Iterator[Finding]:
    for loss in project.losses:
        if not loss.rows:
            continue
        finding = rows_lost.on_rows(loss.rows, _loss_reason(loss), "")
        restore = f"`declog restore {shlex.quote(loss.trail.name)}`"
        accept = f"`declog mark {finding.fingerprint} ok`"
        remedy = f"{restore} appends them again. Or accept the loss with {accept}."
        yield replace(finding, remedy=remedy, lines=_lines(project, loss))


def _loss_reason(loss: Loss) -> str:
    count = plural(len(loss.rows), "logged row")
    decisions = listing([quote(row.decision) for row in loss.rows])
    if loss.trail.orphaned:
        return f"The worktree {quote(loss.trail.file.worktree)} was removed with {count}: {decisions}."
    if loss.trail.is_gone:
        return f"The file is gone, and only the journal has {count}: {decisions}."
    return f"The trail no longer has {count}: {decisions}."


def _lines(project: Project, loss: Loss) -> tuple[int, ...]:
    """Where the rows are shown, if their trail is being read from the journal."""
    shown = project.trailset.by_name.get(loss.trail.name)
    ids = {row.id for row in loss.rows}
    return tuple(row.line for row in shown.rows if row.id in ids) if shown else ()
