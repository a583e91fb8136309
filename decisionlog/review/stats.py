"""Figures on decisions, and rows as a data frame. The only user of pandas."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from decisionlog.ledger.final_outcome import decisions_among, final_outcome
from decisionlog.ledger.model import ActionItem
from decisionlog.run.project import Project
from decisionlog.trail.fields import RATINGS, confidence
from decisionlog.trail.filters import Filters
from decisionlog.trail.outcome import OUTCOMES
from decisionlog.trail.row import STATES, Row, field, field_items

_TEXT = ("id", "trail", "ts", "phase", "decision", "why", "evidence", "result")
_NESTED = ("fields", "extra", "supersedes", "superseded_by", "maybe_supersedes")

Data = dict[str, Any]
_BANDS = {"low": 0.5, "medium": 0.8, "high": 1.01}  # each band's upper bound, not included


def categories(values: Sequence[str], known: Sequence[str]) -> "pd.Categorical[object]":
    return pd.Categorical([value if value in known else None for value in values], categories=list(known))


def to_frame(rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **{name: pd.Series([getattr(row, name) for row in rows], dtype="string") for name in _TEXT},
            "line": pd.Series([row.line for row in rows], dtype="int64"),
            "time": pd.Series([row.time for row in rows], dtype="datetime64[us, UTC]"),
            "outcome": categories([row.outcome for row in rows], OUTCOMES),
            "state": categories([row.state for row in rows], STATES),
            "rating": categories([field(row, "rating") for row in rows], RATINGS),
            "confidence": pd.Series([confidence(field(row, "confidence")) for row in rows], dtype="float64"),
            **{
                name: pd.Series([field(row, name) or None for row in rows], dtype="string")
                for name in ("type", "owner", "agent", "run")
            },
            "tags": pd.Series([field_items(row, "tags") for row in rows], dtype=object),
            **{name: pd.Series([getattr(row, name) for row in rows], dtype=object) for name in _NESTED},
        }
    )


def measure(project: Project, unfiltered: Sequence[Row], filters: Filters) -> Data:
    rows = filters.apply(unfiltered)
    frame = _decisions(project, decisions_among(project.trailset, project.scope.ledger, rows))
    waits = frame["wait"].dropna()
    return {
        **_tally(frame),
        "by_phase": _by(frame, "phase"),
        "by_tag": _by(frame.explode("tags"), "tags"),
        "by_agent": _by(frame, "agent"),
        "by_week": _by(frame, "week"),
        "time_to_resolve": {
            "resolved": len(waits),
            "median_seconds": float(waits.median()) if len(waits) else None,
            "p90_seconds": float(waits.quantile(0.9)) if len(waits) else None,
        },
        "evidence": _evidence(project, [row for row in rows if project.trailset.kind(row.trail) == "trail"]),
        "actions_by_owner": _by_owner(_selected_actions(project, unfiltered, filters)),
        "calibration": _calibration(frame),
    }


def _decisions(project: Project, rows: list[Row]) -> pd.DataFrame:
    """One line a decision, with the outcome and rating that its resolutions gave it."""
    trailset = project.trailset
    ends = [final_outcome(trailset, project.scope.ledger, row) for row in rows]
    frame = to_frame(rows).assign(
        outcome=categories([end.outcome for end in ends], OUTCOMES),
        rating=categories([end.rating for end in ends], RATINGS),
    )
    # Repeating a row only updates it; a reversal puts a different decision in its place.
    replaced = [
        any(other.decision != row.decision and "resolves" not in other.fields for other in trailset.later(row))
        for row in rows
    ]
    closed = pd.Series([end.closing.time if end.closing else None for end in ends], dtype="datetime64[us, UTC]")
    rated = frame["rating"].astype(object).map({"good": 1.0, "neutral": 0.5, "bad": 0.0})
    reversed_ = pd.Series(replaced, dtype=bool) | (frame["outcome"] == "reverted")
    ended = frame["outcome"].astype(object).map({"pass": 1.0, "fail": 0.0}).astype(float).mask(reversed_, 0.0)
    return frame.assign(
        reversed=reversed_,
        wait=(closed - frame["time"]).dt.total_seconds().clip(lower=0),
        week=frame["time"].dt.strftime("%G-W%V"),
        success=rated.astype(float).fillna(ended),
    )


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


def _tally(frame: pd.DataFrame) -> Data:
    return {
        "decisions": len(frame),
        "outcomes": {name: int(n) for name, n in frame["outcome"].value_counts(sort=False).items()},
        "ratings": {name: int(n) for name, n in frame["rating"].value_counts(sort=False).items()},
        "reversal_rate": _share(frame["reversed"].sum(), len(frame)),
    }


def _by(frame: pd.DataFrame, column: str) -> dict[str, Data]:
    return {str(name): _tally(group) for name, group in frame.groupby(column) if name != ""}


def _evidence(project: Project, rows: Sequence[Row]) -> Data:
    project.resolver.prefetch(rows)
    seen = Counter(found.status for row in rows for found in project.resolver.evidence(row))
    there = seen["found"] + seen["changed"]
    statuses = {name: seen[name] for name in ("found", "changed", "local", "missing", "unchecked")}
    return statuses | {"share_resolving": _share(there, there + seen["missing"])}


def _selected_actions(project: Project, rows: Sequence[Row], filters: Filters) -> list[ActionItem]:
    """The action items that the filters select, by their own row or by their decision's.

    The owner filter means the item's owner, whoever owns the decision.
    """
    selected = {row.id for row in filters._replace(owner=()).apply(rows)}
    owners = Filters(owner=filters.owner)
    actions = []
    for action in project.scope.ledger.actions.values():
        decision = action.decision
        current = action.done or (action.is_open and decision.stands)
        ids = (action.row.id, decision.row.id, decision.source)
        if current and owners.admits(action.row) and not selected.isdisjoint(ids):
            actions.append(action)
    return actions


def _by_owner(actions: Sequence[ActionItem]) -> dict[str, Data]:
    frame = pd.DataFrame({"owner": [a.owner or "(nobody)" for a in actions], "done": [bool(a.done) for a in actions]})
    return {
        str(owner): {"assigned": len(done), "completed": int(done.sum()), "share": _share(done.sum(), len(done))}
        for owner, done in frame.groupby("owner")["done"]
    }


def _calibration(frame: pd.DataFrame) -> dict[str, Data]:
    """Stated confidence beside success: by the rating where there is one, else by the outcome."""
    judged = frame.dropna(subset=["confidence", "success"])
    bands = pd.cut(judged["confidence"], [0, *_BANDS.values()], labels=list(_BANDS), right=False)
    return {
        str(band): {
            "decisions": len(group),
            "stated": _share(group["confidence"].sum(), len(group)),
            "turned_out_well": _share(group["success"].sum(), len(group)),
        }
        for band, group in judged.groupby(bands, observed=True)
    }
