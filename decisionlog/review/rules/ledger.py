"""Decisions in the ledger that disagree, or that the calendar has caught up with."""

from collections.abc import Iterator

from decisionlog.ledger.conflicts import contradictions, owner_conflicts
from decisionlog.ledger.overdue import overdue as overdue_items
from decisionlog.review.finding import Finding
from decisionlog.review.rule import Rule, rule
from decisionlog.run.project import Project
from decisionlog.text import quote
from decisionlog.trail.row import Row


@rule(
    "contradiction",
    "warning",
    "Two live decisions share a tag and seem to disagree",
    title="Two decisions seem to disagree",
)
def contradiction(project: Project) -> Iterator[Finding]:
    for old, new in contradictions(project.scope.ledger, project.now.date(), project.models):
        if project.in_scope(old.row) or project.in_scope(new.row):
            reason = f"{quote(new.row.decision)} and {quote(old.row.decision)} are both live and seem opposed."
            remedy = contradiction_remedy(new.row.id, old.row.id)
            yield contradiction.on_rows(_here(project, new.row, old.row), reason, remedy)


def _here(project: Project, *rows: Row) -> list[Row]:
    """A finding points only at rows that this work tree's ledger has."""
    return [row for row in rows if row.id not in project.scope.ledger_rows_elsewhere]


def contradiction_remedy(new: str, old: str) -> str:
    return (
        f"Supersede: `declog approve {new} --supersedes {old}`. "
        f"Merge: `declog approve {new} --supersedes {old} --merge TEXT`. Or defer, and both stand."
    )


@rule("owner-conflict", "warning", "One action item was given to two owners", title="An action item has two owners")
def owner_conflict(project: Project) -> Iterator[Finding]:
    for old, new in owner_conflicts(project.scope.ledger):
        if project.in_scope(new.row):
            owners = f"{quote(old.owner)} and later to {quote(new.owner)}"
            reason = f"{quote(new.row.decision)} was given to {owners}. The later stands."
            command = f"declog assign {new.decision.row.id} ACTION --owner NAME --supersedes {old.row.id}"
            yield owner_conflict.on_rows(_here(project, new.row, old.row), reason, f"Say who has it: `{command}`.")


@rule("overdue", "warning", "An action item or a decision is past its deadline", title="A deadline has passed")
def overdue(project: Project) -> Iterator[Finding]:
    return _late(project, overdue, ("action", "deadline"))


@rule("review-due", "warning", "A decision has reached its review date", title="A decision is due for review")
def review_due(project: Project) -> Iterator[Finding]:
    return _late(project, review_due, ("review",))


@rule("stale", "warning", "A decision that is under way was not touched for 90 days", title="A decision has gone stale")
def stale(project: Project) -> Iterator[Finding]:
    return _late(project, stale, ("stale",))


def _late(project: Project, late_rule: Rule, kinds: tuple[str, ...]) -> Iterator[Finding]:
    for item in overdue_items(project.scope.ledger, project.now.date()):
        if item.kind not in kinds or not project.in_scope(item.row):
            continue
        what = quote(item.row.decision)
        if item.owner:
            what += f" (owner {quote(item.owner)})"
        remedy = f"Close it with `declog resolve {item.row.id} RESULT`"
        if item.kind != "action":
            remedy += f", or renew it with `declog approve {item.row.id} --review DATE`"
        yield late_rule.on_rows([item.row], f"{what}: {item.lateness}.", f"{remedy}.", key=f"{item.kind} {item.date}")
