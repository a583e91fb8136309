"""Rows, findings and decisions as JSON, for programs."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from decisionlog.render.decision_facts import current_actions, rationale, rejected_alternatives
from decisionlog.review.worth_reading import worth_reading
from decisionlog.trail.row import Row
from decisionlog.trail.times import stamp

if TYPE_CHECKING:
    from decisionlog.actions.inbox import WaitingRun
    from decisionlog.ledger.model import ActionItem, Decision
    from decisionlog.ledger.overdue import OverdueItem
    from decisionlog.ledger.points import Point
    from decisionlog.ledger.recall import Recalled
    from decisionlog.review.finding import Finding
    from decisionlog.review.review import Review
    from decisionlog.review.verdict import Verdict
    from decisionlog.review.waiting import Waiting
    from decisionlog.run.runs import Run

ROW_KEYS = (
    *("id", "trail", "line", "ts", "time", "phase", "decision", "why", "evidence", "result", "fields"),
    *("extra", "outcome", "state", "supersedes", "superseded_by", "maybe_supersedes"),
)
_FINDING_KEYS = (
    "rule",
    "title",
    "level",
    "trail",
    "lines",
    "rows",
    "message",
    "fingerprint",
    "cleared",
    "path",
    "finished",
)


def row_data(row: Row) -> dict[str, object]:
    return {key: getattr(row, key) for key in ROW_KEYS} | {"time": stamp(row.time) if row.time else None}


def recalled_data(row: "Recalled") -> dict[str, object]:
    keys = ("score", "rating", "resolution", "reverted_because", "rejected", "ruling")
    return row_data(row) | {key: getattr(row, key) for key in keys}


def finding_data(finding: "Finding") -> dict[str, object]:
    return {key: getattr(finding, key) for key in _FINDING_KEYS}


def verdict_data(verdict: "Verdict") -> dict[str, object]:
    return {"state": verdict.state, "reasons": list(verdict.reasons)}


def run_data(review: "Review", run: "Run") -> dict[str, object]:

    return {
        "trail": review.project.tree.name(run.last.trail),
        "branch": run.branch or None,
        "status": review.status_of(run),
        "rows": len(run.rows),
        "outcome": run.outcome,
        "goal": run.goal.wording if run.goal else None,
        "ending": run.ending(),
        "verdict": verdict_data(review.verdict_of(run)),
    }


def inbox_data(
    runs: list["WaitingRun"], problems: list[str], proposals: dict[Path, list["Waiting"]]
) -> dict[str, object]:
    left = [{"root": str(root)} | _waiting_data(each, each.row.trail) for root in proposals for each in proposals[root]]
    return {"runs": list(map(_waiting_run_data, runs)), "problems": problems, "proposals": left}


def _waiting_run_data(run: "WaitingRun") -> dict[str, object]:
    place = {"root": str(run.root), "trail": run.trail, "branch": run.branch or None}
    waiting = [_waiting_data(each, run.trail) for each in run.waiting]
    return place | {"status": run.status, "goal": run.goal, "verdict": verdict_data(run.verdict), "waiting": waiting}


def _waiting_data(waiting: "Waiting", trail: str) -> dict[str, object]:
    return {"kind": waiting.kind, "trail": trail, "row": waiting.row.id, "text": waiting.text}


def facts_data(review: "Review") -> dict[str, object]:
    """The keys that `check` and `report` share."""
    from decisionlog.review.first_screen import FirstScreen  # `show --json` does without the rules

    results = review.trees
    claims = (
        {"trail": each.project.tree.name(row.trail), "line": row.line, "row": row.id, "basis": basis, "detail": detail}
        for each in results
        for row, basis, detail, _ in each.facts.claims.values()
    )
    changes = [
        file._asdict() | {"path": each.project.tree.name(file.path)}
        for each in results
        for file in each.facts.changed_files
    ]
    diff_facts = [
        fact._asdict() | {"path": each.project.tree.name(fact.path)}
        for each in results
        for fact in each.facts.diff_facts()
    ]
    to_read = dict.fromkeys(sentence for each in results for sentence in _worth_reading_data(each))
    points = [data for each in results for data in _points_data(each)]
    proof = _proof_data(review)
    asks = [
        {"text": ask.text, "state": ask.state, "rows": [row.id for row in ask.rows]}
        for each in results
        for ask in each.asks
    ]
    waiting = [
        _waiting_data(item, each.tree.name(item.row.trail)) for each in results for item in FirstScreen(each).waiting
    ]
    return {
        "claims": claims,
        "changes": changes,
        "diff_facts": diff_facts,
        "proof": proof,
        "asks": asks,
        "worth_reading": list(to_read),
        "points": points,
        "waiting": waiting,
    }


def _proof_data(review: "Review") -> dict[str, object]:
    proofs = [(each.tree.name, proof) for each in review.trees for proof in each.proofs]
    changes = [
        {"path": name(change.path), "lines": change.lines, "name": change.name, "state": state, "tests": tests}
        for name, proof in proofs
        for change, (state, tests, _) in proof.changes.items()
    ]
    to_read = [
        {"path": name(path), "lines": [first, last], "why": why}
        for name, proof in proofs
        for path, first, last, why in proof.to_read
    ]
    return {
        "changes": changes,
        "to_read": to_read,
        "lines_to_read": sum(proof.line_counts[0] for _, proof in proofs),
        "changed_lines": sum(proof.line_counts[1] for _, proof in proofs),
        "faults_planted": sum(proof.trials.faults_planted for _, proof in proofs),
    }


def _worth_reading_data(review: "Review") -> Iterator[str]:
    section = worth_reading(review.open, review.facts)
    for finding in map(review.located, section.findings):
        yield f"{finding.trail}:{finding.lines[0]}: {finding.reason}"
    yield from section.commands


def _points_data(review: "Review") -> Iterator[object]:
    """The models' open flags, then what they said against open findings."""
    name = review.project.tree.name
    false_alarms = [point for finding in review.open for point in review.false_alarms(finding)]
    for point in (*review.model_flags, *false_alarms):
        yield _point_data(point) | {"trail": name(point.trail), "path": name(point.path)}


def _point_data(point: "Point") -> dict[str, object]:
    return {
        "id": point.id,
        "kind": point.kind,
        "model": point.model,
        "line": point.row.line if point.row else None,
        "row": point.row.id if point.row else None,
        "finding": point.target if point.kind == "false-alarm" else None,
        "quote": point.quote,
        "why": point.why,
    }


def check_data(review: "Review", *, cleared: bool = False) -> dict[str, object]:
    """All of `declog check --json`. `cleared` also lists the findings that a reviewer cleared."""
    results = review.trees
    return {
        "verdict": verdict_data(review.verdict),
        "findings": [finding_data(finding) for finding in review.everywhere(cleared=cleared)],
        "evidence": (evidence for each in results for evidence in evidence_data(each)),
        "runs": [run_data(each, run) for each in results for run in each.all_runs],
        **facts_data(review),
    }


def evidence_data(review: "Review") -> Iterator[dict[str, object]]:
    project = review.project
    rows = (row for trail in project.trails for row in project.rows(trail))
    for row in rows:
        for evidence in review.previews.evidence(row):
            yield {
                "trail": project.tree.name(row.trail),
                "line": row.line,
                "row": row.id,
                "kind": evidence.pointer.kind,
                "text": evidence.pointer.text,
                "status": evidence.status,
                "detail": evidence.detail,
            }


def decision_data(decision: "Decision", today: date) -> dict[str, object]:
    status = decision.status(today)
    latest = decision.completion or decision.ruling
    return row_data(decision.row) | {
        "why": rationale(decision),
        "result": latest.result,
        "outcome": latest.outcome,
        "fields": decision.fields,
        "state": status,
        "status": status,
        "source": decision.source,
        "owner": decision.get("owner") or None,
        "tags": decision.each("tags"),
        "do_not_resurface": decision.do_not_resurface,
        "supersedes": [other.row.id for other in decision.supersedes],
        "superseded_by": [other.row.id for other in decision.superseded_by],
        "actions": [_action_data(action) for action in current_actions(decision)],
        "rejected": [_rejected_data(other) for other in rejected_alternatives(decision)],
    }


def _action_data(action: "ActionItem") -> dict[str, object]:
    return {
        "id": action.row.id,
        "action": action.row.decision,
        "owner": action.owner,
        "due": action.due and str(action.due),
        "done": action.done is not None,
        "result": action.done.result if action.done else None,
    }


def _rejected_data(decision: "Decision") -> dict[str, object]:
    return {
        "id": decision.row.id,
        "decision": decision.row.decision,
        "why": rationale(decision),
        "do_not_resurface": decision.do_not_resurface,
    }


def overdue_data(item: "OverdueItem") -> dict[str, object]:
    return {
        "kind": item.kind,
        "id": item.row.id,
        "decision": item.row.decision,
        "owner": item.owner or None,
        "date": str(item.date),
        "days_late": item.days,
    }


def json_lines(document: dict[str, object]) -> Iterator[str]:
    """One object, with a line for each member of a list, so that a long one streams.

    Everything is ASCII, which keeps control characters away from a terminal.
    """
    yield "{"
    for number, (key, value) in enumerate(document.items(), 1):
        comma = "," if number < len(document) else ""
        if isinstance(value, list | Iterator):
            # Each line waits for the next item, which shows whether it needs a comma.
            line = f"{json.dumps(key)}: ["
            separator = ""
            for item in value:
                yield line + separator
                line = "  " + json.dumps(item)
                separator = ","
            yield line
            yield "]" + comma
        else:
            yield f"{json.dumps(key)}: {json.dumps(value)}{comma}"
    yield "}"
