"""Timestamps that cannot be true."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from decisionlog.checks.context import CheckContext
from decisionlog.checks.finding import Finding, about
from decisionlog.evidence.resolver import pointers_of
from decisionlog.git.log import describe
from decisionlog.text import quote
from decisionlog.trail.row import Row
from decisionlog.trail.times import is_exact, span

_REMEDY = "Let log.sh or `declog log` stamp rows, and supersede any whose time matters."


def _slack(row: Row) -> timedelta:
    """Clocks drift, and a time with no zone, or a bare date, says less."""
    return timedelta(minutes=5) if is_exact(row.ts) else timedelta(hours=14 if ":" in row.ts else 38)


def impossible_times(context: CheckContext) -> Iterator[Finding]:
    repo = context.repo
    for trail in context.trails:
        dated = [(row, time) for row in context.rows(trail) if row.state == "standing" and (time := row.time)]
        cited = {
            row: [sha for p in pointers_of(row) if p.kind == "commit" and (sha := repo.commit(p.target))]
            for row, _ in (dated if repo else ())
            if repo
        }
        shas = {context.history.added.get(row.id) for row in cited}.union(*cited.values())
        known = describe(repo, filter(None, shas)) if repo else {}
        causes: dict[str, list[tuple[Row, str]]] = {}
        for row, time in dated:
            holder = known.get(context.history.added.get(row.id, ""))
            ahead = time - (max(holder.committed, holder.authored) if holder else context.now)
            if ahead > timedelta() and ahead > _slack(row):
                what = f"after commit {holder.sha[:7]}, which holds it" if holder else "in the future"
                causes.setdefault("late", []).append((row, f"is dated {span(ahead)} {what}"))
            newest = max((known[sha] for sha in cited.get(row, ())), key=lambda c: c.authored, default=None)
            if newest and newest.authored > time and newest.authored - time > _slack(row):
                what = f"cites commit {newest.sha[:7]}, authored {span(newest.authored - time)} after it"
                causes.setdefault("early", []).append((row, what))
        for cause, found in causes.items():
            rows = [row for row, _ in found]
            yield about("time", rows, f"The row {found[0][1]}{_and_more(rows)}.", _REMEDY, key=cause)


def disorder(context: CheckContext) -> Iterator[Finding]:
    for trail in context.trails:
        rows = [row for row in context.rows(trail) if row.state == "standing"]
        dated = [(row, time) for row in rows if (time := row.time) and ":" in row.ts]
        # Concurrent writers stamp a row a moment before they append it.
        backwards = [row for (_, before), (row, time) in pairwise(dated) if before - time > timedelta(seconds=10)]
        if backwards:
            reason = f"The row is dated before the one above it{_and_more(backwards)}."
            yield about("time", backwards, reason, _REMEDY, level="note", key="backwards")
        if unreadable := [row for row in rows if row.ts and not row.time]:
            cause = "could be day-first or month-first" if "/" in unreadable[0].ts else "cannot be read as a time"
            reason = f"{quote(unreadable[0].ts)} {cause}{_and_more(unreadable)}."
            yield about("time", unreadable, reason, _REMEDY, level="note", key="unreadable")


def _and_more(rows: list[Row]) -> str:
    return f" (and {len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
