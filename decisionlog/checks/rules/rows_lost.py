"""Rows that the journal has and their trail no longer does."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.checks.finding import Finding
from decisionlog.checks.project import Project
from decisionlog.checks.rule import rule
from decisionlog.history.losses import Loss
from decisionlog.text import listing, plural, quote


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
