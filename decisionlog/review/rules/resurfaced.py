"""Rows that bring back what a person rejected for good."""

from collections.abc import Iterator
from itertools import groupby

from decisionlog.config import Level
from decisionlog.ledger.conflicts import ResurfacedRejection, resurfaced_rejections
from decisionlog.ledger.guards import is_outright
from decisionlog.ledger.model import Decision
from decisionlog.review.finding import Finding
from decisionlog.review.rule import rule
from decisionlog.run.project import Project
from decisionlog.text import quote
from decisionlog.trail.row import Row, is_refusal

# By how the repeat was seen.
_LEVELS: dict[str, Level] = {"words": "error", "model": "warning", "similar": "note"}
_VERBS = {"words": "repeats", "model": "seems to repeat", "similar": "resembles"}


@rule(
    "resurfaced",
    "error",
    "A standing row repeats a do-not-resurface rejection made before it",
    title="Repeats something that was rejected",
    advice="Change course, and log that in a new row{superseding}.",
    answered_by="writer",
)
def resurfaced(project: Project) -> Iterator[Finding]:
    if not project.scope.ledger.do_not_resurface_rejections:
        return
    rows = _rows_to_compare(project)
    repeats = resurfaced_rejections(project.scope.ledger, [row.decision for row in rows], project.models)
    repeats = [repeat for repeat in repeats if _came_after(project, rows[repeat.text_index], repeat.rejection)]

    def group_key(repeat: ResurfacedRejection) -> tuple[str, str, str, int]:
        # Each real repeat is its own finding. Rows that only resemble one rejection share a note.
        position = repeat.text_index if repeat.blocks else -1
        return rows[repeat.text_index].trail, repeat.rejection.row.id, repeat.how, position

    for _, grouped in groupby(sorted(repeats, key=group_key), key=group_key):
        group = list(grouped)
        yield _finding([rows[repeat.text_index] for repeat in group], group[0])


def rejected_on(rejection: Decision) -> str:
    """A rejection in words: what it was, when, and why."""
    reason = quote(rejection.ruling.why, 300) if rejection.ruling.why else "no reason was recorded"
    return f"{quote(rejection.row.decision, 120)}, which was rejected on {rejection.day} ({reason})"


def _rows_to_compare(project: Project) -> list[Row]:
    ledger = project.scope.ledger
    rows = [row for trail in project.trails for row in project.standing_rows(trail)]
    rows = [row for row in rows if not is_refusal(row) and row.outcome != "reverted"]
    approved = (decision.row for decision in ledger.decisions if decision.stands and not is_outright(decision))
    rows += filter(project.in_scope, approved)
    # Comparing is the costly part, so rows that are older than every rejection are left out.
    earliest = min(rejection.ruling.time or project.now for rejection in ledger.do_not_resurface_rejections)
    return [row for row in rows if (row.time or project.now) >= earliest]


def _came_after(project: Project, row: Row, rejection: Decision) -> bool:
    """Whether the row took the idea up after it was rejected. Closing an older row does not."""
    if "resolves" in row.fields:
        row = project.trailset.chain(row)[0]
    decision = project.scope.ledger.decision(row.id)
    if decision and decision.ruling_kind == "rejected":
        return False
    # Times are to the second, but whatever stands above the rejected row came before it.
    rejected_rows = project.trailset.find(rejection.source)
    if any(other.trail == row.trail and other.line > row.line for other in rejected_rows):
        return False
    return (row.time or project.now) >= (rejection.ruling.time or project.now)


def _finding(rows: list[Row], repeat: ResurfacedRejection) -> Finding:
    rejection = repeat.rejection
    reason = f"{quote(rows[0].decision)} {_VERBS[repeat.how]} {rejected_on(rejection)} and must not resurface."
    remedy = f"Send the run back, or lift the rejection with `declog reopen {rejection.row.id} --why REASON`."
    return resurfaced.on_rows(rows, reason, remedy, level=_LEVELS[repeat.how], key=rejection.row.id)
