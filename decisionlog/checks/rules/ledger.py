"""The ledger's rules."""

from collections.abc import Iterator
from itertools import groupby

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about
from decisionlog.ledger.conflicts import ResurfacedRejection, contradictions, echoes, owner_conflicts
from decisionlog.ledger.model import Decision
from decisionlog.ledger.overdue import overdue
from decisionlog.text import quote
from decisionlog.trail.row import Row, is_refusal

_ECHO_LEVELS = {"words": "error", "model": "warning", "similar": "note"}
_LATE_RULES = {"action": "overdue", "deadline": "overdue", "review": "review-due", "stale": "stale"}


def rejected_on(rejection: Decision) -> str:
    reason = quote(rejection.ruling.why, 300) if rejection.ruling.why else "no reason was recorded"
    return f"{quote(rejection.row.decision, 120)}, which was rejected on {rejection.day} ({reason})"


def resurfaced(context: CheckContext) -> Iterator[Finding]:
    ledger = context.ledger
    if not ledger.barred:
        return
    rows = [row for trail in context.trails for row in context.rows(trail) if row.state == "standing"]
    rows = [row for row in rows if not is_refusal(row) and row.outcome != "reverted"]
    rows += [decision.row for decision in ledger.decisions if decision.stands and context.in_scope(decision.row)]
    # Comparing is the costly part, so rows older than every rejection go first.
    first = min(rejection.ruling.time or context.now for rejection in ledger.barred)
    rows = [row for row in rows if (row.time or context.now) >= first]
    found = echoes(ledger, [row.decision for row in rows], context.models)
    found = [echo for echo in found if _since(context, rows[echo.at], echo.rejection)]

    def cause(echo: ResurfacedRejection) -> tuple[str, str, str, int]:
        return rows[echo.at].trail, echo.rejection.row.id, echo.how, echo.at if echo.blocks else -1

    for _, group in groupby(sorted(found, key=cause), key=cause):
        alike = list(group)
        row, rejection, how = rows[alike[0].at], alike[0].rejection, alike[0].how
        verb = {"words": "repeats", "model": "seems to repeat", "similar": "resembles"}[how]
        reason = f"{quote(row.decision)} {verb} {rejected_on(rejection)} and must not resurface."
        remedy = f"Supersede the row, or have a person run `declog reopen {rejection.row.id} --why REASON`."
        level, key = _ECHO_LEVELS[how], rejection.row.id
        yield about("resurfaced", [rows[echo.at] for echo in alike], reason, remedy, level=level, key=key)


def _since(context: CheckContext, row: Row, rejection: Decision) -> bool:
    """Whether the row took the idea up after it was rejected. Closing an older row does not."""
    if "resolves" in row.fields:
        row = context.trailset.chain(row)[0]
    ruled = context.ledger.decision(row.id)
    if ruled and ruled.ruling_kind == "rejected":
        return False
    # Times are to the second, but whatever stands above the rejected row came before it.
    if any(other.trail == row.trail and other.line > row.line for other in context.trailset.find(rejection.source)):
        return False
    return (row.time or context.now) >= (rejection.ruling.time or context.now)


def contradicted(context: CheckContext) -> Iterator[Finding]:
    for old, new in contradictions(context.ledger, context.now.date(), context.models):
        if context.in_scope(old.row) or context.in_scope(new.row):
            reason = f"{quote(new.row.decision)} and {quote(old.row.decision)} are both live and seem opposed."
            yield about("contradiction", [new.row, old.row], reason, contradiction_remedy(new.row.id, old.row.id))


def contradiction_remedy(new: str, old: str) -> str:
    return (
        f"Supersede: `declog approve {new} --supersedes {old}`. "
        f"Merge: `declog approve {new} --supersedes {old} --merge TEXT`. Or defer, and both stand."
    )


def two_owners(context: CheckContext) -> Iterator[Finding]:
    for old, new in owner_conflicts(context.ledger):
        if context.in_scope(new.row):
            owners = f"{quote(old.owner)} and later to {quote(new.owner)}"
            reason = f"{quote(new.row.decision)} was given to {owners}. The later stands."
            remedy = (
                f"Say who has it: `declog assign {new.decision.row.id} ACTION --owner NAME --supersedes {old.row.id}`."
            )
            yield about("owner-conflict", [new.row, old.row], reason, remedy)


def late(context: CheckContext) -> Iterator[Finding]:
    for item in overdue(context.ledger, context.now.date()):
        if context.in_scope(item.row):
            owner = f" (owner {quote(item.owner)})" if item.owner else ""
            close, renew = f"`declog resolve {item.row.id} RESULT`", f"`declog approve {item.row.id} --review DATE`"
            remedy = f"Close it with {close}" + ("." if item.kind == "action" else f", or renew it with {renew}.")
            reason = f"{quote(item.row.decision)}{owner}: {item.lateness}."
            yield about(_LATE_RULES[item.kind], [item.row], reason, remedy, key=f"{item.kind} {item.date}")
