"""Decisions in the ledger that disagree, or that the calendar has caught up with."""

from collections.abc import Iterator

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding
from decisionlog.checks.rule import Rule, rule
from decisionlog.ledger.conflicts import contradictions, owner_conflicts
from decisionlog.ledger.overdue import overdue as overdue_items
from decisionlog.text import quote
from decisionlog.trail.row import Row


@rule(
    "contradiction",
    "warning",
    "Two live decisions share a tag and seem to disagree",
    title="Two decisions seem to disagree",
)
def contradiction(context: CheckContext) -> Iterator[Finding]:
    for old, new in contradictions(context.ledger, context.now.date(), context.models):
        if context.in_scope(old.row) or context.in_scope(new.row):
            reason = f"{quote(new.row.decision)} and {quote(old.row.decision)} are both live and seem opposed."
            remedy = contradiction_remedy(new.row.id, old.row.id)
            yield contradiction.on_rows(_here(context, new.row, old.row), reason, remedy)


def _here(context: CheckContext, *rows: Row) -> list[Row]:
    """A finding points only at rows that this work tree's ledger has."""
    return [row for row in rows if row.id not in context.ledger_rows_elsewhere]


def contradiction_remedy(new: str, old: str) -> str:
    return (
        f"Supersede: `declog approve {new} --supersedes {old}`. "
        f"Merge: `declog approve {new} --supersedes {old} --merge TEXT`. Or defer, and both stand."
    )


@rule("owner-conflict", "warning", "One action item was given to two owners", title="An action item has two owners")
def owner_conflict(context: CheckContext) -> Iterator[Finding]:
    for old, new in owner_conflicts(context.ledger):
        if context.in_scope(new.row):
            owners = f"{quote(old.owner)} and later to {quote(new.owner)}"
            reason = f"{quote(new.row.decision)} was given to {owners}. The later stands."
            command = f"declog assign {new.decision.row.id} ACTION --owner NAME --supersedes {old.row.id}"
            yield owner_conflict.on_rows(_here(context, new.row, old.row), reason, f"Say who has it: `{command}`.")


@rule("overdue", "warning", "An action item or a decision is past its deadline", title="A deadline has passed")
def overdue(context: CheckContext) -> Iterator[Finding]:
    return _late(context, overdue, ("action", "deadline"))


@rule("review-due", "warning", "A decision has reached its review date", title="A decision is due for review")
def review_due(context: CheckContext) -> Iterator[Finding]:
    return _late(context, review_due, ("review",))


@rule("stale", "warning", "A decision that is under way was not touched for 90 days", title="A decision has gone stale")
def stale(context: CheckContext) -> Iterator[Finding]:
    return _late(context, stale, ("stale",))


def _late(context: CheckContext, late_rule: Rule, kinds: tuple[str, ...]) -> Iterator[Finding]:
    for item in overdue_items(context.ledger, context.now.date()):
        if item.kind not in kinds or not context.in_scope(item.row):
            continue
        what = quote(item.row.decision)
        if item.owner:
            what += f" (owner {quote(item.owner)})"
        remedy = f"Close it with `declog resolve {item.row.id} RESULT`"
        if item.kind != "action":
            remedy += f", or renew it with `declog approve {item.row.id} --review DATE`"
        yield late_rule.on_rows([item.row], f"{what}: {item.lateness}.", f"{remedy}.", key=f"{item.kind} {item.date}")
